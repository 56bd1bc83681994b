#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/codegen/target.hpp"
#include "compiler/object.hpp"
#include "compiler/workgroup/passes.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;

namespace {

class EntryBuilder {
 public:
  explicit EntryBuilder(Function& entry)
      : builder(BasicBlock::Create(entry.getContext(), "", &entry)), entry_(entry) {}

  Value* next_argument(const Argument& parameter) {
    // Only a struct that is passed by value is known to be dereferenceable.
    const std::uint64_t struct_size = parameter.getDereferenceableBytes();
    const bool is_struct = parameter.getType() == builder.getPtrTy();
    const std::uint64_t size = is_struct ? struct_size : argument_size(parameter);
    Value* address = at(entry_.getArg(0), place_argument(arguments_end_, size));
    if (is_struct) return address;
    if (parameter.getType()->isPointerTy() && points_to_local(&parameter)) {
      return local_memory(builder.CreateLoad(builder.getInt64Ty(), address));
    }
    return builder.CreateLoad(parameter.getType(), address);
  }

  Value* work(std::uint64_t offset) {
    return builder.CreateLoad(builder.getInt64Ty(), at(entry_.getArg(1), offset));
  }

  Value* scratch(Value* offset) { return builder.CreateInBoundsPtrAdd(entry_.getArg(2), offset); }

  Value* local_memory(Value* offset) {
    return builder.CreateAddrSpaceCast(scratch(offset), builder.getPtrTy(local_space));
  }

  IRBuilder<> builder;

 private:
  Value* at(Value* block, std::uint64_t offset) {
    return builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), block, offset);
  }

  Function& entry_;
  std::uint64_t arguments_end_ = 0;
};

/// With the barriers gone, nothing but the group itself touches its memory while it runs.
void promise_no_aliases(Function& group, const LaunchFacts& facts) {
  const bool buffers_too = facts.distinct_buffers && !synchronises_globally(group);
  for (Argument& argument : group.args()) {
    if (!argument.getType()->isPointerTy()) continue;
    if (buffers_too || points_to_local(&argument) || argument.getArgNo() + 1 == group.arg_size()) {
      argument.addAttr(Attribute::NoAlias);
    }
  }
}

}  // namespace

Result<void> form_entry(Module& module, Compilation& compilation) {
  Function& group = kernel_function(module);
  promise_no_aliases(group, compilation.facts);
  Type* pointer = PointerType::get(module.getContext(), 0);
  Function& entry = *Function::Create(
      FunctionType::get(group.getReturnType(), {pointer, pointer, pointer}, false),
      GlobalValue::ExternalLinkage, entry_name, module);
  set_target(entry, compilation.options.target);
  EntryBuilder in(entry);
  IRBuilder<>& builder = in.builder;

  std::vector<Value*> arguments;
  const unsigned kernel_parameters = group.arg_size() - 1 - ImplicitArgs::added_parameters;
  arguments.reserve(group.arg_size());
  for (unsigned index = 0; index < kernel_parameters; ++index) {
    arguments.push_back(in.next_argument(*group.getArg(index)));
  }
  arguments.push_back(in.local_memory(builder.getInt64(0)));
  arguments.push_back(
      builder.CreateTrunc(in.work(offsetof(DispatchState, dimensions)), builder.getInt32Ty()));
  const std::size_t fields = arguments.size();
  const auto along_x = [&](Field field) -> Value*& {
    return arguments[fields + 3 * static_cast<std::size_t>(field)];
  };
  Type* index_type = group.getArg(fields)->getType();
  for (unsigned index = 0; index < 3 * static_cast<unsigned>(Field::local_id); ++index) {
    arguments.push_back(builder.CreateTrunc(in.work(index * sizeof(std::uint64_t)), index_type));
  }
  arguments.resize(arguments.size() + 3, ConstantInt::get(index_type, 0));
  if (compilation.sub_groups.join_rows) {
    Value** sizes = &along_x(Field::local_size);
    for (const unsigned axis : {1, 2}) {
      sizes[0] = builder.CreateMul(sizes[0], sizes[axis]);
      sizes[axis] = ConstantInt::get(index_type, 1);
    }
  }
  arguments.push_back(in.scratch(in.work(offsetof(DispatchState, state_offset))));

  CallInst* call = nullptr;
  Value* run = builder.CreateTrunc(in.work(offsetof(DispatchState, run)), index_type);
  emit_loop(builder, run, 1, [&](Value* step) {
    along_x(Field::group) = builder.CreateAdd(along_x(Field::group), step);
    along_x(Field::base) = builder.CreateAdd(
        along_x(Field::base), builder.CreateMul(step, along_x(Field::enqueued_size)));
    call = builder.CreateCall(&group, arguments);
  });
  // Nothing else would make non-temporal stores reach the other cores in time.
  const auto streams = [](const Instruction& one) {
    return one.hasMetadata(LLVMContext::MD_nontemporal);
  };
  if (any_of(module, [&](Function& function) { return any_of(instructions(function), streams); }))
    builder.CreateFence(AtomicOrdering::SequentiallyConsistent);
  builder.CreateRetVoid();
  InlineFunctionInfo info;
  InlineFunction(*call, info, false, nullptr, false);
  group.eraseFromParent();
  if (GlobalVariable* stand_in = module.getGlobalVariable(large_buffers_name)) {
    builder.SetInsertPoint(entry.getEntryBlock().getTerminator());
    Value* large_buffers = in.work(offsetof(DispatchState, large_buffers));
    for (User* load : to_vector(stand_in->users())) {
      load->replaceAllUsesWith(large_buffers);
      cast<Instruction>(load)->eraseFromParent();
    }
  }
  return {};
}

}  // namespace surefoot::compiler
