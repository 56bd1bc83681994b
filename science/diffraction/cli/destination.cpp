#include "destination.hpp"

#include <algorithm>
#include <set>

#include "common/program.hpp"
#include "platform/file_identity.hpp"
#include "support/text.hpp"

namespace surefoot::diffraction::cli {
namespace {

bool is_among(const std::string& word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

/// Without the "::dataset" that it may end in.
std::filesystem::path file_part(const std::string& name) {
  std::error_code ignored;
  return std::filesystem::exists(name, ignored) ? name : name.substr(0, name.rfind("::"));
}

/// With leading zeros, so that names sort in order.
std::string padded_number(std::size_t number, std::size_t count) {
  const std::string digits = std::to_string(number);
  const std::size_t width = std::max<std::size_t>(4, std::to_string(count - 1).size());
  return std::string(width - digits.size(), '0') + digits;
}

/// "scan" for both scan.edf and scan.edf.gz.
std::string stem_of(const std::string& name) {
  const std::filesystem::path path = file_part(name);
  return is_among(extension_of(path), {".gz", ".bz2"}) ? path.stem().stem() : path.stem();
}

std::string text_stem(const Origin& origin) {
  std::string stem = stem_of(origin.file);
  if (origin.frames_in_file == 1) return stem;
  return stem + "_" + padded_number(origin.index, origin.frames_in_file);
}

/// Whether two frames could get one name. It takes memory for each file, not for each frame.
bool stems_collide(const Series& series) {
  std::set<std::string> singles;
  std::set<std::string> stacks;
  for (const Series::File& file : series.files()) {
    if (!(file.frames == 1 ? singles : stacks).insert(stem_of(file.name)).second) return true;
  }
  return std::ranges::any_of(singles, [&](const std::string& stem) {
    return stem.find('_') != std::string::npos && stacks.contains(stem.substr(0, stem.rfind('_')));
  });
}

/// Tells the inputs by their inodes, under whatever name.
class OutputCheck {
 public:
  explicit OutputCheck(const Request& request) : overwrite_{request.force} {
    for (const std::string& name : request.frames) add_input(name);
    for (const auto& name : {{request.poni}, request.mask, request.dark, request.flat}) {
      if (name) add_input(*name);
    }
  }

  void operator()(const std::filesystem::path& path) const {
    if (const auto id = os::file_identity(path); id && inputs_.contains(*id)) {
      science::reject_file(path, "it is one of the inputs, which are never replaced");
    }
    science::check_output(path, overwrite_);
  }

 private:
  void add_input(const std::string& name) {
    if (const auto id = os::file_identity(file_part(name))) inputs_.insert(*id);
  }

  science::Overwrite overwrite_;
  std::set<os::FileIdentity> inputs_;
};

}  // namespace

std::string extension_of(const std::filesystem::path& path) {
  return lower_case(path.extension().native());
}

Destination::Destination(const Request& request, const Series& series)
    : series_(series), path_(request.output.value_or("")), overwrite_{request.force} {
  const OutputCheck check(request);
  if (request.plot) check(*request.plot);
  const std::string frames = std::to_string(series.size()) + " frames";
  if (!request.output || path_ == "-") {
    if (series.size() == 1) return;
    throw Error(Fault::caller, "there are " + frames + ": give -o with a .h5 file or a folder");
  }
  if (path_.empty()) throw Error(Fault::caller, "-o has an empty name");
  std::error_code ignored;
  const auto resolved = [&](const std::filesystem::path& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path), ignored);
  };
  if (request.plot && resolved(*request.plot) == resolved(path_)) {
    science::reject_file(path_, "it is named for both the results and the plot");
  }

  const bool is_folder = std::filesystem::is_directory(path_, ignored);
  const std::string extension = is_folder ? "" : extension_of(path_);
  if (is_among(extension, {".h5", ".hdf5", ".hdf", ".nxs", ".nx", ".nx5", ".nexus"})) {
    kind_ = Kind::nexus_file;
  } else if (series.size() == 1 && !is_folder && path_.has_filename()) {
    kind_ = Kind::text_file;
  } else if (is_among(extension, {".dat", ".txt", ".xy", ".xye", ".csv", ".chi"}) ||
             (!is_folder && std::filesystem::exists(path_, ignored))) {
    science::reject_file(path_,
                         "one text file cannot hold " + frames + ": name a .h5 file or a folder");
  } else {
    kind_ = Kind::folder;
  }
  if (kind_ != Kind::folder) {
    check(path_);
    return;
  }
  numbers_files_ = stems_collide(series);
  for (std::size_t frame = 0; is_folder && frame < series.size(); ++frame) check(text_path(frame));
}

std::filesystem::path Destination::text_path(std::size_t frame) const {
  if (kind_ == Kind::text_file) return path_;
  const std::string number = numbers_files_ ? padded_number(frame, series_.size()) + "_" : "";
  return path_ / (number + text_stem(series_.origin(frame)) + ".dat");
}

void Destination::open(const Axes& axes, Notes notes) {
  axes_ = axes;
  notes_ = std::move(notes);
  if (kind_ == Kind::folder) science::make_folder(path_);
  if (kind_ == Kind::nexus_file) {
    nexus_ = std::make_unique<NexusWriter>(path_, axes_, notes_, static_cast<bool>(overwrite_));
  }
}

void Destination::add(std::size_t frame, const Outcome& outcome) {
  const Origin origin = series_.origin(frame);
  if (!outcome.error.empty()) {
    if (nexus_) nexus_->add_failure(origin, outcome.error);
    return;
  }
  if (nexus_) return nexus_->add(origin, outcome.pattern);
  Notes notes{{"frame", origin.file}};
  if (origin.frames_in_file > 1) notes.emplace_back("index", std::to_string(origin.index));
  notes.insert(notes.end(), notes_.begin(), notes_.end());
  const std::string text = to_text(axes_, outcome.pattern, notes);
  if (kind_ == Kind::standard_output) return science::print(text);
  science::write_file(text_path(frame), text, overwrite_);
}

void Destination::commit() {
  if (nexus_) nexus_->commit();
}

}  // namespace surefoot::diffraction::cli
