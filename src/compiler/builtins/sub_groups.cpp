// The functions of cl_khr_subgroups and of the cl_khr_subgroup_* extensions. Each one acts on the
// items that are active, so those for uniform control flow need no code of their own.
// SPIR-V may also give them vectors and booleans.
// SYCL's modules also use the shuffles of cl_intel_subgroups, and its blocks in buffers.

#include "compiler/builtins/definition.hpp"
#include "compiler/builtins/sub_group_ops.hpp"

namespace surefoot::builtins {
namespace {

using llvm::Type;
using llvm::Value;

class SubGroupFunction {
  using enum SubGroupOp;

 public:
  explicit SubGroupFunction(Definition& definition) : ir_(definition) {}

  /// Each returns null if the name or the parameters are not those of a built-in.
  Value* query(std::string_view name) {
    if (!ir_.takes("")) return nullptr;
    if (name == "max_sub_group_size") return ask(size);
    if (name == "num_sub_groups") return count_sub_groups("get_local_size");
    if (name == "enqueued_num_sub_groups") return count_sub_groups("get_enqueued_local_size");
    if (!take_prefix(name, "sub_group_")) return nullptr;
    if (name == "size") return own_size();
    if (name == "id") return ask(id);
    if (name == "local_id") return ask(lane);
    Value* mask = lane_mask(name);
    return mask != nullptr ? as_uint4(mask) : nullptr;
  }

  Value* vote(std::string_view name) {
    if (name == "elect" && ir_.takes(""))
      return as_int(ir_.CreateICmpEQ(ask(lane), first_active()));
    if (name == "all_equal" && ir_.takes("n")) {
      Value* first = broadcast_from(first_active());
      Value* differs = first->getType()->isFPOrFPVectorTy() ? ir_.CreateFCmpUNE(value(), first)
                                                            : ir_.CreateICmpNE(value(), first);
      if (differs->getType()->isVectorTy()) differs = ir_.CreateOrReduce(differs);
      return as_int(ir_.CreateIsNull(ask(ballot, {differs})));
    }
    if (!ir_.takes("i")) return nullptr;
    if (name == "all") return as_int(ir_.CreateIsNull(ask(ballot, {ir_.CreateIsNull(value())})));
    if (name != "any" && name != "ballot") return nullptr;
    Value* voters = ask(ballot, {ir_.CreateIsNotNull(value())});
    return name == "any" ? as_int(ir_.CreateIsNotNull(voters)) : as_uint4(voters);
  }

  Value* inspect_ballot(std::string_view name) {
    if (ir_.function.arg_empty() || value()->getType() != uint4()) return nullptr;
    if (name == "ballot_bit_extract" && has_words(1)) return extract_bit(word(1));
    if (!has_words(0)) return nullptr;
    if (name == "inverse_ballot") return extract_bit(ask(lane));
    if (name == "ballot_inclusive_scan") return count_bits(lane_mask("le_mask"));
    if (name == "ballot_exclusive_scan") return count_bits(lane_mask("lt_mask"));
    if (name == "ballot_bit_count") return count_bits(lowest_bits(ask(size)));
    if (name != "ballot_find_lsb" && name != "ballot_find_msb") return nullptr;
    Value* bits = given_bits(lowest_bits(ask(size)));
    return name == "ballot_find_lsb"
               ? count_zeros(llvm::Intrinsic::cttz, bits)
               : ir_.CreateSub(ir_.getInt32(63), count_zeros(llvm::Intrinsic::ctlz, bits));
  }

  Value* exchange(std::string_view name) {
    if (name == "broadcast_first" && has_words(0)) return broadcast_from(first_active());
    if (name == "clustered_rotate" && has_words(2)) return shuffle_from(rotated(word(2)));
    if (!has_words(1)) return nullptr;
    Value* operand = word(1);
    if (name == "broadcast") return broadcast_from(operand);
    if (name == "shuffle") return shuffle_from(operand);
    if (name == "shuffle_xor") return shuffle_from(ir_.CreateXor(ask(lane), operand));
    if (name == "shuffle_up") return shuffle_from(ir_.CreateSub(ask(lane), operand));
    if (name != "shuffle_down" && name != "rotate") return nullptr;
    return shuffle_from(ir_.CreateAdd(ask(lane), operand));
  }

