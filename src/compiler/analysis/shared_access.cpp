#include "compiler/analysis/shared_access.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

#include <numeric>

#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;
using namespace llvm::PatternMatch;

namespace {

/// An address with more terms, or larger factors, than these is only partly understood.
constexpr unsigned most_offset_terms = 256;
constexpr std::int64_t largest_factor = std::int64_t{1} << 30;

unsigned address_space_of(const Value* pointer) {
  return pointer->getType()->getPointerAddressSpace();
}

SmallVector<const Value*> underlying_objects(const Value* pointer) {
  SmallVector<const Value*> objects;
  getUnderlyingObjects(pointer, objects, nullptr, 0);
  return objects;
}

bool may_point_into(const Value* pointer, unsigned space) {
  if (address_space_of(pointer) != generic_space) return address_space_of(pointer) == space;
  return any_of(underlying_objects(pointer), [&](const Value* object) {
    return is_contained({space, generic_space}, address_space_of(object));
  });
}

void add_period(std::uint64_t& period, std::int64_t factor) {
  period = std::gcd(period, static_cast<std::uint64_t>(std::abs(factor)));
}

struct WorkItemQuery {
  Field field;
  unsigned axis;
};

std::optional<WorkItemQuery> as_work_item_query(const Value* value) {
  const auto* call = dyn_cast<CallInst>(value);
  const auto* function =
      call != nullptr ? work_item_function(call->getCalledOperand()->getName()) : nullptr;
  if (function == nullptr || !function->field) return std::nullopt;
  const auto* axis = dyn_cast<ConstantInt>(call->getArgOperand(0));
  if (axis == nullptr || axis->uge(3)) return std::nullopt;
  return WorkItemQuery{*function->field, static_cast<unsigned>(axis->getZExtValue())};
}

/// Conversions between 32 bits and more keep the value of an index that is in bounds.
const Value* without_conversions(const Value* value) {
  while (isa<ZExtInst, SExtInst, TruncInst, FreezeInst>(value)) {
    const Value* source = cast<Instruction>(value)->getOperand(0);
    if (source->getType()->getScalarSizeInBits() < 32 ||
        value->getType()->getScalarSizeInBits() < 32)
      break;
    value = source;
  }
  return value;
}

bool is_multiple_of_row(const Value* value, const LaunchFacts& facts, unsigned depth = 0) {
  value = without_conversions(value);
  if (const auto query = as_work_item_query(value)) {
    return query->axis == 0 && (query->field == Field::local_size ||
                                (query->field == Field::global_size && !facts.partial_rows));
  }
  const Value* left = nullptr;
  const Value* right = nullptr;
  return depth < 4 && match(value, m_Mul(m_Value(left), m_Value(right))) &&
         (is_multiple_of_row(left, facts, depth + 1) ||
          is_multiple_of_row(right, facts, depth + 1));
}

class OffsetAnalysis {
 public:
  OffsetAnalysis(const CanonicalCfg& cfg, const LaunchFacts& facts) : cfg_(cfg), facts_(facts) {
    for (const BasicBlock* block : cfg.order()) {
      for (const Instruction& instruction : *block) {
        if (computes_invariant(instruction)) invariants_.insert(&instruction);
      }
    }
  }

  AffineOffset offset_of(const Value* pointer) {
    AffineOffset offset;
    terms_left_ = most_offset_terms;
    add_pointer(offset, pointer);
    if (const std::uint32_t row = facts_.local_size[0]; row != 0) {
      offset.period = std::gcd(offset.period, std::exchange(offset.row_period, 0) * row);
    }
    return offset;
  }

 private:
  [[nodiscard]] bool is_invariant(const Value* value) const {
    return isa<Argument, Constant>(value) || invariants_.contains(value);
  }

  [[nodiscard]] bool computes_invariant(const Instruction& instruction) const {
    if (const auto query = as_work_item_query(&instruction)) {
      return query->field != Field::base && query->field != Field::local_id;
    }
    return isa<BinaryOperator, CastInst, CmpInst, SelectInst, ExtractElementInst, FreezeInst>(
               instruction) &&
           all_of(instruction.operand_values(), [&](const Value* v) { return is_invariant(v); });
  }

