#include "compiler/facts/analyse.hpp"

#include <CL/cl.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <set>

#include "backends/cpu/info/engine_device.hpp"
#include "compiler/builtins/host_symbols.hpp"
#include "compiler/builtins/signature.hpp"
#include "compiler/codegen/target.hpp"
#include "compiler/facts/atomic_loops.hpp"
#include "compiler/facts/element_types.hpp"
#include "compiler/facts/inlining.hpp"
#include "compiler/facts/sure_stores.hpp"
#include "compiler/facts/taint.hpp"
#include "compiler/frontend/front_end.hpp"
#include "compiler/images/handles.hpp"
#include "compiler/llvm_lock.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler::facts {

using namespace llvm;

namespace {

/// In instructions: what inlining may add to all of a program's kernels together.
constexpr std::uint64_t inlining_budget = 1'500'000;

/// None of these passes removes an access to shared memory that the source could make.
constexpr const char* cleanup = "function(sroa,early-cse,simplifycfg,early-cse,simplifycfg,adce)";

constexpr std::uint32_t last_bits = Taint::rounding | Taint::special_values;

bool is_kernel(const Function& function) {
  return function.getCallingConv() == CallingConv::SPIR_KERNEL && !function.isDeclaration();
}

bool is_program_variable(const Value& object) {
  const auto* variable = dyn_cast<GlobalVariable>(&object);
  return variable != nullptr && variable->getAddressSpace() == global_space &&
         !variable->isConstant();
}

std::vector<Function*> kernels_of(Module& module) {
  std::vector<Function*> kernels;
  for (Function& function : module) {
    if (is_kernel(function)) kernels.push_back(&function);
  }
  return kernels;
}

bool accesses_atomic_of_64_bits(const Instruction& instruction) {
  if (!called_name(instruction).starts_with("atomic_")) return false;
  const auto signature =
      builtins::demangle(cast<CallInst>(instruction).getCalledOperand()->getName());
  return signature && !signature->parameters.empty() && signature->parameters[0].is_atomic &&
         builtins::size_of(signature->parameters[0].element) == 8;
}

std::string_view extension_for(const Instruction& instruction) {
  // Clang widens the floats that go to printf, where a device has doubles.
  const auto is_double = [](const Value* value) {
    return value->getType()->getScalarType()->isDoubleTy() &&
           !(isa<FPExtInst>(value) && all_of(value->users(), [](const User* user) {
               return calls_printf(*cast<Instruction>(user));
             }));
  };
  if (is_double(&instruction) ||
      (!calls_printf(instruction) && any_of(instruction.operand_values(), is_double))) {
    return "cl_khr_fp64";
  }
  const StringRef name = called_name(instruction);
  if (name.contains("sub_group") && cast<CallInst>(instruction).getCalledFunction()->empty())
    return "cl_khr_subgroups";
  if (instruction.getType()->getScalarType()->isHalfTy()) return "cl_khr_fp16";
  if (name.starts_with("atom_") && instruction.getType()->isIntegerTy(64) &&
      cast<CallInst>(instruction).getCalledFunction()->isDeclaration()) {
    const bool is_extended = is_contained({"min", "max", "and", "or", "xor"}, name.substr(5));
    return is_extended ? "cl_khr_int64_extended_atomics" : "cl_khr_int64_base_atomics";
  }
  // OpenCL C 2.0 has atomic types of 64 bits only where there are both extensions.
  return accesses_atomic_of_64_bits(instruction) ? "cl_khr_int64_extended_atomics" : "";
}

std::vector<std::string> extensions_in(const Module& module) {
  std::set<std::string_view> found;
  for (const Function& function : module) {
    for (const Instruction& instruction : instructions(function)) {
      found.insert(extension_for(instruction));
    }
  }
  found.erase("");
  return {found.begin(), found.end()};
}

/// Whether a type has pointers, events or the like, which no pattern of bits can stand for.
bool holds_handles(const Type* type) {
  return type->isPointerTy() || type->isTargetExtTy() || any_of(type->subtypes(), holds_handles);
}

/// LLVM may delete code that only undefined behaviour leads to, and a device may still run it. So
/// unset numbers get some value, and signed integers wrap.
void define_behaviour(Function& function) {
  for (Instruction* instruction : all_of_kind<Instruction>(function)) {
    instruction->dropPoisonGeneratingFlags();
    auto* variable = dyn_cast<AllocaInst>(instruction);
    if (variable == nullptr || holds_handles(variable->getAllocatedType())) continue;
    IRBuilder<> builder(variable->getNextNode());
    builder.CreateMemSet(variable, builder.CreateFreeze(PoisonValue::get(builder.getInt8Ty())),
                         size_of(*variable), variable->getAlign());
  }
}

Variance variance_of(const Taint& taint) {
  if (taint.has(Taint::unknown)) return variance::any;
  Variance result = 0;
  if (taint.has(last_bits)) result |= variance::rounding;
  if (taint.has(Taint::float_decisions | Taint::approximations | Taint::addresses)) {
    result |= variance::device;
  }
  if (taint.has(Taint::atomics | Taint::addresses)) result |= variance::order;
  if (taint.has(Taint::groups)) result |= variance::groups;
  return result;
}

class ProgramAnalysis {
 public:
  ProgramAnalysis(Module& module, const Target& target, ProgramFacts& facts)
      : module_(module), target_(target), facts_(facts) {}

