#pragma once

#include <span>
#include <vector>

#include "backends/cpu/thread_pool.hpp"
#include "compiler/builtins/print_buffer.hpp"
#include "compiler/compiler.hpp"
#include "hal/command.hpp"

namespace surefoot::engine {

/// A kernel, with what its earlier launches have shown.
struct KernelState {
  compiler::CompiledProgram* program = nullptr;
  const compiler::Kernel* kernel = nullptr;
  compiler::LaunchFacts facts;  ///< Those of `code`.
  std::shared_ptr<const compiler::LoadedKernel> code;
  std::vector<compiler::Sizes> special_sizes;  ///< The local sizes that have code of their own.
  double ns_per_item = -1;                     ///< On one thread. Negative if not known.
};

class Launcher {
 public:
  explicit Launcher(ThreadPool& pool) : pool_(pool) {}

  /// Compiles the kernel for such a launch, if that has not been done. `memory` holds the bytes
  /// that each argument names, and is empty for those that are no buffers.
  Result<void> prepare(KernelState& state, const Launch& launch,
                       std::span<const std::span<std::byte>> memory);

  /// A bit for each argument of that launch which is large, and is read all over.
  [[nodiscard]] std::uint64_t large_tables(const KernelState& state) const {
    return units_ != 0 ? work_.large_buffers & state.code->shape.tables : 0;
  }

  /// Runs the launch that was prepared last, and returns what it printed.
  std::string run(KernelState& state);

 private:
  struct Block {
    HostMemory memory;
    std::uint64_t size = 0;
    Result<void> reserve(std::uint64_t bytes);
  };

  Result<void> pack_arguments(const KernelInfo& kernel, const Launch& launch,
                              std::span<const std::span<std::byte>> memory);
  Result<void> reserve_scratch(const compiler::CodeInfo& shape);
  void run_units(compiler::EntryPoint entry, unsigned thread, std::uint64_t first,
                 std::uint64_t last);

  ThreadPool& pool_;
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
};

}  // namespace surefoot::engine
