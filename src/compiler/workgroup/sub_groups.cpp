// In vector code a wave is a sub-group, and `widen` turns its operations into vector instructions.
// Scalar code runs each sub-group in lock step, collects its values in local memory, and applies
// the same instructions to those, so both give the same bits.

#include "compiler/workgroup/sub_groups.hpp"

#include <CL/cl.h>

#include "backends/cpu/info/engine_device.hpp"
#include "compiler/analysis/busy_wait.hpp"
#include "compiler/vectorise/sub_group_lanes.hpp"
#include "compiler/vectorise/wave_ops.hpp"
#include "compiler/workgroup/passes.hpp"
#include "compiler/workgroup/work_item.hpp"
#include "hal/program.hpp"

namespace surefoot::compiler {

using namespace llvm;

namespace {

constexpr const char* size_metadata = "sf.sub_group_size";

// A launch leaves no room for the words of scalar code, but for the padding after the variables.
static_assert((max_lanes + 2) * sizeof(std::uint64_t) <= local_padding);

unsigned number_in(const MDNode* node) {
  return node != nullptr ? mdconst::extract<ConstantInt>(node->getOperand(0))->getZExtValue() : 0;
}

Value* local_linear_id(IRBuilder<>& builder) {
  const auto ask = [&](const char* name, unsigned axis) {
    FunctionCallee query = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
        name, builder.getInt64Ty(), builder.getInt32Ty());
    return builder.CreateTrunc(builder.CreateCall(query, builder.getInt32(axis)),
                               builder.getInt32Ty());
  };
  Value* id = ask("_Z12get_local_idj", 2);
  for (const unsigned axis : {1, 0}) {
    Value* before = builder.CreateMul(id, ask("_Z14get_local_sizej", axis));
    id = builder.CreateAdd(before, ask("_Z12get_local_idj", axis));
  }
  return id;
}

/// All warps of a group use the same words, since none gives up its turn within an operation.
class Exchange {
 public:
  Exchange(IRBuilder<>& entry, Value* item, const Compilation& compilation)
      : module_(*entry.GetInsertBlock()->getModule()),
        size_(compilation.sub_groups.size),
        target_(compilation.options.target),
        place_(entry.CreateAnd(item, warp_width_of(module_) - 1)),
        first_(entry.CreateAnd(place_, ~(size_ - 1))),
        values_(words("sf.sub_group_values", max_lanes)),
        voters_(words("sf.sub_group_voters", 1)) {}

  Value* emit(CallInst& operation) {
    IRBuilder<> builder(&operation);
    const auto op = sub_group_op_of(&operation);
    Value* own = operation.getArgOperand(0);
    if (op == SubGroupOp::ballot)
      return builder.CreateZExt(ballot(builder, own), operation.getType());

    Type* type = own->getType();
    const auto address = [&](Value* place) { return builder.CreateGEP(type, values_, place); };
    builder.CreateStore(own, address(place_));
    if (op == SubGroupOp::broadcast || op == SubGroupOp::shuffle) {
      Value* index = builder.CreateAnd(operation.getArgOperand(1), size_ - 1);
      return builder.CreateLoad(type, address(builder.CreateOr(first_, index)));
    }
    Value* active = builder.CreateBitCast(ballot(builder, builder.getTrue()),
                                          FixedVectorType::get(builder.getInt1Ty(), size_));
    Value* all =
        builder.CreateAlignedLoad(FixedVectorType::get(type, size_), address(first_), Align(1));
    // The only other operand is a cluster's size, on which the items agree.
    bool is_first = true;
    const auto lanes_of = [&](Value* operand) {
      return std::exchange(is_first, false) ? all : builder.CreateVectorSplat(size_, operand);
    };
    Value* result = apply_to_lanes(builder, operation, lanes_of, active, target_);
    return result->getType()->isVectorTy()
               ? builder.CreateExtractElement(result, builder.CreateAnd(place_, size_ - 1))
               : result;
  }

 private:
  GlobalVariable* words(const char* name, unsigned count) {
    Type* type = ArrayType::get(Type::getInt64Ty(module_.getContext()), count);
    auto* variable =
        new GlobalVariable(module_, type, false, GlobalValue::PrivateLinkage, UndefValue::get(type),
                           name, nullptr, GlobalValue::NotThreadLocal, local_space);
    variable->setAlignment(Align(8));
    return variable;
  }

  /// As an integer with a bit for each item of the sub-group.
  Value* ballot(IRBuilder<>& builder, Value* condition) {
    const auto wide = [&](Value* value) { return builder.CreateZExt(value, builder.getInt64Ty()); };
    builder.CreateStore(builder.getInt64(0), voters_);
    builder.CreateAtomicRMW(AtomicRMWInst::Or, voters_,
                            builder.CreateShl(wide(condition), wide(place_)), {},
                            AtomicOrdering::SequentiallyConsistent);
    Value* in_warp = builder.CreateLoad(builder.getInt64Ty(), voters_);
    return builder.CreateTrunc(builder.CreateLShr(in_warp, wide(first_)), builder.getIntNTy(size_));
  }

