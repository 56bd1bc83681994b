#pragma once

// What cannot be read throws an Error that names the file and the line.

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "surefoot/photon/scene.hpp"

namespace surefoot::photon {

struct Run {
  std::string name;  ///< Fit to be a file's name, and not that of another run in its file.
  Scene scene;
  std::uint64_t photons = 1'000'000;
  std::uint64_t seed = 1;
  bool is_mcml = false;                    ///< Whether it is from an MCML input file.
  std::vector<std::string> warnings = {};  ///< About what may not mean what its author meant.
};

/// The runs of an MCML input file if the name ends in .mci, or else the one run of a TOML scene.
/// Their values are checked, but meshes only by `validate` or a Simulation.
[[nodiscard]] std::vector<Run> read_runs(const std::filesystem::path& path);

/// A Wavefront OBJ file. Polygons are cut into triangles, and each group becomes a surface.
[[nodiscard]] Mesh read_obj(const std::filesystem::path& path);

}  // namespace surefoot::photon
