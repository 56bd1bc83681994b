#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <string_view>

#include "support/log.hpp"

namespace surefoot::builtins {

/// Past this many bytes that nobody has taken, `printf` prints nothing and returns -1.
inline constexpr std::size_t printf_capacity = std::size_t{128} << 20;
inline constexpr std::size_t longest_call = std::size_t{16} << 20;

/// What the items of one launch print. Safe from any thread.
class PrintBuffer {
 public:
  /// That of the code which the calling thread runs.
  [[nodiscard]] static PrintBuffer& current() { return *current_; }
  /// Must come before the thread runs code that prints.
  void receive_from_this_thread() { current_ = this; }

  [[nodiscard]] std::size_t room() const { return printf_capacity - size_; }

  /// Adds all of the text, or none if it does not fit.
  bool add(std::string_view text) {
    const std::scoped_lock lock(mutex_);
    if (text.size() > room()) return false;
    size_ = text_.append(text).size();
    return true;
  }

  void count_dropped_call() { ++dropped_calls_; }

  /// Empties it, and warns if any call was dropped. Cheap when it is empty.
  [[nodiscard]] std::string take() {
    if (dropped_calls_ != 0) {
      log(LogLevel::warn,
          "{} printf calls were dropped: a launch may print {} MiB, and a call {} MiB",
          dropped_calls_.exchange(0), printf_capacity >> 20, longest_call >> 20);
    }
    std::string taken;
    if (size_ == 0) return taken;
    const std::scoped_lock lock(mutex_);
    size_ = 0;
    taken.swap(text_);
    return taken;
  }

 private:
  static inline thread_local PrintBuffer* current_ = nullptr;
  std::mutex mutex_;
  std::string text_;
  std::atomic<std::size_t> size_ = 0;  // Of `text_`, for readers without the lock.
  std::atomic<std::size_t> dropped_calls_ = 0;
};

}  // namespace surefoot::builtins