  /// The values of a loop header's phi at its first iteration and at its next.
  [[nodiscard]] std::optional<std::pair<const Value*, const Value*>> recurrence(
      const Value* value) const {
    const auto* phi = dyn_cast<PHINode>(value);
    if (phi == nullptr || !cfg_.loops().isLoopHeader(phi->getParent())) return std::nullopt;
    const Loop* loop = cfg_.loop_of(phi->getParent());
    return std::pair(phi->getIncomingValueForBlock(loop->getLoopPreheader()),
                     phi->getIncomingValueForBlock(loop->getLoopLatch()));
  }

  void add_pointer(AffineOffset& sum, const Value* pointer) {
    if (isa<Argument, GlobalVariable>(pointer)) return;
    if (const auto* cast = dyn_cast<AddrSpaceCastOperator>(pointer)) {
      return add_pointer(sum, cast->getPointerOperand());
    }
    const auto* step = dyn_cast<GEPOperator>(pointer);
    MapVector<Value*, APInt> indices;
    APInt constant(64, 0);
    if (step == nullptr || terms_left_ == 0 ||
        !step->collectOffset(cfg_.order().front()->getDataLayout(), 64, indices, constant)) {
      return add_period(sum.period, 1);
    }
    --terms_left_;
    add_constant(sum, constant, 1);
    for (const auto& [index, size] : indices) add(sum, index, size.getSExtValue());
    add_pointer(sum, step->getPointerOperand());
  }

  static bool is_modest(const APInt& number) { return number.abs().ult(largest_factor); }

  static void add_constant(AffineOffset& sum, const APInt& number, std::int64_t factor) {
    if (!is_modest(number) || std::abs(sum.constant) > largest_factor * largest_factor) {
      return add_period(sum.period, factor);
    }
    sum.constant += number.getSExtValue() * factor;
  }

  void add(AffineOffset& sum, const Value* term, std::int64_t factor) {
    if (terms_left_ == 0 || std::abs(factor) > largest_factor)
      return add_period(sum.period, factor);
    --terms_left_;
    term = without_conversions(term);
    const Value* left = nullptr;
    const Value* right = nullptr;
    const APInt* number = nullptr;
    if (match(term, m_APInt(number))) {
      add_constant(sum, *number, factor);
    } else if (const auto query = as_work_item_query(term)) {
      if (!is_invariant(term)) sum.per_id[query->axis] += factor;
      if (query->field != Field::local_id)
        sum.symbols[{cast<CallInst>(term)->getCalledOperand(), query->axis}] += factor;
    } else if (term->getType()->getScalarSizeInBits() < 32) {
      add_period(sum.period, factor);
    } else if (match(term, m_Add(m_Value(left), m_Value(right))) ||
               match(term, m_Sub(m_Value(left), m_Value(right)))) {
      add(sum, left, factor);
      add(sum, right, isa<AddOperator>(term) ? factor : -factor);
    } else if (match(term, m_c_Mul(m_Value(left), m_APInt(number))) && is_modest(*number)) {
      add(sum, left, factor * number->getSExtValue());
    } else if (match(term, m_Shl(m_Value(left), m_APInt(number))) && number->ult(30)) {
      add(sum, left, factor * (std::int64_t{1} << number->getZExtValue()));
    } else if (is_invariant(term)) {
      sum.symbols[{term, 0}] += factor;
    } else if (const auto phi = recurrence(term);
               phi &&
               match(without_conversions(phi->second), m_Add(m_Value(left), m_Value(right))) &&
               without_conversions(left) == term) {
      add(sum, phi->first, factor);
      add_any_multiple(sum, right, factor);
    } else {
      add_any_multiple(sum, term, factor);
    }
  }

  void add_any_multiple(AffineOffset& sum, const Value* term, std::int64_t factor) const {
    const APInt* number = nullptr;
    if (match(term, m_APInt(number)) && is_modest(*number)) factor *= number->getSExtValue();
    add_period(is_multiple_of_row(term, facts_) ? sum.row_period : sum.period, factor);
  }

