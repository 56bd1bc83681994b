// model [COUNTER]: runs the scenario under Relacy, which tries many orders of the threads and many
// of the stale values that C++ lets a load return. All accesses to COUNTER are made relaxed.

#include "model.hpp"

#include <array>

namespace {

constexpr std::memory_order relaxed = std::memory_order_relaxed;
constexpr std::memory_order acquire = std::memory_order_acquire;
constexpr std::memory_order release = std::memory_order_release;
constexpr std::memory_order acquire_release = std::memory_order_acq_rel;

}  // namespace

#include <relacy/relacy.hpp>

namespace model {
namespace {

const char* weakened = "";

struct Scenario : rl::test_suite<Scenario, 3> {
  static Scenario* current;

  std::array<rl::atomic<std::uint64_t>, header_size / 128> counters;
  std::array<rl::var<char>, 2 * ring_size> rings;
  // As in the kernel, each futex has a lock and a queue.
  std::array<rl::mutex, header_size / 128> locks;
  std::array<rl::condition_variable, header_size / 128> sleepers;

  void before() {
    current = this;
    for (auto& counter : counters) counter($).store(0, rl::mo_relaxed);
    set_up();
  }
  void thread(unsigned index) { std::array{run_host, run_worker, run_interrupter}[index](); }
  void after() { tear_down(); }
};

Scenario* Scenario::current = nullptr;

std::size_t index_of(const void* place) {
  return (static_cast<const std::byte*>(place) - shared) / 128;
}

rl::atomic<std::uint64_t>& counter_at(const void* place) {
  return Scenario::current->counters[index_of(place)];
}

rl::memory_order order_for(const void* place, std::memory_order order) {
  if (order == relaxed || is_counter(place, weakened)) return rl::mo_relaxed;
  if (order == acquire) return rl::mo_acquire;
  if (order == release) return rl::mo_release;
  return order == acquire_release ? rl::mo_acq_rel : rl::mo_seq_cst;
}

}  // namespace

std::uint64_t load(const void* place, std::memory_order order) {
  return counter_at(place)($).load(order_for(place, order));
}

void store(void* place, std::uint64_t value, std::memory_order order) {
  counter_at(place)($).store(value, order_for(place, order));
}

std::uint64_t exchange(void* place, std::uint64_t value, std::memory_order order) {
  return counter_at(place)($).exchange(value, order_for(place, order));
}

void futex_wait(const void* place, std::uint64_t expected) {
  rl::mutex& lock = Scenario::current->locks[index_of(place)];
  lock.lock($);
  if (load(place, relaxed) == expected) Scenario::current->sleepers[index_of(place)].wait(lock, $);
  lock.unlock($);
}

void futex_wake(const void* place) {
  rl::mutex& lock = Scenario::current->locks[index_of(place)];
  lock.lock($);
  Scenario::current->sleepers[index_of(place)].notify_all($);
  lock.unlock($);
}

void touch(const std::byte* ring, std::uint64_t first, std::uint64_t count, bool writes) {
  for (std::uint64_t at = first; at < first + count; ++at) {
    rl::var<char>& byte = Scenario::current->rings[ring - shared - header_size + at % ring_size];
    if (writes) {
      byte($) = 1;
    } else {
      require(byte($) == 1);
    }
  }
}

void require(bool condition) {
  RL_ASSERT(condition);
}

}  // namespace model

int main(int count, char** arguments) {
  if (count > 1) model::weakened = arguments[1];
  rl::test_params parameters;
  parameters.iteration_count = 50'000;
  return rl::simulate<model::Scenario>(parameters) ? 0 : 1;
}
