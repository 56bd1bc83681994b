// The helper process in which the Python package reads HDF5 files.

#include <cstdio>
#include <surefoot/diffraction/frame.hpp>
#include <surefoot/scattering/data.hpp>

int main(int argc, char** argv) {
  surefoot::diffraction::guard_against_hdf5(argc, argv);
  surefoot::scattering::guard_against_hdf5(argc, argv);
  std::fputs("This program serves the Python package surefoot-science, which runs it.\n", stderr);
  return 2;
}
