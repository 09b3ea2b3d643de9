#include "records.hpp"

#include <memory>
#include <utility>

#include <csv.h>

#include "numbers.hpp"
#include "text.hpp"

namespace table {
namespace {

struct Collector {
  std::vector<Record> rows;
  Record current{1};
  int last_line_end = 0;

  static void on_cell(void* cell, std::size_t size, void* self) {
    static_cast<Collector*>(self)->current.append({static_cast<const char*>(cell), size});
  }

  static void on_line_end(int line_end, void* self) { static_cast<Collector*>(self)->end_row(line_end); }

  void end_row(int line_end) {
    // libcsv reports both halves of a Windows line end.
    if (std::exchange(last_line_end, line_end) == CSV_CR && line_end == CSV_LF && current.size() == 0) return;
    Record finished = std::exchange(current, Record(current.number() + 1));
    if (!finished.blank()) rows.push_back(std::move(finished));
  }
};

std::string as_text(std::string cell) {
  if (cell.find_first_of("=+-@\t\r") == 0) cell.insert(0, 1, '\'');
  std::string escaped(csv_write(nullptr, 0, cell.data(), cell.size()), '\0');
  csv_write(escaped.data(), escaped.size(), cell.data(), cell.size());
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
  ends_.push_back(static_cast<std::uint32_t>(text_.size()));
}

Records split_records(std::string_view text, char separator) {
  csv_parser parser{};
  csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
  const std::unique_ptr<csv_parser, decltype(&csv_free)> release(&parser, csv_free);
  csv_set_delim(&parser, static_cast<unsigned char>(separator));
  csv_set_blk_size(&parser, 1 << 16);

  Collector collector;
  const bool whole = csv_parse(&parser, text.data(), text.size(), Collector::on_cell, Collector::on_line_end,
                               &collector) == text.size() &&
                     csv_fini(&parser, Collector::on_cell, Collector::on_line_end, &collector) == 0;
  return {std::move(collector.rows), whole ? 0 : collector.current.number()};
}

void write_record(std::ostream& out, const std::vector<std::string>& cells) {
  const char* separator = "";
  for (const std::string& cell : cells) {
    const bool bare = cell.find(',') == std::string::npos && parse_number(cell, '.');
    out << std::exchange(separator, ",") << (bare ? cell : as_text(cell));
  }
  out << '\n';
}

}  // namespace table
