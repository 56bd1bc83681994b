#pragma once

#include <memory>

#include "compiler/disk_cache.hpp"
#include "compiler/options.hpp"
#include "hal/command.hpp"
#include "hal/program_facts.hpp"

namespace surefoot::engine {

/// Finds a program's facts on disk, or else analyses it. Facts that rest on files are not stored.
class FactsCache {
 public:
  explicit FactsCache(compiler::Options options)
      : options_(std::move(options)), disk_(options_.cache_dir) {}

  [[nodiscard]] std::shared_ptr<const ProgramFacts> get(const ProgramSource& source) const;

 private:
  compiler::Options options_;
  compiler::DiskCache disk_;
};

}  // namespace surefoot::engine
