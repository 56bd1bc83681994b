#include "request.hpp"

#include <algorithm>
#include <cmath>

#include "common/files.hpp"
#include "common/numbers.hpp"
#include "surefoot/log.hpp"

namespace surefoot::diffraction::cli {
namespace {

template <typename Choice>
std::vector<std::string> names_up_to(Choice last) {
  std::vector<std::string> names;
  for (int value = 0; value <= static_cast<int>(last); ++value) {
    names.push_back(to_string(static_cast<Choice>(value)));
  }
  return names;
}

template <typename Choice>
Choice choice_named(const std::string& name, Choice last) {
  const auto names = names_up_to(last);
  return static_cast<Choice>(std::ranges::find(names, name) - names.begin());
}

/// If the option was repeated, the last wins.
std::optional<Interval> interval_from(const std::vector<double>& numbers) {
  if (numbers.size() < 2) return std::nullopt;
  return Interval{numbers.end()[-2], numbers.back()};
}

Options options_from(const Request& request) {
  if (request.azimuth_points == 0) throw Error(Fault::caller, "--npt-azim must be at least 1");
  if (!(request.normalization > 0 && std::isnormal(static_cast<float>(request.normalization)))) {
    throw Error(Fault::caller, "--normalization must be from 1e-37 to 1e38");
  }
  Options options{.points = request.points,
                  .azimuth_points = request.azimuth_points.value_or(0),
                  .unit = choice_named(request.unit, Unit::r_mm),
                  .split = choice_named(request.split, Split::full),
                  .radial_range = interval_from(request.radial_range),
                  .azimuth_range = interval_from(request.azimuth_range),
                  .exact = request.exact,
                  .solid_angle = !request.no_solid_angle,
                  .polarization = request.polarization,
                  .error_model = choice_named(request.error_model, ErrorModel::azimuthal),
                  .correlations = !request.no_correlations,
                  .keep_marked = request.keep_marked};
  if (request.dummy) options.dummy = {*request.dummy, request.delta_dummy};
  return options;
}

/// A file with the detector's shape, or else with that of most frames.
Series::File typical_file(const Series& series, std::optional<Shape> detector) {
  for (const auto& shape : {detector, series.usual_shape()}) {
    const auto found =
        std::ranges::find_if(series.files(), [&](const auto& file) { return file.shape == shape; });
    if (found != series.files().end()) return *found;
  }
  // No file can be read, and this throws the first one's reason.
  const std::string& first = series.files().front().name;
  return {.name = first, .shape = FrameFile(first).shape()};
}

}  // namespace

void declare_options(science::Command& command, Request& request) {
  command.option("FRAME", request.frames, "TIFF, HDF5, EDF, CBF or .npy files, also as .gz or .bz2")
      .required();
  command.option("--poni", request.poni, "The geometry, as pyFAI calibrates it")
      .value_name("FILE")
      .required();
  command.option("--wavelength", request.wavelength, "In place of the PONI file's")
      .value_name("METRES");
  command.option("--npt", request.points, "Radial bins (default: 1000)").value_name("N");
  command.option("--npt-azim", request.azimuth_points, "Azimuthal bins, for a cake")
      .value_name("N");
  command.option("--unit", request.unit, "The radial unit (default: q_nm^-1)")
      .choices(names_up_to(Unit::r_mm));
  command.option("--split", request.split, "How pixels are shared between bins (default: bbox)")
      .choices(names_up_to(Split::full));
  command.option("--radial-range", request.radial_range, "In the radial unit (default: all)")
      .value_name("LOW HIGH")
      .words(2);
  command.option("--azimuth-range", request.azimuth_range, "In degrees (default: all)")
      .value_name("LOW HIGH")
      .words(2);
  command.flag("--exact", request.exact, "Exact shares of pixels, where pyFAI's are approximate");
  command.option("--mask", request.mask, "Leave out pixels that are not zero here")
      .value_name("FILE");
  command.option("--dark", request.dark, "Subtract this frame").value_name("FILE");
  command.option("--flat", request.flat, "The pixels' sensitivities").value_name("FILE");
  const auto dummy = command.option("--dummy", request.dummy,
                                    "Leave out pixels of this value (default: the file's marks)");
  command.option("--delta-dummy", request.delta_dummy, "Also those within this much of it")
      .needs(dummy);
  command.flag("--keep-marked", request.keep_marked,
               "Count gaps and dead pixels too, unless --mask or --dummy names them");
  command
      .option("--binning", request.binning,
              "How many of the PONI file's pixels make one of a frame")
      .value_name("ROWS COLUMNS")
      .words(2);
  command.flag("--no-solid-angle", request.no_solid_angle, "Do not correct for solid angle");
  command
      .option("--polarization", request.polarization,
              "Correct for polarisation: 0.99 at a synchrotron, 0 for a tube")
      .value_name("FACTOR");
  command.option("--normalization", request.normalization, "Divide the results by this")
      .value_name("FACTOR");
  command.option("--error-model", request.error_model, "Where sigma comes from (default: poisson)")
      .choices(names_up_to(ErrorModel::azimuthal));
  command.flag("--no-correlations", request.no_correlations,
               "Leave out the correlations between bins that share pixels");
  command
      .option("-o,--output", request.output,
              "A .h5 or .nxs file, a folder for text files, or a text file for one frame")
      .value_name("OUT");
  command.option("--plot", request.plot, "Draw the results as .svg; a cake may be .png too")
      .value_name("FILE");
  command.flag("--force", request.force, "Replace files that exist");
  command.flag("-q,--quiet", request.quiet, "Show no progress");
  command.device_option(request.device);
  command.footer(
      "Examples:\n"
      "  surefoot integrate frame.cbf --poni setup.poni > frame.dat\n"
      "  surefoot integrate run_master.h5 --poni setup.poni --mask mask.edf -o run.h5\n"
      "  surefoot integrate scan.h5::/entry/eiger/data --poni setup.poni --npt-azim 360 -o "
      "cakes.h5");
}

Job::Job(const Request& request, const Series& series)
    : geometry(read_poni(request.poni)), options(options_from(request)) {
  if (request.wavelength) geometry.wavelength = request.wavelength;
  if (!geometry.wavelength && (options.unit == Unit::q_nm || options.unit == Unit::q_angstrom)) {
    science::reject_file(request.poni, "it has no wavelength, which the unit " + request.unit +
                                           " needs; give --wavelength, or use --unit 2th_deg");
  }

  const Series::File example = typical_file(series, geometry.detector.shape);
  shape = example.shape;
  const auto compare = [&](const std::string& file, const std::string& what, Shape other) {
    if (other == shape) return;
    science::reject_file(file, what + " is " + to_string(other) + " pixels, but " + example.name +
                                   " is " + to_string(shape));
  };
  std::optional<Shape> binning;
  if (request.binning.size() >= 2) binning = {request.binning.end()[-2], request.binning.back()};
  try {
    geometry.detector = geometry.detector.for_frames(shape, binning);
  } catch (const Error& error) {
    science::reject_file(request.poni, error.what());
  }
  notes.emplace_back("poni", request.poni);
  const auto read = [&](const std::string& role, const std::optional<std::string>& name) {
    if (!name) return std::optional<Frame>();
    compare(*name, "the " + role, FrameFile(*name).shape());
    notes.emplace_back(role, *name);
    return std::optional(read_frame(*name));
  };
  options.mask = read("mask", request.mask);
  options.dark = read("dark", request.dark);
  options.flat = read("flat", request.flat);
  if (request.normalization != 1) {
    notes.emplace_back("normalization", science::shortest(request.normalization));
  }
}

}  // namespace surefoot::diffraction::cli
