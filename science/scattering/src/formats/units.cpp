#include "formats/units.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "common/numbers.hpp"
#include "common/text.hpp"

namespace surefoot::scattering {
namespace {

constexpr std::array<std::string_view, 6> inverting_prefixes{"1/",  "/",   "inverse",
                                                             "inv", "per", "reciprocal"};

/// In lower-case ASCII, without the marks that only group or raise.
std::string bare_unit(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 18> spellings{{
      {"\u00C5", "a"},
      {"\u212B", "a"},
      {"\u00E5", "a"},
      {"\u030A", ""},
      {"\u00F6", "o"},
      {"\u00B5", "u"},
      {"\u03BC", "u"},
      {"\u207B", "-"},
      {"\u2013", "-"},
      {"\u00B9", "1"},
      {"\u00B2", "2"},
      {"\u00B3", "3"},
      {"\u00B0", "deg"},
      // Latin-1.
      {"\xC5", "a"},
      {"\xB5", "u"},
      {"\xB0", "deg"},
      {"\xB2", "2"},
      {"\xB3", "3"},
  }};
  std::string bare;
  while (!text.empty()) {
    const auto starts_here = [&](const auto& form) { return text.starts_with(form.first); };
    const auto* form =
        (text[0] & 0x80) == 0 ? spellings.end() : std::ranges::find_if(spellings, starts_here);
    if (form != spellings.end()) {
      bare += form->second;
    } else if (std::string_view(" \t_^*+(){}[]<>$\\\"").find(text[0]) == std::string_view::npos) {
      bare += text[0];
    }
    text.remove_prefix(form != spellings.end() ? form->first.size() : 1);
  }
  return lower_case(bare);
}

bool is_among(std::string_view word, std::string_view words) {
  while (!words.empty()) {
    if (science::take_word(words) == word) return true;
  }
  return false;
}

std::optional<double> bare_length_unit(std::string_view bare) {
  constexpr std::array<std::pair<std::string_view, double>, 7> lengths{{
      {"a aa ang angs angstrom angstroem", 1},
      {"nm nanometer nanometre", 10},
      {"pm", 0.01},
      {"um micron micrometer micrometre", 1e4},
      {"mm millimeter millimetre", 1e7},
      {"cm centimeter centimetre", 1e8},
      {"m meter metre", 1e10},
  }};
  if (bare.size() > 4 && bare.ends_with('s')) bare.remove_suffix(1);
  for (const auto& [names, size] : lengths) {
    if (is_among(bare, names)) return size;
  }
  return std::nullopt;
}

/// "wavelength_m: 1e-10" or "Wavelength = 1.54 A", in Å. Without a unit, only metres are this
/// small.
double length_in(std::string_view unit_in_key, std::string_view value) {
  const auto number = science::parse_number(science::take_word(value));
  if (!number || *number <= 0) return 0;
  const auto unit = length_unit(value.empty() ? unit_in_key : science::take_word(value));
  return *number * unit.value_or(*number < 1e-8 ? 1e10 : 0);
}

}  // namespace

std::optional<double> length_unit(std::string_view text) {
  return bare_length_unit(bare_unit(text));
}

std::optional<double> inverse_length_unit(std::string_view text) {
  const std::string bare = bare_unit(text);
  std::optional<double> length;
  if (bare.ends_with("-1")) length = bare_length_unit(bare.substr(0, bare.size() - 2));
  for (const std::string_view prefix : inverting_prefixes) {
    if (!length && bare.starts_with(prefix)) length = bare_length_unit(bare.substr(prefix.size()));
  }
  return length ? std::optional(1 / *length) : std::nullopt;
}

std::optional<double> cross_section_unit(std::string_view text) {
  std::string bare = bare_unit(text);
  for (const std::string_view steradian : {".sr-1", "sr-1", "/sr", ".sr", "sr"}) {
    if (bare.ends_with(steradian)) bare.resize(bare.size() - steradian.size());
  }
  return inverse_length_unit(bare);
}

std::optional<double> angle_unit(std::string_view text) {
  const std::string bare = bare_unit(text);
  if (is_among(bare, "deg degree degrees")) return std::numbers::pi / 180;
  if (is_among(bare, "rad radian radians")) return 1;
  if (bare == "mrad") return 1e-3;
  return std::nullopt;
}

bool mentions_per_nanometre(std::string_view line) {
  constexpr std::size_t reach = 12;
  const std::string text = lower_case(line) + "   ";
  for (const std::string_view unit : {"nm", "nanomet"}) {
    for (auto at = text.find(unit); at != text.npos; at = text.find(unit, at + 1)) {
      const std::string rest = text.substr(at + unit.size(), reach);
      // As in /data/nmr, and in 10nm-100nm.
      if (unit == "nm" && rest[0] >= 'a' && rest[0] <= 'z') continue;
      if (rest.starts_with("-1") && rest[2] >= '0' && rest[2] <= '9') continue;
      const std::string power = bare_unit(rest);
      if (power.starts_with("-1")) return true;
      if (power.starts_with('2') || power.starts_with('3')) continue;
      const std::string before =
          bare_unit(text.substr(at - std::min(at, reach), std::min(at, reach)));
      const auto inverts = [&](std::string_view prefix) { return before.ends_with(prefix); };
      if (std::ranges::any_of(inverting_prefixes, inverts)) return true;
    }
  }
  return false;
}

Calibration calibration_in(std::span<const std::string> lines) {
  Calibration calibration;
  for (std::string_view line : lines) {
    line.remove_prefix(std::min(line.find_first_not_of("#%! \t\""), line.size()));
    line = line.substr(0, line.find_last_not_of(",;\" \t") + 1);
    const std::size_t colon = line.find_first_of(":=");
    if (colon == line.npos) continue;
    std::string key = lower_case(trimmed(line.substr(0, colon)));
    std::erase(key, '"');
    std::string_view value = line.substr(colon + 1);
    if (constexpr std::string_view word = "wavelength"; key.starts_with(word)) {
      if (calibration.wavelength == 0)
        calibration.wavelength = length_in(key.substr(word.size()), value);
    } else if (key == "distance_m" || key == "dist" || key == "distance sample to detector") {
      calibration.distance = length_in("m", value);
    } else if (key == "rot1" || key == "rot2") {
      calibration.tilt =
          std::hypot(calibration.tilt, science::parse_number(trimmed(value)).value_or(0));
    } else if (key == "rotations_rad" || key == "rotations") {
      const double first = science::parse_number(science::take_word(value)).value_or(0);
      calibration.tilt =
          std::hypot(first, science::parse_number(science::take_word(value)).value_or(0));
    }
  }
  return calibration;
}

}  // namespace surefoot::scattering
