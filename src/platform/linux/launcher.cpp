#include "platform/launcher.hpp"

#include <sys/types.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <optional>
#include <string>

#include "platform/child.hpp"
#include "platform/files.hpp"
#include "support/text.hpp"

namespace surefoot::os {
namespace {

struct RankVariables {
  const char* index;
  const char* count;
};

// Slurm comes last, because the ranks of an mpirun inside a Slurm job inherit its variables. A
// batch script's own shell has SLURM_LOCALID too, but belongs to no step.
constexpr RankVariables slurm_variables{"SLURM_LOCALID", "SLURM_STEP_TASKS_PER_NODE"};
constexpr std::array<RankVariables, 4> rank_variables{{
    {"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
    {"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE"},
    slurm_variables,
}};

std::optional<unsigned> starting_count(std::string_view text) {
  unsigned number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc{}) return {};
  return number;
}

std::optional<unsigned> count_in_variable(const char* name) {
  const char* text = std::getenv(name);
  return text != nullptr ? starting_count(text) : std::nullopt;
}

/// Slurm lists every node's count, and shortens runs: "4(x2),3" is 4, 4 and 3.
std::optional<unsigned> tasks_on_slurm_node(std::string_view list) {
  unsigned node = count_in_variable("SLURM_NODEID").value_or(0);
  for (const std::string& run : split(list, ',')) {
    const std::size_t times = run.find("(x");
    const unsigned nodes =
        times == std::string::npos ? 1 : starting_count(run.substr(times + 2)).value_or(1);
    if (node < nodes) return starting_count(run);
    node -= nodes;
  }
  return {};
}

/// The sum of the counts in a list such as "a100:2,v100:1" or "cpu=4,gres/gpu=2", of the items that
/// have `kind` in them.
unsigned total_in_variable(const char* name, std::string_view kind) {
  unsigned total = 0;
  for (const std::string& item : split(environment(name).value_or(""), ',')) {
    if (item.find(kind) == std::string::npos) continue;
    total += starting_count(item.substr(item.find_last_of(":=") + 1)).value_or(1);
  }
  return total;
}

unsigned gpus_of_slurm_task(unsigned tasks) {
  return std::max({total_in_variable("SLURM_GPUS_PER_TASK", ""),
                   total_in_variable("SLURM_TRES_PER_TASK", "gpu"),
                   count_in_variable("SLURM_GPUS_ON_NODE").value_or(0) / tasks});
}

bool is_slurm(const RankVariables& names) {
  return std::string_view(names.index) == slurm_variables.index;
}

const RankVariables* launchers_variables() {
  for (const RankVariables& names : rank_variables) {
    if (std::getenv(names.index) == nullptr || std::getenv(names.count) == nullptr) continue;
    return is_slurm(names) && is_in_interactive_step() ? nullptr : &names;
  }
  return nullptr;
}

std::string process_file(pid_t process, const char* name) {
  auto text = read_file("/proc/" + std::to_string(process) + "/" + name, std::size_t{4} << 20);
  return text ? *std::move(text) : std::string();
}

pid_t parent_of(pid_t process) {
  const std::string status = process_file(process, "status");
  const std::size_t at = status.find("\nPPid:");
  if (at == std::string::npos) return 0;
  return static_cast<pid_t>(
      starting_count(trimmed(std::string_view(status).substr(at + 6))).value_or(0));
}

}  // namespace

LocalRank local_rank() {
  const RankVariables* names = launchers_variables();
  if (names == nullptr) return {};
  const auto index = count_in_variable(names->index);
  const auto count = is_slurm(*names) ? tasks_on_slurm_node(std::getenv(names->count))
                                      : count_in_variable(names->count);
  if (!index || !count || *index >= *count) return {};
  return {*index, *count, is_slurm(*names) ? gpus_of_slurm_task(*count) : 0};
}

bool is_in_interactive_step() {
  if (std::getenv("SLURM_PTY_PORT") == nullptr) return false;
  // A step that is started from that shell inherits the variable, but its tasks get no terminal.
  const auto task = static_cast<pid_t>(count_in_variable("SLURM_TASK_PID").value_or(0));
  if (task == program_process()) return false;
  const std::string stat = process_file(task, "stat");
  const std::vector<std::string> fields = split(stat.substr(stat.rfind(')') + 1), ' ');
  constexpr std::size_t terminal = 4;
  return fields.size() <= terminal || fields[terminal] != "0";
}

int launcher_process() {
  if (local_rank().count == 1) return 0;
  const std::string mark = std::string(1, '\0') + launchers_variables()->index + "=";
  pid_t process = parent_of(program_process());
  while (process > 0 && ('\0' + process_file(process, "environ")).find(mark) != std::string::npos) {
    process = parent_of(process);
  }
  return process;
}

}  // namespace surefoot::os
