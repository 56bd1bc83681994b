#include "generator.hpp"

#include "arithmetic.cl.hpp"
#include "random.cl.hpp"

namespace surefoot::tensor::core {
namespace {

/// Every device takes 1024 bytes of arguments, and the kernels have a few of their own.
constexpr std::size_t most_generated_arguments = 100;

template <typename... Parts>
void append(std::string& text, const Parts&... parts) {
  ((text += parts), ...);
}

std::string named(char letter, std::size_t number) {
  return letter + std::to_string(number);
}

/// The text is on lines of its own, since it may end in a comment.
void append_result(std::string& code, const std::string& text, DType type) {
  append(code, "(", facts(type).in_kernels, type == DType::boolean ? ")(bool)(\n" : ")(\n", text,
         "\n);");
}

constexpr std::string_view input_names = "xyzw";

/// Writes the body of `evaluate`.
class Evaluator {
 public:
  Evaluator(const Expression& expression, const std::array<const Runs*, 3>& counters,
            std::optional<Value> staged)
      : steps_(expression.steps()) {
    split_counter("column", *counters[0]);
    split_counter("row", *counters[1]);
    split_counter("depth", *counters[2]);
    for (Value value = 0; value < steps_.size(); ++value) {
      add_step(value);
      if (value != staged) continue;
      fetch_code = code + "return " + named('v', value) + ";\n";
      append(code, named('v', value), " = staged;\n");
    }
  }

  std::string code;
  std::string fetch_code;
  std::vector<std::int64_t> numbers;
  std::vector<const Allocation*> memories;

 private:
  std::string number(std::int64_t value) {
    numbers.push_back(value);
    return "N(" + std::to_string(numbers.size() - 1) + ")";
  }

  std::string pointer(const Allocation& memory) {
    const auto index = std::ranges::find(memories, &memory) - memories.begin();
    if (index == std::ssize(memories)) memories.push_back(&memory);
    return named('m', index);
  }

  void split_counter(const char* counter, const Runs& runs) {
    for (const Run& run : runs) {
      append(code, "const long ", named('i', runs_.size()), " = ");
      if (&run == &runs.back()) {
        append(code, counter, ";\n");
      } else {
        const std::string size = "(ulong)" + number(run.size);
        append(code, counter, " % ", size, "; ", counter, " /= ", size, ";\n");
      }
      runs_.push_back(&run);
    }
  }

  std::string place(Value value) {
    std::string sum = number(steps_[value].layout.offset);
    for (std::size_t index = runs_.size(); index-- > 0;) {
      const Index stride = runs_[index]->strides[value];
      if (stride != 0) append(sum, " + ", named('i', index));
      if (stride != 0 && stride != 1) append(sum, " * ", number(stride));
    }
    return sum;
  }

  void add_step(Value value) {
    const Step& step = steps_[value];
    const std::string name = named('v', value);
    append(code, facts(step.type).in_kernels, " ", name);
    if (step.kind == Step::Kind::load) {
      append(code, " = ", pointer(*step.memory), "[", place(value), "];\n");
    } else if (step.kind == Step::Kind::place) {
      append(code, " = ", place(value), ";\n");
    } else if (step.kind == Step::Kind::constant) {
      const char* opening = step.type == DType::float32   ? " = as_float((int)"
                            : step.type == DType::float64 ? " = as_double("
                                                          : " = (";
      append(code, opening, number(step.bits), ");\n");
    } else {
      code += "; { ";
      if (step.memory) {
        append(code, "global const ", facts(step.memory->type).in_kernels,
               "* m = ", pointer(*step.memory), "; ");
      }
      for (std::size_t index = 0; index < step.inputs.size(); ++index) {
        const Value input = step.inputs[index];
        append(code, facts(steps_[input].type).in_kernels, " ", input_names[index], " = ",
               named('v', input), "; ");
      }
      append(code, name, " = ");
      append_result(code, step.text, step.type);
      code += " }\n";
    }
  }

