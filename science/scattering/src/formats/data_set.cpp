#include "formats/data_set.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/files.hpp"
#include "common/numbers.hpp"
#include "common/suggest.hpp"
#include "reject.hpp"
#include "support/text.hpp"

namespace surefoot::scattering {

void reject_sesans(const std::string& name) {
  science::reject_file(name, "it is SESANS data, against spin-echo length, which cannot be fitted");
}

void set_q_unit(DataSet& set, const std::string& name, std::string_view unit) {
  if (const auto factor = inverse_length_unit(unit)) {
    set.unit = {AxisUnit::Quantity::q, *factor};
  } else if (length_unit(unit)) {
    science::reject_file(name,
                         "its q is a length: SESANS data, against spin-echo length, cannot "
                         "be fitted");
  } else if (!unit.empty()) {
    set.doubt = "q has the unknown unit " + science::in_quotes(unit);
  }
}

void read_settings(DataSet& set, std::span<const std::string> lines) {
  set.calibration = calibration_in(lines);
  const auto has = [&](std::string_view start) {
    return std::ranges::any_of(lines, [&](std::string_view line) {
      return line.substr(std::min(line.find_first_not_of("#\" "), line.size())).starts_with(start);
    });
  };
  set.is_counted = has("error_model: poisson");
  set.is_subtracted = has("dark:");
}

std::pair<std::size_t, std::size_t> choose_data_sets(
    const std::string& name, std::size_t count,
    const std::function<std::string(std::size_t)>& title, const Choice& wanted) {
  if (!wanted || (wanted->empty() && count == 1)) return {0, count};
  const std::string& choice = *wanted;
  if (const auto number = science::parse_unsigned(choice); number && *number - 1 < count) {
    return {*number - 1, *number};
  }
  std::vector<std::size_t> named;
  for (std::size_t i = 0; i < count && !choice.empty(); ++i) {
    if (title(i) == choice) named.push_back(i);
  }
  if (named.size() == 1) return {named[0], named[0] + 1};

  constexpr std::size_t longest_list = 300;
  std::string message =
      fmt::format("{}: it has {} data set{}", printable(name), count, count == 1 ? "" : "s");
  if (!choice.empty()) {
    message +=
        (named.empty() ? ", and none is " : ", and several are ") + science::in_quotes(choice);
  }
  message += "; choose with --data-set NUMBER or NAME:";
  for (std::size_t i = 0; i < std::min(count, longest_list); ++i) {
    message += fmt::format("\n  {}  {}", i + 1, printable(title(i).substr(0, 200)));
  }
  reject(count > longest_list ? message + "\n  ..." : message);
}

}  // namespace surefoot::scattering
