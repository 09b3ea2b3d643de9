#include "fields.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <stdexcept>

#include "numbers.hpp"
#include "text.hpp"

namespace table {
namespace {

struct Sampled {
  std::size_t row;
  std::string text;
};

/// Some thousand cells from all over the column that may be numbers, without their unit.
std::vector<Sampled> sample_of(const Cells& cells, std::string_view unit = "") {
  constexpr std::size_t enough = 4000;
  const std::size_t step = 1 + cells.filled() / enough;
  std::vector<Sampled> sample;
  std::size_t seen = 0;
  cells.for_each([&](std::size_t row, std::string_view cell) {
    const bool wanted = sample.size() < enough / 10 || ++seen % step == 0;  // the first ones, if most are NA
    if (wanted && !is_no_number(cell)) sample.push_back({row, without_unit(cell, unit)});
  });
  return sample;
}

template <class Predicate>
double share_of(const std::vector<Sampled>& sample, const Predicate& holds) {
  const auto count = std::ranges::count_if(sample, holds, &Sampled::text);
  return static_cast<double>(count) / std::max(1.0, static_cast<double>(sample.size()));
}

/// Text among many different numbers is a slip or a remark. Among a few, as in 1, 2, 3+, all are levels.
bool holds_numbers(const std::vector<Sampled>& sample) {
  constexpr std::size_t few = 12;
  std::set<std::string_view> numbers;
  std::size_t texts = 0;
  for (const auto& [row, text] : sample) {
    if (is_number(text)) {
      numbers.insert(text);
    } else {
      ++texts;
    }
  }
  return 2 * texts < sample.size() && (texts <= 1 || numbers.size() > few);
}

/// What the cells say about the decimal mark.
struct MarkEvidence {
  std::size_t for_point = 0;
  std::size_t for_comma = 0;
  std::string open_place;  // a cell such as 1.234, which both marks explain
  std::string open_cell;
  bool beside_unmarked = false;  // its column also has cells such as 987

