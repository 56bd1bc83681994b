#pragma once

#include <string>
#include <vector>

namespace surefoot::os {

/// Whether the directory can be written to, or could be made.
[[nodiscard]] bool is_writable_place(const std::string& path);

/// Removes a directory with all that it holds, as far as it can. Links are not followed.
void remove_tree(const std::string& path);

/// `preferred`, then the system's temporary directories. Those that other users control are left
/// out.
[[nodiscard]] std::vector<std::string> writable_candidates(const std::string& preferred);

/// A new, empty directory, which is removed with this object.
class ScratchDirectory {
 public:
  /// It lies in the first of `parents` that takes it.
  explicit ScratchDirectory(const std::vector<std::string>& parents);
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory() { remove_tree(path_); }

  /// Empty if none could be made.
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace surefoot::os
