#pragma once

// A sheet's columns as those of a table.

#include <cstddef>
#include <string>

#include <protovq/features/table.hpp>

#include "fields.hpp"

namespace table {

namespace vq = protovq;
using vq::Index;
using vq::Label;
using vq::detail::to_size;

/// The cells of a field. A few that are no number or date, in a column of those, become gaps, with a note.
vq::Column read_column(const Sheet& sheet, const Field& field, const Reading& reading, const Notes& note);

/// The texts of a column as a category.
vq::Column read_levels(const Sheet& sheet, std::size_t column);

/// The same for the classes, with notes on spellings that look like a slip.
vq::Column read_labels(const Sheet& sheet, std::size_t column, const Notes& note);

/// Whether the numbers only name the rows. In a sorted table they would give the label away.
bool identifies_rows(const vq::Column& column);

}  // namespace table
