#include "icd/handles.hpp"

#include <array>
#include <atomic>
#include <cstdint>
#include <limits>
#include <mutex>
#include <span>

#include "icd/dispatch.hpp"
#include "platform/fork.hpp"
#include "support/log.hpp"

namespace surefoot::icd {

struct Slot {
  const cl_icd_dispatch* dispatch = &dispatch_table;  // Loaders expect this first.
  Kind kind = Kind::none;
  cl_uint references = 0;
  unsigned generation = 0;
  std::shared_ptr<Object> owner;  // Set while there are references.
  std::weak_ptr<Object> object;
  Slot* next_free = nullptr;
};

namespace {

struct KindFacts {
  const char* noun;
  cl_int invalid;
};

constexpr std::array<KindFacts, 10> kinds{{
    {"object", CL_INVALID_VALUE},
    {"platform", CL_INVALID_PLATFORM},
    {"device", CL_INVALID_DEVICE},
    {"context", CL_INVALID_CONTEXT},
    {"command queue", CL_INVALID_COMMAND_QUEUE},
    {"buffer", CL_INVALID_MEM_OBJECT},
    {"program", CL_INVALID_PROGRAM},
    {"kernel", CL_INVALID_KERNEL},
    {"event", CL_INVALID_EVENT},
    {"sampler", CL_INVALID_SAMPLER},
}};

/// Slots in blocks that double in size. A released slot goes to the back of a long line, so that a
/// stale handle is told from a new one for as long as possible.
class SlotPool {
 public:
  [[nodiscard]] Slot* find(const void* handle) const {
    for (const std::span<Slot> block : std::span(blocks_).first(block_count_)) {
      const std::uintptr_t offset =
          reinterpret_cast<std::uintptr_t>(handle) - reinterpret_cast<std::uintptr_t>(block.data());
      if (offset < block.size_bytes() && offset % sizeof(Slot) == 0) {
        return &block[offset / sizeof(Slot)];
      }
    }
    return nullptr;
  }

  Slot& take() {
    if (free_count_ > resting_slots) {
      --free_count_;
      return *std::exchange(oldest_free_, oldest_free_->next_free);
    }
    if (unused_.empty()) {
      const std::size_t size = first_block_size << block_count_;
      unused_ = blocks_.at(block_count_) = {new Slot[size], size};
      ++block_count_;
    }
    return std::exchange(unused_, unused_.subspan(1)).front();
  }

  void give_back(Slot& slot) {
    slot.kind = Kind::none;
    slot.object.reset();
    (free_count_++ == 0 ? oldest_free_ : newest_free_->next_free) = &slot;
    newest_free_ = &slot;
  }

 private:
  static constexpr std::size_t first_block_size = 1024;
  static constexpr std::size_t resting_slots = 4096;

  std::array<std::span<Slot>, 32> blocks_{};
  std::size_t block_count_ = 0;
  std::span<Slot> unused_;
  Slot* oldest_free_ = nullptr;
  Slot* newest_free_ = nullptr;
  std::size_t free_count_ = 0;
};

// The lock covers the pool, every slot and the count of forks. No object is destroyed under it.
constinit std::mutex table_mutex;
constinit SlotPool pool;
constinit unsigned generation = 0;

const os::ForkHandlers keep_table_whole([] { table_mutex.lock(); }, [] { table_mutex.unlock(); },
                                        [] {
                                          ++generation;
                                          table_mutex.unlock();
                                        });

bool is_inherited(const Slot& slot) {
  return slot.generation != generation && slot.kind != Kind::platform && slot.kind != Kind::device;
}

Slot* slot_of(const void* handle, Kind kind) {
  Slot* slot = pool.find(handle);
  return slot != nullptr && slot->kind == kind ? slot : nullptr;
}

[[noreturn]] void refuse_handle(const void* handle, Kind kind, cl_int code = CL_SUCCESS) {
  const KindFacts& facts = kinds.at(static_cast<std::size_t>(kind));
  refuse(code != CL_SUCCESS ? code : facts.invalid, "{} is not a valid {}", handle, facts.noun);
}

void explain_fork_once() {
  static constinit std::atomic<bool> explained{false};
  if (explained.exchange(true)) return;
  log(LogLevel::warn, "a forked process cannot use its parent's OpenCL context: make a new one");
}

}  // namespace

void Object::publish(std::shared_ptr<Object> object, Kind kind) {
  const std::scoped_lock lock(table_mutex);
  Slot& slot = pool.take();
  slot.kind = kind;
  slot.references = 1;
  slot.generation = generation;
  slot.object = object;
  object->slot_ = &slot;
  slot.owner = std::move(object);
}

Object::~Object() {
  if (slot_ == nullptr) return;
  const std::scoped_lock lock(table_mutex);
  pool.give_back(*slot_);
}

cl_uint Object::references() const {
  const std::scoped_lock lock(table_mutex);
  return slot_->references;
}

std::shared_ptr<Object> find_object(const void* handle, Kind kind, cl_int code) {
  std::unique_lock lock(table_mutex);
  const Slot* slot = slot_of(handle, kind);
  const bool inherited = slot != nullptr && is_inherited(*slot);
  if (slot != nullptr && !inherited) {
    if (auto object = slot->object.lock()) return object;
  }
  lock.unlock();
  if (inherited) explain_fork_once();
  refuse_handle(handle, kind, code);
}

void retain_object(const void* handle, Kind kind) {
  const std::scoped_lock lock(table_mutex);
  Slot* slot = slot_of(handle, kind);
  if (slot != nullptr && !slot->owner) slot->owner = slot->object.lock();
  if (slot == nullptr || !slot->owner) refuse_handle(handle, kind);
  require(slot->references < std::numeric_limits<cl_uint>::max(), CL_OUT_OF_RESOURCES,
          "{} has too many references", handle);
  ++slot->references;
}

void release_object(const void* handle, Kind kind) {
  std::shared_ptr<Object> dropped_after_unlocking;
  const std::scoped_lock lock(table_mutex);
  Slot* slot = slot_of(handle, kind);
  if (slot == nullptr || slot->references == 0) refuse_handle(handle, kind);
  if (--slot->references == 0 && !is_inherited(*slot)) dropped_after_unlocking.swap(slot->owner);
}

}  // namespace surefoot::icd