  Value* arithmetic(std::string_view name) {
    const auto kind = take_prefix(name, "reduce_")             ? std::optional(reduce)
                      : take_prefix(name, "clustered_reduce_") ? std::optional(reduce_cluster)
                      : take_prefix(name, "scan_inclusive_")   ? std::optional(inclusive_scan)
                      : take_prefix(name, "scan_exclusive_")   ? std::optional(exclusive_scan)
                                                               : std::nullopt;
    if (!kind || !has_words(kind == reduce_cluster ? 1 : 0)) return nullptr;
    const bool is_logical = take_prefix(name, "logical_");
    Type* type = value()->getType()->getScalarType();
    const auto op = operator_named(name, type, is_unsigned(ir_.signature.parameters[0].element));
    if (!op || type->isIntegerTy(1) || (is_logical && !type->isIntegerTy(32))) return nullptr;
    return ir_.by_component(value(), [&](Value* number) {
      llvm::SmallVector<Value*, 3> operands{is_logical ? as_int(ir_.CreateIsNotNull(number))
                                                       : number};
      if (kind == reduce_cluster) operands.push_back(word(1));
      operands.push_back(ir_.getInt32(static_cast<unsigned>(*op)));
      Value* result = ask(*kind, operands);
      return is_logical ? ir_.CreateAnd(result, 1) : result;  // The identity of `and` is all ones.
    });
  }

  /// Up and down, each item reads from a window of two values for each item.
  Value* intel_shuffle(std::string_view name) {
    if (name == "shuffle" || name == "shuffle_xor") return exchange(name);
    const bool is_up = name == "shuffle_up";
    if ((!is_up && name != "shuffle_down") || !ir_.takes("nni") ||
        ir_.argument(1)->getType() != value()->getType() ||
        !ir_.argument(2)->getType()->isIntegerTy(32))
      return nullptr;
    Value* index = is_up ? ir_.CreateSub(ir_.CreateAdd(ask(lane), ask(size)), ir_.argument(2))
                         : ir_.CreateAdd(ask(lane), ir_.argument(2));
    Value* first = shuffle_from(index);
    Value* second = shuffle_from(index, 1);
    return ir_.CreateSelect(ir_.CreateICmpULT(index, ask(size)), first, second);
  }

  /// A block has one row of the sub-group's size for each component.
  bool define_block_access(std::string_view name) {
    const bool reads = name.starts_with("read");
    if (!(reads ? ir_.takes("p") : name.starts_with("write") && ir_.takes("pn"))) return false;
    Type* type = reads ? ir_.result_type() : ir_.argument(1)->getType();
    if (!type->isIntOrIntVectorTy()) return false;
    Value* block = llvm::PoisonValue::get(type);
    for (unsigned row = 0; row < width_of(type); ++row) {
      Value* index = ir_.CreateNUWAdd(ir_.CreateNUWMul(ask(size), ir_.getInt32(row)), ask(lane));
      Value* place = ir_.CreateInBoundsGEP(type->getScalarType(), value(), widened(index));
      if (reads) {
        block = ir_.with_component(block, row, ir_.CreateLoad(type->getScalarType(), place));
      } else {
        ir_.CreateStore(ir_.component(ir_.argument(1), row), place);
      }
    }
    return ir_.finish(reads ? block : nullptr);
  }

 private:
  Value* ask(SubGroupOp op, llvm::ArrayRef<Value*> operands = {}) {
    return create_sub_group_op(ir_, op, operands);
  }

  [[nodiscard]] Value* value() const { return ir_.argument(0); }
  Type* uint4() { return llvm::FixedVectorType::get(ir_.getInt32Ty(), 4); }

  /// Whether the parameters are a number or vector, and then so many integers.
  [[nodiscard]] bool has_words(unsigned count) const {
    return ir_.takes(std::string_view("nii").substr(0, count + 1));
  }

  /// In SPIR-V, an index or a count may have any width.
  Value* word(unsigned parameter) {
    return ir_.CreateZExtOrTrunc(ir_.argument(parameter), ir_.getInt32Ty());
  }

  Value* as_int(Value* truth) { return ir_.CreateZExt(truth, ir_.getInt32Ty()); }
  Value* low_word(Value* bits) { return ir_.CreateTrunc(bits, ir_.getInt32Ty()); }
  Value* widened(Value* word) { return ir_.CreateZExt(word, ir_.getInt64Ty()); }

  Value* joined(Value* low, Value* high) {
    return ir_.CreateOr(ir_.CreateShl(widened(high), 32), widened(low));
  }

  Value* as_uint4(Value* bits) {
    Value* words = llvm::Constant::getNullValue(uint4());
    words = ir_.with_component(words, 0, low_word(bits));
    return ir_.with_component(words, 1, low_word(ir_.CreateLShr(bits, 32)));
  }

  Value* count_items(std::string_view extent) {
    Value* items = ir_.work_item(extent, 0);
    for (const unsigned axis : {1, 2}) items = ir_.CreateMul(items, ir_.work_item(extent, axis));
    return low_word(items);
  }

  Value* count_sub_groups(std::string_view extent) {
    Value* last = ir_.CreateSub(count_items(extent), ir_.getInt32(1));
    return ir_.CreateAdd(ir_.CreateUDiv(last, ask(size)), ir_.getInt32(1));
  }

