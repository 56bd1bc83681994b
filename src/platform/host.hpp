#pragma once

#include <string>
#include <vector>

#include "support/clock.hpp"

// Which machine, boot, user and process this is. What cannot be told is empty.
namespace surefoot::os {

/// Where a path that describes the machine is read: under $SUREFOOT_SYSROOT if that is set, so that
/// a directory can stand for a machine that is not at hand.
[[nodiscard]] std::string system_path(const std::string& path);

/// The trimmed contents of a small file at `system_path(path)`.
[[nodiscard]] std::string system_text(const std::string& path);

[[nodiscard]] std::string host_name();
[[nodiscard]] std::string boot_id();

/// Differs between the nodes of a cluster, even if they were cloned from one image.
[[nodiscard]] std::string machine_identity();

/// The distribution and the kernel, for people to read.
[[nodiscard]] std::string system_description();

/// Changes when the kernel, a GPU's kernel module or any system package does.
[[nodiscard]] std::string software_stamp();

/// Changes when a file is replaced or written to. Empty if there is no such file.
[[nodiscard]] std::string file_stamp(const std::string& path);

/// This process's user, groups and limits on memory, as text to compare.
[[nodiscard]] std::string process_credentials();

/// The name of this user's account.
[[nodiscard]] std::string account_name();

/// That, and the names that the environment gives this user.
[[nodiscard]] std::vector<std::string> user_names();

/// Every "NAME=value" of the environment.
[[nodiscard]] std::vector<std::string> environment_entries();

/// How long the machine has been suspended since it booted.
[[nodiscard]] Seconds time_asleep();

/// Names this process, and no later one that gets its id.
[[nodiscard]] std::string process_token();

/// Whether the process of that token is alive, and not stopped.
[[nodiscard]] bool is_running(const std::string& token);

inline constexpr int stdout_descriptor = 1;
inline constexpr int stderr_descriptor = 2;

/// Whether a person reads this descriptor on a terminal that can move its cursor.
[[nodiscard]] bool is_terminal(int descriptor);

/// The columns of that terminal.
[[nodiscard]] unsigned terminal_width(int descriptor);

}  // namespace surefoot::os
