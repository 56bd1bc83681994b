#include <algorithm>
#include <array>
#include <deque>
#include <exception>

#include "bitshuffle.hpp"
#include "hdf5_presence.hpp"
#include "reader.hpp"

namespace surefoot::diffraction {
namespace {

constexpr std::size_t largest_chunk_cache = std::size_t{1} << 30;

hid_t hdf5_memory_type(PixelType type) {
  const std::array types{H5T_NATIVE_UINT8, H5T_NATIVE_UINT16, H5T_NATIVE_UINT32, H5T_NATIVE_UINT64,
                         H5T_NATIVE_INT8,  H5T_NATIVE_INT16,  H5T_NATIVE_INT32,  H5T_NATIVE_INT64,
                         H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE};
  return types[static_cast<std::size_t>(type)];
}

/// One dataset. Its last two axes are a frame's, and those before them count frames.
class Hdf5Stack {
 public:
  Hdf5Stack(hid_t file, std::string file_name, std::string path)
      : file_name_(std::move(file_name)),
        path_(std::move(path)),
        dataset_(H5Dopen2(file, path_.c_str(), H5P_DEFAULT)) {
    if (!dataset_.is_valid()) reject("cannot be opened: " + hdf5_error());
    sizes_ = hdf5_sizes(dataset_.get());
    if (sizes_.size() < 2) reject("has fewer than 2 axes");
    shape = possible_shape(file_name_, {sizes_.end()[-2], sizes_.back()});
    for (const hsize_t size : std::span(sizes_).first(sizes_.size() - 2)) {
      frames *= std::min<hsize_t>(size, most_frames + 1);
      if (frames > most_frames) reject("has over 2^27 frames");
    }
    find_type();
    layout_ = Hdf5Id(H5Dget_create_plist(dataset_.get()));
    check_filters();
    if (H5Pget_layout(layout_.get()) == H5D_CHUNKED) fit_cache(file);
    presence_.emplace(dataset_.get());
  }

  /// A mask that was never written is all zeros, but such a frame is lost.
  void read(std::size_t index, Frame& target, bool must_be_written = true) const {
    std::vector<hsize_t> start(sizes_.size());
    std::vector<hsize_t> count = sizes_;
    for (std::size_t axis = sizes_.size() - 2; axis-- > 0;) {
      start[axis] = index % sizes_[axis];
      index /= sizes_[axis];
      count[axis] = 1;
    }
    if (const auto problem = presence_->problem_at(start, must_be_written)) reject(*problem);
    const Hdf5Id stored(H5Dget_space(dataset_.get()));
    const Hdf5Id wanted(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr));
    H5Sselect_hyperslab(stored.get(), H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr);
    if (H5Dread(dataset_.get(), hdf5_memory_type(type_), wanted.get(), stored.get(), H5P_DEFAULT,
                target.reset(shape, type_).data()) < 0) {
      reject("cannot be read: " + hdf5_error());
    }
  }

  [[noreturn]] void reject(const std::string& cause) const {
    science::reject_file(file_name_, "the dataset " + path_.substr(0, 200) + " " + cause);
  }

  Shape shape;
  std::size_t frames = 1;

 private:
  void find_type() {
    Hdf5Id stored(H5Dget_type(dataset_.get()));
    if (H5Tget_class(stored.get()) == H5T_ENUM) stored = Hdf5Id(H5Tget_super(stored.get()));
    const H5T_class_t kind = H5Tget_class(stored.get());
    const std::size_t bytes = H5Tget_size(stored.get());
    const auto type = kind == H5T_FLOAT ? pixel_type('f', bytes <= 4 ? 4 : 8)
                      : kind == H5T_INTEGER
                          ? pixel_type(H5Tget_sign(stored.get()) == H5T_SGN_NONE ? 'u' : 'i', bytes)
                          : std::nullopt;
    if (!type) reject("does not hold integers or real numbers");
    type_ = *type;
  }

  /// A chunk that spans several frames would otherwise be unpacked again for each of them.
  void fit_cache(hid_t file) {
    std::vector<hsize_t> chunk(sizes_.size(), 1);
    H5Pget_chunk(layout_.get(), static_cast<int>(chunk.size()), chunk.data());
    double depth = 1;
    for (const hsize_t size : std::span(chunk).first(chunk.size() - 2)) depth *= size;
    if (depth == 1) return;
    const double bytes =
        depth * (shape.rows + chunk.end()[-2]) * (shape.columns + chunk.back()) * size_of(type_);
    const Hdf5Id access(H5Pcreate(H5P_DATASET_ACCESS));
    constexpr std::size_t prime_slots = 100'003;
    H5Pset_chunk_cache(access.get(), prime_slots,
                       static_cast<std::size_t>(std::min<double>(bytes, largest_chunk_cache)), 1.0);
    dataset_ = Hdf5Id();  // An open dataset keeps the cache that it has.
    dataset_ = Hdf5Id(H5Dopen2(file, path_.c_str(), access.get()));
  }

  void check_filters() const {
    for (int at = 0; at < H5Pget_nfilters(layout_.get()); ++at) {
      const H5Z_filter_t filter =
          H5Pget_filter2(layout_.get(), at, nullptr, nullptr, nullptr, 0, nullptr, nullptr);
      if (H5Zfilter_avail(filter) > 0) continue;
      // A program's own plugin stays, since the program may write with it too.
      if (filter == bitshuffle_filter && register_bitshuffle()) continue;
      reject("needs the plugin for HDF5's filter " + std::to_string(filter) +
             ": install it, or name its folder in HDF5_PLUGIN_PATH");
    }
  }

