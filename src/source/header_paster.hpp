#pragma once

#include <map>
#include <set>
#include <span>
#include <string>

#include "source/condition.hpp"
#include "source/header_search.hpp"
#include "source/hidden_pragmas.hpp"
#include "source/line_map.hpp"
#include "support/error.hpp"

namespace surefoot {

/// One pass over a unit that puts each header in place of its #include.
///
/// The result must suit every compiler, so conditionals stay. They are evaluated as far as the
/// source and its options decide them, which tells where an #include does nothing. A branch that is
/// left out becomes an #error, so that a compiler which takes it after all cannot miss that.
class HeaderPaster {
 public:
  struct Policy {
    /// Whether to assume that compilers do not predefine include guards, nor the ordinary names by
    /// which headers are selected. Without that, headers that share others may be pasted
    /// exponentially often.
    bool assumes = false;
    /// Whether to stop where the result would depend on too much that only the compiler knows.
    bool may_give_up = false;
    std::size_t most_bytes = largest_unit;
  };

  /// The macros that name headers and have several definitions. Where they are defined, the text
  /// records which definition holds. The include level is one too, if it is used. A pass that adds
  /// to them must be repeated.
  using TrackedMacros = std::set<std::string>;

  HeaderPaster(HeaderSearch& search, const SourceFile& options, TrackedMacros& tracked,
               Policy policy);

  /// The files, one after the other. Nothing if it gives up. Only one call is allowed.
  Result<std::optional<std::string>> paste(std::span<const SourceFile> files);

  [[nodiscard]] bool has_assumed() const { return has_assumed_; }

 private:
  using Directive = SourceFile::Directive;

  /// One inclusion of a file.
  struct Visit {
    const SourceFile& file;
    bool is_repeat = false;
    LineMap lines;
    std::size_t copied = 0;  ///< The text before this offset is dealt with.
  };

  /// One #if, up to its #endif.
  struct Chain {
    const Directive& opening;
    MacroTable::Mark start;
    std::size_t edits_at_start;
    std::vector<MacroTable::Changes> outcomes;  ///< Of the branches that some compilers may take.
    bool is_settled = false;                    ///< No later branch can be taken.
    bool rests_on_assumption = false;
  };

  void copy_up_to(Visit& visit, std::size_t offset);
  void copy(Visit& visit, const Directive& directive);
  void drop(Visit& visit, const Directive& directive);
  void insert(std::string_view text);
  void resume_after(const Visit& visit, const Directive& directive);

  void set_include_level(std::size_t level);
  void paste_file(const SourceFile& file);
  void walk(Visit& visit, std::size_t first, std::size_t last);
  void pass_code_before(const SourceFile& file, std::size_t index);
  void track_macros(Visit& visit, const Directive& directive);
  std::size_t walk_conditional(Visit& visit, std::size_t opening);
  void walk_branch(Visit& visit, Chain& chain, std::size_t index);
  Condition test(Visit& visit, Chain& chain, const Directive& directive);
  std::vector<Token> with_headers_found(Tokens condition, const SourceFile& includer);

  void paste_include(Visit& visit, const Directive& directive, bool is_alternative = false);
  void paste_alternatives(Visit& visit, const Directive& directive, const std::string& macro);
  void paste_header(const SourceFile& header, const SourceFile& includer);

  [[nodiscard]] bool is_assumed_absent(const std::string& name) const;
  void leave_to_compiler(const SourceFile& header);
  bool may_go_on();

  HeaderSearch& search_;
  TrackedMacros& tracked_;
  Policy policy_;
  MacroTable macros_;
  std::map<const MacroDefinition*, std::size_t> definition_numbers_;
  std::set<const SourceFile*> visited_;
  HiddenPragmas pragmas_;
  // Headers' identities: those with a copy in the text, and those that #import or _Pragma has made
  // once.
  std::set<std::size_t> pasted_;
  std::set<std::size_t> made_once_;
  std::map<std::size_t, MacroDefinition> include_levels_;
  std::string text_;
  std::size_t edits_ = 0;    ///< Counts the changes that disturb line numbers.
  std::size_t effects_ = 0;  ///< Counts what was copied that a compiler might act on.
  std::size_t open_files_ = 0;
  std::size_t open_conditionals_ = 0;
  std::size_t open_undecided_ = 0;
  bool has_undecided_repeat_ = false;  ///< Some header was pasted again, in case it is needed.
  bool has_assumed_ = false;
  bool has_given_up_ = false;
  std::optional<Error> error_;
};

}  // namespace surefoot