  Module& module_;
  unsigned size_;
  const Target& target_;
  Value* place_;  ///< Of this item in its warp.
  Value* first_;  ///< Likewise, of its sub-group's first item.
  GlobalVariable* values_;
  GlobalVariable* voters_;
};

/// Sub-groups make progress independently, so one may wait for another.
bool may_wait_for_others(Function& kernel) {
  if (none_of(instructions(kernel), [](const Instruction& instruction) {
        return (instruction.isAtomic() || instruction.isVolatile()) && !instruction.use_empty();
      }))
    return false;
  join_back_edges(kernel);
  const CanonicalCfg cfg(kernel);
  return !cfg.is_reducible() || any_of(cfg.loops().getLoopsInPreorder(),
                                       [&](const Loop* loop) { return may_busy_wait(*loop, cfg); });
}

}  // namespace

void choose_sub_group_sizes(Module& module, const StandIn& stand_in) {
  for (Function& kernel : module) {
    if (kernel.getCallingConv() != CallingConv::SPIR_KERNEL) continue;
    const auto adopted = stand_in.sub_group_sizes.find(kernel.getName().str());
    const bool is_adopted = adopted != stand_in.sub_group_sizes.end();
    const unsigned required = required_sub_group_size(kernel);
    const unsigned size = is_adopted                 ? adopted->second
                          : required != 0            ? required
                          : stand_in.warp_width != 0 ? stand_in.warp_width
                                                     : engine_sub_group_size;
    kernel.setMetadata(
        size_metadata,
        MDNode::get(module.getContext(), ConstantAsMetadata::get(ConstantInt::get(
                                             Type::getInt32Ty(module.getContext()), size))));
  }
}

unsigned required_sub_group_size(const Function& kernel) {
  return number_in(kernel.getMetadata("intel_reqd_sub_group_size"));
}

unsigned sub_group_size_of(const Function& kernel) {
  return number_in(kernel.getMetadata(size_metadata));
}

Result<void> check_sub_group_size(unsigned size) {
  if (is_contained(engine_sub_group_sizes, size)) return {};
  return make_error(Fault::kernel, CL_BUILD_PROGRAM_FAILURE,
                    "its sub-groups have {}, and the engine's have a power of two from {} to {}",
                    size != 0 ? fmt::format("{} items", size) : "no fixed size",
                    engine_sub_group_sizes.front(), engine_sub_group_sizes.back());
}

bool is_sub_group_op_name(std::string_view name) {
  return name.starts_with(builtins::sub_group_prefix);
}

Result<void> plan_sub_groups(Module& module, Compilation& compilation) {
  if (none_of(module,
              [](const Function& callee) { return is_sub_group_op_name(callee.getName()); }))
    return {};
  const unsigned size = sub_group_size_of(kernel_function(module));
  SUREFOOT_TRY(check_sub_group_size(size));
  const bool are_waves = compilation.options.lanes != 1;
  compilation.sub_groups = {size, are_waves};
  const unsigned warp_width = warp_width_of(module);
  if (!are_waves || warp_width != 0) set_warp_width(module, std::max(warp_width, size));
  compilation.notes.push_back(fmt::format("sub-groups of {}", size));
  return {};
}

Result<void> lower_sub_groups(Module& module, Compilation& compilation) {
  const unsigned size = compilation.sub_groups.size;
  const bool are_waves = compilation.sub_groups.are_waves;
  if (size == 0) return {};
  Function& kernel = kernel_function(module);
  std::vector<CallInst*> operations = all_of_kind<CallInst>(kernel);
  std::erase_if(operations, [](const CallInst* call) { return !sub_group_op_of(call); });

  // At the entry, a wave's first lane is sure to be active.
  IRBuilder<> entry(&*kernel.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  Value* item = local_linear_id(entry);
  Value* lane = are_waves ? create_wave_op(entry, WaveOp::lane) : entry.CreateAnd(item, size - 1);
  Value* id = entry.CreateLShr(
      are_waves
          ? builtins::create_sub_group_op(entry, SubGroupOp::broadcast, {item, entry.getInt32(0)})
          : item,
      Log2_32(size));
  std::optional<Exchange> exchange;
  if (are_waves) {
    cast<CallInst>(lane)->addRangeRetAttr(ConstantRange(APInt(32, 0), APInt(32, size)));
  } else {
    exchange.emplace(entry, item, compilation);
  }

  for (CallInst* operation : operations) {
    const auto op = sub_group_op_of(operation);
    if (are_waves && !operation->arg_empty()) continue;
    if (!operation->use_empty()) {
      operation->replaceAllUsesWith(op == SubGroupOp::size   ? entry.getInt32(size)
                                    : op == SubGroupOp::id   ? id
                                    : op == SubGroupOp::lane ? lane
                                                             : exchange->emit(*operation));
    }
    operation->eraseFromParent();
  }
  if (warp_width_of(module) == 0 && may_wait_for_others(kernel)) set_warp_width(module, size);
  return {};
}

Error needs_scalar_code(std::string_view reason) {
  return {Fault::internal, needs_scalar_code_status, std::string(reason)};
}

}  // namespace surefoot::compiler