  /// The facts start out cautious, and an error leaves them true.
  Result<void> run() {
    // Under the engine's name for it, printf is not lowered, and keeps its arguments' types.
    Function* print = module_.getFunction("printf");
    if (print != nullptr && print->isDeclaration()) print->setName(builtins::printf_symbol);
    const std::vector<Function*> kernels = kernels_of(module_);
    for (const Function* kernel : kernels) facts_.kernels.push_back(cautious_facts(*kernel));
    facts_.has_program_variables = any_of(module_.globals(), is_program_variable);

    SUREFOOT_TRY(keep_only(kernels, module_, target_));
    facts_.extensions = extensions_in(module_);
    const auto inlined = prepare(kernels);
    SUREFOOT_TRY(inlined);
    for (const unsigned space : {global_space, constant_space}) add_elsewhere(space);
    const SmallPtrSet<const Function*, 32> is_inlined(inlined->begin(), inlined->end());
    std::vector<Variables> used(kernels.size());
    bool is_complete = true;
    for (const auto [kernel, facts, variables] : zip(kernels, facts_.kernels, used)) {
      if (is_inlined.contains(kernel) && refine(*kernel, facts, variables)) continue;
      is_complete = false;
      variables.insert(nullptr);
    }
    if (is_complete) facts_.has_program_variables = !written_variables_.empty();
    for (const auto [facts, variables] : zip(facts_.kernels, used)) {
      facts.uses_program_variables =
          facts_.has_program_variables && any_of(variables, [&](const Value* variable) {
            return !is_complete || written_variables_.contains(variable);
          });
    }
    return {};
  }

 private:
  /// Null stands for those of a kernel that could not be analysed.
  using Variables = SmallPtrSet<const Value*, 2>;

  /// Adds a variable that nothing names, so that only foreign pointers lead to it. It stands for
  /// the shared virtual memory outside a kernel's arguments.
  void add_elsewhere(unsigned space) {
    elsewhere_.insert(new GlobalVariable(module_, Type::getInt8Ty(module_.getContext()), true,
                                         GlobalValue::ExternalLinkage, nullptr, "sf.elsewhere",
                                         nullptr, GlobalValue::NotThreadLocal, space));
  }

  [[nodiscard]] KernelFacts cautious_facts(const Function& kernel) const {
    KernelFacts facts{kernel.getName().str()};
    for (const Argument& parameter : kernel.args()) {
      const bool is_memory = is_buffer(parameter) || parameter.getType()->isTargetExtTy();
      facts.parameters.push_back(is_memory ? ParameterFacts{} : ParameterFacts{false, {}, 0, 0});
    }
    facts.may_print = module_.getFunction(builtins::printf_symbol) != nullptr;
    if (!facts.may_print) facts.printed = 0;
    return facts;
  }

  /// Returns the kernels that are now one function in SSA form. The others are gone.
  Result<std::vector<Function*>> prepare(const std::vector<Function*>& kernels) {
    for (Function& function : module_) define_behaviour(function);
    SUREFOOT_TRY(link_and_mark_builtins(module_, target_));
    for (Function& function : module_) {
      if (is_marked_builtin(function)) function.deleteBody();
    }
    SUREFOOT_TRY(run_llvm_passes(module_, target_, "globaldce,function(sroa)"));
    std::uint64_t budget = inlining_budget;
    std::vector<Function*> inlined;
    copy_if(kernels, std::back_inserter(inlined),
            [&](Function* kernel) { return inline_all_calls(*kernel, budget); });
    SUREFOOT_TRY(keep_only(inlined, module_, target_));
    SUREFOOT_TRY(run_llvm_passes(module_, target_, cleanup));
    if (count_if(inlined, [](Function* kernel) { return raise_atomic_loops(*kernel); }) != 0) {
      SUREFOOT_TRY(run_llvm_passes(module_, target_, "function(simplifycfg,adce)"));
    }
    return inlined;
  }

