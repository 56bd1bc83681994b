#pragma once

#include <fmt/core.h>

#include <string_view>

namespace surefoot {

enum class LogLevel { off, warn, info, debug };

/// Receives each message, from any thread. The text is raw: it may hold anything a driver said.
using LogSink = void (*)(LogLevel, std::string_view);

void set_log_level(LogLevel level);
[[nodiscard]] bool log_enabled(LogLevel level);

/// Replaces the default sink, which writes one escaped line to stderr. Null restores it.
void set_log_sink(LogSink sink);

void log_text(LogLevel level, std::string_view text);

template <typename... Args>
void log(LogLevel level, fmt::format_string<Args...> message, Args&&... args) {
  if (log_enabled(level)) log_text(level, fmt::format(message, std::forward<Args>(args)...));
}

}  // namespace surefoot
