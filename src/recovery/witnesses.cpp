#include "recovery/witnesses.hpp"

namespace surefoot {

bool Witnesses::ask(Replica& replica, std::span<const Access> accesses, const Submission& how) {
  constexpr std::size_t most_ranges = 32;
  constexpr Seconds cost_of_a_range{15e-6};
  const Sequence sequence = journal_.fed() - 1;
  KernelRecord& kernel = *journal_[sequence].kernel;
  if (kernel.witnessed_in == journal_.epoch() || !journal_.is_whole()) return false;

  const std::uint64_t length =
      std::min<std::uint64_t>(16 << 10, journal_.pool().chunk_size()) / 16 * 8;
  std::vector<SavedRange> ends;
  for (const auto& [buffer, range, mode, parameter] : accesses) {
    if (mode == AccessMode::read || ends.size() >= most_ranges) continue;
    if (range.size() <= 2 * length) {
      ends.push_back({buffer, range});
    } else {
      ends.push_back({buffer, {range.begin, range.begin + length}});
      ends.push_back({buffer, {range.end - length, range.end}});
    }
  }
  if (!checkpointer_.afford(cost_of_a_range * ends.size(), Checkpointer::Urgency::urgent))
    return false;
  kernel.witnessed_in = journal_.epoch();
  for (SavedRange& end : ends) {
    end.contents = journal_.pool().take(end.range.size());
    if (!end.contents) continue;
    replica.submit(Read{end.buffer, {end.range.begin}, {end.range.size()}, end.contents}, how,
                   {Replica::Purpose::witness, ++last_number_});
    asked_[last_number_] = {sequence, std::move(end)};
  }
  return are_arriving();
}

void Witnesses::take(std::uint64_t number) {
  auto [sequence, saved] = std::move(asked_.extract(number).mapped());
  if (sequence >= journal_.begin()) journal_.keep_witness(journal_[sequence], std::move(saved));
}

}  // namespace surefoot