  Value* own_size() {
    Value* whole = ask(size);
    Value* before = ir_.CreateMul(ask(id), whole);
    return ir_.CreateBinaryIntrinsic(llvm::Intrinsic::umin,
                                     ir_.CreateSub(count_items("get_local_size"), before), whole);
  }

  /// For a count from 1 to 64.
  Value* lowest_bits(Value* count) {
    return ir_.CreateLShr(ir_.getInt64(~0ULL), widened(ir_.CreateSub(ir_.getInt32(64), count)));
  }

  Value* lane_mask(std::string_view name) {
    Value* own = ir_.CreateShl(ir_.getInt64(1), widened(ask(lane)));
    Value* below = ir_.CreateSub(own, ir_.getInt64(1));
    Value* not_above = ir_.CreateOr(own, below);
    if (name == "eq_mask") return own;
    if (name == "lt_mask") return below;
    if (name == "le_mask") return not_above;
    if (name != "ge_mask" && name != "gt_mask") return nullptr;
    return ir_.CreateXor(lowest_bits(ask(size)), name == "ge_mask" ? below : not_above);
  }

  Value* given_bits(Value* mask) {
    Value* low = ir_.component(value(), 0);
    return ir_.CreateAnd(joined(low, ir_.component(value(), 1)), mask);
  }

  Value* count_bits(Value* mask) {
    return low_word(ir_.CreateUnaryIntrinsic(llvm::Intrinsic::ctpop, given_bits(mask)));
  }

  Value* count_zeros(llvm::Intrinsic::ID from_end, Value* bits) {
    return low_word(ir_.CreateBinaryIntrinsic(from_end, bits, ir_.getFalse()));
  }

  Value* extract_bit(Value* index) {
    Value* word = ir_.CreateExtractElement(value(), ir_.CreateAnd(ir_.CreateLShr(index, 5), 3));
    return ir_.CreateAnd(ir_.CreateLShr(word, ir_.CreateAnd(index, 31)), 1);
  }

  Value* first_active() { return count_zeros(llvm::Intrinsic::cttz, ask(ballot, {ir_.getTrue()})); }

  Value* rotated(Value* cluster) {
    Value* own = ask(lane);
    Value* moves = ir_.CreateXor(ir_.CreateAdd(own, word(1)), own);
    return ir_.CreateXor(ir_.CreateAnd(moves, ir_.CreateSub(cluster, ir_.getInt32(1))), own);
  }

  Value* broadcast_from(Value* index) {
    return ir_.by_component(value(), [&](Value* number) {
      const bool is_truth = number->getType()->isIntegerTy(1);
      return ir_.CreateTrunc(ask(broadcast, {is_truth ? as_int(number) : number, index}),
                             number->getType());
    });
  }

  /// Vector units permute words best.
  Value* shuffle_from(Value* index, unsigned parameter = 0) {
    const auto move = [&](Value* number) {
      Type* integer = ir_.getIntNTy(number->getType()->getScalarSizeInBits());
      Value* bits = ir_.CreateBitCast(number, integer);
      Value* moved = ask(shuffle, {ir_.CreateZExtOrTrunc(bits, ir_.getInt32Ty()), index});
      if (integer->isIntegerTy(64))
        moved = joined(moved, ask(shuffle, {low_word(ir_.CreateLShr(bits, 32)), index}));
      return ir_.CreateBitCast(ir_.CreateTrunc(moved, integer), number->getType());
    };
    return ir_.by_component(ir_.argument(parameter), move);
  }

  Definition& ir_;
};

/// The items are in step already. The fence keeps accesses on their side, and the ballot keeps the
/// optimiser from giving the arms of a branch a fence each.
bool define_barrier(Definition& ir) {
  if (!ir.takes("i") && !ir.takes("ii")) return false;
  ir.fence_group();
  create_sub_group_op(ir, SubGroupOp::ballot, {ir.getTrue()});
  return ir.finish(nullptr);
}

}  // namespace

bool define_sub_group_function(Definition& definition) {
  std::string_view name = definition.signature.name;
  if (name.find("sub_group") == std::string_view::npos) return false;
  SubGroupFunction function(definition);
  Value* result = nullptr;
  if (take_prefix(name, "get_")) {
    result = function.query(name);
  } else if (take_prefix(name, "intel_sub_group_")) {
    if (take_prefix(name, "block_")) return function.define_block_access(name);
    result = function.intel_shuffle(name);
  } else if (take_prefix(name, "sub_group_")) {
    if (name == "barrier") return define_barrier(definition);
    take_prefix(name, "non_uniform_");
    for (const auto family : {&SubGroupFunction::vote, &SubGroupFunction::inspect_ballot,
                              &SubGroupFunction::exchange, &SubGroupFunction::arithmetic}) {
      if (result == nullptr) result = (function.*family)(name);
    }
  }
  return result != nullptr && definition.finish(result);
}

}  // namespace surefoot::builtins
