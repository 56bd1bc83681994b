#include "backends/cpu/page_promoter.hpp"

#include <algorithm>

#include "platform/large_pages.hpp"

namespace surefoot::engine {
namespace {

/// A few times what the copy takes.
constexpr double price_ns_per_byte = 2;
constexpr std::size_t most_accounts = 4096;

bool is_large(std::span<const std::byte> memory) {
  return memory.size() >= os::large_page_size;
}

}  // namespace

bool PagePromoter::could_gain(std::span<const std::span<std::byte>> memory) {
  return std::ranges::any_of(memory, is_large);
}

void PagePromoter::note_launch(std::span<const std::span<std::byte>> memory, std::uint64_t ns) {
  double total = 0;
  for (const auto one : memory) total += is_large(one) ? static_cast<double>(one.size()) : 0;
  for (const auto one : memory) {
    if (!is_large(one)) continue;
    std::unique_lock lock(mutex_);
    if (accounts_.size() > most_accounts) accounts_.clear();
    Account& account = accounts_[one.data()];
    if (account.is_promoted) continue;
    const auto size = static_cast<double>(one.size());
    // One launch may be all that there is.
    const bool is_used_again = account.earned_ns != 0;
    account.earned_ns += static_cast<double>(ns) * size / total;
    if (!is_used_again || account.earned_ns < price_ns_per_byte * size) continue;
    account = {.is_promoted = true};
    lock.unlock();
    os::move_into_large_pages(one);
  }
}

void PagePromoter::note_allocation(const std::byte* start) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = accounts_.find(start); found != accounts_.end())
    found->second.is_promoted = false;
}

}  // namespace surefoot::engine
