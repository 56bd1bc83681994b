// Finds the frames in an HDF5 file, and their masks: by NeXus's conventions, by DECTRIS's, or as
// its only images.
#include <algorithm>
#include <cstring>

#include "common/files.hpp"
#include "common/suggest.hpp"
#include "hdf5.hpp"

namespace surefoot::diffraction {
namespace {

constexpr std::size_t most_links = 100'000;

/// The number of axes of a dataset of numbers, or else 0.
std::size_t numeric_rank(hid_t file, const std::string& path) {
  const Hdf5Id dataset(H5Dopen2(file, path.c_str(), H5P_DEFAULT));
  if (!dataset.is_valid()) return 0;
  const H5T_class_t kind = H5Tget_class(Hdf5Id(H5Dget_type(dataset.get())).get());
  const bool is_number = kind == H5T_INTEGER || kind == H5T_FLOAT || kind == H5T_ENUM;
  return is_number ? hdf5_sizes(dataset.get()).size() : 0;
}

/// Whether it is a link to something that cannot be opened, such as a lost file.
bool leads_nowhere(hid_t file, const std::string& path) {
  return H5Lexists(file, path.c_str(), H5P_DEFAULT) > 0 &&
         !Hdf5Id(H5Oopen(file, path.c_str(), H5P_DEFAULT)).is_valid();
}

/// Empty unless the attribute is one short string.
std::string text_attribute(hid_t file, const std::string& path, const char* name) {
  const Hdf5Id attribute(H5Aopen_by_name(file, path.c_str(), name, H5P_DEFAULT, H5P_DEFAULT));
  if (!attribute.is_valid()) return {};
  const Hdf5Id type(H5Aget_type(attribute.get()));
  const Hdf5Id space(H5Aget_space(attribute.get()));
  if (H5Tget_class(type.get()) != H5T_STRING || H5Sget_simple_extent_npoints(space.get()) != 1) {
    return {};
  }
  if (H5Tis_variable_str(type.get()) > 0) {
    char* stored = nullptr;
    if (H5Aread(attribute.get(), type.get(), &stored) < 0 || stored == nullptr) return {};
    std::string text = stored;
    H5free_memory(stored);
    return text;
  }
  if (H5Tget_size(type.get()) > 4096) return {};
  std::string text(H5Tget_size(type.get()), '\0');
  if (H5Aread(attribute.get(), type.get(), text.data()) < 0) return {};
  return text.substr(0, text.find('\0'));
}

std::string child_path(const std::string& group, const std::string& name) {
  if (name.starts_with('/')) return name;
  return group + (group.ends_with('/') ? "" : "/") + name;
}

herr_t keep_link(hid_t /*group*/, const char* name, const H5L_info_t* link, void* kept) {
  auto& names = *static_cast<std::vector<std::string>*>(kept);
  if (link->type != H5L_TYPE_SOFT) names.emplace_back(name);
  return names.size() < most_links ? 0 : 1;
}

/// Those of an NXdata group, or of the group that it leads to by default.
std::vector<std::string> datasets_of_group(hid_t file, std::string group) {
  for (int depth = 0; depth < 8; ++depth) {
    const std::string next = text_attribute(file, group, "default");
    if (next.empty()) break;
    group = child_path(group, next);
  }
  for (const std::string& name : {text_attribute(file, group, "signal"), std::string("data")}) {
    const std::string path = child_path(group, name);
    // Frames that are lost must be reported, or a mask or a flat might be taken for them.
    if (!name.empty() && (numeric_rank(file, path) >= 2 || leads_nowhere(file, path)))
      return {path};
  }
  // An Eiger's master file links to data_000001, data_000002 and so on.
  std::vector<std::string> names;
  H5Literate_by_name(file, group.c_str(), H5_INDEX_NAME, H5_ITER_INC, nullptr, keep_link, &names,
                     H5P_DEFAULT);
  std::erase_if(names, [](const std::string& name) {
    return name.size() != 11 || !name.starts_with("data_") ||
           name.find_first_not_of("0123456789", 5) != std::string::npos;
  });
  for (std::string& name : names) name = child_path(group, name);
  return names;
}

std::vector<std::string> all_images(hid_t file) {
  std::vector<std::string> paths;
  H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, keep_link, &paths);
  for (std::string& path : paths) path.insert(0, "/");
  std::erase_if(paths, [&](const std::string& path) { return numeric_rank(file, path) < 2; });
  return paths;
}

std::string listing(const std::vector<std::string>& paths) {
  if (paths.empty()) return "it has no dataset of numbers with 2 axes or more";
  constexpr std::size_t most_shown = 8;
  std::string text = "add ::PATH to its name to choose among ";
  for (std::size_t at = 0; at < std::min(paths.size(), most_shown); ++at) {
    text += (at > 0 ? ", " : "") + paths[at].substr(0, 200);
  }
  return paths.size() > most_shown ? text + " and others" : text;
}

herr_t keep_any_link(hid_t /*group*/, const char* name, const H5L_info_t* /*link*/, void* kept) {
  auto& names = *static_cast<std::vector<std::string>*>(kept);
  names.emplace_back(name);
  return names.size() < most_links ? 0 : 1;
}

/// Looks for pixel masks. What cannot be read might hide one, so unlike the search for frames it
/// never takes a failure for an absence.
class MaskSearch {
 public:
  MaskSearch(hid_t file, const std::string& file_name, Shape shape)
      : file_(file), file_name_(file_name), shape_(shape) {}

