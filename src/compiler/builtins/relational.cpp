#include "compiler/builtins/definition.hpp"

// The built-ins that compare, select and permute. Their vector forms differ from their scalar ones.
namespace surefoot::builtins {
namespace {

using llvm::CmpInst;
using llvm::Type;
using llvm::Value;

struct Comparison {
  std::string_view name;
  CmpInst::Predicate predicate;
};

constexpr Comparison comparisons[] = {
    {"isequal", CmpInst::FCMP_OEQ},       {"isnotequal", CmpInst::FCMP_UNE},
    {"isgreater", CmpInst::FCMP_OGT},     {"isgreaterequal", CmpInst::FCMP_OGE},
    {"isless", CmpInst::FCMP_OLT},        {"islessequal", CmpInst::FCMP_OLE},
    {"islessgreater", CmpInst::FCMP_ONE}, {"isordered", CmpInst::FCMP_ORD},
    {"isunordered", CmpInst::FCMP_UNO},
};

Value* bits_of(Definition& ir, Value* value) {
  Type* type = value->getType();
  return ir.CreateBitCast(value, type->getWithNewType(ir.getIntNTy(type->getScalarSizeInBits())));
}

bool same_type(const Definition& ir, unsigned first, unsigned second) {
  return ir.argument(first)->getType() == ir.argument(second)->getType();
}

Value* compare(Definition& ir) {
  for (const auto& [name, predicate] : comparisons) {
    if (name == ir.signature.name) return ir.CreateFCmp(predicate, ir.argument(0), ir.argument(1));
  }
  return nullptr;
}

/// Looks at the bits, so that a test for NaN still works where a program promises to have none.
Value* classify(Definition& ir) {
  const std::string_view name = ir.signature.name;
  Value* bits = bits_of(ir, ir.argument(0));
  if (name == "signbit") return ir.CreateIsNeg(bits);
  const llvm::fltSemantics& format = ir.argument(0)->getType()->getScalarType()->getFltSemantics();
  const auto pattern = [&](const llvm::APFloat& number) {
    return llvm::ConstantInt::get(bits->getType(), number.bitcastToAPInt());
  };
  Value* size = ir.CreateAnd(bits, ir.CreateNot(pattern(llvm::APFloat::getZero(format, true))));
  Value* infinity = pattern(llvm::APFloat::getInf(format));
  if (name == "isnan") return ir.CreateICmpSGT(size, infinity);
  if (name == "isinf") return ir.CreateICmpEQ(size, infinity);
  Value* finite = ir.CreateICmpSLT(size, infinity);
  if (name == "isfinite") return finite;
  if (name != "isnormal") return nullptr;
  return ir.CreateAnd(
      finite, ir.CreateICmpSGE(size, pattern(llvm::APFloat::getSmallestNormalized(format))));
}

bool define_test(Definition& ir) {
  const bool binary = ir.takes("nn") && same_type(ir, 0, 1);
  if (!(binary || ir.takes("n")) || !ir.argument(0)->getType()->isFPOrFPVectorTy()) return false;
  Value* truth = binary ? compare(ir) : classify(ir);
  if (truth == nullptr) return false;
  if (!truth->getType()->isVectorTy()) return ir.finish(ir.CreateZExt(truth, ir.getInt32Ty()));
  return ir.finish(ir.CreateSExt(truth, bits_of(ir, ir.argument(0))->getType()));
}

bool define_any_or_all(Definition& ir, llvm::Instruction::BinaryOps combine) {
  if (!ir.takes("n") || !ir.argument(0)->getType()->isIntOrIntVectorTy()) return false;
  Value* combined = ir.component(ir.argument(0), 0);
  for (unsigned index = 1; index < ir.signature.parameters[0].width; ++index) {
    combined = ir.CreateBinOp(combine, combined, ir.component(ir.argument(0), index));
  }
  return ir.finish(ir.CreateZExt(ir.CreateIsNeg(combined), ir.getInt32Ty()));
}

bool define_selection(Definition& ir) {
  if (!ir.takes("nnn") || !same_type(ir, 0, 1)) return false;
  Value* first = bits_of(ir, ir.argument(0));
  Value* choice = bits_of(ir, ir.argument(2));
  if (choice->getType() != first->getType()) return false;
  if (ir.signature.name == "select") {
    Value* second =
        choice->getType()->isVectorTy() ? ir.CreateIsNeg(choice) : ir.CreateIsNotNull(choice);
    return ir.finish(ir.CreateSelect(second, ir.argument(1), ir.argument(0)));
  }
  Value* changes = ir.CreateAnd(ir.CreateXor(first, bits_of(ir, ir.argument(1))), choice);
  return ir.finish(ir.CreateBitCast(ir.CreateXor(first, changes), ir.argument(0)->getType()));
}

}  // namespace

bool define_relational(Definition& definition) {
  const std::string_view name = definition.signature.name;
  if (name == "any") return define_any_or_all(definition, llvm::Instruction::Or);
  if (name == "all") return define_any_or_all(definition, llvm::Instruction::And);
  if (name == "select" || name == "bitselect") return define_selection(definition);
  return (name.starts_with("is") || name == "signbit") && define_test(definition);
}

bool define_shuffle(Definition& definition) {
  Definition& ir = definition;
  const bool two_sources =
      ir.signature.name == "shuffle2" && ir.takes("nnn") && same_type(ir, 0, 1);
  if (!two_sources && !(ir.signature.name == "shuffle" && ir.takes("nn"))) return false;
  Type* source = ir.argument(0)->getType();
  Value* mask = bits_of(ir, ir.argument(two_sources ? 2 : 1));
  const unsigned choices = width_of(source);
  if (!source->isVectorTy() || !llvm::isPowerOf2_32(choices)) return false;

  Value* result = llvm::PoisonValue::get(mask->getType()->getWithNewType(source->getScalarType()));
  for (unsigned index = 0; index < width_of(mask->getType()); ++index) {
    Value* choice = ir.component(mask, index);
    Value* position = ir.CreateAnd(choice, choices - 1);
    Value* chosen = ir.CreateExtractElement(ir.argument(0), position);
    if (two_sources) {
      chosen = ir.CreateSelect(ir.CreateIsNotNull(ir.CreateAnd(choice, choices)),
                               ir.CreateExtractElement(ir.argument(1), position), chosen);
    }
    result = ir.with_component(result, index, chosen);
  }
  return ir.finish(result);
}

}  // namespace surefoot::builtins
