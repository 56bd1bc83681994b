#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "../checks.hpp"
#include "common/files.hpp"
#include "hdf5.hpp"
#include "surefoot/diffraction/results.hpp"
#include "surefoot/log.hpp"

namespace surefoot::diffraction {
namespace {

struct NexusAxis {
  const char* name;
  const char* units;
};

NexusAxis nexus_radial_axis(Unit unit) {
  constexpr NexusAxis axes[] = {
      {"q", "1/nm"}, {"q", "1/angstrom"}, {"two_theta", "deg"}, {"two_theta", "rad"}, {"r", "mm"}};
  return axes[static_cast<std::size_t>(unit)];
}

}  // namespace

/// Nothing records a time, so the same results give the same bytes.
class NexusWriter::State {
 public:
  State(const std::string& path, const Axes& axes, const Notes& notes, bool overwrite)
      : path_(path),
        output_(path, science::Overwrite{overwrite}),
        bins_(axes.bins()),
        lags_(axes.correlated_bins) {
    const Hdf5Access access;
    text_type_ = owned(H5Tcopy(H5T_C_S1));
    check(H5Tset_size(text_type_.get(), H5T_VARIABLE));
    check(H5Tset_cset(text_type_.get(), H5T_CSET_UTF8));
    const Hdf5Id options = owned(H5Pcreate(H5P_FILE_ACCESS));
    check(H5Pset_file_locking(options.get(), false, true));
    // With no cache of chunks, the file's size counts every row that it has been given.
    check(H5Pset_cache(options.get(), 0, 0, 0, 0));
    file_ = owned(H5Fcreate(output_.draft_path().c_str(), H5F_ACC_TRUNC,
                            timeless(H5P_FILE_CREATE).get(), options.get()));
    set_text(file_, "format", "surefoot-integrate");
    set_attribute(file_, "format_version", H5T_NATIVE_INT, {}, &result_format_version);
    set_text(file_, "default", "entry");
    const Hdf5Id entry = group(file_, "entry", "NXentry");
    set_text(entry, "default", "data");
    add_data(group(entry, "data", "NXdata"), axes);

    const Hdf5Id frames = group(entry, "frames", "NXcollection");
    files_ = growing(frames, "file", text_type_.get(), {});
    indices_ = growing(frames, "index", H5T_NATIVE_UINT64, {});
    errors_ = growing(frames, "error", text_type_.get(), {});

    const Hdf5Id process = group(entry, "process", "NXprocess");
    add_text(process, "program", "surefoot");
    add_text(process, "version", std::string(version()));
    const Hdf5Id parameters = group(process, "parameters", "NXparameters");
    for (const auto& [name, value] : notes) add_text(parameters, name.c_str(), escaped(value));
  }

  void add(const Origin& origin, const Pattern& pattern, const std::string& error) {
    const Hdf5Access access;
    if (!file_.is_valid()) refuse("the NeXus file is already closed");
    for (const auto* values : {&pattern.intensity, &pattern.sigma, &pattern.count}) {
      if (values->size() != bins_) refuse("a pattern does not fit the file's axes");
    }
    if (pattern.correlations.size() != bins_ * lags_) {
      refuse("a pattern's correlations do not fit the file's axes");
    }
    if (is_damaged_) refuse("the NeXus file could not be written");
    reserve_frame(origin.file.size() + error.size());
    is_damaged_ = true;
    if (lags_ > 0) append(correlations_, H5T_NATIVE_FLOAT, pattern.correlations.data());
    append(intensity_, H5T_NATIVE_FLOAT, pattern.intensity.data());
    append(sigma_, H5T_NATIVE_FLOAT, pattern.sigma.data());
    append(count_, H5T_NATIVE_FLOAT, pattern.count.data());
    append_text(files_, origin.file);
    const std::uint64_t index = origin.index;
    append(indices_, H5T_NATIVE_UINT64, &index);
    append_text(errors_, error);
    is_damaged_ = false;
    ++frames_;
  }

