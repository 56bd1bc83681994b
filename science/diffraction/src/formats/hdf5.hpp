#pragma once

#include <string>
#include <vector>

#include "common/hdf5/hdf5.hpp"
#include "surefoot/diffraction/frame.hpp"

namespace surefoot::diffraction {

using science::hdf5_error;
using science::hdf5_sizes;
using science::Hdf5Access;
using science::Hdf5Id;

/// The paths of the datasets that hold a file's frames, in order. `named` is the user's choice of a
/// dataset or a group, or empty. `file_name` is for errors.
[[nodiscard]] std::vector<std::string> find_frame_datasets(hid_t file, const std::string& file_name,
                                                           const std::string& named);

/// The paths of the NeXus pixel masks that may belong to a dataset of frames of this shape. Throws
/// if they could be those of several detectors.
[[nodiscard]] std::vector<std::string> find_pixel_masks(hid_t file, const std::string& file_name,
                                                        const std::string& dataset, Shape shape);

}  // namespace surefoot::diffraction
