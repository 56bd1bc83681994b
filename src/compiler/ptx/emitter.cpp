#include "compiler/ptx/emitter.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/Module.h>

#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler::ptx {

using namespace llvm;

namespace {

constexpr const char* get_local_id = "_Z12get_local_idj";
constexpr const char* get_local_size = "_Z14get_local_sizej";

}  // namespace

OperandType type_named(StringRef name, LLVMContext& context) {
  if (name == "pred") return {Type::getInt1Ty(context)};
  if (name == "f32") return {Type::getFloatTy(context), true};
  if (name == "f64") return {Type::getDoubleTy(context), true};
  unsigned bits = 0;
  if (name.find_first_of("bus") != 0 || name.drop_front().getAsInteger(10, bits) ||
      !is_contained({8U, 16U, 32U, 64U}, bits))
    return {};
  return {Type::getIntNTy(context, bits), name.starts_with('s')};
}

Emitter::Emitter(Instruction& before, const Statement& statement, Registers& registers)
    : IRBuilder(&before),
      name(statement.opcode.split('.').first),
      registers(registers),
      operands_(statement.operands) {
  statement.opcode.split('.').second.split(modifiers_, '.', -1, false);
}

bool Emitter::take(StringRef modifier) {
  return !take_any(modifier).empty();
}

StringRef Emitter::take_any(ArrayRef<StringRef> modifiers) {
  auto* found = std::ranges::find_first_of(modifiers_, modifiers);
  if (found == modifiers_.end()) return {};
  const StringRef modifier = *found;
  modifiers_.erase(found);
  return modifier;
}

OperandType Emitter::take_type() {
  for (const StringRef modifier : modifiers_) {
    if (const OperandType found = type_named(modifier, getContext()); found.type != nullptr) {
      take(modifier);
      return found;
    }
  }
  failed_ = true;
  return {getInt32Ty()};
}

OperandType Emitter::take_integer_type() {
  const OperandType found = take_type();
  require(found.type->isIntegerTy());
  return found.type->isIntegerTy() ? found : OperandType{getInt32Ty()};
}

StringRef Emitter::operand() {
  require(!operands_.empty());
  return operands_.empty() ? "" : std::exchange(operands_, operands_.drop_front()).front();
}

Value* Emitter::failure(Type* type) {
  failed_ = true;
  return PoisonValue::get(type);
}

Value* Emitter::reinterpret(Value* value, Type* type) {
  if (value->getType() == type) return value;
  if (value->getType()->isAggregateType() || type->isAggregateType()) return failure(type);
  const DataLayout& layout = GetInsertBlock()->getDataLayout();
  Type* from = getIntNTy(layout.getTypeSizeInBits(value->getType()));
  Type* to = getIntNTy(layout.getTypeSizeInBits(type));
  if (from != to && (value->getType()->isFPOrFPVectorTy() || !type->isIntegerTy()))
    return failure(type);
  return CreateBitOrPointerCast(CreateZExtOrTrunc(CreateBitOrPointerCast(value, from), to), type);
}

Value* Emitter::literal(StringRef text, Type* type) {
  std::uint64_t bits = 0;
  const bool is_single = text.consume_front_insensitive("0f");
  if (is_single || text.consume_front_insensitive("0d")) {
    if (text.getAsInteger(16, bits)) return failure(type);
    return reinterpret(getIntN(is_single ? 32 : 64, bits), type);
  }
  if (double real = 0; type->isFloatingPointTy()) {
    return text.getAsDouble(real) ? failure(type) : ConstantFP::get(type, real);
  }
  const bool is_negative = text.consume_front("-");
  if (text.rtrim("U").getAsInteger(0, bits)) return failure(type);
  return reinterpret(getInt64(is_negative ? -bits : bits), type);
}

CallInst* Emitter::call_builtin(StringRef name, Type* result, unsigned argument) {
  FunctionCallee callee =
      GetInsertBlock()->getModule()->getOrInsertFunction(name, result, getInt32Ty());
  auto* function = cast<Function>(callee.getCallee());
  function->setCallingConv(CallingConv::SPIR_FUNC);
  function->setDoesNotThrow();
  if (work_item_function(name) != nullptr) {
    function->setDoesNotAccessMemory();
    function->setWillReturn();
  }
  CallInst* call = CreateCall(callee, getInt32(argument));
  call->setCallingConv(CallingConv::SPIR_FUNC);
  return call;
}

