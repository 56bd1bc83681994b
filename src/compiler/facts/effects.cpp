#include "compiler/facts/effects.hpp"

#include <llvm/IR/IntrinsicInst.h>

#include "compiler/builtins/host_symbols.hpp"
#include "compiler/facts/inlining.hpp"
#include "compiler/images/builtins.hpp"
#include "compiler/images/handles.hpp"
#include "compiler/workgroup/sub_groups.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler::facts {

using namespace llvm;

namespace {

/// They never round.
constexpr std::string_view exact_functions[] = {
    "ceil",   "clamp",  "floor", "fmax",   "fmin", "fmod", "frexp",     "logb",
    "max",    "maxmag", "min",   "minmag", "modf", "nan",  "nextafter", "remainder",
    "remquo", "rint",   "round", "sign",   "step", "trunc"};

/// They only move bits.
constexpr std::string_view bitwise_functions[] = {"bitselect", "copysign", "fabs",
                                                  "select",    "shuffle",  "shuffle2"};

constexpr std::string_view jumping_functions[] = {
    "atan2",  "atan2pi", "bitselect", "ceil",   "copysign", "floor", "fmod",
    "fract",  "frexp",   "logb",      "maxmag", "minmag",   "modf",  "remainder",
    "remquo", "rint",    "round",     "sign",   "step",     "trunc"};

constexpr std::string_view cancelling_functions[] = {
    "cross", "distance", "dot", "fdim", "fma", "fmuladd", "mad", "mix", "smoothstep"};

constexpr std::string_view approximate_prefixes[] = {"native_", "half_", "fast_", "lgamma"};

bool is_real(const Value* value) {
  return value->getType()->isFPOrFPVectorTy();
}

/// Whether devices may pick other pixels, or blend them otherwise. They scale normalised
/// coordinates as they please, and GPUs filter with weights of eight bits.
bool samples_roughly(const CallInst& read, const images::ImageBuiltin& builtin) {
  if (!is_real(builtin.coordinates(read))) return false;
  const auto* bits = dyn_cast<ConstantInt>(read.getArgOperand(1));
  if (bits == nullptr) return true;
  const Sampler sampler = images::sampler_of(bits->getZExtValue());
  return sampler.normalized || sampler.filter == Filter::linear;
}

/// The format is not known, and only that of floats is read and written exactly.
Arithmetic arithmetic_of_pixel(const CallInst& call, const images::ImageBuiltin& builtin) {
  const bool converts = builtin.numbers == images::Numbers::real;
  return {.computes = true,
          .rounds = converts,
          .normalises = converts,
          .jumps = is_real(builtin.coordinates(call)),
          .approximates = samples_roughly(call, builtin)};
}

/// Devices group the terms of a sum differently.
Arithmetic arithmetic_of_collective(std::string_view name) {
  const bool adds = name.ends_with("_add");
  const bool rounds = adds || name.ends_with("_mul");
  const bool computes = rounds || name.ends_with("_min") || name.ends_with("_max");
  return {.computes = computes, .rounds = rounds, .normalises = computes, .cancels = adds};
}

Arithmetic arithmetic_of_call(const Instruction& call) {
  if (const auto builtin = images::called_builtin(call))
    return arithmetic_of_pixel(cast<CallInst>(call), *builtin);
  StringRef called = called_name(call);
  called.consume_front("llvm.");
  const std::string_view name = called;
  if (calls_collective(call)) return arithmetic_of_collective(name);
  // OpenCL sets it no accuracy, and NVIDIA's is that of a float.
  const bool is_rough_step = name == "smoothstep" && call.getType()->getScalarType()->isDoubleTy();
  const bool is_bitwise = is_contained(bitwise_functions, name) ||
                          (name.starts_with("convert_") && !is_real(call.getOperand(0)));
  const bool is_exact = is_bitwise || is_contained(exact_functions, name);
  return {.computes = true,
          .rounds = is_real(&call) && !is_exact,
          .normalises = is_real(&call) && !is_bitwise,
          .cancels = is_contained(cancelling_functions, name) ||
                     (name.find("_group_") != name.npos && name.ends_with("_add")),
          .jumps = is_contained(jumping_functions, name),
          .approximates = is_rough_step ||
                          any_of(approximate_prefixes,
                                 [&](std::string_view start) { return name.starts_with(start); })};
}

bool is_hint(const CallInst& call) {
  const auto* intrinsic = dyn_cast<IntrinsicInst>(&call);
  return (intrinsic != nullptr && intrinsic->isAssumeLikeIntrinsic()) ||
         called_name(call) == "prefetch" || called_name(call) == "llvm.prefetch";
}

SmallVector<MemoryAccess, 2> accesses_of_call(CallInst& call) {
  Type* bytes = Type::getVoidTy(call.getContext());
  if (auto* copy = dyn_cast<MemTransferInst>(&call)) {
    return {{copy->getRawSource(), true, false, bytes}, {copy->getRawDest(), false, true, bytes}};
  }
  if (auto* fill = dyn_cast<MemSetInst>(&call)) return {{fill->getRawDest(), false, true, bytes}};
  if (is_hint(call) || called_name(call) == builtins::address_space_symbol) return {};
  if (const auto builtin = images::called_builtin(call)) {
    if (!builtin->accesses_pixels()) return {};
    const bool writes = builtin->operation == images::Operation::write;
    return {{call.getArgOperand(0), !writes, writes}};
  }
  const bool is_builtin = call.getCalledFunction() && is_marked_builtin(*call.getCalledFunction());
  if (is_builtin && called_name(call).starts_with("async_")) {
    return {{call.getArgOperand(1), true, false}, {call.getArgOperand(0), false, true}};
  }
  // Maths functions with a second result, such as sincos, take its address last.
  const bool only_writes =
      is_builtin && is_real(&call) && !call.arg_empty() && is_real(call.getArgOperand(0));
  SmallVector<MemoryAccess, 2> accesses;
  for (Value* argument : call.args()) {
    if (!argument->getType()->isPointerTy()) continue;
    accesses.push_back({argument, !only_writes, !calls_printf(call)});
  }
  return accesses;
}

}  // namespace

