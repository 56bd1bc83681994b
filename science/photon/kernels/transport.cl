// Weighted Monte Carlo transport of light.
//
// Each turn of the one loop takes a photon to its next collision or surface, and a work-item whose
// photon has ended takes another in the same turn, so the lanes of a CPU or GPU stay busy. A turn's
// random numbers depend only on the seed, the photon's number and the turn's.
//
// The host defines:
//   PLANES             the planes that bound layers: one more than the layers, or none
//   SOLIDS, SHAPES     how many solids there are, and a bit for each shape among them
//   SOLIDS_CROSS       whether any two overlap, with neither wholly inside the other
//   MESHES_HAVE_PARTS  whether any mesh has several surfaces
//   IS_PENCIL, HAS_DEPTH_PROFILE, HAS_JOINT_TALLIES, GRID
//   LOCAL_COUNTERS     whether a cohort's counters fit in local memory
//   WIDE_COUNTERS      whether the device adds 64 bits quickly there

// A path must not depend on what else is tallied, as it could if the compiler chose what to fuse.
#pragma OPENCL FP_CONTRACT OFF

#include <surefoot/philox.h>

#include "tables.h"

#include "optics.cl"

#include "meshes.cl"
#include "solids.cl"
#include "tallies.cl"

enum { TURNS_BETWEEN_RAYS = 8 };

typedef struct {
  float3 point, direction;
  int weight;
  int solid;
  int place;  // Its medium's number.
  Medium medium;
  bool is_pristine;  // It has been in clear media only.
  uint absorbed;     // In this medium, and not yet tallied.
  uint steps, last_collision;
  float next_sample;
} Photon;

// A point on a plane is in the layer that the beam comes from.
static inline int layer_at(World world, const Setup* setup, float z) {
  int layer = 0;
  for (int plane = 0; plane < PLANES; ++plane) {
    const float depth = world.media[plane].bottom;
    layer += (setup->forward.z > 0 ? z > depth : z >= depth) ? 1 : 0;
  }
  return layer;
}

static inline int place_of(int solid, int layer) {
  return SOLIDS > 0 && solid != NO_SOLID ? PLANES + 1 + solid : layer;
}

static inline void enter(Photon* photon, int solid, int place, Medium medium) {
  photon->solid = solid;
  photon->place = place;
  photon->medium = medium;
  photon->is_pristine &= medium.free_path > FAR_AWAY;
}

static inline Photon emit(World world, const Setup* setup, float4 chances) {
  const float3 aim = vector_of(setup->aim);
  Photon photon = {vector_of(setup->source), aim, FULL_WEIGHT};
  photon.is_pristine = true;
  photon.next_sample = -1;
  if (!IS_PENCIL) {
    photon.point = along(photon.point, setup->source_radius * native_sqrt(chances.x),
                         sideways(aim, chances.y));
    photon.direction = deflected(aim, setup->source_versine * chances.z, chances.w);
    // All of a tilted beam from above the layers starts above them.
    const float depth = photon.point.z - world.media[0].bottom;
    if (PLANES > 0 && setup->source.z <= world.media[0].bottom && aim.z > 0 && depth > 0) {
      photon.point = along(photon.point, -depth / aim.z, aim);
      photon.point.z = world.media[0].bottom;
    }
  }
  int solid = NO_SOLID;
  if (SOLIDS > 0) {
    // So a source that lies on a solid's surface shines onto it.
    photon.point = mad(sign(aim), -vector_of(setup->blur), photon.point);
    solid = solid_at(world, photon.point, NO_SOLID, false);
  }
  const int place = place_of(solid, layer_at(world, setup, photon.point.z));
  enter(&photon, solid, place, world.media[place]);
  return photon;
}

