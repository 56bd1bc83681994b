#pragma once

#include <list>
#include <mutex>
#include <span>
#include <vector>

#include "backends/cpu/thread_pool.hpp"
#include "backends/cpu/tuner.hpp"
#include "compiler/builtins/print_buffer.hpp"
#include "compiler/compiler.hpp"
#include "hal/command.hpp"

namespace surefoot::engine {

/// A kernel, with what its earlier launches have shown.
struct KernelState {
  struct Variant {
    Tuner tuner;
    double ns_per_item = -1;  ///< On one thread. Negative if not known.
  };
  std::shared_ptr<compiler::CompiledProgram> program;
  const compiler::Kernel* kernel = nullptr;
  std::list<Variant> variants;                 ///< The one that was used last is first.
  std::vector<compiler::Sizes> special_sizes;  ///< The local sizes that have code of their own.
};

/// What decides the code of a launch.
struct LaunchPlan {
  compiler::LaunchFacts facts;
  std::optional<compiler::Sizes> group;  ///< Nothing if the kernel cannot tell how it is grouped.
  /// For the smaller groups at the grid's far edges, if there are any.
  std::optional<compiler::LaunchFacts> edges;
};

/// For a grid that is not empty.
LaunchPlan plan_launch(KernelState& state, const Launch& launch, bool distinct_buffers,
                       unsigned threads);

class Launcher {
 public:
  Launcher(ThreadPool& pool, TuningBudget& tuning) : pool_(pool), tuning_(tuning) {}

  /// Compiles the kernel for such a launch, if that has not been done. `memory` holds the bytes
  /// that each argument names, and is empty for those that are no buffers.
  Result<void> prepare(KernelState& state, const Launch& launch,
                       std::span<const std::span<std::byte>> memory);

  /// Runs the launch that was prepared last, and returns what it printed.
  std::string run();

 private:
  struct Block {
    HostMemory memory;
    std::uint64_t size = 0;
    Result<void> reserve(std::uint64_t bytes);
  };

  Result<void> pack_arguments(const KernelInfo& kernel, const Launch& launch,
                              std::span<const std::span<std::byte>> memory);
  Result<void> reserve_scratch(const compiler::CodeInfo& shape);
  void run_chunk(unsigned thread, std::uint64_t first, std::uint64_t last);
  void run_units(compiler::EntryPoint entry, unsigned thread, std::uint64_t first,
                 std::uint64_t last);

  ThreadPool& pool_;
  TuningBudget& tuning_;
  KernelState::Variant* variant_ = nullptr;
  Tuner* tuner_ = nullptr;
  std::mutex trial_mutex_;
  bool flush_denormals_ = false;
  builtins::PrintBuffer printed_;
  Block arguments_;
  std::vector<Block> scratch_;  ///< One for each thread.

  // The grid is cut into units, numbered along x first: groups, or if the kernel cannot tell,
  // waves or tiles.
  compiler::DispatchState work_;
  bool units_are_groups_ = false;
  std::uint64_t first_unit_ = 0;  // Of those that run.
  std::uint64_t units_ = 0;
  /// For the smaller groups at the grid's far edges. Null if there are none.
  std::shared_ptr<const compiler::LoadedKernel> edge_code_;
};

}  // namespace surefoot::engine
