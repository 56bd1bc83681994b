// A fit is run again and again, so its plot is replaced unasked. No other file is.
#include <filesystem>
#include <functional>

#include "commands.hpp"
#include "common/files.hpp"

namespace surefoot::scattering::cli {
namespace {

constexpr std::string_view seal_start = "<!-- surefoot sas plot ";
constexpr std::size_t largest_sealed_plot = std::size_t{1} << 26;

/// A last line that any edit breaks. So may another build's hash, which only asks for --force.
std::string seal_of(std::string_view svg) {
  return std::string(seal_start) + std::to_string(std::hash<std::string_view>()(svg)) + " -->\n";
}

bool is_unedited_plot(const std::string& path) {
  try {
    const std::string bytes = science::read_file(path, largest_sealed_plot);
    const std::size_t seal = bytes.rfind(seal_start);
    return seal != bytes.npos &&
           bytes.substr(seal) == seal_of(std::string_view(bytes).substr(0, seal));
  } catch (const Error&) {
    return false;
  }
}

science::Overwrite may_replace_plot(const Arguments& arguments) {
  std::error_code ignored;
  return science::Overwrite{arguments.force ||
                            (std::filesystem::is_regular_file(*arguments.plot, ignored) &&
                             is_unedited_plot(*arguments.plot))};
}

}  // namespace

void check_plot(const Arguments& arguments, const Model& model, bool is_map) {
  const std::string& path = *arguments.plot;
  if (names_png(path) && !is_map) science::reject_file(path, "curves are drawn as SVG, not PNG");
  std::vector<std::filesystem::path> inputs = model.files();
  for (const DataSource& source : sources_of(arguments)) inputs.emplace_back(source.path);
  for (const std::filesystem::path& input : inputs) {
    std::error_code ignored;
    if (std::filesystem::is_regular_file(path, ignored) &&
        std::filesystem::equivalent(path, input == "-" ? "/dev/stdin" : input, ignored))
      science::reject_file(path, "it is an input, which a plot never replaces");
  }
  science::check_output(path, may_replace_plot(arguments));
}

void save_plot(const Arguments& arguments, const std::string& bytes) {
  const std::string& path = *arguments.plot;
  science::write_file(path, names_png(path) ? bytes : bytes + seal_of(bytes),
                      may_replace_plot(arguments));
}

}  // namespace surefoot::scattering::cli
