// Finds the sums that `dot` of bytes expands to, and those that a kernel spells out itself.

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicsAArch64.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>

#include <map>

#include "compiler/codegen/target.hpp"
#include "compiler/vectorise/passes.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;
using namespace llvm::PatternMatch;

namespace {

constexpr unsigned dot_lanes = 4;

struct ByteOfWord {
  Value* word;  ///< A scalar if all lanes have the same.
  unsigned index;
  bool is_signed;
};

std::optional<ByteOfWord> as_byte_of_word(Value* value) {
  if (Value* uniform = getSplatValue(value)) value = uniform;
  Value* word = nullptr;
  const APInt* shift = nullptr;
  const auto is_whole_bytes = [&] { return shift->ult(32) && shift->urem(8) == 0; };
  const auto bytes = [&] { return static_cast<unsigned>(shift->getZExtValue() / 8); };
  if (match(value, m_AShr(m_Shl(m_Value(word), m_APInt(shift)), m_SpecificInt(24))) &&
      is_whole_bytes())
    return ByteOfWord{word, 3 - bytes(), true};
  if (match(value, m_Shr(m_Value(word), m_SpecificInt(24))))
    return ByteOfWord{word, 3, isa<AShrOperator>(value)};
  if (match(value, m_And(m_LShr(m_Value(word), m_APInt(shift)), m_SpecificInt(255))) &&
      is_whole_bytes())
    return ByteOfWord{word, bytes(), false};
  if (match(value, m_And(m_Value(word), m_SpecificInt(255)))) return ByteOfWord{word, 0, false};
  return std::nullopt;
}

bool is_sum(const Value* value) {
  return match(value, m_Add(m_Value(), m_Value()));
}

/// Whether it is a step towards a larger sum, and nothing else.
bool is_partial_sum(const Value* value) {
  return is_sum(value) && value->hasOneUse() && is_sum(value->user_back()) &&
         cast<Instruction>(value)->getParent() ==
             cast<Instruction>(value->user_back())->getParent();
}

SmallVector<Value*> terms_of(Instruction& sum) {
  SmallVector<Value*> terms;
  SmallVector<Value*> open(sum.operand_values());
  while (!open.empty()) {
    Value* term = open.pop_back_val();
    if (isa<Instruction>(term) && is_partial_sum(term)) {
      append_range(open, cast<Instruction>(term)->operand_values());
    } else {
      terms.push_back(term);
    }
  }
  return terms;
}

using Factors = std::tuple<Value*, Value*, bool>;
/// For each byte, the place of its product among the terms.
using TermOfByte = SmallDenseMap<unsigned, std::size_t, 8>;
using ByteProducts = MapVector<Factors, TermOfByte, std::map<Factors, unsigned>>;

ByteProducts byte_products_among(ArrayRef<Value*> terms) {
  ByteProducts products;
  for (const auto [place, term] : enumerate(terms)) {
    Value* first = nullptr;
    Value* second = nullptr;
    if (!match(term, m_Mul(m_Value(first), m_Value(second)))) continue;
    const auto left = as_byte_of_word(first);
    const auto right = as_byte_of_word(second);
    if (!left || !right || left->index != right->index || left->is_signed != right->is_signed)
      continue;
    const Factors swapped{right->word, left->word, left->is_signed};
    const Factors given{left->word, right->word, left->is_signed};
    products[products.contains(swapped) ? swapped : given][left->index] = place;
  }
  return products;
}

Value* add_dot_product(IRBuilder<>& builder, Value* sum, const Factors& factors) {
  const auto& [left, right, is_signed] = factors;
  Type* words = FixedVectorType::get(builder.getInt32Ty(), dot_lanes);
  Type* bytes = FixedVectorType::get(builder.getInt8Ty(), 4 * dot_lanes);
  SmallVector<Value*> pieces;
  for (unsigned lane = 0; lane < cast<FixedVectorType>(sum->getType())->getNumElements();
       lane += dot_lanes) {
    const auto piece_of = [&](Value* whole) {
      return whole->getType()->isVectorTy()
                 ? builder.CreateShuffleVector(whole, createSequentialMask(lane, dot_lanes, 0))
                 : builder.CreateVectorSplat(dot_lanes, whole);
    };
    pieces.push_back(builder.CreateIntrinsic(
        is_signed ? Intrinsic::aarch64_neon_sdot : Intrinsic::aarch64_neon_udot, {words, bytes},
        {piece_of(sum), builder.CreateBitCast(piece_of(left), bytes),
         builder.CreateBitCast(piece_of(right), bytes)}));
  }
  return pieces.size() == 1 ? pieces[0] : concatenateVectors(builder, pieces);
}

bool rewrite_sum(Instruction& sum) {
  SmallVector<Value*> terms = terms_of(sum);
  ByteProducts products = byte_products_among(terms);
  products.remove_if([](const auto& product) { return product.second.size() < 4; });
  if (products.empty()) return false;
  for (const auto& product : products) {
    for (const auto& [byte, place] : product.second) terms[place] = nullptr;
  }
  erase(terms, nullptr);
  IRBuilder<> builder(&sum);
  Value* total = terms.empty() ? Constant::getNullValue(sum.getType()) : terms.pop_back_val();
  for (Value* term : terms) total = builder.CreateAdd(total, term);
  for (const auto& product : products) total = add_dot_product(builder, total, product.first);
  sum.replaceAllUsesWith(total);
  return true;
}

}  // namespace

Result<void> form_dot_products(Module& module, Compilation& compilation) {
  if (!compilation.options.target.byte_dot_products) return {};
  std::vector<Instruction*> sums = all_of_kind<Instruction>(kernel_function(module));
  std::erase_if(sums, [](const Instruction* value) {
    const auto* type = dyn_cast<FixedVectorType>(value->getType());
    return type == nullptr || !type->getElementType()->isIntegerTy(32) ||
           type->getNumElements() % dot_lanes != 0 || !is_sum(value) || is_partial_sum(value);
  });
  bool has_changed = false;
  for (Instruction* sum : sums) has_changed = rewrite_sum(*sum) || has_changed;
  if (!has_changed) return {};
  return run_llvm_passes(module, compilation.options.target, "function(adce)");
}

}  // namespace surefoot::compiler
