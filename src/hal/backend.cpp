#include "hal/backend.hpp"

#include <CL/cl.h>

namespace surefoot {

Result<Completion> run(Backend& backend, const Command& command, Deadline deadline) {
  backend.submit(command, {});
  auto completion = backend.wait(deadline);
  SUREFOOT_TRY(completion);
  if (*completion && (*completion)->error) return *(*completion)->error;
  if (*completion) return std::move(**completion);
  return make_error(Fault::device, CL_OUT_OF_RESOURCES, "{} took too long", describe(command));
}

}  // namespace surefoot
