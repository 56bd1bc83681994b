#include "compiler/workgroup/work_item.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include <array>
#include <numeric>

#include "compiler/workgroup/passes.hpp"

namespace surefoot::compiler {

using namespace llvm;

namespace {

constexpr const char* barrier_name = "sf.barrier";
constexpr const char* warp_width_flag = "sf.warp_width";

constexpr std::array<WorkItemFunction, 9> work_item_functions{{
    {"_Z12get_work_dimv", std::nullopt, false},
    {"_Z17get_global_offsetj", Field::offset, false},
    {"_Z15get_global_sizej", Field::global_size, false},
    {"_Z13get_global_idj", Field::base, false},
    {"_Z14get_local_sizej", Field::local_size, true},
    {"_Z23get_enqueued_local_sizej", Field::enqueued_size, true},
    {"_Z14get_num_groupsj", Field::group_count, true},
    {"_Z12get_group_idj", Field::group, true},
    {"_Z12get_local_idj", Field::local_id, true},
}};

bool is_kernel_function(const Function& function) {
  return !function.isDeclaration() && function.hasExternalLinkage();
}

}  // namespace

std::string Compilation::summary() const {
  std::string text = shape.lanes == 1 ? "scalar" : fmt::format("{} lanes", shape.lanes);
  for (const std::string& note : notes) text += ", " + note;
  return text;
}

Function& kernel_function(Module& module) {
  return *find_if(module, is_kernel_function);
}

bool has_kernel_function(Module& module) {
  return any_of(module, is_kernel_function);
}

const WorkItemFunction* work_item_function(std::string_view name) {
  const auto* found = std::ranges::find(work_item_functions, name, &WorkItemFunction::name);
  return found == work_item_functions.end() ? nullptr : found;
}

bool is_barrier_name(std::string_view name) {
  return name == "_Z7barrierj" || name.starts_with("_Z18work_group_barrier");
}

void create_barrier(IRBuilder<>& builder, StringRef suffix, ArrayRef<Value*> operands) {
  Module& module = *builder.GetInsertBlock()->getModule();
  const auto types = to_vector(map_range(operands, std::mem_fn(&Value::getType)));
  FunctionType* type = FunctionType::get(builder.getVoidTy(), types, false);
  auto* barrier =
      cast<Function>(module.getOrInsertFunction((barrier_name + suffix).str(), type).getCallee());
  for (const auto promise : {Attribute::Convergent, Attribute::NoDuplicate, Attribute::NoMerge,
                             Attribute::NoUnwind, Attribute::WillReturn}) {
    barrier->addFnAttr(promise);
  }
  builder.CreateCall(barrier, operands);
}

bool is_barrier(const Instruction& instruction) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  return call != nullptr && call->getCalledOperand()->getName().starts_with(barrier_name);
}

bool has_barriers(const Function& function) {
  return any_of(instructions(function), is_barrier);
}

void set_warp_width(Module& module, unsigned width) {
  if (width != 0)
    module.setModuleFlag(
        Module::Error, warp_width_flag,
        ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(module.getContext()), width)));
}

unsigned warp_width_of(const Module& module) {
  const auto* width = mdconst::extract_or_null<ConstantInt>(module.getModuleFlag(warp_width_flag));
  return width != nullptr ? width->getZExtValue() : 0;
}

std::uint64_t argument_size(const Argument& argument) {
  Type* type = argument.hasByValAttr() ? argument.getParamByValType() : argument.getType();
  return argument.getParent()->getDataLayout().getTypeAllocSize(type);
}

std::uint64_t size_of(const AllocaInst& variable) {
  return *variable.getAllocationSize(variable.getDataLayout());
}

LocalLayout lay_out_locals(std::span<const GlobalVariable* const> variables) {
  const auto size = [&](std::size_t i) -> std::uint64_t {
    return variables[i]->getDataLayout().getTypeAllocSize(variables[i]->getValueType());
  };
  const auto alignment = [&](std::size_t i) { return variables[i]->getAlign().valueOrOne(); };
  std::vector<std::size_t> order(variables.size());
  std::iota(order.begin(), order.end(), 0);
  stable_sort(order, [&](std::size_t a, std::size_t b) {
    return std::pair(alignment(a), size(a)) > std::pair(alignment(b), size(b));
  });
  LocalLayout layout{std::vector<std::uint64_t>(variables.size())};
  for (const std::size_t i : order) {
    layout.offsets[i] = alignTo(layout.size, alignment(i));
    layout.size = layout.offsets[i] + size(i);
  }
  return layout;
}

bool points_to_local(const Value* pointer) {
  const auto is_local = [](const Value* value) {
    return value->getType()->getPointerAddressSpace() == local_space;
  };
  if (is_local(pointer)) return true;
  SmallVector<const Value*> objects;
  getUnderlyingObjects(pointer, objects, nullptr, 0);
  return all_of(objects, is_local);
}

