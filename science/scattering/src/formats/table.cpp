#include "formats/table.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <span>
#include <tuple>
#include <utility>

#include "common/files.hpp"
#include "common/numbers.hpp"
#include "common/suggest.hpp"
#include "common/text.hpp"
#include "formats/cells.hpp"
#include "reject.hpp"
#include "surefoot/log.hpp"

namespace surefoot::scattering {
namespace {

using science::in_quotes;

constexpr std::size_t most_table_lines = 17'000'000;
constexpr std::size_t most_lines_of_text = 100'000;
constexpr std::size_t longest_table_line = 65536;

class TableReader {
 public:
  TableReader(const std::string& name, std::string_view text, const TableRequest& request)
      : name_(name), request_(request) {
    for (std::size_t number = 1; !text.empty(); ++number) {
      const std::string_view line = science::take_line(text);
      if (number <= request.skip_lines || trimmed(line).empty()) continue;
      if (line.size() > longest_table_line)
        reject_line(name, number, "the line is over 64 KiB long");
      if (lines_.size() == most_table_lines)
        science::reject_file(name, "it has over 17 million lines");
      lines_.push_back({line, number});
    }
  }

  Table read() {
    table_.separator = likeliest_separator();
    find_block();
    if (table_.separator == ' ' && has_empty_tabbed_column()) {
      table_.separator = '\t';
      find_block();
    }
    check_surroundings();
    convert(decimal_mark());
    for (const Line* line = block_.data();
         line != lines_.data() && table_.headings.size() < 1000;) {
      if ((--line)->text.find_first_not_of(" \t,;\"#-=") != std::string_view::npos)
        table_.headings.emplace_back(line->text);
    }
    const auto after = std::span(lines_).subspan(block_.data() + block_.size() - lines_.data());
    for (const Line& line : after.first(std::min<std::size_t>(after.size(), 1000)))
      table_.footer.emplace_back(line.text);
    return std::move(table_);
  }

 private:
  /// A damaged line starts like a row, but not all of its cells are numbers.
  enum class Kind : unsigned char { empty, text, damaged, row };
  struct Line {
    std::string_view text;
    std::size_t number;
    Kind kind = Kind::empty;
    std::size_t width = 0;
  };

  [[nodiscard]] Cells cells_of(const Line& line, char separator) const {
    Cells all = split_cells(without_comment(line.text), separator);
    if (request_.chosen.empty() || all.empty()) return all;
    Cells chosen;
    for (const std::size_t column : request_.chosen) {
      chosen.push_back(column == 0 || column > all.size() ? "" : all[column - 1]);
    }
    return chosen;
  }
  [[nodiscard]] Cells cells_of(const Line& line) const { return cells_of(line, table_.separator); }

  static Kind kind_of(Cells cells) {
    std::erase(cells, "");
    if (cells.empty()) return Kind::empty;
    const std::size_t numbers = std::ranges::count_if(cells, is_numeric);
    if (numbers == cells.size()) return Kind::row;
    return starts_like_number(cells[0]) && 2 * numbers >= cells.size() ? Kind::damaged : Kind::text;
  }

  static bool starts_like_number(std::string_view cell) {
    const std::size_t digit = cell.find_first_not_of("+-.");
    return digit < 3 && cell[digit] >= '0' && cell[digit] <= '9';
  }

  /// The one that makes most rows of a fitting width, or else most rows.
  [[nodiscard]] char likeliest_separator() const {
    char best = ' ';
    std::array<std::size_t, 2> best_score{};
    for (const char separator : {' ', ';', ',', '\t', '|'}) {
      std::array<std::size_t, 2> score{};
      for (std::size_t i = 0; i < lines_.size(); i += (lines_.size() / 2000) | 1) {
        const Cells cells = cells_of(lines_[i], separator);
        if (kind_of(cells) != Kind::row) continue;
        const std::size_t filled = cells.size() - std::ranges::count(cells, "");
        score[0] += filled >= request_.fewest_columns && filled <= request_.most_columns;
        ++score[1];
      }
      if (score[0] + score[1] > best_score[0] + best_score[1])
        std::tie(best, best_score) = std::pair(separator, score);
    }
    return best;
  }

