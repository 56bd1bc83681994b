// The flat detectors that pyFAI 2026.9 names, with the sizes and layouts that it reports.
#include <algorithm>
#include <numbers>

#include "checks.hpp"
#include "common/suggest.hpp"
#include "detectors.hpp"
#include "support/text.hpp"

namespace surefoot::diffraction {
namespace {

using Outline = DetectorModel::Outline;

struct DetectorFamily {
  double pixel;
  Modules modules;
  bool has_dummy = true;
};

constexpr DetectorFamily pilatus{172e-6, {{195, 487}, {17, 7}}};
constexpr DetectorFamily pilatus_cdte{172e-6, {{195, 487}, {17, 7}, 3}};
constexpr DetectorFamily pilatus4{150e-6, {{255, 513}, {20, 7}}};
constexpr DetectorFamily pilatus4_cdte{150e-6, {{255, 513}, {20, 7}, 1}};
constexpr DetectorFamily eiger{75e-6, {{514, 1030}, {37, 10}}};
constexpr DetectorFamily eiger2{75e-6, {{512, 1028}, {38, 12}}};
constexpr DetectorFamily eiger2_half{75e-6, {{512, 512}, {38, 12}}};
constexpr DetectorFamily eiger2_cdte{75e-6, {{512, 1028}, {38, 12}, 2}};
constexpr DetectorFamily jungfrau{75e-6, {{514, 1030}, {36, 8}}};
constexpr DetectorFamily medipix{55e-6, {{256, 256}, {4, 4}}, false};

/// DECTRIS writes -1 in gaps and -2 in bad pixels.
constexpr Dummy dectris_dummy{-2, 1.5};

struct TiledModel {
  std::string_view name;
  const DetectorFamily& family;
  std::size_t modules_down;
  std::size_t modules_across;
};

constexpr TiledModel tiled_models[] = {
    {"Pilatus100k", pilatus, 1, 1},
    {"Pilatus200k", pilatus, 2, 1},
    {"Pilatus300k", pilatus, 3, 1},
    {"Pilatus300kw", pilatus, 1, 3},
    {"Pilatus900k", pilatus, 3, 3},
    {"Pilatus1M", pilatus, 5, 2},
    {"Pilatus2M", pilatus, 8, 3},
    {"Pilatus6M", pilatus, 12, 5},
    {"PilatusCdTe300k", pilatus_cdte, 3, 1},
    {"PilatusCdTe300kw", pilatus_cdte, 1, 3},
    {"PilatusCdTe900kw", pilatus_cdte, 1, 9},
    {"PilatusCdTe1M", pilatus_cdte, 5, 2},
    {"PilatusCdTe2M", pilatus_cdte, 8, 3},
    {"Pilatus4_260k", pilatus4, 2, 1},
    {"Pilatus4_260kw", pilatus4, 1, 2},
    {"Pilatus4_1M", pilatus4, 4, 2},
    {"Pilatus4_2M", pilatus4, 6, 3},
    {"Pilatus4_4M", pilatus4, 8, 4},
    {"Pilatus4_CdTe_260k", pilatus4_cdte, 2, 1},
    {"Pilatus4_CdTe_260kw", pilatus4_cdte, 1, 2},
    {"Pilatus4_CdTe_1M", pilatus4_cdte, 4, 2},
    {"Pilatus4_CdTe_2M", pilatus4_cdte, 6, 3},
    {"Pilatus4_CdTe_4M", pilatus4_cdte, 8, 4},
    {"Eiger500k", eiger, 1, 1},
    {"Eiger1M", eiger, 2, 1},
    {"Eiger4M", eiger, 4, 2},
    {"Eiger9M", eiger, 6, 3},
    {"Eiger16M", eiger, 8, 4},
    {"Eiger2_250k", eiger2_half, 1, 1},
    {"Eiger2_500k", eiger2, 1, 1},
    {"Eiger2_1M", eiger2, 2, 1},
    {"Eiger2_1MW", eiger2, 1, 2},
    {"Eiger2_2MW", eiger2, 1, 4},
    {"Eiger2_4M", eiger2, 4, 2},
    {"Eiger2_9M", eiger2, 6, 3},
    {"Eiger2_16M", eiger2, 8, 4},
    {"Eiger2CdTe_500k", eiger2_cdte, 1, 1},
    {"Eiger2CdTe_1M", eiger2_cdte, 2, 1},
    {"Eiger2CdTe_1MW", eiger2_cdte, 1, 2},
    {"Eiger2CdTe_2MW", eiger2_cdte, 1, 4},
    {"Eiger2CdTe_4M", eiger2_cdte, 4, 2},
    {"Eiger2CdTe_9M", eiger2_cdte, 6, 3},
    {"Eiger2CdTe_16M", eiger2_cdte, 8, 4},
    {"Jungfrau1M", jungfrau, 2, 1},
    {"Jungfrau4M", jungfrau, 4, 2},
    {"Maxipix", medipix, 1, 1},
    {"Maxipix2x2", medipix, 2, 2},
    {"Maxipix5x1", medipix, 1, 5},
    // pyFAI takes a Lambda's zeros for gaps, but an empty pixel is a measurement.
    {"Lambda60k", medipix, 1, 1},
    {"Lambda250k", medipix, 2, 2},
    {"Lambda750k", medipix, 2, 6},
    {"Lambda2M", medipix, 6, 6},
    {"Lambda7M5", medipix, 10, 10},
    {"Lambda10M", medipix, 10, 18},
};

Detector tiled_detector(const TiledModel& model) {
  const auto [size, gap, dead_columns] = model.family.modules;
  Detector detector =
      detector_of(std::string(model.name),
                  {.pixel1 = model.family.pixel,
                   .pixel2 = model.family.pixel,
                   .shape = {model.modules_down * (size.rows + gap.rows) - gap.rows,
                             model.modules_across * (size.columns + gap.columns) - gap.columns}});
  detector.modules = model.family.modules;
  if (model.family.has_dummy) detector.dummy = dectris_dummy;
  return detector;
}

/// One piece, with square pixels.
struct WholeModel {
  std::string_view name;
  double pixel;
  Shape shape;
  Outline outline = Outline::any_window;
};

constexpr WholeModel whole_models[] = {
    {"ADSC_Q315", 51e-6, {6144, 6144}},
    {"ADSC_Q210", 51e-6, {4096, 4096}},
    {"ADSC_Q270", 51e-6, {4168, 4168}},
    {"ADSC_Q4", 51e-6, {2304, 2304}},
    {"HF_130K", 150e-6, {256, 512}},
    {"HF_262k", 150e-6, {512, 512}},
    {"HF_1M", 150e-6, {1024, 1024}},
    {"HF_2M", 150e-6, {1536, 1536}},
    {"HF_4M", 150e-6, {2048, 2048}},
    {"HF_9M", 150e-6, {3072, 3072}},
    {"FReLoN", 50e-6, {2048, 2048}},
    {"Fairchild", 15e-6, {4096, 4096}},
    {"Titan", 60e-6, {2048, 2048}},
    {"Dexela2923", 75e-6, {3888, 3072}},
    {"Basler", 3.75e-6, {966, 1296}},
    {"Perkin", 100e-6, {4096, 4096}},
    {"Pixium", 154e-6, {1910, 2480}},
    {"Apex2", 120e-6, {1024, 1024}},
    {"RaspberryPi5M", 1.4e-6, {1944, 2592}},
    {"RaspberryPi8M", 1.12e-6, {2464, 3280}},
    {"RaspberryPi12M", 1.55e-6, {3040, 4056}},
    {"Rayonix133", 32e-6, {4096, 4096}, Outline::disc},
    {"RayonixSx165", 39.5e-6, {4096, 4096}, Outline::disc},
    {"RayonixSx200", 48e-6, {4096, 4096}},
    {"RayonixLx170", 44.2708e-6, {1920, 3840}},
    {"RayonixMx170", 44.2708e-6, {3840, 3840}},
    {"RayonixLx255", 44.2708e-6, {1920, 5760}},
    {"RayonixMx225", 36.621e-6, {6144, 6144}},
    {"RayonixMx225hs", 39.0625e-6, {5760, 5760}},
    {"RayonixMx300", 36.621e-6, {8192, 8192}},
    {"RayonixMx300hs", 39.0625e-6, {7680, 7680}},
    {"RayonixMx340hs", 44.2708e-6, {7680, 7680}},
    {"RayonixSx30hs", 15.625e-6, {1920, 1920}},
    {"RayonixSx85hs", 44.2708e-6, {1920, 1920}},
    {"RayonixMx425hs", 44.2708e-6, {9600, 9600}},
    {"RayonixMx325", 39.673e-6, {8192, 8192}},
    {"Mar345", 100e-6, {3450, 3450}, Outline::mar345_plate},
    {"Mar555", 139e-6, {3072, 2560}},
};

template <typename Rule>
void mask_where(Shape shape, std::span<std::uint8_t> pixels, const Rule& is_unusable) {
  for (std::size_t at = 0; at < pixels.size(); ++at) {
    if (is_unusable(at / shape.columns, at % shape.columns)) pixels[at] = 1;
  }
}

template <std::size_t Rows, std::size_t Columns>
void mask_chip_rims(Shape shape, std::span<std::uint8_t> pixels) {
  mask_where(shape, pixels, [](std::size_t row, std::size_t column) {
    return (row + 1) % Rows < 2 || (column + 1) % Columns < 2;
  });
}

/// The four lines of pixels into which those at the chips' joints were divided.
void mask_jungfrau_16m(Shape shape, std::span<std::uint8_t> pixels) {
  mask_where(shape, pixels, [](std::size_t row, std::size_t column) {
    const auto is_joint = [](std::size_t at, std::size_t module) {
      return at % module >= 255 && at % module < module - 2 && (at % module - 255) % 258 < 4;
    };
    return is_joint(row, 514) || is_joint(column, 1030);
  });
}

void mask_jungfrau_8m(Shape shape, std::span<std::uint8_t> pixels) {
  constexpr std::size_t chip_side = 256;
  constexpr std::uint16_t chip_corners[][2] = {
      {1, 607},     {1, 866},     {1, 1124},    {1, 1382},    {69, 1646},   {69, 1905},
      {69, 2163},   {69, 2421},   {259, 607},   {259, 866},   {259, 1124},  {259, 1382},
      {328, 1646},  {328, 1905},  {328, 2163},  {328, 2421},  {550, 607},   {550, 866},
      {550, 1124},  {550, 1382},  {597, 69},    {597, 328},   {619, 1646},  {619, 1905},
      {619, 2163},  {619, 2421},  {667, 2698},  {667, 2957},  {809, 607},   {809, 866},
      {809, 1124},  {809, 1382},  {856, 69},    {856, 328},   {878, 1646},  {878, 1905},
      {878, 2163},  {878, 2421},  {926, 2698},  {926, 2957},  {1100, 607},  {1100, 866},
      {1100, 1124}, {1100, 1382}, {1114, 69},   {1114, 328},  {1169, 1646}, {1169, 1905},
      {1169, 2163}, {1169, 2421}, {1185, 2698}, {1185, 2957}, {1359, 607},  {1359, 866},
      {1359, 1124}, {1359, 1382}, {1372, 69},   {1372, 328},  {1428, 1646}, {1428, 1905},
      {1428, 2163}, {1428, 2421}, {1442, 2698}, {1442, 2957}, {1636, 1},    {1636, 259},
      {1650, 538},  {1650, 797},  {1650, 1055}, {1650, 1313}, {1706, 2629}, {1706, 2888},
      {1719, 1577}, {1719, 1836}, {1719, 2094}, {1719, 2352}, {1895, 1},    {1895, 259},
      {1909, 538},  {1909, 797},  {1909, 1055}, {1909, 1313}, {1965, 2629}, {1965, 2888},
      {1978, 1577}, {1978, 1836}, {1978, 2094}, {1978, 2352}, {2153, 1},    {2153, 259},
      {2200, 538},  {2200, 797},  {2200, 1055}, {2200, 1313}, {2223, 2629}, {2223, 2888},
      {2269, 1577}, {2269, 1836}, {2269, 2094}, {2269, 2352}, {2411, 1},    {2411, 259},
      {2459, 538},  {2459, 797},  {2459, 1055}, {2459, 1313}, {2481, 2629}, {2481, 2888},
      {2528, 1577}, {2528, 1836}, {2528, 2094}, {2528, 2352}, {2750, 538},  {2750, 797},
      {2750, 1055}, {2750, 1313}, {2819, 1577}, {2819, 1836}, {2819, 2094}, {2819, 2352},
      {3009, 538},  {3009, 797},  {3009, 1055}, {3009, 1313}, {3078, 1577}, {3078, 1836},
      {3078, 2094}, {3078, 2352}};
  std::ranges::fill(pixels, 1);
  for (const auto& [top, left] : chip_corners) {
    for (std::size_t row = top; row < std::min(top + chip_side, shape.rows); ++row) {
      for (std::size_t column = left; column < std::min(left + chip_side, shape.columns);
           ++column) {
        pixels[row * shape.columns + column] = 0;
      }
    }
  }
}

/// Chips whose pixels at the joints are wider than the rest.
struct ChipModel {
  std::string_view name;
  double pixel;
  Shape shape;
  Shape chip;
  double widening;
  decltype(DetectorModel::mask) mask;
  double row_gap = 0;  // In metres.
};

constexpr ChipModel chip_models[] = {
    {"ImXPadS10", 130e-6, {120, 80}, {120, 80}, 2.5, mask_chip_rims<120, 80>},
    {"ImXPadS70", 130e-6, {120, 560}, {120, 80}, 2.5, mask_chip_rims<120, 80>},
    {"ImXPadS70V", 130e-6, {560, 120}, {80, 120}, 2.5, mask_chip_rims<80, 120>},
    {"ImXPadS140", 130e-6, {240, 560}, {120, 80}, 2.5, mask_chip_rims<120, 80>},
    {"Xpad_flat", 130e-6, {960, 560}, {120, 80}, 2.5, mask_chip_rims<120, 80>, 3.57e-3},
    {"Jungfrau", 75e-6, {512, 1024}, {256, 256}, 2, nullptr},
    {"Jungfrau8M", 75e-6, {3333, 3212}, {256, 256}, 2, mask_jungfrau_8m},
    {"Jungfrau_16M_cor", 75e-6, {16448, 1030}, {514, 1030}, 2, mask_jungfrau_16m},
};

std::vector<Detector> all_detectors() {
  std::vector<Detector> all;
  for (const TiledModel& model : tiled_models) all.push_back(tiled_detector(model));
  for (const auto& [name, pixel, shape, outline] : whole_models) {
    all.push_back(detector_of(std::string(name), {pixel, pixel, shape, outline}));
  }
  for (const auto& [name, pixel, shape, chip, widening, mask, row_gap] : chip_models) {
    all.push_back(
        detector_of(std::string(name), {pixel, pixel, shape, Outline::rectangle, mask,
                                        chip_grid(shape, chip, widening, row_gap / pixel)}));
  }
  for (const std::size_t chips : {1, 2, 4, 8}) {
    all.push_back(
        detector_of("Pixirad" + std::to_string(chips), {.pixel1 = 30e-6 * std::numbers::sqrt3,
                                                        .pixel2 = 60e-6,
                                                        .shape = {476, 512 * chips},
                                                        .grid = hexagonal_grid()}));
  }
  all.push_back(detector_of("Mythen", {8e-3, 50e-6, {1, 1280}, Outline::any_window}));
  // Each has its modules in other places, so only their zeros tell where the gaps are.
  all.push_back(detector_of("Lambda9M", {55e-6, 55e-6, {3868, 3227}}));
  all.back().dummy = Dummy{0, 0};
  return all;
}

/// One spelling for a name.
std::string model_key(std::string_view name) {
  constexpr std::pair<std::string_view, std::string_view> aliases[] = {
      {"aca1300", "basler"},
      {"agilenttitan", "titan"},
      {"apexii", "apex2"},
      {"bruker", "apex2"},
      {"condor", "fairchild"},
      {"d5", "xpadflat"},
      {"fairchildcondor486:90", "fairchild"},
      {"hf2.4m", "hf2m"},
      {"hf9.4m", "hf9m"},
      {"jungfrau500k", "jungfrau"},
      {"lambda7.5m", "lambda7m5"},
      {"mar133", "rayonix133"},
      {"mar165", "rayonixsx165"},
      {"mar225", "rayonixmx225"},
      {"mar300", "rayonixmx300"},
      {"mar3450", "mar345"},
      {"maxipix1x1", "maxipix"},
      {"mythen1280", "mythen"},
      {"oxdtitan", "titan"},
      {"perkindetector", "perkin"},
      {"perkinelmer", "perkin"},
      {"picamhq", "raspberrypi12m"},
      {"picamv1", "raspberrypi5m"},
      {"picamv2", "raspberrypi8m"},
      {"pixium4700", "pixium"},
      {"pixium4700detector", "pixium"},
      {"quantum210", "adscq210"},
      {"quantum270", "adscq270"},
      {"quantum315", "adscq315"},
      {"quantum4", "adscq4"},
      {"rapidii", "rapid"},
      {"rayonixlx170hs", "rayonixlx170"},
      {"rayonixlx225hs", "rayonixlx255"},
      {"rayonixlx255hs", "rayonixlx255"},
      {"rayonixmx170hs", "rayonixmx170"},
      {"thaleselectronics", "pixium"},
      {"titan2kx2k", "titan"},
      {"xcirpad", "cirpad"},
      {"xpads540flat", "xpadflat"}};
  std::string key = lower_case(name);
  std::erase_if(key, [](char letter) { return letter == ' ' || letter == '_' || letter == '-'; });
  if (const std::size_t sensor = key.find("cdte"); sensor != std::string::npos) {
    key.erase(sensor, 4) += "cdte";
  }
  for (const auto& [alias, usual] : aliases) {
    if (key == alias) return std::string(usual);
  }
  return key;
}

const std::vector<Detector>& known_detectors() {
  static const std::vector<Detector> all = all_detectors();
  return all;
}

}  // namespace

std::vector<std::string> detector_names() {
  std::vector<std::string> names;
  for (const Detector& detector : known_detectors()) names.push_back(detector.name);
  return names;
}

Detector named_detector(std::string_view name) {
  const std::string key = model_key(name);
  for (const Detector& detector : known_detectors()) {
    if (model_key(detector.name) == key) return detector;
  }
  if (key == "aarhus" || key == "cirpad" || key == "rapid") {
    refuse("the detector " + science::in_quotes(name) + " is curved, and only flat ones are read");
  }
  const auto nearest = science::nearest_name(name, detector_names());
  refuse("unknown detector " + science::in_quotes(name) +
         (nearest ? " (did you mean " + *nearest + "?)" : "") +
         "; any flat, regular grid works as 'Detector' with its pixel sizes");
}

}  // namespace surefoot::diffraction
