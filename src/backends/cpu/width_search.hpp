#pragma once

#include <array>
#include <cstdint>

// Which width of wave to time next, and which of two is the faster. There is no clock here.
namespace surefoot::engine {

/// Climbs from the estimated width to the fastest. Widths are powers of two, and a set is a sum.
struct WidthSearch {
  std::uint32_t best = 1;
  std::uint32_t untried = 0;

  /// 0 once the search is over.
  [[nodiscard]] std::uint32_t rival() const;
  void settle(bool rival_won);
};

/// The times that the best code and its rival have taken for parts of the same launches.
struct WidthTrial {
  struct Side {
    double ns = 0;  ///< Of its probes.
    /// The work that those are samples of, and how long all of it would take.
    double items = 0;
    double ns_for_items = 0;
    std::uint64_t probes = 0;
  };
  enum class Verdict { open, rival_won, rival_lost };

  std::array<Side, 2> sides;  ///< The rival's is the second.
  std::uint64_t launches = 0;
  /// Their time, over that of the kernel's longest launch. A search through a graph, for one, has
  /// many launches that say nothing of those that count.
  double coverage = 0;

  /// Which side takes the part of the next launch that starts at this unit. Neither neighbouring
  /// parts nor successive launches fall into a period that a program could share.
  [[nodiscard]] unsigned side_for(std::uint64_t unit) const;
  /// Adds the times alone.
  void add(const WidthTrial& more);
  /// How many times as fast the rival is.
  [[nodiscard]] double gain() const;
  [[nodiscard]] Verdict verdict() const;
};

}  // namespace surefoot::engine
