// surefoot-cpu: the worker that holds the CPU engine. With arguments it shows the compiler's work.

#include "backends/cpu/engine.hpp"
#include "backends/cpu/info/engine_device.hpp"
#include "backends/cpu/inspect.hpp"
#include "ipc/serve.hpp"
#include "platform/thread_stacks.hpp"

namespace surefoot::engine {
namespace {

class EngineSource final : public DeviceSource {
 public:
  Result<std::vector<DeviceInfo>> list() override { return std::vector{engine_device({})}; }

  Result<std::unique_ptr<Backend>> open(std::size_t /*index*/, const Settings& settings,
                                        Doorbell& /*doorbell*/, Executor& executor) override {
    return make_engine(settings, os::host_target(), &executor);
  }
};

}  // namespace
}  // namespace surefoot::engine

int main(int argc, char** argv) {
  using namespace surefoot;
  if (argc > 1) return engine::inspect({argv + 1, argv + argc});
  os::widen_default_thread_stacks();  // Any thread may compile.
  serve([]() -> Result<std::unique_ptr<DeviceSource>> {
    return std::make_unique<engine::EngineSource>();
  });
}
