#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/cause.hpp"
#include "devices/inventory.hpp"

// The ICD loaders through which programs find drivers without Surefoot. They are read, not run.
namespace surefoot::cli {

struct Loader {
  std::string path;
  std::string directory;  ///< Where it looks when no variable tells it otherwise.
  bool is_ocl_icd = false;
  bool reads_filenames = false;
  bool reads_vendor_path = false;
};

/// The one that the dynamic linker finds, and the active conda environment's.
[[nodiscard]] std::vector<Loader> find_loaders();

/// Why the loader would not find `driver`, under any of its names in the inventory.
[[nodiscard]] std::optional<Cause> why_missed(const Loader& loader, const registry::Driver& driver,
                                              const registry::Inventory& inventory);

}  // namespace surefoot::cli
