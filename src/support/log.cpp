#include "support/log.hpp"

#include <atomic>

#include "platform/streams.hpp"
#include "support/text.hpp"

namespace surefoot {
namespace {

std::atomic<LogLevel> current_level{LogLevel::warn};
std::atomic<LogSink> current_sink{nullptr};

}  // namespace

void set_log_level(LogLevel level) {
  current_level = level;
}

bool log_enabled(LogLevel level) {
  return level <= current_level.load(std::memory_order_relaxed);
}

void set_log_sink(LogSink sink) {
  current_sink = sink;
}

void log_text(LogLevel level, std::string_view text) {
  if (!log_enabled(level)) return;
  if (const LogSink sink = current_sink) {
    sink(level, text);
  } else {
    os::write_stderr("surefoot: " + printable(text) + "\n");
  }
}

}  // namespace surefoot