  void weigh(const Sheet& sheet, const Field& field) {
    const std::size_t column = sheet.column(field.source);
    std::optional<Sampled> open;
    bool unmarked = false;
    for (const Sampled& cell : sample_of(sheet.columns[column], field.unit)) {
      if (cell.text.find_first_of(".,") == std::string::npos) {
        unmarked = true;
        continue;
      }
      const bool point = parse_number(cell.text, '.').has_value();
      const bool comma = parse_number(cell.text, ',').has_value();
      if (point != comma) ++(point ? for_point : for_comma);
      if (point && comma && !open) open = cell;
    }
    if (!open || beside_unmarked) return;
    open_place = sheet.place(open->row, column);
    open_cell = open->text;
    beside_unmarked = unmarked;
  }
};

std::optional<char> find_decimal_mark(const Sheet& sheet, const Reading& known, const Notes& note) {
  MarkEvidence evidence;
  for (const Field& field : known.fields) {
    if (field.kind == Kind::number) evidence.weigh(sheet, field);
  }
  if (evidence.for_point + evidence.for_comma > 0) return evidence.for_comma > evidence.for_point ? ',' : '.';
  if (evidence.open_cell.empty()) return known.decimal;

  const char mark = evidence.open_cell[evidence.open_cell.find_first_of(".,")];
  const bool plain = mark == '.' && sheet.separator == ',';
  if (known.decimal && (!plain || known.separator == sheet.separator)) return known.decimal;
  if (plain) return mark;
  const std::string cell = evidence.open_place + ": " + in_quotes(evidence.open_cell);
  // If all cells of a column have three digits after the mark, the two readings differ only in the unit.
  if (evidence.beside_unmarked || sheet.separator == ',') {
    throw std::runtime_error(cell +
                             " may have a decimal mark or a thousands mark; give --decimal point or --decimal comma");
  }
  note(cell + " is read with a decimal mark; if that is a thousands mark, give --decimal " +
       (mark == '.' ? "comma" : "point"));
  return mark;
}

DateOrder find_date_order(const Sheet& sheet, const Field& field, bool is_training, const Notes& note) {
  const std::size_t column = sheet.column(field.source);
  int for_day_first = 0;
  std::optional<Sampled> open;
  for (const Sampled& cell : sample_of(sheet.columns[column])) {
    const auto day_first = parse_date(cell.text, DateOrder::day_first);
    const auto month_first = parse_date(cell.text, DateOrder::month_first);
    for_day_first += (day_first ? 1 : 0) - (month_first ? 1 : 0);
    if (day_first != month_first && !open) open = cell;
  }
  if (for_day_first != 0) return for_day_first > 0 ? DateOrder::day_first : DateOrder::month_first;
  if (!open) return field.order;
  const DateOrder usual = open->text.contains('/') ? DateOrder::month_first : DateOrder::day_first;
  const DateOrder order = is_training ? usual : field.order;
  note(sheet.place(open->row, column) + ": " + in_quotes(open->text) + " is read as " +
       date_text(*parse_date(open->text, order)) + "; if that is wrong, give --dates " +
       (order == DateOrder::day_first ? "month-first" : "day-first"));
  return order;
}

}  // namespace

std::string Field::name() const {
  constexpr std::array endings{"", "", "", " (weekday)", " (month)", " (hour)"};
  return source + endings[static_cast<std::size_t>(kind)];
}

const Field& Reading::field(const std::string& name) const { return *std::ranges::find(fields, name, &Field::name); }

bool is_no_number(std::string_view cell) {
  constexpr std::array<std::string_view, 13> words{"-",    "--",  "\u2013", "\u2014", ".",    "None",   "none",
                                                   "n.a.", "inf", "-inf",   "Inf",    "-Inf", "missing"};
  return is_gap(cell) || std::ranges::contains(words, cell) ||
         (cell.starts_with('#') && (cell.ends_with('!') || cell.ends_with('?')));
}

std::vector<Field> find_fields(const Sheet& sheet, std::size_t column, bool with_date_parts, const Notes& note) {
  constexpr double nearly_all = 0.9;
  const std::string& name = sheet.names[column];
  const std::vector<Sampled> sample = sample_of(sheet.columns[column]);
  if (holds_numbers(sample)) return {{name, Kind::number}};

  const auto is_date = [](std::string_view text) {
    return parse_date(text, DateOrder::day_first) || parse_date(text, DateOrder::month_first);
  };
  if (share_of(sample, is_date) >= nearly_all) {
    std::vector<Field> fields{{name, Kind::date}};
    if (!with_date_parts) return fields;
    fields.insert(fields.end(), {{name, Kind::weekday}, {name, Kind::month}});
    if (share_of(sample, [](std::string_view text) { return text.contains(':'); }) > 0) {
      fields.push_back({name, Kind::hour});
    }
    return fields;
  }

  for (const std::size_t i : {std::size_t{0}, sample.size() / 2}) {  // one of the two may be a stray
    const std::string unit = i < sample.size() ? unit_of(sample[i].text) : "";
    const auto has_unit = [&](std::string_view text) { return text.contains(unit); };
    if (unit.empty() || share_of(sample, has_unit) < nearly_all) continue;
    if (holds_numbers(sample_of(sheet.columns[column], unit))) return {{name, Kind::number, unit}};
  }
  if (share_of(sample, is_number) > 0.5) {
    const Sampled& text = *std::ranges::find_if_not(sample, is_number, &Sampled::text);
    note(sheet.place(column) + " is read as a category, since it holds " + in_quotes(text.text) + " in row " +
         std::to_string(sheet.row_numbers[text.row]));
  }
  return {{name, Kind::category}};
}

void settle_marks(Reading& reading, const Sheet& sheet, const Dialect& dialect, bool is_training, const Notes& note) {
  reading.decimal = dialect.decimal ? dialect.decimal : find_decimal_mark(sheet, reading, note);
  reading.separator = sheet.separator;
  std::optional<Field> date;  // its parts follow it
  for (Field& field : reading.fields) {
    if (field.kind < Kind::date) continue;
    if (!date || date->source != field.source) {
      date = field;
      date->order = dialect.dates ? *dialect.dates : find_date_order(sheet, field, is_training, note);
    }
    field.order = date->order;
  }
}

}  // namespace table
