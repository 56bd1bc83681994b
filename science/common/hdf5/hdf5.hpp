// The little of libhdf5's C interface that needs wrapping.
#pragma once

#include <hdf5.h>

#include <mutex>
#include <string>
#include <utility>
#include <vector>

namespace surefoot::science {

/// The one symbol that the science libraries share, so that they take the same lock.
[[gnu::visibility("default")]] std::recursive_mutex& hdf5_mutex();

/// Hold one around every use of libhdf5, which may not be built for threads. Meanwhile the library
/// prints no errors. They nest.
class Hdf5Access {
 public:
  Hdf5Access();
  Hdf5Access(const Hdf5Access&) = delete;
  Hdf5Access& operator=(const Hdf5Access&) = delete;
  ~Hdf5Access();

 private:
  std::scoped_lock<std::recursive_mutex> lock_;
  H5E_auto2_t printer_ = nullptr;
  void* printer_data_ = nullptr;
};

/// Owns any kind of identifier, or the negative number that a failed call gave.
class Hdf5Id {
 public:
  explicit Hdf5Id(hid_t id = H5I_INVALID_HID) : id_(id) {}
  Hdf5Id(Hdf5Id&& other) noexcept : id_(other.release()) {}
  Hdf5Id& operator=(Hdf5Id&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Hdf5Id() {
    if (!is_valid()) return;
    const Hdf5Access access;
    H5Idec_ref(id_);
  }

  [[nodiscard]] bool is_valid() const { return id_ >= 0; }
  [[nodiscard]] hid_t get() const { return id_; }
  hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

 private:
  hid_t id_;
};

/// The root cause of the last call's failure.
[[nodiscard]] std::string hdf5_error();

/// The sizes of a dataset's axes.
[[nodiscard]] std::vector<hsize_t> hdf5_sizes(hid_t dataset);

}  // namespace surefoot::science
