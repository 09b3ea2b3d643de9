#pragma once

// Unicode text, through ICU.

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace table {

/// The file's content as UTF-8. A byte-order mark overrides `encoding`.
std::string read_text(const std::filesystem::path& path, const std::string& encoding);

/// `text` with its accents in their one canonical form, and plain spaces for no-break ones.
std::string composed(std::string_view text);

/// `text` without letter case and other differences of form, for comparing names.
std::string folded(std::string_view text);

/// `text` without white space at either end.
std::string_view trimmed(std::string_view text);

bool is_currency_sign(std::string_view text);

std::string first_letters(std::string_view text, int count);

/// `text` with its control characters spelled out, so that it cannot steer a terminal.
std::string printable(std::string_view text);

/// `text` for a message: printable, in quotes and cut short.
std::string in_quotes(std::string_view text);

/// The first few of the names for a message, each after a space.
std::string listed(const std::vector<std::string>& names);

/// The terminal columns that `text` takes.
std::size_t display_width(std::string_view text);

}  // namespace table
