#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "source/macro_definition.hpp"

namespace surefoot {

/// All the expansions of one scan through a source may have this many tokens, and so many more for
/// each of the source's own.
inline constexpr std::size_t free_tokens = 1'000'000;
inline constexpr std::size_t tokens_for_each = 10;

/// A name's definition, null if it is no macro, or nothing if that is not known.
using MacroLookup = std::function<std::optional<const MacroDefinition*>(const std::string& name)>;

/// The tokens with their macros replaced. The operand of `defined` stays, and so does a name that
/// is not known. Nothing if such a name is in a macro's argument, where # or ## may act on its
/// value, if a call is malformed, or past 100,000 tokens or 100 nested calls.
[[nodiscard]] std::optional<std::vector<Token>> expand_macros(Tokens tokens,
                                                              const MacroLookup& lookup);

/// The same, with `allowance` as the limit on tokens. Those that it reads and makes are deducted,
/// and none are left if it has passed either limit.
[[nodiscard]] std::optional<std::vector<Token>> expand_macros(Tokens tokens,
                                                              const MacroLookup& lookup,
                                                              std::size_t& allowance);

}  // namespace surefoot
