#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/hdf5/hdf5.hpp"

namespace surefoot::scattering {

/// A group or dataset of an HDF5 file that cannot be trusted. Other files are never opened. Hold a
/// science::Hdf5Access while any exists.
class Hdf5Node {
 public:
  using Shape = std::vector<hsize_t>;

  /// The root group of `image`, or if that is empty of the file at `name`, which must outlive it.
  [[nodiscard]] static Hdf5Node open(const std::string& name, std::string_view image);

  /// `path` may have several parts.
  [[nodiscard]] std::optional<Hdf5Node> child(const std::string& path) const;
  [[nodiscard]] std::optional<Hdf5Node> dataset(const std::string& path) const;
  /// The paths of all groups below this one, in the order of their names.
  [[nodiscard]] std::vector<std::string> groups() const;

  /// The strings of an attribute. Empty if it is absent or holds something else.
  [[nodiscard]] std::vector<std::string> texts(const char* attribute) const;
  [[nodiscard]] std::string text(const char* attribute) const;

  // For datasets.

  [[nodiscard]] Shape shape() const { return science::hdf5_sizes(id_.get()); }
  /// Empty unless it is one string.
  [[nodiscard]] std::string contents() const;
  /// The block whose indices along the first `leading` axes make up the flat index `index`.
  [[nodiscard]] std::vector<double> numbers(std::size_t leading = 0, hsize_t index = 0) const;

  /// Throws "FILE: PATH: cause".
  [[noreturn]] void reject(const std::string& cause) const;

 private:
  Hdf5Node(const std::string& file, std::string path, science::Hdf5Id id)
      : file_(&file), path_(std::move(path)), id_(std::move(id)) {}

  void check_storage() const;

  const std::string* file_;
  std::string path_;
  science::Hdf5Id id_;
};

}  // namespace surefoot::scattering
