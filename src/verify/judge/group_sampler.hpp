#pragma once

#include <cstdint>
#include <vector>

#include "hal/command.hpp"

namespace surefoot::verify {

/// Deals out all of a grid's groups in ranges, so that any first few are a fair sample. It starts
/// with the last group and the first, and goes on in growing steps from several places between.
class GroupSampler {
 public:
  /// The seed moves the places between.
  GroupSampler(std::uint64_t groups, std::uint64_t seed);

  /// Not once it is whole.
  GroupRange next();

  [[nodiscard]] bool is_whole() const { return dealt_ == groups_; }
  [[nodiscard]] bool has_been_everywhere() const { return turn_ >= left_.size(); }
  [[nodiscard]] std::uint64_t groups() const { return groups_; }
  [[nodiscard]] double share() const {
    return static_cast<double>(dealt_) / static_cast<double>(groups_);
  }
  /// All that were dealt, in order, with neighbours joined.
  [[nodiscard]] std::vector<GroupRange> dealt() const;

 private:
  std::uint64_t groups_;
  std::vector<GroupRange> left_;  // Of each stratum, in order.
  std::uint64_t dealt_ = 0;
  std::uint64_t turn_ = 0;
  std::uint64_t step_ = 1;
};

}  // namespace surefoot::verify
