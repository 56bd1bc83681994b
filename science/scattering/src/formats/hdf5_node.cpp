#include "formats/hdf5_node.hpp"

#include <algorithm>

#include "common/files.hpp"
#include "formats/data_set.hpp"
#include "support/text.hpp"

namespace surefoot::scattering {
namespace {

using science::Hdf5Id;

constexpr std::size_t most_hdf5_links = 1'000'000;
constexpr hssize_t most_hdf5_strings = 64;
constexpr std::size_t longest_hdf5_string = 65536;

/// `read(type, target)` fills the target with the strings of an attribute or dataset.
template <typename Read>
std::vector<std::string> read_strings(const Hdf5Id& stored, const Hdf5Id& space, const Read& read) {
  const hssize_t count = H5Sget_simple_extent_npoints(space.get());
  const std::size_t size = H5Tget_size(stored.get());
  if (H5Tget_class(stored.get()) != H5T_STRING || count < 1 || count > most_hdf5_strings ||
      size > longest_hdf5_string) {
    return {};
  }
  const Hdf5Id type(H5Tcopy(stored.get()));
  std::vector<std::string> strings;
  if (H5Tis_variable_str(type.get()) > 0) {
    std::vector<char*> pointers(count);
    if (read(type.get(), static_cast<void*>(pointers.data())) < 0) return {};
    for (char* pointer : pointers) {
      strings.emplace_back(trimmed(pointer != nullptr ? pointer : ""));
      H5free_memory(pointer);
    }
    return strings;
  }
  std::string bytes(count * size, '\0');
  if (read(type.get(), bytes.data()) < 0) return {};
  for (std::size_t at = 0; at < bytes.size(); at += size) {
    const std::string_view padded = std::string_view(bytes).substr(at, size);
    strings.emplace_back(trimmed(padded.substr(0, padded.find('\0'))));
  }
  return strings;
}

}  // namespace

bool is_hdf5(std::string_view start) {
  // The signature may follow a block of the user's.
  return std::ranges::any_of(std::array{0U, 512U, 1024U, 2048U}, [&](std::size_t at) {
    return at < start.size() && start.substr(at).starts_with("\x89HDF\r\n\x1A\n");
  });
}

Hdf5Node Hdf5Node::open(const std::string& name, std::string_view image) {
  const Hdf5Id options(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_file_locking(options.get(), false, true);
  if (!image.empty()) {
    H5Pset_fapl_core(options.get(), 1 << 16, false);
    H5Pset_file_image(options.get(), const_cast<char*>(image.data()), image.size());
  }
  // An image's name must not be that of a file.
  const Hdf5Id file(
      H5Fopen(image.empty() ? name.c_str() : "/dev/null/image", H5F_ACC_RDONLY, options.get()));
  if (!file.is_valid()) science::reject_file(name, "damaged HDF5: " + science::hdf5_error());
  return {name, "", Hdf5Id(H5Gopen2(file.get(), "/", H5P_DEFAULT))};
}

void Hdf5Node::reject(const std::string& cause) const {
  science::reject_file(*file_, path_.empty() ? cause : path_ + ": " + cause);
}

std::optional<Hdf5Node> Hdf5Node::child(const std::string& path) const {
  if (path.empty()) return std::nullopt;
  bool leaves_file = false;
  const Hdf5Id options(H5Pcreate(H5P_LINK_ACCESS));
  const auto refuse = [](const char*, const char*, const char*, const char*, unsigned*, hid_t,
                         void* flag) -> herr_t {
    *static_cast<bool*>(flag) = true;
    return -1;
  };
  H5Pset_elink_cb(options.get(), refuse, &leaves_file);
  Hdf5Id id(H5Oopen(id_.get(), path.c_str(), options.get()));
  if (leaves_file) reject(path + " is a link to another file, which is not followed");
  if (id.is_valid()) return Hdf5Node(*file_, path_ + "/" + path, std::move(id));
  if (const std::string cause = science::hdf5_error();
      H5Lexists(id_.get(), path.c_str(), options.get()) > 0) {
    reject(path + " cannot be opened: " + cause);
  }
  return std::nullopt;
}

std::optional<Hdf5Node> Hdf5Node::dataset(const std::string& path) const {
  auto node = child(path);
  return node && H5Iget_type(node->id_.get()) == H5I_DATASET ? std::move(node) : std::nullopt;
}

std::vector<std::string> Hdf5Node::groups() const {
  struct Visit {
    std::vector<std::string> paths;
    std::size_t links = 0;
  } visit;
  const auto note = [](hid_t root, const char* path, const H5L_info_t* link, void* data) -> herr_t {
    auto& found = *static_cast<Visit*>(data);
    if (++found.links > most_hdf5_links) return 1;
    if (link->type == H5L_TYPE_HARD && Hdf5Id(H5Gopen2(root, path, H5P_DEFAULT)).is_valid())
      found.paths.emplace_back(path);
    return 0;
  };
  const herr_t status = H5Lvisit(id_.get(), H5_INDEX_NAME, H5_ITER_INC, note, &visit);
  if (status < 0) reject("damaged HDF5: " + science::hdf5_error());
  if (status > 0) reject("it has over a million groups and datasets");
  return std::move(visit.paths);
}

std::vector<std::string> Hdf5Node::texts(const char* attribute) const {
  if (H5Aexists(id_.get(), attribute) <= 0) return {};
  const Hdf5Id id(H5Aopen(id_.get(), attribute, H5P_DEFAULT));
  return read_strings(Hdf5Id(H5Aget_type(id.get())), Hdf5Id(H5Aget_space(id.get())),
                      [&](hid_t type, void* target) { return H5Aread(id.get(), type, target); });
}

std::string Hdf5Node::text(const char* attribute) const {
  const std::vector<std::string> all = texts(attribute);
  return all.empty() ? "" : all[0];
}

void Hdf5Node::check_storage() const {
  const Hdf5Id creation(H5Dget_create_plist(id_.get()));
  if (H5Pget_layout(creation.get()) == H5D_VIRTUAL || H5Pget_external_count(creation.get()) > 0)
    reject("its values are in other files, which are not read");
}

std::string Hdf5Node::contents() const {
  check_storage();
  const auto all =
      read_strings(Hdf5Id(H5Dget_type(id_.get())), Hdf5Id(H5Dget_space(id_.get())),
                   [&](hid_t type, void* target) {
                     return H5Dread(id_.get(), type, H5S_ALL, H5S_ALL, H5P_DEFAULT, target);
                   });
  return all.size() == 1 ? all[0] : "";
}

std::vector<double> Hdf5Node::numbers(std::size_t leading, hsize_t index) const {
  check_storage();
  Shape counts = shape();
  if (std::ranges::count(counts, 0) > 0) return {};
  Shape start(counts.size());
  for (std::size_t axis = leading; axis-- > 0;) {
    start[axis] = index % counts[axis];
    index /= std::exchange(counts[axis], 1);
  }
  hsize_t total = 1;
  for (const hsize_t count : counts) {
    if (count > most_data_points / total) reject("it has over 2^24 values");
    total *= count;
  }
  const Hdf5Id source(H5Dget_space(id_.get()));
  const Hdf5Id target(
      counts.empty() ? H5Screate(H5S_SCALAR)
                     : H5Screate_simple(static_cast<int>(counts.size()), counts.data(), nullptr));
  std::vector<double> values(total);
  if ((!counts.empty() && H5Sselect_hyperslab(source.get(), H5S_SELECT_SET, start.data(), nullptr,
                                              counts.data(), nullptr) < 0) ||
      H5Dread(id_.get(), H5T_NATIVE_DOUBLE, target.get(), source.get(), H5P_DEFAULT,
              values.data()) < 0) {
    reject("it cannot be read as numbers: " + science::hdf5_error());
  }
  return values;
}

}  // namespace surefoot::scattering