  void commit() {
    const Hdf5Access access;
    if (!file_.is_valid()) refuse("the NeXus file is already closed");
    if (is_damaged_)
      throw Error(Fault::internal, escaped(path_) + ": a frame was only partly written");
    check(H5Fflush(file_.get(), H5F_SCOPE_LOCAL));
    const hsize_t size = file_size();
    for (Hdf5Id* dataset : {&intensity_, &sigma_, &count_, &files_, &indices_, &errors_}) {
      check(H5Dclose(dataset->release()));
    }
    if (lags_ > 0) check(H5Dclose(correlations_.release()));
    check(H5Fclose(file_.release()));
    // What was reserved and not used. It does no harm if it must stay.
    std::error_code ignored;
    if (std::filesystem::file_size(output_.draft_path(), ignored) > size) {
      std::filesystem::resize_file(output_.draft_path(), size, ignored);
    }
    output_.commit();
  }

  [[nodiscard]] std::size_t bins() const { return bins_; }
  [[nodiscard]] std::size_t lags() const { return lags_; }

 private:
  using Sizes = std::vector<hsize_t>;
  static constexpr hsize_t values_in_a_chunk = 8192;

  void check(hid_t status) const {
    if (status >= 0) return;
    const std::string cause = hdf5_error();
    throw Error(Fault::internal, escaped(path_) + ": cannot write: " + escaped(cause));
  }

  [[nodiscard]] hsize_t file_size() const {
    hsize_t size = 0;
    check(H5Fget_filesize(file_.get(), &size));
    return size;
  }

  /// libhdf5 cannot close a file after a write has failed. So the space for a frame is taken
  /// beforehand: a new chunk for each dataset, the texts with their escapes, and the indices.
  void reserve_frame(std::size_t text_length) {
    constexpr hsize_t for_indices = 96 * 1024;
    const hsize_t values = 3 * std::max<hsize_t>(bins_, values_in_a_chunk) +
                           std::max<hsize_t>(bins_ * lags_, values_in_a_chunk);
    output_.reserve(file_size() + values * sizeof(float) + 8 * text_length + for_indices);
  }

  [[nodiscard]] Hdf5Id owned(hid_t id) const {
    check(id);
    return Hdf5Id(id);
  }

  [[nodiscard]] Hdf5Id timeless(hid_t list_class) const {
    Hdf5Id list = owned(H5Pcreate(list_class));
    check(H5Pset_obj_track_times(list.get(), false));
    return list;
  }

