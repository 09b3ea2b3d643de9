#pragma once

// A trained model as a picture, in the table's own units.

#include <protovq/io/svg.hpp>

#include "learn.hpp"

namespace table {

/// A map's U-matrix, hits and columns. For other models the rows and prototypes, which needs two columns.
vq::svg::Picture picture_of(const Model& model, const Data& data);

}  // namespace table
