#include "compiler/facts/sure_stores.hpp"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Module.h>

#include "compiler/facts/formulas.hpp"
#include "compiler/images/builtins.hpp"

namespace surefoot::compiler::facts {

using namespace llvm;

namespace {

constexpr std::size_t most_places = 32;

using Blocks = SmallPtrSet<const BasicBlock*, 4>;

/// Where `user` stores in `parameter`, without guards.
std::optional<SureStore> place_of(User& user, const Argument& parameter) {
  if (auto* store = dyn_cast<StoreInst>(&user)) {
    const auto offset = offset_from(parameter, store->getPointerOperand());
    if (!offset) return std::nullopt;
    const auto bytes = store->getDataLayout().getTypeStoreSize(getLoadStoreType(store));
    return SureStore{{*offset}, static_cast<std::uint32_t>(bytes)};
  }
  auto* call = dyn_cast<CallInst>(&user);
  const auto builtin = call != nullptr ? images::called_builtin(*call) : std::nullopt;
  if (!builtin || builtin->operation != images::Operation::write) return std::nullopt;
  SureStore pixel;
  for (unsigned axis = 0; axis < images::coordinates_of(builtin->type); ++axis) {
    const auto coordinate = formula_of(builtin->coordinates(*call), axis);
    if (!coordinate) return std::nullopt;
    pixel.place.push_back(*coordinate);
  }
  return pixel;
}

/// Adds the guards under which every path from the entry comes to one of `stores`.
bool guard_paths(const Function& kernel, const Blocks& stores, std::vector<Formula>& guards) {
  df_iterator_default_set<const BasicBlock*> leads_to_store;
  for (const BasicBlock* block : stores)
    for_each(inverse_depth_first_ext(block, leads_to_store), [](const BasicBlock*) {});
  SetVector<const BasicBlock*> reached;
  reached.insert(&kernel.getEntryBlock());
  for (std::size_t next = 0; next < reached.size(); ++next) {
    const BasicBlock* block = reached[next];
    if (stores.contains(block)) continue;
    if (!leads_to_store.contains(block)) return false;
    const auto* branch = dyn_cast<BranchInst>(block->getTerminator());
    for (const BasicBlock* successor : successors(block)) {
      if (leads_to_store.contains(successor)) {
        reached.insert(successor);
      } else if (branch == nullptr || !add_guards(branch->getCondition(),
                                                  successor == branch->getSuccessor(1), guards)) {
        return false;
      }
    }
  }
  return true;
}

}  // namespace

std::vector<SureStore> find_sure_stores(Argument& parameter) {
  std::vector<std::pair<SureStore, Blocks>> places;
  SetVector<User*> users(parameter.user_begin(), parameter.user_end());
  for (std::size_t next = 0; next < users.size() && places.size() < most_places; ++next) {
    User* user = users[next];
    if (isa<GetElementPtrInst, AddrSpaceCastInst>(user))
      users.insert(user->user_begin(), user->user_end());
    const std::optional<SureStore> store = place_of(*user, parameter);
    if (!store) continue;
    auto same = find_if(places, [&](const auto& known) {
      return known.first.place == store->place && known.first.bytes == store->bytes;
    });
    if (same == places.end()) same = places.emplace(same, *store, Blocks());
    same->second.insert(cast<Instruction>(user)->getParent());
  }
  std::vector<SureStore> sure;
  for (auto& [store, blocks] : places) {
    if (guard_paths(*parameter.getParent(), blocks, store.guards)) sure.push_back(std::move(store));
  }
  return sure;
}

}  // namespace surefoot::compiler::facts
