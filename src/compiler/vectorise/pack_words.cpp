// A vector of bytes or shorts moves between memory and lanes fastest as whole words, which shifts
// then take apart.

#include <llvm/IR/Module.h>

#include "compiler/vectorise/access.hpp"
#include "compiler/vectorise/passes.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;

namespace {

constexpr unsigned word_bits = 32;

class WordAccess {
 public:
  explicit WordAccess(Instruction& access)
      : builder_(&access),
        type_(cast<FixedVectorType>(getLoadStoreType(&access))),
        bits_(type_->getScalarSizeInBits()),
        in_word_(word_bits / bits_),
        count_(type_->getNumElements() / in_word_),
        words_(count_ == 1 ? static_cast<Type*>(builder_.getInt32Ty())
                           : FixedVectorType::get(builder_.getInt32Ty(), count_)) {}

  void replace(LoadInst& load) {
    Value* words = builder_.CreateAlignedLoad(words_, load.getPointerOperand(), load.getAlign());
    Value* whole = PoisonValue::get(type_);
    for (unsigned at = 0; at < type_->getNumElements(); ++at) {
      Value* word = count_ == 1 ? words : builder_.CreateExtractElement(words, at / in_word_);
      Value* part =
          builder_.CreateTrunc(builder_.CreateLShr(builder_.CreateFreeze(word), shift_of(at)),
                               builder_.getIntNTy(bits_));
      whole = builder_.CreateInsertElement(
          whole, builder_.CreateBitCast(part, type_->getElementType()), at);
    }
    load.replaceAllUsesWith(whole);
  }

  void replace(StoreInst& store) {
    Value* words = PoisonValue::get(words_);
    Value* word = nullptr;
    for (unsigned at = 0; at < type_->getNumElements(); ++at) {
      // A part that was never set must not spoil its neighbours.
      Value* part =
          builder_.CreateFreeze(builder_.CreateExtractElement(store.getValueOperand(), at));
      part = builder_.CreateBitCast(part, builder_.getIntNTy(bits_));
      part = builder_.CreateShl(builder_.CreateZExt(part, builder_.getInt32Ty()), shift_of(at));
      word = at % in_word_ == 0 ? part : builder_.CreateOr(word, part);
      if ((at + 1) % in_word_ != 0) continue;
      words = count_ == 1 ? word : builder_.CreateInsertElement(words, word, at / in_word_);
    }
    builder_.CreateAlignedStore(words, store.getPointerOperand(), store.getAlign());
  }

 private:
  [[nodiscard]] unsigned shift_of(unsigned element) const { return element % in_word_ * bits_; }

  IRBuilder<> builder_;
  FixedVectorType* type_;
  unsigned bits_;
  unsigned in_word_;
  unsigned count_;
  Type* words_;
};

bool gains_from_words(Instruction& access, const Strides& strides, const Target& target) {
  const auto* type = dyn_cast<FixedVectorType>(getLoadStoreType(&access));
  if (type == nullptr || access.isVolatile() || getLoadStoreAddressSpace(&access) == private_space)
    return false;
  const unsigned bits = type->getScalarSizeInBits();
  if ((bits != 8 && bits != 16) || type->getNumElements() * bits % word_bits != 0) return false;
  const AccessPattern pattern = pattern_of(access, strides);
  if (pattern != AccessPattern::records) return pattern == AccessPattern::scattered;
  return !target.interleaved_access &&
         strides.of(getLoadStorePointerOperand(&access))->step % 4 == 0;
}

}  // namespace

Result<void> pack_words(Module& module, Compilation& compilation) {
  Function& function = kernel_function(module);
  const CanonicalCfg cfg(function);
  const Uniformity uniformity(cfg, UniformityScope::wave);
  const Strides strides(cfg, uniformity, compilation.shape.lanes, compilation.facts.small);
  std::vector<Instruction*> accesses = all_of_kind<Instruction>(function);
  std::erase_if(accesses, [&](Instruction* access) {
    return !isa<LoadInst, StoreInst>(access) ||
           !gains_from_words(*access, strides, compilation.options.target);
  });
  for (Instruction* access : accesses) {
    auto* load = dyn_cast<LoadInst>(access);
    load != nullptr ? WordAccess(*access).replace(*load)
                    : WordAccess(*access).replace(*cast<StoreInst>(access));
    access->eraseFromParent();
  }
  return {};
}

}  // namespace surefoot::compiler
