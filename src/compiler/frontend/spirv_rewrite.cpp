#include <llvm/ADT/SetOperations.h>
#include <llvm/IR/ConstantFold.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstrTypes.h>

#include <cstring>
#include <set>

#include "compiler/frontend/spirv.hpp"
#include "source/spirv_instruction.hpp"

namespace surefoot::compiler {
namespace {

using namespace llvm;

using spirv::Word;

/// The value of OpSpecConstantOp on scalars. Null if it is no conversion or arithmetic.
Constant* fold_operation(Word opcode, Type* type, Constant* left, Constant* right) {
  using enum Instruction::CastOps;
  using enum Instruction::BinaryOps;
  constexpr std::pair<Word, Instruction::CastOps> casts[] = {
      {109, FPToUI}, {110, FPToSI}, {111, SIToFP}, {112, UIToFP},  {113, ZExt},   {113, Trunc},
      {114, SExt},   {114, Trunc},  {115, FPExt},  {115, FPTrunc}, {124, BitCast}};
  constexpr std::pair<Word, Instruction::BinaryOps> operators[] = {
      {128, Add},  {129, FAdd}, {130, Sub},  {131, FSub}, {132, Mul},  {133, FMul},
      {134, UDiv}, {135, SDiv}, {136, FDiv}, {137, URem}, {138, SRem}, {140, FRem},
      {194, LShr}, {195, AShr}, {196, Shl},  {197, Or},   {198, Xor},  {199, And}};
  for (const auto& [known, cast] : casts) {
    if (known == opcode && CastInst::castIsValid(cast, left, type))
      return ConstantFoldCastInstruction(cast, left, type);
  }
  if (left->getType() != type) return nullptr;
  const bool is_real = type->isFloatingPointTy();
  if (static_cast<spirv::Op>(opcode) == (is_real ? spirv::Op::f_negate : spirv::Op::s_negate))
    return is_real ? ConstantFoldUnaryInstruction(Instruction::FNeg, left)
                   : ConstantExpr::getNeg(left);
  for (const auto& [known, op] : operators) {
    if (known == opcode && right != nullptr && right->getType() == type &&
        is_real == is_contained({FAdd, FSub, FMul, FDiv, FRem}, op))
      return ConstantFoldBinaryInstruction(op, left, right);
  }
  return nullptr;
}

class SpirvRewriter {
  using Instruction = spirv::Instruction;
  using enum spirv::Op;

 public:
  SpirvRewriter(std::string_view module, LLVMContext& context)
      : context_(context), input_(module), output_(spirv::header_size / sizeof(Word)) {
    std::memcpy(output_.data(), module.data(), spirv::header_size);
  }

  RewrittenSpirv run() {
    spirv::for_each_instruction(input_, [&](Instruction each) { survey(each); });
    spirv::for_each_instruction(input_, [&](Instruction each) {
      if (!replace(each)) append_range(output_, each.words_from(0));
      note(each);
    });
    return {{reinterpret_cast<const char*>(output_.data()), output_.size() * sizeof(Word)},
            std::move(aliases_)};
  }

 private:
  static constexpr std::size_t id_bound_word = 3;
  static constexpr Word linkage_decoration = 41;

  /// Finds what the instructions before it depend on.
  void survey(Instruction each) {
    const spirv::Op op = each.op();
    if (op == entry_point) entry_names_.insert(each.string_at(3));
    if (op == entry_point || op == function_parameter) needs_its_name_.insert(each[2]);
    if (op == decorate && each[2] == linkage_decoration) needs_its_name_.insert(each[1]);
    if (op == decorate) decorated_.insert(each[1]);
    if (op == type_int && each[2] == 64) long_type_ = each[1];
    measures_pointers_ |= op == size_of || op == ptr_diff;
    if (op == group_decorate) set_union(decorated_, each.words_from(1));
  }

