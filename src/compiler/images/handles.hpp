#pragma once

#include <llvm/IR/Function.h>

#include <optional>

#include "hal/image.hpp"

// Images and samplers in the IR, from the front end until `bind_images` knows a launch's own.
namespace surefoot::compiler::images {

/// What Clang calls to make a sampler of its bits.
inline constexpr const char* sampler_initialiser_name = "__translate_sampler_initializer";

/// Replaces Clang's opaque types. An image becomes a pointer to global memory, so analyses take it
/// for a buffer. A sampler becomes an i32 of `CLK_` bits.
void lower_handle_types(llvm::Module& module);

/// Gives a function's body, name, uses and place among the kernels to a new one of another type.
/// The caller replaces the old one's parameters, and erases it.
llvm::Function& moved_to_type(llvm::Function& function, llvm::FunctionType* type);

void mark_image(llvm::Argument& parameter, const ImageParameter& image);
void mark_sampler(llvm::Argument& parameter);

/// These tell a parameter that was one from any other pointer or integer.
[[nodiscard]] std::optional<ImageParameter> as_image(const llvm::Argument& parameter);
[[nodiscard]] bool is_sampler(const llvm::Argument& parameter);

[[nodiscard]] std::uint32_t bits_of(const Sampler& sampler);
[[nodiscard]] Sampler sampler_of(std::uint32_t bits);

/// On the parameter of an instrumented kernel that holds `Perturbation::filler`. Reads whose result
/// is undefined then return that byte.
inline constexpr const char* filler_attribute = "sf.filler";

}  // namespace surefoot::compiler::images
