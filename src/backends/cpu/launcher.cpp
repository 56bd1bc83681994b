#include "backends/cpu/launcher.hpp"

#include <CL/cl.h>

#include <algorithm>
#include <cstring>

#include "backends/cpu/info/engine_images.hpp"
#include "backends/cpu/local_size.hpp"
#include "platform/cpu.hpp"
#include "platform/machine.hpp"
#include "support/clock.hpp"

namespace surefoot::engine {
namespace {

using compiler::LaunchFacts;
using compiler::round_up;
using compiler::Sizes;
using ArgumentMemory = std::span<const std::span<std::byte>>;

/// A kernel that is launched with more local sizes than this shares one code among the rest.
constexpr std::size_t most_special_sizes = 4;
/// Around local memory, since GPUs forgive small overruns.
constexpr std::uint64_t local_slack = 4096;
/// Scratch memory beyond this is given back after each launch.
constexpr std::uint64_t most_kept_scratch = std::uint64_t{64} << 20;
/// A launch that is over this soon gains nothing from other threads.
constexpr std::uint64_t alone_ns = 8'000;
constexpr double shortest_chunk_ns = 2'000;

bool are_distinct(ArgumentMemory memory) {
  for (std::size_t i = 0; i < memory.size(); ++i) {
    if (memory[i].empty()) continue;
    const auto overlaps = [&](std::span<std::byte> other) {
      return std::less()(other.data(), std::to_address(memory[i].end())) &&
             std::less()(memory[i].data(), std::to_address(other.end()));
    };
    if (std::ranges::any_of(memory.first(i), overlaps)) return false;
  }
  return true;
}

bool is_small(const Grid& grid, ArgumentMemory memory) {
  constexpr std::uint64_t limit = compiler::small_limit;
  for (unsigned axis = 0; axis < 3; ++axis) {
    if (grid.global[axis] >= limit || grid.offset[axis] >= limit - grid.global[axis]) return false;
  }
  return std::ranges::all_of(memory, [](auto bytes) { return bytes.size() < limit; });
}

std::uint64_t large_among(ArgumentMemory memory) {
  constexpr std::size_t large = std::size_t{8} << 20;
  std::uint64_t bits = 0;
  for (std::size_t index = 0; index < std::min<std::size_t>(memory.size(), 64); ++index) {
    if (memory[index].size() >= large) bits |= std::uint64_t{1} << index;
  }
  return bits;
}

/// Coarse, so that a program whose sizes vary needs few variants of its kernels.
std::uint32_t multiple_of(std::uint64_t row) {
  return row % 32 == 0 ? 32 : row % 16 == 0 ? 16 : 1;
}

Sizes local_size_of(const compiler::Kernel& kernel, const Grid& grid, unsigned threads) {
  if (grid.local) return *grid.local;
  if (kernel.info.required_group_size[0] != 0) return kernel.info.required_group_size;
  return choose_local_size(grid.global, threads, kernel.warp_width);
}

/// A wave, or a tile if the next rows will use the same cache lines and there are tiles enough.
Sizes unit_for(const compiler::CodeInfo& shape, const Grid& grid, unsigned threads) {
  const Sizes tile{std::max(shape.lanes, 32U), 16, 1};
  const std::uint64_t tiles = (grid.global[0] / tile[0]) * (grid.global[1] / tile[1]);
  return shape.walks_columns != 0 && tiles >= 16 * threads ? tile : Sizes{shape.lanes, 1, 1};
}

LaunchFacts facts_for_groups(KernelState& state, const Sizes& local) {
  auto& special = state.special_sizes;
  if (std::ranges::find(special, local) == special.end()) {
    if (special.size() == most_special_sizes) {
      return {{0, local[1] == 1 ? 1U : 0U, local[2] == 1 ? 1U : 0U}, multiple_of(local[0])};
    }
    special.push_back(local);
  }
  LaunchFacts facts;
  std::ranges::copy(local, facts.local_size.begin());
  facts.row_multiple = facts.local_size[0];
  return facts;
}

bool fits_pointer(ParameterKind kind, const Argument& argument) {
  return (kind == ParameterKind::global || kind == ParameterKind::constant) &&
         (std::holds_alternative<BufferArgument>(argument) ||
          std::holds_alternative<NullArgument>(argument));
}

bool can_bind(const ImageShape& shape, const ImageParameter& parameter) {
  const auto is_side = [](std::uint32_t n) { return n != 0 && n <= compiler::largest_image_side; };
  return is_side(shape.width) && is_side(shape.height) && is_side(shape.depth) &&
         engine_supports(shape.format, parameter.access != ImageAccess::read_only);
}

void add_image_facts(const Launch& launch, LaunchFacts& facts) {
  for (const Argument& argument : launch.arguments) {
    if (const auto* image = std::get_if<ImageArgument>(&argument))
      facts.formats.push_back(image->shape.format);
    if (const auto* sampler = std::get_if<SamplerArgument>(&argument))
      facts.samplers.push_back(sampler->sampler);
  }
}

Error bad_argument(const KernelInfo& kernel, std::size_t index) {
  return make_error(Fault::caller, CL_INVALID_KERNEL_ARGS,
                    "argument {} of {} is of the wrong kind or size", index, kernel.name);
}

}  // namespace

Result<void> Launcher::Block::reserve(std::uint64_t bytes) {
  if (memory && bytes <= size) return {};
  auto larger = os::map_private(bytes, os::Guard::after);
  SUREFOOT_TRY(larger);
  memory = *std::move(larger);
  size = os::whole_pages(bytes);
  return {};
}

Result<void> Launcher::prepare(KernelState& state, const Launch& launch, ArgumentMemory memory) {
  const compiler::Kernel& kernel = *state.kernel;
  const Grid& grid = launch.grid;
  units_ = 0;
  if (std::ranges::count(grid.global, 0) != 0) return {};
  SUREFOOT_TRY(pack_arguments(kernel.info, launch, memory));

  const bool small = is_small(grid, memory);
  const bool distinct_buffers = are_distinct(memory);
  const auto if_flat = [&](unsigned axis) { return grid.global[axis] == 1 ? 1U : 0U; };
  LaunchFacts facts{{if_flat(0), if_flat(1), if_flat(2)}, 1, small, distinct_buffers};
  units_are_groups_ = grid.part || kernel.sees_groups || state.program->uses_warps(kernel, facts);
  flush_denormals_ = kernel.flushes_denormals;
  if (units_are_groups_) {
    work_.local_size = local_size_of(kernel, grid, pool_.size());
    facts = facts_for_groups(state, work_.local_size);
  } else {
    facts = {{if_flat(0), if_flat(1), 1}, multiple_of(grid.global[0])};
  }
  facts.small = small;
  facts.distinct_buffers = distinct_buffers;
  add_image_facts(launch, facts);
  if (!state.code || state.facts != facts) {
    auto code = state.program->code(kernel, facts);
    SUREFOOT_TRY(code);
    state.code = *std::move(code);
    state.facts = facts;
  }

  if (!units_are_groups_) work_.local_size = unit_for(state.code->shape, grid, pool_.size());
  work_.large_buffers = large_among(memory);
  work_.dimensions = grid.dimensions;
  work_.offset = grid.offset;
  work_.global_size = grid.global;
  std::uint64_t units = 1;
  for (unsigned axis = 0; axis < 3; ++axis) {
    work_.group_count[axis] = (grid.global[axis] - 1) / work_.local_size[axis] + 1;
    if (__builtin_mul_overflow(units, work_.group_count[axis], &units)) {
      return Error{Fault::caller, CL_INVALID_GLOBAL_WORK_SIZE, "the grid has over 2^64 groups"};
    }
  }
  SUREFOOT_TRY(reserve_scratch(state.code->shape));
  const GroupRange part = grid.part.value_or(GroupRange{0, units});
  first_unit_ = std::min(part.begin, units);
  units_ = std::clamp(part.end, first_unit_, units) - first_unit_;
  return {};
}

Result<void> Launcher::pack_arguments(const KernelInfo& kernel, const Launch& launch,
                                      ArgumentMemory memory) {
  const auto& parameters = kernel.parameters;
  if (launch.arguments.size() != parameters.size()) {
    return make_error(Fault::caller, CL_INVALID_KERNEL_ARGS, "{} takes {} arguments, not {}",
                      kernel.name, parameters.size(), launch.arguments.size());
  }
  std::uint64_t end = 0;
  for (const Parameter& parameter : parameters) end += parameter.size + compiler::block_alignment;
  SUREFOOT_TRY(arguments_.reserve(end));

  end = 0;
  const auto put = [&](const void* bytes, std::uint64_t size) {
    std::memcpy(arguments_.memory.get() + compiler::place_argument(end, size), bytes, size);
  };
  std::uint64_t local_end = kernel.local_memory;
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    const ParameterKind kind = parameters[index].kind;
    const auto* value = std::get_if<ValueArgument>(&launch.arguments[index]);
    const auto* local = std::get_if<LocalArgument>(&launch.arguments[index]);
    const auto* image = std::get_if<ImageArgument>(&launch.arguments[index]);
    if (kind == ParameterKind::value && value && value->bytes.size() == parameters[index].size) {
      put(value->bytes.data(), value->bytes.size());
    } else if (kind == ParameterKind::local && local && local->size <= compiler::small_limit) {
      const std::uint64_t offset =
          round_up(local_end + compiler::local_padding, compiler::block_alignment);
      put(&offset, sizeof offset);
      local_end = offset + local->size;
    } else if (kind == ParameterKind::sampler &&
               std::holds_alternative<SamplerArgument>(launch.arguments[index])) {
      compiler::place_argument(end, sizeof(std::uint32_t));
    } else if (kind == ParameterKind::image
                   ? image && can_bind(image->shape, parameters[index].image)
                   : fits_pointer(kind, launch.arguments[index])) {
      const std::byte* address = memory[index].data();
      put(&address, sizeof address);
    } else {
      return bad_argument(kernel, index);
    }
  }
  for (const Argument& argument : launch.arguments) {
    const auto* image = std::get_if<ImageArgument>(&argument);
    if (image == nullptr) continue;
    const ImageShape& shape = image->shape;
    const compiler::ImageLayout layout{{shape.width, shape.height, shape.depth},
                                       {shape.row_pitch, shape.slice_pitch}};
    for (const auto& side : layout.sides) put(&side, sizeof side);
    for (const auto& pitch : layout.pitches) put(&pitch, sizeof pitch);
  }
  if (local_end >= compiler::small_limit) {
    return make_error(Fault::kernel, CL_OUT_OF_RESOURCES, "{} bytes of local memory are too many",
                      local_end);
  }
  work_.state_offset = round_up(local_end + local_slack, compiler::block_alignment);
  return {};
}

