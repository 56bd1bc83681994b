#include "common/hdf5/hdf5.hpp"

#include <algorithm>

namespace surefoot::science {

std::recursive_mutex& hdf5_mutex() {
  static std::recursive_mutex mutex;
  return mutex;
}

Hdf5Access::Hdf5Access() : lock_(hdf5_mutex()) {
  H5Eget_auto2(H5E_DEFAULT, &printer_, &printer_data_);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Hdf5Access::~Hdf5Access() {
  // Errors left on the stack of a thread that ends would keep the library from closing.
  H5Eclear2(H5E_DEFAULT);
  H5Eset_auto2(H5E_DEFAULT, printer_, printer_data_);
}

std::string hdf5_error() {
  std::string cause;
  const auto keep_first = [](unsigned /*depth*/, const H5E_error2_t* error, void* kept) -> herr_t {
    auto& text = *static_cast<std::string*>(kept);
    if (text.empty() && error->desc != nullptr) text = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &cause);
  // A failed system call is described at great length, with its reason somewhere within.
  constexpr std::string_view reason = "error message = '";
  if (const std::size_t at = cause.find(reason); at != std::string::npos) {
    cause.erase(0, at + reason.size());
    cause = cause.substr(0, cause.find('\''));
  }
  return cause.empty() ? "libhdf5 gives no reason" : cause.substr(0, 300);
}

std::vector<hsize_t> hdf5_sizes(hid_t dataset) {
  const Hdf5Id space(H5Dget_space(dataset));
  std::vector<hsize_t> sizes(std::max(0, H5Sget_simple_extent_ndims(space.get())));
  H5Sget_simple_extent_dims(space.get(), sizes.data(), nullptr);
  return sizes;
}

}  // namespace surefoot::science
