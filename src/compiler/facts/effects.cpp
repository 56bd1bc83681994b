#include "compiler/facts/effects.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler::judge {

using namespace llvm;

namespace {

constexpr unsigned private_space = 0;
constexpr unsigned generic_space = 4;

/// Their results are the same on every device, if their operands are.
constexpr std::string_view exact_functions[] = {
    "ceil",   "clamp", "copysign", "fabs",      "floor",     "fmax",      "fmin",
    "fmod",   "frexp", "logb",     "max",       "maxmag",    "min",       "minmag",
    "modf",   "nan",   "rint",     "nextafter", "round",     "remainder", "remquo",
    "select", "sign",  "step",     "trunc",     "bitselect", "shuffle",   "shuffle2"};

constexpr std::string_view jumping_functions[] = {
    "atan2",  "atan2pi", "bitselect", "ceil",   "copysign", "floor", "fmod",
    "fract",  "frexp",   "logb",      "maxmag", "minmag",   "modf",  "remainder",
    "remquo", "rint",    "round",     "sign",   "step",     "trunc"};

constexpr std::string_view cancelling_functions[] = {
    "cross", "distance", "dot", "fdim", "fma", "llvm.fmuladd", "mad", "mix", "smoothstep"};

constexpr std::string_view approximate_prefixes[] = {"native_", "half_", "fast_", "lgamma"};

bool is_real(const Value* value) {
  return value->getType()->isFPOrFPVectorTy();
}

unsigned space_of(const Value* pointer) {
  return pointer->getType()->getPointerAddressSpace();
}

Arithmetic arithmetic_of_call(const Instruction& call) {
  const std::string_view name = called_name(call);
  const bool is_exact = is_contained(exact_functions, name) ||
                        (name.starts_with("convert_") && !is_real(call.getOperand(0)));
  return {.computes = true,
          .rounds = is_real(&call) && !is_exact,
          .cancels = is_contained(cancelling_functions, name),
          .jumps = is_contained(jumping_functions, name),
          .approximates = any_of(approximate_prefixes,
                                 [&](std::string_view start) { return name.starts_with(start); })};
}

SmallVector<Access, 2> accesses_of_call(CallInst& call) {
  Type* bytes = Type::getVoidTy(call.getContext());
  if (auto* copy = dyn_cast<MemTransferInst>(&call)) {
    return {{copy->getRawSource(), true, false}, {copy->getRawDest(), false, true, bytes}};
  }
  if (auto* fill = dyn_cast<MemSetInst>(&call)) return {{fill->getRawDest(), false, true, bytes}};
  const std::string_view name = called_name(call);
  if (name.starts_with("async_")) {
    return {{call.getArgOperand(1), true, false}, {call.getArgOperand(0), false, true}};
  }
  if (!is_real(&call) || call.arg_empty()) return {};
  // Maths functions with a second result, such as sincos, take its address last.
  Value* last = call.getArgOperand(call.arg_size() - 1);
  if (!last->getType()->isPointerTy()) return {};
  return {{last, false, true}};
}

}  // namespace

std::string_view called_name(const Instruction& instruction) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  if (call == nullptr) return {};
  if (const auto id = call->getIntrinsicID(); id != Intrinsic::not_intrinsic) {
    return Intrinsic::getBaseName(id);
  }
  StringRef name = call->getCalledOperand()->getName();
  std::size_t length = name.size();
  if (name.consume_front("_Z")) name.consumeInteger(10, length);
  return name.take_front(length);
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
      return {.computes = true, .jumps = true};
    case Instruction::FNeg:
    case Instruction::FCmp:
    case Instruction::FPExt:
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

SmallVector<Access, 2> accesses_of(Instruction& instruction) {
  if (auto* load = dyn_cast<LoadInst>(&instruction)) return {{load->getPointerOperand(), true}};
  if (auto* store = dyn_cast<StoreInst>(&instruction)) {
    return {{store->getPointerOperand(), false, true, getLoadStoreType(store)}};
  }
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction)) {
    return {{instruction.getOperand(0), true, true, instruction.getOperand(1)->getType()}};
  }
  if (auto* call = dyn_cast<CallInst>(&instruction)) return accesses_of_call(*call);
  return {};
}

bool is_buffer(const Argument& argument) {
  return argument.getType()->isPointerTy() && space_of(&argument) != private_space &&
         space_of(&argument) != local_space;
}

Objects::Objects(Function& kernel, const AnalysisRequest& inquiry) {
  for (const auto [argument, first] : zip(kernel.args(), inquiry.arguments)) {
    if (is_buffer(argument) && first < argument.getArgNo()) {
      const unsigned shared = indices_.lookup(kernel.getArg(first));
      indices_[&argument] = shared;
    } else if (argument.getType()->isPointerTy()) {
      add(argument);
    }
  }
  for (const GlobalVariable& variable : kernel.getParent()->globals()) add(variable);
  for (const AllocaInst* variable : all_of_kind<AllocaInst>(kernel)) add(*variable);
}

void Objects::add(const Value& object) {
  indices_[&object] = objects_.size();
  objects_.push_back(&object);
}

Objects::List Objects::behind(const Value* pointer) const {
  SmallVector<const Value*, 4> bases;
  getUnderlyingObjects(pointer, bases, nullptr, /*MaxLookup=*/0);
  List found;
  for (const Value* base : bases) {
    if (const auto known = indices_.find(base); known != indices_.end()) {
      found.push_back(known->second);
    } else if (!isa<ConstantData>(base)) {
      for (unsigned object = 0; object < count(); ++object) {
        if (space_of(base) == generic_space || space_of(base) == space_of(objects_[object])) {
          found.push_back(object);
        }
      }
    }
  }
  return found;
}

bool Objects::is_local(unsigned object) const {
  return space_of(objects_[object]) == local_space;
}

Taint Objects::influence_of(unsigned object) const {
  return space_of(objects_[object]) == private_space ? 0 : influence::memory(object);
}

}  // namespace surefoot::compiler::judge