Value* Emitter::query(StringRef function, unsigned axis) {
  return CreateTrunc(call_builtin(function, getInt64Ty(), axis), getInt32Ty());
}

Value* Emitter::linear_id() {
  Value* id = query(get_local_id, 2);
  for (const unsigned axis : {1, 0}) {
    id = CreateMul(id, query(get_local_size, axis));
    id = CreateAdd(id, query(get_local_id, axis));
  }
  return id;
}

Value* Emitter::lane() {
  return CreateAnd(linear_id(), warp_size - 1);
}

Value* Emitter::special_register(StringRef text) {
  if (text == "%laneid") return lane();
  if (text == "%warpid") return CreateUDiv(linear_id(), getInt32(warp_size));
  if (text.consume_front("%lanemask_")) {
    Value* own = CreateShl(getInt32(1), lane());
    Value* below = CreateSub(own, getInt32(1));
    if (text == "eq") return own;
    if (text == "lt" || text == "ge") return text == "lt" ? below : CreateNot(below);
    Value* up_to = CreateOr(below, own);
    require(text == "le" || text == "gt");
    return text == "le" ? up_to : CreateNot(up_to);
  }
  const auto [vector, component] = text.split('.');
  const StringRef function = StringSwitch<StringRef>(vector)
                                 .Case("%tid", get_local_id)
                                 .Case("%ntid", get_local_size)
                                 .Case("%ctaid", "_Z12get_group_idj")
                                 .Case("%nctaid", "_Z14get_num_groupsj")
                                 .Default("");
  if (function.empty() || !is_contained({"x", "y", "z"}, component)) return failure(getInt32Ty());
  return query(function, component.front() - 'x');
}

Value* Emitter::read(StringRef source, Type* type) {
  if (type->isIntegerTy(1) && source.consume_front("!")) return CreateNot(read(source, type));
  if (AllocaInst* variable = registers.by_name.lookup(source)) {
    return reinterpret(CreateLoad(variable->getAllocatedType(), variable), type);
  }
  if (source.starts_with('%')) return reinterpret(special_register(source), type);
  if (source == "WARP_SZ") return reinterpret(getInt32(warp_size), type);
  if (!source.consume_front("{") || !source.consume_back("}")) return literal(source, type);
  const auto parts = split_operands(source);
  const unsigned bits = type->getScalarSizeInBits();
  if (parts.empty() || bits % (8 * parts.size()) != 0) return failure(type);
  auto* packed = FixedVectorType::get(getIntNTy(bits / parts.size()), parts.size());
  Value* whole = PoisonValue::get(packed);
  for (const auto [at, part] : enumerate(parts))
    whole = CreateInsertElement(whole, read(part, packed->getElementType()), at);
  return CreateBitCast(whole, type);
}

void Emitter::write(StringRef target, Value* value) {
  if (target == "_") return;
  if (AllocaInst* variable = registers.by_name.lookup(target)) {
    CreateStore(reinterpret(value, variable->getAllocatedType()), variable);
    return;
  }
  if (!target.consume_front("{") || !target.consume_back("}")) return require(false);
  const auto parts = split_operands(target);
  const unsigned bits = value->getType()->getScalarSizeInBits();
  if (parts.empty() || bits % (8 * parts.size()) != 0) return require(false);
  Value* whole =
      CreateBitCast(value, FixedVectorType::get(getIntNTy(bits / parts.size()), parts.size()));
  for (const auto [at, part] : enumerate(parts)) write(part, CreateExtractElement(whole, at));
}

Value* Emitter::address(StringRef state_space) {
  StringRef text = operand();
  require(text.consume_front("[") && text.consume_back("]"));
  const auto [base, offset] = text.split('+');
  AllocaInst* variable = registers.by_name.lookup(base.trim());
  Type* type = variable != nullptr ? variable->getAllocatedType() : nullptr;
  if (type == nullptr || !type->isPointerTy()) {
    // An integer is an address in the engine too only if it is that of global memory.
    require(state_space == "global");
    type = getPtrTy(global_space);
  }
  Value* pointer = read(base.trim(), type);
  return offset.empty() ? pointer : CreatePtrAdd(pointer, literal(offset.trim(), getInt64Ty()));
}

}  // namespace surefoot::compiler::ptx