  /// The longest stretch of rows with no text between them, and its usual width.
  void find_block() {
    std::size_t most = 0;
    std::size_t rows = 0;
    std::size_t texts = 0;
    Line* start = nullptr;
    for (Line& line : lines_) {
      const Cells cells = cells_of(line);
      line.kind = kind_of(cells);
      line.width = cells.size();
      if (line.kind == Kind::text) rows = 0;
      if (line.kind == Kind::text && ++texts > most_lines_of_text) {
        science::reject_file(name_,
                             "over 100,000 of its lines are not numbers; if some columns hold "
                             "text, choose the others with --columns");
      }
      if (line.kind == Kind::text || line.kind == Kind::empty) continue;
      if (rows++ == 0) start = &line;
      if (rows >= most) std::tie(most, block_) = std::pair(rows, std::span(start, &line + 1));
    }
    if (most == 0) {
      science::reject_file(name_, !request_.chosen.empty() ? "it has no numbers in those columns"
                                  : lines_.size() < 2
                                      ? "it has no rows of numbers"
                                      : "it has no rows of numbers; if some columns hold text, "
                                        "choose the others with --columns");
    }
    std::map<std::size_t, std::size_t> widths;
    for (const Line& line : block_) {
      if (line.kind != Kind::empty && ++widths[line.width] >= widths[width_]) width_ = line.width;
    }
    if (width_ > most_table_columns) science::reject_file(name_, "it has over 1024 columns");
    drop_numeric_heading(most);
  }

  /// One whole number, such as a count of the rows or Mantid's number of the spectrum, or numbers
  /// that differ in width and stand apart from the rows.
  void drop_numeric_heading(std::size_t rows) {
    const auto fits = [&](const Line& line) {
      return line.kind != Kind::empty && line.width == width_;
    };
    const auto first = std::ranges::find_if(block_, fits);
    if (first == block_.begin()) return;
    const Line& before = first[-1];
    const bool apart = before.kind == Kind::empty || before.number + 1 < first->number;
    const auto number =
        first - block_.begin() == 1 ? science::parse_unsigned(trimmed(before.text)) : std::nullopt;
    if (!apart && !number) return;
    if (number != rows - 1) note_heading(block_.front());
    block_ = {first, block_.end()};
  }

  void note_heading(const Line& line) {
    table_.notes.push_back("line " + std::to_string(line.number) +
                           " is taken as part of the header: " + in_quotes(line.text));
  }

  /// Two tabs may only line up columns, unless the heading has a name between them.
  [[nodiscard]] bool has_empty_tabbed_column() const {
    if (block_.data() == lines_.data()) return false;
    const Cells names = split_cells(block_.data()[-1].text, '\t');
    const Cells cells = split_cells(block_.front().text, '\t');
    return names.size() >= cells.size() && std::ranges::count(names, "") == 0 &&
           std::ranges::count(cells, "") > 0;
  }

  /// It may be the first row, damaged.
  void check_last_heading(const Line& line) {
    const Cells cells = cells_of(line);
    const std::size_t numbers = std::ranges::count_if(cells, is_numeric);
    if (cells.size() == width_ && width_ > 2 && numbers + 1 == width_) {
      reject_line(name_, line.number,
                  in_quotes(line.text) + " is not a row of numbers" + skip_advice(line));
    }
    if (starts_like_number(cells[0]) || resembles_data(without_comment(line.text)))
      note_heading(line);
  }

  static std::string skip_advice(const Line& line) {
    return "; if it is part of the header, use --skip-lines " + std::to_string(line.number);
  }

  void check_surroundings() {
    const std::span<const Line> before(lines_.data(), block_.data());
    const std::span<const Line> after(block_.data() + block_.size(), lines_.data() + lines_.size());
    const auto is_text = [](const Line& line) { return line.kind == Kind::text; };
    const auto could_be_row = [&](const Line& line) {
      return line.kind == Kind::row && line.width == width_;
    };

    if (const auto stray = std::ranges::find_if(before, could_be_row); stray != before.end()) {
      const Line& text = *std::find_if(stray, before.end() - 1, is_text);
      reject_line(name_, text.number,
                  in_quotes(text.text) + " lies between rows of numbers; if line " +
                      std::to_string(stray->number) + " is part of the header, use --skip-lines " +
                      std::to_string(before.back().number));
    }
    if (!before.empty() && is_text(before.back())) check_last_heading(before.back());

    const auto footer = std::ranges::find_if(after, is_text);
    if (footer == after.end()) return;
    if (std::ranges::any_of(after, could_be_row)) {
      reject_line(
          name_, footer->number,
          in_quotes(footer->text) + " lies between rows of numbers; a file may hold one table");
    }
    if (starts_like_number(cells_of(*footer)[0])) {
      reject_line(name_, footer->number, in_quotes(footer->text) + " is not a row of numbers");
    }
    table_.notes.push_back("the text from line " + std::to_string(footer->number) +
                           " on is not read: " + in_quotes(footer->text));
  }

