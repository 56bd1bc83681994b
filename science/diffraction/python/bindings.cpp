#include <nanobind/stl/tuple.h>

#include <mutex>
#include <surefoot/diffraction.hpp>

#include "common/files.hpp"
#include "common/python/binding.hpp"
#include "common/suggest.hpp"

namespace surefoot::diffraction {
namespace {

namespace nb = nanobind;
namespace py = science::python;
using namespace nb::literals;
using Pair = std::pair<std::size_t, std::size_t>;
using Image = nb::ndarray<nb::ro, nb::ndim<2>, nb::c_contig, nb::device::cpu>;
using Floats = py::Output<float>;
/// Intensity, sigma, count and correlations.
using Columns = std::tuple<Floats, Floats, Floats, Floats>;

constexpr std::array<nb::dlpack::dtype, 10> pixel_dtypes{
    nb::dtype<std::uint8_t>(),  nb::dtype<std::uint16_t>(), nb::dtype<std::uint32_t>(),
    nb::dtype<std::uint64_t>(), nb::dtype<std::int8_t>(),   nb::dtype<std::int16_t>(),
    nb::dtype<std::int32_t>(),  nb::dtype<std::int64_t>(),  nb::dtype<float>(),
    nb::dtype<double>()};

Shape shape_from(Pair pair) {
  return {pair.first, pair.second};
}

std::optional<Pair> pair_from(std::optional<Shape> shape) {
  return shape ? std::optional(Pair(shape->rows, shape->columns)) : std::nullopt;
}

FrameView view_of(const Image& image, const Marks* marks = nullptr) {
  const auto type = std::ranges::find(pixel_dtypes, image.dtype()) - pixel_dtypes.begin();
  return {{image.shape(0), image.shape(1)},
          static_cast<PixelType>(type),
          {static_cast<const std::byte*>(image.data()), image.nbytes()},
          marks};
}

template <typename Choice>
Choice choice_named(const std::string& what, const std::string& name, Choice last) {
  std::string names;
  for (int value = 0; value <= static_cast<int>(last); ++value) {
    const auto choice = static_cast<Choice>(value);
    if (to_string(choice) == name) return choice;
    names += (value > 0 ? ", '" : "'") + to_string(choice) + "'";
  }
  throw Error(Fault::caller, what + " is " + science::in_quotes(name) + ", not one of " + names);
}

template <typename T>
T setting(const nb::dict& settings, const char* name) {
  T value{};
  if (nb::try_cast(settings[name], value)) return value;
  throw nb::type_error(
      (std::string(name) + " cannot be " + nb::repr(settings[name]).c_str()).c_str());
}

Options options_from(const nb::dict& settings) {
  const auto interval = [&](const char* name) {
    const auto ends = setting<std::optional<std::pair<double, double>>>(settings, name);
    return ends ? std::optional(Interval{ends->first, ends->second}) : std::nullopt;
  };
  const auto image = [&](const char* name) {
    const auto given = setting<std::optional<Image>>(settings, name);
    return given ? std::optional(Frame(view_of(*given))) : std::nullopt;
  };
  const auto choice = [&](const char* name, auto last) {
    return choice_named(name, setting<std::string>(settings, name), last);
  };
  Options options{.points = setting<std::size_t>(settings, "npt"),
                  .azimuth_points = setting<std::size_t>(settings, "npt_azim"),
                  .unit = choice("unit", Unit::r_mm),
                  .split = choice("split", Split::full),
                  .radial_range = interval("radial_range"),
                  .azimuth_range = interval("azimuth_range"),
                  .exact = setting<bool>(settings, "exact"),
                  .mask = image("mask"),
                  .dark = image("dark"),
                  .flat = image("flat"),
                  .solid_angle = setting<bool>(settings, "solid_angle"),
                  .polarization = setting<std::optional<double>>(settings, "polarization"),
                  .error_model = choice("error_model", ErrorModel::azimuthal),
                  .correlations = setting<bool>(settings, "correlations"),
                  .keep_marked = setting<bool>(settings, "keep_marked")};
  if (const auto dummy = setting<std::optional<double>>(settings, "dummy")) {
    options.dummy = {*dummy, setting<double>(settings, "delta_dummy")};
  }
  return options;
}

/// A FrameStream, whose threads a forked child does not have.
class Stream {
 public:
  Stream(const Series& series, Pair shape)
      : stream_(std::make_unique<FrameStream>(series, shape_from(shape))) {}
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() {
    if (is_inherited()) (void)stream_.release();  // NOLINT(bugprone-unused-return-value)
  }

  const Frame& next() {
    if (is_inherited()) throw Error(Fault::internal, "a series cannot go on in a forked child");
    return stream_->next();
  }

 private:
  [[nodiscard]] bool is_inherited() const { return forks_ != py::fork_count(); }

