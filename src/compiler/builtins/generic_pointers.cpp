// to_global, to_local, to_private and get_fence.

#include "compiler/builtins/definition.hpp"
#include "compiler/builtins/group_memory.hpp"
#include "compiler/builtins/host_symbols.hpp"

namespace surefoot::builtins {
namespace {

constexpr unsigned private_space = 0;
constexpr unsigned global_space = 1;
constexpr unsigned generic_space = 4;

llvm::Value* points_into(Definition& ir, unsigned space) {
  llvm::Function* host = declare(*ir.function.getParent(), address_space_symbol, ir.getInt32Ty(),
                                 {ir.getPtrTy(generic_space)});
  host->setDoesNotAccessMemory();
  host->setWillReturn();
  return ir.CreateICmpEQ(ir.call(host, {ir.argument(0)}), ir.getInt32(space));
}

}  // namespace

unsigned address_space_of(const std::byte* pointer) {
  const GroupMemory& memory = current_group_memory;
  const auto lies_in = [&](const void* start, const void* end) {
    return !std::less<const void*>()(pointer, start) && std::less<const void*>()(pointer, end);
  };
  if (lies_in(memory.locals, memory.records)) return local_space;
  return lies_in(memory.records, memory.end) ||
                 lies_in(__builtin_frame_address(0), memory.stack_top)
             ? private_space
             : global_space;
}

bool define_address_space_query(Definition& definition) {
  Definition& ir = definition;
  if (!ir.takes("p") || ir.argument(0)->getType() != ir.getPtrTy(generic_space)) return false;
  if (ir.signature.name == "get_fence") {
    return ir.finish(ir.CreateSelect(points_into(ir, local_space), ir.getInt32(local_fence),
                                     ir.getInt32(global_fence)));
  }
  auto* named = llvm::dyn_cast<llvm::PointerType>(ir.result_type());
  if (!ir.signature.name.starts_with("__to_") || named == nullptr) return false;
  llvm::Value* is_there = points_into(ir, named->getAddressSpace());
  return ir.finish(ir.CreateSelect(is_there, ir.CreateAddrSpaceCast(ir.argument(0), named),
                                   llvm::ConstantPointerNull::get(named)));
}

}  // namespace surefoot::builtins
