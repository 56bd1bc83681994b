// The maths functions of cl_khr_fp16 that are not simply their float kin with a rounded result.

#include "compiler/builtins/definition.hpp"

namespace surefoot::builtins {
namespace {

using llvm::ConstantFP;
using llvm::ConstantInt;
using llvm::Type;
using llvm::Value;

bool takes_halves(const Definition& ir, unsigned count) {
  return ir.function.arg_size() == count &&
         all_of(ir.function.args(), [&](const llvm::Argument& argument) {
           return argument.getType() == ir.result_type();
         });
}

Value* next_after(Definition& ir, Value* from, Value* towards) {
  Type* type = from->getType();
  Type* integer = type->getWithNewType(ir.getInt16Ty());
  Value* bits = ir.CreateBitCast(from, integer);
  Value* shrinks = ir.CreateICmpEQ(ir.CreateFCmpOLT(from, towards), ir.CreateIsNeg(bits));
  Value* step =
      ir.CreateSelect(shrinks, ConstantInt::getSigned(integer, -1), ConstantInt::get(integer, 1));
  Value* smallest = ir.CreateOr(ir.CreateAnd(ir.CreateBitCast(towards, integer), 0x8000), 1);
  Value* moved = ir.CreateSelect(ir.CreateFCmpOEQ(from, ConstantFP::get(type, 0)), smallest,
                                 ir.CreateAdd(bits, step));
  Value* result =
      ir.CreateSelect(ir.CreateFCmpOEQ(from, towards), towards, ir.CreateBitCast(moved, type));
  return ir.CreateSelect(ir.CreateFCmpUNO(from, towards), ConstantFP::getQNaN(type), result);
}

/// A float would round the sum to a tie that is none. A double holds all the bits that matter.
bool define_fma(Definition& ir) {
  if (ir.library.target().half_arithmetic) {
    return ir.finish(ir.CreateIntrinsic(ir.result_type(), llvm::Intrinsic::fma,
                                        {ir.argument(0), ir.argument(1), ir.argument(2)}));
  }
  llvm::Function* to_half = ir.library.import(scalar_overload({"to_half_rte", {{Element::f64}}}));
  if (to_half == nullptr) return false;
  Value* result = llvm::PoisonValue::get(ir.result_type());
  for (unsigned index = 0; index < width_of(ir.result_type()); ++index) {
    llvm::SmallVector<Value*, 3> terms;
    for (llvm::Argument& argument : ir.function.args())
      terms.push_back(ir.CreateFPExt(ir.component(&argument, index), ir.getDoubleTy()));
    Value* sum = ir.CreateFAdd(ir.CreateFMul(terms[0], terms[1]), terms[2]);
    result =
        ir.with_component(result, index, ir.CreateBitCast(ir.call(to_half, {sum}), ir.getHalfTy()));
  }
  return ir.finish(result);
}

/// Rounding must not make a fraction 1.
bool define_fract(Definition& ir) {
  if (!define_from_library(ir)) return false;
  llvm::Instruction* end = ir.GetInsertBlock()->getTerminator();
  ir.SetInsertPoint(end);
  Value* fraction = end->getOperand(0);
  Value* largest = ConstantFP::get(fraction->getType(), 0x1.ffcp-1);
  end->setOperand(0, ir.CreateSelect(ir.CreateFCmpOGT(fraction, largest), largest, fraction));
  return true;
}

}  // namespace

bool define_half_function(Definition& definition) {
  Definition& ir = definition;
  if (!ir.result_type()->getScalarType()->isHalfTy()) return false;
  const std::string_view name = ir.signature.name;
  if (name == "nan") return ir.takes("n") && ir.finish(ConstantFP::getQNaN(ir.result_type()));
  if (name == "fma") return takes_halves(ir, 3) && define_fma(ir);
  if (name == "fract") return define_fract(ir);
  return name == "nextafter" && takes_halves(ir, 2) &&
         ir.finish(next_after(ir, ir.argument(0), ir.argument(1)));
}

}  // namespace surefoot::builtins
