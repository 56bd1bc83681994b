#include "hdf5_presence.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "common/suggest.hpp"

namespace surefoot::diffraction {
namespace {

using Corner = std::array<hsize_t, H5S_MAX_RANK>;

template <typename Getter>
std::string hdf5_name(const Getter& get) {
  std::array<char, 4096> text{};
  get(text.data(), text.size() - 1);
  return text.data();
}

/// Whether anything of the frame through this point is stored. Some of its chunks, and all those of
/// a single image such as a mask, may be left out on purpose.
bool is_written(hid_t dataset, hid_t layout, const hsize_t* point) {
  const std::vector<hsize_t> sizes = hdf5_sizes(dataset);
  if (sizes.size() < 3) return true;
  if (H5Pget_layout(layout) == H5D_CONTIGUOUS) {
    return H5Pget_external_count(layout) > 0 || H5Dget_storage_size(dataset) > 0;
  }
  Corner chunk{};
  if (H5Pget_layout(layout) != H5D_CHUNKED ||
      H5Pget_chunk(layout, H5S_MAX_RANK, chunk.data()) < 0) {
    return true;
  }
  for (hsize_t& size : chunk) size = std::max<hsize_t>(size, 1);
  const std::size_t rows = sizes.size() - 2;
  const std::size_t columns = rows + 1;
  Corner at{};
  for (std::size_t axis = 0; axis < rows; ++axis)
    at[axis] = point[axis] / chunk[axis] * chunk[axis];
  for (; at[rows] < sizes[rows]; at[rows] += chunk[rows]) {
    for (at[columns] = 0; at[columns] < sizes[columns]; at[columns] += chunk[columns]) {
      hsize_t bytes = 0;
      if (H5Dget_chunk_storage_size(dataset, at.data(), &bytes) >= 0 && bytes > 0) return true;
    }
  }
  return false;
}

/// Whether a source has written what `frame` needs of it. The other two are a virtual dataset's
/// selections, in itself and in the source. What cannot be worked out is left to libhdf5.
bool source_has(hid_t source, hid_t frame, hid_t region, hid_t taken) {
  const Hdf5Id whole(H5Dget_space(source));
  if (H5Sget_select_type(taken) == H5S_SEL_ALL) taken = whole.get();  // It has no sizes of its own.
  const std::vector<hsize_t> sizes = hdf5_sizes(source);
  if (H5Sget_simple_extent_ndims(taken) != static_cast<int>(sizes.size()) ||
      H5Sget_select_npoints(taken) != H5Sget_select_npoints(region)) {
    return true;
  }
  const Hdf5Id needed(H5Sselect_project_intersection(region, taken, frame));
  Corner first{};
  Corner last{};
  if (H5Sget_select_bounds(needed.get(), first.data(), last.data()) < 0) return true;
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    if (last[axis] >= sizes[axis]) return false;
  }
  return is_written(source, Hdf5Id(H5Dget_create_plist(source)).get(), first.data());
}

}  // namespace

Hdf5Presence::Hdf5Presence(hid_t dataset)
    : dataset_(dataset), layout_(H5Dget_create_plist(dataset)), sizes_(hdf5_sizes(dataset)) {
  if (H5Pget_layout(layout_.get()) != H5D_VIRTUAL || std::getenv("HDF5_VDS_PREFIX") != nullptr) {
    return;
  }
  std::size_t sources = 0;
  H5Pget_virtual_count(layout_.get(), &sources);
  for (std::size_t source = 0; source < sources; ++source) {
    const Hdf5Id region(H5Pget_virtual_vspace(layout_.get(), source));
    Corner first{};
    Corner last{};
    if (H5Sget_select_bounds(region.get(), first.data(), last.data()) < 0) continue;
    reaches_.push_back({sizes_.size() > 2 ? first[0] : 0, last[0], source});
  }
}

std::optional<std::string> Hdf5Presence::problem_at(const std::vector<hsize_t>& start,
                                                    bool must_be_written) const {
  if (must_be_written && !is_written(dataset_, layout_.get(), start.data())) {
    return "lacks this frame: it was never written";
  }
  for (const Reach& reach : reaches_) {
    if (start[0] < reach.first || start[0] > reach.last) continue;
    if (auto problem = problem_in_source(reach, start)) return problem;
  }
  return std::nullopt;
}

std::optional<std::string> Hdf5Presence::problem_in_source(
    const Reach& reach, const std::vector<hsize_t>& start) const {
  const std::string name = hdf5_name([&](char* text, std::size_t size) {
    H5Pget_virtual_filename(layout_.get(), reach.source, text, size);
  });
  const std::string path = hdf5_name([&](char* text, std::size_t size) {
    H5Pget_virtual_dsetname(layout_.get(), reach.source, text, size);
  });
  if ((name + path).find('%') != std::string::npos) return std::nullopt;  // It is a pattern.

  std::vector<hsize_t> count(sizes_.size(), 1);
  std::copy(sizes_.end() - 2, sizes_.end(), count.end() - 2);
  std::vector<hsize_t> end = start;
  for (std::size_t axis = 0; axis < end.size(); ++axis) end[axis] += count[axis] - 1;
  const Hdf5Id region(H5Pget_virtual_vspace(layout_.get(), reach.source));
  // Sources may take turns, frame by frame. One without an end is judged by its reach alone.
  const bool has_end = H5Sget_select_npoints(region.get()) > 0;
  if (has_end && H5Sselect_intersect_block(region.get(), start.data(), end.data()) == 0) {
    return std::nullopt;
  }

  const bool is_here = name == ".";
  const std::string from = "takes this frame from " + science::in_quotes(is_here ? path : name);
  const auto place = is_here ? std::nullopt : locate(name);
  if (!is_here && !place) return from + ", which is missing";
  Hdf5Id holder(H5Iget_file_id(dataset_));
  // libhdf5 opens sources with these options, and refuses to open one file with two sets.
  const Hdf5Id options(H5Fget_access_plist(holder.get()));
  const Hdf5Id file(is_here ? holder.release()
                            : H5Fopen(place->c_str(), H5F_ACC_RDONLY, options.get()));
  if (!file.is_valid()) return from + ", which cannot be opened: " + hdf5_error();
  const Hdf5Id source(H5Dopen2(file.get(), path.c_str(), H5P_DEFAULT));
  if (!source.is_valid()) return from + ", which cannot be opened: " + hdf5_error();
  if (!has_end) return std::nullopt;

  const Hdf5Id frame(H5Scopy(region.get()));
  H5Sselect_hyperslab(frame.get(), H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr);
  const Hdf5Id taken(H5Pget_virtual_srcspace(layout_.get(), reach.source));
  if (source_has(source.get(), frame.get(), region.get(), taken.get())) return std::nullopt;
  return from + ", where it was never written";
}

/// Looks where libhdf5 does, in its order.
std::optional<std::filesystem::path> Hdf5Presence::locate(
    const std::filesystem::path& source) const {
  const std::filesystem::path holder =
      hdf5_name([&](char* text, std::size_t size) { H5Fget_name(dataset_, text, size); });
  std::error_code ignored;
  const std::filesystem::path rest = source.is_absolute() ? source.filename() : source;
  for (const auto& place : {holder.parent_path() / source, holder.parent_path() / rest, rest,
                            std::filesystem::canonical(holder, ignored).parent_path() / rest}) {
    if (std::filesystem::exists(place, ignored)) return place;
  }
  return std::nullopt;
}

}  // namespace surefoot::diffraction
