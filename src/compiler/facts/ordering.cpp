#include "compiler/facts/ordering.hpp"

#include <llvm/ADT/BitVector.h>
#include <llvm/ADT/IntEqClasses.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SCCIterator.h>

#include <map>

#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler::facts {

using namespace llvm;

namespace {

/// Numbers each instruction's barrier interval. Two instructions that a group may be running at the
/// same time have the same number.
DenseMap<const Instruction*, unsigned> barrier_intervals(const Function& kernel) {
  DenseMap<const Instruction*, unsigned> numbers;
  unsigned count = 0;
  for (const BasicBlock& block : kernel) {
    for (const Instruction& instruction : block) {
      numbers[&instruction] = count;
      if (calls_barrier(instruction) || instruction.isTerminator()) ++count;
    }
  }
  IntEqClasses joined(count);
  for (const BasicBlock& block : kernel) {
    for (const BasicBlock* next : successors(&block)) {
      joined.join(numbers[block.getTerminator()], numbers[&next->front()]);
    }
  }
  joined.compress();
  for (auto& [instruction, number] : numbers) number = joined[number];
  return numbers;
}

/// Atomic operations of one family leave the same result in any order, up to rounding.
struct Family {
  AtomicRMWInst::BinOp operation;
  const Type* type;
  const Value* exchanged;  ///< Exchanges commute only if they all store one constant.

  bool operator==(const Family&) const = default;
};

std::optional<Family> family_of_exchange(const Value* stored) {
  if (!isa<ConstantInt, ConstantFP>(stored)) return std::nullopt;
  return Family{AtomicRMWInst::Xchg, stored->getType(), stored};
}

std::optional<Family> family_of(const Instruction& atomic) {
  if (isa<StoreInst>(atomic)) return family_of_exchange(atomic.getOperand(0));
  const auto* update = dyn_cast<AtomicRMWInst>(&atomic);
  if (update == nullptr) return std::nullopt;
  const Value* operand = update->getValOperand();
  switch (const auto operation = update->getOperation()) {
    case AtomicRMWInst::Sub:
      return Family{AtomicRMWInst::Add, operand->getType(), nullptr};
    case AtomicRMWInst::FSub:
      return Family{AtomicRMWInst::FAdd, operand->getType(), nullptr};
    case AtomicRMWInst::Xchg:
      return family_of_exchange(operand);
    case AtomicRMWInst::Nand:
    case AtomicRMWInst::UIncWrap:
    case AtomicRMWInst::UDecWrap:
      return std::nullopt;
    default:
      return Family{operation, operand->getType(), nullptr};
  }
}

void mark_unordered(const Function& kernel, const PointsTo& points_to, PlainAccesses plain,
                    ObjectAccesses& accesses) {
  if (none_of(accesses, [](const auto& entry) { return entry.first->isAtomic(); })) return;
  const auto intervals = barrier_intervals(kernel);
  // Barriers order the accesses to local memory. Other groups ignore them.
  const auto key_of = [&](const Instruction* instruction, unsigned object) {
    const bool is_local = points_to.space_of(object) == local_space;
    return std::pair(object, is_local ? intervals.lookup(instruction) : 0);
  };
  // Nothing where the operations do not commute.
  std::map<std::pair<unsigned, unsigned>, std::optional<Family>> families;
  for (const auto& [instruction, list] : accesses) {
    if (!instruction->isAtomic() || isa<LoadInst>(instruction)) continue;
    const auto family = family_of(*instruction);
    for (const ObjectAccess& access : list) {
      auto& known = families.try_emplace(key_of(instruction, access.object), family).first->second;
      if (known != family) known.reset();
    }
  }
  for (auto& [instruction, list] : accesses) {
    for (ObjectAccess& access : list) {
      const auto found = families.find(key_of(instruction, access.object));
      if (found == families.end()) continue;
      access.is_unordered =
          instruction->isAtomic() ? !found->second : plain == PlainAccesses::may_race;
    }
  }
}

/// A program reads global memory as `volatile` to see what other work-items write meanwhile.
void mark_volatile_reads(const PointsTo& points_to, ObjectAccesses& accesses) {
  BitVector is_written(points_to.count());
  for (const auto& [instruction, list] : accesses) {
    for (const ObjectAccess& access : list) {
      if (access.writes) is_written.set(access.object);
    }
  }
  for (auto& [instruction, list] : accesses) {
    if (!isa<LoadInst>(instruction) || !instruction->isVolatile()) continue;
    for (ObjectAccess& access : list) {
      access.is_unordered |=
          is_written[access.object] && points_to.space_of(access.object) == global_space;
    }
  }
}

/// Visits the loops and other blocks in topological order. In a loop, any write may precede any
/// read.
void mark_visible_writes(Function& kernel, unsigned objects, ObjectAccesses& accesses) {
  std::vector<std::pair<std::vector<BasicBlock*>, bool>> components;
  for (auto component = scc_begin(&kernel); !component.isAtEnd(); ++component) {
    components.emplace_back(*component, component.hasCycle());
  }
  DenseMap<const BasicBlock*, BitVector> written_before;
  for (const auto& [blocks, is_loop] : reverse(components)) {
    BitVector written(objects);
    for (const BasicBlock* block : blocks) written |= written_before.lookup(block);
    for (int pass = 0; pass < (is_loop ? 2 : 1); ++pass) {
      for (const BasicBlock* block : blocks) {
        for (const Instruction& instruction : *block) {
          const auto found = accesses.find(&instruction);
          if (found == accesses.end()) continue;
          for (ObjectAccess& access : found->second) {
            access.sees_writes |= written[access.object];
            if (access.writes) written.set(access.object);
          }
        }
      }
    }
    for (const BasicBlock* block : blocks) {
      for (const BasicBlock* next : successors(block)) written_before[next] |= written;
    }
    for (const BasicBlock* block : blocks) written_before.erase(block);
  }
}

}  // namespace

bool may_synchronise(const Instruction& instruction) {
  if (instruction.use_empty()) return false;
  const auto* load = dyn_cast<LoadInst>(&instruction);
  return instruction.isAtomic() ||
         (load != nullptr && load->isVolatile() && load->getPointerAddressSpace() != private_space);
}

ObjectAccesses order_accesses(Function& kernel, const PointsTo& points_to, PlainAccesses plain) {
  const bool synchronises =
      plain == PlainAccesses::may_race && any_of(instructions(kernel), may_synchronise);
  ObjectAccesses accesses;
  for (BasicBlock* block : post_order(&kernel)) {
    for (Instruction& instruction : *block) {
      for (const MemoryAccess& access : accesses_of(instruction)) {
        for (const unsigned object : points_to.targets(access.pointer)) {
          const bool is_shared = points_to.space_of(object) != private_space;
          accesses[&instruction].push_back(
              {object, access.reads, access.writes, synchronises && is_shared});
        }
      }
    }
  }
  mark_visible_writes(kernel, points_to.count(), accesses);
  mark_unordered(kernel, points_to, plain, accesses);
  if (synchronises) mark_volatile_reads(points_to, accesses);
  return accesses;
}

}  // namespace surefoot::compiler::facts