Result<void> Launcher::reserve_scratch(const compiler::CodeInfo& shape) {
  const auto& [x, y, z] = work_.local_size;
  const std::uint64_t records =
      shape.record_per_wave != 0 ? round_up(x, shape.lanes) / shape.lanes * y * z : 1;
  static const std::uint64_t memory = os::usable_memory();
  if (shape.record_size > memory / records) {
    return make_error(
        Fault::kernel, CL_OUT_OF_RESOURCES,
        "a group needs {} times {} bytes of private memory, more than the machine has", records,
        shape.record_size);
  }
  scratch_.resize(pool_.size());
  for (Block& block : scratch_) {
    SUREFOOT_TRY(block.reserve(2 * local_slack + work_.state_offset + records * shape.record_size));
  }
  return {};
}

std::string Launcher::run(KernelState& state) {
  if (units_ == 0) return {};
  const compiler::EntryPoint entry = state.code->entry;
  const auto& [x, y, z] = work_.local_size;
  const auto unit_items = static_cast<double>(x * y * z);
  const double unit_ns = state.ns_per_item * unit_items;
  const std::uint64_t start = now_ns();
  std::uint64_t done = 0;
  std::uint64_t elapsed = 0;

  // A launch that looks short starts alone, in growing steps in case it is not.
  if (units_ == 1 || (unit_ns >= 0 && unit_ns * static_cast<double>(units_) < alone_ns)) {
    for (std::uint64_t step = units_ / 16 + 1; done < units_ && elapsed < 2 * alone_ns; step *= 4) {
      const std::uint64_t last = std::min(units_, done + step);
      run_units(entry, 0, done, last);
      done = last;
      elapsed = now_ns() - start;
    }
  }
  if (done < units_) {
    // The estimate may be stale, so the grain leaves each thread several chunks.
    const auto coarsest = static_cast<double>(units_) / pool_.size() / 16;
    const double grain = unit_ns > 0 ? std::min(shortest_chunk_ns / unit_ns, coarsest) : 0;
    std::uint64_t own_units = done;
    pool_.share(done, units_, static_cast<std::uint64_t>(grain) + 1,
                [&](unsigned thread, std::uint64_t first, std::uint64_t last) {
                  const std::uint64_t before = thread == 0 ? now_ns() : 0;
                  run_units(entry, thread, first, last);
                  if (thread != 0) return;
                  elapsed += now_ns() - before;
                  own_units += last - first;
                });
    done = own_units;
  }
  if (done != 0)
    state.ns_per_item = static_cast<double>(elapsed) / static_cast<double>(done) / unit_items;
  if (scratch_.front().size > most_kept_scratch) scratch_.clear();
  return printed_.take();
}

