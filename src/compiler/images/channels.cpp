#include "compiler/images/channels.hpp"

#include <CL/cl.h>
#include <llvm/IR/Module.h>

#include <array>
#include <cmath>

#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler::images {

using namespace llvm;

namespace {

/// The widths of the channels that a type packs into one number, from its high end.
SmallVector<unsigned, 4> packed_widths(cl_channel_type type) {
  if (type == CL_UNORM_SHORT_565) return {5, 6, 5};
  if (type == CL_UNORM_SHORT_555) return {5, 5, 5};
  if (type == CL_UNORM_INT_101010) return {10, 10, 10};
  if (type == CL_UNORM_INT_101010_2) return {10, 10, 10, 2};
  return {};
}

/// The components of a colour that a channel gives. A write takes the first of them.
std::string_view components_of(const char& channel) {
  if (channel == 'i') return "rgba";
  if (channel == 'l') return "rgb";
  return channel == 'd' ? "r" : std::string_view(&channel, 1);
}

unsigned index_of(char component) {
  return std::string_view("rgba").find(component);
}

/// Floats in their place. Any other type stays.
Type* without_halves(Type* type) {
  if (!type->getScalarType()->isHalfTy()) return type;
  return type->getWithNewType(Type::getFloatTy(type->getContext()));
}

GlobalVariable* srgb_table(Module& module) {
  constexpr const char* name = "sf.srgb";
  if (GlobalVariable* known = module.getNamedGlobal(name)) return known;
  std::array<float, 256> linear{};
  for (std::size_t code = 0; code < linear.size(); ++code) {
    const double value = static_cast<double>(code) / 255;
    linear[code] = static_cast<float>(value <= 0.04045 ? value / 12.92
                                                       : std::pow((value + 0.055) / 1.055, 2.4));
  }
  Constant* table = ConstantDataArray::get(module.getContext(), linear);
  return new GlobalVariable(module, table->getType(), true, GlobalValue::PrivateLinkage, table,
                            name, nullptr, GlobalValue::NotThreadLocal, constant_space);
}

}  // namespace

Value* component(IRBuilder<>& builder, Value* value, unsigned index) {
  return value->getType()->isVectorTy() ? builder.CreateExtractElement(value, index) : value;
}

Value* join(IRBuilder<>& builder, ArrayRef<Value*> components) {
  if (components.size() == 1) return components.front();
  Value* whole =
      PoisonValue::get(FixedVectorType::get(components.front()->getType(), components.size()));
  for (const auto [index, value] : enumerate(components))
    whole = builder.CreateInsertElement(whole, value, index);
  return whole;
}

Channels::Channels(IRBuilder<>& builder, ImageFormat format, const Target& target)
    : builder_(builder), format_(format), target_(target) {
  if (is_contained({CL_SIGNED_INT8, CL_SIGNED_INT16, CL_SIGNED_INT32}, format.type))
    numbers_ = Numbers::signed_integer;
  if (is_contained({CL_UNSIGNED_INT8, CL_UNSIGNED_INT16, CL_UNSIGNED_INT32}, format.type))
    numbers_ = Numbers::unsigned_integer;
  is_signed_ = numbers_ == Numbers::signed_integer ||
               is_contained({CL_SNORM_INT8, CL_SNORM_INT16}, format.type);

  const unsigned pixel_bits = 8 * format.pixel_size();
  const auto add = [&](unsigned start, unsigned bits) {
    fields_.push_back(
        {start / 32, start % 32, bits, start % 32 + bits == std::min(pixel_bits, 32U)});
  };
  const auto widths = packed_widths(format.type);
  unsigned start = 0;
  for (const unsigned bits : widths) start += bits;
  for (const unsigned bits : widths) add(start -= bits, bits);
  if (!widths.empty()) return;
  const unsigned bits = pixel_bits / format.channels().size();
  for (; start < pixel_bits; start += bits) add(start, bits);
}

