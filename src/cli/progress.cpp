#include "cli/progress.hpp"

#include "platform/host.hpp"
#include "platform/streams.hpp"
#include "platform/threads.hpp"
#include "support/text.hpp"

namespace surefoot::cli {

Progress::Progress() {
  if (!os::is_terminal(os::stderr_descriptor) || log_enabled(LogLevel::info)) return;
  thread_ = os::start_thread("surefoot-tty", [this] { show_until_finished(); });
}

Progress::~Progress() {
  {
    const std::scoped_lock lock(mutex_);
    is_finished_ = true;
  }
  finish_.notify_all();
  if (thread_.joinable()) thread_.join();
}

void Progress::update(const registry::Driver& driver, const std::string& step) {
  const std::scoped_lock lock(mutex_);
  if (step.empty()) {
    steps_.erase(driver.library);
  } else {
    steps_[driver.library] = step;
  }
}

void Progress::show_until_finished() {
  constexpr std::chrono::milliseconds period{100};
  const Deadline start = Clock::now();
  std::size_t shown = 0;
  std::unique_lock lock(mutex_);
  while (!finish_.wait_for(lock, period, [this] { return is_finished_; })) {
    if (steps_.empty()) continue;
    std::string line =
        fmt::format("Testing drivers, {:.0f} s", Seconds(Clock::now() - start).count());
    for (const auto& [library, step] : steps_) {
      line += fmt::format("; {}: {}", library.substr(library.rfind('/') + 1), step);
    }
    line = printable(line);
    std::size_t end =
        std::min<std::size_t>(line.size(), os::terminal_width(os::stderr_descriptor) - 1);
    while (end < line.size() && (line[end] & 0xc0) == 0x80) --end;  // Not inside a character.
    line.resize(end);
    shown = std::max(shown, end);
    line.resize(shown, ' ');
    os::write_stderr("\r" + line);
  }
  if (shown != 0) os::write_stderr("\r" + std::string(shown, ' ') + "\r");
}

}  // namespace surefoot::cli
