#include "cli/page.hpp"

#include <algorithm>
#include <array>

#include "cli/anonymiser.hpp"
#include "platform/files.hpp"
#include "platform/host.hpp"
#include "support/text.hpp"

namespace surefoot::cli {
namespace {

constexpr std::size_t text_column = 11;
constexpr const char* no_drivers = "No OpenCL driver was found.\n";
constexpr const char* devices_heading =
    "Devices, best first (* is shown to programs; choose another with --device ID):\n";

/// Commands are indented, and stay whole so that they can be pasted.
std::vector<std::string> wrapped(std::string text, unsigned width) {
  std::vector<std::string> lines;
  const std::size_t room = width - text_column;
  while (width > 2 * text_column && text.size() > room && !text.starts_with(' ')) {
    std::size_t end = text.rfind(' ', room);
    if (end == std::string::npos) end = text.find(' ');
    if (end == std::string::npos) break;
    lines.push_back(text.substr(0, end));
    text.erase(0, text.find_first_not_of(' ', end));
  }
  lines.push_back(std::move(text));
  return lines;
}

std::string text_of(const std::vector<Section>& sections, const Style& style) {
  std::string text;
  for (const Section& section : sections) {
    if (!section.status.empty()) {
      text += style.coloured(fmt::format("{:{}}", section.status, text_column), section.tone);
    }
    text +=
        style.colour ? "\x1b[1m" + printable(section.title) + "\x1b[0m" : printable(section.title);
    text += section.aside.empty() ? "\n" : " (" + printable(section.aside) + ")\n";
    for (const Row& row : section.rows) {
      if (row.text.empty()) continue;
      std::string_view label = row.label;
      for (const std::string& line : wrapped(printable(row.text), style.width)) {
        text += fmt::format("  {:{}}{}\n", std::exchange(label, ""), text_column - 2,
                            style.coloured(line, row.tone));
      }
    }
  }
  return text;
}

/// More backticks than `text` has in a row, so that nothing in it can end the code.
std::string fence_for(const std::string& text, std::size_t least) {
  std::string fence(least, '`');
  while (text.find(fence) != std::string::npos) fence += '`';
  return fence;
}

std::string code_block(const std::string& heading, const std::string& text) {
  const std::string fence = fence_for(text, 3);
  return fmt::format("#### {0}\n\n{1}text\n{2}{1}\n\n", heading, fence, text);
}

std::string summary_line(const Section& driver) {
  const std::string source = printable(driver.title);
  return fmt::format("- **{0}**: {1} {2} {1}\n", driver.status, fence_for(source, 1), source);
}

}  // namespace

Style Style::of_stdout() {
  if (!os::is_terminal(os::stdout_descriptor)) return {};
  return {os::environment("NO_COLOR").value_or("").empty(),
          os::terminal_width(os::stdout_descriptor)};
}

std::string Style::coloured(const std::string& text, Tone tone) const {
  constexpr std::array<const char*, 4> codes{"", "\x1b[32m", "\x1b[33m", "\x1b[31m"};
  if (!colour || tone == Tone::plain) return text;
  return codes.at(static_cast<std::size_t>(tone)) + text + "\x1b[0m";
}

// The drivers come last, so that a culprit is still in view on a small terminal.
std::string to_text(const Page& page, const Style& style) {
  return text_of(page.machine, style) + "\n" + devices_heading + text_of(page.devices, style) +
         "\n" + (page.drivers.empty() ? no_drivers : "Drivers:\n") + text_of(page.drivers, style);
}

std::string to_markdown(Page page) {
  const Anonymiser anonymous;
  for (std::vector<Section>* sections : {&page.machine, &page.drivers, &page.devices}) {
    for (Section& section : *sections) {
      section.title = anonymous(section.title);
      section.aside = anonymous(section.aside);
      for (Row& row : section.rows) row.text = anonymous(row.text);
    }
  }
  std::string text = "### surefoot doctor\n\n";
  for (const Section& driver : page.drivers) text += summary_line(driver);
  if (page.drivers.empty()) text += no_drivers;
  text += "\n";
  text += code_block("Machine", text_of(page.machine, {}));
  if (!page.drivers.empty()) text += code_block("Drivers", text_of(page.drivers, {}));
  text += code_block("Devices", devices_heading + text_of(page.devices, {}));
  text.pop_back();
  return text;
}

}  // namespace surefoot::cli
