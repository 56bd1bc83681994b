#include "compiler/compiler.hpp"

#include <CL/cl.h>
#include <llvm/IR/Module.h>

#include <algorithm>
#include <list>

#include "compiler/frontend/front_end.hpp"
#include "compiler/frontend/kernels.hpp"
#include "compiler/frontend/program_variables.hpp"
#include "compiler/instrument/instrument.hpp"
#include "compiler/kernel_cache.hpp"
#include "compiler/llvm_lock.hpp"
#include "compiler/pipeline.hpp"

namespace surefoot::compiler {
namespace {

constexpr std::size_t recent_programs = 64;

class ParsedProgram final : public CompiledProgram {
 public:
  ParsedProgram(Translation translation, std::shared_ptr<KernelCache> cache)
      : translation_(std::move(translation)), cache_(std::move(cache)) {}

  [[nodiscard]] const Kernel* find(std::string_view name) const override {
    const auto found = std::ranges::find(translation_.kernels, name, [](const Kernel& kernel) {
      return std::string_view(kernel.info.name);
    });
    return found == translation_.kernels.end() ? nullptr : &*found;
  }

  bool uses_warps(const Kernel& kernel, const LaunchFacts& facts) override {
    if (kernel.warp_width == 0) return false;
    const std::scoped_lock lock(mutex_);
    for (const WarpUse& known : warp_uses_) {
      if (known.kernel == &kernel && known.facts == facts) return known.is_used;
    }
    const auto compiling = lock_llvm();
    const std::string bitcode = isolate_kernel(*translation_.module, kernel.info.name);
    return warp_uses_
        .emplace_back(WarpUse{&kernel, facts, needs_lock_step(bitcode, facts, cache_->options())})
        .is_used;
  }

  Result<std::shared_ptr<const LoadedKernel>> code(const Kernel& kernel, const LaunchFacts& facts,
                                                   const Urgency& urgency) override {
    Variant& variant = variant_for(kernel, facts);
    const std::scoped_lock lock(variant.mutex);
    if (variant.code) return variant.code;
    const std::string bitcode = [&] {
      const auto reading = lock_llvm();
      return isolate_kernel(*translation_.module, kernel.info.name);
    }();
    auto code = cache_->get(kernel.info.name, bitcode, facts, translation_.variables, urgency);
    if (code) variant.code = *code;
    return code;
  }

  [[nodiscard]] const DiskCache& disk_cache() const override { return cache_->disk(); }

 private:
  struct Variant {
    const Kernel* kernel = nullptr;
    LaunchFacts facts;
    std::mutex mutex;  // For `code`, and held while that is made.
    std::shared_ptr<const LoadedKernel> code;
  };
  struct WarpUse {
    const Kernel* kernel;
    LaunchFacts facts;
    bool is_used;
  };

  Variant& variant_for(const Kernel& kernel, const LaunchFacts& facts) {
    const std::scoped_lock lock(mutex_);
    for (Variant& variant : variants_) {
      if (variant.kernel == &kernel && variant.facts == facts) return variant;
    }
    Variant& added = variants_.emplace_back();
    added.kernel = &kernel;
    added.facts = facts;
    return added;
  }

  std::mutex mutex_;  // For `variants_` and `warp_uses_`, whose look-ups need not wait for LLVM.
  Translation translation_;
  std::shared_ptr<KernelCache> cache_;
  std::list<Variant> variants_;
  std::vector<WarpUse> warp_uses_;
};

}  // namespace

Compiler::Compiler(Options options) : cache_(std::make_shared<KernelCache>(std::move(options))) {}

BuildResult Compiler::build(const std::shared_ptr<const ProgramSource>& source,
                            const AnalysisRequest* instrument) {
  const auto compiling = lock_llvm();
  const auto seen = std::ranges::find_if(
      recent_, [&](const Recent& recent) { return *recent.source == *source; });
  if (seen != recent_.end() && instrument == nullptr) {
    std::rotate(seen, seen + 1, recent_.end());
    return recent_.back().built;
  }

  std::shared_ptr<KernelCache> cache = cache_;
  if (instrument != nullptr && instrument->is_scalar) {
    Options scalar = cache->options();
    scalar.lanes = 1;
    cache = std::make_shared<KernelCache>(std::move(scalar));
  }
  std::shared_ptr<const AnalysisResult> analysis;
  Translation translation =
      translate(*source, cache_->options(), [&](llvm::Module& module) -> Result<void> {
        if (instrument == nullptr) return {};
        auto result = instrument::instrument_launch(*instrument, module, cache_->options().target);
        SUREFOOT_TRY(result);
        analysis = std::make_shared<const AnalysisResult>(*std::move(result));
        return {};
      });
  auto report = std::make_shared<BuildReport>(
      BuildReport{translation.status, translation.log, {}, translation.constant_bytes, analysis});
  for (const Kernel& kernel : translation.kernels) report->kernels.push_back(kernel.info);
  if (translation.status != CL_SUCCESS) return {report, nullptr};
  report->variable_bytes = program_variable_bytes(*translation.module);

  const bool may_change = translation.read_files || translation.variables;
  BuildResult built{report,
                    std::make_shared<ParsedProgram>(std::move(translation), std::move(cache))};
  if (!may_change && instrument == nullptr) {
    if (recent_.size() == recent_programs) recent_.erase(recent_.begin());
    recent_.push_back({source, built});
  }
  return built;
}

}  // namespace surefoot::compiler