  bool refine(Function& kernel, KernelFacts& facts, Variables& used) {
    const PointsTo points_to(kernel);
    if (!points_to.is_complete()) return false;
    const KernelTaints taints = trace_taints(kernel, points_to, PlainAccesses::may_race);
    const std::vector<ElementType> elements = infer_elements(kernel, points_to);
    MemorySet buffers = 0;
    for (const Argument& parameter : kernel.args()) {
      if (is_buffer(parameter)) buffers |= points_to.bit_of(parameter.getArgNo());
    }
    for (const Argument& parameter : kernel.args()) {
      if (!is_buffer(parameter)) continue;
      const unsigned index = parameter.getArgNo();
      const Taint taint = taints.written[index].value_or(Taint{});
      ParameterFacts& found = facts.parameters[index];
      found = {taints.written[index].has_value(), elements[index], variance_of(taint),
               taint.has(Taint::unknown) ? ~MemorySet{0} : taint.memory & buffers};
      // Rounded floats were copied there.
      if (taint.has(last_bits) && found.element.kind != ElementType::real) found.element = {};
    }
    for (Argument& parameter : kernel.args()) {
      const unsigned index = parameter.getArgNo();
      // A store may leave the padding of a struct, or of a vector of three, as it was.
      const bool is_dense = elements[index].kind != ElementType::none && elements[index].width != 3;
      if (is_buffer(parameter) && !taints.is_read[index] &&
          (is_dense || images::as_image(parameter)))
        facts.parameters[index].sure_stores = find_sure_stores(parameter);
    }
    facts.may_print = taints.printed.has_value();
    facts.printed = variance_of(taints.printed.value_or(Taint{}));
    // Arithmetic on an argument's address may well lead to another allocation.
    facts.follows_pointers =
        any_of(instructions(kernel), [](const Instruction& one) { return isa<IntToPtrInst>(one); });
    facts.stores_pointers = false;
    facts.elsewhere = {.may_write = false, .variance = 0};
    for (const ParameterFacts& parameter : facts.parameters) {
      facts.elsewhere.may_write |= parameter.may_write && facts.follows_pointers;
      facts.elsewhere.variance |= parameter.may_write ? parameter.variance : 0;
    }
    for (unsigned object = 0; object < points_to.count(); ++object) {
      const Value& variable = points_to.object(object);
      const std::optional<Taint>& written = taints.written[object];
      facts.stores_pointers |=
          points_to.space_of(object) == global_space && points_to.is_given_addresses(object);
      if (elsewhere_.contains(&variable)) {
        facts.follows_pointers |= written || taints.is_read[object];
        facts.elsewhere.may_write |= written.has_value();
        facts.elsewhere.variance |= variance_of(written.value_or(Taint{}));
      }
      if (!is_program_variable(variable)) continue;
      if (written) written_variables_.insert(&variable);
      if (written || taints.is_read[object]) used.insert(&variable);
    }
    return true;
  }

  Module& module_;
  const Target& target_;
  ProgramFacts& facts_;
  Variables written_variables_;
  Variables elsewhere_;
};

std::string first_error(const std::string& log) {
  constexpr std::string_view mark = "error: ";
  const std::size_t at = log.find(mark);
  const std::size_t start = at == std::string::npos ? 0 : at + mark.size();
  return log.substr(start, log.find('\n', start) - start);
}

std::string why_not_launched(const KernelInfo& kernel) {
  for (const Parameter& parameter : kernel.parameters) {
    if (parameter.kind != ParameterKind::unsupported) continue;
    return fmt::format("its kernel {} takes a parameter of type {}, which the CPU engine lacks",
                       kernel.name, parameter.type_name);
  }
  const auto& [x, y, z] = kernel.required_group_size;
  if (static_cast<double>(x) * y * z > engine_max_group_size) {
    return fmt::format("its kernel {} needs groups of over {} work-items", kernel.name,
                       engine_max_group_size);
  }
  return {};
}

std::string why_not_on_engine(const Translation& translation) {
  if (translation.status != CL_SUCCESS) {
    return "the CPU engine cannot build it: " + first_error(translation.log);
  }
  for (const Kernel& kernel : translation.kernels) {
    if (std::string reason = why_not_launched(kernel.info); !reason.empty()) return reason;
  }
  return {};
}

/// No driver is asked about the macros in a header that stays on disk, so it may compile other
/// code.
void forget_sure_stores(ProgramFacts& facts) {
  for (KernelFacts& kernel : facts.kernels) {
    for (ParameterFacts& parameter : kernel.parameters) parameter.sure_stores.clear();
  }
}

/// A header that was looked for in vain may be there next time.
bool missed_files(const ProgramSource& source, const Translation& translation) {
  return StringRef(translation.log).contains("file not found") ||
         any_of(source.units, [](const SourceUnit& unit) {
           return StringRef(unit.text).contains("__has_include") ||
                  StringRef(unit.options).contains("__has_include");
         });
}

}  // namespace

Analysed analyse(const ProgramSource& source, const Options& options) {
  const auto compiling = lock_llvm();
  Analysed result;
  const Translation translation = translate(source, options, [&](Module& module) {
    // Whatever stops the analysis, the program may still build.
    std::ignore = ProgramAnalysis(*CloneModule(module), options.target, result.facts).run();
    return Result<void>();
  });
  result.facts.why_not_on_engine = why_not_on_engine(translation);
  if (translation.read_files) forget_sure_stores(result.facts);
  result.depends_on_files = translation.read_files || missed_files(source, translation);
  return result;
}

}  // namespace surefoot::compiler::facts
