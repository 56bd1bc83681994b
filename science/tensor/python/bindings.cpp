// The untyped core of the tensors. A type is its number in DType, and an operand is a pair of an
// array or a number and the type to convert it to.

#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>

#include <atomic>
#include <surefoot/tensor.hpp>

#include "common/python/binding.hpp"
#include "tensor/src/storage.hpp"

namespace surefoot::tensor::core {
namespace {

namespace nb = nanobind;
namespace py = science::python;
using namespace nb::literals;
using Number = std::variant<Index, double>;
using Given = std::pair<std::variant<Array, Index, double>, int>;
using OptionalAxes = std::optional<Shape>;

DType type_from(int type) {
  return static_cast<DType>(std::clamp(type, 0, static_cast<int>(DType::float64)));
}

Scalar scalar_from(Number number) {
  return std::visit([](auto value) { return Scalar(value); }, number);
}

Operand operand_from(const Given& given) {
  const auto& [value, type] = given;
  if (const auto* array = std::get_if<Array>(&value)) return {*array, type_from(type)};
  if (const auto* integer = std::get_if<Index>(&value)) return {Scalar(*integer), type_from(type)};
  return {Scalar(std::get<double>(value)), type_from(type)};
}

std::vector<Operand> operands_from(const std::vector<Given>& given) {
  std::vector<Operand> operands;
  std::ranges::transform(given, std::back_inserter(operands), operand_from);
  return operands;
}

Axes axes_from(const OptionalAxes& axes) {
  return axes ? Axes(*axes) : Axes();
}

Reduction reduction_named(std::string_view name) {
  constexpr std::array<std::string_view, 9> names{"sum",    "prod",   "mean", "min", "max",
                                                  "argmin", "argmax", "all",  "any"};
  const auto* const found = std::ranges::find(names, name);
  if (found == names.end()) fail("there is no reduction " + std::string(name));
  return static_cast<Reduction>(found - names.begin());
}

/// Roughly the operations that were queued since the last wait. A wait that Ctrl-C can end costs a
/// thread, which is too much after a few.
std::atomic<double> queued_work = 0;
constexpr double long_work = 1e8;

Array queued(Array result, double operations_each = 1) {
  queued_work += static_cast<double>(size_of(result)) * operations_each;
  return result;
}

void wait_for(const Array& array) {
  if (queued_work.exchange(0) < long_work) return;
  try {
    py::run_interruptibly([array] {
      evaluate(array);
      context_of(array).finish();
    });
  } catch (...) {
    queued_work += long_work;
    throw;
  }
}

void bind_making(nb::module_& module) {
  using On = const py::SharedContext&;
  const py::WithoutGil unlocked;
  module.def("from_host",
             [](On on, int type, const nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>& values,
                const Shape& shape) {
               if (values.itemsize() != facts(type_from(type)).size)
                 fail("the array is of another type");
               const nb::gil_scoped_release released;
               return from_host(on.context, type_from(type), values.data(), values.size(), shape);
             });
  module.def(
      "full",
      [](On on, int type, const Shape& shape, Number value) {
        return full(on.context, type_from(type), shape, scalar_from(value));
      },
      unlocked);
  module.def(
      "arange",
      [](On on, int type, Number start, Number stop, Number step) {
        return arange(on.context, type_from(type), scalar_from(start), scalar_from(stop),
                      scalar_from(step));
      },
      unlocked);
  module.def(
      "linspace",
      [](On on, int type, double first, double last, Index count) {
        return linspace(on.context, type_from(type), first, last, count);
      },
      unlocked);
  module.def(
      "eye",
      [](On on, int type, Index rows, Index columns) {
        return eye(on.context, type_from(type), rows, columns);
      },
      unlocked);
  module.def(
      "random",
      [](On on, int type, const Shape& shape, std::uint64_t seed, bool is_normal, double a,
         double b) {
        return queued(
            (is_normal ? normal : uniform)(on.context, type_from(type), shape, seed, a, b));
      },
      unlocked);
  module.def(
      "transfer", [](const Array& array, On on) { return transfer(array, on.context); }, unlocked);
}

void bind_array(nb::module_& module) {
  const py::WithoutGil unlocked;
  using Bound = std::optional<Index>;
  nb::class_<Array>(module, "Array")
      .def_prop_ro("shape", [](const Array& self) { return self.layout.shape; })
      .def_prop_ro("type", [](const Array& self) { return static_cast<int>(type_of(self)); })
      .def_prop_ro("device",
                   [](const Array& self) { return py::to_str(context_of(self).device().id); })
      .def("evaluate", evaluate, unlocked)
      .def("read",
           [](const Array& self, const nb::ndarray<nb::c_contig, nb::device::cpu>& target) {
             if (target.itemsize() != facts(type_of(self)).size)
               fail("the array is of another type");
             const nb::gil_scoped_release released;
             wait_for(self);
             read(self, target.data(), target.size());
           })
      .def(
          "to_string",
          [](const Array& self) {
            wait_for(self);
            return to_string(self, {});
          },
          unlocked)
      .def("permute", permute, unlocked)
      .def(
          "slice",
          [](const Array& self, Index axis, Bound start, Bound stop, Index step) {
            return slice(self, axis, start, stop, step);
          },
          "axis"_a, "start"_a.none(), "stop"_a.none(), "step"_a, unlocked)
      .def("select", select, unlocked)
      .def("reshape", reshape, unlocked)
      .def("expand", expand, unlocked)
      .def("unsqueeze", unsqueeze, unlocked)
      .def("unfold", unfold, unlocked)
      .def("diagonal", diagonal, unlocked)
      .def(
          "masked_select",
          [](const Array& self, const Array& mask) {
            wait_for(mask);
            return masked_select(self, mask);
          },
          unlocked)
      .def(
          "squeeze",
          [](const Array& self, const OptionalAxes& axes) {
            return squeeze(self, axes_from(axes));
          },
          "axes"_a.none(), unlocked)
      .def(
          "convert", [](const Array& self, int type) { return convert({self, type_from(type)}); },
          unlocked)
      .def(
          "assign",
          [](const Array& self, const Given& source) { assign(self, operand_from(source)); },
          unlocked)
      .def(
          "take",
          [](const Array& self, Index axis, const Array& indices, bool elements) {
            wait_for(indices);
            return take(self, axis, indices, elements ? Picking::elements : Picking::slices);
          },
          unlocked)
      .def(
          "put",
          [](const Array& self, Index axis, const Array& indices, const Given& values,
             bool elements) {
            wait_for(indices);
            put(self, axis, indices, operand_from(values),
                elements ? Picking::elements : Picking::slices);
          },
          unlocked);
}

void bind_computing(nb::module_& module) {
  const py::WithoutGil unlocked;
  module.def(
      "operate",
      [](std::string_view operation, int result, const std::vector<Given>& given) {
        std::vector<Operand> operands = operands_from(given);
        return queued(operate(operation, type_from(result), operands));
      },
      unlocked);
  module.def(
      "map",
      [](std::string_view expression, int result, const std::vector<Given>& given) {
        std::vector<Operand> operands = operands_from(given);
        return queued(map(expression, type_from(result), operands), long_work);
      },
      unlocked);
  module.def(
      "reduce",
      [](std::string_view name, const Array& array, const OptionalAxes& axes, bool keep) {
        return reduce(reduction_named(name), queued(array), axes_from(axes), KeepDims{keep});
      },
      "name"_a, "array"_a, "axes"_a.none(), "keep"_a, unlocked);
  module.def(
      "variance",
      [](const Array& array, const OptionalAxes& axes, double ddof, bool keep) {
        return variance(queued(array), axes_from(axes), ddof, KeepDims{keep});
      },
      "array"_a, "axes"_a.none(), "ddof"_a, "keep"_a, unlocked);
  module.def(
      "norm",
      [](const Array& array, double order, const OptionalAxes& axes, bool keep) {
        return norm(queued(array), order, axes_from(axes), KeepDims{keep});
      },
      "array"_a, "order"_a, "axes"_a.none(), "keep"_a, unlocked);
  module.def(
      "accumulate",
      [](std::string_view name, const Array& array, std::optional<Index> axis) {
        return accumulate(reduction_named(name), queued(array), axis);
      },
      "name"_a, "array"_a, "axis"_a.none(), unlocked);
  module.def(
      "matmul",
      [](const Array& a, const Array& b, int type) {
        Array product = matmul(a, b, type_from(type));
        return queued(std::move(product), static_cast<double>(size_of(a, -1)));
      },
      unlocked);
  module.def("cat", cat, unlocked);
  module.def("stack", stack, unlocked);
}

const py::Part part("tensor", [](nb::module_& module) {
  bind_array(module);
  bind_making(module);
  bind_computing(module);
});

}  // namespace
}  // namespace surefoot::tensor::core
