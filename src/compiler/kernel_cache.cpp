#include "compiler/kernel_cache.hpp"

#include "compiler/images/handles.hpp"
#include "compiler/pipeline.hpp"
#include "support/log.hpp"

namespace surefoot::compiler {
namespace {

constexpr std::size_t recent_kernels = 256;

std::string key_of(const std::string& bitcode, const LaunchFacts& facts, const Options& options) {
  const auto& [local, row_multiple, small, distinct_buffers, formats, samplers] = facts;
  std::string bound;
  for (const auto [order, type] : formats) bound += fmt::format(" f{}.{}", order, type);
  for (const Sampler& sampler : samplers) bound += fmt::format(" s{}", images::bits_of(sampler));
  return digest(fmt::format("{} {} {} {} {} {} {} {} {}{}", digest(bitcode), options.target.cpu,
                            options.lanes, local[0], local[1], local[2], row_multiple, small,
                            distinct_buffers, bound));
}

}  // namespace

Result<std::shared_ptr<const LoadedKernel>> KernelCache::get(const std::string& name,
                                                             const std::string& bitcode,
                                                             const LaunchFacts& facts,
                                                             const LoadedObject& variables) {
  const std::string key = key_of(bitcode, facts, options_);
  for (const auto& [known, code] : recent_) {
    if (known == key) return code;
  }
  std::optional<ObjectCode> object = disk_.find(key);
  const bool cached = object.has_value();
  if (!cached) {
    Result<ObjectCode> compiled = compile_kernel(name, bitcode, facts, options_);
    if (!compiled) return compiled.error().during("compiling {}", name);
    object = *std::move(compiled);
  }
  auto code = load(*object, variables);
  if (!code) return code.error().during("loading {}", name);
  if (!cached) disk_.store(key, *object);
  log(LogLevel::info, "kernel {}: {}{}", name, object->summary, cached ? " (from the cache)" : "");
  if (variables) return code;  // It is linked to one program's.
  if (recent_.size() == recent_kernels) recent_.pop_front();
  recent_.emplace_back(key, *code);
  return code;
}

}  // namespace surefoot::compiler
