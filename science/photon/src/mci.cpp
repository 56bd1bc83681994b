// MCML's input format, as its manual gives it (Wang and Jacques, 1992, section 9.1).

#include "photon/src/mci.hpp"

#include <map>
#include <set>

#include "common/numbers.hpp"
#include "common/suggest.hpp"
#include "photon/src/checks.hpp"
#include "photon/src/text_lines.hpp"

namespace surefoot::photon {
namespace {

class MciReader {
 public:
  explicit MciReader(const std::filesystem::path& path) : lines_(path, 16 << 20) {}

  std::vector<Run> read() {
    expect("the file's version", 1);
    if (lines_.words()[0].starts_with("mcmli") || lines_.number(0, "the file's version") >= 2) {
      refuse(lines_.place(), "this is for MCML 2 or later; only the format of MCML 1 is read");
    }
    expect("the number of runs", 1);
    std::vector<Run> runs(count(0, "the number of runs", 10'000));
    for (Run& run : runs) {
      run.is_mcml = true;
      run.name = read_name();
      expect("the number of photons", 1);
      run.photons = count(0, "the number of photons", std::uint64_t{1} << 62);
      read_bins(run.scene);
      read_layers(run.scene);
      check_values(run.scene);
    }
    // Files often keep further runs switched off by a low count, but a stray number is a mistake.
    if (lines_.next() && science::parse_number(lines_.words()[0])) {
      refuse(lines_.place(), "numbers follow the last run; is its number of layers right?");
    }
    return runs;
  }

 private:
  /// Remarks may follow the values without a #, but further numbers mean that lines are out of
  /// step.
  void expect(const std::string& what, std::size_t values) {
    if (!lines_.next()) refuse(lines_.place(), "the file ends before " + what);
    if (lines_.words().size() > values && science::parse_number(lines_.words()[values])) {
      refuse(lines_.place(), "this line should have " + what + ", but has more numbers than that");
    }
  }

  [[nodiscard]] std::uint64_t count(std::size_t word, const std::string& what,
                                    std::uint64_t most) const {
    [[maybe_unused]] const double is_a_number = lines_.number(word, what);
    const std::uint64_t value = science::parse_unsigned(lines_.words()[word]).value_or(0);
    if (value >= 1 && value <= most) return value;
    refuse(lines_.place(), what + " must be a whole number from 1 to " + std::to_string(most) +
                               ", not " + science::in_quotes(lines_.words()[word]));
  }

  /// Files that differ only in their folders, or in letters that a name leaves out, get a number.
  std::string read_name() {
    expect("the output file's name", 2);
    const std::string file(lines_.words()[0]);
    if (const auto [entry, is_new] = places_of_files_.emplace(file, lines_.place()); !is_new) {
      refuse(lines_.place(),
             "the run at " + entry->second + " is also named " + science::in_quotes(file));
    }
    std::string name = run_name_from(file);
    while (!names_.insert(name).second) name += "-" + std::to_string(places_of_files_.size());
    return name;
  }

  void read_bins(Scene& scene) {
    Profiles& bins = scene.profiles;
    expect("dz and dr", 2);
    bins.origin = lines_.place();
    bins.depth_step = lines_.number(0, "dz");
    bins.radial_step = lines_.number(1, "dr");
    expect("nz, nr and na", 3);
    bins.depth_bins = count(0, "nz", most_bins);
    bins.radial_bins = count(1, "nr", most_bins);
    bins.angle_bins = count(2, "na", most_bins);
    const Point size{bins.radial_step * static_cast<double>(bins.radial_bins), 0,
                     bins.depth_step * static_cast<double>(bins.depth_bins)};
    scene.grid = Grid{{}, size, {bins.radial_bins, 1, bins.depth_bins}, true, lines_.place()};
  }

  Material read_index(const std::string& what) {
    expect(what, 1);
    return {.n = lines_.number(0, what), .origin = lines_.place()};
  }

  void read_layers(Scene& scene) {
    expect("the number of layers", 1);
    scene.layers.resize(count(0, "the number of layers", most_layers));
    scene.above = read_index("n of the medium above");
    for (std::size_t index = 0; index < scene.layers.size(); ++index) {
      const std::string of = " of " + layer_name(scene, index);
      expect("n, mua, mus, g and d" + of, 5);
      Layer& layer = scene.layers[index];
      layer.origin = lines_.place();
      layer.material.n = lines_.number(0, "n" + of);
      layer.material.mu_a = lines_.number(1, "mua" + of);
      layer.material.mu_s = lines_.number(2, "mus" + of);
      layer.material.g = lines_.number(3, "g" + of);
      layer.thickness = lines_.number(4, "d" + of);
    }
    scene.below = read_index("n of the medium below");
  }

  WordLines lines_;
  std::map<std::string, std::string> places_of_files_;
  std::set<std::string> names_;
};

}  // namespace

std::vector<Run> read_mci(const std::filesystem::path& path) {
  return MciReader(path).read();
}

}  // namespace surefoot::photon
