// Ways through work in which a load runs down the columns, as a transposed one does.
#pragma once

#include "generator.hpp"

namespace surefoot::tensor::core {

/// Every tile's height is a multiple of this.
inline constexpr Index lowest_tile = 64;
/// The columns that a group takes together on a GPU.
inline constexpr Index panel_width = 32;

/// The items in a group that the engine runs as one vector.
Index engine_lanes(const Device& device);

/// Whether the step is a load that is scattered from column to column, but dense down each.
bool crosses(const Work& work, Value value, const Run& columns, const Run& rows);

/// Whether some load `crosses` a matrix that is too large for the caches to hide that.
bool needs_tiles(const Work& work, const Run& columns, const Run& rows);

/// A stage holds one value. That is the first load that crosses or, so that it serves for others
/// too, a later step that combines them with nothing that runs along the rows.
Value value_to_stage(const Work& work, const Run& columns, const Run& rows);

/// Whether the work's first field had better be stored past the caches: none would hold it, and
/// each of its rows, `pitch` elements apart, fills whole cache lines. See kernels/stream.cl.
bool streams(const Work& work, Index pitch);

/// The engine's launch of a kernel that follows kernels/tiles.cl, for work that `needs_tiles`.
/// TILE_PARAMETERS are passed already.
class TiledLaunch : public Launch {
 public:
  TiledLaunch(const Hold& hold, const Work& work, const Run& columns, const Run& rows,
              const Runs& depths, bool is_streamed = false);

  /// A group for each thread.
  [[nodiscard]] Range range() const { return Range{lanes_, groups_}.in_groups_of(lanes_, 1); }

 private:
  TiledLaunch(const Hold& hold, const Work& work, const Run& columns, const Run& rows,
              const Runs& depths, bool is_streamed, Value staged);

  Index lanes_;
  Index groups_ = 0;
  std::optional<Allocation> stages_;
};

}  // namespace surefoot::tensor::core
