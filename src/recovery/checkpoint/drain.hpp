#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "recovery/journal/snapshot.hpp"
#include "recovery/replica.hpp"

namespace surefoot {

/// Brings ranges of shadow buffers into the journal's memory while the job runs. The device writes
/// them to a few pinned slots, on a queue of their own, and background threads empty the slots.
class Drain {
 public:
  Drain(Replica& replica, ChunkPool& pool) : replica_(replica), pool_(pool) {}
  Drain(const Drain&) = delete;
  Drain& operator=(const Drain&) = delete;
  ~Drain();

  /// Makes the slots. Their pages are touched in the background, which spares the worker that pins
  /// them.
  void prepare();

  /// The program downloads too. A device serves a busy queue of transfers first, so until this
  /// drain ends its queue runs empty after each piece.
  void give_way() { gives_way_ = true; }

  /// Asks for a range of `shadow`, within one chunk, as that of `buffer`.
  void add(BufferId shadow, BufferId buffer, ByteRange range);

  /// Gives the device more to do. Call it often, until `is_idle`.
  void advance();
  /// Takes the number of a step whose purpose is `drain`.
  void take(std::uint64_t slot);

  [[nodiscard]] bool is_idle() const { return wanted_.empty() && free_.size() == slots_.size(); }

  /// All that has arrived since the last call. Nothing if memory ran out.
  std::optional<std::vector<SavedRange>> take_saved();

 private:
  struct Wanted {
    BufferId shadow{};
    SavedRange saved;
  };

  struct Slot {
    HostMemory memory;
    SavedRange saved;  ///< Its range is empty while the slot is being prepared.
    bool is_lost = false;
  };

  void hand_over(std::size_t slot);
  void empty(Slot& slot);
  void serve();

  Replica& replica_;
  ChunkPool& pool_;
  std::deque<Wanted> wanted_;
  std::vector<Slot> slots_;  // Each is the device's, a thread's or ours.
  std::vector<std::size_t> free_;
  std::size_t in_flight_ = 0;
  bool gives_way_ = false;
  std::vector<SavedRange> saved_;
  bool is_out_of_memory_ = false;

  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::size_t> filled_;
  std::vector<std::size_t> emptied_;
  bool is_closing_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace surefoot
