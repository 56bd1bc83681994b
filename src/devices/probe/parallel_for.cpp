#include "devices/probe/parallel_for.hpp"

#include <system_error>
#include <vector>

#include "platform/threads.hpp"

namespace surefoot::registry {

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& job) {
  std::vector<std::exception_ptr> thrown(count);
  const auto guarded = [&](std::size_t index) {
    try {
      job(index);
    } catch (...) {
      thrown[index] = std::current_exception();
    }
  };
  std::vector<std::thread> threads;
  threads.reserve(count);
  for (std::size_t index = 1; index < count; ++index) {
    try {
      threads.push_back(os::start_thread("surefoot-probe", [&, index] { guarded(index); }));
    } catch (const std::system_error&) {
      guarded(index);
    }
  }
  if (count != 0) guarded(0);
  for (std::thread& thread : threads) thread.join();
  for (const std::exception_ptr& exception : thrown) {
    if (exception) std::rethrow_exception(exception);
  }
}

}  // namespace surefoot::registry
