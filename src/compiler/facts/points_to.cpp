#include "compiler/facts/points_to.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>
#include <llvm/IR/PatternMatch.h>

#include "compiler/images/builtins.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler::facts {

using namespace llvm;

namespace {

constexpr std::size_t largest_set = 64;
constexpr std::uint64_t steps_per_instruction = 200;

bool is_alignment_mask(Value* mask) {
  using namespace PatternMatch;
  return match(mask, m_Negative()) || match(mask, m_Not(m_Value())) ||
         match(mask, m_Neg(m_Value()));
}

/// Whether an integer is certainly an address taken in this kernel, offset or aligned.
bool is_derived_address(const Value* integer, unsigned depth = 0) {
  constexpr unsigned deepest = 6;
  if (isa<PtrToIntOperator>(integer)) return true;
  const auto* operation = dyn_cast<BinaryOperator>(integer);
  if (operation == nullptr || depth == deepest) return false;
  const auto is_address = [&](unsigned operand) {
    return is_derived_address(operation->getOperand(operand), depth + 1);
  };
  switch (operation->getOpcode()) {
    case Instruction::Add:
    case Instruction::Or:
      return is_address(0) || is_address(1);
    case Instruction::And:
      return (is_address(0) && is_alignment_mask(operation->getOperand(1))) ||
             (is_address(1) && is_alignment_mask(operation->getOperand(0)));
    case Instruction::Sub:
      return is_address(0) && !is_address(1);
    default:
      return false;
  }
}

bool may_be_address(const Value* value) {
  return value->getType()->isPointerTy() || value->getType()->isIntOrIntVectorTy(64);
}

/// Whether a stored integer, if it is loaded as a pointer, may point to any object.
bool may_be_foreign_address(const Value* stored) {
  const Type* type = stored->getType();
  return type->isIntOrIntVectorTy(64) && !isa<Constant>(stored) && !is_only_copied(*stored) &&
         !is_derived_address(stored);
}

}  // namespace

PointsTo::PointsTo(Function& kernel, ArrayRef<std::uint64_t> first_alias) {
  for (const Argument& argument : kernel.args()) {
    add_object(argument);
    const unsigned index = argument.getArgNo();
    if (!argument.getType()->isPointerTy()) {
      sets_.erase(&argument);
    } else if (is_buffer(argument) && index < first_alias.size()) {
      Objects shared = set_of(kernel.getArg(first_alias[index]));
      sets_[&argument] = std::move(shared);
    }
  }
  // A foreign pointer can reach a variable that the kernel does not name.
  for (const GlobalVariable& variable : kernel.getParent()->globals()) {
    if (variable.getAddressSpace() == global_space || variable.isDeclaration())
      add_object(variable);
  }
  for (const Instruction& instruction : instructions(kernel)) {
    for (const Value* operand : instruction.operand_values()) {
      if (const auto* constant = dyn_cast<Constant>(operand)) add_constant(*constant);
    }
  }
  for (const AllocaInst* variable : all_of_kind<AllocaInst>(kernel)) add_object(*variable);

  const ReversePostOrderTraversal<Function*> order(&kernel);
  const std::uint64_t limit = steps_per_instruction * (kernel.getInstructionCount() + 1000);
  while (is_complete_ && std::exchange(changed_, false)) {
    for (BasicBlock* block : order) {
      for (Instruction& instruction : *block) {
        is_complete_ &= ++steps_ < limit;
        if (is_complete_) visit(instruction);
      }
    }
  }
}

void PointsTo::add_object(const Value& object) {
  sets_[&object] = {count()};
  objects_.push_back(&object);
  const bool starts_unset = isa<AllocaInst>(object) || space_of(count() - 1) == local_space;
  contents_.push_back(starts_unset ? Objects{} : Objects{foreign});
}

void PointsTo::add_constant(const Constant& constant) {
  if (isa<ConstantData, Function>(constant) || sets_.contains(&constant)) return;
  if (isa<GlobalVariable>(constant)) return add_object(constant);
  Objects set;
  for (const Value* operand : constant.operand_values()) {
    if (const auto* part = dyn_cast<Constant>(operand)) add_constant(*part);
    unite(set, set_of(operand));
  }
  if (Operator::getOpcode(&constant) == Instruction::IntToPtr) unite(set, foreign);
  sets_[&constant] = std::move(set);
}

const PointsTo::Objects& PointsTo::set_of(const Value* value) const {
  static const Objects none;
  const auto found = sets_.find(value);
  return found != sets_.end() ? found->second : none;
}

