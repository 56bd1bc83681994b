#include "verify/judge/group_sampler.hpp"

#include <algorithm>
#include <random>

namespace surefoot::verify {

GroupSampler::GroupSampler(std::uint64_t groups, std::uint64_t seed) : groups_(groups) {
  constexpr std::uint64_t most_strata = 8;
  const std::uint64_t strata = std::min(groups, most_strata);
  std::mt19937_64 random(seed);
  for (std::uint64_t begin = 0; begin != groups; begin = left_.back().end) {
    const std::uint64_t count = left_.size() + 1;
    const std::uint64_t length = groups / strata;
    left_.push_back({begin, count == strata ? groups : count * length + random() % length});
  }
}

GroupRange GroupSampler::next() {
  while (true) {
    const std::uint64_t place = turn_++ % left_.size();
    if (place == 0 && turn_ > 1) step_ = std::min(step_, groups_ / 4 + 1) * 4;
    const bool is_last = place == 0;
    GroupRange& left = is_last ? left_.back() : left_[place - 1];
    const std::uint64_t count = std::min(step_, left.end - left.begin);
    if (count == 0) continue;
    dealt_ += count;
    if (is_last) return left.end -= count, GroupRange{left.end, left.end + count};
    return left.begin += count, GroupRange{left.begin - count, left.begin};
  }
}

std::vector<GroupRange> GroupSampler::dealt() const {
  std::vector<GroupRange> ranges;
  std::uint64_t begin = 0;
  for (const GroupRange& gap : left_) {
    if (gap.begin == gap.end) continue;
    if (begin != gap.begin) ranges.push_back({begin, gap.begin});
    begin = gap.end;
  }
  if (begin != groups_) ranges.push_back({begin, groups_});
  return ranges;
}

}  // namespace surefoot::verify
