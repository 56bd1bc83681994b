// What surefoot.scattering needs of the library. Settings are dicts, and data is a Python object
// with the attributes of `Data`.

#include <nanobind/stl/tuple.h>

#include <surefoot/scattering.hpp>

#include "common/files.hpp"
#include "common/numbers.hpp"
#include "common/python/binding.hpp"

namespace surefoot::scattering {
namespace {

namespace nb = nanobind;
namespace py = science::python;
using namespace nb::literals;
using Column = std::vector<double>;

constexpr std::array<std::pair<const char*, Column Points::*>, 6> point_columns{{
    {"q", &Points::q},
    {"qy", &Points::qy},
    {"dq", &Points::dq},
    {"dq_across", &Points::dq_across},
    {"slit_length", &Points::slit_length},
    {"slit_width", &Points::slit_width},
}};
constexpr std::array<std::pair<const char*, Column Data::*>, 3> data_columns{{
    {"intensity", &Data::intensity},
    {"error", &Data::error},
    {"correlations", &Data::correlations},
}};

[[noreturn]] void reject_type(nb::handle name, nb::handle value) {
  throw nb::type_error(nb::str("{} cannot be {!r:.60}").format(name, value).c_str());
}

Column column_from(nb::handle values) {
  return values.is_none() ? Column() : py::to_vector(nb::cast<py::Input<double>>(values));
}

Data data_from(nb::handle source) {
  Data data;
  for (const auto& [name, member] : point_columns)
    data.points.*member = column_from(source.attr(name));
  for (const auto& [name, member] : data_columns) data.*member = column_from(source.attr(name));
  data.is_counted = static_cast<bool>(nb::bool_(source.attr("is_counted")));
  data.is_subtracted = static_cast<bool>(nb::bool_(source.attr("is_subtracted")));
  return data;
}

nb::dict fields_of(Data data) {
  nb::dict fields;
  const auto add = [&](const char* name, Column& values) {
    if (!values.empty()) fields[name] = py::to_array(std::move(values));
  };
  for (const auto& [name, member] : point_columns) add(name, data.points.*member);
  for (const auto& [name, member] : data_columns) add(name, data.*member);
  fields["is_counted"] = data.is_counted;
  fields["is_subtracted"] = data.is_subtracted;
  fields["intensity_unit"] = py::to_str(data.intensity_unit);
  nb::list notes;
  for (const std::string& note : data.notes) notes.append(py::to_str(note));
  if (data.is_q_unit_assumed)
    notes.append(
        "q has no unit, so it is read in 1/Å; read_data's q_unit says so, or sets another");
  fields["notes"] = notes;
  return fields;
}

Parameters parameters_from(const Model& model, const nb::dict& settings) {
  Parameters parameters(model);
  for (const auto [key, value] : settings) {
    const auto name = nb::cast<std::string>(key);
    if (double number = 0; nb::isinstance<nb::str>(value)) {
      parameters.parse(name, nb::cast<std::string>(value));
    } else if (nb::try_cast(value, number)) {
      parameters.set(name, number);
    } else {
      reject_type(key, value);
    }
  }
  return parameters;
}

nb::dict settings_of(const Parameters& parameters) {
  nb::dict settings;
  for (const auto& [name, text] : parameters.settings()) {
    const auto number = science::parse_number(text);
    settings[name.c_str()] = number ? nb::cast(*number) : nb::cast(text);
  }
  return settings;
}

ReadOptions read_options_from(const nb::dict& given) {
  ReadOptions options;
  for (const auto [key, value] : given) {
    const auto name = nb::cast<std::string>(key);
    const auto take = [&, &value = value](const char* wanted, auto& target) {
      if (name == wanted && !nb::try_cast(value, target)) reject_type(nb::str(wanted), value);
      return name == wanted;
    };
    if (std::string unit; take("q_unit", unit)) {
      options.unit = q_unit_named(unit);
    } else if (!(take("data_set", options.data_set) || take("wavelength", options.wavelength) ||
                 take("columns", options.columns) || take("skip_lines", options.skip_lines) ||
                 take("two_dimensional", options.two_dimensional) ||
                 take("drop_invalid", options.drop_invalid) || take("q_min", options.q_min) ||
                 take("q_max", options.q_max))) {
      throw nb::type_error(("there is no option " + name + " for reading data").c_str());
    }
  }
  return options;
}

nb::dict read_one(const nb::bytes& name, const nb::dict& given) {
  const ReadOptions options = read_options_from(given);
  const std::string path = py::to_string(name);
  return fields_of([&] {
    const nb::gil_scoped_release unlocked;
    return read_data(path, options);
  }());
}

/// Calls `visit` with each data set's name, and its fields or the text of its error.
void read_each(const nb::bytes& name, const nb::dict& given, const nb::callable& visit) {
  const ReadOptions options = read_options_from(given);
  const std::string path = py::to_string(name);
  const nb::gil_scoped_release unlocked;
  read_each_data_set(path, options, [&](const std::string& title, const auto& read) {
    std::optional<Data> data;
    std::string problem;
    try {
      data = read();
    } catch (const Error& error) {
      problem = error.what();
    }
    const nb::gil_scoped_acquire locked;
    visit(py::to_str(title), data ? nb::object(fields_of(std::move(*data))) : py::to_str(problem));
  });
}

/// A calculator that is made when its first points are known.
class LazyCalculator {
 public:
  LazyCalculator(const Model& model, const py::SharedContext& shared, bool doubles, double cutoff)
      : model_(model),
        options_{.precision = doubles ? Precision::float64 : Precision::float32,
                 .cutoff = cutoff,
                 .context = shared.context,
                 .poll = py::check_signals} {}

