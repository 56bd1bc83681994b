# The toolchain of the preset "arm": Debian's cross compiler. It works under tests/arm/emulate.sh,
# where Arm's libraries lie beside the machine's own, and Arm's programs start like any other.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(CMAKE_CROSSCOMPILING_EMULATOR /usr/bin/env)
set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE arm64)
set(ENV{PKG_CONFIG_LIBDIR} /usr/lib/aarch64-linux-gnu/pkgconfig:/usr/share/pkgconfig)

# LLVM's folder has the same name for both. Clang only makes portable bitcode, so the machine's serves.
set(SUREFOOT_LLVM_ROOT ${CMAKE_BINARY_DIR}/sysroot/usr/lib/llvm-19 CACHE PATH "Arm's LLVM")
set(SUREFOOT_CLANG /usr/lib/llvm-19/bin/clang)
