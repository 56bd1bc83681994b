#pragma once

#include <memory>
#include <string>
#include <vector>

#include "hal/program.hpp"

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace surefoot::compiler {

struct ParsedUnit {
  std::unique_ptr<llvm::Module> module;  ///< Null if there were errors.
  std::string log;
  bool read_files = false;
  bool overloads_builtins = false;  ///< Whether a function of its own has the name of a built-in.
};

/// Metadata of each kernel, with a string for each parameter: Parameter's fields of these names.
inline constexpr const char* element_types_metadata = "surefoot.element_type";
inline constexpr const char* element_sizes_metadata = "surefoot.element_size";
/// Like the element types, but a struct that is all numbers of one type has that type.
inline constexpr const char* component_types_metadata = "surefoot.component_type";

/// Whether a pointer without an address space may point into any of them, as in OpenCL C 2.0.
enum class GenericPointers : bool { no, yes };

ParsedUnit run_clang(const SourceUnit& unit, const std::vector<std::string>& arguments,
                     GenericPointers generic, llvm::LLVMContext& context);

}  // namespace surefoot::compiler