  const CanonicalCfg& cfg_;
  const LaunchFacts& facts_;
  DenseSet<const Value*> invariants_;
  unsigned terms_left_ = 0;
};

bool may_share_an_object(const SharedAccess& first, const SharedAccess& second,
                         const LaunchFacts& facts) {
  const auto both_in = [&](unsigned space) {
    return may_point_into(first.pointer, space) && may_point_into(second.pointer, space);
  };
  if (!both_in(local_space) && !both_in(global_space)) return false;
  return any_of(first.objects, [&](const Value* one) {
    return any_of(second.objects, [&](const Value* other) {
      return one == nullptr || other == nullptr || one == other ||
             (!facts.distinct_buffers && address_space_of(one) == global_space &&
              address_space_of(other) == global_space);
    });
  });
}

/// Whether the result of two atomics is the same in either order, but for rounding.
bool commute(const Instruction& first, const Instruction& second) {
  const auto* one = dyn_cast<AtomicRMWInst>(&first);
  const auto* other = dyn_cast<AtomicRMWInst>(&second);
  if (one == nullptr || other == nullptr || !one->use_empty() || !other->use_empty()) return false;
  const auto kind = [](const AtomicRMWInst* update) {
    const AtomicRMWInst::BinOp operation = update->getOperation();
    return operation == AtomicRMWInst::Sub ? AtomicRMWInst::Add : operation;
  };
  return kind(one) == kind(other) && kind(one) != AtomicRMWInst::Xchg &&
         one->getType() == other->getType();
}

/// By how much an offset grows from one item of a warp to the next, if that is constant.
std::optional<std::int64_t> step_between_items(const AffineOffset& offset, const LaunchFacts& facts,
                                               unsigned width) {
  const std::uint32_t row = facts.local_size[0];
  if (row != 0 && row % width == 0) return offset.per_id[0];
  std::int64_t items_before = 1;
  for (unsigned axis = 1; axis < 3; ++axis) {
    items_before *= facts.local_size[axis - 1];
    if (facts.local_size[axis] == 1) continue;
    if (items_before == 0 || offset.per_id[axis] != offset.per_id[0] * items_before)
      return std::nullopt;
  }
  return offset.per_id[0];
}

/// For accesses to one object.
bool may_overlap(const SharedAccess& first, const SharedAccess& second, const LaunchFacts& facts,
                 unsigned width) {
  const AffineOffset& one = first.offset;
  const AffineOffset& other = second.offset;
  std::uint64_t period = std::gcd(one.period, other.period);
  for (const auto& [symbol, factor] : one.symbols)
    add_period(period, factor - other.symbols.lookup(symbol));
  for (const auto& [symbol, factor] : other.symbols)
    add_period(period, factor - one.symbols.lookup(symbol));
  const auto known_step =
      one.per_id == other.per_id ? step_between_items(one, facts, width) : std::nullopt;
  if (!known_step) {
    for (const std::int64_t factor : concat<const std::int64_t>(one.per_id, other.per_id))
      add_period(period, factor);
  }
  const std::int64_t step = std::abs(known_step.value_or(0));
  const std::int64_t distance = one.constant - other.constant;

  // Each item has slots of its own, a row apart.
  const std::uint64_t row_period = std::gcd(one.row_period, other.row_period);
  const bool is_one_row = facts.local_size[1] == 1 && facts.local_size[2] == 1;
  if (period == 0 && step != 0 && row_period % step == 0 && (is_one_row || row_period == 0) &&
      std::max(distance + *first.size, *second.size) - std::min<std::int64_t>(distance, 0) <= step)
    return false;

  const auto modulus = static_cast<std::int64_t>(std::gcd(period, row_period));
  const auto& [x, y, z] = facts.local_size;
  const std::int64_t items = x * y * z != 0 ? std::min(x * y * z, width) : width;
  for (std::int64_t apart = 1 - items; apart < items; ++apart) {
    if (apart == 0) continue;
    // From the start of the second to the last byte of the first.
    std::int64_t reach = distance + step * apart + *first.size - 1;
    if (modulus != 0) reach = (reach % modulus + modulus) % modulus;
    if (reach >= 0 && reach < *first.size + *second.size - 1) return true;
    if (step == 0) break;
  }
  return false;
}

/// Calls `visit(pointer, writes, size)` for each of an instruction's accesses. A function that is
/// still called only reads, if anything of it matters.
void for_each_access(const Instruction& instruction,
                     function_ref<void(const Value*, bool, std::optional<std::int64_t>)> visit) {
  const auto size_of_type = [&](const Value* value) -> std::int64_t {
    return static_cast<std::int64_t>(
        instruction.getDataLayout().getTypeStoreSize(value->getType()).getFixedValue());
  };
  if (const auto* load = dyn_cast<LoadInst>(&instruction)) {
    visit(load->getPointerOperand(), false, size_of_type(load));
  } else if (const auto* store = dyn_cast<StoreInst>(&instruction)) {
    visit(store->getPointerOperand(), true, size_of_type(store->getValueOperand()));
  } else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction)) {
    visit(instruction.getOperand(0), true, size_of_type(instruction.getOperand(1)));
  } else if (const auto* block = dyn_cast<MemIntrinsic>(&instruction)) {
    const auto* length = dyn_cast<ConstantInt>(block->getLength());
    const auto size = length != nullptr ? std::optional(length->getSExtValue()) : std::nullopt;
    if (const auto* copy = dyn_cast<MemTransferInst>(block))
      visit(copy->getRawSource(), false, size);
    visit(block->getRawDest(), true, size);
  }
}

