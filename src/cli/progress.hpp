#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <string>
#include <thread>

#include "devices/inventory.hpp"

namespace surefoot::cli {

/// While it lives, one line on stderr says which probes are under way, and for how long. It shows
/// only on a terminal, and leaves nothing behind.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// For `InventoryOptions::progress`.
  void update(const registry::Driver& driver, const std::string& step);

 private:
  void show_until_finished();

  std::mutex mutex_;
  std::condition_variable finish_;
  bool is_finished_ = false;
  std::map<std::string, std::string> steps_;  ///< By library.
  std::thread thread_;
};

}  // namespace surefoot::cli
