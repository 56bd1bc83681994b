#include <cmath>

#include "compiler/builtins/builtins.hpp"
#include "compiler/builtins/definition.hpp"

// convert_<type><width>[_sat][_<rounding>]
namespace surefoot::builtins {
namespace {

using llvm::Type;
using llvm::Value;

enum class Rounding { usual, nearest, inward, up, down };

class Converter {
 public:
  Converter(Definition& definition, std::string_view suffixes)
      : ir_(definition),
        source_(definition.argument(0)),
        target_(definition.result_type()),
        from_signed_(is_signed(definition.signature.parameters[0].element)),
        to_signed_(!suffixes.starts_with('u')),
        saturates_(suffixes.find("_sat") != std::string_view::npos) {
    if (suffixes.ends_with("_rte")) rounding_ = Rounding::nearest;
    if (suffixes.ends_with("_rtz")) rounding_ = Rounding::inward;
    if (suffixes.ends_with("_rtp")) rounding_ = Rounding::up;
    if (suffixes.ends_with("_rtn")) rounding_ = Rounding::down;
  }

  Value* convert() {
    const bool to_real = target_->isFPOrFPVectorTy();
    // A float holds every half, and every integer within their range.
    Type* floats = target_->getWithNewType(ir_.getFloatTy());
    if (source_->getType()->getScalarType()->isHalfTy()) {
      source_ = ir_.CreateFPExt(source_, floats);
    } else if (target_->getScalarType()->isHalfTy() && source_->getType()->isIntOrIntVectorTy()) {
      source_ =
          from_signed_ ? ir_.CreateSIToFP(source_, floats) : ir_.CreateUIToFP(source_, floats);
    }
    if (source_->getType()->isFPOrFPVectorTy()) return to_real ? real_to_real() : real_to_integer();
    return to_real ? integer_to_real() : integer_to_integer();
  }

 private:
  static unsigned bits(const Type* type) { return type->getScalarSizeInBits(); }

  /// The first power of two that an integer type cannot hold, as a number of type `real`.
  static Value* end_of_range(const Type* integer, bool is_signed, Type* real) {
    return llvm::ConstantFP::get(real, std::ldexp(1.0, bits(integer) - (is_signed ? 1 : 0)));
  }

  [[nodiscard]] bool is_directed() const {
    return rounding_ != Rounding::usual && rounding_ != Rounding::nearest;
  }

  Value* integer_to_integer() {
    Value* value = source_;
    Type* type = value->getType();
    const unsigned room = bits(target_) - (to_signed_ ? 1 : 0);
    if (saturates_ && from_signed_ && (!to_signed_ || bits(target_) < bits(type))) {
      const std::int64_t lowest = to_signed_ ? -(std::int64_t{1} << room) : 0;
      value = ir_.CreateBinaryIntrinsic(llvm::Intrinsic::smax, value,
                                        llvm::ConstantInt::getSigned(type, lowest));
    }
    if (saturates_ && room < bits(type) - (from_signed_ ? 1 : 0)) {
      value = ir_.CreateBinaryIntrinsic(
          from_signed_ ? llvm::Intrinsic::smin : llvm::Intrinsic::umin, value,
          llvm::ConstantInt::get(type, (std::uint64_t{1} << room) - 1));
    }
    return ir_.CreateIntCast(value, target_, from_signed_);
  }

  Value* truncated(Value* real, Type* integer, bool is_signed) {
    return is_signed ? ir_.CreateFPToSI(real, integer) : ir_.CreateFPToUI(real, integer);
  }

  /// Out of range, the result is some value but not poison. The caller must replace it.
  Value* truncated_in_range(Value* real, Type* integer, bool is_signed) {
    auto* conversion = llvm::cast<llvm::Instruction>(truncated(real, integer, is_signed));
    conversion->setMetadata(saturated_metadata, llvm::MDNode::get(ir_.getContext(), {}));
    return ir_.CreateFreeze(conversion);
  }

  Value* rounded_to_whole() {
    switch (rounding_) {
      case Rounding::nearest:
        return ir_.CreateUnaryIntrinsic(llvm::Intrinsic::rint, source_);
      case Rounding::up:
        return ir_.CreateUnaryIntrinsic(llvm::Intrinsic::ceil, source_);
      case Rounding::down:
        return ir_.CreateUnaryIntrinsic(llvm::Intrinsic::floor, source_);
      default:
        return source_;
    }
  }