  struct Masks {
    std::vector<std::string> fitting;
    std::vector<std::string> misfits;  // Not of the frames' shape.
  };

  /// A detector's pixel_mask, pixel_mask_2 and so on, or an Eiger's.
  [[nodiscard]] Masks masks_in(const std::string& group) const {
    Masks masks;
    for (const std::string& name : member_names(group)) {
      const std::string path = child_path(group, name);
      if (name == "detectorSpecific") {
        const auto inner = member_names(path);
        if (std::ranges::count(inner, "pixel_mask") > 0) add_mask(path + "/pixel_mask", masks);
      } else if (name.ends_with("pixel_mask") || name.starts_with("pixel_mask_")) {
        add_mask(path, masks);
      }
    }
    return masks;
  }

  /// For the masks of the detector that took the frames.
  [[nodiscard]] std::vector<std::string> accept(Masks masks) const {
    if (masks.fitting.empty() && !masks.misfits.empty()) {
      science::reject_file(file_name_, "the pixel mask " + masks.misfits[0].substr(0, 200) +
                                           " does not have the frames' shape, " +
                                           to_string(shape_));
    }
    return std::move(masks.fitting);
  }

  /// The groups in an entry and in its instrument that may describe a detector.
  [[nodiscard]] std::vector<std::string> detector_groups(const std::string& entry) const {
    std::vector<std::string> groups;
    for (const std::string& name : member_names(entry)) {
      const std::string part = child_path(entry, name);
      const std::string kind = nexus_class(part);
      if (kind == "NXdetector") groups.push_back(part);
      if (name != "instrument" && kind != "NXinstrument") continue;
      for (const std::string& member : member_names(part)) {
        const std::string path = child_path(part, member);
        if (member.find("detector") != std::string::npos || !is_lost_link(path)) {
          groups.push_back(path);
        }
      }
    }
    return groups;
  }

 private:
  [[noreturn]] void reject(const std::string& path, const std::string& cause) const {
    science::reject_file(file_name_,
                         "damaged where a pixel mask may be: " + path.substr(0, 200) + " " + cause);
  }

  [[nodiscard]] Hdf5Id open(const std::string& path) const {
    Hdf5Id object(H5Oopen(file_, path.c_str(), H5P_DEFAULT));
    if (!object.is_valid()) reject(path, "cannot be opened: " + hdf5_error());
    return object;
  }

  /// Sound files have such links, to the data of instruments that were not copied with them.
  [[nodiscard]] bool is_lost_link(const std::string& path) const {
    H5L_info_t link{};
    return H5Lget_info(file_, path.c_str(), &link, H5P_DEFAULT) >= 0 &&
           link.type != H5L_TYPE_HARD && leads_nowhere(file_, path);
  }

  [[nodiscard]] std::string nexus_class(const std::string& path) const {
    if (is_lost_link(path)) return {};
    const Hdf5Id object = open(path);
    if (H5Iget_type(object.get()) != H5I_GROUP) return {};
    const htri_t exists = H5Aexists(object.get(), "NX_class");
    if (exists < 0) reject(path, "has attributes that cannot be read: " + hdf5_error());
    return exists > 0 ? text_attribute(file_, path, "NX_class") : std::string();
  }

  /// Empty for anything but a group.
  [[nodiscard]] std::vector<std::string> member_names(const std::string& path) const {
    const Hdf5Id group = open(path);
    std::vector<std::string> names;
    if (H5Iget_type(group.get()) != H5I_GROUP) return names;
    const herr_t end =
        H5Literate(group.get(), H5_INDEX_NAME, H5_ITER_INC, nullptr, keep_any_link, &names);
    if (end < 0) reject(path, "cannot be listed: " + hdf5_error());
    return names;
  }

