#include "compiler/frontend/limits.hpp"

#include <CL/cl.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>

#include "compiler/compiler_process.hpp"
#include "compiler/frontend/kernels.hpp"
#include "compiler/frontend/spirv.hpp"
#include "compiler/message.hpp"
#include "compiler/pipeline.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {
namespace {

/// Clang needs less than this for the longest kernel that the later passes accept.
constexpr std::uint64_t base_parse_memory = std::uint64_t{1} << 30;
/// For tables, whose syntax trees are much larger than their text.
constexpr std::uint64_t parse_memory_per_byte = 128;
constexpr std::chrono::minutes parse_time{10};
/// A malformed module can keep the translator in a loop.
constexpr std::chrono::seconds spirv_time_per_mebibyte{20};
constexpr std::uint64_t most_initialised_bytes = std::uint64_t{256} << 20;

std::string answer_parse(std::string_view request) {
  Parser parse = nullptr;
  SourceUnit unit;
  StandIn stand_in;
  bool discards_names = false;
  unpack(request, parse, unit, stand_in, discards_names);
  llvm::LLVMContext context;
  context.setDiscardValueNames(discards_names);
  const ParsedUnit parsed = parse(unit, stand_in, context);
  std::string bitcode;
  llvm::raw_string_ostream stream(bitcode);
  if (parsed.module) llvm::WriteBitcodeToFile(*parsed.module, stream, true);
  return pack(parsed.read_files, parsed.log, bitcode);
}

ParsedUnit parsed_from(std::string_view reply, llvm::LLVMContext& context) {
  ParsedUnit parsed;
  std::string bitcode;
  unpack(reply, parsed.read_files, parsed.log, bitcode);
  if (bitcode.empty()) return parsed;
  auto module = llvm::parseBitcodeFile({bitcode, "program"}, context);
  if (module) {
    parsed.module = std::move(*module);
  } else {
    parsed.log +=
        fmt::format("error: the front end made invalid IR: {}\n", toString(module.takeError()));
  }
  return parsed;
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
  if (outcome.end == os::CallEnd::out_of_time)
    return fmt::format("the source passes the compiler's limit of {} minutes", parse_time.count());
  if (outcome.end == os::CallEnd::killed) return "the compiler was killed, perhaps for its memory";
  return "the compiler crashed on this source" + (outcome.text.empty() ? "" : ": " + outcome.text);
}

std::string why_spirv_failed(const os::CallOutcome& outcome) {
  if (outcome.end == os::CallEnd::killed) return why_it_failed(outcome);
  const bool is_limit =
      outcome.end == os::CallEnd::out_of_time || outcome.end == os::CallEnd::out_of_memory;
  if (is_limit) {
    return fmt::format("the SPIR-V module is not valid, or passes the translator's limit on {}",
                       outcome.end == os::CallEnd::out_of_time ? "time" : "memory");
  }
  return "the SPIR-V module is not valid, or not supported: " +
         (outcome.text.empty() ? "the translator crashed on it" : outcome.text);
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

ParsedUnit parse_within_limits(Parser parse, const SourceUnit& unit, const StandIn& stand_in,
                               llvm::LLVMContext& context) {
  const auto outcome = call_compiler_process(
      answer_parse, pack(parse, unit, stand_in, context.shouldDiscardValueNames()),
      {base_parse_memory + parse_memory_per_byte * unit.text.size(), parse_time});
  // A user who may start no more processes can still build.
  if (!outcome) return parse(unit, stand_in, context);
  if (outcome->end == os::CallEnd::returned) return parsed_from(outcome->text, context);
  return {nullptr, fmt::format("error: {}\n", why_it_failed(*outcome))};
}

ParsedUnit read_spirv_within_limits(const SourceUnit& unit, llvm::LLVMContext& context) {
  const std::size_t size = unit.spirv.size();
  const auto outcome = call_compiler_process(
      answer_parse, pack(Parser{read_spirv}, unit, StandIn(), context.shouldDiscardValueNames()),
      {base_parse_memory + parse_memory_per_byte * size,
       spirv_time_per_mebibyte * (1 + (size >> 20))},
      {}, Reuse::forbidden);
  if (!outcome) return {nullptr, "error: no process can be started to translate SPIR-V\n"};
  if (outcome->end == os::CallEnd::returned) return parsed_from(outcome->text, context);
  return {nullptr, fmt::format("error: {}\n", why_spirv_failed(*outcome))};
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
