#pragma once

#include <string>
#include <unordered_map>

#include "backends/cpu/launcher.hpp"

namespace surefoot::engine {

/// Compiles the launches of one program that wait in a queue, so that many kernels compile at once.
class Foresight {
 public:
  /// Never waits for the compiler. A wrong guess at the launch's facts costs only time.
  void compile_ahead(const std::shared_ptr<compiler::CompiledProgram>& program,
                     const Launch& launch, unsigned threads, BackgroundJobs& jobs);

 private:
  struct Foreseen {
    KernelState state;
    std::vector<compiler::LaunchFacts> facts;
  };

  std::unordered_map<std::string, Foreseen> kernels_;
};

}  // namespace surefoot::engine
