#include <CL/cl.h>
#include <llvm/IR/Module.h>

#include "compiler/codegen/target.hpp"
#include "compiler/vectorise/passes.hpp"
#include "compiler/vectorise/pixels.hpp"
#include "compiler/vectorise/sub_group_lanes.hpp"
#include "compiler/vectorise/wave.hpp"
#include "compiler/vectorise/wave_ops.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;

namespace {

class Widener {
 public:
  Widener(Function& function, Compilation& compilation)
      : function_(function),
        compilation_(compilation),
        cfg_(function),
        uniformity_(cfg_, UniformityScope::wave),
        strides_(cfg_, uniformity_, compilation.shape.lanes, compilation.facts.small),
        wave_(compilation, strides_, function.getContext()) {}

  Result<void> run() {
    Argument* id = ImplicitArgs(function_).field(Field::local_id, 0);
    wave_.scalars.insert(id);
    wave_.define(id, AffineValue{id, wave_.builder.getTrue()});
    std::vector<Instruction*> replaced;
    for (BasicBlock* block : cfg_.order()) {
      for (Instruction& instruction : *block) {
        const bool varies = uniformity_.varies(&instruction);
        if (varies && instruction.isTerminator()) {
          return Error{Fault::internal, CL_OUT_OF_RESOURCES, "a branch differs between lanes"};
        }
        if (varies) wave_.scalars.insert(&instruction);
        if (varies || is_vote(&instruction) || is_wave_op(&instruction, WaveOp::active)) {
          replaced.push_back(&instruction);
        }
      }
    }
    for (Instruction* instruction : replaced) widen(*instruction);
    for (const Phi& phi : phis_) complete(phi);
    for (const auto& [test, answer] : answers_) test->replaceAllUsesWith(answer);
    for (Instruction* instruction : replaced) instruction->dropAllReferences();
    for (Instruction* instruction : replaced) instruction->eraseFromParent();
    if (per_lane_ != 0)
      compilation_.notes.push_back(fmt::format("{} operations lane by lane", per_lane_));
    return {};
  }

 private:
  struct Phi {
    PHINode* scalar = nullptr;
    Parts parts;
    AffineValue affine;
  };

  Value* across_sub_group(Instruction& operation) {
    return apply_to_lanes(
        wave_.builder, cast<CallInst>(operation), [&](Value* value) { return wave_.vector(value); },
        wave_.mask(), wave_.target());
  }

  Value* answer(Instruction& vote) {
    if (sub_group_op_of(&vote)) return across_sub_group(vote);
    Value* operand = vote.getOperand(0);
    if (is_wave_op(&vote, WaveOp::any)) return wave_.any(operand);
    if (is_wave_op(&vote, WaveOp::all)) return wave_.all(operand);
    IRBuilder<>& builder = wave_.builder;
    Value* values = wave_.vector(operand);
    if (is_wave_op(&vote, WaveOp::count)) {
      Value* holding = wave_.bits(builder.CreateLogicalAnd(wave_.mask(), values));
      return builder.CreateZExtOrTrunc(builder.CreateUnaryIntrinsic(Intrinsic::ctpop, holding),
                                       vote.getType());
    }
    Value* first =
        builder.CreateBinaryIntrinsic(Intrinsic::cttz, wave_.bits(wave_.mask()), builder.getTrue());
    return builder.CreateExtractElement(values, first);
  }

  void widen(Instruction& instruction) {
    wave_.builder.SetInsertPoint(&instruction);
    if (is_wave_op(&instruction, WaveOp::active)) {
      wave_.set_active(instruction.getOperand(0));
    } else if (is_vote(&instruction)) {
      answers_.emplace_back(&instruction, answer(instruction));
    } else if (auto* phi = dyn_cast<PHINode>(&instruction)) {
      begin(*phi);
    } else if (strides_.of(&instruction)) {
      wave_.define(&instruction, widen_affine(wave_, instruction));
    } else if (auto parts = vector_form(instruction)) {
      wave_.define(&instruction, *std::move(parts));
    } else {
      ++per_lane_;
      wave_.define(&instruction, scalarise(wave_, instruction));
    }
  }

