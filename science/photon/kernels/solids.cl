// Which solid a point is in, and which surface a ray meets next.
//
// A photon knows its solid, so it looks only for the way out of that one and the ways into those
// directly inside it, or if solids cross, into those that outrank it. What lies beyond a surface is
// found at a point just past it, so solids that share a face have one interface and no gap.

#define HAS_MESHES ((SHAPES & MESH_SHAPE) != 0)

typedef struct {
  global const Medium* media;
  global const Body* bodies;
  Meshes meshes;
} World;

// Shapes that the scene lacks cost no code.
static inline bool has_shape(global const Body* body, int shape) {
  return SHAPES == shape || ((SHAPES & shape) != 0 && body->shape == shape);
}

static inline float3 in_own_axes(global const Body* body, float3 v) {
  return (float3)(inner(vector_of(body->row_x), v), inner(vector_of(body->row_y), v),
                  inner(vector_of(body->row_z), v));
}

static inline float3 own_point(global const Body* body, float3 point) {
  return in_own_axes(body, point - vector_of(body->centre));
}

static inline bool is_in_bounds(global const Body* body, float3 point) {
  const float3 room = fmin(point - vector_of(body->low), vector_of(body->high) - point);
  return lesser(lesser(room.x, room.y), room.z) >= 0;
}

// A box's faces are -x, +x, -y, +y, -z and +z. A rod's are its side, -z and +z.
typedef struct {
  float entry, exit;
  int entry_face, exit_face;
} Chord;

static inline Chord cut_by_slab(Chord chord, float start, float pace, int first_face) {
  const float slowness = reciprocal(pace), side = copysign(1.0f, slowness);
  const float entry = (-side - start) * slowness, exit = (side - start) * slowness;
  const int ahead = slowness > 0 ? 1 : 0;
  chord.entry_face = entry > chord.entry ? first_face + 1 - ahead : chord.entry_face;
  chord.exit_face = exit < chord.exit ? first_face + ahead : chord.exit_face;
  chord.entry = greater(entry, chord.entry);
  chord.exit = lesser(exit, chord.exit);
  return chord;
}

// Measured from the closest approach, which stays accurate from far away. A miss has no length.
static inline Chord chord_of_ball(float3 start, float3 pace) {
  const float slowness = native_recip(greater(inner(pace, pace), 1e-30f));
  const float middle = -inner(start, pace) * slowness;
  const float3 closest = along(start, middle, pace);
  const float reach = native_sqrt(greater(1 - inner(closest, closest), 0) * slowness);
  const Chord chord = {middle - reach, middle + reach, 0, 0};
  return chord;
}

static inline Chord chord_of(global const Body* body, float3 point, float3 direction) {
  const float3 start = own_point(body, point), pace = in_own_axes(body, direction);
  if (has_shape(body, BOX_SHAPE)) {
    const Chord line = {-INFINITY, INFINITY, 0, 0};
    const Chord within_x = cut_by_slab(line, start.x, pace.x, 0);
    return cut_by_slab(cut_by_slab(within_x, start.y, pace.y, 2), start.z, pace.z, 4);
  }
  if (has_shape(body, ROD_SHAPE)) {
    return cut_by_slab(chord_of_ball((float3)(start.xy, 0), (float3)(pace.xy, 0)), start.z, pace.z,
                       1);
  }
  return chord_of_ball(start, pace);
}

// The face of an exact shape that a point is nearest to, and its size there: 1 on the surface.
static inline int nearest_face(global const Body* body, float3 point, float* size) {
  const float3 own = own_point(body, point), extent = fabs(own);
  if (has_shape(body, BOX_SHAPE)) {
    *size = greater(greater(extent.x, extent.y), extent.z);
    return *size == extent.z ? 4 + (own.z > 0) : *size == extent.y ? 2 + (own.y > 0) : own.x > 0;
  }
  if (has_shape(body, ROD_SHAPE)) {
    *size = greater(native_sqrt(mad(own.x, own.x, own.y * own.y)), extent.z);
    return *size == extent.z ? 1 + (own.z > 0) : 0;
  }
  *size = native_sqrt(inner(own, own));
  return 0;
}

static inline bool contains(World world, global const Body* body, float3 point) {
  if (!is_in_bounds(body, point)) return false;
  if (has_shape(body, MESH_SHAPE)) {
    const float3 askew = (float3)(0.36f, 0.48f, 0.8f);
    return cast_ray(world.meshes, body, point, askew, ENTERING | LEAVING, 0, FAR_AWAY).sense ==
           LEAVING;
  }
  float size;
  nearest_face(body, point, &size);
  return size <= 1;
}

static inline bool is_within(World world, int solid, int outer) {
  return solid >= outer && solid < world.bodies[outer].end;
}

static inline int rank_of(World world, int solid) {
  return solid != NO_SOLID ? world.bodies[solid].rank : -1;
}

// Whether a photon in `inside` can go straight into `solid`.
static inline bool is_next_above(World world, int solid, int inside) {
  const int parent = world.bodies[solid].parent;
  if (!SOLIDS_CROSS) return parent == inside;
  const int rank = rank_of(world, inside);
  return world.bodies[solid].rank > rank && rank_of(world, parent) <= rank;
}

