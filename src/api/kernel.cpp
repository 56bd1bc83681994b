#include <CL/cl.h>

#include <algorithm>
#include <limits>

#include "api/arguments.hpp"
#include "api/errors.hpp"

namespace surefoot::v1 {
namespace detail {
namespace {

const KernelInfo& info_of(const ProgramState& program, std::size_t index) {
  return program.built->core->report().kernels[index];
}

std::string sides_text(const Range::Sizes& sides) {
  return fmt::format("{} x {} x {}", sides[0], sides[1], sides[2]);
}

void require_countable(const Range& range) {
  std::size_t items = 1;
  for (std::size_t axis = 0; axis < range.dimensions(); ++axis) {
    if (__builtin_mul_overflow(items, range.size()[axis], &items) ||
        range.offset()[axis] > std::numeric_limits<std::size_t>::max() - range.size()[axis]) {
      refuse(CL_INVALID_GLOBAL_WORK_SIZE, "a range of {} has more items than can be numbered",
             sides_text(range.size()));
    }
  }
}

std::optional<Range::Sizes> checked_group(const ContextState& context, const KernelInfo& kernel,
                                          const Range& range) {
  const Range::Sizes& required = kernel.required_group_size;
  const Range::Sizes& group = range.group()[0] != 0 ? range.group() : required;
  if (group[0] == 0) return std::nullopt;
  if (required[0] != 0 && group != required) {
    refuse(CL_INVALID_WORK_GROUP_SIZE, "{} requires groups of {}, not {}", kernel.name,
           sides_text(required), sides_text(group));
  }
  // Drivers understate either limit: NVIDIA's the kernel's, and AMD's the device's.
  const std::size_t most_items =
      std::max(context.limit(&Device::max_group_size), kernel.max_group_size);
  std::size_t room = most_items;
  for (std::size_t axis = 0; axis < group.size(); ++axis) {
    if (group[axis] == 0 || range.size()[axis] % group[axis] != 0) {
      refuse(CL_INVALID_WORK_GROUP_SIZE, "{} requires groups of {}, which do not divide {}",
             kernel.name, sides_text(group), sides_text(range.size()));
    }
    const std::size_t longest =
        context.limit([&](const Device& device) { return device.max_group_sides[axis]; });
    if (group[axis] > std::min(room, longest)) {
      refuse(CL_INVALID_WORK_GROUP_SIZE,
             "{} cannot run in groups of {}: the device allows {} items, and {} along dimension {}",
             kernel.name, sides_text(group), most_items, longest, axis);
    }
    room /= group[axis];
  }
  return group;
}

}  // namespace
}  // namespace detail

Event Kernel::launch(const Range& range, std::span<const Argument> arguments) const {
  detail::ContextState& context = *program_->context;
  const detail::BuiltProgram& program = *program_->built;
  const KernelInfo& info = detail::info_of(*program_, index_);
  auto checked = check_arguments(context, info, program.parameter_types[index_], arguments);
  const Grid grid{range.dimensions(), range.offset(), range.size(),
                  detail::checked_group(context, info, range)};
  if (std::ranges::count(range.size(), 0) != 0) return {};
  detail::require_countable(range);
  return context.enqueue(Launch{program.core->id(), info.name, std::move(checked.arguments), grid},
                         checked.buffers, program.core);
}

const std::string& Kernel::name() const {
  return detail::info_of(*program_, index_).name;
}

std::size_t Kernel::parameter_count() const {
  return detail::info_of(*program_, index_).parameters.size();
}

std::size_t Kernel::max_group_size() const {
  const KernelInfo& info = detail::info_of(*program_, index_);
  const auto& [x, y, z] = info.required_group_size;
  return std::min(info.max_group_size,
                  std::max(program_->context->limit(&Device::max_group_size), x * y * z));
}

std::size_t Kernel::preferred_group_multiple() const {
  return detail::info_of(*program_, index_).preferred_group_multiple;
}

std::size_t Kernel::local_memory() const {
  return detail::info_of(*program_, index_).local_memory;
}

}  // namespace surefoot::v1