  std::string file_name_;
  std::string path_;
  Hdf5Id dataset_;
  Hdf5Id layout_;
  std::vector<hsize_t> sizes_;
  std::optional<Hdf5Presence> presence_;
  PixelType type_ = PixelType::uint8;
};

/// The pixel masks of one dataset of frames. Each is for all the frames, or has a layer for each.
class PixelMasks {
 public:
  PixelMasks(hid_t file, const std::string& file_name, const std::string& dataset, Shape shape) {
    keeping_problems([&] {
      for (const std::string& path : find_pixel_masks(file, file_name, dataset, shape)) {
        masks_.emplace_back(file, file_name, path);
      }
    });
    if (!marks_.problem.empty()) return;
    vary_ = std::ranges::any_of(masks_, [](const Hdf5Stack& mask) { return mask.frames != 1; });
    if (!vary_) keeping_problems([&] { read(0); });
  }

  const Marks& for_frame(std::size_t index) {
    if (vary_) {
      marks_ = {};
      keeping_problems([&] { read(index); });
    }
    return marks_;
  }

 private:
  template <typename Action>
  void keeping_problems(const Action& action) {
    try {
      action();
    } catch (const Error& error) {
      marks_.problem = std::string(error.what()) + "; --keep-marked does without the pixel mask";
    }
  }

  void read(std::size_t index) {
    std::vector<bool> masked;
    Frame layer;
    for (const Hdf5Stack& mask : masks_) {
      if (mask.frames != 1 && index >= mask.frames) mask.reject("has no layer for this frame");
      mask.read(mask.frames == 1 ? 0 : index, layer, /*must_be_written=*/false);
      masked.resize(layer.shape().pixels());
      add_rejected(layer, masked);
    }
    for (std::uint32_t pixel = 0; pixel < masked.size(); ++pixel) {
      if (!masked[pixel]) continue;
      if (pixel == 0 || !masked[pixel - 1]) marks_.masked.push_back({pixel, 0});
      ++marks_.masked.back().count;
    }
  }

  /// In NeXus the low 16 bits reject a pixel, and the others only describe it.
  static void add_rejected(const Frame& mask, std::vector<bool>& masked) {
    const std::size_t width = size_of(mask.type());
    const auto bytes = mask.view().bytes();
    const auto floats =
        mask.type() >= PixelType::float32 ? mask.view().to_floats() : std::vector<float>();
    for (std::size_t pixel = 0; pixel < masked.size(); ++pixel) {
      const std::byte* const low = &bytes[pixel * width];
      if (floats.empty() ? (low[0] | low[width > 1 ? 1 : 0]) != std::byte{0} : floats[pixel] != 0) {
        masked[pixel] = true;
      }
    }
  }

  std::deque<Hdf5Stack> masks_;
  bool vary_ = false;
  Marks marks_;
};

/// Keeps only one of its datasets open, since a master file may link to thousands of files.
class Hdf5Reader : public FrameReader {
 public:
  Hdf5Reader(std::string path, const std::string& dataset) : name_(std::move(path)) {
    const Hdf5Access access;
    const Hdf5Id options(H5Pcreate(H5P_FILE_ACCESS));
    // A lock would fail on some cluster file systems, and keep the detector from writing.
    H5Pset_file_locking(options.get(), false, true);
    file_ = Hdf5Id(H5Fopen(name_.c_str(), H5F_ACC_RDONLY, options.get()));
    if (!file_.is_valid()) science::reject_file(name_, "cannot be opened as HDF5: " + hdf5_error());
    for (std::string& found : find_frame_datasets(file_.get(), name_, dataset)) {
      Part part{.path = std::move(found), .first = size_};
      try {
        const Hdf5Stack stack(file_.get(), name_, part.path);
        if (stack.frames == 0) continue;
        part.shape = stack.shape;
        size_ += stack.frames;
      } catch (const Error&) {
        part.failure = std::current_exception();
        size_ += 1;
      }
      parts_.push_back(std::move(part));
    }
  }

  [[nodiscard]] std::size_t size() const override { return size_; }
  [[nodiscard]] Shape shape(std::size_t index) const override { return part_with(index).shape; }

  void read(std::size_t index, Frame& target) const override {
    const Part& part = part_with(index);
    const Hdf5Access access;
    if (open_part_ != &part) {
      open_part_ = nullptr;
      open_.emplace(file_.get(), name_, part.path);
      open_part_ = &part;
    }
    open_->read(index - part.first, target);
    if (!masks_ || masks_shape_ != part.shape) {
      masks_.emplace(file_.get(), name_, part.path, part.shape);
      masks_shape_ = part.shape;
    }
    target.marks = masks_->for_frame(index);
  }

 private:
  struct Part {
    std::string path;
    std::size_t first;
    Shape shape = {};
    std::exception_ptr failure = {};
  };

  [[nodiscard]] const Part& part_with(std::size_t index) const {
    const Part& part = std::ranges::upper_bound(parts_, index, {}, &Part::first)[-1];
    if (part.failure) std::rethrow_exception(part.failure);
    return part;
  }

  std::string name_;
  Hdf5Id file_;
  std::vector<Part> parts_;
  std::size_t size_ = 0;
  mutable const Part* open_part_ = nullptr;
  mutable std::optional<Hdf5Stack> open_;
  mutable std::optional<PixelMasks> masks_;  // The parts lie in one group, and so share them.
  mutable Shape masks_shape_;
};

}  // namespace

std::unique_ptr<FrameReader> open_hdf5(const std::string& path, const std::string& dataset) {
  return std::make_unique<Hdf5Reader>(path, dataset);
}

}  // namespace surefoot::diffraction