  std::optional<Parts> vector_form(Instruction& instruction) {
    if (sub_group_op_of(&instruction)) return Parts{across_sub_group(instruction)};
    if (auto* load = dyn_cast<LoadInst>(&instruction)) return widen_load(wave_, *load);
    if (auto* store = dyn_cast<StoreInst>(&instruction)) return widen_store(wave_, *store);
    if (auto* update = dyn_cast<AtomicRMWInst>(&instruction)) return widen_atomic(wave_, *update);
    if (const auto pixel = images::PixelAccess::of(instruction))
      return widen_pixel_access(wave_, *pixel);
    return widen_arithmetic(wave_, instruction);
  }

  void begin(PHINode& scalar) {
    IRBuilder<>& builder = wave_.builder;
    const auto stride = strides_.of(&scalar);
    Phi phi{&scalar};
    if (stride) {
      phi.affine = {builder.CreatePHI(scalar.getType(), 2, scalar.getName()), builder.getTrue()};
      if (stride->checked) phi.affine.holds = builder.CreatePHI(builder.getInt1Ty(), 2);
      wave_.define(&scalar, phi.affine);
    }
    if (!stride || stride->checked) {
      for (Type* type : leaf_types(scalar.getType())) {
        phi.parts.push_back(builder.CreatePHI(wave_.vector_of(type), 2, scalar.getName()));
      }
      wave_.define(&scalar, phi.parts);
    }
    phis_.push_back(std::move(phi));
  }

  void complete(const Phi& phi) {
    for (const auto [input, from] : zip(phi.scalar->incoming_values(), phi.scalar->blocks())) {
      wave_.builder.SetInsertPoint(from->getTerminator());
      const auto add = [from = from](Value* target, Value* value) {
        if (auto* node = dyn_cast<PHINode>(target)) node->addIncoming(value, from);
      };
      if (phi.affine.first != nullptr) {
        const AffineValue known = wave_.affine(input);
        add(phi.affine.first, known.first);
        add(phi.affine.holds, known.holds);
      }
      if (phi.parts.empty()) continue;
      for (const auto [node, part] : zip_equal(phi.parts, wave_.parts(input))) add(node, part);
    }
  }

  Function& function_;
  Compilation& compilation_;
  const CanonicalCfg cfg_;
  const Uniformity uniformity_;
  const Strides strides_;
  Wave wave_;
  std::vector<Phi> phis_;
  std::vector<std::pair<Instruction*, WeakTrackingVH>> answers_;
  unsigned per_lane_ = 0;
};

void note(Instruction& instruction, const char* kind, const std::string& text) {
  LLVMContext& context = instruction.getContext();
  instruction.setMetadata((Twine(kind) + "." + text).str(), MDNode::get(context, {}));
}

}  // namespace

Result<void> widen(Module& module, Compilation& compilation) {
  SUREFOOT_TRY(Widener(kernel_function(module), compilation).run());
  // What is dead or repeated would otherwise be kept across barriers.
  return run_llvm_passes(module, compilation.options.target,
                         "function(early-cse,adce,simplifycfg)");
}

Result<void> show_uniformity(Module& module, Compilation& /*compilation*/) {
  const CanonicalCfg cfg(kernel_function(module));
  const Uniformity uniformity(cfg, UniformityScope::wave);
  for (Instruction& instruction : instructions(kernel_function(module))) {
    if (uniformity.varies(&instruction)) note(instruction, "is", "varying");
  }
  return {};
}

Result<void> show_strides(Module& module, Compilation& compilation) {
  const CanonicalCfg cfg(kernel_function(module));
  const Uniformity uniformity(cfg, UniformityScope::wave);
  const Strides strides(cfg, uniformity, compilation.shape.lanes, compilation.facts.small);
  for (Instruction& instruction : instructions(kernel_function(module))) {
    const auto stride = strides.of(&instruction);
    if (!stride || !uniformity.varies(&instruction)) continue;
    note(instruction, stride->checked ? "likely_step" : "step", std::to_string(stride->step));
  }
  return {};
}

}  // namespace surefoot::compiler
