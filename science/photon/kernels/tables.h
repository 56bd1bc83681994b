// What the host prepares and the kernel reads. This is both C++ and OpenCL C.
#ifndef SUREFOOT_PHOTON_TABLES_H
#define SUREFOOT_PHOTON_TABLES_H

enum {
  // Weights are whole numbers, so their sums do not depend on the order of the terms.
  FULL_WEIGHT = 1 << 24,
  ROULETTE_WEIGHT = FULL_WEIGHT / 10000,
  ROULETTE_ODDS = 8,
  // Photon i is tallied in cohort i % COHORTS. The cohorts' spread gives the standard errors.
  COHORTS = 64,
  // A photon that meets this many surfaces in a row is taken to be trapped by total reflection.
  MOST_BOUNCES = 10000,
  NO_SOLID = -1,
};

// A cohort's first counters. Setup says where the others start.
enum {
  SPECULAR_SLOT,
  REFLECTED_SLOT,
  TRANSMITTED_SLOT,
  TRAPPED_SLOT,
  LEAKED_SLOT,
  KILLED_SLOT,
  BOOSTED_SLOT,
  MEDIUM_SLOTS,
};

// A surface's counters. For a plane between layers, inward is along z.
enum { INWARD, OUTWARD_BACK, OUTWARD_ON, SLOTS_OF_A_SURFACE };

enum { BOX_SHAPE = 1, BALL_SHAPE = 2, ROD_SHAPE = 4, MESH_SHAPE = 8 };
enum { NO_GRID, BOX_GRID, RING_GRID };

typedef struct {
  float x, y, z;
} Triple;

// In order: what is above the layers, the layers, what is below, and the solids. Without layers,
// one medium surrounds the solids.
typedef struct {
  float free_path;  // Beyond FAR_AWAY if the medium is clear.
  float absorbed_share, g, n;
  float top, bottom;  // Infinite where there is no plane.
} Medium;

// Each solid is followed by all that it contains, up to `end`. Of those at a point, the one of the
// highest rank is there.
typedef struct {
  int shape, parent, end, rank, first_surface;
  Triple low, high;
  // An exact shape is a box, ball or rod from -1 to 1 once these rows multiply (point - centre).
  Triple centre, row_x, row_y, row_z;
  int first_node, end_node;
} Body;

// A mesh's boxes in depth-first order, so a ray needs no stack. A leaf's link is the complement of
// its triangle's number. Another's is the node to go on from if the ray misses it.
typedef struct {
  Triple low, high;
  int link, unused;
} Node;

// Anticlockwise from outside.
typedef struct {
  Triple a, b, c;
} Corners;

typedef struct {
  Triple normal, normal_a, normal_b, normal_c;
  Triple margins;  // The least barycentric weights that keep a point clear of the edges.
  int surface;
} Facet;

typedef struct {
  Triple low, cells_per_cm;
  int x_cells, y_cells, z_cells;
} Lattice;

typedef struct {
  Triple source, aim;
  float source_radius, source_versine;  // 1 - cos of the cone's half-angle.
  Triple forward;                       // What tells transmitted light from reflected.
  int splits_first_reflection;
  int least_weight;  // 1. Were it known, compilers would nest the loops, and idle finished lanes.
  unsigned most_steps;
  Triple blur;  // Along each axis, several times the rounding error of a point on a solid.

  int slots, surface_slots, depth_slots, radial_slots, angle_slots;
  int depth_bins, radial_bins, angle_bins;
  float depth_start, depth_bins_per_cm, radial_bins_per_cm;

  Lattice grid;  // Rings count along x, about the grid's low corner.
  Triple grid_box_low, grid_box_high;
  float sample_spacing;
  // A copy of the grid has `cells` counters. The joint tallies start at `joint_cells`: absorption,
  // reflectance and transmittance, each by radius first.
  int grid_copies, cells, joint_cells;

  // Cubes around the meshes. Each has a byte that says how far from its centre no mesh lies, in
  // units of `clearance_unit` sides.
  Lattice clearance;
  float clearance_unit, clearance_side;
  float overshoot;  // How far past its end a flight looks for a triangle that it grazes.
} Setup;

#endif
