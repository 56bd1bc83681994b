#include <llvm/IR/ConstantFold.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstrTypes.h>

#include <cstring>
#include <set>

#include "compiler/frontend/spirv.hpp"

namespace surefoot::compiler {
namespace {

using namespace llvm;

using SpirvWord = std::uint32_t;
/// An instruction. Its first word has the length and the opcode.
using SpirvWords = ArrayRef<SpirvWord>;

enum class SpirvOp : std::uint16_t {
  name = 5,
  entry_point = 15,
  type_void = 19,
  type_int = 21,
  type_float = 22,
  type_vector = 23,
  type_array = 28,
  type_struct = 30,
  type_pointer = 32,
  constant = 43,
  spec_constant = 50,
  spec_constant_op = 52,
  function = 54,
  function_parameter = 55,
  ptr_access_chain = 67,
  decorate = 71,
  group_decorate = 74,
  composite_construct = 80,
  composite_extract = 81,
  composite_insert = 82,
  u_convert = 113,
  s_convert = 114,
  convert_ptr_to_u = 117,
  s_negate = 126,
  f_negate = 127,
  i_sub = 130,
  shift_right_logical = 194,
  shift_right_arithmetic = 195,
  shift_left_logical = 196,
  bit_count = 205,
  size_of = 321,
  ptr_diff = 403,
};

SpirvOp opcode_of(SpirvWords instruction) {
  return static_cast<SpirvOp>(instruction[0] & 0xffff);
}

/// Past the end it gives zeros, which are no ids.
SpirvWord word_at(SpirvWords instruction, std::size_t index) {
  return index < instruction.size() ? instruction[index] : 0;
}

std::string literal_string_at(SpirvWords instruction, std::size_t index) {
  const SpirvWords rest = instruction.drop_front(std::min(index, instruction.size()));
  const StringRef bytes(reinterpret_cast<const char*>(rest.data()),
                        rest.size() * sizeof(SpirvWord));
  return bytes.split('\0').first.str();
}

/// The value of OpSpecConstantOp on scalars. Null if it is no conversion or arithmetic.
Constant* fold_operation(SpirvWord opcode, Type* type, Constant* left, Constant* right) {
  using enum Instruction::CastOps;
  using enum Instruction::BinaryOps;
  constexpr std::pair<SpirvWord, Instruction::CastOps> casts[] = {
      {109, FPToUI}, {110, FPToSI}, {111, SIToFP}, {112, UIToFP},  {113, ZExt},   {113, Trunc},
      {114, SExt},   {114, Trunc},  {115, FPExt},  {115, FPTrunc}, {124, BitCast}};
  constexpr std::pair<SpirvWord, Instruction::BinaryOps> operators[] = {
      {128, Add},  {129, FAdd}, {130, Sub},  {131, FSub}, {132, Mul},  {133, FMul},
      {134, UDiv}, {135, SDiv}, {136, FDiv}, {137, URem}, {138, SRem}, {140, FRem},
      {194, LShr}, {195, AShr}, {196, Shl},  {197, Or},   {198, Xor},  {199, And}};
  for (const auto& [known, cast] : casts) {
    if (known == opcode && CastInst::castIsValid(cast, left, type))
      return ConstantFoldCastInstruction(cast, left, type);
  }
  if (left->getType() != type) return nullptr;
  const bool is_real = type->isFloatingPointTy();
  if (static_cast<SpirvOp>(opcode) == (is_real ? SpirvOp::f_negate : SpirvOp::s_negate))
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
  using enum SpirvOp;

 public:
  SpirvRewriter(std::string_view module, LLVMContext& context)
      : context_(context), input_(module.size() / sizeof(SpirvWord)) {
    std::memcpy(input_.data(), module.data(), module.size());
    output_.assign(input_.begin(), input_.begin() + header_words);
  }

  RewrittenSpirv run() {
    for_each_instruction([&](SpirvWords each) { survey(each); });
    for_each_instruction([&](SpirvWords each) {
      if (!replace(each)) append_range(output_, each);
      note(each);
    });
    return {{reinterpret_cast<const char*>(output_.data()), output_.size() * sizeof(SpirvWord)},
            std::move(aliases_)};
  }

 private:
  static constexpr std::size_t header_words = 5;
  static constexpr std::size_t id_bound_word = 3;
  static constexpr SpirvWord linkage_decoration = 41;

  void for_each_instruction(function_ref<void(SpirvWords)> visit) const {
    for (SpirvWords rest = SpirvWords(input_).drop_front(header_words); !rest.empty();
         rest = rest.drop_front(rest[0] >> 16))
      visit(rest.take_front(rest[0] >> 16));
  }

  /// Finds what the instructions before it depend on.
  void survey(SpirvWords each) {
    const SpirvOp op = opcode_of(each);
    if (op == entry_point) entry_names_.insert(literal_string_at(each, 3));
    if (op == entry_point || op == function_parameter) needs_its_name_.insert(word_at(each, 2));
    if (op == decorate && word_at(each, 2) == linkage_decoration) needs_its_name_.insert(each[1]);
    if (op == decorate) decorated_.insert(word_at(each, 1));
    if (op == type_int && word_at(each, 2) == 64) long_type_ = each[1];
    measures_pointers_ |= op == size_of || op == ptr_diff;
    if (op == group_decorate) decorated_.insert(each.begin() + 1, each.end());
  }

  void note(SpirvWords each) {
    const SpirvOp op = opcode_of(each);
    if (op >= type_void && op <= type_pointer) {
      types_[word_at(each, 1)] = each;
    } else if (types_.contains(word_at(each, 1))) {
      type_of_[word_at(each, 2)] = each[1];
    }
    if (Type* type =
            op == constant || op == spec_constant ? number_type(word_at(each, 1)) : nullptr) {
      const APInt bits(64, Make_64(word_at(each, 4), word_at(each, 3)));
      numbers_[word_at(each, 2)] = ConstantExpr::getBitCast(
          ConstantInt::get(context_, bits.trunc(type->getScalarSizeInBits())), type);
    }
  }

  /// False if the instruction may stay as it is.
  bool replace(SpirvWords each) {
    switch (opcode_of(each)) {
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
  [[nodiscard]] bool is_misleading_name(SpirvWords each) const {
    const std::string text = literal_string_at(each, 2);
    return !needs_its_name_.contains(word_at(each, 1)) &&
           (entry_names_.contains(text) || text.starts_with("llvm."));
  }

  void declare_long_one() {
    if (long_type_ == 0) {
      long_type_ = new_id();
      output_.insert(output_.end(),
                     {4 << 16 | static_cast<SpirvWord>(type_int), long_type_, 64, 0});
    }
    long_one_ = emit(constant, long_type_, new_id(), {1, 0});
  }

  bool measure_one_step(SpirvWords each) {
    if (each.size() != 4) return false;
    const SpirvWord next =
        emit(ptr_access_chain, type_of_[each[3]], new_id(), {each[3], long_one_});
    const SpirvWord end = emit(convert_ptr_to_u, each[1], new_id(), next);
    emit(i_sub, each[1], each[2], {end, emit(convert_ptr_to_u, each[1], new_id(), each[3])});
    return true;
  }

  /// The translator's result has 64 bits, whichever type is asked for.
  bool subtract_as_longs(SpirvWords each) {
    if (each.size() != 5 || each[1] == long_type_) return false;
    emit(s_convert, each[1], each[2], emit(ptr_diff, long_type_, new_id(), each.drop_front(3)));
    return true;
  }

  bool note_alias(SpirvWords each) {
    const std::string text = literal_string_at(each, 3);
    const auto [first, is_new] = first_names_.try_emplace(word_at(each, 2), text);
    if (first->second != text) aliases_[text] = first->second;
    return !is_new;
  }

  /// The translator asks LLVM for constant expressions, which it no longer has for floats.
  bool fold_constant(SpirvWords each) {
    Type* type = number_type(word_at(each, 1));
    Constant* left = numbers_[word_at(each, 4)];
    if (type == nullptr || left == nullptr || decorated_.contains(word_at(each, 2))) return false;
    Constant* value = fold_operation(word_at(each, 3), type, left, numbers_[word_at(each, 5)]);
    if (value == nullptr) return false;
    if (isa<UndefValue>(value)) value = Constant::getNullValue(type);
    numbers_[each[2]] = value;
    const unsigned width = type->getScalarSizeInBits();
    const std::uint64_t bits = ConstantExpr::getBitCast(value, Type::getIntNTy(context_, width))
                                   ->getUniqueInteger()
                                   .getZExtValue();
    emit(constant, each[1], each[2],
         SpirvWords{Lo_32(bits), Hi_32(bits)}.take_front(width > 32 ? 2 : 1));
    return true;
  }

  bool construct_from_scalars(SpirvWords each) {
    if (each.size() < 3 || !is_vector(each[1])) return false;
    SmallVector<SpirvWord> scalars;
    for (const SpirvWord part : each.drop_front(3)) {
      if (!is_vector(type_of_[part])) {
        scalars.push_back(part);
        continue;
      }
      const SpirvWords vector = types_[type_of_[part]];
      for (SpirvWord index = 0; index < std::min(word_at(vector, 3), 16U); ++index)
        scalars.push_back(emit(composite_extract, word_at(vector, 2), new_id(), {part, index}));
    }
    emit(composite_construct, each[1], each[2], scalars);
    return true;
  }

  /// For a component of a vector that lies in a struct or an array.
  bool reach_vector_first(SpirvWords each) {
    const bool inserts = opcode_of(each) == composite_insert;
    const std::size_t start = inserts ? 4 : 3;
    if (each.size() < start + 3) return false;
    const SpirvWords path = each.drop_front(start).drop_back();  // The whole, and then indices.
    SpirvWord type = type_of_[path.front()];
    for (const SpirvWord index : path.drop_front()) type = member_type(type, index);
    if (!is_vector(type)) return false;
    const SpirvWord vector = emit(composite_extract, type, new_id(), path);
    if (inserts) {
      SmallVector<SpirvWord> operands{
          emit(composite_insert, type, new_id(), {each[3], vector, each.back()})};
      append_range(operands, path);
      emit(composite_insert, each[1], each[2], operands);
    } else {
      emit(composite_extract, each[1], each[2], {vector, each.back()});
    }
    return true;
  }

  /// A shift's amount, and the number whose bits are counted, may differ from the result in width.
  bool equalise_widths(SpirvWords each) {
    const bool counts = opcode_of(each) == bit_count;
    const SpirvWord type = type_of_[each.back()];
    if (each.size() != (counts ? 4 : 5) || type == 0 || type == each[1]) return false;
    if (counts) {
      emit(u_convert, each[1], each[2], emit(bit_count, type, new_id(), each[3]));
    } else {
      emit(opcode_of(each), each[1], each[2],
           {each[3], emit(u_convert, each[1], new_id(), each[4])});
    }
    return true;
  }

  [[nodiscard]] bool is_declared_by(SpirvOp op, SpirvWord type) const {
    const auto found = types_.find(type);
    return found != types_.end() && opcode_of(found->second) == op;
  }

  [[nodiscard]] bool is_vector(SpirvWord type) const { return is_declared_by(type_vector, type); }

  [[nodiscard]] SpirvWord member_type(SpirvWord type, std::size_t index) const {
    if (is_declared_by(type_array, type)) return word_at(types_.at(type), 2);
    return is_declared_by(type_struct, type) ? word_at(types_.at(type), 2 + index) : 0;
  }

  /// Null for any other type than OpenCL's scalar numbers.
  [[nodiscard]] Type* number_type(SpirvWord type) const {
    const bool is_integer = is_declared_by(type_int, type);
    if (!is_integer && !is_declared_by(type_float, type)) return nullptr;
    const SpirvWord width = word_at(types_.at(type), 2);
    if (is_integer)
      return is_contained({8U, 16U, 32U, 64U}, width) ? Type::getIntNTy(context_, width) : nullptr;
    return width == 16   ? Type::getHalfTy(context_)
           : width == 32 ? Type::getFloatTy(context_)
           : width == 64 ? Type::getDoubleTy(context_)
                         : nullptr;
  }

  SpirvWord new_id() { return output_[id_bound_word]++; }

  SpirvWord emit(SpirvOp op, SpirvWord type, SpirvWord result, SpirvWords operands) {
    const auto length = static_cast<SpirvWord>(operands.size() + 3);
    output_.insert(output_.end(), {length << 16 | static_cast<SpirvWord>(op), type, result});
    append_range(output_, operands);
    return result;
  }

  LLVMContext& context_;
  std::vector<SpirvWord> input_;
  std::vector<SpirvWord> output_;
  std::set<std::string> entry_names_;
  std::set<SpirvWord> needs_its_name_;
  std::set<SpirvWord> decorated_;  ///< A decoration may change how a conversion rounds.
  std::map<SpirvWord, std::string> first_names_;
  std::map<std::string, std::string> aliases_;
  std::map<SpirvWord, SpirvWords> types_;  ///< Those of numbers, composites and pointers.
  std::map<SpirvWord, SpirvWord> type_of_;
  std::map<SpirvWord, Constant*> numbers_;
  bool measures_pointers_ = false;
  SpirvWord long_type_ = 0;
  SpirvWord long_one_ = 0;
};

}  // namespace

RewrittenSpirv rewrite_spirv(std::string_view module, LLVMContext& context) {
  return SpirvRewriter(module, context).run();
}

}  // namespace surefoot::compiler