  /// LLVM's own saturating conversions would be done one lane at a time.
  Value* real_to_integer() {
    Value* real = rounded_to_whole();
    if (!saturates_) return truncated(real, target_, to_signed_);
    Value* result = truncated_in_range(real, target_, to_signed_);
    Value* end = end_of_range(target_, to_signed_, real->getType());
    Value* start = to_signed_ ? ir_.CreateFNeg(end) : llvm::ConstantFP::get(real->getType(), 0);
    const llvm::APInt highest = to_signed_ ? llvm::APInt::getSignedMaxValue(bits(target_))
                                           : llvm::APInt::getMaxValue(bits(target_));
    result = ir_.CreateSelect(ir_.CreateFCmpOGE(real, end),
                              llvm::ConstantInt::get(target_, highest), result);
    result = ir_.CreateSelect(ir_.CreateFCmpOLE(real, start),
                              llvm::ConstantInt::get(target_, ~highest), result);
    return ir_.CreateSelect(ir_.CreateFCmpUNO(real, real), llvm::ConstantInt::get(target_, 0),
                            result);
  }

  /// Moves the nearest number to its neighbour if it lies on the wrong side of the source.
  Value* redirected(Value* nearest, Value* too_high, Value* too_low) {
    Type* integer = target_->getWithNewType(ir_.getIntNTy(bits(target_)));
    Value* pattern = ir_.CreateBitCast(nearest, integer);
    Value* negative = ir_.CreateIsNeg(pattern);
    Value* inward = llvm::ConstantInt::getSigned(integer, -1);
    Value* outward = llvm::ConstantInt::get(integer, 1);
    Value* wrong = ir_.CreateSelect(negative, too_low, too_high);
    Value* step = inward;
    if (rounding_ == Rounding::up) {
      wrong = too_low;
      step = ir_.CreateSelect(negative, inward, outward);
    } else if (rounding_ == Rounding::down) {
      wrong = too_high;
      step = ir_.CreateSelect(negative, outward, inward);
    }
    return ir_.CreateBitCast(ir_.CreateSelect(wrong, ir_.CreateAdd(pattern, step), pattern),
                             target_);
  }

  Value* integer_to_real() {
    Value* nearest =
        from_signed_ ? ir_.CreateSIToFP(source_, target_) : ir_.CreateUIToFP(source_, target_);
    Type* integer = source_->getType();
    if (!is_directed() || bits(integer) < bits(target_)) return nearest;
    Value* beyond = ir_.CreateFCmpOGE(nearest, end_of_range(integer, from_signed_, target_));
    Value* back = truncated(nearest, integer, from_signed_);
    const auto less = from_signed_ ? llvm::CmpInst::ICMP_SLT : llvm::CmpInst::ICMP_ULT;
    return redirected(nearest, ir_.CreateOr(beyond, ir_.CreateICmp(less, source_, back)),
                      ir_.CreateAnd(ir_.CreateNot(beyond), ir_.CreateICmp(less, back, source_)));
  }

  Value* real_to_real() {
    Value* nearest = ir_.CreateFPCast(source_, target_);
    if (!is_directed() || bits(source_->getType()) <= bits(target_)) return nearest;
    Value* back = ir_.CreateFPExt(nearest, source_->getType());
    return redirected(nearest, ir_.CreateFCmpOGT(back, source_), ir_.CreateFCmpOLT(back, source_));
  }

  Definition& ir_;
  Value* source_;
  Type* target_;
  bool from_signed_;
  bool to_signed_;
  bool saturates_;
  Rounding rounding_ = Rounding::usual;
};

/// Whether `name` is a type's name and width, and then only suffixes of a conversion.
bool is_conversion(std::string_view name, const Type* result) {
  const unsigned bits = result->getScalarSizeInBits();
  if (result->isIntOrIntVectorTy()) {
    take_prefix(name, "u");
    if (!take_prefix(name, bits == 8    ? "char"
                           : bits == 16 ? "short"
                           : bits == 32 ? "int"
                                        : "long")) {
      return false;
    }
  } else if (!result->isFPOrFPVectorTy() || !take_prefix(name, bits == 16   ? "half"
                                                               : bits == 32 ? "float"
                                                                            : "double")) {
    return false;
  }
  if (result->isVectorTy() && !take_prefix(name, std::to_string(width_of(result)))) return false;
  take_prefix(name, "_sat");
  return name.empty() || name == "_rte" || name == "_rtz" || name == "_rtp" || name == "_rtn";
}

}  // namespace

bool define_conversion(Definition& definition) {
  std::string_view name = definition.signature.name;
  return take_prefix(name, "convert_") && is_conversion(name, definition.result_type()) &&
         definition.takes("n") &&
         definition.signature.parameters[0].width == width_of(definition.result_type()) &&
         definition.finish(Converter(definition, name).convert());
}

}  // namespace surefoot::builtins
