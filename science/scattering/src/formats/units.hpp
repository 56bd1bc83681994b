#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace surefoot::scattering {

/// What a file has in the place of q.
struct AxisUnit {
  enum class Quantity { q, two_theta, radius };
  Quantity quantity = Quantity::q;
  double factor = 1;  ///< To 1/Å, radians or Å.

  bool operator==(const AxisUnit&) const = default;
};

// These take any usual spelling, such as "1/nm", "nm^-1", "nm⁻¹" or "Inverse Nanometres".

/// The unit in Å.
[[nodiscard]] std::optional<double> length_unit(std::string_view text);
/// The unit in 1/Å.
[[nodiscard]] std::optional<double> inverse_length_unit(std::string_view text);
/// The same for an intensity, which may be per steradian too.
[[nodiscard]] std::optional<double> cross_section_unit(std::string_view text);
/// The unit in radians.
[[nodiscard]] std::optional<double> angle_unit(std::string_view text);

/// Whether a line has the unit 1/nm anywhere, and not only a higher power such as /nm^3.
[[nodiscard]] bool mentions_per_nanometre(std::string_view line);

/// What turns angles and radii into q. What is unknown is 0.
struct Calibration {
  double wavelength = 0;  ///< In Å.
  double distance = 0;    ///< From the sample to the detector's plane, in Å.
  double tilt = 0;        ///< Of the detector, in radians.
};

/// From lines such as "# Wavelength: 1e-10 m", as pyFAI and `surefoot integrate` write them.
[[nodiscard]] Calibration calibration_in(std::span<const std::string> lines);

}  // namespace surefoot::scattering
