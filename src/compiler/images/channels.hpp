#pragma once

#include <llvm/IR/IRBuilder.h>

#include "compiler/images/builtins.hpp"
#include "compiler/options.hpp"

namespace surefoot::compiler::images {

/// Converts between the words of a pixel and its colour, by the specification's rules. In between
/// lie its channels: a vector of the floats or integers that the format stores, or one such number.
class Channels {
 public:
  Channels(llvm::IRBuilder<>& builder, ImageFormat format, const Target& target);

  [[nodiscard]] Numbers numbers() const { return numbers_; }

  llvm::Value* from_words(llvm::Value* words);
  llvm::Value* to_words(llvm::Value* channels);

  /// A colour has four components or one. If they are not of the format's `numbers`, the result is
  /// undefined, and here the bits are kept.
  llvm::Value* from_colour(llvm::Value* colour);
  llvm::Value* to_colour(llvm::Value* channels, llvm::Type* type);

 private:
  struct Field {
    unsigned word = 0;
    unsigned shift = 0;
    unsigned bits = 0;
    bool is_topmost = false;  ///< No other lies above it in its word.
  };

  /// A constant with a component for each field.
  llvm::Constant* integers(llvm::function_ref<std::int64_t(const Field&)> value_for);
  llvm::Constant* reals(llvm::function_ref<double(const Field&)> value_for);
  [[nodiscard]] std::int64_t lowest(const Field& field) const;
  [[nodiscard]] std::int64_t highest(const Field& field) const;
  [[nodiscard]] llvm::Type* channel_type() const;

  llvm::Value* normalise(llvm::Value* stored);
  llvm::Value* quantise(llvm::Value* channels);
  llvm::Value* decode_srgb(llvm::Value* stored, llvm::Value* normalised);

  llvm::IRBuilder<>& builder_;
  ImageFormat format_;
  const Target& target_;
  Numbers numbers_ = Numbers::real;
  bool is_signed_ = false;
  llvm::SmallVector<Field, 4> fields_;
};

/// These take a scalar for a vector of one.
llvm::Value* component(llvm::IRBuilder<>& builder, llvm::Value* value, unsigned index);
llvm::Value* join(llvm::IRBuilder<>& builder, llvm::ArrayRef<llvm::Value*> components);

}  // namespace surefoot::compiler::images