  [[nodiscard]] const Model& model() const { return model_; }

  Calculator& at(const Points& points) {
    if (!calculator_) return calculator_.emplace(model_, points, options_);
    calculator_->set_points(points);
    return *calculator_;
  }

  py::Output<double> evaluate(const py::Input<double>& q, const nb::dict& columns,
                              const nb::dict& settings) {
    Points points{py::to_vector(q)};
    for (const auto& [name, member] : point_columns) {
      if (!columns.empty() && columns.contains(name)) points.*member = column_from(columns[name]);
    }
    const Parameters parameters = parameters_from(model_, settings);
    return py::to_array([&] {
      const nb::gil_scoped_release unlocked;
      return at(points)(parameters);
    }());
  }

 private:
  Model model_;
  CalculatorOptions options_;
  std::optional<Calculator> calculator_;
};

std::string unit_of(const std::string& name, std::span<const Measurement> measurements) {
  const std::string stem = name.substr(0, name.find('.'));
  for (const Measurement& each : measurements) {
    if (each.start.has(stem)) return each.start.describe(stem).unit;
  }
  return {};
}

/// The fields of a result in Python, but for its curves.
nb::dict summary_of(const FitSummary& result, std::span<const Measurement> measurements) {
  nb::dict values, uncertainties, units, fields;
  nb::list free, at_bound, minima;
  for (const std::vector<Estimate>* list : {&result.estimates, &result.tied}) {
    for (const Estimate& each : *list) {
      const nb::str name(each.name.c_str());
      values[name] = each.value;
      uncertainties[name] = each.uncertainty;
      units[name] = py::to_str(unit_of(each.name, measurements));
      if (list == &result.estimates) free.append(name);
      if (each.at_bound) at_bound.append(name);
    }
  }
  for (const Minimum& each : result.minima)
    minima.append(nb::make_tuple(each.chi_squared, each.values, each.starts));
  fields["values"] = values;
  fields["uncertainties"] = uncertainties;
  fields["units"] = units;
  fields["free"] = free;
  fields["at_bound"] = at_bound;
  fields["minima"] = minima;
  fields["correlation"] = result.correlation;
  fields["chi_squared"] = result.chi_squared;
  fields["reduced_chi_squared"] = result.reduced_chi_squared;
  fields["degrees_of_freedom"] = result.degrees_of_freedom;
  fields["converged"] = result.converged;
  fields["iterations"] = result.iterations;
  fields["evaluations"] = result.evaluations;
  return fields;
}

/// A calculator, its data, the starting settings and a label.
using Part = std::tuple<LazyCalculator*, nb::object, nb::dict, std::string>;

/// The summary, and for each part the fields of its curve and the error of its orientation average.
std::pair<nb::dict, nb::list> fit_parts(const std::vector<Part>& parts, FitOptions options,
                                        const nb::callable& progress) {
  std::vector<Data> data;
  std::vector<Parameters> starts;
  for (const auto& [calculator, source, settings, label] : parts) {
    data.push_back(data_from(source));
    starts.push_back(parameters_from(calculator->model(), settings));
  }
  options.progress = [&, shown = 0U](unsigned done) mutable {
    if (std::exchange(shown, done) == done) return;
    const nb::gil_scoped_acquire locked;
    progress(done);
  };
  std::vector<Measurement> measurements;
  JointFitResult result;
  Column averaging_errors(parts.size());
  {
    const nb::gil_scoped_release unlocked;
    for (std::size_t i = 0; i < parts.size(); ++i) {
      measurements.push_back(
          {std::get<0>(parts[i])->at(data[i].points), data[i], starts[i], std::get<3>(parts[i])});
    }
    result = fit(measurements, options);
    for (std::size_t i = 0; i < parts.size(); ++i) {
      if (starts[i].model().files().empty()) continue;
      averaging_errors[i] =
          measurements[i].calculator.get().averaging_error(result.curves[i].parameters);
    }
  }
  nb::list curves;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    FittedCurve& curve = result.curves[i];
    curves.append(nb::make_tuple(settings_of(curve.parameters),
                                 py::to_array(std::move(curve.intensity)),
                                 py::to_array(std::move(curve.residuals)),
                                 result.chi_squared_of_each[i], averaging_errors[i]));
  }
  return {summary_of(result, measurements), curves};
}

class Series {
 public:
  /// `first` only gives the calculator points of the right kind.
  Series(LazyCalculator& calculator, nb::handle first, const nb::dict& settings,
         const FitOptions& options)
      : start_(parameters_from(calculator.model(), settings)) {
    const Points points = data_from(first).points;
    const nb::gil_scoped_release unlocked;
    series_.emplace(calculator.at(points), start_, options);
  }

