// Perturbs how work-items share memory, and detects their data races.

#include <CL/cl.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>

#include "compiler/frontend/arguments.hpp"
#include "compiler/frontend/clang.hpp"
#include "compiler/images/channels.hpp"
#include "compiler/instrument/perturb.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler::instrument {

using namespace llvm;
using namespace facts;

namespace {

// Shadow memory holds the last write and the last read of an address in one word each: the
// address's high bits, the group, the number of barriers passed, and the item. Addresses that share
// a slot push each other out, which can only hide a race.
constexpr const char* support_source = R"(
#define SLOTS (1UL << SLOT_BITS)
#define ITEM_MASK 0x3fffUL
#define EPOCH_MASK (0xfffUL << 14)
#define GROUP_MASK (0x7ffUL << 26)
#define ADDRESS_SHIFT 37
#define ANY_ATOMIC 0x3fffUL
#define MANY_ITEMS 0x3ffeUL

static bool is_race(ulong earlier, ulong now, bool is_local) {
  ulong changed = earlier ^ now;
  if (earlier == 0 || changed >> ADDRESS_SHIFT != 0) return false;
  if ((earlier & now & ITEM_MASK) == ANY_ATOMIC) return false;
  if (changed & GROUP_MASK) return !is_local;
  return !(changed & EPOCH_MASK) && (changed & ITEM_MASK);
}

void __sf_trace(global ulong* shadow, uint traced, ulong address, uint epoch, ulong memory,
                uint writes, uint is_atomic, uint is_local) {
  if (!traced) return;
  ulong group = (get_group_id(2) * get_num_groups(1) + get_group_id(1)) * get_num_groups(0) +
                get_group_id(0);
  ulong high = address >> SLOT_BITS;
  ulong now = high << ADDRESS_SHIFT | (group % 2039) << 26 | ((ulong)epoch << 14 & EPOCH_MASK) |
              (is_atomic ? ANY_ATOMIC : (uint)get_local_linear_id() / traced);
  global ulong* last_write = shadow + 1 + 2 * ((address + high * 0x9E3779B1) & (SLOTS - 1));
  ulong last_read = last_write[1];
  bool meets_read = is_race(last_read, now, is_local);
  if (!writes) last_write[1] = meets_read ? (now & ~ITEM_MASK) | MANY_ITEMS : now;
  ulong written = writes ? atom_xchg(last_write, now) : *last_write;
  if (is_race(written, now, is_local) || (writes && meets_read)) atom_or(shadow, memory);
}

void __sf_fill(local uchar* memory, ulong size, uint filler) {
  ulong items = get_local_size(0) * get_local_size(1) * get_local_size(2);
  for (ulong at = get_local_linear_id(); at < size; at += items) memory[at] = filler;
  barrier(CLK_LOCAL_MEM_FENCE);
}

size_t __sf_get_local_id(uint axis, uint mirrored) {
  return mirrored ? get_local_size(axis) - 1 - get_local_id(axis) : get_local_id(axis);
}

// A smaller group at the grid's edge stays in its place.
size_t __sf_get_group_id(uint axis, uint mirrored) {
  size_t id = get_group_id(axis), whole = get_global_size(axis) / get_enqueued_local_size(axis);
  return mirrored && id < whole ? whole - 1 - id : id;
}

size_t __sf_get_global_id(uint axis, uint mirrored) {
  if (!mirrored) return get_global_id(axis);
  return get_global_offset(axis) + __sf_get_group_id(axis, 1) * get_enqueued_local_size(axis) +
         __sf_get_local_id(axis, 1);
})";

Result<void> link_support(Module& module) {
  const SourceUnit unit{support_source,
                        fmt::format("-w -cl-std=CL2.0 -DSLOT_BITS={}", shadow_slot_bits), ""};
  const auto arguments = clang_arguments(unit.options);
  SUREFOOT_TRY(arguments);
  ParsedUnit parsed = run_clang(unit, *arguments, GenericPointers::no, module.getContext());
  // Its flags for build options and the language version would clash with the program's.
  if (NamedMDNode* flags = parsed.module ? parsed.module->getModuleFlagsMetadata() : nullptr) {
    parsed.module->eraseNamedMetadata(flags);
  }
  if (parsed.module && !Linker::linkModules(module, std::move(parsed.module))) return {};
  return make_error(Fault::internal, CL_BUILD_PROGRAM_FAILURE,
                    "the instrumentation does not build: {}", parsed.log);
}

CallInst* call_support(IRBuilder<>& builder, std::string_view name, ArrayRef<Value*> arguments) {
  Function* callee =
      builder.GetInsertBlock()->getModule()->getFunction(fmt::format("__sf_{}", name));
  CallInst* call = builder.CreateCall(callee, arguments);
  call->setCallingConv(callee->getCallingConv());
  return call;
}

