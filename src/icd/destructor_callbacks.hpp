#pragma once

#include <CL/cl.h>

#include <mutex>
#include <vector>

#include "icd/refusal.hpp"

namespace surefoot::icd {

/// What the program wants called at an object's end.
template <typename Handle>
class DestructorCallbacks {
 public:
  using Function = void(CL_CALLBACK*)(Handle, void*);

  void add(Function callback, void* user_data) {
    require(callback != nullptr, CL_INVALID_VALUE, "the callback is null");
    const std::scoped_lock lock(mutex_);
    callbacks_.emplace_back(callback, user_data);
  }

  /// The last one first. For the object's destructor.
  void call(Handle handle) {
    for (; !callbacks_.empty(); callbacks_.pop_back()) {
      callbacks_.back().first(handle, callbacks_.back().second);
    }
  }

 private:
  std::mutex mutex_;
  std::vector<std::pair<Function, void*>> callbacks_;
};

}  // namespace surefoot::icd
