#include "compiler/frontend/limits.hpp"

#include <CL/cl.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>

#include "compiler/frontend/kernels.hpp"
#include "compiler/pipeline.hpp"
#include "compiler/workgroup/work_item.hpp"
#include "platform/child_call.hpp"
#include "platform/machine.hpp"

namespace surefoot::compiler {
namespace {

/// Clang needs less than this for the longest kernel that the later passes accept.
constexpr std::uint64_t base_parse_memory = std::uint64_t{1} << 30;
/// For tables, whose syntax trees are much larger than their text.
constexpr std::uint64_t parse_memory_per_byte = 128;
constexpr std::uint64_t most_initialised_bytes = std::uint64_t{256} << 20;

/// "READ_FILES LOG_SIZE\n", the log, and the bitcode if there is a module.
std::string serialise(const ParsedUnit& parsed) {
  std::string bytes = fmt::format("{:d} {}\n{}", parsed.read_files, parsed.log.size(), parsed.log);
  llvm::raw_string_ostream stream(bytes);
  if (parsed.module) llvm::WriteBitcodeToFile(*parsed.module, stream, true);
  return bytes;
}

ParsedUnit deserialise(llvm::StringRef bytes, llvm::LLVMContext& context) {
  const auto [header, rest] = bytes.split('\n');
  std::size_t log_size = 0;
  header.drop_front(2).getAsInteger(10, log_size);
  ParsedUnit parsed{nullptr, rest.take_front(log_size).str(), header.starts_with('1')};
  if (rest.size() == log_size) return parsed;
  auto module = llvm::parseBitcodeFile({rest.drop_front(log_size), "program"}, context);
  if (module) {
    parsed.module = std::move(*module);
  } else {
    parsed.log += fmt::format("error: Clang made invalid IR: {}\n", toString(module.takeError()));
  }
  return parsed;
}

void report_llvm_failures_to_caller() {
  llvm::install_bad_alloc_error_handler(
      [](void*, const char*, bool) { os::end_child_call(os::CallEnd::out_of_memory); });
  llvm::install_fatal_error_handler(
      [](void*, const char* reason, bool) { os::end_child_call(os::CallEnd::crashed, reason); });
}

std::string why_it_failed(const os::CallOutcome& outcome) {
  if (outcome.end == os::CallEnd::out_of_stack) {
    return "the source passes the compiler's limit on depth: an expression, statement, type or "
           "macro nests too deeply for its stack (ulimit -s)";
  }
  if (outcome.end == os::CallEnd::out_of_memory) {
    return fmt::format(
        "the source passes the compiler's memory limit of {} MiB: look for macros that expand "
        "without bound, or a huge initialiser",
        outcome.memory_limit >> 20);
  }
  if (outcome.end == os::CallEnd::killed) return "the compiler was killed, perhaps for its memory";
  return "the compiler crashed on this source" + (outcome.text.empty() ? "" : ": " + outcome.text);
}

/// In instructions, if every call were inlined and nothing optimised.
std::uint64_t fully_inlined_size(const llvm::Function& function,
                                 llvm::DenseMap<const llvm::Function*, std::uint64_t>& known) {
  if (const auto found = known.find(&function); found != known.end()) return found->second;
  std::uint64_t size = function.getInstructionCount();
  for (const llvm::Instruction& instruction : instructions(function)) {
    if (const auto* call = dyn_cast<llvm::CallInst>(&instruction))
      size = llvm::SaturatingAdd(size, fully_inlined_size(*call->getCalledFunction(), known));
  }
  return known[&function] = size;
}

}  // namespace

ParsedUnit parse_within_limits(const SourceUnit& unit, llvm::LLVMContext& context,
                               llvm::function_ref<ParsedUnit()> parse) {
  static const std::uint64_t machines_share = os::usable_memory() / 2;
  const std::uint64_t memory =
      std::min(base_parse_memory + parse_memory_per_byte * unit.text.size(), machines_share);
  const auto body = [&] {
    report_llvm_failures_to_caller();
    return serialise(parse());
  };
  os::CallOutcome outcome = os::call_in_child(memory, body);
  // A signal from outside says nothing about the source.
  if (outcome.end == os::CallEnd::killed) outcome = os::call_in_child(memory, body);
  if (outcome.end == os::CallEnd::returned) return deserialise(outcome.text, context);
  // A user who may start no more processes can still build.
  if (outcome.end == os::CallEnd::not_started) return parse();
  return {nullptr, fmt::format("error: {}\n", why_it_failed(outcome))};
}

Result<void> check_data_size(const llvm::Module& module) {
  std::uint64_t bytes = 0;
  for (const llvm::GlobalVariable& variable : module.globals()) {
    if (!variable.hasInitializer() || variable.getAddressSpace() == local_space) continue;
    if (!variable.isConstant() && variable.getInitializer()->isNullValue()) continue;
    const std::uint64_t size = module.getDataLayout().getTypeAllocSize(variable.getValueType());
    bytes = llvm::SaturatingAdd(bytes, size);
    if (bytes <= most_initialised_bytes) continue;
    return make_error(Fault::kernel, CL_BUILD_PROGRAM_FAILURE,
                      "with '{}', the program's constants pass the compiler's limit of {} MiB",
                      variable.getName().str(), most_initialised_bytes >> 20);
  }
  return {};
}

Result<void> check_inlined_size(const llvm::Module& module, const Options& options) {
  llvm::DenseMap<const llvm::Function*, std::uint64_t> sizes;
  for (const llvm::Function& kernel : module) {
    if (kernel.getCallingConv() != llvm::CallingConv::SPIR_KERNEL ||
        fully_inlined_size(kernel, sizes) <= most_inlined_instructions)
      continue;
    const std::string name = kernel.getName().str();
    if (const auto inlined = try_inlining(isolate_kernel(module, name), options); !inlined)
      return inlined.error().during("kernel {} passes the compiler's limit on length", name);
  }
  return {};
}

}  // namespace surefoot::compiler