bool synchronises_globally(const Function& function) {
  SetVector<const Function*> reached;
  reached.insert(&function);
  for (std::size_t next = 0; next < reached.size(); ++next) {
    for (const Instruction& instruction : instructions(*reached[next])) {
      if (const auto* call = dyn_cast<CallInst>(&instruction)) {
        reached.insert(call->getCalledFunction());
      } else if (isa<FenceInst>(instruction) ||
                 ((instruction.isAtomic() || instruction.isVolatile()) &&
                  !points_to_local(instruction.getOperand(isa<StoreInst>(instruction) ? 1 : 0)))) {
        return true;
      }
    }
  }
  return false;
}

Function& with_more_parameters(Function& function, ArrayRef<Type*> more) {
  SmallVector<Type*> types(function.getFunctionType()->params());
  types.append(more.begin(), more.end());
  Function& longer = *Function::Create(FunctionType::get(function.getReturnType(), types, false),
                                       function.getLinkage(), "", function.getParent());
  longer.setAttributes(function.getAttributes());
  longer.takeName(&function);
  longer.splice(longer.end(), &function);
  for (Argument& argument : function.args()) {
    longer.getArg(argument.getArgNo())->takeName(&argument);
    argument.replaceAllUsesWith(longer.getArg(argument.getArgNo()));
  }
  function.eraseFromParent();
  return longer;
}

void emit_loop(IRBuilder<>& builder, Value* end, unsigned step, function_ref<void(Value*)> body) {
  Constant* zero = ConstantInt::get(end->getType(), 0);
  if (const auto* known = dyn_cast<ConstantInt>(end); known && known->getValue().ule(step)) {
    body(zero);
    return;
  }
  BasicBlock* before = builder.GetInsertBlock();
  BasicBlock* header = BasicBlock::Create(builder.getContext(), "each", before->getParent());
  builder.CreateBr(header);
  builder.SetInsertPoint(header);
  PHINode* index = builder.CreatePHI(end->getType(), 2);
  body(index);
  Value* next = builder.CreateAdd(index, ConstantInt::get(end->getType(), step), "", true, true);
  index->addIncoming(zero, before);
  index->addIncoming(next, builder.GetInsertBlock());
  BasicBlock* after = BasicBlock::Create(builder.getContext(), "done", before->getParent());
  builder.CreateCondBr(builder.CreateICmpULT(next, end), header, after);
  builder.SetInsertPoint(after);
}

Value* create_clamp(IRBuilder<>& builder, Value* real, Value* lowest, Value* highest) {
  real = builder.CreateSelect(builder.CreateFCmpOGT(real, lowest), real, lowest);
  return builder.CreateSelect(builder.CreateFCmpOLT(real, highest), real, highest);
}

AllocaInst* create_variable(Function& function, Type* type, const Twine& name) {
  BasicBlock& entry = function.getEntryBlock();
  return IRBuilder<>(&entry, entry.begin()).CreateAlloca(type, nullptr, name);
}

void promote(Function& function, ArrayRef<AllocaInst*> variables) {
  DominatorTree dominators(function);
  PromoteMemToReg(variables, dominators);
}

AllocaInst* demote(Instruction& value, function_ref<bool(const Use&)> is_far) {
  AllocaInst* variable = create_variable(*value.getFunction(), value.getType(), value.getName());
  SmallDenseMap<Instruction*, Value*> loads;  // A phi needs one value from each predecessor.
  for (Use& use : make_early_inc_range(value.uses())) {
    if (!is_far(use)) continue;
    auto* user = cast<Instruction>(use.getUser());
    Instruction* place = isa<PHINode>(user) ? block_of(use)->getTerminator() : user;
    Value*& load = loads[place];
    if (load == nullptr) load = IRBuilder<>(place).CreateLoad(value.getType(), variable);
    use.set(load);
  }
  IRBuilder<>(&**value.getInsertionPointAfterDef()).CreateStore(&value, variable);
  return variable;
}

std::vector<AllocaInst*> demote_everything(Function& function) {
  std::vector<AllocaInst*> variables;
  for (PHINode* phi : all_of_kind<PHINode>(function)) {
    if (AllocaInst* variable = DemotePHIToStack(phi)) variables.push_back(variable);
  }
  for (Instruction* value : all_of_kind<Instruction>(function)) {
    const auto is_far = [&](const Use& use) { return block_of(use) != value->getParent(); };
    if (!value->getParent()->isEntryBlock() && any_of(value->uses(), is_far))
      variables.push_back(demote(*value, is_far));
  }
  return variables;
}

BasicBlock* block_of(const Use& use) {
  auto* user = cast<Instruction>(use.getUser());
  const auto* phi = dyn_cast<PHINode>(user);
  return phi != nullptr ? phi->getIncomingBlock(use) : user->getParent();
}

}  // namespace surefoot::compiler
