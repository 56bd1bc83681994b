#include "common/program.hpp"
#include "photon/cli/outputs.hpp"
#include "photon/cli/sharing.hpp"
#include "platform/interrupt.hpp"

namespace surefoot::photon {
namespace {

struct Request {
  std::filesystem::path file;
  std::optional<std::uint64_t> photons;
  std::optional<std::uint64_t> seed;
  bool json = false;
  std::string device;
  OutputRequest output;
};

std::vector<Run> runs_for(const Request& request) {
  if (request.photons == 0U) throw Error(Fault::caller, "--photons must be at least 1");
  std::vector<Run> runs = read_runs(request.file);
  for (Run& run : runs) {
    run.photons = request.photons.value_or(run.photons);
    run.seed = request.seed.value_or(run.seed);
    run.scene.profiles.joint = run.is_mcml && request.output.folder;
    // Fluence takes time, and nothing else depends on it.
    if (!request.output.folder && !request.output.plot) {
      run.scene.grid.reset();
    } else if (!run.scene.grid) {
      run.scene.grid = fitting_grid(run.scene);
    }
  }
  return runs;
}

/// A full disk must cost neither what is printed nor the runs to come.
bool try_to_write(const Outputs& outputs, const Report& report) {
  try {
    outputs.write(report);
    return true;
  } catch (const Error& error) {
    science::print_note(error.what());
    return false;
  }
}

int run_request(const Request& request, const science::Ranks& ranks) {
  std::vector<Run> runs;
  std::vector<Outputs> outputs;
  std::optional<Context> context;
  ranks.together([&] {
    runs = runs_for(request);
    context.emplace(request.device);
  });

  std::vector<std::string> objects;
  bool is_complete = true;
  bool is_written = true;
  for (std::size_t index = 0; index < runs.size() && is_complete; ++index) {
    const Run& run = runs[index];
    std::optional<Simulation> simulation;
    ranks.together([&] {
      simulation.emplace(*context, run.scene, run.seed);
      if (index > 0 || !ranks.is_first()) return;
      for (const std::string& line : run.warnings) science::print_note(line);
      for (const Run& each : runs) outputs.emplace_back(request.output, each, runs.size() > 1);
    });
    os::catch_interrupts();
    is_complete = trace_together(ranks, *simulation, run.photons);
    if (!ranks.is_first()) continue;

    const Report report{run, simulation->result(), context->device().name};
    if (!is_complete) {
      science::print_note("stopped after " + std::to_string(report.result.photons) + " of " +
                          std::to_string(run.photons) + " photons");
    }
    if (report.result.photons == 0) continue;
    for (const std::string& line : warnings_about(run.scene, report.result))
      science::print_note(line);
    // Files come first: a closed pipe must not cost them.
    is_written &= try_to_write(outputs[index], report);
    if (request.json) {
      objects.push_back(to_json(report));
    } else {
      science::print((index > 0 ? "\n" : "") + to_text(report));
    }
  }
  if (!objects.empty())
    science::print((runs.size() > 1 ? json_of_runs(objects) : objects[0]) + '\n');
  if (!is_written) return science::exit_failure;
  if (is_complete) return 0;
  return os::interrupted() ? os::interrupted_status() : science::exit_failure;
}

void declare(science::Command& command, Request& request) {
  command.option("file", request.file, "A scene (.toml) or an MCML input file (.mci)")
      .required()
      .value_name("FILE");
  command
      .option("--photons", request.photons,
              "How many to trace, such as 1e7, in place of the file's count")
      .value_name("N");
  command.option("--seed", request.seed, "In place of the scene's seed, or 1").value_name("N");
  command.flag("--json", request.json, "Print the result as JSON");
  command
      .option("-o,--output", request.output.folder,
              "Write the result, the profiles, fluence.npy and MCML's .mco here")
      .value_name("DIR");
  const auto plot = command.option("--plot", request.output.plot, "Draw a slice of the fluence")
                        .value_name("OUT.png");
  command
      .option("--slice", request.output.slice,
              "The plane to draw, such as z=0.1; by default the beam's")
      .value_name("PLANE")
      .needs(plot);
  command.flag("--force", request.output.force, "Replace files that exist");
  command.device_option(request.device);
  command.footer(
      "Ctrl-C keeps what was computed. Under mpirun or srun the ranks share the photons.");
  command.action([&request] {
    return science::with_ranks(
        [&](const science::Ranks& ranks) { return run_request(request, ranks); });
  });
}

}  // namespace
}  // namespace surefoot::photon

int main(int argc, char** argv) {
  surefoot::photon::Request request;
  return surefoot::science::run_program(
      "surefoot photon", "Monte Carlo transport of light in tissue", argc, argv,
      [&](surefoot::science::Command& command) { surefoot::photon::declare(command, request); });
}