// The solid at a point that has just entered or left `crossed`, which may be NO_SOLID. That much is
// taken as known, whatever rounding says.
static int solid_at(World world, float3 point, int crossed, bool has_left) {
  const int end = crossed != NO_SOLID ? world.bodies[crossed].end : NO_SOLID;
  const bool has_entered = crossed != NO_SOLID && !has_left;
  int found = SOLIDS_CROSS && has_entered ? crossed : NO_SOLID;
  for (int solid = SOLIDS - 1; solid >= 0; --solid) {
    const bool is_in_crossed = solid >= crossed && solid < end;
    const bool may_win = SOLIDS_CROSS ? rank_of(world, solid) > rank_of(world, found) &&
                                            !(has_left && is_in_crossed)
                                      : found == NO_SOLID && is_in_crossed == has_entered;
    if (!may_win) continue;
    if (solid == crossed || contains(world, world.bodies + solid, point)) found = solid;
  }
  return found;
}

typedef struct {
  float distance;
  int solid;  // NO_SOLID for none.
  int face;   // Of a mesh, the triangle.
  float3 weights;
  bool has_leaked;
} Hit;

static inline float blur_along(const Setup* setup, float3 normal) {
  return inner(fabs(normal), vector_of(setup->blur));
}

// The first surface of a solid within `reach` of a photon that is in the solid `inside`.
static inline Hit next_hit(World world, const Setup* setup, float3 point, float3 direction,
                           int inside, float reach, bool needs_ray) {
  Hit hit = {reach, NO_SOLID, 0, (float3)(0), false};
  for (int solid = 0; solid < SOLIDS; ++solid) {
    global const Body* body = world.bodies + solid;
    const bool is_leaving = solid == inside;
    if (SOLIDS > 1 && !is_leaving && !is_next_above(world, solid, inside)) continue;
    if (!has_shape(body, MESH_SHAPE)) {
      // These shapes are convex. Rounding may have put the point a little on the wrong side, so
      // there is always a way out, and a way in whenever most of the chord lies ahead.
      const Chord chord = chord_of(body, point, direction);
      const float distance = greater(is_leaving ? chord.exit : chord.entry, 0);
      if (distance < hit.distance && (is_leaving || chord.exit > fabs(chord.entry))) {
        hit.distance = distance;
        hit.solid = solid;
        hit.face = is_leaving ? chord.exit_face : chord.entry_face;
      }
    } else if (needs_ray) {
      // A flight that would end within rounding of a triangle goes on to it.
      const MeshHit met =
          cast_ray(world.meshes, body, point, direction, is_leaving ? LEAVING : ENTERING,
                   -0.25f * blur_along(setup, direction), hit.distance + setup->overshoot);
      if (met.triangle >= 0) {
        const float3 normal = vector_of(world.meshes.facets[met.triangle].normal);
        if ((met.distance - hit.distance) * fabs(inner(normal, direction)) <
            0.5f * blur_along(setup, normal)) {
          const Hit nearer = {greater(met.distance, 0), solid, met.triangle, met.weights, false};
          hit = nearer;
        }
      } else if (is_leaving) {
        hit.has_leaked = hit.distance > FAR_AWAY || !is_in_bounds(body, point);
      }
    }
  }
  return hit;
}

typedef struct {
  float3 point;
  float3 normal, smooth_normal;  // Outward.
  int surface;                   // Among its solid's.
} Contact;

// `rough` is where the flight ended. The point returned is on the surface to within rounding,
// however long the flight, and on a mesh it is clear of the triangle's edges.
static inline Contact contact_at(World world, Hit hit, float3 rough) {
  global const Body* body = world.bodies + hit.solid;
  if (has_shape(body, MESH_SHAPE)) {
    const Corners corners = world.meshes.corners[hit.face];
    const Facet facet = world.meshes.facets[hit.face];
    float3 weights = fmax(hit.weights, vector_of(facet.margins));
    weights *= native_recip(weights.x + weights.y + weights.z);
    const float3 a = vector_of(corners.a);
    const float3 smooth =
        along(along(weights.x * vector_of(facet.normal_a), weights.y, vector_of(facet.normal_b)),
              weights.z, vector_of(facet.normal_c));
    const Contact contact = {
        along(along(a, weights.y, vector_of(corners.b) - a), weights.z, vector_of(corners.c) - a),
        vector_of(facet.normal), smooth * native_rsqrt(inner(smooth, smooth)), facet.surface};
    return contact;
  }
  const float3 own = own_point(body, rough);
  float3 outward = has_shape(body, ROD_SHAPE) ? (float3)(own.xy, 0) : own;
  outward *= native_rsqrt(greater(inner(outward, outward), 1e-30f));
  if (has_shape(body, BOX_SHAPE) || hit.face != 0) {
    const int face = has_shape(body, BOX_SHAPE) ? hit.face : hit.face + 3;
    const float side = (face & 1) != 0 ? 1 : -1;
    outward = (float3)(face < 2 ? side : 0, face >> 1 == 1 ? side : 0, face >= 4 ? side : 0);
  }
  const float3 gradient =
      along(along(outward.x * vector_of(body->row_x), outward.y, vector_of(body->row_y)), outward.z,
            vector_of(body->row_z));
  const float scale = native_rsqrt(inner(gradient, gradient));
  const float3 normal = gradient * scale;
  const Contact contact = {along(rough, (1 - inner(own, outward)) * scale, normal), normal, normal,
                           hit.face};
  return contact;
}

// Which of its surfaces a solid has at a point where it shares a face with another, or is cut by one.
// `across` is the step from that point to the far side.
static inline int surface_at(World world, global const Body* body, float3 point, float3 across) {
  if (!has_shape(body, MESH_SHAPE)) {
    float size;
    return nearest_face(body, point, &size);
  }
  if (!MESHES_HAVE_PARTS) return 0;
  const float step = native_sqrt(inner(across, across));
  const MeshHit hit =
      cast_ray(world.meshes, body, point, across / step, ENTERING | LEAVING, -4 * step, 4 * step);
  return hit.triangle >= 0 ? world.meshes.facets[hit.triangle].surface : 0;
}
