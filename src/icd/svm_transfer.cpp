#include "icd/svm_transfer.hpp"

#include "hal/accesses.hpp"
#include "icd/refusal.hpp"

namespace surefoot::icd {
namespace {

/// The data passes through the device, so that the copy has its place among the commands.
void prepare_host_copy(Request& request, void* target, const void* source, std::size_t size) {
  const auto between = unwrap(request.context().core.create_buffer(size, nullptr));
  unwrap(between->make_resident());
  request.precede({.command = Write{between->id(), {}, {size}, borrowed(source)},
                   .uses = {between},
                   .after = request.operation.after});
  request.operation.command = Read{between->id(), {}, {size}, borrowed(target)};
  request.operation.uses.push_back(between);
}

}  // namespace

void free_svm(cl_context handle, void* address) {
  const auto context = checked<Context>(handle);
  if (address != nullptr) context->svm.free(address);
}

void prepare_svm_copy(Request& request, void* target, const void* source, std::size_t size) {
  if (size == 0) return;
  require(target != nullptr && source != nullptr, CL_INVALID_VALUE, "a pointer is null");
  const auto to_address = reinterpret_cast<std::uintptr_t>(target);
  const auto from_address = reinterpret_cast<std::uintptr_t>(source);
  require(size <= ~std::max(to_address, from_address), CL_INVALID_VALUE,
          "the range lies beyond any address");
  require(!ByteRange{to_address, to_address + size}.overlaps({from_address, from_address + size}),
          CL_MEM_COPY_OVERLAP, "the source and the target overlap");
  const SvmPointer to = request.context().svm.find(target);
  const SvmPointer from = request.context().svm.find(source);
  const Extent extent{size};
  const auto place = [&](const SvmPointer& pointer) {
    request.operation.uses.push_back(pointer.allocation);
    return packed(extent, pointer.locate(size));
  };
  std::optional<Command>& command = request.operation.command;
  if (to && from) {
    command = Copy{from.buffer(), place(from), to.buffer(), place(to), extent};
  } else if (to) {
    command = Write{to.buffer(), place(to), extent, borrowed(source), packed(extent)};
  } else if (from) {
    command = Read{from.buffer(), place(from), extent, borrowed(target), packed(extent)};
  } else {
    prepare_host_copy(request, target, source, size);
  }
}

void prepare_svm_fill(Request& request, void* target, const void* pattern, std::size_t pattern_size,
                      std::size_t size) {
  Bytes bytes =
      checked_pattern(pattern, pattern_size, reinterpret_cast<std::uintptr_t>(target), size);
  if (size == 0) return;
  const SvmPointer to = request.context().svm.checked(target);
  request.operation.command = Fill{to.buffer(), to.locate(size), size, std::move(bytes)};
  request.operation.uses.push_back(to.allocation);
}

void check_svm_migration(const Request& request, const void* address, std::size_t size,
                         cl_mem_migration_flags flags) {
  std::ignore = request.context().svm.checked(address).locate(size);
  require_migration_flags(flags);
}

}  // namespace surefoot::icd