bool PointsTo::unite(Objects& set, ArrayRef<unsigned> more) {
  if ((!set.empty() && set.back() == anything) || std::ranges::includes(set, more)) return false;
  Objects both;
  std::ranges::set_union(set, more, std::back_inserter(both));
  set = both.size() > largest_set || both.back() == anything ? Objects{anything} : both;
  return true;
}

PointsTo::Objects PointsTo::from_operands(const Instruction& instruction) const {
  Objects set;
  if (isa<CmpInst>(instruction) || is_offset_in_one_object(instruction)) return set;
  // An index counts too: `a + (b - a)` is undefined, but GPUs make it `b`.
  for (const Value* operand : instruction.operand_values()) unite(set, set_of(operand));
  if (isa<IntToPtrInst>(instruction) && !is_derived_address(instruction.getOperand(0))) {
    unite(set, foreign);
  }
  return set;
}

PointsTo::Objects PointsTo::loaded_by(const Instruction& instruction, const MemoryAccess& access) {
  Objects set;
  for (const unsigned object : targets(access.pointer)) unite(set, contents_[object]);
  // A number from outside becomes a foreign pointer only where it is cast to one.
  const bool may_stay_pointer = isa<CallInst>(instruction) || access.type->isPointerTy() ||
                                (may_be_address(&instruction) && is_only_copied(instruction));
  if (!may_stay_pointer) erase(set, foreign);
  return set;
}

void PointsTo::visit(Instruction& instruction) {
  if (images::called_builtin(instruction)) return;  // No pixel and no size is an address.
  if (calls_unknown_code(instruction)) {
    const auto& call = cast<CallBase>(instruction);
    const auto holds_address = [&](const Value* argument) {
      return may_be_address(argument) || !set_of(argument).empty();
    };
    is_complete_ &= call.getCalledFunction() != nullptr && none_of(call.args(), holds_address);
  }

  const auto accesses = accesses_of(instruction);
  Objects result = accesses.empty() ? from_operands(instruction) : Objects{};
  if (isa<CallBase>(instruction) && instruction.getType()->isPointerTy()) unite(result, anything);
  for (const MemoryAccess& access : accesses) {
    if (access.reads) unite(result, loaded_by(instruction, access));
  }
  for (const MemoryAccess& access : accesses) {
    const Objects objects = targets(access.pointer);
    steps_ += objects.size();
    if (!access.writes) continue;
    Objects written = result;
    if (isa<StoreInst>(instruction)) {
      written = set_of(instruction.getOperand(0));
      if (may_be_foreign_address(instruction.getOperand(0))) unite(written, foreign);
    } else if (instruction.isAtomic()) {
      unite(written, set_of(instruction.getOperand(instruction.getNumOperands() - 1)));
    }
    for (const unsigned object : objects) changed_ |= unite(contents_[object], written);
  }
  if (!result.empty() && !instruction.getType()->isVoidTy()) {
    changed_ |= unite(sets_[&instruction], result);
  }
}

unsigned PointsTo::space_of(unsigned object) const {
  const Type* type = objects_[object]->getType();
  return type->isPointerTy() ? type->getPointerAddressSpace() : private_space;
}

MemorySet PointsTo::bit_of(unsigned object) const {
  return space_of(object) == private_space ? 0 : MemorySet{1} << object % 64;
}

PointsTo::Objects PointsTo::targets(const Value* pointer) const {
  const Objects& set = set_of(pointer);
  if (set.empty() ? isa<ConstantData>(pointer) : set.back() < foreign) return set;
  const unsigned space = pointer->getType()->getPointerAddressSpace();
  const bool is_anything = space == generic_space || is_contained(set, anything);
  Objects all;
  for (unsigned object = 0; object < count(); ++object) {
    if (!objects_[object]->getType()->isPointerTy()) continue;
    // A buffer that is passed as `constant` still lies in global memory.
    const bool is_passed = space == global_space && isa<Argument>(objects_[object]) &&
                           space_of(object) == constant_space;
    if (is_anything || is_passed || space_of(object) == space || is_contained(set, object)) {
      all.push_back(object);
    }
  }
  return all;
}

bool PointsTo::is_given_addresses(unsigned object) const {
  return any_of(contents_[object], [](unsigned target) { return target != foreign; });
}

bool PointsTo::is_offset_in_one_object(const Instruction& instruction) const {
  if (instruction.getOpcode() != Instruction::Sub) return false;
  const Value* left = instruction.getOperand(0);
  const Value* right = instruction.getOperand(1);
  const Objects& set = set_of(left);
  return isa<PtrToIntOperator>(left) && isa<PtrToIntOperator>(right) && set.size() == 1 &&
         set.front() < foreign && set == set_of(right);
}

}  // namespace surefoot::compiler::facts
