#pragma once

#include <vector>

#include "compiler/facts/points_to.hpp"
#include "hal/program_facts.hpp"

namespace surefoot::compiler::facts {

/// The type that one of clang.hpp's lists gives a parameter, such as "uint4".
[[nodiscard]] ElementType declared_element(const llvm::Argument& parameter, const char* list);

/// Whether an access agrees with the type. A store of a vector of three also writes padding.
[[nodiscard]] bool accesses_as(const llvm::Instruction& instruction, const MemoryAccess& access,
                               const ElementType& element);

/// For each parameter, the type that it is declared and used with. A pointer to `char` or `void`
/// has the one type that it is used with.
[[nodiscard]] std::vector<ElementType> infer_elements(llvm::Function& kernel,
                                                      const PointsTo& points_to);

}  // namespace surefoot::compiler::facts