  [[nodiscard]] nb::dict units() const {
    nb::dict units;
    for (const std::string& name : series_->names())
      units[name.c_str()] = py::to_str(start_.describe(name).unit);
    return units;
  }

  /// Each value and its uncertainty, the reduced chi-squared, and 1 if it has converged.
  Column fit(nb::handle source) {
    const Data data = data_from(source);
    const nb::gil_scoped_release unlocked;
    const FitResult result = (*series_)(data);
    Column row;
    for (const std::vector<Estimate>* list : {&result.estimates, &result.tied}) {
      for (const Estimate& each : *list) row.insert(row.end(), {each.value, each.uncertainty});
    }
    row.insert(row.end(), {result.reduced_chi_squared, result.converged ? 1.0 : 0.0});
    return row;
  }

 private:
  Parameters start_;
  std::optional<SeriesFit> series_;
};

/// The rows for `names`, or for all parameters, with the settings as their defaults.
nb::list table_of(const Model& model, const nb::dict& settings,
                  std::optional<std::vector<std::string>> names) {
  const Parameters parameters = parameters_from(model, settings);
  if (!names) {
    names.emplace();
    for (const Parameter& each : model.table().parameters) names->push_back(each.name);
  }
  nb::list rows;
  for (const std::string& name : *names) {
    const Parameter row = parameters.describe(name);
    rows.append(nb::make_tuple(name, py::to_str(row.unit), parameters.get(name), row.lower,
                               row.upper, py::to_str(name_of(row.kind)),
                               py::to_str(row.description)));
  }
  return rows;
}

void bind_model(nb::module_& module) {
  module.def("built_in_models", built_in_models);
  nb::class_<Model>(module, "Model")
      .def(
          "__init__",
          [](Model* self, const nb::bytes& name) { new (self) Model(py::to_string(name)); },
          "name"_a)
      .def_prop_ro("name", [](const Model& self) { return py::to_str(self.name()); })
      .def_prop_ro("description",
                   [](const Model& self) { return py::to_str(self.table().description); })
      .def_prop_ro("needs_doubles", &Model::needs_doubles)
      .def_prop_ro("text_of_files",
                   [](const Model& self) {
                     std::string text;
                     for (const auto& path : self.files())
                       text += science::read_file(path, 1 << 20);
                     return nb::bytes(text.data(), text.size());
                   })
      .def(
          "has",
          [](const Model& self, const std::string& name) { return Parameters(self).has(name); },
          "name"_a)
      .def("table", table_of, "settings"_a, "names"_a.none());
  nb::class_<LazyCalculator>(module, "Calculator")
      .def(nb::init<const Model&, const py::SharedContext&, bool, double>(), "model"_a, "context"_a,
           "doubles"_a, "cutoff"_a)
      .def("evaluate", &LazyCalculator::evaluate, "q"_a, "columns"_a, "settings"_a);
}

void bind(nb::module_& module) {
  guard_against_hdf5(0, nullptr);
  bind_model(module);
  module.def("read_one", read_one, "path"_a, "options"_a);
  module.def("read_each", read_each, "path"_a, "options"_a, "visit"_a);
  nb::class_<FitOptions>(module, "FitOptions")
      .def(
          "__init__",
          [](FitOptions* self,
             const std::vector<std::tuple<std::string, double, double, bool>>& free,
             const std::vector<std::pair<std::string, std::string>>& ties, unsigned starts,
             unsigned max_iterations) {
            new (self) FitOptions{.max_iterations = max_iterations, .starts = starts};
            for (const auto& [name, lower, upper, each] : free)
              self->free.push_back({name, lower, upper, each});
            for (const auto& [name, formula] : ties) self->ties.push_back({name, formula});
          },
          "free"_a, "ties"_a, "starts"_a, "max_iterations"_a);
  module.def("fit", fit_parts, "parts"_a, "options"_a, "progress"_a);
  nb::class_<Series>(module, "Series")
      .def(nb::init<LazyCalculator&, nb::handle, const nb::dict&, const FitOptions&>(),
           "calculator"_a, "first"_a, "settings"_a, "options"_a, nb::keep_alive<1, 2>())
      .def_prop_ro("units", &Series::units)
      .def("fit", &Series::fit, "data"_a);
}

const py::Part part("scattering", bind);

}  // namespace
}  // namespace surefoot::scattering
