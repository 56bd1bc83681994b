"""Prints the first OpenCL device's name, driver version and compute units, a line for each."""

import ctypes

ALL_TYPES, COMPUTE_UNITS, NAME, DRIVER_VERSION = 0xFFFFFFFF, 0x1002, 0x102B, 0x102D


def main() -> None:
    opencl = ctypes.CDLL("libOpenCL.so.1")
    platform, device = ctypes.c_void_p(), ctypes.c_void_p()
    if opencl.clGetPlatformIDs(1, ctypes.byref(platform), None) or opencl.clGetDeviceIDs(
        platform, ctypes.c_uint64(ALL_TYPES), 1, ctypes.byref(device), None
    ):
        raise SystemExit("there is no OpenCL device")
    name, version = ctypes.create_string_buffer(4096), ctypes.create_string_buffer(4096)
    units = ctypes.c_uint()
    for query, value in ((NAME, name), (DRIVER_VERSION, version), (COMPUTE_UNITS, units)):
        size = ctypes.c_size_t(ctypes.sizeof(value))
        opencl.clGetDeviceInfo(device, query, size, ctypes.byref(value), None)
    print(name.value.decode(errors="replace"), version.value.decode(errors="replace"), sep="\n")
    print(units.value)


if __name__ == "__main__":
    main()
