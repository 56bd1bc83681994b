#include "icd/error_callback.hpp"

#include "icd/event.hpp"
#include "icd/kernel.hpp"
#include "icd/sampler.hpp"
#include "support/log.hpp"

namespace surefoot::icd {
namespace {

template <typename T>
std::shared_ptr<T> object_of(Subject subject) {
  return std::static_pointer_cast<T>(find_object(subject.handle, subject.kind));
}

std::shared_ptr<const Context> context_of(Subject subject) {
  switch (subject.kind) {
    case Kind::context:
      return object_of<Context>(subject);
    case Kind::queue:
      return object_of<Queue>(subject)->context;
    case Kind::memory:
      return object_of<Memory>(subject)->context;
    case Kind::program:
      return object_of<ProgramObject>(subject)->context;
    case Kind::kernel:
      return object_of<Kernel>(subject)->program->context;
    case Kind::event:
      return object_of<Event>(subject)->context;
    case Kind::sampler:
      return object_of<SamplerObject>(subject)->context;
    default:
      return nullptr;
  }
}

}  // namespace

void ErrorCallback::tell(const std::string& message) const {
  thread_local bool is_telling = false;
  if (function == nullptr || std::exchange(is_telling, true)) return;
  try {
    function(message.c_str(), nullptr, 0, user_data);
  } catch (const std::exception& thrown) {
    log(LogLevel::warn, "a context's error callback threw an exception: {}", thrown.what());
  }
  is_telling = false;
}

void tell_context_of(Subject subject, const std::string& message) noexcept {
  std::shared_ptr<const Context> context;
  try {
    context = context_of(subject);
  } catch (...) {
    return;  // A bad handle has no context.
  }
  if (context) context->on_error.tell(message);
}

}  // namespace surefoot::icd
