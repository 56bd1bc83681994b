#pragma once

#include <map>

#include "common/numbers.hpp"
#include "common/suggest.hpp"
#include "common/text.hpp"
#include "reader.hpp"

namespace surefoot::diffraction {

/// The keys and values of a text header. Case does not matter, and values come in lower case.
class HeaderFields {
 public:
  /// Fields end at any of `ends`, and `equals` follows each key.
  HeaderFields(std::filesystem::path path, std::string_view text, std::string_view ends,
               std::string_view equals)
      : path_(std::move(path)) {
    while (!text.empty()) {
      std::string_view field = science::take_until(text, ends);
      const std::string key = lower_case(trimmed(science::take_until(field, equals)));
      field = trimmed(field);
      if (field.starts_with('"')) field.remove_prefix(1);
      if (field.ends_with('"')) field.remove_suffix(1);
      fields_[key] = lower_case(trimmed(field));
    }
  }

  /// Takes from `defaults` the fields that this lacks.
  void fall_back_on(const HeaderFields& defaults) {
    fields_.insert(defaults.fields_.begin(), defaults.fields_.end());
  }

  [[nodiscard]] std::optional<std::string> text(std::string_view key) const {
    const auto found = fields_.find(lower_case(key));
    return found == fields_.end() ? std::nullopt : std::optional(found->second);
  }

  [[nodiscard]] std::optional<std::uint64_t> count(std::string_view key) const {
    const auto value = text(key);
    const auto number = value ? science::parse_unsigned(*value) : std::nullopt;
    if (value && !number) reject(key, "is not a size");
    return number;
  }

  [[nodiscard]] std::optional<double> number(std::string_view key) const {
    const auto value = text(key);
    return value ? science::parse_number(*value) : std::nullopt;
  }

  [[nodiscard]] std::uint64_t required_count(std::string_view key) const {
    if (const auto number = count(key)) return *number;
    reject(key, "");
  }

  [[noreturn]] void reject(std::string_view key, const std::string& problem) const {
    const auto value = text(key);
    if (!value) science::reject_file(path_, "its header lacks " + std::string(key));
    science::reject_file(
        path_, "its " + std::string(key) + ", " + science::in_quotes(*value) + ", " + problem);
  }

 private:
  std::filesystem::path path_;
  std::map<std::string, std::string> fields_;
};

}  // namespace surefoot::diffraction