  const std::vector<Step>& steps_;
  std::vector<const Run*> runs_;
};

std::string library_for(std::string_view code) {
  std::string library(tensor_kernels::arithmetic.text);
  if (code.find("random_") != std::string_view::npos) library += tensor_kernels::random.text;
  return library + '\n';
}

}  // namespace

Launch::Launch(const Hold& hold, const Work& work, const Runs& columns, const Runs& rows,
               const Runs& depths, std::optional<Value> staged)
    : hold_(hold) {
  const Evaluator evaluator(work.expression, {&columns, &rows, &depths}, staged);
  const auto& numbers = evaluator.numbers;
  std::string parameters;
  std::string names;
  arguments_.reserve(evaluator.memories.size() + numbers.size() + 12);
  const auto add = [&](const std::string& type, const std::string& name, Argument argument) {
    append(parameters, type, " ", name, ", ");
    append(names, name, ", ");
    arguments_.push_back(std::move(argument));
  };
  for (const Allocation* memory : evaluator.memories) {
    add(for_type("global const $*", memory->type), named('m', arguments_.size()),
        memory->argument());
  }
  if (arguments_.size() + numbers.size() <= most_generated_arguments) {
    define("N(i)", "n##i");
    for (std::size_t i = 0; i < numbers.size(); ++i) add("long", named('n', i), numbers[i]);
  } else {
    define("N(i)", "numbers[i]");
    numbers_ = std::make_unique<Allocation>(hold, DType::int64, std::ssize(numbers));
    std::get<Buffer<std::int64_t>>(numbers_->buffer).write(numbers);
    add("global const long*", "numbers", numbers_->argument());
  }
  define("PARAMETERS", parameters);
  define("ARGUMENTS", names);
  define("GROUP", hold->group_size());

  std::string values;
  for (std::size_t field = 0; field < 3; ++field) {
    const bool is_used = field < work.fields.size();
    const DType type = is_used ? work.expression.type_of(work.fields[field]) : DType::int32;
    append(generated_, "typedef ", facts(type).in_kernels, " ", "XYZ"[field], ";\n");
    append(values, is_used ? named('v', work.fields[field]) : "0", ", ");
  }
  constexpr std::string_view inlined = "static inline __attribute__((always_inline))\n";
  constexpr std::string_view counters = "(PARAMETERS long column, long row, long depth";
  if (staged) {
    append(generated_, for_type("typedef $ Staged;\n", work.expression.type_of(*staged)), inlined,
           "Staged fetch", counters, ") {\n", evaluator.fetch_code, "}\n");
  }
  append(generated_, "typedef struct { X x; Y y; Z z; long at; } Values;\n", inlined,
         "Values evaluate", counters, staged ? ", Staged staged" : "", ") {\n", evaluator.code,
         "const Values values = {", values, named('v', work.at), "};\nreturn values;\n}\n");
}

void Launch::define(std::string_view name, std::string_view text) {
  append(generated_, "#define ", name, " ", text, "\n");
}

void Launch::run(std::string_view kernel, std::initializer_list<Source> sources,
                 const Range& range) {
  append(generated_, "// ", kernel, "\n");
  const auto whole_source = [&] {
    std::string text = library_for(generated_) + generated_;
    for (const Source& source : sources) append(text, source.text, "\n");
    return text;
  };
  hold_->launch(generated_, whole_source, kernel, range, arguments_);
}

void check_formula(const Hold& hold, const std::string& text, const std::vector<DType>& inputs,
                   DType result) {
  std::string code = "kernel void trial(";
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    append(code, facts(inputs[index]).in_kernels, " ", input_names[index], ", ");
  }
  append(code, for_type("global $* surefoot_result) { *surefoot_result =\n", result),
         "#line 0 \"expression\"\n");
  append_result(code, text, result);
  try {
    (void)hold->build(library_for(code) + code + " }\n");
  } catch (const Error& error) {
    if (error.build_log().empty()) throw;
    throw Error(error.fault(), "map: the expression does not compile", error.code(),
                error.build_log());
  }
}

}  // namespace surefoot::tensor::core