/// The pointers through which a function that is still called reads shared memory.
void collect_reads(const Function& function, SmallPtrSetImpl<const Function*>& seen,
                   SmallDenseMap<unsigned, const Value*>& by_space) {
  if (!seen.insert(&function).second) return;
  for (const Instruction& instruction : instructions(function)) {
    for_each_access(instruction, [&](const Value* pointer, bool, std::optional<std::int64_t>) {
      if (may_be_shared(pointer)) by_space[address_space_of(pointer)] = pointer;
    });
    if (const auto* call = dyn_cast<CallInst>(&instruction))
      collect_reads(*call->getCalledFunction(), seen, by_space);
  }
}

}  // namespace

bool may_point_to_local(const Value* pointer) {
  return may_point_into(pointer, local_space);
}

bool may_be_shared(const Value* pointer) {
  return may_point_into(pointer, local_space) || may_point_into(pointer, global_space);
}

bool writes_shared_memory(const Instruction& instruction) {
  bool found = false;
  for_each_access(instruction, [&](const Value* pointer, bool writes, std::optional<std::int64_t>) {
    found |= writes && may_be_shared(pointer);
  });
  return found;
}

std::vector<SharedAccess> find_shared_accesses(const CanonicalCfg& cfg, const LaunchFacts& facts) {
  OffsetAnalysis offsets(cfg, facts);
  DenseMap<const Function*, SmallDenseMap<unsigned, const Value*>> reads_of;
  std::vector<SharedAccess> accesses;
  for (BasicBlock* block : cfg.order()) {
    for (Instruction& instruction : *block) {
      for_each_access(instruction, [&](const Value* pointer, bool writes, auto size) {
        if (!may_be_shared(pointer)) return;
        SharedAccess access{&instruction, pointer, writes, {}, offsets.offset_of(pointer), size};
        for (const Value* object : underlying_objects(pointer))
          access.objects.push_back(isa<Argument, GlobalVariable>(object) ? object : nullptr);
        accesses.push_back(std::move(access));
      });
      const auto* call = dyn_cast<CallInst>(&instruction);
      if (call == nullptr || call->getCalledFunction()->isDeclaration()) continue;
      const auto [reads, is_new] = reads_of.try_emplace(call->getCalledFunction());
      SmallPtrSet<const Function*, 8> seen;
      if (is_new) collect_reads(*call->getCalledFunction(), seen, reads->second);
      for (const auto& [space, pointer] : reads->second)
        accesses.push_back({&instruction, pointer, false, {nullptr}});
    }
  }
  return accesses;
}

bool may_conflict(const SharedAccess& first, const SharedAccess& second, const LaunchFacts& facts,
                  unsigned width) {
  if ((!first.writes && !second.writes) || commute(*first.instruction, *second.instruction) ||
      !may_share_an_object(first, second, facts))
    return false;
  const bool in_one_object = first.objects.size() == 1 && first.objects == second.objects &&
                             first.objects.front() != nullptr;
  return !in_one_object || !first.size || !second.size || may_overlap(first, second, facts, width);
}

}  // namespace surefoot::compiler
