// libtiff's JBIG codec needs JBIG-KIT, which is under the GPL. With this in its place the linker
// takes neither from the archives. Only fax machines write that compression.

#include <tiffio.h>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int TIFFInitJBIG(TIFF* tiff, int /*scheme*/) {
  TIFFErrorExtR(tiff, "JBIG", "JBIG compression is not supported");
  return 0;
}
