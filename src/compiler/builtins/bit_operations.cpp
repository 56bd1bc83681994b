// cl_khr_extended_bit_ops and cl_khr_integer_dot_product.

#include "compiler/builtins/definition.hpp"

namespace surefoot::builtins {
namespace {

using llvm::Type;
using llvm::Value;

/// `count` bits from `offset` on. Either may be the whole width.
struct BitField {
  BitField(Definition& ir, Value* offset, Value* count) {
    Type* type = ir.result_type();
    const unsigned width = type->getScalarSizeInBits();
    const auto as_shift = [&](Value* amount) {
      amount = ir.CreateZExtOrTrunc(ir.CreateAnd(amount, width - 1), type->getScalarType());
      return type->isVectorTy() ? ir.CreateVectorSplat(width_of(type), amount) : amount;
    };
    Value* ones = llvm::Constant::getAllOnesValue(type);
    Value* fewer = ir.CreateNot(ir.CreateShl(ones, as_shift(count)));
    shift = as_shift(offset);
    mask = ir.CreateSelect(ir.CreateICmpULT(count, ir.getInt32(width)), fewer, ones);
  }

  Value* shift;
  Value* mask;  ///< Of the field once it is shifted down.
};

bool ends_with_field(const Definition& ir) {
  return all_of(drop_begin(ir.function.args(), ir.function.arg_size() - 2),
                [](const llvm::Argument& word) { return word.getType()->isIntegerTy(32); });
}

bool define_insert(Definition& ir) {
  if (!ir.takes("nnii") || !ends_with_field(ir) || ir.argument(1)->getType() != ir.result_type())
    return false;
  const BitField field(ir, ir.argument(2), ir.argument(3));
  Value* changes = ir.CreateXor(ir.CreateShl(ir.argument(1), field.shift), ir.argument(0));
  return ir.finish(
      ir.CreateXor(ir.CreateAnd(changes, ir.CreateShl(field.mask, field.shift)), ir.argument(0)));
}

bool define_extract(Definition& ir, bool is_signed) {
  if (!ir.takes("nii") || !ends_with_field(ir)) return false;
  const BitField field(ir, ir.argument(1), ir.argument(2));
  Value* bits = ir.CreateAnd(ir.CreateLShr(ir.argument(0), field.shift), field.mask);
  if (!is_signed) return ir.finish(bits);
  Value* sign = ir.CreateXor(ir.CreateLShr(field.mask, 1), field.mask);
  return ir.finish(ir.CreateSub(ir.CreateXor(bits, sign), sign));
}

/// One of the four bytes of a vector or of a packed word, as an integer of 32 bits.
Value* byte_of(Definition& ir, Value* bytes, unsigned index, bool is_signed) {
  // The pass that forms the target's own instruction looks for the bytes of words.
  if (ir.library.target().byte_dot_products) bytes = ir.CreateBitCast(bytes, ir.getInt32Ty());
  if (bytes->getType()->isVectorTy())
    return ir.CreateIntCast(ir.component(bytes, index), ir.getInt32Ty(), is_signed);
  Value* on_top = ir.CreateShl(bytes, 24 - 8 * index);
  return is_signed ? ir.CreateAShr(on_top, 24) : ir.CreateLShr(on_top, 24);
}

}  // namespace

bool define_bit_operation(Definition& definition) {
  Definition& ir = definition;
  const std::string_view name = ir.signature.name;
  if (!name.starts_with("bit") || ir.function.arg_empty() ||
      !ir.result_type()->isIntOrIntVectorTy() || ir.argument(0)->getType() != ir.result_type())
    return false;
  if (name == "bitfield_insert") return define_insert(ir);
  if (name == "bitfield_extract_signed") return define_extract(ir, true);
  if (name == "bitfield_extract_unsigned") return define_extract(ir, false);
  return name == "bit_reverse" && ir.takes("n") &&
         ir.finish(ir.CreateUnaryIntrinsic(llvm::Intrinsic::bitreverse, ir.argument(0)));
}

bool define_integer_dot(Definition& definition) {
  Definition& ir = definition;
  std::string_view name = ir.signature.name;
  if (!take_prefix(name, "dot")) return false;
  const bool accumulates = take_prefix(name, "_acc_sat");
  const bool is_packed = take_prefix(name, "_4x8packed_");
  const bool is_known = is_packed
                            ? llvm::is_contained({"uu_uint", "ss_int", "us_int", "su_int"}, name)
                            : name.empty();
  if (!is_known || !ir.takes(accumulates ? "nni" : "nn")) return false;
  Type* word = ir.getInt32Ty();
  Type* bytes = is_packed ? word : llvm::FixedVectorType::get(ir.getInt8Ty(), 4);
  for (const llvm::Argument& argument : ir.function.args()) {
    if (argument.getType() != (argument.getArgNo() < 2 ? bytes : word)) return false;
  }

  const auto has_sign = [&](unsigned side) {
    return is_packed ? name[side] == 's' : is_signed(ir.signature.parameters[side].element);
  };
  Value* sum = ir.getInt32(0);
  for (unsigned index = 0; index < 4; ++index) {
    Value* left = byte_of(ir, ir.argument(0), index, has_sign(0));
    sum = ir.CreateAdd(ir.CreateMul(left, byte_of(ir, ir.argument(1), index, has_sign(1))), sum);
  }
  if (!accumulates) return ir.finish(sum);
  const auto add =
      has_sign(0) || has_sign(1) ? llvm::Intrinsic::sadd_sat : llvm::Intrinsic::uadd_sat;
  return ir.finish(ir.CreateBinaryIntrinsic(add, sum, ir.argument(2)));
}

}  // namespace surefoot::builtins
