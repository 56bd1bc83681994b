// The translator turns a call of __spirv_X into the instruction OpX.
#define INSTRUCTION __attribute__((overloadable))
enum { workgroup = 2, subgroup = 3, reduce = 0, inclusive_scan = 1, exclusive_scan = 2 };

INSTRUCTION int __spirv_SDotKHR_Rint(char4, char4);
INSTRUCTION uint __spirv_UDotKHR_Ruint(uint, uint, int);
INSTRUCTION int __spirv_SUDotAccSatKHR_Rint(uint, uint, int, int);

kernel void dots(global int* out, global const uint* a, global const uint* b) {
  const size_t i = get_global_id(0);
  out[3 * i] = __spirv_SDotKHR_Rint(as_char4(a[i]), as_char4(b[i]));
  out[3 * i + 1] = __spirv_UDotKHR_Ruint(a[i], b[i], 0);
  out[3 * i + 2] = __spirv_SUDotAccSatKHR_Rint(a[i], b[i], INT_MAX - 1000, 0);
}

INSTRUCTION long __spirv_GroupIMulKHR(int, int, long);
INSTRUCTION float __spirv_GroupFMulKHR(int, int, float);
INSTRUCTION bool __spirv_GroupLogicalXorKHR(int, int, bool);
INSTRUCTION int2 __spirv_GroupBroadcast(int, int2, size_t);

kernel void groups(global long* out, global const long* in) {
  const size_t i = get_global_id(0);
  out[5 * i] = __spirv_GroupIMulKHR(workgroup, inclusive_scan, in[i]);
  out[5 * i + 1] = __spirv_GroupIMulKHR(workgroup, reduce, in[i]);
  out[5 * i + 2] = __spirv_GroupFMulKHR(workgroup, exclusive_scan, in[i] < 0 ? -1.0f : 1.0f);
  out[5 * i + 3] = __spirv_GroupLogicalXorKHR(workgroup, inclusive_scan, in[i] < 0);
  out[5 * i + 4] = as_long(__spirv_GroupBroadcast(workgroup, as_int2(in[i]), 7));
}

INSTRUCTION long __spirv_SubgroupShuffleINTEL(long, uint);
INSTRUCTION uint __spirv_SubgroupShuffleDownINTEL(uint, uint, uint);
INSTRUCTION uint __spirv_SubgroupShuffleUpINTEL(uint, uint, uint);
INSTRUCTION uint2 __spirv_SubgroupBlockReadINTEL_Ruint2(global const uint*);
INSTRUCTION void __spirv_SubgroupBlockWriteINTEL(global uint*, uint4);

__attribute__((intel_reqd_sub_group_size(8))) kernel void blocks(global uint* out,
                                                                 global const uint* in) {
  const size_t block = get_global_id(0) / 8;
  const uint2 rows = __spirv_SubgroupBlockReadINTEL_Ruint2(in + 16 * block);
  const uint4 moved = (uint4)(as_uint2(__spirv_SubgroupShuffleINTEL(as_long(rows), 5)),
                              __spirv_SubgroupShuffleDownINTEL(rows.x, rows.y, 3),
                              __spirv_SubgroupShuffleUpINTEL(rows.x, rows.y, 3));
  __spirv_SubgroupBlockWriteINTEL(out + 32 * block, moved);
}
