// The atomic functions of OpenCL C 2.0, and those of cl_ext_float_atomics. Every scope is taken as
// the widest, and every order as the strongest where that costs nothing.

#include <llvm/Analysis/ValueTracking.h>

#include "compiler/builtins/definition.hpp"
#include "compiler/builtins/operators.hpp"

namespace surefoot::builtins {
namespace {

using llvm::AtomicOrdering;
using llvm::AtomicRMWInst;
using llvm::Type;
using llvm::Value;

constexpr AtomicOrdering strongest = AtomicOrdering::SequentiallyConsistent;

// As Clang numbers them.
constexpr unsigned memory_order_seq_cst = 5;
constexpr unsigned memory_scope_device = 2;
constexpr unsigned memory_scope_all_devices = 3;

class AtomicFunction {
 public:
  explicit AtomicFunction(Definition& definition)
      : ir_(definition),
        object_(definition.argument(0)),
        type_(type_of(definition.signature.parameters[0].element, definition.getContext())),
        alignment_(type_->getScalarSizeInBits() / 8) {}

  bool define(std::string_view name) {
    if (name == "init") return has_operand() && ir_.takes("pn") && initialise();
    if (name == "load") return ir_.finish(load());
    if (name == "store") return has_operand() && store(ir_.argument(1), 2);
    if (name == "exchange") return has_operand() && update(AtomicRMWInst::Xchg);
    if (name == "compare_exchange_strong" || name == "compare_exchange_weak")
      return compare_exchange();
    if (name == "flag_clear") return type_->isIntegerTy(32) && store(ir_.getInt32(0), 1);
    if (name == "flag_test_and_set") return type_->isIntegerTy(32) && test_and_set();
    return take_prefix(name, "fetch_") && has_operand() && fetch(name);
  }

 private:
  [[nodiscard]] bool has_operand(unsigned index = 1) const {
    return ir_.function.arg_size() > index && ir_.argument(index)->getType() == type_;
  }

  bool initialise() {
    ir_.CreateAlignedStore(ir_.argument(1), object_, alignment_);
    return ir_.finish(nullptr);
  }

  Value* load() {
    llvm::LoadInst* value = ir_.CreateAlignedLoad(type_, object_, alignment_);
    value->setAtomic(strongest);
    return value;
  }

  /// Only here does the strongest order cost more: it waits for earlier stores.
  bool store(Value* value, unsigned order_index) {
    const auto store_with = [&](AtomicOrdering order) {
      ir_.CreateAlignedStore(value, object_, alignment_)->setAtomic(order);
    };
    if (ir_.function.arg_size() <= order_index) {
      store_with(strongest);
      return ir_.finish(nullptr);
    }
    if (!ir_.argument(order_index)->getType()->isIntegerTy(32)) return false;
    ir_.only_if(
        ir_.CreateICmpNE(ir_.argument(order_index), ir_.getInt32(memory_order_seq_cst)),
        [&] { store_with(AtomicOrdering::Release); }, [&] { store_with(strongest); });
    return ir_.finish(nullptr);
  }

  bool update(AtomicRMWInst::BinOp operation) {
    return ir_.finish(
        ir_.CreateAtomicRMW(operation, object_, ir_.argument(1), alignment_, strongest));
  }

  bool fetch(std::string_view name) {
    if (name == "sub")
      return update(type_->isIntegerTy() ? AtomicRMWInst::Sub : AtomicRMWInst::FSub);
    const auto op = operator_named(name, type_, is_unsigned(ir_.signature.parameters[0].element));
    return op && op != Operator::multiply && update(atomic_update_of(*op, type_));
  }

  bool test_and_set() {
    return ir_.finish(ir_.CreateIsNotNull(
        ir_.CreateAtomicRMW(AtomicRMWInst::Xchg, object_, ir_.getInt32(1), alignment_, strongest)));
  }

  [[nodiscard]] bool only_expects_private_values() const {
    return all_of(ir_.function.users(), [](const llvm::User* user) {
      return isa<llvm::CallInst>(user) &&
             isa<llvm::AllocaInst>(llvm::getUnderlyingObject(user->getOperand(1)));
    });
  }

  bool compare_exchange() {
    if (!has_operand(2) || !ir_.argument(1)->getType()->isPointerTy()) return false;
    Type* integer = ir_.getIntNTy(type_->getScalarSizeInBits());
    Value* place = ir_.argument(1);
    Value* expected = ir_.CreateBitCast(ir_.CreateAlignedLoad(type_, place, alignment_), integer);
    Value* outcome =
        ir_.CreateAtomicCmpXchg(object_, expected, ir_.CreateBitCast(ir_.argument(2), integer),
                                alignment_, strongest, strongest);
    Value* succeeded = ir_.CreateExtractValue(outcome, 1);
    const auto report = [&] {
      ir_.CreateAlignedStore(ir_.CreateBitCast(ir_.CreateExtractValue(outcome, 0), type_), place,
                             alignment_);
    };
    // Success may hand shared memory over to another item, as when a list takes a node whose link
    // was the expected value. Private memory just gets its own value again, without a branch.
    if (only_expects_private_values()) {
      report();
    } else {
      ir_.only_if(ir_.CreateNot(succeeded), report);
    }
    return ir_.finish(succeeded);
  }

  Definition& ir_;
  Value* object_;
  Type* type_;
  llvm::Align alignment_;
};

/// One thread runs a whole group, so only a wider scope needs more than the compiler's care.
bool define_work_item_fence(Definition& ir) {
  if (!ir.takes("iii") || !all_of(ir.function.args(), [](const llvm::Argument& argument) {
        return argument.getType()->isIntegerTy(32);
      }))
    return false;
  const auto is = [&](unsigned index, unsigned value) {
    return ir.CreateICmpEQ(ir.argument(index), ir.getInt32(value));
  };
  ir.fence_group();
  ir.only_if(ir.CreateOr(is(2, memory_scope_device), is(2, memory_scope_all_devices)), [&] {
    ir.only_if(
        is(1, memory_order_seq_cst), [&] { ir.CreateFence(strongest); },
        [&] { ir.CreateFence(AtomicOrdering::AcquireRelease); });
  });
  return ir.finish(nullptr);
}

}  // namespace

bool define_c11_atomic(Definition& definition) {
  std::string_view name = definition.signature.name;
  if (!take_prefix(name, "atomic_") || definition.function.arg_empty()) return false;
  if (name == "work_item_fence") return define_work_item_fence(definition);
  const ParameterType& object = definition.signature.parameters[0];
  if (!object.is_pointer || !object.is_atomic || object.element == Element::opaque) return false;
  return AtomicFunction(definition).define(name.substr(0, name.rfind("_explicit")));
}

}  // namespace surefoot::builtins