  void add_mask(const std::string& path, Masks& masks) const {
    const Hdf5Id mask = open(path);
    if (H5Iget_type(mask.get()) != H5I_DATASET) {
      if (H5Iget_type(mask.get()) != H5I_GROUP) reject(path, "is not a dataset");
      return;
    }
    const auto sizes = hdf5_sizes(mask.get());
    // Flags such as pixel_mask_applied, and the blanks that writers leave for no mask.
    if (sizes.size() < 2 || sizes.end()[-2] * sizes.back() <= 1) return;
    const bool fits = Shape{sizes.end()[-2], sizes.back()} == shape_;
    (fits ? masks.fitting : masks.misfits).push_back(path);
  }

  hid_t file_;
  const std::string& file_name_;
  Shape shape_;
};

bool are_one_dataset(hid_t file, const std::string& first, const std::string& second) {
  // While both are open, links to another file lead to one opening of it.
  const Hdf5Id one(H5Dopen2(file, first.c_str(), H5P_DEFAULT));
  const Hdf5Id other(H5Dopen2(file, second.c_str(), H5P_DEFAULT));
  H5O_info_t a{};
  H5O_info_t b{};
#if H5_VERSION_GE(1, 12, 0)
  return H5Oget_info(one.get(), &a, H5O_INFO_BASIC) >= 0 &&
         H5Oget_info(other.get(), &b, H5O_INFO_BASIC) >= 0 && a.fileno == b.fileno &&
         std::memcmp(&a.token, &b.token, sizeof a.token) == 0;
#else
  return H5Oget_info2(one.get(), &a, H5O_INFO_BASIC) >= 0 &&
         H5Oget_info2(other.get(), &b, H5O_INFO_BASIC) >= 0 && a.fileno == b.fileno &&
         a.addr == b.addr;
#endif
}

}  // namespace

std::vector<std::string> find_pixel_masks(hid_t file, const std::string& file_name,
                                          const std::string& dataset, Shape shape) {
  const std::string path = child_path("/", dataset);
  const std::string parent = path.substr(0, path.rfind('/') + 1);
  const MaskSearch search(file, file_name, shape);
  if (auto beside = search.masks_in(parent); !beside.fitting.empty()) return beside.fitting;

  std::vector<std::vector<std::string>> unclaimed;  // Of detectors that name no frames.
  std::vector<std::vector<std::string>> others;
  MaskSearch::Masks unclaimed_misfits;
  for (const std::string& group : search.detector_groups(path.substr(0, path.find('/', 1)))) {
    auto masks = search.masks_in(group);
    const std::string data = child_path(group, "data");
    const std::string name = group.substr(group.rfind('/'));
    const bool has_frames = numeric_rank(file, data) >= 2;
    if ((has_frames && are_one_dataset(file, data, path)) || parent.ends_with(name + "/") ||
        path.ends_with(name)) {
      return search.accept(std::move(masks));
    }
    if (has_frames || !masks.fitting.empty()) {
      (has_frames ? others : unclaimed).push_back(std::move(masks.fitting));
    } else if (!masks.misfits.empty() && parent.ends_with("/data/")) {
      unclaimed_misfits = std::move(masks);
    }
  }
  if (unclaimed.size() > 1) {
    science::reject_file(
        file_name, "several detectors have a pixel mask that may be for " + path.substr(0, 200));
  }
  if (!unclaimed.empty()) return unclaimed[0];
  return others.size() == 1 ? others[0] : search.accept(std::move(unclaimed_misfits));
}

std::vector<std::string> find_frame_datasets(hid_t file, const std::string& file_name,
                                             const std::string& named) {
  if (!named.empty()) {
    if (numeric_rank(file, named) >= 2 || leads_nowhere(file, named)) return {named};
    if (auto paths = datasets_of_group(file, named); !paths.empty()) return paths;
    science::reject_file(file_name, "there are no frames at " + science::in_quotes(named) + "; " +
                                        listing(all_images(file)));
  }
  for (const char* group : {"/", "/entry/data", "/entry/instrument/detector"}) {
    if (auto paths = datasets_of_group(file, group); !paths.empty()) return paths;
  }
  auto paths = all_images(file);
  if (paths.size() == 1) return paths;
  science::reject_file(
      file_name,
      (paths.empty() ? "" : "it has several datasets that may be frames; ") + listing(paths));
}

}  // namespace surefoot::diffraction
