#include "opposite.cl"

kernel void negate(global real* y) {
  y[get_global_id(0)] = opposite(y[get_global_id(0)]);
}