Constant* Channels::integers(function_ref<std::int64_t(const Field&)> value_for) {
  SmallVector<Value*, 4> values;
  for (const Field& field : fields_) values.push_back(builder_.getInt32(value_for(field)));
  return cast<Constant>(join(builder_, values));
}

Constant* Channels::reals(function_ref<double(const Field&)> value_for) {
  SmallVector<Value*, 4> values;
  for (const Field& field : fields_)
    values.push_back(ConstantFP::get(builder_.getFloatTy(), value_for(field)));
  return cast<Constant>(join(builder_, values));
}

std::int64_t Channels::lowest(const Field& field) const {
  return is_signed_ ? minIntN(field.bits) : 0;
}

std::int64_t Channels::highest(const Field& field) const {
  return maxIntN(is_signed_ ? field.bits : field.bits + 1);
}

Type* Channels::channel_type() const {
  return numbers_ == Numbers::real ? builder_.getFloatTy() : builder_.getInt32Ty();
}

/// The quotient is correctly rounded, so kernels that scale it back get the integer again. With FMA
/// a reciprocal in two parts is enough for that.
Value* Channels::normalise(Value* stored) {
  const auto divisor = [&](const Field& field) { return static_cast<double>(highest(field)); };
  const auto head = [&](const Field& field) { return static_cast<float>(1 / divisor(field)); };
  Type* type = stored->getType()->getWithNewType(builder_.getFloatTy());
  if (is_signed_) {
    stored = builder_.CreateBinaryIntrinsic(
        Intrinsic::smax, stored, integers([&](const Field& field) { return -highest(field); }));
  }
  Value* real = builder_.CreateSIToFP(stored, type);
  if (!target_.fma) return builder_.CreateFDiv(real, reals(divisor));
  Value* tail = builder_.CreateFMul(
      real, reals([&](const Field& field) { return 1 / divisor(field) - head(field); }));
  return builder_.CreateIntrinsic(type, Intrinsic::fma, {real, reals(head), tail});
}

/// Saturates, and rounds to the nearest even. A NaN becomes zero.
Value* Channels::quantise(Value* channels) {
  Type* type = channels->getType();
  Constant* low = reals([&](const Field& field) { return static_cast<double>(lowest(field)); });
  Constant* high = reals([&](const Field& field) { return static_cast<double>(highest(field)); });
  Value* scaled = builder_.CreateFMul(channels, high);
  if (is_signed_) {
    scaled = builder_.CreateSelect(builder_.CreateFCmpORD(scaled, scaled), scaled,
                                   Constant::getNullValue(type));
  }
  scaled = builder_.CreateSelect(builder_.CreateFCmpOGT(scaled, low), scaled, low);
  scaled = builder_.CreateSelect(builder_.CreateFCmpOLT(scaled, high), scaled, high);
  // The low bits of this sum are the integer.
  return builder_.CreateBitCast(builder_.CreateFAdd(scaled, ConstantFP::get(type, 0x1.8p23)),
                                type->getWithNewType(builder_.getInt32Ty()));
}

Value* Channels::decode_srgb(Value* stored, Value* normalised) {
  GlobalVariable* table = srgb_table(*builder_.GetInsertBlock()->getModule());
  Type* real = builder_.getFloatTy();
  for (const auto [index, channel] : enumerate(format_.channels())) {
    if (channel == 'a') continue;
    Value* entry = builder_.CreateInBoundsGEP(real, table, component(builder_, stored, index));
    normalised = builder_.CreateInsertElement(normalised, builder_.CreateLoad(real, entry), index);
  }
  return normalised;
}

