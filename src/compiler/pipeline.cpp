#include "compiler/pipeline.hpp"

#include <CL/cl.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/CrashRecoveryContext.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <array>
#include <span>

#include "compiler/codegen/target.hpp"
#include "compiler/images/passes.hpp"
#include "compiler/llvm_lock.hpp"
#include "compiler/message.hpp"
#include "compiler/vectorise/passes.hpp"
#include "support/log.hpp"

namespace surefoot::compiler {
namespace {

enum class When { always, vectorising, dumping };

struct Pass {
  std::string_view name;
  Result<void> (*run)(llvm::Module&, Compilation&);
  When when = When::always;
};

Result<void> try_merging_groups(llvm::Module& module, Compilation& compilation);

constexpr std::array passes{
    Pass{"retarget", retarget},
    Pass{"guard-division", guard_division},  // Before LLVM can assume that no divisor is zero.
    Pass{"guard-conversions", guard_conversions},
    Pass{"plan-sub-groups", plan_sub_groups},
    Pass{"inline", inline_calls},  // What follows must see every barrier and every id.
    Pass{"sub-groups", lower_sub_groups},
    Pass{"lock-step", insert_lock_step},  // While branches and accesses are those of the source.
    Pass{"bind-images", bind_images},     // Only now does each call name its image and its sampler.
    Pass{"merge-groups", try_merging_groups},
    Pass{"form-item", form_item},
    Pass{"address-spaces", infer_address_spaces},
    Pass{"simplify", simplify},
    Pass{"sink-stores", sink_stores},
    Pass{"choose-axis", choose_axis},
    Pass{"uniform-private", find_uniform_private},
    Pass{"choose-lanes", choose_lanes},
    Pass{"fit-warps", fit_waves_to_warps},
    Pass{"split-vectors", split_vectors, When::vectorising},
    Pass{"private", lay_out_private, When::vectorising},
    Pass{"align-counters", align_counters, When::vectorising},
    Pass{"waterfall", add_waterfall_loops, When::vectorising},
    Pass{"flatten", flatten_loops, When::vectorising},
    Pass{"unroll-rows", unroll_rows, When::vectorising},
    Pass{"join-fields", join_fields, When::vectorising},  // Private fields are apart by now.
    Pass{"pack-words", pack_words, When::vectorising},
    Pass{"all-lanes", add_all_lanes_path, When::vectorising},
    Pass{"order-barriers", order_barriers, When::vectorising},
    Pass{"uniformity", show_uniformity, When::dumping},
    Pass{"linearise", linearise, When::vectorising},
    Pass{"strides", show_strides, When::dumping},
    Pass{"widen", widen, When::vectorising},
    Pass{"lower-pixels", lower_pixel_accesses},
    Pass{"form-group", form_group},              // The same for waves of one lane and of many.
    Pass{"local-atomics", relax_local_atomics},  // Only now do items not run side by side.
    Pass{"form-entry", form_entry},
    Pass{"optimise", optimise},
    Pass{"order-volatile", order_volatile_accesses},  // It would hold the optimiser back.
    Pass{"expand-atomics", expand_atomics},
    Pass{"dot-products", form_dot_products, When::vectorising},
    Pass{"unmask-stores", unmask_stores, When::vectorising},
    Pass{"promote-halves", promote_halves},
    Pass{"promote-masks", promote_masks, When::vectorising},
};

/// Runs the passes from `first` to `last`, for what they find.
Result<void> run_some(decltype(Pass::run) first, decltype(Pass::run) last, llvm::Module& module,
                      Compilation& compilation) {
  const std::span some(std::ranges::find(passes, first, &Pass::run),
                       std::ranges::find(passes, last, &Pass::run) + 1);
  for (const Pass& pass : some) SUREFOOT_TRY(pass.run(module, compilation));
  return {};
}

Result<void> try_merging_groups(llvm::Module& module, Compilation& compilation) {
  merge_groups(module, compilation, [](llvm::Module& copy, Compilation& trial) {
    return run_some(form_item, choose_lanes, copy, trial);
  });
  return {};
}

Error internal_error(std::string message) {
  return {Fault::internal, CL_OUT_OF_RESOURCES, std::move(message)};
}

std::string text_of(const llvm::Module& module) {
  std::string text;
  llvm::raw_string_ostream(text) << module;
  return text;
}

Result<void> verify(const llvm::Module& module) {
  std::string problems;
  llvm::raw_string_ostream stream(problems);
  if (verifyModule(module, &stream)) return internal_error("invalid IR: " + problems);
  return {};
}

Result<void> run_verified(const Pass& pass, llvm::Module& module, Compilation& compilation) {
  const std::uint64_t start = now_ns();
  SUREFOOT_TRY(pass.run(module, compilation));
  log(LogLevel::debug, "pass {}: {} us, {} instructions", pass.name, (now_ns() - start) / 1000,
      module.getInstructionCount());
  if (compilation.options.dump) compilation.options.dump(pass.name, text_of(module));
  return verify(module);
}

Result<ObjectCode> run_passes(const std::string& bitcode, Compilation& compilation) {
  const Options& options = compilation.options;
  llvm::LLVMContext context;
  context.setDiscardValueNames(!options.dump);
  auto parsed = llvm::parseBitcodeFile(llvm::MemoryBufferRef(bitcode, "kernel"), context);
  if (!parsed) return internal_error(toString(parsed.takeError()));
  llvm::Module& module = **parsed;
  if (options.dump) options.dump("front-end", text_of(module));
  for (const Pass& pass : passes) {
    if (pass.when != When::always && compilation.shape.lanes == 1) continue;
    if (pass.when == When::dumping && !options.dump) continue;
    if (const auto ran = run_verified(pass, module, compilation); !ran) {
      return ran.error().fault == Fault::internal ? ran.error().during("pass {}", pass.name)
                                                  : ran.error();
    }
  }
  if (options.dump) {
    const auto assembly = generate_code(*CloneModule(module), options.target, Output::assembly);
    if (assembly) options.dump("assembly", *assembly);
  }
  const std::uint64_t start = now_ns();
  auto elf = generate_code(module, options.target, Output::object);
  SUREFOOT_TRY(elf);
  log(LogLevel::debug, "code generation: {} us, {} bytes", (now_ns() - start) / 1000, elf->size());
  return ObjectCode{compilation.shape, compilation.summary(), *std::move(elf)};
}

Result<void> run_up_to(decltype(Pass::run) last, const std::string& bitcode,
                       Compilation& compilation) {
  llvm::LLVMContext context;
  auto module = llvm::parseBitcodeFile(llvm::MemoryBufferRef(bitcode, "kernel"), context);
  if (!module) return internal_error(toString(module.takeError()));
  return run_some(passes.front().run, last, **module, compilation);
}

/// The pass that should have made the function that `pass` works on, if it has not.
std::string_view missing_pass(const Pass& pass, const llvm::Function& function) {
  const auto follows = [&](auto earlier) {
    return &pass > std::ranges::find(passes, earlier, &Pass::run);
  };
  if (follows(form_entry)) return function.getName() == entry_name ? "" : "form-entry";
  if (follows(form_group)) return function.getName() == "sf.group" ? "" : "form-group";
  return !follows(form_item) || function.getName() == "sf.item" ? "" : "form-item";
}

/// A crash abandons the attempt's LLVM context, which nothing else uses.
Result<ObjectCode> attempt_here(const std::string& bitcode, Compilation compilation) {
  const auto compiling = lock_llvm();
  Result<ObjectCode> result = internal_error("the compiler crashed");
  llvm::CrashRecoveryContext::Enable();
  llvm::CrashRecoveryContext().RunSafely([&] { result = run_passes(bitcode, compilation); });
  llvm::CrashRecoveryContext::Disable();  // A crash in a kernel must end the process.
  return result;
}

std::string answer_attempt(std::string_view request) {
  std::string bitcode;
  Options options;
  Compilation compilation{options};
  unpack(request, bitcode, compilation.facts, options.target, options.lanes);
  const Result<ObjectCode> object = run_passes(bitcode, compilation);
  if (object) return pack(true, object->shape, object->summary, object->elf);
  return pack(false, object.error().fault, object.error().code, object.error().message);
}

Result<ObjectCode> object_from(std::string_view reply) {
  bool is_compiled = false;
  take_from(reply, is_compiled);
  if (is_compiled) {
    ObjectCode object;
    unpack(reply, object.shape, object.summary, object.elf);
    return object;
  }
  Error error;
  unpack(reply, error.fault, error.code, error.message);
  return error;
}

Result<ObjectCode> attempt(const std::string& bitcode, const LaunchFacts& facts,
                           const Options& options, const Urgency& urgency) {
  if (options.dump) return attempt_here(bitcode, {options, facts});
  const auto time = options.lanes == 1 ? options.limits.time : options.limits.vector_time;
  const auto outcome =
      call_compiler_process(answer_attempt, pack(bitcode, facts, options.target, options.lanes),
                            {options.limits.memory, time}, urgency);
  if (!outcome) return attempt_here(bitcode, {options, facts});
  switch (outcome->end) {
    case os::CallEnd::returned:
      return object_from(outcome->text);
    case os::CallEnd::out_of_memory:
      return internal_error(fmt::format("the kernel passes the compiler's memory limit of {} MiB",
                                        outcome->memory_limit >> 20));
    case os::CallEnd::out_of_time:
      return internal_error(fmt::format("the kernel passes the compiler's time limit of {:g} s",
                                        Seconds(time).count()));
    case os::CallEnd::out_of_stack:
      return internal_error("the kernel is too deep for the compiler's stack (ulimit -s)");
    case os::CallEnd::killed:
      return internal_error("the compiler was killed, perhaps for its memory");
    case os::CallEnd::crashed:
      break;
  }
  return internal_error("the compiler crashed" +
                        (outcome->text.empty() ? "" : ": " + outcome->text));
}

}  // namespace

Result<ObjectCode> compile_kernel(const std::string& name, const std::string& bitcode,
                                  const LaunchFacts& facts, const Options& options,
                                  const Urgency& urgency) {
  Result<ObjectCode> object = attempt(bitcode, facts, options, urgency);
  const bool is_a_rival = facts.lanes != 0 || !facts.fixed.empty();  // There is other code already.
  if (object || object.error().fault != Fault::internal || options.lanes == 1 || is_a_rival)
    return object;
  Options scalar = options;
  scalar.lanes = 1;
  Result<ObjectCode> retried = attempt(bitcode, facts, scalar, urgency);
  if (retried && object.error().code == needs_scalar_code_status) {
    retried->summary = "scalar, with sub-groups in lock step: " + object.error().message;
  } else if (retried) {
    retried->summary = "scalar, because vectorising failed: " + object.error().message;
    log(LogLevel::warn, "kernel {} is {}", name, retried->summary);
  }
  return retried;
}

bool needs_lock_step(const std::string& bitcode, const LaunchFacts& facts, const Options& options) {
  Compilation compilation{options, facts};
  // After a failure, compiling will say why.
  return !run_up_to(insert_lock_step, bitcode, compilation) || compilation.lock_step.is_needed;
}

Result<void> try_inlining(const std::string& bitcode, const Options& options) {
  Compilation compilation{options, {}};
  return run_up_to(inline_calls, bitcode, compilation);
}

std::vector<std::string_view> pass_names() {
  std::vector<std::string_view> names(passes.size());
  std::ranges::transform(passes, names.begin(), &Pass::name);
  return names;
}

std::string_view resolve_pass_alias(std::string_view name) {
  return name == "turns" ? "waterfall" : name;
}

Result<std::string> run_pass(std::string_view pass, const std::string& module,
                             const LaunchFacts& facts, const Options& options) {
  const auto* found = std::ranges::find(passes, resolve_pass_alias(pass), &Pass::name);
  if (found == passes.end()) {
    return make_error(Fault::caller, CL_INVALID_VALUE, "there is no pass '{}'", pass);
  }
  llvm::LLVMContext context;
  llvm::SMDiagnostic problem;
  const auto parsed = llvm::parseAssemblyString(module, problem, context);
  if (!parsed) {
    return make_error(Fault::caller, CL_INVALID_VALUE, "line {}: {}", problem.getLineNo(),
                      problem.getMessage().str());
  }
  SUREFOOT_TRY(verify(*parsed));
  if (!has_kernel_function(*parsed)) {
    return Error{Fault::caller, CL_INVALID_VALUE, "the module defines no external function"};
  }
  if (const std::string_view earlier = missing_pass(*found, kernel_function(*parsed));
      !earlier.empty()) {
    return make_error(Fault::caller, CL_INVALID_VALUE, "{} comes after {}", pass, earlier);
  }
  Compilation compilation{options, facts};
  compilation.shape.lanes = std::bit_floor(std::clamp(options.lanes, 1U, max_lanes));
  SUREFOOT_TRY(run_verified(*found, *parsed, compilation));
  return text_of(*parsed);
}

}  // namespace surefoot::compiler