void mirror_ids(const InstrumentedKernel& instrumented) {
  // A scan or a broadcast goes by the items' true ids.
  if (any_of(instructions(instrumented.function), calls_collective)) return;
  for (CallInst* call : all_of_kind<CallInst>(instrumented.function)) {
    const std::string_view name = called_name(*call);
    if (name != "get_global_id" && name != "get_local_id" && name != "get_group_id") continue;
    IRBuilder<> builder(call);
    call->replaceAllUsesWith(
        call_support(builder, name, {call->getArgOperand(0), instrumented.mirrored}));
    call->eraseFromParent();
  }
}

void fill_local_memory(const InstrumentedKernel& instrumented, const AnalysisRequest& request) {
  IRBuilder<> builder(&*instrumented.function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  const auto fill = [&](Value& memory, std::uint64_t size) {
    if (memory.getType() != builder.getPtrTy(local_space)) return;
    call_support(builder, "fill", {&memory, builder.getInt64(size), instrumented.filler});
  };
  for (const auto [argument, size] : zip(instrumented.function.args(), request.arguments)) {
    fill(argument, size);
  }
  Module& module = *instrumented.function.getParent();
  for (GlobalVariable& variable : module.globals()) {
    fill(variable, module.getDataLayout().getTypeAllocSize(variable.getValueType()));
  }
}

/// The variable that counts the barriers which an item has passed.
AllocaInst* count_barriers(Function& kernel) {
  IRBuilder<> builder(&kernel.getEntryBlock().front());
  AllocaInst* epoch = builder.CreateAlloca(builder.getInt32Ty());
  builder.CreateStore(builder.getInt32(0), epoch);
  for (CallInst* call : all_of_kind<CallInst>(kernel)) {
    if (!calls_barrier(*call)) continue;
    builder.SetInsertPoint(call);
    Value* passed = builder.CreateLoad(builder.getInt32Ty(), epoch);
    builder.CreateStore(builder.CreateAdd(passed, builder.getInt32(1)), epoch);
  }
  return epoch;
}

/// For a pixel, a number of its own that is unlikely to be any other's or a real address.
Value* traced_address(IRBuilder<>& builder, const Instruction& instruction, Value* pointer) {
  constexpr unsigned coordinate_bits = 16;
  Value* address = builder.Insert(new PtrToIntInst(pointer, builder.getInt64Ty()));
  const auto builtin = images::called_builtin(instruction);
  if (!builtin) return address;
  address = builder.CreateMul(address, builder.getInt64(0x9E3779B97F4A7C15));
  Value* coordinates = builtin->coordinates(cast<CallInst>(instruction));
  if (coordinates->getType()->isFPOrFPVectorTy()) return address;  // Nothing writes such an image.
  for (unsigned axis = 0; axis < images::coordinates_of(builtin->type); ++axis) {
    Value* along =
        builder.CreateSExt(images::component(builder, coordinates, axis), address->getType());
    address = builder.CreateAdd(address, builder.CreateShl(along, axis * coordinate_bits));
  }
  return address;
}

void trace_accesses(const InstrumentedKernel& instrumented, const PointsTo& points_to) {
  struct Traced {
    Instruction* instruction;
    MemoryAccess access;
    MemorySet memory = 0;
    bool is_local = false;
  };
  std::vector<Traced> accesses;
  MemorySet written = 0;
  for (Instruction& instruction : instructions(instrumented.function)) {
    for (const MemoryAccess& access : accesses_of(instruction)) {
      Traced& traced = accesses.emplace_back(Traced{&instruction, access});
      for (const unsigned object : points_to.targets(access.pointer)) {
        traced.memory |= points_to.bit_of(object);
        traced.is_local |= points_to.space_of(object) == local_space;
      }
      if (access.writes) written |= traced.memory;
    }
  }

  AllocaInst* epoch = count_barriers(instrumented.function);
  for (const auto& [instruction, access, memory, is_local] : accesses) {
    // All items of a group ask for an asynchronous copy, but it happens once.
    if ((memory & written) == 0 || called_name(*instruction).starts_with("async_")) continue;
    IRBuilder<> builder(instruction);
    call_support(builder, "trace",
                 {instrumented.shadow, instrumented.traced,
                  traced_address(builder, *instruction, access.pointer),
                  builder.CreateLoad(builder.getInt32Ty(), epoch), builder.getInt64(memory),
                  builder.getInt32(access.writes), builder.getInt32(instruction->isAtomic()),
                  builder.getInt32(is_local)});
  }
}

}  // namespace

Result<void> perturb_items(const InstrumentedKernel& instrumented, const PointsTo& points_to,
                           const AnalysisRequest& request) {
  SUREFOOT_TRY(link_support(*instrumented.function.getParent()));
  trace_accesses(instrumented, points_to);
  mirror_ids(instrumented);
  fill_local_memory(instrumented, request);
  return {};
}

}  // namespace surefoot::compiler::instrument
