// Decision regions, found by asking a classifier about every pixel.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include <protovq/io/svg/frame.hpp>

namespace protovq {
namespace svg {

/// The class of the point (x, y).
using Classifier = std::function<Label(double x, double y)>;

}  // namespace svg

namespace detail {

/// Adds a label to an ascending list, unless it is there.
inline void insert_class(std::vector<Label>& classes, Label label) {
  const auto place = std::lower_bound(classes.begin(), classes.end(), label);
  if (place == classes.end() || *place != label) classes.insert(place, label);
}

/// The class at each pixel of a plot's area.
class ClassGrid {
 public:
  ClassGrid() = default;

  /// Both arguments must outlive the grid.
  ClassGrid(const svg::Classifier& classifier, const svg::PlotOptions& view)
      : classifier_(&classifier),
        view_(&view),
        rows_(std::lround(std::ceil(view.height))),
        columns_(std::lround(std::ceil(view.width))) {
    for (Index row = 0; row < rows_; ++row) {
      for (Index column = 0; column < columns_; ++column) {
        labels_.push_back(classify(centre(row, column)));
        insert_class(classes_, labels_.back());
      }
    }
  }

  const std::vector<Label>& classes() const { return classes_; }

  /// The pixels of one class, as a rectangle for each run of them.
  svg::Path region(Label label) const {
    svg::Path path;
    for (Index row = 0; row < rows_; ++row) {
      Index start = 0;
      for (Index column = 0; column <= columns_; ++column) {
        if (column < columns_ && at(row, column) == label) continue;
        if (column > start) path.rectangle({double(start), double(row)}, double(column - start), 1);
        start = column + 1;
      }
    }
    return path;
  }

  /// Marching squares: in each square of four pixel centres, joins the places where the class changes along a side.
  svg::Path boundary() const {
    svg::Path path;
    std::vector<svg::Point> crossings;
    const auto cross = [&](Index row, Index column, Index down, Index right) {
      if (at(row, column) == at(row + down, column + right)) return;
      crossings.push_back(bisect(at(row, column), centre(row, column), centre(row + down, column + right)));
    };
    for (Index row = 0; row + 1 < rows_; ++row) {
      for (Index column = 0; column + 1 < columns_; ++column) {
        crossings.clear();
        cross(row, column, 0, 1);
        cross(row, column, 1, 0);
        cross(row + 1, column, 0, 1);
        cross(row, column + 1, 1, 0);
        for (std::size_t i = 1; i < crossings.size(); ++i) path.segment(crossings[0], crossings[i]);
      }
    }
    return path;
  }

 private:
  static svg::Point centre(Index row, Index column) { return {double(column) + 0.5, double(row) + 0.5}; }

  Label at(Index row, Index column) const { return labels_[to_size(row * columns_ + column)]; }

  Label classify(svg::Point pixel) const {
    return (*classifier_)(view_->x_range.at(pixel.x / view_->width), view_->y_range.at(1 - pixel.y / view_->height));
  }

  svg::Point bisect(Label label, svg::Point inside, svg::Point outside) const {
    svg::Point middle;
    for (int halving = 0; halving < 6; ++halving) {
      middle = {(inside.x + outside.x) / 2, (inside.y + outside.y) / 2};
      (classify(middle) == label ? inside : outside) = middle;
    }
    return middle;
  }

  const svg::Classifier* classifier_ = nullptr;
  const svg::PlotOptions* view_ = nullptr;
  Index rows_ = 0;
  Index columns_ = 0;
  std::vector<Label> labels_;
  std::vector<Label> classes_;
};

}  // namespace detail
}  // namespace protovq
