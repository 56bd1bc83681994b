#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "component.hpp"
#include "evaluator.hpp"

namespace surefoot::scattering {

/// Computes a model that is no sum or product: a form factor, a structure factor or P@S.
class Term {
 public:
  using MakeEvaluator = std::function<std::unique_ptr<Evaluator>(const Component&)>;

  /// Call `set_points` next. The factor's model must outlive this.
  Term(const Factor& factor, const MakeEvaluator& make_evaluator);

  void set_points(const Points& points);

  /// The mesh of its form's dispersity, within the parameters of the whole model.
  [[nodiscard]] Mesh mesh(const Parameters& parameters, bool is_map, double cutoff) const;

  /// For a scale of 1, without the background.
  [[nodiscard]] std::vector<double> intensity(const Mesh& mesh, const Parameters& parameters);

  /// As in Calculator, at points of I(q).
  [[nodiscard]] double averaging_error(const Parameters& parameters);

  /// Why the parameter at `place` of the whole model has no effect, if it is one of this term's and
  /// the others' values make it so.
  [[nodiscard]] std::optional<std::string> why_unused(const Parameters& parameters,
                                                      std::size_t place) const;

 private:
  /// The part of a vector for the whole model that the term's own places index.
  template <typename T>
  [[nodiscard]] std::span<const T> own(const std::vector<T>& all) const {
    return std::span(all).subspan(offset_);
  }

  void apply_structure(std::span<const double> values, SumRequest request, Sums& sums);

  const ModelState* model_;
  std::size_t offset_;
  std::unique_ptr<Evaluator> form_;
  std::unique_ptr<Evaluator> structure_;
};

}  // namespace surefoot::scattering
