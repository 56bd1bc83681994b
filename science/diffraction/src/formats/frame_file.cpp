#include <filesystem>

#include "common/npy.hpp"
#include "reader.hpp"
#include "support/text.hpp"

namespace surefoot::diffraction {
namespace {

using namespace std::string_view_literals;

/// HDF5's signature may follow a user block, whose size is a power of two.
bool has_hdf5_signature(const science::InputFile& file) {
  for (std::uint64_t at = 0; at < file.size(); at = std::max<std::uint64_t>(512, 2 * at)) {
    if (file.read_some(at, 8) == "\x89HDF\r\n\x1a\n") return true;
  }
  return false;
}

std::unique_ptr<FrameReader> open_by_contents(const std::string& path, const std::string& dataset) {
  auto file = std::make_unique<const science::InputFile>(path);
  OpenFile contents = unpacked(*file);
  const bool was_packed = contents != nullptr;
  if (was_packed) file = std::move(contents);
  const std::string start = file->read_some(0, 4096);
  const auto starts_with = [&](auto... marks) { return (start.starts_with(marks) || ...); };
  if (start.empty()) science::reject_file(path, "the file is empty");
  if (dataset.empty()) {
    if (science::is_npy(start)) return open_npy(std::move(file));
    if (starts_with("II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv)) return open_tiff(std::move(file));
    if (lower_case(start.substr(0, 6)) == "###cbf") return open_cbf(std::move(file));
    if (starts_with("M\0\0\0A\0\0\0S\0\0\0K"sv)) return open_fit2d_mask(std::move(file));
  }
  if (has_hdf5_signature(*file)) {
    if (was_packed) science::reject_file(path, "an HDF5 file must be unpacked first");
    return open_hdf5_guarded(path, dataset);
  }
  if (!dataset.empty()) science::reject_file(path, "only an HDF5 file has datasets to name");
  if (trimmed(start).starts_with('{')) return open_edf(std::move(file));
  if (starts_with("\x1f\x8b", "BZh", "\xfd\x37zXZ", "PK\3\4")) {
    science::reject_file(
        path, "it is an archive, or packed other than once by gzip or bzip2; unpack it first");
  }
  science::reject_file(path, "not a TIFF, HDF5, EDF, CBF, .npy or Fit2D mask file");
}

}  // namespace

FrameFile::FrameFile(const std::string& name) : name_(name) {
  const std::size_t mark = name.rfind("::");
  std::error_code ignored;
  if (mark == std::string::npos || std::filesystem::exists(name, ignored)) {
    reader_ = open_by_contents(name, "");
  } else {
    reader_ = open_by_contents(name.substr(0, mark), name.substr(mark + 2));
  }
  if (size() == 0) science::reject_file(name, "it holds no frames");
}

std::size_t FrameFile::size() const {
  return reader_->size();
}

void FrameFile::check_index(std::size_t index) const {
  if (index < size()) return;
  science::reject_file(name_, "it has " + std::to_string(size()) + " frames, so none is number " +
                                  std::to_string(index));
}

Shape FrameFile::shape(std::size_t index) const {
  check_index(index);
  return reader_->shape(index);
}

void FrameFile::read(std::size_t index, Frame& target) const {
  check_index(index);
  reader_->read(index, target);
}

Frame read_frame(const std::string& name) {
  const FrameFile file(name);
  if (file.size() > 1) {
    science::reject_file(
        name, "it holds " + std::to_string(file.size()) + " frames, where one is expected");
  }
  Frame frame;
  file.read(0, frame);
  return frame;
}

}  // namespace surefoot::diffraction
