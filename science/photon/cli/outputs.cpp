#include "photon/cli/outputs.hpp"

#include "common/npy.hpp"

namespace surefoot::photon {
namespace {

struct ResultFile {
  const char* name;
  std::string (*contents)(const Report&);
};

std::string fluence_npy(const Report& report) {
  const Grid& grid = *report.run.scene.grid;
  std::vector<std::size_t> shape(grid.cells.begin(), grid.cells.end());
  if (grid.rings) shape.erase(shape.begin() + 1);
  return science::encode_npy(report.result.fluence, shape);
}

std::string depth_csv(const Report& report) {
  return to_csv("z_cm", {{"absorbed_per_cm", &report.result.absorbed_by_depth}});
}

std::string radial_csv(const Report& report) {
  return to_csv("r_cm", {{"reflectance_per_cm2", &report.result.reflectance_by_radius},
                         {"transmittance_per_cm2", &report.result.transmittance_by_radius}});
}

std::string angular_csv(const Report& report) {
  return to_csv("angle_degrees", {{"reflectance_per_sr", &report.result.reflectance_by_angle},
                                  {"transmittance_per_sr", &report.result.transmittance_by_angle}});
}

constexpr std::array<ResultFile, 5> result_files{{
    {"result.json", [](const Report& report) { return to_json(report) + '\n'; }},
    {"depth.csv", depth_csv},
    {"radial.csv", radial_csv},
    {"angular.csv", angular_csv},
    {"fluence.npy", fluence_npy},
}};

}  // namespace

Outputs::Outputs(const OutputRequest& request, const Run& run, bool is_one_of_several)
    : folder_(request.folder), plot_(request.plot), overwrite_(science::Overwrite{request.force}) {
  if (plot_) slice_.emplace(run.scene, request.slice);
  if (folder_) {
    if (is_one_of_several) *folder_ /= run.name;
    science::make_folder(*folder_);
    for (const ResultFile& file : result_files)
      science::check_output(*folder_ / file.name, overwrite_);
    if (run.is_mcml)
      science::check_output(mco_.emplace(*folder_ / (run.name + ".mco")), overwrite_);
  }
  if (plot_) {
    const std::string extension = plot_->extension().string();
    if (!extension.empty() && extension != ".png" && extension != ".PNG") {
      science::reject_file(*plot_, "the picture is a PNG, so its name should end in .png");
    }
    if (is_one_of_several)
      plot_->replace_filename(plot_->stem().string() + "-" + run.name + extension);
    science::check_output(*plot_, overwrite_);
  }
}

void Outputs::write(const Report& report) const {
  if (folder_) {
    for (const ResultFile& file : result_files)
      science::write_file(*folder_ / file.name, file.contents(report), overwrite_);
  }
  if (mco_) science::write_file(*mco_, to_mco(report), overwrite_);
  if (plot_) science::write_file(*plot_, slice_->png(report.result.fluence), overwrite_);
}

}  // namespace surefoot::photon
