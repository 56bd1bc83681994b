#include "recovery/journal/changes.hpp"

#include <algorithm>
#include <utility>

#include "hal/pixels.hpp"

namespace surefoot {
namespace {

/// One more command costs about as much as this many bytes.
constexpr std::uint64_t widest_gap_saved = std::uint64_t{64} << 10;

bool has_fixed_groups(const Launch& launch) {
  return launch.grid.local.has_value();
}

const ParameterFacts& facts_of_access(const KernelFacts& kernel, const Access& access) {
  return access.parameter < kernel.parameters.size() ? kernel.parameters[access.parameter]
                                                     : kernel.elsewhere;
}

/// Facts take parameters for separate memory. If one that is written overlaps another, what reaches
/// any output may reach them all: this is then the union of their facts, and otherwise adds
/// nothing.
ParameterFacts through_aliases(const KernelFacts& kernel, std::span<const Access> accesses) {
  ParameterFacts joined{.variance = 0, .inputs = 0};
  bool is_aliased = false;
  for (const Access& written : accesses) {
    if (!written.writes()) continue;
    joined.variance |= facts_of_access(kernel, written).variance;
    joined.inputs |= facts_of_access(kernel, written).inputs;
    is_aliased |= std::ranges::any_of(accesses, [&](const Access& other) {
      return &other != &written && other.buffer == written.buffer &&
             other.range.overlaps(written.range);
    });
  }
  return is_aliased ? joined : ParameterFacts{.variance = 0, .inputs = 0};
}

}  // namespace

void Changes::reset(const Journal& journal) {
  *this = {};
  for (const Allocate& allocate : journal.buffers_at_begin()) {
    buffers_[allocate.buffer] = {
        .size = allocate.size, .is_written = true, .is_image = allocate.image.has_value()};
  }
}

void Changes::add(Total& total, BufferId id, Buffer& buffer, ByteRange range) {
  RangeSet& ranges = buffer.*total.ranges;
  const std::uint64_t before = ranges.bytes();
  if (before == buffer.size) return;
  ranges.add(range);
  total.bytes += ranges.bytes() - before;
  if (before == 0) total.buffers.insert(id);
}

void Changes::remove(Total& total, BufferId id, Buffer& buffer, ByteRange range) {
  RangeSet& ranges = buffer.*total.ranges;
  const std::uint64_t before = ranges.bytes();
  if (before == 0) return;
  ranges.remove(range);
  total.bytes -= before - ranges.bytes();
  if (ranges.empty()) total.buffers.erase(id);
}

void Changes::note(const JournalEntry& entry, Sequence sequence, std::span<const Access> accesses) {
  if (entry.kernel != nullptr) return note_launch(entry, sequence, accesses);
  if (entry.is_probe()) return;
  if (const auto* allocate = entry.as<Allocate>()) {
    buffers_[allocate->buffer] = {.size = allocate->size, .is_image = allocate->image.has_value()};
    return;
  }
  Variance copied = 0;
  std::optional<ElementType> element;
  bool is_pixels = false;
  for (const Access& access : accesses) {
    const auto found = buffers_.find(access.buffer);
    if (found == buffers_.end()) continue;
    Buffer& buffer = found->second;
    if (access.mode == AccessMode::lifetime) {
      remove(dirty_, access.buffer, buffer, access.range);
      remove(tainted_, access.buffer, buffer, access.range);
      buffers_.erase(found);
    } else if (entry.is_in_snapshot) {
      buffer.is_written = true;
    } else if (access.mode == AccessMode::read) {
      buffer.used_before = sequence + 1;
      copied = buffer.tainted.overlaps(access.range) ? buffer.variance : 0;
      element = buffer.elements.of(access.range);
      is_pixels = buffer.is_pixels;
    } else {
      buffer.used_before = sequence + 1;
      if (access.mode == AccessMode::overwrite) {
        remove(tainted_, access.buffer, buffer, access.range);
        buffer.elements.remove(access.range);
        if (access.range.size() == buffer.size) buffer.is_pixels = false;
      }
      buffer.is_pixels |= is_pixels;
      write(access, buffer, copied, element);
    }
  }
}

void Changes::note_launch(const JournalEntry& entry, Sequence sequence,
                          std::span<const Access> accesses) {
  // Which parameters hold data of each kind of variance, as in `ParameterFacts::inputs`.
  std::array<std::uint64_t, std::bit_width(variance::any)> carriers{};
  arguments_.clear();
  bool repeats_buffer = false;
  for (const Access& access : accesses) {
    Buffer& buffer = *arguments_.emplace_back(&buffers_[access.buffer]);
    repeats_buffer |= std::exchange(buffer.used_before, sequence + 1) == sequence + 1;
    if (buffer.tainted.empty() || !buffer.tainted.overlaps(access.range)) continue;
    for (std::size_t bit = 0; bit < carriers.size(); ++bit) {
      carriers[bit] |= std::uint64_t{(buffer.variance >> bit) & 1U} << (access.parameter % 64);
    }
  }
  const KernelFacts* facts = entry.facts();
  const ParameterFacts cautious;
  ParameterFacts shared{.variance = 0, .inputs = 0};
  if (facts != nullptr && repeats_buffer) shared = through_aliases(*facts, accesses);
  const std::vector<Argument>& arguments = entry.as<Launch>()->arguments;
  if (entry.as<Launch>()->reachable) shared.inputs |= std::uint64_t{1} << arguments.size() % 64;
  for (std::size_t index = 0; index < accesses.size(); ++index) {
    if (!accesses[index].writes()) continue;
    const ParameterFacts& parameter =
        facts != nullptr ? facts_of_access(*facts, accesses[index]) : cautious;
    Variance variance = parameter.variance | shared.variance;
    if (has_fixed_groups(*entry.as<Launch>())) variance &= ~variance::groups;
    // Nothing follows the taint of program-scope variables.
    if (facts != nullptr && facts->uses_program_variables) variance |= variance::rounding;
    for (std::size_t bit = 0; bit < carriers.size(); ++bit) {
      if ((carriers[bit] & (parameter.inputs | shared.inputs)) != 0) variance |= 1U << bit;
    }
    ElementType element = parameter.element;
    const std::size_t number = accesses[index].parameter;
    if (const auto* image =
            number < arguments.size() ? std::get_if<ImageArgument>(&arguments[number]) : nullptr) {
      const ImageFormat format = image->shape.format;
      element = element_of(format);
      arguments_[index]->is_pixels |= holds_floats(format) && !is_packed(format);
    }
    write(accesses[index], *arguments_[index], variance, element);
  }
}

void Changes::write(const Access& access, Buffer& buffer, Variance variance,
                    std::optional<ElementType> element) {
  buffer.is_written = true;
  add(dirty_, access.buffer, buffer, access.range);
  if (element) buffer.elements.add(access.range, *element);
  if (variance == 0) return;
  buffer.variance = (buffer.tainted.empty() ? 0 : buffer.variance) | variance;
  add(tainted_, access.buffer, buffer, access.range);
}

void Changes::retrace(
    const Journal& journal,
    const std::function<void(const JournalEntry&, std::span<const Access>)>& before_each) {
  reset(journal);
  std::vector<Access> found;
  auto checkpoint = journal.checkpoints().begin();
  for (Sequence sequence = journal.begin();; ++sequence) {
    for (; checkpoint != journal.checkpoints().end() && checkpoint->position == sequence;
         ++checkpoint) {
      note(*checkpoint);
    }
    if (sequence == journal.fed()) return;
    const JournalEntry& entry = journal[sequence];
    if (entry.state == JournalEntry::State::refused) continue;
    accesses(*entry.command, entry.facts(), found);
    if (before_each) before_each(entry, found);
    note(entry, sequence, found);
  }
}

void Changes::note(const Checkpoint& checkpoint) {
  if (checkpoint.is_full) {
    clear(dirty_);
    clear(tainted_);
  }
  for (const SavedRange& saved : checkpoint.saved) note_kept(saved.buffer, saved.range);
}

void Changes::note_kept(BufferId buffer, ByteRange range) {
  if (const auto found = buffers_.find(buffer); found != buffers_.end()) {
    remove(tainted_, buffer, found->second, range);
  }
}

void Changes::note_lapse() {
  for (auto& [id, buffer] : buffers_) {
    if (buffer.is_written) add(dirty_, id, buffer, {0, buffer.size});
  }
}

Changes::Contents Changes::contents(BufferId buffer, ByteRange range) const {
  const auto found = buffers_.find(buffer);
  if (found == buffers_.end()) return {};
  const Buffer& known = found->second;
  Contents contents{known.tainted.overlaps(range) ? known.variance : Variance{0},
                    known.elements.of(range).value_or(ElementType()), !known.elements.empty(),
                    known.is_pixels};
  if (range.begin % contents.element.size != 0) contents.element = {};
  return contents;
}

std::vector<ByteRange> Changes::split_by_type(BufferId buffer, ByteRange range) const {
  const auto found = buffers_.find(buffer);
  return found != buffers_.end() ? found->second.elements.split(range) : std::vector{range};
}

Variance Changes::variance_of(std::span<const Access> accesses) const {
  Variance variance = 0;
  for (const Access& access : accesses) {
    const auto found = buffers_.find(access.buffer);
    if (found != buffers_.end() && found->second.tainted.overlaps(access.range)) {
      variance |= found->second.variance;
    }
  }
  return variance;
}

Variance Changes::variance_of_all() const {
  Variance variance = 0;
  for (const BufferId id : tainted_.buffers) variance |= buffers_.at(id).variance;
  return variance;
}

bool Changes::is_used_since(BufferId buffer, Sequence position) const {
  const auto found = buffers_.find(buffer);
  return found == buffers_.end() || found->second.used_before > position;
}

BufferRanges Changes::ranges_of(const Total& total) const {
  BufferRanges all;
  for (const BufferId id : total.buffers) {
    all[id] = (buffers_.at(id).*total.ranges).ranges(widest_gap_saved);
  }
  return all;
}

void Changes::clear(Total& total) {
  for (const BufferId id : total.buffers) (buffers_.at(id).*total.ranges).clear();
  total = {total.ranges};
}

BufferRanges Changes::take_dirty() {
  BufferRanges all = ranges_of(dirty_);
  clear(dirty_);
  clear(tainted_);
  return all;
}

BufferRanges Changes::take_tainted() {
  BufferRanges all = ranges_of(tainted_);
  clear(tainted_);
  return all;
}

}  // namespace surefoot
