#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/command_line.hpp"
#include "surefoot/diffraction.hpp"

namespace surefoot::diffraction::cli {

/// The command line, as given.
struct Request {
  std::vector<std::string> frames;
  std::string poni;
  std::optional<double> wavelength;
  std::size_t points = 1000;
  std::optional<std::size_t> azimuth_points;
  std::string unit = "q_nm^-1";
  std::string split = "bbox";
  std::vector<double> radial_range;
  std::vector<double> azimuth_range;
  bool exact = false;
  std::optional<std::string> mask;
  std::optional<std::string> dark;
  std::optional<std::string> flat;
  std::optional<double> dummy;
  double delta_dummy = 0;
  bool keep_marked = false;
  std::vector<std::size_t> binning;
  bool no_solid_angle = false;
  std::optional<double> polarization;
  double normalization = 1;
  std::string error_model = "poisson";
  bool no_correlations = false;
  std::optional<std::string> output;
  std::optional<std::string> plot;
  bool force = false;
  bool quiet = false;
  std::string device;
};

void declare_options(science::Command& command, Request& request);

/// What a request asks for, with its files read and checked against each other.
struct Job {
  Job(const Request& request, const Series& series);

  Geometry geometry;
  Options options;
  Shape shape;
  Notes notes;  ///< What the integrator's own notes lack.
};

}  // namespace surefoot::diffraction::cli
