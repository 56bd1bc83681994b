#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace surefoot::scattering {

inline constexpr std::size_t most_table_columns = 1024;

/// The one block of numbers in a text file.
struct Table {
  /// An empty cell is NaN. A column that is empty in every row has no values at all.
  std::vector<std::vector<double>> columns;
  std::vector<std::size_t> lines;  ///< Each row's, from 1.
  char separator = ' ';
  /// Up to 1000 lines before it that hold anything, the nearest first.
  std::vector<std::string> headings;
  std::vector<std::string> footer;  ///< Up to 1000 lines after it.
  std::vector<std::string> notes;
};

struct TableRequest {
  /// These only help to tell a decimal comma from a separator.
  std::size_t fewest_columns = 1;
  std::size_t most_columns = 1;
  /// The columns to take, from 1, with 0 for an empty one. The others may then hold anything.
  std::vector<std::size_t> chosen = {};
  std::size_t skip_lines = 0;
};

/// `text` is from plain_text. Finds the separator, the decimal mark and the block. Whatever could
/// be a row and is not taken is an error or a note.
[[nodiscard]] Table read_table(const std::string& name, std::string_view text,
                               const TableRequest& request);

/// Throws "NAME:LINE: cause".
[[noreturn]] void reject_line(const std::string& name, std::size_t line, const std::string& cause);

}  // namespace surefoot::scattering
