#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <string>

#include "compiler/codegen/loader.hpp"
#include "compiler/compiler.hpp"
#include "compiler/disk_cache.hpp"

namespace surefoot::compiler {

/// Finds a kernel's machine code in memory or on disk, or else compiles it. The key is a hash of
/// the kernel's IR, so it covers the source, the headers and the options, and nothing in the
/// program that the kernel does not use. Safe from any thread.
class KernelCache {
 public:
  explicit KernelCache(Options options)
      : options_(std::move(options)), disk_(options_.dump ? "" : options_.cache_dir) {}

  [[nodiscard]] const Options& options() const { return options_; }

  /// `variables` are those of the kernel's program, or null if it has none.
  Result<std::shared_ptr<const LoadedKernel>> get(const std::string& name,
                                                  const std::string& bitcode,
                                                  const LaunchFacts& facts,
                                                  const LoadedObject& variables,
                                                  const Urgency& urgency);

  [[nodiscard]] const DiskCache& disk() const { return disk_; }

 private:
  Options options_;
  DiskCache disk_;
  std::mutex mutex_;  // For `recent_`.
  std::deque<std::shared_ptr<const LoadedKernel>> recent_;
};

}  // namespace surefoot::compiler
