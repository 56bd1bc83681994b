#include "common/progress.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "platform/host.hpp"
#include "platform/streams.hpp"

namespace surefoot::science {
namespace {

constexpr std::chrono::milliseconds first_bar_after{500};
constexpr std::chrono::milliseconds bar_period{100};
constexpr std::chrono::milliseconds log_line_period{30'000};
constexpr int stderr_descriptor = 2;

/// "950", "12.5k", "3.0G".
std::string rough_count(double count, double exact_below) {
  std::string suffix;
  if (count >= exact_below) {
    for (const char prefix : {'k', 'M', 'G', 'T', 'P', 'E'}) {
      count /= 1000;
      suffix = prefix;
      if (count < 1000) break;
    }
  }
  const auto tenths = static_cast<std::uint64_t>(count * 10);
  const bool whole = suffix.empty() && (tenths % 10 == 0 || count >= 100);
  return std::to_string(tenths / 10) + (whole ? "" : "." + std::to_string(tenths % 10)) + suffix;
}

/// "0:07", "1:02:03".
std::string clock_time(double seconds) {
  const auto whole = static_cast<std::uint64_t>(std::min(seconds + 0.5, 1e12));
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace

std::string progress_line(std::string_view unit, std::uint64_t done, std::uint64_t total,
                          double seconds, std::size_t columns) {
  const double rate = seconds > 0 ? static_cast<double>(done) / seconds : 0;
  std::string text = rough_count(static_cast<double>(done), 1e6);
  if (total > 0) text += " of " + rough_count(static_cast<double>(total), 1e6);
  text += " " + std::string(unit) + ", " + rough_count(rate, 1e4) + "/s";
  if (total > 0) {
    if (rate > 0 && done < total) {
      text += ", " + clock_time(static_cast<double>(total - done) / rate) + " left";
    }
    const double fraction = std::min(1.0, static_cast<double>(done) / static_cast<double>(total));
    text = std::to_string(static_cast<int>(fraction * 100)) + "%  " + text;
    constexpr std::size_t width = 24;
    if (text.size() + width + 3 <= columns) {
      const auto filled = static_cast<std::size_t>(fraction * width);
      text = "[" + std::string(filled, '#') + std::string(width - filled, '.') + "] " + text;
    }
  }
  return text.substr(0, columns);
}

Progress::Progress(std::string unit, std::uint64_t total, bool enabled)
    : unit_(std::move(unit)),
      total_(total),
      enabled_(enabled),
      on_terminal_(os::is_terminal(stderr_descriptor)),
      started_(std::chrono::steady_clock::now()),
      next_drawing_(started_ + (on_terminal_ ? first_bar_after : log_line_period)) {}

void Progress::update(std::uint64_t done) {
  const auto now = std::chrono::steady_clock::now();
  if (!enabled_ || now < next_drawing_) return;
  next_drawing_ = now + (on_terminal_ ? bar_period : log_line_period);
  const double seconds = std::chrono::duration<double>(now - started_).count();
  if (on_terminal_) {
    // The cursor returns to the line's start, where a message from elsewhere overwrites the bar.
    os::write_stderr(
        progress_line(unit_, done, total_, seconds, os::terminal_width(stderr_descriptor) - 1) +
        "\x1b[K\r");
    drawn_ = true;
  } else {
    os::write_stderr(progress_line(unit_, done, total_, seconds, 100) + "\n");
  }
}

void Progress::message(std::string_view line) {
  erase();
  os::write_stderr(std::string(line) + "\n");
}

void Progress::erase() {
  if (std::exchange(drawn_, false)) os::write_stderr("\x1b[K");
}

}  // namespace surefoot::science
