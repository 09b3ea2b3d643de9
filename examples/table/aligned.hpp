#pragma once

// Tables whose columns are lined up with spaces, as R and pandas print them.

#include <string>
#include <string_view>

namespace table {

/// The text with one tab between its cells.
std::string with_tabs(std::string_view text);

}  // namespace table
