#include "compiler/frontend/front_end.hpp"

#include <CL/cl.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/Linker/Linker.h>

#include "compiler/builtins/builtins.hpp"
#include "compiler/frontend/arguments.hpp"
#include "compiler/frontend/clang.hpp"
#include "compiler/frontend/component_stores.hpp"
#include "compiler/frontend/kernels.hpp"
#include "compiler/frontend/limits.hpp"
#include "compiler/frontend/program_variables.hpp"
#include "compiler/images/handles.hpp"
#include "compiler/instrument/round_up.hpp"
#include "compiler/ptx/translate.hpp"
#include "compiler/workgroup/sub_groups.hpp"
#include "compiler/workgroup/work_item.hpp"
#include "source/build_options.hpp"
#include "source/spirv.hpp"
#include "source/strict_build.hpp"

namespace surefoot::compiler {
namespace {

struct Statuses {
  cl_int bad_options, failure;
};

Statuses statuses_of(BuildGoal goal) {
  if (goal == BuildGoal::compile) return {CL_INVALID_COMPILER_OPTIONS, CL_COMPILE_PROGRAM_FAILURE};
  if (goal == BuildGoal::link) return {CL_INVALID_LINKER_OPTIONS, CL_LINK_PROGRAM_FAILURE};
  return {CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE};
}

/// An error without a message is one that the log already explains.
Error failure(std::string message = {}) {
  return {Fault::kernel, CL_BUILD_PROGRAM_FAILURE, std::move(message)};
}

bool is_strict(const SourceUnit& unit) {
  return unit.options.find(strict::option) != std::string::npos;
}

std::uint64_t constant_bytes_in_use(const llvm::Module& module) {
  std::uint64_t bytes = 0;
  for (const llvm::GlobalVariable& variable : module.globals()) {
    if (variable.getAddressSpace() != constant_space || variable.use_empty()) continue;
    bytes += module.getDataLayout().getTypeAllocSize(variable.getValueType());
  }
  return bytes;
}

ParsedUnit parse(const SourceUnit& unit, const std::vector<std::string>& arguments,
                 llvm::LLVMContext& context) {
  ParsedUnit strict = run_clang(unit, arguments, GenericPointers::no, context);
  if (strict.module || is_strict(unit) || strict.log.find("address space") == std::string::npos)
    return strict;
  ParsedUnit lenient = run_clang(unit, arguments, GenericPointers::yes, context);
  if (!lenient.module) return strict;
  if (std::ranges::find(arguments, "-w") == arguments.end()) {
    const std::size_t error = strict.log.find("error: ");
    const std::size_t line = strict.log.rfind('\n', error) + 1;
    const std::size_t reason = error + std::string_view("error: ").size();
    lenient.log += fmt::format(
        "{}warning: not valid OpenCL C 1.2, so built with the generic address space: {}\n",
        strict.log.substr(line, error - line),
        strict.log.substr(reason, strict.log.find('\n', reason) - reason));
  }
  return lenient;
}

/// Needs a unit whose options are valid.
ParsedUnit parse_in_dialect(const SourceUnit& unit, const StandIn& stand_in,
                            llvm::LLVMContext& context) {
  std::vector<std::string> arguments = *clang_arguments(unit.options);
  if (stand_in.single_precision_constants) arguments.emplace_back("-cl-single-precision-constant");
  // `asm` is a keyword for some vendors, and for the others a name that programs may use.
  if (!stand_in.inline_ptx) {
    ParsedUnit parsed = parse(unit, arguments, context);
    if (parsed.module || parsed.log.find("'asm'") == std::string::npos) return parsed;
  }
  arguments.emplace_back("-Dasm=__asm__");
  return parse(unit, arguments, context);
}

/// Programs that find atomic extensions in a device's list use their types without `-cl-std`, since
/// some compilers default to OpenCL C 3.0.
ParsedUnit parse_as(const SourceUnit& unit, const StandIn& stand_in, llvm::LLVMContext& context) {
  ParsedUnit parsed = parse_in_dialect(unit, stand_in, context);
  if (parsed.module || is_strict(unit) || language_version(unit.options) ||
      parsed.log.find("unknown type name 'atomic_") == std::string::npos) {
    return parsed;
  }
  SourceUnit newer = unit;
  newer.options.insert(0, "-cl-std=CL3.0 ");
  return parse_in_dialect(newer, stand_in, context);
}

Result<void> link_into(llvm::Module& program, std::unique_ptr<llvm::Module> unit) {
  // Each unit that includes an inline function defines it.
  for (llvm::Module* module : {&program, unit.get()}) {
    for (llvm::Function& function : *module) {
      if (!function.isDeclaration() && function.hasExternalLinkage() &&
          (function.hasFnAttribute(llvm::Attribute::InlineHint) ||
           function.hasFnAttribute(llvm::Attribute::AlwaysInline))) {
        function.setLinkage(llvm::GlobalValue::WeakODRLinkage);
      }
    }
  }
  std::string problem;
  program.getContext().setDiagnosticHandlerCallBack(
      [](const llvm::DiagnosticInfo* info, void* text) {
        llvm::raw_string_ostream stream(*static_cast<std::string*>(text));
        llvm::DiagnosticPrinterRawOStream printer(stream);
        info->print(printer);
      },
      &problem);
  const bool failed = llvm::Linker::linkModules(program, std::move(unit));
  program.getContext().setDiagnosticHandlerCallBack(nullptr);
  if (failed) return failure(problem);
  return {};
}

Result<void> translate_into(Translation& result, const ProgramSource& source,
                            const Options& options, ModuleHook hook) {
  SUREFOOT_TRY(check_link_options(source.link_options));
  if (const unsigned width = source.stand_in.warp_width;
      width != 0 && (!std::has_single_bit(width) || width > max_lanes))
    return failure(fmt::format("the engine cannot stand in for warps of {} items", width));
  for (const SourceUnit& unit : source.units) {
    SUREFOOT_TRY(clang_arguments(unit.options));
    if (unit.is_spirv()) SUREFOOT_TRY(spirv::check_layout(unit.spirv));
    ParsedUnit parsed = unit.is_spirv()
                            ? read_spirv_within_limits(unit, *result.context)
                            : parse_within_limits(parse_as, unit, source.stand_in, *result.context);
    result.log += parsed.log;
    result.read_files |= parsed.read_files;
    if (!parsed.module) return failure();
    if (!unit.is_spirv()) narrow_component_stores(*parsed.module);
    if (result.module) {
      SUREFOOT_TRY(link_into(*result.module, std::move(parsed.module)));
    } else {
      result.module = std::move(parsed.module);
    }
  }
  if (!result.module) return failure("there is no source to build");
  if (source.goal == BuildGoal::compile) return {};
  SUREFOOT_TRY(check_data_size(*result.module));
  images::lower_handle_types(*result.module);
  set_warp_width(*result.module, source.stand_in.warp_width);
  choose_sub_group_sizes(*result.module, source.stand_in);
  if (source.stand_in.inline_ptx) ptx::translate(*result.module);
  if (source.stand_in.rounds_up) round_upwards(*result.module);
  result.constant_bytes = constant_bytes_in_use(*result.module);
  SUREFOOT_TRY(hook(*result.module));

  SUREFOOT_TRY(builtins::link_builtins(*result.module, options.target));
  auto kernels = describe_kernels(*result.module, options.target);
  SUREFOOT_TRY(kernels);
  SUREFOOT_TRY(check_inlined_size(*result.module, options));
  result.kernels = *std::move(kernels);
  auto variables = instantiate_program_variables(*result.module, options.target);
  SUREFOOT_TRY(variables);
  result.variables = *std::move(variables);
  const bool flush = lets_denormals_flush(source.link_options) ||
                     std::ranges::all_of(source.units, lets_denormals_flush, &SourceUnit::options);
  for (Kernel& kernel : result.kernels) kernel.flushes_denormals = flush;
  return {};
}

}  // namespace

Translation translate(const ProgramSource& source, const Options& options, ModuleHook hook) {
  Translation result;
  result.context = std::make_unique<llvm::LLVMContext>();
  result.context->setDiscardValueNames(!options.dump);
  if (const auto done = translate_into(result, source, options, hook); !done) {
    const Error& error = done.error();
    const Statuses statuses = statuses_of(source.goal);
    result.status =
        error.code == CL_INVALID_BUILD_OPTIONS ? statuses.bad_options : statuses.failure;
    if (!error.message.empty()) result.log += "error: " + error.message + "\n";
  }
  return result;
}

}  // namespace surefoot::compiler
