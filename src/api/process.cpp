#include "api/process.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <set>

#include "api/errors.hpp"
#include "platform/fork.hpp"
#include "platform/machine.hpp"
#include "support/settings_table.hpp"
#include "support/text.hpp"
#include "surefoot/device.hpp"
#include "surefoot/log.hpp"

namespace surefoot::v1 {
namespace {

using LogHandler = std::function<void(LogLevel, std::string_view)>;

struct Process {
  std::atomic<bool> drivers_disabled{false};
  std::recursive_mutex mutex;  // The log handler runs under it, and may replace itself.
  std::optional<surefoot::LogLevel> log_level;
  std::shared_ptr<const LogHandler> log_handler;
  std::set<std::string> warned_of;
};

/// Never destroyed: a program may use a context from its exit handlers.
Process& process() {
  static auto* const only = new Process;
  return *only;
}

// A thread of the parent may have been logging.
const os::ForkHandlers free_the_lock(nullptr, nullptr, [] { std::construct_at(&process().mutex); });

static_assert(static_cast<int>(LogLevel::debug) == static_cast<int>(surefoot::LogLevel::debug));

void pass_to_handler(surefoot::LogLevel level, std::string_view text) {
  const std::scoped_lock lock(process().mutex);
  const auto handler = process().log_handler;
  try {
    if (handler) (*handler)(static_cast<LogLevel>(level), printable(text));
  } catch (...) {  // NOLINT(bugprone-empty-catch): whoever logs cannot deal with it.
  }
}

}  // namespace

Settings detail::current_settings(std::string_view device) {
  std::vector<Flag> flags;
  const bool drivers_disabled = process().drivers_disabled;
  if (!device.empty() || drivers_disabled) {
    flags.push_back({&*std::ranges::find(settings_table(), "device", &Setting::key),
                     std::string(device.empty() ? "cpu" : device)});
  }
  Settings settings = unwrap(load_settings(flags));
  settings.disable_drivers = settings.disable_drivers || drivers_disabled;
  const std::scoped_lock lock(process().mutex);
  settings.log = process().log_level.value_or(settings.log);
  surefoot::set_log_level(settings.log);
  return settings;
}

registry::Inventory detail::inventory_with_warnings(const Settings& settings,
                                                    registry::Scope scope) {
  registry::Inventory found = registry::take_inventory(settings, scope);
  registry::Inventory news;
  const std::scoped_lock lock(process().mutex);
  std::ranges::copy_if(found.drivers, std::back_inserter(news.drivers), [](const auto& driver) {
    return registry::is_faulty(driver.verdict.status) &&
           process().warned_of.insert(driver.source + '\0' + driver.library).second;
  });
  registry::warn_of_faults(news);
  return found;
}

std::string_view version() {
  return SUREFOOT_VERSION;
}

void disable_drivers() {
  process().drivers_disabled = true;
}

unsigned host_threads() {
  const unsigned chosen = detail::current_settings().threads;
  return chosen != 0 ? chosen : os::usable_cores();
}

void set_log_level(LogLevel level) {
  const std::scoped_lock lock(process().mutex);
  surefoot::set_log_level(process().log_level.emplace(static_cast<surefoot::LogLevel>(level)));
}

void set_log_handler(LogHandler handler) {
  const std::scoped_lock lock(process().mutex);
  set_log_sink(handler ? pass_to_handler : nullptr);
  process().log_handler = handler ? std::make_shared<LogHandler>(std::move(handler)) : nullptr;
}

std::string escaped(std::string_view text) {
  return printable(text);
}

}  // namespace surefoot::v1
