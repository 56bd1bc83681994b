#pragma once

#include <memory>

namespace clang {
class ASTConsumer;
class CompilerInstance;
}  // namespace clang

namespace surefoot::compiler {

/// Clang declares a built-in only when it finds nothing else of that name, so one function of the
/// program's own would hide them all. The result passes everything on to `next`, and declares the
/// built-ins beside each such function, as a header would have. It sets `any` if there was one.
std::unique_ptr<clang::ASTConsumer> keep_builtins_visible(clang::CompilerInstance& clang,
                                                          std::unique_ptr<clang::ASTConsumer> next,
                                                          bool& any);

}  // namespace surefoot::compiler
