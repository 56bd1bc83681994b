#include "recovery/checkpoint/drain.hpp"

#include <algorithm>
#include <cstring>

#include "platform/cpu.hpp"
#include "platform/machine.hpp"
#include "platform/threads.hpp"

namespace surefoot {
namespace {

constexpr std::size_t slot_count = 10;
constexpr std::size_t most_in_flight = 3;
constexpr unsigned most_threads = 6;

}  // namespace

Drain::~Drain() {
  {
    const std::scoped_lock lock(mutex_);
    is_closing_ = true;
  }
  wake_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Drain::add(BufferId shadow, BufferId buffer, ByteRange range) {
  is_out_of_memory_ = is_out_of_memory_ || slots_.empty();
  if (!is_out_of_memory_) wanted_.push_back({shadow, {buffer, range}});
}

void Drain::prepare() {
  const std::uint64_t size = slot_count * pool_.chunk_size();
  const auto pinned = replica_.backend().pinned_allocator();
  auto block = pinned ? pinned->allocate(size) : allocate_host_memory(size);
  if (!block) block = allocate_host_memory(size);
  if (!block) return;
  for (std::size_t slot = 0; slot < slot_count; ++slot) {
    slots_.push_back({HostMemory(*block, block->get() + slot * pool_.chunk_size())});
  }
  try {
    while (threads_.size() < std::clamp(os::usable_cores() / 2, 1U, most_threads)) {
      threads_.push_back(os::start_thread("surefoot-drain", [this] { serve(); }));
    }
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): even none will do.
  }
  for (std::size_t slot = 0; slot < slot_count; ++slot) hand_over(slot);
}

void Drain::advance() {
  if (is_idle()) return;
  {
    const std::scoped_lock lock(mutex_);
    for (const std::size_t slot : std::exchange(emptied_, {})) {
      is_out_of_memory_ = is_out_of_memory_ || slots_[slot].is_lost;
      if (slots_[slot].saved.range.size() != 0) saved_.push_back(std::move(slots_[slot].saved));
      free_.push_back(slot);
    }
  }
  if (is_out_of_memory_) wanted_.clear();
  for (; !wanted_.empty() && !free_.empty() && in_flight_ < (gives_way_ ? 1 : most_in_flight);
       wanted_.pop_front(), free_.pop_back(), ++in_flight_) {
    const auto& [shadow, saved] = wanted_.front();
    Slot& slot = slots_[free_.back()];
    slot.saved = saved;
    replica_.submit(Read{shadow, {saved.range.begin}, {saved.range.size()}, slot.memory},
                    {.queue = QueueId::drain}, {Replica::Purpose::drain, free_.back()});
  }
}

void Drain::take(std::uint64_t slot) {
  --in_flight_;
  hand_over(slot);
}

void Drain::hand_over(std::size_t slot) {
  if (threads_.empty()) empty(slots_[slot]);
  const std::scoped_lock lock(mutex_);
  threads_.empty() ? emptied_.push_back(slot) : filled_.push_back(slot);
  wake_.notify_one();
}

void Drain::empty(Slot& slot) {
  const std::uint64_t size = slot.saved.range.size();
  slot.is_lost = false;
  if (size == 0) std::memset(slot.memory.get(), 0, pool_.chunk_size());
  if (size == 0 || is_all_zeros(slot.memory.get(), size)) return;
  slot.saved.contents = pool_.take(size);
  slot.is_lost = !slot.saved.contents;
  if (!slot.is_lost) os::copy_past_caches(slot.saved.contents.get(), slot.memory.get(), size);
}

void Drain::serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    wake_.wait(lock, [&] { return is_closing_ || !filled_.empty(); });
    if (is_closing_) return;
    const std::size_t slot = filled_.front();
    filled_.pop_front();
    lock.unlock();
    empty(slots_[slot]);
    lock.lock();
    emptied_.push_back(slot);
  }
}

std::optional<std::vector<SavedRange>> Drain::take_saved() {
  gives_way_ = false;
  std::vector<SavedRange> saved = std::exchange(saved_, {});
  if (std::exchange(is_out_of_memory_, false)) return std::nullopt;
  return saved;
}

}  // namespace surefoot
