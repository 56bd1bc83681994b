#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "verify/judge/omission.hpp"

namespace surefoot::verify {

/// What passes with no explanation. The numbers are shares of a buffer's largest finite magnitude.
struct Tolerances {
  double of_floats = 0;
  double of_doubles = 0;
  double of_integers = 0;  ///< This one is absolute.
  /// Whether signed 16-bit integers may be the bits of halves, as unsigned ones always may. If not,
  /// those of two NaNs are just two numbers, such as 32767 and -512.
  bool shorts_may_be_halves = false;
};

/// A component that is further from the engine's than anything explains.
struct Outlier {
  std::uint64_t offset = 0;  ///< In bytes.
  double allowed = 0;        ///< How far from it a healthy device might be.
};

struct Outliers {
  std::uint64_t count = 0;
  std::uint64_t gross = 0;  ///< Those that rounding would seldom explain.
  bool show_an_omission = false;
  std::vector<Outlier> first;  ///< A few.
};

/// Compares what runs of a launch left in one argument with what the engine's plain run left. It
/// learns from perturbed runs how far each component may rightly stray.
///
/// Data of no known type is compared in words of four bytes, as integers. Floats among those then
/// differ by their distance in ulps.
class OutputComparison {
 public:
  /// Both contents must outlive it. With `only_changes`, the engine has run only some groups, so
  /// what it left as it was is not compared.
  OutputComparison(Contents before, Contents expected, ElementType element,
                   const Tolerances& tolerances, bool only_changes);

  [[nodiscard]] Outliers outliers_in(Contents contents) const;

  /// Looks for an omission in the device's result. What that leaves out is an outlier
  /// from then on, unless a perturbed run leaves it out too.
  void suspect_omission(Contents contents);

  /// Takes a run with other rounding. From then on, each number may differ by several times as much
  /// as it or its neighbours did.
  void learn_rounding(Contents perturbed);
  /// Takes a run with other undefined values, and from then on ignores each of its outliers.
  void learn_undefined(Contents perturbed);

  /// How many components the engine has changed.
  [[nodiscard]] std::uint64_t changed() const;
  /// How many a perturbed run has moved in their leading digits.
  [[nodiscard]] std::uint64_t unstable() const { return unstable_; }
  /// How many more are undefined.
  [[nodiscard]] std::uint64_t undefined() const { return undefined_; }

  [[nodiscard]] ElementType element() const { return element_; }
  /// "7 at index 0, component 2, where the CPU engine has 3"
  [[nodiscard]] std::string describe(Contents contents, const Outlier& outlier) const;

 private:
  enum class Stability : std::uint8_t { stable, unstable, ignored };
  struct Deviation;

  template <typename Visit>
  void for_each_deviation(Contents contents, const Visit& visit) const;
  template <typename Number, typename Visit>
  void scan(Contents contents, const Visit& visit) const;
  [[nodiscard]] double allowed(const Deviation& deviation) const;
  [[nodiscard]] bool is_outlier(const Deviation& deviation) const;
  void mark(std::size_t at, Stability stability, std::uint64_t& count);
  [[nodiscard]] bool has_the_omission(Contents contents) const;
  [[nodiscard]] std::string text(Contents contents, std::size_t at) const;

  Contents before_;
  Contents expected_;
  bool is_untyped_;
  ElementType element_;
  bool only_changes_;
  bool shorts_may_be_halves_;
  std::size_t neighbourhood_;  // So many components share a spread.
  double tolerance_ = 0;
  std::vector<float> spreads_;  // As shares of the scale, for real numbers.
  std::vector<Stability> stabilities_;
  std::uint64_t unstable_ = 0;
  std::uint64_t undefined_ = 0;
  std::optional<ByteRange> omission_;
};

}  // namespace surefoot::verify