  [[nodiscard]] Hdf5Id space(const Sizes& sizes, const hsize_t* limits = nullptr) const {
    if (sizes.empty()) return owned(H5Screate(H5S_SCALAR));
    return owned(H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), limits));
  }

  void set_attribute(const Hdf5Id& owner, const char* name, hid_t type, const Sizes& sizes,
                     const void* value) const {
    const Hdf5Id attribute =
        owned(H5Acreate2(owner.get(), name, type, space(sizes).get(), H5P_DEFAULT, H5P_DEFAULT));
    check(H5Awrite(attribute.get(), type, value));
  }

  void set_text(const Hdf5Id& owner, const char* name, const char* text) const {
    set_attribute(owner, name, text_type_.get(), {}, &text);
  }

  [[nodiscard]] Hdf5Id group(const Hdf5Id& parent, const char* name,
                             const char* nexus_class) const {
    Hdf5Id made = owned(
        H5Gcreate2(parent.get(), name, H5P_DEFAULT, timeless(H5P_GROUP_CREATE).get(), H5P_DEFAULT));
    set_text(made, "NX_class", nexus_class);
    return made;
  }

  Hdf5Id add_fixed(const Hdf5Id& parent, const char* name, hid_t type, const Sizes& sizes,
                   const void* values) const {
    Hdf5Id dataset = owned(H5Dcreate2(parent.get(), name, type, space(sizes).get(), H5P_DEFAULT,
                                      timeless(H5P_DATASET_CREATE).get(), H5P_DEFAULT));
    check(H5Dwrite(dataset.get(), type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    return dataset;
  }

  void add_text(const Hdf5Id& parent, const char* name, const std::string& text) const {
    const char* const pointer = text.c_str();
    add_fixed(parent, name, text_type_.get(), {}, &pointer);
  }

  /// A dataset that gains a row of this shape for each frame.
  [[nodiscard]] Hdf5Id growing(const Hdf5Id& parent, const char* name, hid_t type,
                               Sizes sizes) const {
    const hsize_t row = std::reduce(sizes.begin(), sizes.end(), hsize_t{1}, std::multiplies());
    sizes.insert(sizes.begin(),
                 sizes.empty() ? 256 : std::max<hsize_t>(1, values_in_a_chunk / row));
    const Hdf5Id layout = timeless(H5P_DATASET_CREATE);
    check(H5Pset_chunk(layout.get(), static_cast<int>(sizes.size()), sizes.data()));
    Sizes limits = sizes;
    sizes[0] = 0;
    limits[0] = H5S_UNLIMITED;
    return owned(H5Dcreate2(parent.get(), name, type, space(sizes, limits.data()).get(),
                            H5P_DEFAULT, layout.get(), H5P_DEFAULT));
  }

  void add_data(const Hdf5Id& data, const Axes& axes) {
    Sizes row;
    std::vector<const char*> names{"."};
    const auto add_axis = [&](NexusAxis axis, const std::vector<double>& centres) {
      set_text(add_fixed(data, axis.name, H5T_NATIVE_DOUBLE, {centres.size()}, centres.data()),
               "units", axis.units);
      row.push_back(centres.size());
      names.push_back(axis.name);
    };
    if (!axes.azimuth.empty()) add_axis({"chi", "deg"}, axes.azimuth);
    add_axis(nexus_radial_axis(axes.unit), axes.radial);
    set_attribute(data, "axes", text_type_.get(), {names.size()}, names.data());
    set_text(data, "signal", "intensity");
    intensity_ = growing(data, "intensity", H5T_NATIVE_FLOAT, row);
    set_text(intensity_, "interpretation", axes.azimuth.empty() ? "spectrum" : "image");
    sigma_ = growing(data, "intensity_errors", H5T_NATIVE_FLOAT, row);
    count_ = growing(data, "count", H5T_NATIVE_FLOAT, row);
    if (lags_ == 0) return;
    row.push_back(lags_);
    correlations_ = growing(data, "correlations", H5T_NATIVE_FLOAT, row);
  }

  void append(const Hdf5Id& dataset, hid_t type, const void* row) const {
    Sizes sizes = hdf5_sizes(dataset.get());
    Sizes start(sizes.size());
    start.at(0) = frames_;
    sizes[0] = frames_ + 1;
    check(H5Dset_extent(dataset.get(), sizes.data()));
    sizes[0] = 1;
    const Hdf5Id place = owned(H5Dget_space(dataset.get()));
    check(H5Sselect_hyperslab(place.get(), H5S_SELECT_SET, start.data(), nullptr, sizes.data(),
                              nullptr));
    check(H5Dwrite(dataset.get(), type, space(sizes).get(), place.get(), H5P_DEFAULT, row));
  }

  void append_text(const Hdf5Id& dataset, const std::string& text) const {
    const std::string safe = escaped(text);
    const char* const pointer = safe.c_str();
    append(dataset, text_type_.get(), &pointer);
  }

  std::string path_;
  science::OutputFile output_;
  std::size_t bins_;
  std::size_t lags_;
  hsize_t frames_ = 0;
  bool is_damaged_ = false;
  Hdf5Id text_type_;
  Hdf5Id file_;
  Hdf5Id intensity_;
  Hdf5Id sigma_;
  Hdf5Id count_;
  Hdf5Id correlations_;
  Hdf5Id files_;
  Hdf5Id indices_;
  Hdf5Id errors_;
};

NexusWriter::NexusWriter(const std::string& path, const Axes& axes, const Notes& notes,
                         bool overwrite) {
  if (axes.radial.empty() || axes.unit > Unit::r_mm) refuse("the axes have no bins, or no unit");
  state_ = std::make_unique<State>(path, axes, notes, overwrite);
}

NexusWriter::~NexusWriter() = default;

void NexusWriter::add(const Origin& origin, const Pattern& pattern) {
  state_->add(origin, pattern, "");
}

void NexusWriter::add_failure(const Origin& origin, const std::string& error) {
  const std::vector<float> unknown(state_->bins(), NAN);
  state_->add(origin,
              {unknown, unknown, std::vector<float>(state_->bins()),
               std::vector<float>(state_->bins() * state_->lags())},
              error);
}

void NexusWriter::commit() {
  state_->commit();
}

}  // namespace surefoot::diffraction
