#include <CL/cl.h>
#include <LLVMSPIRVLib.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <sstream>

#include "compiler/builtins/builtins.hpp"
#include "compiler/frontend/spirv.hpp"
#include "platform/child_server.hpp"
#include "support/text.hpp"

namespace surefoot::compiler {
namespace {

/// The translator prints why it gives up, and then calls `exit`.
class ReportingBuffer final : public std::stringbuf {
  int sync() override {
    const std::string_view text = view();
    os::end_child_call(os::CallEnd::crashed, trimmed(text.substr(0, text.find(" [Src: "))));
  }
};

Error invalid_module(std::string_view reason) {
  return make_error(Fault::kernel, CL_BUILD_PROGRAM_FAILURE, "the SPIR-V module is not valid: {}",
                    trimmed(reason));
}

Result<void> verify_translation(const llvm::Module& module) {
  constexpr std::size_t longest_reason = 1000;
  std::string problems;
  llvm::raw_string_ostream stream(problems);
  if (!verifyModule(module, &stream)) return {};
  return invalid_module(std::string_view(problems).substr(0, longest_reason));
}

Result<std::unique_ptr<llvm::Module>> run_translator(const std::string& words,
                                                     llvm::LLVMContext& context) {
  SPIRV::TranslatorOpts options;
  options.enableAllExtensions();
  options.enableGenArgNameMD();
  options.setDesiredBIsRepresentation(SPIRV::BIsRepresentation::OpenCL20);
  std::istringstream input(words);
  llvm::Module* module = nullptr;
  std::string problem;
  ReportingBuffer reporting;
  std::streambuf* usual = std::cerr.rdbuf(&reporting);
  const bool is_read = llvm::readSpirv(context, options, input, module, problem);
  std::cerr.rdbuf(usual);
  if (!is_read) return invalid_module(problem);
  return std::unique_ptr<llvm::Module>(module);
}

/// Nothing has checked the types of the module's built-ins. Whatever they do to the linking of
/// those must happen here, and not in the worker.
Result<void> check_builtins(const llvm::Module& module) {
  const auto copy = CloneModule(module);
  SUREFOOT_TRY(builtins::link_builtins(*copy, os::host_target()));
  return verify_translation(*copy);
}

Result<void> adapt_translation(llvm::Module& module, const RewrittenSpirv& source) {
  if (!llvm::StringRef(module.getTargetTriple()).starts_with("spir64")) {
    return make_error(Fault::kernel, CL_BUILD_PROGRAM_FAILURE,
                      "the SPIR-V module's addressing model is not Physical64");
  }
  StripDebugInfo(module);
  fold_spirv_samplers(module);
  SUREFOOT_TRY(verify_translation(module));
  SUREFOOT_TRY(complete_spirv_kernels(module));
  copy_spirv_kernels(module, source.aliases);
  adopt_spirv_handles(module);
  expand_spirv_instructions(module);
  SUREFOOT_TRY(normalise_spirv(module));
  return check_builtins(module);
}

}  // namespace

ParsedUnit read_spirv(const SourceUnit& unit, const StandIn& /*stand_in*/,
                      llvm::LLVMContext& context) {
  const RewrittenSpirv source = rewrite_spirv(unit.spirv, context);
  auto module = run_translator(source.words, context);
  const Result<void> outcome = module ? adapt_translation(**module, source) : module.error();
  if (!outcome) return {nullptr, fmt::format("error: {}\n", outcome.error().message)};
  return {*std::move(module)};
}

}  // namespace surefoot::compiler