void Launcher::run_units(compiler::EntryPoint entry, unsigned thread, std::uint64_t first,
                         std::uint64_t last) {
  printed_.receive_from_this_thread();
  const os::DenormalMode mode(flush_denormals_);
  first += first_unit_;
  last += first_unit_;
  compiler::DispatchState work = work_;
  const Sizes& count = work_.group_count;
  const bool are_tiles = !units_are_groups_ && work_.local_size[1] > 1;
  Sizes& unit = work.group;
  unit = {first % count[0], first / count[0] % count[1], first / count[0] / count[1]};
  while (first < last) {
    const std::uint64_t run = are_tiles ? 1 : std::min(last - first, count[0] - unit[0]);
    for (unsigned axis = 0; axis < 3; ++axis) {
      work.base[axis] = work.offset[axis] + unit[axis] * work_.local_size[axis];
    }
    if (units_are_groups_) {
      work.run = run;
    } else {
      for (unsigned axis = 0; axis < 2; ++axis) {
        const std::uint64_t size = work_.local_size[axis];
        work.local_size[axis] =
            std::min(axis == 0 ? run * size : size, work.global_size[axis] - unit[axis] * size);
      }
    }
    entry(arguments_.memory.get(), &work, scratch_[thread].memory.get() + local_slack);
    first += run;
    unit[0] += run;
    if (unit[0] < count[0]) continue;
    unit = unit[1] + 1 < count[1] ? Sizes{0, unit[1] + 1, unit[2]} : Sizes{0, 0, unit[2] + 1};
  }
}

}  // namespace surefoot::engine
