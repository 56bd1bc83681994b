#include <algorithm>

#include "compiler/builtins/definition.hpp"
#include "compiler/builtins/host_symbols.hpp"

// The built-ins that touch memory. They keep the address spaces of the program's pointers.
namespace surefoot::builtins {
namespace {

using llvm::AtomicOrdering;
using llvm::AtomicRMWInst;
using llvm::Type;
using llvm::Value;

/// What the name of a vload or a vstore says after that word.
struct VectorAccess {
  bool of_halves = false;
  unsigned width = 1;
  unsigned stride = 1;  ///< In elements, for each step of the offset.
  std::string_view rounding = "_rte";
};

std::optional<VectorAccess> parse_access(std::string_view name) {
  VectorAccess access;
  const bool aligned = take_prefix(name, "a_half");
  access.of_halves = aligned || take_prefix(name, "_half");
  for (const unsigned width : {2, 3, 4, 8, 16}) {
    if (access.width == 1 && take_prefix(name, std::to_string(width))) access.width = width;
  }
  access.stride = aligned && access.width == 3 ? 4 : access.width;
  if (name.empty()) return access;
  access.rounding = name;
  return access.of_halves ? std::optional(access) : std::nullopt;
}

/// The last two parameters are the offset and the pointer.
Value* address_of(Definition& ir, const VectorAccess& access, Type* element) {
  const unsigned count = ir.function.arg_size();
  Type* step = llvm::ArrayType::get(element, access.stride);
  return ir.CreateInBoundsGEP(step, ir.argument(count - 1), ir.argument(count - 2));
}

/// Calls a scalar function of the library's on each component. Null if there is no such function.
Value* map_components(Definition& ir, const Signature& signature, Value* value) {
  llvm::Function* function = ir.library.import(scalar_overload(signature));
  if (function == nullptr) return nullptr;
  Value* result =
      llvm::PoisonValue::get(value->getType()->getWithNewType(function->getReturnType()));
  for (unsigned index = 0; index < width_of(value->getType()); ++index) {
    result = ir.with_component(result, index, ir.call(function, {ir.component(value, index)}));
  }
  return result;
}

llvm::Align element_alignment(const Type* type) {
  return llvm::Align(type->getScalarSizeInBits() / 8);
}

bool define_load(Definition& ir, const VectorAccess& access) {
  Type* type = ir.result_type();
  if (!ir.takes("ip") || width_of(type) != access.width || type->getScalarSizeInBits() < 8) {
    return false;
  }
  if (access.of_halves) type = type->getWithNewType(ir.getInt16Ty());
  Value* value = ir.CreateAlignedLoad(type, address_of(ir, access, type->getScalarType()),
                                      element_alignment(type));
  return ir.finish(access.of_halves ? map_components(ir, {"from_half", {{Element::u16}}}, value)
                                    : value);
}

bool define_store(Definition& ir, const VectorAccess& access) {
  if (!ir.takes("nip") || ir.signature.parameters[0].width != access.width) return false;
  Value* value = ir.argument(0);
  if (access.of_halves) {
    const std::string name = "to_half" + std::string(access.rounding);
    value = map_components(ir, {name, {ir.signature.parameters[0]}}, value);
    if (value == nullptr) return false;
  }
  ir.CreateAlignedStore(value, address_of(ir, access, value->getType()->getScalarType()),
                        element_alignment(value->getType()));
  return ir.finish(nullptr);
}

struct AtomicOperation {
  std::string_view name;
  AtomicRMWInst::BinOp on_signed;
  AtomicRMWInst::BinOp on_unsigned = on_signed;
};

constexpr AtomicOperation atomic_operations[] = {
    {"add", AtomicRMWInst::Add},
    {"inc", AtomicRMWInst::Add},
    {"sub", AtomicRMWInst::Sub},
    {"dec", AtomicRMWInst::Sub},
    {"xchg", AtomicRMWInst::Xchg},
    {"and", AtomicRMWInst::And},
    {"or", AtomicRMWInst::Or},
    {"xor", AtomicRMWInst::Xor},
    {"min", AtomicRMWInst::Min, AtomicRMWInst::UMin},
    {"max", AtomicRMWInst::Max, AtomicRMWInst::UMax},
};

Value* is_first_work_item(Definition& ir) {
  Value* ids = ir.getInt64(0);
  for (unsigned axis = 0; axis < 3; ++axis)
    ids = ir.CreateOr(ir.work_item("get_local_id", axis), ids);
  return ir.CreateIsNull(ids);
}

/// The group's first work-item copies everything at once.
bool define_copy(Definition& ir, Value* stride) {
  const ParameterType& pointee = ir.signature.parameters[0];
  const unsigned size = size_of(pointee.element) * (pointee.width == 3 ? 4 : pointee.width);
  const bool to_local = ir.argument(0)->getType()->getPointerAddressSpace() == local_space;
  Value* arguments[] = {ir.argument(0), ir.argument(1), ir.getInt64(size), ir.argument(2), stride};
  llvm::SmallVector<Type*, 5> types;
  for (Value* argument : arguments) types.push_back(argument->getType());
  llvm::Function* copy = declare(*ir.function.getParent(),
                                 to_local ? gather_symbol : scatter_symbol, ir.getVoidTy(), types);
  if (copy->getFunctionType()->params() != llvm::ArrayRef(types)) return false;
  ir.only_if(is_first_work_item(ir), [&] { ir.call(copy, arguments); });
  return ir.finish(ir.argument(ir.function.arg_size() - 1));
}

bool define_wait(Definition& ir) {
  ir.barrier();
  return ir.finish(nullptr);
}

}  // namespace

bool define_vector_access(Definition& definition) {
  std::string_view name = definition.signature.name;
  if (name == "prefetch") return definition.takes("pi") && definition.finish(nullptr);
  const bool loads = take_prefix(name, "vload");
  if (!loads && !take_prefix(name, "vstore")) return false;
  const std::optional<VectorAccess> access = parse_access(name);
  return access && (loads ? define_load : define_store)(definition, *access);
}

bool define_atomic(Definition& definition) {
  Definition& ir = definition;
  std::string_view name = ir.signature.name;
  if (!take_prefix(name, "atomic_") && !take_prefix(name, "atom_")) return false;
  Type* type = ir.result_type();
  const bool is_integer = type->isIntegerTy(32) || type->isIntegerTy(64);
  if (!is_integer && !(name == "xchg" && type->isFloatTy())) return false;
  for (const llvm::Argument& operand : ir.function.args()) {
    if (operand.getArgNo() > 0 && operand.getType() != type) return false;
  }

  // Programs build locks from these, so they have the strongest order. On x86 it costs nothing.
  constexpr AtomicOrdering order = AtomicOrdering::SequentiallyConsistent;
  if (name == "cmpxchg" && ir.takes("pnn")) {
    Value* outcome =
        ir.CreateAtomicCmpXchg(ir.argument(0), ir.argument(1), ir.argument(2), {}, order, order);
    return ir.finish(ir.CreateExtractValue(outcome, 0));
  }
  const auto* operation = std::ranges::find(atomic_operations, name, &AtomicOperation::name);
  const bool by_one = name == "inc" || name == "dec";
  if (operation == std::end(atomic_operations) || !ir.takes(by_one ? "p" : "pn")) return false;
  Type* integer = ir.getIntNTy(type->getScalarSizeInBits());
  Value* operand =
      by_one ? llvm::ConstantInt::get(type, 1) : ir.CreateBitCast(ir.argument(1), integer);
  const bool on_signed = is_signed(ir.signature.parameters[0].element);
  // With the weaker order, one that would change nothing is only a load.
  const bool keeps_extreme = name == "min" || name == "max";
  Value* old =
      ir.CreateAtomicRMW(on_signed ? operation->on_signed : operation->on_unsigned, ir.argument(0),
                         operand, {}, keeps_extreme ? AtomicOrdering::AcquireRelease : order);
  return ir.finish(ir.CreateBitCast(old, type));
}

bool define_fence(Definition& definition) {
  Definition& ir = definition;
  const std::string_view name = ir.signature.name;
  if ((name != "mem_fence" && name != "read_mem_fence" && name != "write_mem_fence") ||
      !ir.takes("i")) {
    return false;
  }
  ir.fence_group();
  ir.only_if(ir.CreateIsNotNull(ir.CreateAnd(ir.argument(0), global_fence)), [&] {
    ir.CreateFence(name == "mem_fence" ? AtomicOrdering::SequentiallyConsistent
                                       : AtomicOrdering::AcquireRelease);
  });
  return ir.finish(nullptr);
}

bool define_async_copy(Definition& definition) {
  const std::string_view name = definition.signature.name;
  if (name == "async_work_group_copy" && definition.takes("ppie")) {
    return define_copy(definition, definition.getInt64(1));
  }
  if (name == "async_work_group_strided_copy" && definition.takes("ppiie")) {
    return define_copy(definition, definition.argument(3));
  }
  return name == "wait_group_events" && definition.takes("ip") && define_wait(definition);
}

}  // namespace surefoot::builtins