std::string_view source_name(const Function& function) {
  if (const auto id = function.getIntrinsicID(); id != Intrinsic::not_intrinsic) {
    return Intrinsic::getBaseName(id);
  }
  StringRef name = function.getName();
  std::size_t length = name.size();
  if (name.consume_front("_Z")) name.consumeInteger(10, length);
  return name.take_front(length);
}

std::string_view called_name(const Instruction& instruction) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  const Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
  return callee != nullptr ? source_name(*callee) : std::string_view();
}

bool calls_barrier(const Instruction& instruction) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  return call != nullptr && is_barrier_name(call->getCalledOperand()->getName());
}

bool calls_collective(const Instruction& instruction) {
  const std::string_view name = called_name(instruction);
  return (name.starts_with("work_group_") && !calls_barrier(instruction)) ||
         name.starts_with("sub_group_") || name.starts_with("intel_sub_group_shuffle") ||
         is_sub_group_op_name(name);
}

bool calls_printf(const Instruction& instruction) {
  return called_name(instruction) == builtins::printf_symbol;
}

bool calls_unknown_code(const Instruction& instruction) {
  if (!isa<CallBase>(instruction) || images::called_builtin(instruction)) return false;
  const auto* call = dyn_cast<CallInst>(&instruction);
  const Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
  if (callee == nullptr) return true;
  if (callee->isIntrinsic()) {
    return callee->isTargetIntrinsic() ||
           !(callee->doesNotAccessMemory() || isa<MemIntrinsic>(call) || is_hint(*call));
  }
  // No identifier of OpenCL C has a dot, so such a name is one of the engine's own.
  return !is_marked_builtin(*callee) && work_item_function(callee->getName()) == nullptr &&
         !calls_barrier(instruction) && !callee->getName().contains('.');
}

Arithmetic arithmetic_of(const Instruction& instruction) {
  switch (instruction.getOpcode()) {
    case Instruction::FAdd:
    case Instruction::FSub:
      return {.computes = true, .rounds = true, .cancels = true};
    case Instruction::FMul:
    case Instruction::FDiv:
    case Instruction::FPTrunc:
      return {.computes = true, .rounds = true};
    case Instruction::FRem:
      return {.computes = true, .normalises = true, .jumps = true};
    case Instruction::FPExt:
      return {.computes = true, .normalises = true};
    case Instruction::FNeg:
    case Instruction::FCmp:
    case Instruction::FPToSI:
    case Instruction::FPToUI:
      return {.computes = true};
    case Instruction::Call:
      if (is_real(&instruction) || any_of(instruction.operand_values(), is_real)) {
        return arithmetic_of_call(instruction);
      }
      return {};
    default:
      return {};
  }
}

SmallVector<MemoryAccess, 2> accesses_of(Instruction& instruction) {
  if (auto* load = dyn_cast<LoadInst>(&instruction)) {
    return {{load->getPointerOperand(), true, false, load->getType()}};
  }
  if (auto* store = dyn_cast<StoreInst>(&instruction)) {
    return {{store->getPointerOperand(), false, true, getLoadStoreType(store)}};
  }
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction)) {
    return {{instruction.getOperand(0), true, true, instruction.getOperand(1)->getType()}};
  }
  if (auto* call = dyn_cast<CallInst>(&instruction)) return accesses_of_call(*call);
  return {};
}

bool is_only_copied(const Value& value) {
  return isa<LoadInst>(value) && all_of(value.uses(), [](const Use& use) {
           return isa<StoreInst>(use.getUser()) && use.getOperandNo() == 0;
         });
}

bool is_buffer(const Argument& argument) {
  const Type* type = argument.getType();
  return type->isPointerTy() && type->getPointerAddressSpace() != private_space &&
         type->getPointerAddressSpace() != local_space;
}

}  // namespace surefoot::compiler::facts
