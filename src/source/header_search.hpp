#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "source/source_file.hpp"

namespace surefoot {

inline constexpr std::size_t largest_unit = std::size_t{64} << 20;

/// The "name" or <name> that `tokens` spell, with its delimiters, if they spell one.
[[nodiscard]] std::optional<std::string> header_name(Tokens tokens);

/// Finds and reads the headers of one unit, each of them once.
class HeaderSearch {
 public:
  /// `named_headers` must outlive this.
  HeaderSearch(std::vector<std::string> directories,
               const std::map<std::string, std::string>& named_headers)
      : directories_(std::move(directories)), named_headers_(named_headers) {}

  /// For a result of `header_name`. Null if there is no such header. `is_next` is for
  /// #include_next. A header that cannot be read comes as an #error that says why, since the
  /// compiler may never reach it.
  const SourceFile* find(const std::string& name, const SourceFile& includer, bool is_next = false);

  /// Reads all that `file` can reach by plain names, in any branch, so that their guards are known.
  void read_ahead(const SourceFile& file);

  [[nodiscard]] bool is_guard(const std::string& macro) const { return guards_.contains(macro); }
  [[nodiscard]] bool found_named_header() const { return found_named_header_; }
  [[nodiscard]] std::size_t bytes_read() const { return bytes_read_; }
  /// The real paths of those that came from disk.
  [[nodiscard]] const std::vector<std::string>& paths_read() const { return paths_read_; }

 private:
  const SourceFile* search(const std::string& name, const SourceFile& includer, bool is_next);
  /// Null if there is no file at `path`.
  const SourceFile* read(const std::string& path, std::size_t next_directory);
  SourceFile& add(const std::string& key, const std::string& identity, const std::string& name,
                  const std::string& text);

  std::vector<std::string> directories_;
  const std::map<std::string, std::string>& named_headers_;
  std::map<std::string, SourceFile> files_;
  std::map<std::tuple<const SourceFile*, std::string, bool>, const SourceFile*> found_;
  std::map<std::string, std::size_t> identities_;  ///< A number for each file, whatever its names.
  std::set<std::string> guards_;
  std::vector<std::string> paths_read_;
  std::size_t bytes_read_ = 0;
  bool found_named_header_ = false;
};

}  // namespace surefoot