// Returns the weight absorbed, which is rounded up or down at random so as to have no bias.
static inline int collide(Photon* photon, float4 chances) {
  const int absorbed = min(
      (int)mad((float)photon->weight, photon->medium.absorbed_share, chances.w), photon->weight);
  photon->weight -= absorbed;
  photon->absorbed += absorbed;
  photon->last_collision = photon->steps;
  photon->direction =
      deflected(photon->direction, scattering_versine(photon->medium.g, chances.y), chances.z);
  return absorbed;
}

// A surface as a photon meets it.
typedef struct {
  Contact contact;  // Its normals point to the far side.
  float3 across;    // From the contact to a point that is clearly on the far side.
  int near_layer, far_layer, far_solid;
} Boundary;

static inline Boundary boundary_at(World world, const Setup* setup, const Photon* photon, Hit hit) {
  Boundary boundary;
  const bool is_leaving = hit.solid == photon->solid;
  const bool is_plane = SOLIDS == 0 || (PLANES > 0 && hit.solid == NO_SOLID);
  if (is_plane) {
    const bool is_down = photon->direction.z > 0;
    const float3 normal = (float3)(0, 0, is_down ? 1 : -1);
    const Contact contact = {
        (float3)(photon->point.xy, is_down ? photon->medium.bottom : photon->medium.top), normal,
        normal, 0};
    boundary.contact = contact;
    boundary.near_layer = photon->place;
    boundary.far_layer = photon->place + (is_down ? 1 : -1);
  } else {
    boundary.contact = contact_at(world, hit, photon->point);
    boundary.contact.normal *= is_leaving ? 1.0f : -1.0f;
    boundary.contact.smooth_normal *= is_leaving ? 1.0f : -1.0f;
  }
  boundary.far_solid = NO_SOLID;
  if (SOLIDS == 0) return boundary;

  const float3 point = boundary.contact.point;
  boundary.across = boundary.contact.normal * blur_along(setup, boundary.contact.normal);
  boundary.far_solid = solid_at(world, point + boundary.across, hit.solid, is_leaving);
  if (!is_plane) {
    boundary.near_layer = layer_at(world, setup, point.z - boundary.across.z);
    boundary.far_layer = layer_at(world, setup, point.z + boundary.across.z);
  }
  return boundary;
}

// Smoothed normals can send light to the wrong side of its triangle, whose own normal then rules.
static inline Fresnel fresnel_at(Contact contact, float3 direction, float ratio) {
  const Fresnel smooth = fresnel(direction, contact.smooth_normal, ratio);
  if (!HAS_MESHES) return smooth;
  const bool is_sound = inner(direction, contact.smooth_normal) > 0 &&
                        inner(smooth.reflected, contact.normal) < 0 &&
                        (smooth.reflectance == 1 || inner(smooth.refracted, contact.normal) > 0);
  return is_sound ? smooth : fresnel(direction, contact.normal, ratio);
}

// Credits the plane, and every solid that the photon enters or leaves here.
static inline void tally_crossing(Tallies tallies, World world, const Setup* setup,
                                  const Photon* photon, Hit hit, Boundary boundary) {
  if (SOLIDS == 0 || boundary.near_layer != boundary.far_layer) {
    const int plane = min(boundary.near_layer, boundary.far_layer);
    const int way = plane == boundary.near_layer ? INWARD : OUTWARD_BACK;
    tally(tallies, setup->surface_slots + plane * SLOTS_OF_A_SURFACE + way, photon->weight);
  }
  const int outward =
      inner(photon->direction, vector_of(setup->forward)) < 0 ? OUTWARD_BACK : OUTWARD_ON;
  for (int solid = 0; solid < SOLIDS; ++solid) {
    const bool enters = is_within(world, boundary.far_solid, solid);
    if (enters == is_within(world, photon->solid, solid)) continue;
    global const Body* body = world.bodies + solid;
    int surface = boundary.contact.surface;
    if (SOLIDS + PLANES > 1 && solid != hit.solid) {
      surface = surface_at(world, body, boundary.contact.point, boundary.across);
    }
    tally(tallies,
          setup->surface_slots + (body->first_surface + surface) * SLOTS_OF_A_SURFACE +
              (enters ? INWARD : outward),
          photon->weight);
  }
}

