#pragma once

// What mpirun, mpiexec or srun tells a process about its place on this machine. No MPI is linked.
namespace surefoot::os {

struct LocalRank {
  unsigned index = 0;
  unsigned count = 1;  ///< The job's ranks on this machine. 1 if no launcher started the process.
  unsigned own_gpus = 0;  ///< How many GPUs the launcher has set aside for each rank, if it says.
};

[[nodiscard]] LocalRank local_rank();

/// Whether this process was started by hand, from the shell of `srun --pty`. It then has the
/// variables of a task of that step, but the other tasks do not run it.
[[nodiscard]] bool is_in_interactive_step();

/// The process that started this machine's ranks, whose cores they share: the nearest ancestor
/// that is not itself part of a rank, as a wrapper script is. 0 if this is the only rank, or if
/// there is no such process to be seen.
[[nodiscard]] int launcher_process();

}  // namespace surefoot::os
