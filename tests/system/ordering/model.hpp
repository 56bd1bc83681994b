#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

// Stands between a channel's source and Relacy, whose header redefines `new` and the memory orders.
namespace model {

std::uint64_t load(const void* place, std::memory_order order);
void store(void* place, std::uint64_t value, std::memory_order order);
std::uint64_t exchange(void* place, std::uint64_t value, std::memory_order order);
void futex_wait(const void* place, std::uint64_t expected);
void futex_wake(const void* place);
/// Notes plain accesses to `count` bytes of a ring, from its `first` byte ever.
void touch(const std::byte* ring, std::uint64_t first, std::uint64_t count, bool writes);
void require(bool condition);

/// Its value is kept by the checker, under its address.
template <typename T>
struct Atomic {
  T load(std::memory_order order = std::memory_order_seq_cst) const {
    return static_cast<T>(model::load(this, order));
  }
  void store(T value, std::memory_order order = std::memory_order_seq_cst) {
    model::store(this, value, order);
  }
  T exchange(T value, std::memory_order order = std::memory_order_seq_cst) {
    return static_cast<T>(model::exchange(this, value, order));
  }

  T unused;
};

inline constexpr std::size_t ring_size = 32;
inline constexpr std::size_t header_size = 2048;
/// The channel's shared memory. Each counter lies at a multiple of 128 bytes.
alignas(128) inline std::byte shared[header_size + 2 * ring_size];

// The scenario.
void run_host();
void run_worker();
void run_interrupter();
void set_up();
void tear_down();
/// Whether `place` is the counter of this name, at either end.
bool is_counter(const void* place, const char* name);

}  // namespace model