  void note(Instruction each) {
    const spirv::Op op = each.op();
    if (op >= type_void && op <= type_pointer) {
      types_[each[1]] = each;
    } else if (types_.contains(each[1])) {
      type_of_[each[2]] = each[1];
    }
    if (Type* type = op == constant || op == spec_constant ? number_type(each[1]) : nullptr) {
      const APInt bits(64, Make_64(each[4], each[3]));
      numbers_[each[2]] = ConstantExpr::getBitCast(
          ConstantInt::get(context_, bits.trunc(type->getScalarSizeInBits())), type);
    }
  }

  /// False if the instruction may stay as it is.
  bool replace(Instruction each) {
    switch (each.op()) {
      case name:
        return is_misleading_name(each);
      case function:
        if (measures_pointers_ && long_one_ == 0) declare_long_one();
        return false;
      case size_of:
        return measure_one_step(each);
      case ptr_diff:
        return subtract_as_longs(each);
      case entry_point:
        return note_alias(each);
      case spec_constant_op:
        return fold_constant(each);
      case composite_construct:
        return construct_from_scalars(each);
      case composite_extract:
      case composite_insert:
        return reach_vector_first(each);
      case shift_right_logical:
      case shift_right_arithmetic:
      case shift_left_logical:
      case bit_count:
        return equalise_widths(each);
      default:
        return false;
    }
  }

  /// The translator would take whatever has such a name for a kernel, or LLVM for its own.
  [[nodiscard]] bool is_misleading_name(Instruction each) const {
    const std::string text = each.string_at(2);
    return !needs_its_name_.contains(each[1]) &&
           (entry_names_.contains(text) || text.starts_with("llvm."));
  }

  void declare_long_one() {
    if (long_type_ == 0) {
      long_type_ = new_id();
      output_.insert(output_.end(), {4 << 16 | static_cast<Word>(type_int), long_type_, 64, 0});
    }
    long_one_ = emit(constant, long_type_, new_id(), {1, 0});
  }

  bool measure_one_step(Instruction each) {
    if (each.size() != 4) return false;
    const Word next = emit(ptr_access_chain, type_of_[each[3]], new_id(), {each[3], long_one_});
    const Word end = emit(convert_ptr_to_u, each[1], new_id(), next);
    emit(i_sub, each[1], each[2], {end, emit(convert_ptr_to_u, each[1], new_id(), each[3])});
    return true;
  }

  /// The translator's result has 64 bits, whichever type is asked for.
  bool subtract_as_longs(Instruction each) {
    if (each.size() != 5 || each[1] == long_type_) return false;
    emit(s_convert, each[1], each[2], emit(ptr_diff, long_type_, new_id(), each.words_from(3)));
    return true;
  }

  bool note_alias(Instruction each) {
    const std::string text = each.string_at(3);
    const auto [first, is_new] = first_names_.try_emplace(each[2], text);
    if (first->second != text) aliases_[text] = first->second;
    return !is_new;
  }

  /// The translator asks LLVM for constant expressions, which it no longer has for floats.
  bool fold_constant(Instruction each) {
    Type* type = number_type(each[1]);
    Constant* left = numbers_[each[4]];
    if (type == nullptr || left == nullptr || decorated_.contains(each[2])) return false;
    Constant* value = fold_operation(each[3], type, left, numbers_[each[5]]);
    if (value == nullptr) return false;
    if (isa<UndefValue>(value)) value = Constant::getNullValue(type);
    numbers_[each[2]] = value;
    const unsigned width = type->getScalarSizeInBits();
    const std::uint64_t bits = ConstantExpr::getBitCast(value, Type::getIntNTy(context_, width))
                                   ->getUniqueInteger()
                                   .getZExtValue();
    emit(constant, each[1], each[2],
         ArrayRef<Word>{Lo_32(bits), Hi_32(bits)}.take_front(width > 32 ? 2 : 1));
    return true;
  }

  bool construct_from_scalars(Instruction each) {
    if (each.size() < 3 || !is_vector(each[1])) return false;
    SmallVector<Word> scalars;
    for (const Word part : each.words_from(3)) {
      if (!is_vector(type_of_[part])) {
        scalars.push_back(part);
        continue;
      }
      const Instruction vector = types_[type_of_[part]];
      for (Word index = 0; index < std::min(vector[3], 16U); ++index)
        scalars.push_back(emit(composite_extract, vector[2], new_id(), {part, index}));
    }
    emit(composite_construct, each[1], each[2], scalars);
    return true;
  }

