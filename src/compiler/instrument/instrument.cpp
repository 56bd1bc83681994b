#include "compiler/instrument/instrument.hpp"

#include <CL/cl.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/xxhash.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/builtins/builtins.hpp"
#include "compiler/codegen/target.hpp"
#include "compiler/facts/taint.hpp"
#include "compiler/instrument/perturb.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler::judge {

using namespace llvm;

namespace {

/// In instructions, before any optimisation.
constexpr std::uint64_t largest_kernel = 300'000;

using Functions = SmallPtrSet<const Function*, 32>;

/// Clang spells types as "uint*" and "float __attribute__((ext_vector_type(4)))*".
ElementType element_type(StringRef spelling) {
  using enum ElementType::Kind;
  static constexpr std::pair<std::string_view, ElementType> scalars[] = {
      {"char", {signed_integer, 1}},  {"uchar", {unsigned_integer, 1}},
      {"short", {signed_integer, 2}}, {"ushort", {unsigned_integer, 2}},
      {"int", {signed_integer, 4}},   {"uint", {unsigned_integer, 4}},
      {"long", {signed_integer, 8}},  {"ulong", {unsigned_integer, 8}},
      {"float", {real, 4}},           {"double", {real, 8}}};
  if (!spelling.consume_back("*")) return {};
  auto [scalar, width] = spelling.split(" __attribute__((ext_vector_type(");
  for (auto [name, element] : scalars) {
    if (scalar != StringRef(name)) continue;
    const bool is_plain =
        width.empty() || (width.consume_back(")))") && !width.getAsInteger(10, element.width) &&
                          element.width <= 16);
    return is_plain ? element : ElementType{};
  }
  return {};
}

std::vector<ArgumentFacts> types_of_arguments(const Function& kernel) {
  std::vector<ArgumentFacts> arguments;
  for (const MDOperand& type : kernel.getMetadata("kernel_arg_base_type")->operands()) {
    arguments.push_back({element_type(cast<MDString>(type)->getString())});
  }
  return arguments;
}

/// The built-ins that stay calls, because their names say more than their code. The others become
/// the plain loads, stores, atomics and barriers that they are.
Functions named_builtins(const Module& module) {
  Functions named;
  for (const Function& function : module) {
    if (!function.isDeclaration() || function.use_empty() || function.isVarArg()) continue;
    const std::string_view name = called_name(*cast<Instruction>(function.user_back()));
    if (!name.starts_with("vload") && !name.starts_with("vstore") && !name.starts_with("atom") &&
        name != "wait_group_events") {
      named.insert(&function);
    }
  }
  return named;
}

/// False if the kernel grows too large.
bool inline_all_but(const Functions& kept, Function& kernel) {
  std::uint64_t size = kernel.getInstructionCount();
  // The last call goes first, so that splitting its block moves little.
  std::vector<CallBase*> pending = all_of_kind<CallBase>(kernel);
  while (!pending.empty()) {
    CallBase* call = pending.back();
    pending.pop_back();
    const Function* callee = call->getCalledFunction();
    if (callee == nullptr || callee->isDeclaration() || kept.contains(callee)) continue;
    size += callee->getInstructionCount();
    InlineFunctionInfo info;
    if (size > largest_kernel || !InlineFunction(*call, info).isSuccess()) return false;
    append_range(pending, info.InlinedCallSites);
  }
  return true;
}

Result<void> remove_all_but(const Function& kernel, Module& module, const Target& target) {
  for (GlobalValue& value : module.global_values()) {
    if (value.isDeclaration()) continue;
    value.setLinkage(&value == &kernel ? GlobalValue::ExternalLinkage
                                       : GlobalValue::InternalLinkage);
  }
  return run_llvm_passes(module, target, "globaldce");
}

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
Result<void> specialise(Function& kernel, const AnalysisRequest& inquiry, const Target& target) {
  for (const auto [argument, value] : zip(kernel.args(), inquiry.arguments)) {
    if (!argument.getType()->isIntegerTy()) continue;
    argument.replaceAllUsesWith(ConstantInt::get(argument.getType(), value));
  }
  fence_rounding(kernel);
  SUREFOOT_TRY(
      run_llvm_passes(*kernel.getParent(), target,
                      "function(sroa,sccp,simplifycfg,sroa,early-cse,simplifycfg,adce),globaldce"));
  remove_fences(kernel);
  return {};
}

std::uint64_t digest_of(const Function& kernel) {
  std::string text;
  raw_string_ostream stream(text);
  for (const GlobalVariable& variable : kernel.getParent()->globals()) stream << variable;
  stream << kernel;
  return xxh3_64bits(text);
}

/// Whether a vector of three is stored with a fourth component that has no value.
bool is_padded(const Instruction& write) {
  const Value* value = write.getOperand(0);
  if (const auto* shuffle = dyn_cast<ShuffleVectorInst>(value)) {
    return shuffle->getShuffleMask().back() == PoisonMaskElem;
  }
  return isa<Constant>(value) && cast<Constant>(value)->containsUndefOrPoisonElement();
}

bool keeps_type(const Instruction& write, const Type* written, const ElementType& element) {
  if (written == nullptr) return true;
  return written->getScalarSizeInBits() == 8U * element.size &&
         written->isFPOrFPVectorTy() == (element.kind == ElementType::real) &&
         (element.width == 3 || !is_padded(write));
}

bool is_untyped(Function& kernel, const Objects& objects, unsigned object,
                const ArgumentFacts& facts) {
  const bool holds_reals = facts.element.kind == ElementType::real;
  if (facts.element.kind == ElementType::none) return true;
  if (!holds_reals && (facts.influences & influence::rounding) != 0) return true;
  return any_of(instructions(kernel), [&](Instruction& instruction) {
    return any_of(accesses_of(instruction), [&](const Access& access) {
      return access.writes && !keeps_type(instruction, access.type, facts.element) &&
             is_contained(objects.behind(access.pointer), object);
    });
  });
}

void find_influences(Function& kernel, const Objects& objects, std::vector<ArgumentFacts>& all) {
  const std::vector<Taint> contents = trace_influences(kernel, objects);
  for (auto&& [argument, facts] : zip(kernel.args(), all)) {
    if (!is_buffer(argument)) continue;
    const unsigned object = objects.behind(&argument).front();
    facts.influences = contents[object];
    if (is_untyped(kernel, objects, object, facts)) facts.influences |= influence::untyped;
  }
}

Result<void> examine(Function& kernel, const AnalysisRequest& inquiry, const Target& target,
                     AnalysisResult& findings) {
  Module& module = *kernel.getParent();
  const Functions named = named_builtins(module);
  SUREFOOT_TRY(builtins::link_builtins(module, target));
  if (!inline_all_but(named, kernel)) {
    for (ArgumentFacts& facts : findings.arguments) facts.influences = influence::unknown;
    return {};
  }
  SUREFOOT_TRY(remove_all_but(kernel, module, target));
  const Subject subject = add_trial_parameters(kernel);
  define_instructions(subject);
  SUREFOOT_TRY(specialise(subject.kernel, inquiry, target));

  findings.digest = digest_of(subject.kernel);
  const Objects objects(subject.kernel, inquiry);
  find_influences(subject.kernel, objects, findings.arguments);

  define_calls(subject);
  disturb_rounding(subject, inquiry.flushes_denormals);
  return vary_items(subject, objects, inquiry);
}

bool fits(const AnalysisRequest& inquiry, const Function* kernel) {
  return kernel != nullptr && kernel->getCallingConv() == CallingConv::SPIR_KERNEL &&
         !kernel->isDeclaration() && kernel->arg_size() == inquiry.arguments.size() &&
         all_of(kernel->args(), [&](const Argument& argument) {
           const std::uint64_t first = inquiry.arguments[argument.getArgNo()];
           return !is_buffer(argument) ||
                  (first <= argument.getArgNo() && is_buffer(*kernel->getArg(first)));
         });
}

}  // namespace

Result<void> answer(const AnalysisRequest& inquiry, Module& module, const Target& target,
                    std::string& log) {
  Function* kernel = module.getFunction(inquiry.kernel);
  if (!fits(inquiry, kernel)) {
    return make_error(Fault::caller, CL_INVALID_BUILD_OPTIONS,
                      "there is no kernel {} with these arguments", inquiry.kernel);
  }
  AnalysisResult findings{0, types_of_arguments(*kernel)};
  SUREFOOT_TRY(examine(*kernel, inquiry, target, findings));
  log = findings.as_log();
  return {};
}

}  // namespace surefoot::compiler::judge
