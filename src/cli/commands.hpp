#pragma once

#include <span>
#include <string_view>

#include "cli/arguments.hpp"
#include "devices/inventory.hpp"

namespace surefoot::cli {

enum class Exit { success = 0, failure = 1, usage = 2, cannot_run = 126, not_found = 127 };

/// Execs the requested program, and so returns only if that fails.
Exit run(const RunRequest& request, const Settings& settings, std::span<const Flag> flags);

/// Execs the tool, and so returns only if that fails.
Exit run_tool(const ToolRequest& request);

Exit list_devices(const DevicesRequest& request, const Settings& settings);

/// Fails if any driver is faulty, or is known to get a kernel wrong.
Exit doctor(const DoctorRequest& request, const Settings& settings);

/// Fails unless the file is portable.
Exit check(const CheckRequest& request, const Settings& settings);

/// Tests every device, and shows progress on a terminal.
[[nodiscard]] registry::Inventory inventory_with_progress(const Settings& settings,
                                                          bool refresh = false);

/// Writes the error to stderr, whatever the log level, and returns `status`.
Exit fail(Exit status, const Error& error);

/// Writes a command's result to stdout.
Exit print(std::string_view text);

}  // namespace surefoot::cli
