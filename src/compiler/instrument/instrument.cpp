#include "compiler/instrument/instrument.hpp"

#include <CL/cl.h>
#include <llvm/IR/Module.h>

#include "compiler/codegen/target.hpp"
#include "compiler/facts/atomic_loops.hpp"
#include "compiler/facts/element_types.hpp"
#include "compiler/facts/inlining.hpp"
#include "compiler/facts/taint.hpp"
#include "compiler/frontend/clang.hpp"
#include "compiler/images/handles.hpp"
#include "compiler/instrument/perturb.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler::instrument {

using namespace llvm;
using namespace facts;

namespace {

/// Keeps the optimiser from working out results that a device may round otherwise.
void fence_rounding(Function& kernel) {
  for (Instruction* instruction : all_of_kind<Instruction>(kernel)) {
    if (!arithmetic_of(*instruction).rounds) continue;
    Use& operand = instruction->getOperandUse(0);
    if (!operand->getType()->isFPOrFPVectorTy()) continue;
    operand = IRBuilder<>(instruction).CreateArithmeticFence(operand, operand->getType());
  }
}

void remove_fences(Function& kernel) {
  for (CallInst* call : all_of_kind<CallInst>(kernel)) {
    if (call->getIntrinsicID() != Intrinsic::arithmetic_fence) continue;
    call->replaceAllUsesWith(call->getArgOperand(0));
    call->eraseFromParent();
  }
}

/// Removes the code that the launch's integer arguments rule out, and lifts variables from memory.
Result<void> specialise(Function& kernel, const AnalysisRequest& request, const Target& target) {
  for (const auto [argument, value] : zip(kernel.args(), request.arguments)) {
    if (!argument.getType()->isIntegerTy() || images::is_sampler(argument)) continue;
    argument.replaceAllUsesWith(ConstantInt::get(argument.getType(), value));
  }
  fence_rounding(kernel);
  SUREFOOT_TRY(
      run_llvm_passes(*kernel.getParent(), target,
                      "function(sroa,sccp,simplifycfg,sroa,early-cse,simplifycfg,adce),globaldce"));
  remove_fences(kernel);
  if (!raise_atomic_loops(kernel)) return {};
  constexpr const char* cleanup = "function(simplifycfg,adce)";
  SUREFOOT_TRY(run_llvm_passes(*kernel.getParent(), target, cleanup));
  // Those loops' first guesses would count as races.
  for (LoadInst* load : all_of_kind<LoadInst>(kernel)) {
    if (load->use_empty()) load->eraseFromParent();
  }
  return {};
}

/// Whether a value is computed from what some load or atomic gave.
bool comes_from_memory(const Value& value, SmallPtrSetImpl<const Value*>& known_not_to) {
  SmallPtrSet<const Value*, 32> seen;
  for (SmallVector<const Value*> pending{&value}; !pending.empty();) {
    const auto* step = dyn_cast<Instruction>(pending.pop_back_val());
    if (step == nullptr || known_not_to.contains(step) || !seen.insert(step).second) continue;
    if (isa<LoadInst>(step) || step->isAtomic()) return true;
    append_range(pending, step->operand_values());
  }
  known_not_to.insert(seen.begin(), seen.end());
  return false;
}

void find_taints(Function& kernel, const PointsTo& points_to, AnalysisResult& result) {
  const KernelTaints taints = trace_taints(kernel, points_to, PlainAccesses::left_to_race_detector);
  const std::vector<ElementType> elements = infer_elements(kernel, points_to);
  std::vector<ArgumentTaint> objects(points_to.count());
  SmallPtrSet<const Value*, 32> regular;
  for (Instruction& instruction : instructions(kernel)) {
    for (const MemoryAccess& access : accesses_of(instruction)) {
      if (!access.writes) continue;
      for (const unsigned object : points_to.targets(access.pointer)) {
        ArgumentTaint& found = objects[object];
        found.is_accumulated |= instruction.isAtomic();
        found.is_scattered = found.is_scattered || comes_from_memory(*access.pointer, regular);
      }
    }
  }
  for (auto&& [parameter, argument] : zip(kernel.args(), result.arguments)) {
    if (!is_buffer(parameter)) continue;
    const unsigned object = points_to.targets(&parameter).front();
    const ElementType declared = declared_element(parameter, component_types_metadata);
    argument = objects[object];
    argument.element = elements[object];
    // Arguments that overlap are one object, which has the type of the first.
    if (object != parameter.getArgNo() && declared != argument.element) argument.element = {};
    if (const std::optional<Taint>& written = taints.written[object]) {
      argument.taint = *written | Taint{0, points_to.bit_of(object)};
    }
  }
}

AnalysisResult all_unknown(AnalysisResult result) {
  for (ArgumentTaint& argument : result.arguments) argument.taint.sources = Taint::unknown;
  return result;
}

bool fits(const AnalysisRequest& request, const Function* kernel) {
  return kernel != nullptr && kernel->getCallingConv() == CallingConv::SPIR_KERNEL &&
         !kernel->isDeclaration() && kernel->arg_size() == request.arguments.size() &&
         all_of(kernel->args(), [&](const Argument& argument) {
           const std::uint64_t first = request.arguments[argument.getArgNo()];
           return !is_buffer(argument) ||
                  (first <= argument.getArgNo() && is_buffer(*kernel->getArg(first)));
         });
}

}  // namespace

Result<AnalysisResult> instrument_launch(const AnalysisRequest& request, Module& module,
                                         const Target& target) {
  Function* kernel = module.getFunction(request.kernel);
  if (!fits(request, kernel)) {
    return make_error(Fault::caller, CL_INVALID_BUILD_OPTIONS,
                      "there is no kernel {} with these arguments", request.kernel);
  }
  AnalysisResult result;
  result.arguments.resize(kernel->arg_size());
  SUREFOOT_TRY(link_and_mark_builtins(module, target));
  std::uint64_t budget = largest_kernel;
  if (!inline_all_calls(*kernel, budget)) return all_unknown(result);
  SUREFOOT_TRY(keep_only(kernel, module, target));
  const InstrumentedKernel instrumented = add_perturbation_parameters(*kernel);
  define_instructions(instrumented);
  SUREFOOT_TRY(specialise(instrumented.function, request, target));

  const PointsTo points_to(instrumented.function, request.arguments);
  // A device may give any number of a quotient's bits.
  const auto is_remquo = [](const Instruction& one) { return called_name(one) == "remquo"; };
  if (!points_to.is_complete() || any_of(instructions(instrumented.function), is_remquo))
    return all_unknown(result);
  find_taints(instrumented.function, points_to, result);

  define_calls(instrumented);
  perturb_rounding(instrumented, request.flushes_denormals);
  define_loose_results(instrumented);
  SUREFOOT_TRY(perturb_items(instrumented, points_to, request));
  return result;
}

}  // namespace surefoot::compiler::instrument
