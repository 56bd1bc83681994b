#pragma once

namespace surefoot::os {

/// Has functions called around every fork of this process, for the rest of its life. Any may be
/// null. Make one at namespace scope, so that it is in place before any thread can need it.
class ForkHandlers {
 public:
  using Handler = void (*)();
  ForkHandlers(Handler before, Handler in_parent, Handler in_child) noexcept;
};

}  // namespace surefoot::os