static inline void meet_surface(Photon* photon, Tallies tallies, global ulong* grid, World world,
                                const Setup* setup, Hit hit, float4 chances) {
  const Boundary boundary = boundary_at(world, setup, photon, hit);
  const int far_place = place_of(boundary.far_solid, boundary.far_layer);
  const Medium far = world.media[far_place];
  photon->point = boundary.contact.point;
  bool crosses = true;
  if (far.n != photon->medium.n) {
    const Fresnel split = fresnel_at(boundary.contact, photon->direction, photon->medium.n / far.n);
    crosses = chances.w > split.reflectance;
    // Where the first reflection is sure to escape, each photon gives it its exact share.
    if (photon->steps == 1 && photon->is_pristine && photon->solid == NO_SOLID &&
        setup->splits_first_reflection) {
      const int share = min((int)rint(split.reflectance * FULL_WEIGHT), (int)FULL_WEIGHT);
      tally_escape(tallies, setup, photon->point, split.reflected, share, true);
      if (GRID != NO_GRID)
        tally_flight(grid, setup, photon->point, split.reflected, FAR_AWAY, share, -1, chances.y);
      photon->weight -= share;
      crosses = true;
    }
    photon->direction = renormalised(crosses ? split.refracted : split.reflected);
  }
  if (SOLIDS > 0) photon->point += crosses ? boundary.across : -boundary.across;
  if (crosses) {
    tally_crossing(tallies, world, setup, photon, hit, boundary);
    tally(tallies, MEDIUM_SLOTS + photon->place, photon->absorbed);
    photon->absorbed = 0;
    enter(photon, boundary.far_solid, far_place, far);
  }
}

// Moves a photon to its next event. One that ends there is left with no weight.
static inline void advance(Photon* photon, Tallies tallies, global ulong* grid, World world,
                           const Setup* setup, uint4 bits, bool may_cast_rays) {
  const float4 chances = philox_to_float4(bits);  // Their lowest bytes are left for other uses.
  const float free_flight = greater(-native_log(chances.x), 1e-8f) * photon->medium.free_path;

  Hit hit = {free_flight, NO_SOLID};
  bool meets_surface = false;
  if (PLANES > 0) {
    const float z = photon->point.z, pace = fabs(photon->direction.z);
    const float gap =
        greater(photon->direction.z > 0 ? photon->medium.bottom - z : z - photon->medium.top, 0);
    meets_surface = free_flight * pace > gap;
    hit.distance = meets_surface ? native_divide(gap, pace) : free_flight;
  }
  const bool needs_ray = HAS_MESHES && may_meet_mesh(world.meshes, setup, photon->point,
                                                     photon->direction, hit.distance);
  if (needs_ray && !may_cast_rays) return;
  ++photon->steps;
  if (SOLIDS > 0) {
    hit = next_hit(world, setup, photon->point, photon->direction, photon->solid, hit.distance,
                   needs_ray);
    meets_surface |= hit.solid != NO_SOLID;
  }
  if (GRID != NO_GRID) {
    const float chance = ((bits.y & 255) << 8 | (bits.z & 255)) * 0x1p-16f + 0x1p-17f;
    photon->next_sample = tally_flight(grid, setup, photon->point, photon->direction, hit.distance,
                                       photon->weight, photon->next_sample, chance);
  }

  const bool escapes = hit.distance > FAR_AWAY;
  photon->point = along(photon->point, escapes ? 0 : hit.distance, photon->direction);
  int absorbed = 0;
  if (!(escapes || meets_surface)) absorbed = collide(photon, chances);
  if (HAS_DEPTH_PROFILE) {
    // On a CPU it is quicker for all lanes to add than for some.
    const int bin = bin_at((photon->point.z - setup->depth_start) * setup->depth_bins_per_cm,
                           setup->depth_bins);
    tally(tallies, setup->depth_slots + bin, absorbed);
    if (HAS_JOINT_TALLIES && absorbed > 0) {
      const int ring = min(radial_bin(setup, photon->point), setup->radial_bins - 1);
      add_to_total(tallies.joint + ring * setup->depth_bins + min(bin, setup->depth_bins - 1),
                   (uint)absorbed);
    }
  }
  if (meets_surface && !escapes) meet_surface(photon, tallies, grid, world, setup, hit, chances);

  const bool is_trapped =
      photon->steps >= min(setup->most_steps, photon->last_collision + MOST_BOUNCES);
  if (!(escapes || is_trapped || hit.has_leaked || photon->weight < ROULETTE_WEIGHT)) return;
  const int weight = photon->weight;
  photon->weight = 0;
  if (escapes && !hit.has_leaked) {
    tally_escape(tallies, setup, photon->point, photon->direction, weight, photon->is_pristine);
  } else if (is_trapped || hit.has_leaked) {
    tally(tallies, hit.has_leaked ? LEAKED_SLOT : TRAPPED_SLOT, weight);
  } else {
    const bool survives = bits.x % ROULETTE_ODDS == 0;
    photon->weight = survives ? weight * ROULETTE_ODDS : 0;
    tally(tallies, survives ? BOOSTED_SLOT : KILLED_SLOT,
          survives ? photon->weight - weight : weight);
  }
}

