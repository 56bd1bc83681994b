#pragma once

#include <string>
#include <vector>

#include "cli/device_report.hpp"

// The doctor's report as labelled rows of raw text, and the two forms in which people read it.
namespace surefoot::cli {

enum class Tone { plain, good, notable, bad };

struct Row {
  std::string label;
  std::string text;  ///< One line: a newline in it is escaped like any other control character.
  Tone tone = Tone::plain;
};

struct Section {
  std::string title;
  std::vector<Row> rows;
  std::string aside;        ///< Follows the title, in brackets.
  std::string status;       ///< A driver's, which goes before the title. Our own word.
  Tone tone = Tone::plain;  ///< Of the status.
};

struct Page {
  std::vector<Section> drivers;
  std::vector<Section> machine;
  std::vector<Section> devices;
};

[[nodiscard]] Page lay_out(const Diagnosis& diagnosis);

struct Style {
  bool colour = false;
  unsigned width = 0;  ///< Prose is wrapped at this column, unless it is 0.

  /// What suits stdout, and NO_COLOR.
  [[nodiscard]] static Style of_stdout();
  [[nodiscard]] std::string coloured(const std::string& text, Tone tone) const;
};

[[nodiscard]] std::string to_text(const Page& page, const Style& style);

/// For a bug report: the user's and the host's names are taken out.
[[nodiscard]] std::string to_markdown(Page page);

}  // namespace surefoot::cli
