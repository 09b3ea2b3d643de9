#include "records.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include <csv.h>

#include "numbers.hpp"
#include "text.hpp"

namespace table {
namespace {

struct Collector {
  char separator;
  Quotes quotes;
  std::vector<Record> rows = {};  // those of the latest block, so that no exception has to pass through libcsv
  Record current{1};
  int last_line_end = 0;
  std::size_t broken_row = 0;

  static void on_cell(void* cell, std::size_t size, void* self) {
    static_cast<Collector*>(self)->add_cell({static_cast<const char*>(cell), size});
  }

  static void on_line_end(int line_end, void* self) { static_cast<Collector*>(self)->end_row(line_end); }

  void add_cell(std::string_view cell) {
    // Where libcsv takes bare quotes, one that opens a cell and is not closed swallows the following cells.
    const bool swallows = quotes == Quotes::also_bare && cell.contains('"') &&
                          cell.find_first_of(std::string{separator, '\n', '\r'}) != std::string_view::npos;
    if (swallows && broken_row == 0) broken_row = current.number();
    current.append(cell);
  }

  void end_row(int line_end) {
    // libcsv reports both halves of a Windows line end.
    if (std::exchange(last_line_end, line_end) == CSV_CR && line_end == CSV_LF && current.size() == 0) return;
    if (!current.blank() && broken_row == 0) rows.push_back(current);
    current.advance();
  }
};

bool starts_formula(std::string_view text) {
  constexpr std::string_view signs[] = {"=", "+", "-", "@", "\t", "\r", "\uFF1D", "\uFF0B", "\uFF0D", "\uFF20"};
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \"")));
  return std::ranges::any_of(signs, [&](std::string_view sign) { return text.starts_with(sign); });
}

/// A spreadsheet that expects semicolons or tabs starts a new cell at each, whatever the quotes.
std::string as_text(std::string_view cell) {
  std::string marked;
  for (std::size_t i = 0; i < cell.size(); ++i) {
    const bool starts_cell = i == 0 || std::string_view(";\t\r\n").contains(cell[i - 1]);
    if (starts_cell && starts_formula(cell.substr(i))) marked += '\'';
    marked += cell[i];
  }
  std::string escaped(csv_write(nullptr, 0, marked.data(), marked.size()), '\0');
  csv_write(escaped.data(), escaped.size(), marked.data(), marked.size());
  return escaped;
}

}  // namespace

std::string_view Record::operator[](std::size_t column) const {
  if (column >= ends_.size()) return {};
  const std::size_t begin = column == 0 ? 0 : ends_[column - 1];
  return std::string_view(text_).substr(begin, ends_[column] - begin);
}

void Record::append(std::string_view cell) {
  text_ += trimmed(cell);
  ends_.push_back(text_.size());
}

void Record::advance() {
  ++number_;
  text_.clear();
  ends_.clear();
}

std::size_t for_each_record(std::string_view text, char separator, Quotes quotes,
                            const std::function<void(const Record&)>& visit) {
  constexpr std::size_t block_size = 1 << 16;
  csv_parser parser{};
  csv_init(&parser, (quotes == Quotes::paired ? CSV_STRICT : 0) | CSV_REPALL_NL);
  const std::unique_ptr<csv_parser, decltype(&csv_free)> release(&parser, csv_free);
  csv_set_delim(&parser, static_cast<unsigned char>(separator));
  csv_set_blk_size(&parser, block_size);

  Collector collector{separator, quotes};
  for (bool ended = false; !ended && collector.broken_row == 0;) {
    const std::string_view block = text.substr(0, block_size);
    text.remove_prefix(block.size());
    ended = block.empty();
    if (ended) csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);  // a quote must be closed by now
    const bool sound = ended ? csv_fini(&parser, Collector::on_cell, Collector::on_line_end, &collector) == 0
                             : csv_parse(&parser, block.data(), block.size(), Collector::on_cell,
                                         Collector::on_line_end, &collector) == block.size();
    if (!sound && collector.broken_row == 0) collector.broken_row = collector.current.number();
    for (const Record& row : collector.rows) visit(row);
    collector.rows.clear();
  }
  return collector.broken_row;
}

std::string_view first_lines(std::string_view text) {
  constexpr std::size_t enough_bytes = 1 << 17;
  constexpr int enough_lines = 40;
  std::size_t end = enough_bytes;
  for (int line = 0; line < enough_lines && end < text.size(); ++line) end = text.find_first_of("\r\n", end + 1);
  return text.substr(0, end);
}

std::vector<Record> first_records(std::string_view text, char separator) {
  std::vector<Record> paired;
  std::vector<Record> bare;
  text = first_lines(text);
  if (for_each_record(text, separator, Quotes::paired, [&](const Record& row) { paired.push_back(row); }) != 0) {
    for_each_record(text, separator, Quotes::also_bare, [&](const Record& row) { bare.push_back(row); });
  }
  return bare.size() > paired.size() ? bare : paired;
}

void write_record(std::ostream& out, const std::vector<std::string>& cells) {
  const char* separator = "";
  for (const std::string& cell : cells) {
    const bool bare = !cell.contains(',') && parse_number(cell, '.');
    out << std::exchange(separator, ",") << (bare ? cell : as_text(cell));
  }
  out << '\n';
}

}  // namespace table