// Traces photons `first` to `first + count - 1`. The work-groups must be a multiple of COHORTS.
kernel void trace(const Setup given, ulong seed, ulong first, uint count,
                  global const Medium* restrict media, global const Body* restrict bodies,
                  global const Node* restrict nodes, global const Corners* restrict corners,
                  global const Facet* restrict facets, global const uchar* restrict clearance,
                  global ulong* totals, global ulong* grids, local ulong* room) {
  // An argument, because PoCL 3 loses writes that a function makes to a kernel's own local array.
  local Counter* counters = (local Counter*)room;
  const int local_slots = LOCAL_COUNTERS ? given.slots : 0;
  local uint tickets;
  for (int slot = get_local_id(0); slot < local_slots; slot += get_local_size(0))
    counters[slot] = 0;
  if (get_local_id(0) == 0) tickets = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  const Setup setup = given;
  const World world = {media, bodies, {nodes, corners, facets, clearance}};
  const uint group = get_group_id(0), cohort = group % COHORTS;
  // Copies of the grid spread the load on the cells by the source.
  global ulong* grid = grids + group % setup.grid_copies * setup.cells;
  const Tallies tallies = {counters, totals + cohort * setup.slots, grid + setup.joint_cells};
  const uint first_offset = group - cohort + (cohort - (uint)first) % COHORTS;

  const Photon pencil = emit(world, &setup, (float4)(0.5f));
  Photon photon = pencil;
  photon.weight = 0;
  ulong number = 0;
  for (uint turn = 0;; ++turn) {
    if (photon.weight < setup.least_weight) {
      tally(tallies, MEDIUM_SLOTS + photon.place, photon.absorbed);
      const uint offset = first_offset + (uint)get_num_groups(0) * atomic_inc(&tickets);
      if (offset >= count) break;
      number = first + offset;
      photon =
          IS_PENCIL ? pencil : emit(world, &setup, philox_to_float4(philox_block(seed, number, 0)));
    }
    // A ray costs as much as many turns, so lanes that need one wait, and cast theirs together.
    advance(&photon, tallies, grid, world, &setup, philox_block(seed, number, photon.steps + 1),
            turn % TURNS_BETWEEN_RAYS == 0);
  }

  barrier(CLK_LOCAL_MEM_FENCE);
  for (int slot = get_local_id(0); slot < local_slots; slot += get_local_size(0)) {
    if (counters[slot] != 0) add_to_total(tallies.totals + slot, counters[slot]);
  }
}
