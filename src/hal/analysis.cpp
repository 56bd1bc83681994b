#include "hal/analysis.hpp"

#include <fmt/core.h>

#include <bit>
#include <charconv>
#include <span>

#include "support/text.hpp"

namespace surefoot {
namespace {

constexpr std::string_view inquiry_option = "-surefoot-inquiry ";
constexpr std::size_t numbers_per_argument = 4;

std::optional<std::vector<std::uint64_t>> numbers_in(std::span<const std::string> words) {
  std::vector<std::uint64_t> numbers;
  for (const std::string_view word : words) {
    const auto [stop, error] = std::from_chars(word.begin(), word.end(), numbers.emplace_back());
    if (error != std::errc() || stop != word.end()) return std::nullopt;
  }
  return numbers;
}

std::optional<ElementType> element_type(std::uint64_t kind, std::uint64_t size,
                                        std::uint64_t width) {
  const std::uint64_t smallest = kind == ElementType::real ? sizeof(float) : 1;
  if (kind > ElementType::real || !std::has_single_bit(size) || size < smallest || size > 8 ||
      width == 0 || width > 16) {
    return std::nullopt;
  }
  return ElementType{static_cast<ElementType::Kind>(kind), static_cast<std::uint8_t>(size),
                     static_cast<std::uint8_t>(width)};
}

}  // namespace

std::string AnalysisRequest::as_options() const {
  std::string options = fmt::format("{}{} {:d}", inquiry_option, kernel, flushes_denormals);
  for (const std::uint64_t argument : arguments) options += fmt::format(" {}", argument);
  return options;
}

std::optional<AnalysisRequest> AnalysisRequest::from_options(std::string_view options) {
  if (!options.starts_with(inquiry_option)) return std::nullopt;
  const std::vector<std::string> words = split(options.substr(inquiry_option.size()), ' ');
  if (words.size() < 2) return std::nullopt;
  const auto numbers = numbers_in(std::span(words).subspan(1));
  if (!numbers) return std::nullopt;
  return AnalysisRequest{
      words.front(), numbers->front() != 0, {numbers->begin() + 1, numbers->end()}};
}

std::string AnalysisResult::as_log() const {
  std::string log = fmt::format("{}", digest);
  for (const auto& [element, influences] : arguments) {
    log += fmt::format(" {} {} {} {}", +element.kind, +element.size, +element.width, influences);
  }
  return log;
}

std::optional<AnalysisResult> AnalysisResult::from_log(std::string_view log) {
  const auto numbers = numbers_in(split(log, ' '));
  if (!numbers || numbers->size() % numbers_per_argument != 1) return std::nullopt;
  AnalysisResult findings{numbers->front(), {}};
  for (auto at = numbers->begin() + 1; at != numbers->end(); at += numbers_per_argument) {
    const auto element = element_type(at[0], at[1], at[2]);
    if (!element) return std::nullopt;
    findings.arguments.push_back({*element, at[3]});
  }
  return findings;
}

}  // namespace surefoot
