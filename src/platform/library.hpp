#pragma once

#include <string>

#include "support/error.hpp"

namespace surefoot::os {

/// The real path of the file that `Library::open(name)` would most likely load, or empty if there
/// is none. The library itself is not opened.
[[nodiscard]] std::string find_library(const std::string& name);

/// A shared library that stays loaded for the rest of the process's life.
class Library {
 public:
  /// `name` is a path, or a file name for the dynamic linker to search for.
  static Result<Library> open(const std::string& name);
  /// The same, but libraries that are loaded later see its symbols, as its plug-ins may need to.
  static Result<Library> open_global(const std::string& name);

  /// Null unless this library itself, and not one that it depends on, exports `name`.
  [[nodiscard]] void* own_symbol(const char* name) const;
  /// Null unless this library or one that it depends on exports `name`.
  [[nodiscard]] void* symbol(const char* name) const;
  /// The name that it was linked under, whatever its file is called now. It may be empty.
  [[nodiscard]] std::string linked_name() const;

 private:
  explicit Library(void* handle) : handle_(handle) {}

  void* handle_;
};

}  // namespace surefoot::os
