#pragma once

// A trained model as pictures, in the table's own units and levels.

#include <string>
#include <vector>

#include <protovq/io/svg.hpp>

#include "groups.hpp"

namespace table {

/// A map's regions, U-matrix, rows and classes.
std::vector<vq::svg::Picture> map_overview(const Model& model, const Groups& groups);

/// The columns on a map, first those in which its regions differ most.
std::vector<vq::svg::Picture> map_planes(const Model& model, const Groups& groups);

/// The rows in the plane that separates their classes, or else their groups, best.
vq::svg::Picture projection(const Groups& groups);

/// For a map, its overview and planes. Otherwise the rows and prototypes in the two columns of numbers that tell the
/// groups apart best, or the projection if there are no two.
vq::svg::Picture picture_of(const Model& model, const Groups& groups);

/// A column's name and its values as an axis shows them: dates in years.
std::string axis_title(const Reading& reading, const std::string& column);
double axis_value(const Reading& reading, const std::string& column, double value);

}  // namespace table