  unsigned forks_ = py::fork_count();
  std::unique_ptr<FrameStream> stream_;
};

/// An Integrator for any thread.
class LockedIntegrator {
 public:
  LockedIntegrator(const py::SharedContext& shared, Geometry geometry, Pair shape,
                   std::optional<Pair> binning, const Options& options) {
    if (binning) {
      geometry.detector = geometry.detector.for_frames(shape_from(shape), shape_from(*binning));
    }
    py::run_interruptibly([made = integrator_, context = shared.context, geometry, shape, options] {
      made->emplace(context, geometry, shape_from(shape), options);
    });
  }

  [[nodiscard]] const Integrator& get() const { return integrator_->value(); }

  template <typename GetFrame>
  Columns integrate(double normalization, const GetFrame& frame) {
    Pattern pattern;
    {
      const nb::gil_scoped_release unlocked;
      const FrameView view = frame();
      const std::scoped_lock lock(mutex_);
      pattern = integrator_->value().integrate(view, normalization);
    }
    return {py::to_array(std::move(pattern.intensity)), py::to_array(std::move(pattern.sigma)),
            py::to_array(std::move(pattern.count)), py::to_array(std::move(pattern.correlations))};
  }

 private:
  std::shared_ptr<std::optional<Integrator>> integrator_ =
      std::make_shared<std::optional<Integrator>>();
  std::mutex mutex_;
};

/// Adds the pixels that are true in `masked`.
Marks with_mask(const Marks* before, const py::Input<bool>& masked) {
  Marks marks = before != nullptr ? *before : Marks();
  const std::span all(masked.data(), masked.size());
  for (auto at = all.begin(); (at = std::find(at, all.end(), true)) != all.end();) {
    const auto end = std::find(at, all.end(), false);
    marks.masked.push_back(
        {static_cast<std::uint32_t>(at - all.begin()), static_cast<std::uint32_t>(end - at)});
    at = end;
  }
  return marks;
}

std::pair<nb::ndarray<nb::numpy>, Marks> read_pixels(const FrameFile& file, std::size_t index) {
  auto frame = std::make_unique<Frame>();
  {
    const nb::gil_scoped_release unlocked;
    file.read(index, *frame);
  }
  Marks marks = std::move(frame->marks);
  const Shape shape = frame->shape();
  const PixelType type = frame->type();
  std::byte* const pixels = frame->reset(shape, type).data();  // It keeps them.
  return {
      nb::ndarray<nb::numpy>(pixels, {shape.rows, shape.columns}, py::owner_of(std::move(frame)),
                             {}, pixel_dtypes[static_cast<std::size_t>(type)]),
      std::move(marks)};
}

void bind_geometry(nb::module_& module) {
  nb::class_<Geometry>(module, "Geometry")
      .def(
          "__init__",
          [](Geometry* self, const nb::bytes& text, const nb::bytes& source,
             std::optional<double> wavelength) {
            Geometry geometry = parse_poni(py::to_string(text), py::to_string(source));
            if (wavelength) geometry.wavelength = wavelength;
            geometry.check();
            new (self) Geometry(std::move(geometry));
          },
          "text"_a, "source"_a, "wavelength"_a.none())
      .def_ro("distance", &Geometry::distance)
      .def_ro("poni1", &Geometry::poni1)
      .def_ro("poni2", &Geometry::poni2)
      .def_ro("rot1", &Geometry::rot1)
      .def_ro("rot2", &Geometry::rot2)
      .def_ro("rot3", &Geometry::rot3)
      .def_ro("wavelength", &Geometry::wavelength)
      .def_prop_ro("detector", [](const Geometry& self) { return py::to_str(self.detector.name); })
      .def_prop_ro("shape", [](const Geometry& self) { return pair_from(self.detector.shape); })
      .def_prop_ro("pixel_size", [](const Geometry& self) {
        return std::pair(self.detector.pixel1, self.detector.pixel2);
      });
  module.def("detector_names", detector_names);
  module.def(
      "read_poni_text",
      [](const nb::bytes& path) {
        const std::string text = science::read_file(py::to_string(path), largest_poni_file);
        return nb::bytes(text.data(), text.size());
      },
      "path"_a);
}

void bind_frames(nb::module_& module) {
  using Runs = std::vector<std::pair<std::uint32_t, std::uint32_t>>;
  using State = std::tuple<std::optional<std::pair<double, double>>, Runs, std::string>;
  nb::class_<Marks>(module, "Marks")
      .def("__getstate__",
           [](const Marks& self) {
             State state({}, {}, self.problem);
             if (self.dummy) get<0>(state).emplace(self.dummy->value, self.dummy->tolerance);
             for (const PixelRun& run : self.masked)
               get<1>(state).emplace_back(run.first, run.count);
             return state;
           })
      .def("__setstate__", [](Marks* self, const State& state) {
        const auto& [dummy, runs, problem] = state;
        new (self) Marks{.problem = problem};
        if (dummy) self->dummy = Dummy{dummy->first, dummy->second};
        for (const auto& [first, count] : runs) self->masked.push_back({first, count});
      });
  module.def("with_mask", with_mask, "before"_a.none(), "masked"_a, py::WithoutGil());

  nb::class_<FrameFile>(module, "FrameFile")
      .def(
          "__init__",
          [](FrameFile* self, const nb::bytes& name) {
            const std::string path = py::to_string(name);
            const nb::gil_scoped_release unlocked;
            new (self) FrameFile(path);
          },
          "name"_a)
      .def("__len__", &FrameFile::size)
      .def("read", read_pixels, "index"_a);
  nb::class_<Series>(module, "Series")
      .def(
          "__init__",
          [](Series* self, const std::vector<nb::bytes>& given) {
            std::vector<std::string> names(given.size());
            std::ranges::transform(given, names.begin(), py::to_string);
            const nb::gil_scoped_release unlocked;
            const auto made = std::make_shared<std::optional<Series>>();
            py::run_interruptibly([made, names] { *made = Series::of(names); });
            new (self) Series(std::move(made->value()));
          },
          "names"_a)
      .def_prop_ro("counts",
                   [](const Series& self) {
                     std::vector<std::size_t> counts(self.files().size());
                     std::ranges::transform(self.files(), counts.begin(), &Series::File::frames);
                     return counts;
                   })
      .def_prop_ro("usual_shape", [](const Series& self) { return pair_from(self.usual_shape()); });
  nb::class_<Stream>(module, "Stream").def(nb::init<const Series&, Pair>(), "series"_a, "shape"_a);
}

void bind_integrator(nb::module_& module) {
  using Self = LockedIntegrator;
  nb::class_<Options>(module, "Options")
      .def(
          "__init__",
          [](Options* self, const nb::typed<nb::dict, nb::str, nb::object>& settings) {
            new (self) Options(options_from(settings));
          },
          "settings"_a);
  nb::class_<Self>(module, "Integrator")
      .def(
          nb::init<const py::SharedContext&, Geometry, Pair, std::optional<Pair>, const Options&>(),
          "context"_a, "geometry"_a, "shape"_a, "binning"_a.none(), "options"_a, py::WithoutGil())
      .def("radial", [](const Self& self) { return py::to_array(self.get().axes().radial); })
      .def("azimuth", [](const Self& self) { return py::to_array(self.get().axes().azimuth); })
      .def("notes",
           [](const Self& self) {
             std::vector<std::pair<std::string, nb::str>> notes;
             for (const auto& [name, text] : self.get().notes()) {
               notes.emplace_back(name, py::to_str(text));
             }
             return notes;
           })
      .def(
          "integrate",
          [](Self& self, const Image& pixels, const Marks* marks, double normalization) {
            return self.integrate(normalization, [&] { return view_of(pixels, marks); });
          },
          "pixels"_a, "marks"_a.none(), "normalization"_a)
      .def(
          "integrate_next",
          [](Self& self, Stream& stream, double normalization) {
            return self.integrate(normalization, [&] { return stream.next().view(); });
          },
          "stream"_a, "normalization"_a);
}

void bind_results(nb::module_& module) {
  using Values = py::Input<float>;
  nb::class_<Axes>(module, "Axes")
      .def(
          "__init__",
          [](Axes* self, const std::string& unit, const py::Input<double>& radial,
             const py::Input<double>& azimuth, std::size_t lags) {
            new (self) Axes{choice_named("unit", unit, Unit::r_mm), py::to_vector(radial),
                            py::to_vector(azimuth), lags};
          },
          "unit"_a, "radial"_a, "azimuth"_a, "lags"_a);
  nb::class_<Pattern>(module, "Pattern")
      .def(
          "__init__",
          [](Pattern* self, const Values& intensity, const Values& sigma, const Values& count,
             const Values& correlations) {
            new (self) Pattern{py::to_vector(intensity), py::to_vector(sigma), py::to_vector(count),
                               py::to_vector(correlations)};
          },
          "intensity"_a, "sigma"_a, "count"_a, "correlations"_a);
  module.def("to_text", to_text, "axes"_a, "pattern"_a, "notes"_a, py::WithoutGil());
  module.def(
      "write_file",
      [](const nb::bytes& path, const std::string& text, bool overwrite) {
        science::OutputFile file(py::to_string(path), science::Overwrite{overwrite});
        file.write(text);
        file.commit();
      },
      "path"_a, "text"_a, "overwrite"_a);
  nb::class_<NexusWriter>(module, "NexusWriter")
      .def(
          "__init__",
          [](NexusWriter* self, const nb::bytes& path, const Axes& axes, const Notes& notes,
             bool overwrite) {
            new (self) NexusWriter(py::to_string(path), axes, notes, overwrite);
          },
          "path"_a, "axes"_a, "notes"_a, "overwrite"_a)
      .def(
          "add",
          [](NexusWriter& self, const std::string& file, std::size_t index,
             const Pattern& pattern) { self.add({file, index}, pattern); },
          "file"_a, "index"_a, "pattern"_a, py::WithoutGil())
      .def("commit", &NexusWriter::commit, py::WithoutGil());
}

const py::Part part("diffraction", [](nb::module_& module) {
  guard_against_hdf5(0, nullptr);
  bind_geometry(module);
  bind_frames(module);
  bind_integrator(module);
  bind_results(module);
});

}  // namespace
}  // namespace surefoot::diffraction
