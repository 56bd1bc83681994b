#include "compiler/kernel_cache.hpp"

#include "compiler/llvm_lock.hpp"
#include "compiler/message.hpp"
#include "compiler/pipeline.hpp"
#include "support/log.hpp"

namespace surefoot::compiler {
namespace {

constexpr std::size_t recent_kernels = 256;

}  // namespace

Result<std::shared_ptr<const LoadedKernel>> KernelCache::get(const std::string& name,
                                                             const std::string& bitcode,
                                                             const LaunchFacts& facts,
                                                             const LoadedObject& variables,
                                                             const Urgency& urgency) {
  const std::string key =
      digest(pack(digest(bitcode), std::string(options_.target.name), options_.lanes, facts));
  std::unique_lock lock(mutex_);
  for (const auto& code : recent_) {
    if (code->key == key) return code;
  }
  lock.unlock();
  std::optional<ObjectCode> object = disk_.find(key);
  const bool cached = object.has_value();
  if (!cached) {
    Result<ObjectCode> compiled = compile_kernel(name, bitcode, facts, options_, urgency);
    if (!compiled) return compiled.error().during("compiling {}", name);
    object = *std::move(compiled);
  }
  auto loaded = [&] {
    const auto linking = lock_llvm();
    return load(*object, variables);
  }();
  if (!loaded) return loaded.error().during("loading {}", name);
  loaded->key = key;
  auto code = std::make_shared<const LoadedKernel>(*std::move(loaded));
  if (!cached) disk_.store(key, *object);
  log(facts.lanes == 0 && facts.fixed.empty() ? LogLevel::info : LogLevel::debug, "kernel {}: {}{}",
      name, object->summary, cached ? " (from the cache)" : "");
  if (variables) return code;  // It is linked to one program's.
  lock.lock();
  if (recent_.size() == recent_kernels) recent_.pop_front();
  recent_.push_back(code);
  return code;
}

}  // namespace surefoot::compiler
