#include "recovery/changes.hpp"

#include <CL/cl.h>

#include <algorithm>

#include "support/overloaded.hpp"

namespace surefoot {
namespace {

bool may_write(const KernelInfo* kernel, std::size_t index, const BufferArgument& /*argument*/) {
  return kernel == nullptr || index >= kernel->parameters.size() ||
         kernel->parameters[index].kind != ParameterKind::constant;
}

const KernelInfo* find_kernel(const ProgramRecord& program, const std::string& name) {
  if (!program.report) return nullptr;
  const auto found = std::ranges::find(program.report->kernels, name, &KernelInfo::name);
  return found == program.report->kernels.end() ? nullptr : &*found;
}

constexpr std::uint64_t heap_overhead = 32;

}  // namespace

Changes::Span Changes::span_of(const Layout& layout, const Extent& extent) {
  return {layout.offset, end_of(layout, extent).value()};
}

void Changes::note(const JournalEntry& entry) {
  held_bytes_ += sizeof entry;
  const std::uint64_t per_piece = sizeof(Write) + 8 * heap_overhead;
  std::visit(
      Overloaded{
          [&](const Build& build) {
            for (const SourceUnit& unit : build.source->units) held_bytes_ += unit.text.size();
          },
          [&](const Free& free) { note_free(free.buffer); },
          [&](const Write& write) {
            if (entry.keep == Keep::in_image) {
              written_to_image_[write.buffer] += write.extent.bytes();
              return;
            }
            held_bytes_ += write.extent.bytes() + per_piece;
            change(write.buffer, span_of(write.in_buffer, write.extent));
          },
          [&](const Read& read) {
            if (entry.keep == Keep::nothing) return;
            held_bytes_ += read.extent.bytes() + per_piece;
            unrepeatable_.clear();
          },
          [&](const Copy& copy) {
            buffers_[copy.source];
            change(copy.target, span_of(copy.in_target, copy.extent),
                   is_unrepeatable(copy.source, span_of(copy.in_source, copy.extent)));
          },
          [&](const Fill& fill) { change(fill.buffer, {fill.offset, fill.offset + fill.size}); },
          [&](const Launch& launch) { note_launch(entry, launch); },
          [](const auto&) {},
      },
      entry.command);
}

void Changes::note_launch(const JournalEntry& entry, const Launch& launch) {
  const KernelInfo* kernel = find_kernel(*entry.program, launch.kernel);
  const bool unrepeatable = is_unrepeatable(entry);
  held_bytes_ += launch.kernel.size() + 2 * heap_overhead;
  for (std::size_t index = 0; index < launch.arguments.size(); ++index) {
    const Argument& argument = launch.arguments[index];
    held_bytes_ += sizeof argument;
    if (const auto* value = std::get_if<ValueArgument>(&argument)) {
      held_bytes_ += value->bytes.size() + heap_overhead;
    } else if (const auto* memory = std::get_if<BufferArgument>(&argument)) {
      buffers_[memory->buffer];
      if (!may_write(kernel, index, *memory)) continue;
      change(memory->buffer, {memory->offset, memory->offset + memory->size}, unrepeatable);
    }
  }
}

std::uint64_t Changes::most_changed_by(const JournalEntry& entry) const {
  std::uint64_t bytes = 0;
  const auto add = [&](BufferId buffer, Span span) {
    const auto use = buffers_.find(buffer);
    const Span known = use != buffers_.end() ? use->second.known_changed : Span();
    if (known.begin <= span.begin && span.end <= known.end) return;
    bytes += std::min(journal_.image(buffer).size(), span.end - span.begin + 2 * chunk_size_);
  };
  std::visit(
      Overloaded{
          [&](const Write& write) { add(write.buffer, span_of(write.in_buffer, write.extent)); },
          [&](const Copy& copy) { add(copy.target, span_of(copy.in_target, copy.extent)); },
          [&](const Fill& fill) { add(fill.buffer, {fill.offset, fill.offset + fill.size}); },
          [&](const Launch& launch) {
            const KernelInfo* kernel = find_kernel(*entry.program, launch.kernel);
            for (std::size_t index = 0; index < launch.arguments.size(); ++index) {
              const auto* memory = std::get_if<BufferArgument>(&launch.arguments[index]);
              if (memory == nullptr || !may_write(kernel, index, *memory)) continue;
              add(memory->buffer, {memory->offset, memory->offset + memory->size});
            }
          },
          [](const auto&) {},
      },
      entry.command);
  return bytes;
}

void Changes::note_free(BufferId buffer) {
  // The image stays for replays. Writes that are still in flight are yet to add to it.
  const Snapshot& image = journal_.image(buffer);
  held_bytes_ += std::min(image.size(), image.held_bytes() + written_to_image_[buffer]);
  written_to_image_.erase(buffer);
  unrepeatable_.erase(buffer);
  const auto found = buffers_.find(buffer);
  if (found == buffers_.end()) return;
  for (std::uint64_t index = 0; index < found->second.changed.size(); ++index) {
    set_changed(buffer, found->second, index, false);
  }
  buffers_.erase(found);
}

void Changes::note_unknown(BufferId buffer) {
  change(buffer, {0, journal_.image(buffer).size()});
}

void Changes::note_coming(const Write& write) {
  const auto found = buffers_.find(write.buffer);
  if (found == buffers_.end() || !write.extent.is_one_row()) return;
  const Span span = span_of(write.in_buffer, write.extent);
  const Snapshot& image = journal_.image(write.buffer);
  Use& use = found->second;
  use.known_changed = {};
  for (std::uint64_t index = (span.begin + chunk_size_ - 1) / chunk_size_;
       index < use.changed.size() && index * chunk_size_ + image.size_of_chunk(index) <= span.end;
       ++index) {
    set_changed(write.buffer, use, index, false);
  }
}

void Changes::change(BufferId buffer, Span span, bool unrepeatable) {
  if (unrepeatable) {
    Span& hull = unrepeatable_.try_emplace(buffer, span).first->second;
    hull = {std::min(hull.begin, span.begin), std::max(hull.end, span.end)};
  }
  Use& use = buffers_[buffer];
  if (use.known_changed.begin <= span.begin && span.end <= use.known_changed.end) return;
  use.known_changed = span;
  const std::uint64_t end = (span.end + chunk_size_ - 1) / chunk_size_;
  use.changed.resize(std::max(use.changed.size(), end));
  for (std::uint64_t index = span.begin / chunk_size_; index < end; ++index) {
    set_changed(buffer, use, index, true);
  }
}

void Changes::set_changed(BufferId buffer, Use& use, std::uint64_t index, bool changed) {
  if (use.changed[index] == changed) return;
  use.changed[index] = changed;
  const std::uint64_t size = journal_.image(buffer).size_of_chunk(index);
  changed_chunks_ = changed ? changed_chunks_ + 1 : changed_chunks_ - 1;
  changed_bytes_ = changed ? changed_bytes_ + size : changed_bytes_ - size;
}

std::vector<SavedChunk> Changes::take_changed() {
  std::vector<SavedChunk> chunks;
  for (const auto& [buffer, use] : buffers_) {
    for (std::uint64_t index = 0; index < use.changed.size(); ++index) {
      if (use.changed[index]) chunks.push_back({buffer, index});
    }
  }
  buffers_.clear();
  written_to_image_.clear();
  unrepeatable_.clear();
  changed_chunks_ = changed_bytes_ = held_bytes_ = 0;
  return chunks;
}

bool Changes::is_unrepeatable(BufferId buffer, Span span) const {
  const auto found = unrepeatable_.find(buffer);
  return found != unrepeatable_.end() && span.begin < found->second.end &&
         found->second.begin < span.end;
}

bool Changes::is_unrepeatable(const JournalEntry& launch) const {
  const SourceTraits& traits = launch.program->traits;
  const Launch& command = std::get<Launch>(launch.command);
  if (traits.order_dependent.has(command.kernel) ||
      (!command.grid.local && traits.sees_groups.has(command.kernel))) {
    return true;
  }
  return !unrepeatable_.empty() &&
         std::ranges::any_of(command.arguments, [&](const auto& argument) {
           const auto* memory = std::get_if<BufferArgument>(&argument);
           return memory != nullptr &&
                  is_unrepeatable(memory->buffer, {memory->offset, memory->offset + memory->size});
         });
}

bool Changes::sees_unrepeatable(const Read& read) const {
  return is_unrepeatable(read.buffer, span_of(read.in_buffer, read.extent));
}

bool Changes::sees_all_unrepeatable(const Read& read) const {
  const auto found = unrepeatable_.find(read.buffer);
  if (unrepeatable_.size() != 1 || found == unrepeatable_.end()) return false;
  const Span span = span_of(read.in_buffer, read.extent);
  return read.extent.is_one_row() && span.begin <= found->second.begin &&
         found->second.end <= span.end;
}

}  // namespace surefoot
