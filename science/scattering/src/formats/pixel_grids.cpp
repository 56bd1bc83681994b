// 2D data whose pixels are listed without their q.
#include <fmt/core.h>

#include <cmath>
#include <map>
#include <numbers>

#include "common/files.hpp"
#include "common/numbers.hpp"
#include "common/suggest.hpp"
#include "common/text.hpp"
#include "formats/cells.hpp"
#include "formats/data_set.hpp"
#include "formats/table.hpp"

namespace surefoot::scattering {
namespace {

/// Reads numbers whatever the lines that they are on.
class NumberStream {
 public:
  NumberStream(const std::string& name, std::string_view text) : name_(name), text_(text) {}

  /// Drops the rest of the present line.
  std::string_view next_line() {
    if (text_.empty()) science::reject_file(name_, "it is cut short");
    ++line_number_;
    line_ = {};
    return trimmed(science::take_line(text_));
  }

  double number() {
    while (line_.empty()) line_ = next_line();
    const std::string_view word = science::take_word(line_);
    const auto value = number_in(word, '.');
    if (!value) reject_line(name_, line_number_, science::in_quotes(word) + " is not a number");
    return *value;
  }

  std::size_t count() { return checked_count(number()); }

  [[nodiscard]] std::size_t checked_count(double value) const {
    if (!(value >= 0 && value <= most_data_points) || value != std::floor(value)) {
      reject_line(name_, line_number_, science::shortest(value) + " is not a count of up to 2^24");
    }
    return static_cast<std::size_t>(value);
  }

  Column numbers(std::size_t count) {
    Column values;
    while (values.size() < count) values.push_back(number());
    return values;
  }

  [[nodiscard]] bool at_end() const { return line_.empty() && trimmed(text_).empty(); }

  void expect_end() const {
    if (!at_end()) reject_line(name_, line_number_, "more follows than the header promises");
  }

 private:
  const std::string& name_;
  std::string_view text_;
  std::string_view line_;
  std::size_t line_number_ = 0;
};

/// x changes fastest.
void fill_grid(DataSet& set, const Column& xs, const Column& ys) {
  for (const double y : ys) {
    set[Role::q].insert(set[Role::q].end(), xs.begin(), xs.end());
    set[Role::qy].insert(set[Role::qy].end(), xs.size(), y);
  }
}

/// What is between the brackets of "6 q (1/Angstrom)".
std::string_view bracketed_unit(std::string_view line) {
  line = line.substr(0, line.rfind(')'));
  return line.substr(std::min(line.rfind('('), line.size() - 1) + 1);
}

/// A title, three lines of units, further titles, both axes, and then the values and their errors.
DataSet read_isis_grid(const std::string& name, std::string_view text) {
  NumberStream stream(name, text);
  DataSet set;
  stream.next_line();
  set_q_unit(set, name, bracketed_unit(stream.next_line()));
  stream.next_line();
  set.intensity_unit = bracketed_unit(stream.next_line());
  for (std::size_t titles = stream.count(); titles > 0; --titles) stream.next_line();
  std::array<Column, 2> axes;
  for (Column& axis : axes) axis = stream.numbers(stream.count());
  for (Column& axis : axes) {
    const std::size_t pixels = stream.count();
    if (axis.size() == pixels + 1) {
      for (std::size_t i = 0; i < pixels; ++i) axis[i] = (axis[i] + axis[i + 1]) / 2;
      axis.pop_back();
    }
    if (axis.size() != pixels) science::reject_file(name, "its axes do not fit its pixels");
  }
  const double scale = stream.number();
  const std::size_t pixels =
      stream.checked_count(static_cast<double>(axes[0].size() * axes[1].size()));
  stream.next_line();  // The Fortran format.
  set[Role::intensity] = stream.numbers(pixels);
  if (!stream.at_end()) set[Role::error] = stream.numbers(pixels);
  stream.expect_end();
  for (const Role role : {Role::intensity, Role::error}) {
    for (double& value : set[role]) value *= scale;
  }
  fill_grid(set, axes[0], axes[1]);
  return set;
}

/// Lines of KEY:VALUE up to "DATA:", and then each pixel's value, with its error after version 1.
DataSet read_danse_grid(const std::string& name, std::string_view text) {
  NumberStream stream(name, text);
  std::map<std::string_view, std::string_view> fields;
  for (auto line = stream.next_line(); !line.starts_with("DATA:"); line = stream.next_line()) {
    if (fields.size() > 1000) science::reject_file(name, "its header has over 1000 fields");
    const std::size_t colon = line.find(':');
    if (colon != line.npos)
      fields[trimmed(line.substr(0, colon))] = trimmed(line.substr(colon + 1));
  }
  const auto field = [&](std::string_view key) {
    const auto value = science::parse_number(fields[key]);
    if (!value) science::reject_file(name, fmt::format("its header has no number for {}", key));
    return *value;
  };
  DataSet set{.unit = AxisUnit{}};
  const bool has_errors = field("FORMATVERSION") > 1;
  const std::array sizes{stream.checked_count(field("SIZE_X")),
                         stream.checked_count(field("SIZE_Y"))};
  for (auto left = stream.checked_count(static_cast<double>(sizes[0] * sizes[1])); left > 0;
       --left) {
    set[Role::intensity].push_back(stream.number());
    if (has_errors) set[Role::error].push_back(stream.number());
  }
  stream.expect_end();

  const double step = field("PIXELSIZE") / field("DISTANCE") / 100;
  const double largest = 4 * std::numbers::pi / field("WAVELENGTH");
  const auto axis = [&](std::size_t size, double centre) {
    Column q(set[Role::intensity].empty() ? 0 : size);
    for (std::size_t i = 0; i < q.size(); ++i)
      q[i] = largest * std::sin((static_cast<double>(i + 1) - centre) * step / 2);
    return q;
  };
  fill_grid(set, axis(sizes[0], field("CENTER_X")), axis(sizes[1], field("CENTER_Y")));
  set.notes.emplace_back("q is computed as in SasView, with PIXELSIZE in cm and DISTANCE in m");
  return set;
}

}  // namespace

std::optional<DataSet> read_pixel_grid(const std::string& name, std::string_view text) {
  if (trimmed(text).starts_with("FORMATVERSION:")) return read_danse_grid(name, text);
  std::string_view head = text;
  science::take_line(head);
  for (int axis = 0; axis < 2; ++axis) {
    std::string_view line = science::take_line(head);
    if (!science::parse_unsigned(science::take_word(line)) || !line.ends_with(')'))
      return std::nullopt;
  }
  return read_isis_grid(name, text);
}

}  // namespace surefoot::scattering
