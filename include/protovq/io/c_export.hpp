#pragma once

// A model as one C99 header: constant tables and a predict function, with no heap and nothing but the standard library.

#include <filesystem>

#include <protovq/io/c/codebook.hpp>
#include <protovq/io/c/itlvq.hpp>
#include <protovq/io/c/table.hpp>
#include <protovq/io/output.hpp>

namespace protovq {

/// A model that `to_c` takes.
template <class Model>
concept CExportable = requires(const Model& model) { protovq::to_c(model); };

/// Replaces the file at `path` with `to_c(model, options)`, atomically.
template <CExportable Model>
void export_c(const Model& model, const std::filesystem::path& path, const CExportOptions& options = {}) {
  detail::replace_file(path, protovq::to_c(model, options));
}

}  // namespace protovq