  /// By the cells that can be read in only one way.
  [[nodiscard]] char decimal_mark() const {
    std::size_t points = 0;
    std::size_t commas = 0;
    const Line* doubtful = nullptr;
    const Line* split = nullptr;
    for (const Line& line : block_) {
      for (const std::string_view cell : cells_of(line)) {
        const bool has_comma = cell.find(',') != cell.npos;
        if (!has_comma && cell.find('.') == cell.npos) {
          if (!split && cell.size() > 1 && cell[0] == '0' && starts_like_number(cell.substr(1)))
            split = &line;
          continue;
        }
        const bool with_point = number_in(cell, '.').has_value();
        const bool with_comma = number_in(cell, ',').has_value();
        points += with_point && !with_comma;
        commas += with_comma && !with_point;
        if (!doubtful && has_comma && with_point && with_comma) doubtful = &line;
      }
      if (points + commas >= 1000) break;
    }
    if (points + commas > 0) return commas > points ? ',' : '.';
    if (doubtful) {
      reject_line(
          name_, doubtful->number,
          in_quotes(doubtful->text) +
              " is ambiguous: its commas may mark decimals or thousands; write decimal points");
    }
    const auto starts_at_zero = [](const Line& line) {
      return line.kind == Kind::empty || line.text.starts_with("0,");
    };
    if (!split && request_.most_columns > 2 && std::ranges::all_of(block_, starts_at_zero))
      split = block_.data();
    if (split && table_.separator == ',') {
      reject_line(name_, split->number,
                  in_quotes(split->text) +
                      " is ambiguous: its commas may mark decimals or columns; put tabs or "
                      "semicolons between the columns");
    }
    return '.';
  }

  void convert(char mark) {
    table_.columns.resize(width_);
    std::vector<bool> filled(width_);
    bool grouped = false;
    for (const Line& line : block_) {
      if (line.kind == Kind::empty) continue;
      const Cells cells = cells_of(line);
      const std::string advice = &line == block_.data() ? skip_advice(line) : "";
      if (cells.size() != width_) {
        reject_line(name_, line.number,
                    in_quotes(line.text) + " has " + std::to_string(cells.size()) +
                        " columns, but the other rows have " + std::to_string(width_) + advice);
      }
      for (std::size_t i = 0; i < width_; ++i) {
        const auto value = cells[i].empty() ? std::nan("") : number_in(cells[i], mark);
        if (!value) {
          reject_line(
              name_, line.number,
              in_quotes(cells[i]) +
                  (is_numeric(cells[i]) ? " does not have the decimal mark of the other numbers"
                                        : " is not a number") +
                  advice);
        }
        if (cells[i].find(mark == '.' ? ',' : '.') != cells[i].npos &&
            !std::exchange(grouped, true)) {
          table_.notes.push_back("line " + std::to_string(line.number) + ": " +
                                 in_quotes(cells[i]) + " is read as " + science::shortest(*value) +
                                 ", and others like it too");
        }
        table_.columns[i].push_back(*value);
        if (!cells[i].empty()) filled[i] = true;
      }
      table_.lines.push_back(line.number);
    }
    for (std::size_t i = 0; i < width_; ++i) {
      if (!filled[i]) table_.columns[i].clear();
    }
  }

  const std::string& name_;
  const TableRequest& request_;
  std::vector<Line> lines_;
  std::span<Line> block_;
  std::size_t width_ = 0;
  Table table_;
};

}  // namespace

void reject_line(const std::string& name, std::size_t line, const std::string& cause) {
  reject(escaped(name) + ":" + std::to_string(line) + ": " + cause);
}

Table read_table(const std::string& name, std::string_view text, const TableRequest& request) {
  return TableReader(name, text, request).read();
}

}  // namespace surefoot::scattering
