typedef struct {
  char tag;
  float4 scale;
  long offset;
} Settings;

constant int table[] = {3, 1, 4, 1};
global int launches = 100;

kernel void mixed(global float* out, global const float* in, Settings settings, short shift) {
  const size_t i = get_global_id(0);
  const float4 v = settings.scale * sin(in[i]);
  out[i] = v.x + v.w + settings.tag + settings.offset + shift + table[i % 4];
}

kernel void reverse(global int* data, local int* scratch, global int* total) {
  const size_t i = get_local_id(0), size = get_local_size(0);
  event_t copied = async_work_group_copy(scratch, data + get_global_id(0) - i, size, 0);
  wait_group_events(1, &copied);
  data[get_global_id(0)] = scratch[size - 1 - i];
  atomic_add(total, scratch[i]);
}

kernel void count(global int* seen) { *seen = launches++; }

kernel void greet(int number, float real) { printf("%s %d %.1f\n", "hello", number, real); }

kernel void step_on(global uint* state) {
  state[get_global_id(0)] = 3 * state[get_global_id(0)] + 1;
}
