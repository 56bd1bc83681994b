#include "icd/initial_copy.hpp"

#include "icd/refusal.hpp"

namespace surefoot::icd {

InitialCopy::InitialCopy(surefoot::Context& context, std::shared_ptr<Buffer> buffer,
                         const void* host, const Layout& in_host)
    : context_(context),
      buffer_(std::move(buffer)),
      host_(host),
      in_host_(in_host),
      placed_(unwrap(context.create_user_event())) {}

void InitialCopy::precede(Operation& operation) {
  if (is_placed_) return;
  if (begun_.exchange(true)) {
    operation.after.push_back(placed_);
    return;
  }
  const auto copied = context_.upload(*buffer_, host_, in_host_);
  is_placed_ = true;
  unwrap(placed_->finish(copied ? CL_COMPLETE : CL_OUT_OF_RESOURCES));
  unwrap(copied);
}

}  // namespace surefoot::icd