Value* Channels::from_words(Value* words) {
  SmallVector<Value*, 4> holders;
  for (const Field& field : fields_) holders.push_back(component(builder_, words, field.word));
  Value* stored = join(builder_, holders);
  if (is_signed_) {
    stored = builder_.CreateAShr(
        builder_.CreateShl(stored, integers([](const Field& f) { return 32 - f.shift - f.bits; })),
        integers([](const Field& field) { return 32 - field.bits; }));
  } else {
    stored = builder_.CreateAnd(
        builder_.CreateLShr(stored, integers([](const Field& field) { return field.shift; })),
        integers([&](const Field& field) { return field.is_topmost ? -1 : highest(field); }));
  }
  const auto shaped = [&](Type* scalar) { return stored->getType()->getWithNewType(scalar); };
  if (numbers_ != Numbers::real) return stored;
  if (format_.type == CL_FLOAT) return builder_.CreateBitCast(stored, shaped(channel_type()));
  if (format_.type == CL_HALF_FLOAT) {
    Value* bits = builder_.CreateTrunc(stored, shaped(builder_.getInt16Ty()));
    return builder_.CreateFPExt(builder_.CreateBitCast(bits, shaped(builder_.getHalfTy())),
                                shaped(channel_type()));
  }
  return format_.is_srgb() ? decode_srgb(stored, normalise(stored)) : normalise(stored);
}

Value* Channels::to_words(Value* channels) {
  const auto shaped = [&](Type* scalar) { return channels->getType()->getWithNewType(scalar); };
  Type* words = shaped(builder_.getInt32Ty());
  Constant* high = integers([&](const Field& field) { return highest(field); });
  Value* stored = nullptr;
  if (numbers_ == Numbers::unsigned_integer) {
    stored = builder_.CreateBinaryIntrinsic(Intrinsic::umin, channels, high);
  } else if (numbers_ == Numbers::signed_integer) {
    stored = builder_.CreateBinaryIntrinsic(
        Intrinsic::smax, builder_.CreateBinaryIntrinsic(Intrinsic::smin, channels, high),
        integers([&](const Field& field) { return lowest(field); }));
  } else if (format_.type == CL_FLOAT) {
    stored = builder_.CreateBitCast(channels, words);
  } else if (format_.type == CL_HALF_FLOAT) {
    Value* halves = builder_.CreateFPTrunc(channels, shaped(builder_.getHalfTy()));
    stored =
        builder_.CreateZExt(builder_.CreateBitCast(halves, shaped(builder_.getInt16Ty())), words);
  } else {
    stored = quantise(channels);
  }
  stored = builder_.CreateAnd(stored, integers([](const Field& field) -> std::int64_t {
                                return field.is_topmost ? -1 : maxIntN(field.bits + 1);
                              }));
  stored = builder_.CreateShl(stored, integers([](const Field& field) { return field.shift; }));
  SmallVector<Value*, 4> packed((format_.pixel_size() + 3) / 4, builder_.getInt32(0));
  for (const auto [index, field] : enumerate(fields_))
    packed[field.word] = builder_.CreateOr(component(builder_, stored, index), packed[field.word]);
  return join(builder_, packed);
}

Value* Channels::from_colour(Value* colour) {
  colour = builder_.CreateFPExt(colour, without_halves(colour->getType()));
  colour = builder_.CreateBitCast(colour, colour->getType()->getWithNewType(channel_type()));
  SmallVector<Value*, 4> channels;
  for (const char& channel : format_.channels())
    channels.push_back(component(builder_, colour, index_of(components_of(channel).front())));
  return join(builder_, channels);
}

Value* Channels::to_colour(Value* channels, Type* type) {
  SmallVector<Value*, 4> colour(3, Constant::getNullValue(channel_type()));
  colour.push_back(numbers_ == Numbers::real ? ConstantFP::get(channel_type(), 1)
                                             : builder_.getInt32(1));
  for (const auto [index, channel] : enumerate(format_.channels())) {
    for (const char given : components_of(channel))
      colour[index_of(given)] = component(builder_, channels, index);
  }
  Value* whole = type->isVectorTy() ? join(builder_, colour) : colour.front();
  return builder_.CreateFPTrunc(builder_.CreateBitCast(whole, without_halves(type)), type);
}

}  // namespace surefoot::compiler::images