  /// For a component of a vector that lies in a struct or an array.
  bool reach_vector_first(Instruction each) {
    const bool inserts = each.op() == composite_insert;
    const std::size_t start = inserts ? 4 : 3;
    if (each.size() < start + 3) return false;
    std::vector<Word> path = each.words_from(start);  // The whole, and then indices.
    path.pop_back();
    Word type = type_of_[path.front()];
    for (const Word index : drop_begin(path)) type = member_type(type, index);
    if (!is_vector(type)) return false;
    const Word vector = emit(composite_extract, type, new_id(), path);
    if (inserts) {
      SmallVector<Word> operands{
          emit(composite_insert, type, new_id(), {each[3], vector, each.back()})};
      append_range(operands, path);
      emit(composite_insert, each[1], each[2], operands);
    } else {
      emit(composite_extract, each[1], each[2], {vector, each.back()});
    }
    return true;
  }

  /// A shift's amount, and the number whose bits are counted, may differ from the result in width.
  bool equalise_widths(Instruction each) {
    const bool counts = each.op() == bit_count;
    const Word type = type_of_[each.back()];
    if (each.size() != (counts ? 4 : 5) || type == 0 || type == each[1]) return false;
    if (counts) {
      emit(u_convert, each[1], each[2], emit(bit_count, type, new_id(), each[3]));
    } else {
      emit(each.op(), each[1], each[2], {each[3], emit(u_convert, each[1], new_id(), each[4])});
    }
    return true;
  }

  [[nodiscard]] bool is_declared_by(spirv::Op op, Word type) const {
    const auto found = types_.find(type);
    return found != types_.end() && found->second.op() == op;
  }

  [[nodiscard]] bool is_vector(Word type) const { return is_declared_by(type_vector, type); }

  [[nodiscard]] Word member_type(Word type, std::size_t index) const {
    if (is_declared_by(type_array, type)) return types_.at(type)[2];
    return is_declared_by(type_struct, type) ? types_.at(type)[2 + index] : 0;
  }

  /// Null for any other type than OpenCL's scalar numbers.
  [[nodiscard]] Type* number_type(Word type) const {
    const bool is_integer = is_declared_by(type_int, type);
    if (!is_integer && !is_declared_by(type_float, type)) return nullptr;
    const Word width = types_.at(type)[2];
    if (is_integer)
      return is_contained({8U, 16U, 32U, 64U}, width) ? Type::getIntNTy(context_, width) : nullptr;
    return width == 16   ? Type::getHalfTy(context_)
           : width == 32 ? Type::getFloatTy(context_)
           : width == 64 ? Type::getDoubleTy(context_)
                         : nullptr;
  }

  Word new_id() { return output_[id_bound_word]++; }

  Word emit(spirv::Op op, Word type, Word result, ArrayRef<Word> operands) {
    const auto length = static_cast<Word>(operands.size() + 3);
    output_.insert(output_.end(), {length << 16 | static_cast<Word>(op), type, result});
    append_range(output_, operands);
    return result;
  }

  LLVMContext& context_;
  std::string_view input_;
  std::vector<Word> output_;
  std::set<std::string> entry_names_;
  std::set<Word> needs_its_name_;
  std::set<Word> decorated_;  ///< A decoration may change how a conversion rounds.
  std::map<Word, std::string> first_names_;
  std::map<std::string, std::string> aliases_;
  std::map<Word, Instruction> types_;  ///< Those of numbers, composites and pointers.
  std::map<Word, Word> type_of_;
  std::map<Word, Constant*> numbers_;
  bool measures_pointers_ = false;
  Word long_type_ = 0;
  Word long_one_ = 0;
};

}  // namespace

RewrittenSpirv rewrite_spirv(std::string_view module, LLVMContext& context) {
  return SpirvRewriter(module, context).run();
}

}  // namespace surefoot::compiler
