#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#include "hal/backend.hpp"
#include "recovery/snapshot.hpp"
#include "source/source_traits.hpp"

namespace surefoot {

/// A command's number in the stream.
using Sequence = std::uint64_t;

struct ProgramRecord {
  Build build;
  SourceTraits traits;
  std::shared_ptr<const BuildReport> report;  ///< Once the build has been reported.
};

/// What the journal does with the data of a Write or Read when it completes.
enum class Keep {
  nothing,
  by_value,  ///< A replay writes it to the buffer, at this point in the stream.
  in_image,  ///< No command since the checkpoint has used the buffer, so its image can take it.
};

struct JournalEntry {
  Command command;
  Timed timed = Timed::no;
  std::shared_ptr<ProgramRecord> program;  ///< Of a Build or Launch.
  Keep keep = Keep::nothing;
  std::vector<Write> kept;
};

struct SavedChunk {
  BufferId buffer{};
  std::uint64_t index = 0;
  HostMemory contents;  ///< Null for zeros.
};

/// A checkpoint and the commands since: enough to bring a fresh device to where the stream is.
///
///     begin()                 unreported()                     end()
///     | the caller has been told  | they may still use the caller's  |
///     | that these completed      | memory, and may be run again     |
class Journal {
 public:
  explicit Journal(std::shared_ptr<ChunkPool> pool) : pool_(std::move(pool)) {}

  [[nodiscard]] Sequence begin() const { return begin_; }
  [[nodiscard]] Sequence unreported() const { return unreported_; }
  [[nodiscard]] Sequence end() const { return begin_ + entries_.size(); }
  JournalEntry& operator[](Sequence sequence) { return entries_[sequence - begin_]; }
  const JournalEntry& operator[](Sequence sequence) const { return entries_[sequence - begin_]; }

  /// The buffers that exist at `begin()`.
  [[nodiscard]] std::vector<Allocate> buffers_at_begin() const;
  /// Of those, or of one that a later entry allocates.
  [[nodiscard]] const Snapshot& image(BufferId buffer) const { return buffers_.at(buffer).image; }
  /// The size of all buffers that exist at `end()`.
  [[nodiscard]] std::uint64_t live_bytes() const { return live_bytes_; }

  /// False from `lapse` until the next `commit`. No replay is possible then.
  [[nodiscard]] bool is_whole() const { return whole_; }

  void append(const Command& command, Timed timed);

  /// Notes that the oldest unreported command has completed, and keeps its data. False if there was
  /// no memory for that, and the journal must lapse.
  [[nodiscard]] bool report(const Completion& completion);

  /// Moves the checkpoint to `position`, which is not past `unreported()`. `chunks` are all that
  /// have changed since the last one; after a lapse, all that there are.
  void commit(Sequence position, std::vector<SavedChunk> chunks);

  /// Lets go of the checkpoint, and from now on of each command as it is reported.
  void lapse();

 private:
  struct BufferRecord {
    Sequence allocated = 0;
    Snapshot image;
  };

  template <typename Transfer>
  bool keep_data(JournalEntry& entry, Transfer& transfer);
  void drop_entries_before(Sequence position);

  std::shared_ptr<ChunkPool> pool_;
  std::deque<JournalEntry> entries_;
  Sequence begin_ = 0;
  Sequence unreported_ = 0;
  bool whole_ = true;
  std::unordered_map<BufferId, BufferRecord> buffers_;
  std::uint64_t live_bytes_ = 0;
  std::unordered_map<ProgramId, std::shared_ptr<ProgramRecord>> programs_;
};

}  // namespace surefoot
