#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "runtime/context.hpp"
#include "surefoot/types.hpp"

namespace surefoot::v1::detail {

struct BuiltProgram {
  std::shared_ptr<const ProgramSource> source;
  std::shared_ptr<Executable> core;
  /// For each kernel of the report, what each parameter is or points to. A size of 0 is unknown.
  std::vector<std::vector<Type>> parameter_types;

  [[nodiscard]] const SourceUnit& unit() const { return source->units.front(); }
};

/// The programs that a context built last. Safe from any thread.
class ProgramCache {
 public:
  /// Null if it is not there.
  [[nodiscard]] std::shared_ptr<const BuiltProgram> find(const SourceUnit& unit);
  void add(std::shared_ptr<const BuiltProgram> program);

 private:
  using Programs = std::list<std::shared_ptr<const BuiltProgram>>;
  struct Key {
    std::string_view text;
    std::string_view options;
    bool operator==(const Key&) const = default;
  };
  struct Hash {
    std::size_t operator()(const Key& key) const { return std::hash<std::string_view>{}(key.text); }
  };

  static Key key_of(const SourceUnit& unit) { return {unit.text, unit.options}; }

  std::mutex mutex_;
  Programs latest_first_;
  std::unordered_map<Key, Programs::iterator, Hash> places_;
};

}  // namespace surefoot::v1::detail
