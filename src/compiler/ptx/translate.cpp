#include "compiler/ptx/translate.hpp"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/ptx/emitter.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler::ptx {

using namespace llvm;

namespace {

constexpr const char* obstacle_metadata = "sf.ptx_obstacle";
constexpr unsigned most_numbered_registers = 1024;

const InlineAsm& assembly_of(const CallBase& call) {
  return *cast<InlineAsm>(call.getCalledOperand());
}

/// `.reg .b32 a, b<2>` declares a, b0 and b1.
bool declare(const Statement& statement, Function& function, Registers& registers) {
  if (statement.operands.empty()) return false;
  auto names = statement.operands;
  StringRef type_name = statement.opcode.drop_front(StringRef(".reg").size());
  if (type_name.empty()) std::tie(type_name, names[0]) = getToken(names[0]);
  Type* type = type_named(type_name.ltrim('.'), function.getContext()).type;
  if (type == nullptr) return false;
  for (const StringRef name : names) {
    const auto [stem, range] = name.trim().split('<');
    unsigned count = 0;
    if (range.empty()) {
      registers.by_name[stem] = create_variable(function, type);
    } else if (range.rtrim('>').getAsInteger(10, count) || count > most_numbered_registers) {
      return false;
    }
    for (unsigned number = 0; number < count; ++number)
      registers.by_name[(stem + Twine(number)).str()] = create_variable(function, type);
  }
  return true;
}

bool emit(const Statement& statement, CallInst& call, Registers& registers) {
  if (statement.opcode.starts_with(".reg"))
    return declare(statement, *call.getFunction(), registers);
  Emitter ir(call, statement, registers);
  if (!statement.guard.empty()) {
    Value* guard = ir.read(statement.guard, ir.getInt1Ty());
    ir.SetInsertPoint(SplitBlockAndInsertIfThen(guard, &call, false));
  }
  return (emit_warp_operation(ir) || emit_memory_access(ir) || emit_arithmetic(ir) ||
          emit_bit_operation(ir)) &&
         ir.succeeded();
}

/// Makes a register of each operand, and gives those of the outputs. Nothing for operands in
/// memory.
std::optional<SmallVector<AllocaInst*>> bind_operands(CallInst& call, Registers& registers) {
  IRBuilder<> builder(&call);
  SmallVector<AllocaInst*> outputs;
  unsigned inputs = 0;
  for (const InlineAsm::ConstraintInfo& constraint : assembly_of(call).ParseConstraints()) {
    if (constraint.Type == InlineAsm::isClobber) continue;
    if (constraint.isIndirect) return std::nullopt;
    AllocaInst*& variable = registers.by_name[fmt::format("${}", outputs.size() + inputs)];
    if (constraint.Type == InlineAsm::isOutput) {
      Type* type = call.getType();
      if (type->isStructTy()) type = type->getStructElementType(outputs.size());
      outputs.push_back(variable = create_variable(*call.getFunction(), type));
      continue;
    }
    Value* input = call.getArgOperand(inputs++);
    unsigned tied = 0;
    const bool is_tied = !StringRef(constraint.Codes.front()).getAsInteger(10, tied);
    variable = is_tied ? outputs[tied] : create_variable(*call.getFunction(), input->getType());
    if (variable->getAllocatedType() != input->getType()) return std::nullopt;
    builder.CreateStore(input, variable);
  }
  return outputs;
}

void translate_call(CallInst& call, Registers& registers) {
  const std::string text = plain_text(assembly_of(call).getAsmString());
  const auto outputs = bind_operands(call, registers);
  for (const Statement& statement : parse(text)) {
    if (outputs && emit(statement, call, registers)) continue;
    LLVMContext& context = call.getContext();
    call.setMetadata(obstacle_metadata,
                     MDNode::get(context, MDString::get(context, statement.opcode)));
    return;
  }
  if (!outputs) return;
  IRBuilder<> builder(&call);
  Value* result = nullptr;
  for (const auto [at, output] : enumerate(*outputs)) {
    Value* value = builder.CreateLoad(output->getAllocatedType(), output);
    Value* before = at == 0 ? PoisonValue::get(call.getType()) : result;
    result = outputs->size() == 1 ? value : builder.CreateInsertValue(before, value, at);
  }
  if (result != nullptr) call.replaceAllUsesWith(result);
  call.eraseFromParent();
}

}  // namespace

void translate(Module& module) {
  for (Function& function : module) {
    Registers registers;
    for (CallInst* call : all_of_kind<CallInst>(function)) {
      if (call->isInlineAsm()) translate_call(*call, registers);
    }
  }
}

std::string why_not_translated(const CallBase& assembly) {
  if (const MDNode* obstacle = assembly.getMetadata(obstacle_metadata)) {
    return fmt::format("the engine cannot translate this use of '{}'",
                       cast<MDString>(obstacle->getOperand(0))->getString().str());
  }
  const std::string text = plain_text(assembly_of(assembly).getAsmString());
  std::vector<Statement> statements = parse(text);
  std::erase_if(statements, [](const Statement& each) { return each.opcode.starts_with("."); });
  return fmt::format(
      "the engine runs '{}' only if it is PTX for an NVIDIA device that it stands in for",
      statements.empty() ? text : statements.front().opcode.str());
}

}  // namespace surefoot::compiler::ptx
