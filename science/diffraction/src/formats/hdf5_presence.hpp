#pragma once

#include <filesystem>
#include <optional>

#include "hdf5.hpp"

namespace surefoot::diffraction {

/// Tells whether a dataset really has a frame. libhdf5 reads what is absent as a fill value, with
/// no error, and that would pass for a dark frame.
class Hdf5Presence {
 public:
  /// The dataset must stay open.
  explicit Hdf5Presence(hid_t dataset);

  /// Why the frame with this corner is absent, in words that follow the dataset's name. Unless
  /// it `must_be_written`, only a virtual dataset's sources are checked.
  [[nodiscard]] std::optional<std::string> problem_at(const std::vector<hsize_t>& start,
                                                      bool must_be_written) const;

 private:
  /// What one source of a virtual dataset spans along the first axis.
  struct Reach {
    hsize_t first;
    hsize_t last;
    std::size_t source;
  };

  [[nodiscard]] std::optional<std::string> problem_in_source(
      const Reach& reach, const std::vector<hsize_t>& start) const;
  [[nodiscard]] std::optional<std::filesystem::path> locate(
      const std::filesystem::path& source) const;

  hid_t dataset_;
  Hdf5Id layout_;
  std::vector<hsize_t> sizes_;
  std::vector<Reach> reaches_;
};

}  // namespace surefoot::diffraction
