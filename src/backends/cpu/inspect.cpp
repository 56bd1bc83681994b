#include "backends/cpu/inspect.hpp"

#include <CL/cl.h>

#include <charconv>

#include "backends/cpu/info/engine_device.hpp"
#include "backends/cpu/info/engine_images.hpp"
#include "compiler/compiler.hpp"
#include "compiler/facts/analyse.hpp"
#include "compiler/pipeline.hpp"
#include "platform/files.hpp"
#include "platform/streams.hpp"
#include "source/spirv.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace surefoot::engine {
namespace {

constexpr std::size_t largest_file = std::size_t{256} << 20;

constexpr std::string_view usage = R"(usage: surefoot-cpu dump FILE.cl KERNEL [OPTION...]
       surefoot-cpu pass PASS FILE.ll [OPTION...]
       surefoot-cpu facts FILE.cl [--options TEXT] [--warp N]

facts prints what the compiler can prove about each kernel, for recovery.
dump prints a kernel after each pass, and pass runs one on such a dump.
  --after STAGE   print one stage only: front-end, a pass, or assembly
  --local X,Y,Z   the local size to compile for
  --lanes N       1 to 64
  --warp N        for dump and facts: keep warps of N items in lock step, and with 32 take inline PTX
  --level N       the instruction set:{}
  --format O,T    the channel order and type of all images, as numbers (default: CL_RGBA, CL_FLOAT)
  --options TEXT  as for clBuildProgram
The passes, in order:)";

struct Request {
  std::vector<std::string> words;
  std::string after;
  std::string build_options;
  compiler::LaunchFacts facts{{0, 1, 1}, compiler::max_lanes, true, true};
  compiler::Options options;
  std::span<const os::Target> targets;
  StandIn stand_in;
  ImageFormat format{CL_RGBA, CL_FLOAT};
};

template <typename... Args>
Error wrong_usage(fmt::format_string<Args...> message, Args&&... args) {
  return make_error(Fault::caller, CL_INVALID_VALUE, message, std::forward<Args>(args)...);
}

Result<unsigned> number(const std::string& text, unsigned largest) {
  unsigned value = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, value).ptr != end || value == 0 || value > largest) {
    return wrong_usage("'{}' is not a number from 1 to {}", text, largest);
  }
  return value;
}

Result<void> set_local_size(compiler::LaunchFacts& facts, const std::string& text) {
  const std::vector<std::string> sizes = split(text, ',');
  if (sizes.empty() || sizes.size() > 3) return wrong_usage("'{}' is not a local size", text);
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    const auto size = number(sizes[axis], engine_max_group_size);
    SUREFOOT_TRY(size);
    facts.local_size[axis] = *size;
  }
  facts.row_multiple = facts.local_size[0];
  return {};
}

Result<void> set_format(ImageFormat& format, const std::string& text) {
  const auto constant = [](const std::string& digits) {
    return static_cast<std::uint16_t>(std::strtoul(digits.c_str(), nullptr, 0));
  };
  const std::vector<std::string> parts = split(text, ',');
  if (parts.size() == 2) format = {constant(parts[0]), constant(parts[1])};
  if (parts.size() == 2 && engine_supports(format, true)) return {};
  return wrong_usage("'{}' is not a format that the engine reads and writes", text);
}

Result<void> set_option(Request& request, const std::string& name, const std::string& value) {
  if (name == "--local") return set_local_size(request.facts, value);
  if (name == "--format") return set_format(request.format, value);
  if (name == "--after") {
    request.after = compiler::resolve_pass_alias(value);
  } else if (name == "--options") {
    request.build_options = value;
  } else if (name == "--lanes") {
    const auto lanes = number(value, compiler::max_lanes);
    SUREFOOT_TRY(lanes);
    request.options.lanes = *lanes;
  } else if (name == "--warp") {
    const auto width = number(value, compiler::max_lanes);
    SUREFOOT_TRY(width);
    request.stand_in = {.warp_width = *width, .inline_ptx = *width == 32};
  } else if (name == "--level") {
    const auto level = number(value, request.targets.size());
    SUREFOOT_TRY(level);
    request.options.target = request.targets[*level - 1];
  } else {
    return wrong_usage("unknown option '{}'", name);
  }
  return {};
}

Result<SourceUnit> read_unit(const Request& request) {
  const auto text = os::read_file(request.words[1], largest_file);
  if (!text) return wrong_usage("{}", text.error().message);
  if (spirv::is_module(*text)) return SourceUnit{.options = request.build_options, .spirv = *text};
  return SourceUnit{*text, request.build_options, os::working_directory()};
}

Result<void> dump(Request request) {
  const auto unit = read_unit(request);
  SUREFOOT_TRY(unit);
  bool printed = false;
  request.options.dump = [&](std::string_view stage, std::string_view code) {
    if (request.after.empty()) os::write_stdout(fmt::format("\n; ---- after {} ----\n", stage));
    if (!request.after.empty() && request.after != stage) return;
    os::write_stdout(code);
    printed = true;
  };
  const compiler::BuildResult built = compiler::Compiler(request.options)
                                          .build(std::make_shared<ProgramSource>(ProgramSource{
                                              BuildGoal::build, {*unit}, {}, request.stand_in}));
  for (const std::string& line : split(built.report->log, '\n'))
    os::write_stderr(printable(line) + "\n");
  if (!built.program) return Error{Fault::kernel, built.report->status, "the build failed"};
  const compiler::Kernel* kernel = built.program->find(request.words[2]);
  if (kernel == nullptr) return wrong_usage("there is no kernel '{}'", request.words[2]);
  const auto count = [&](ParameterKind kind) {
    return std::ranges::count(kernel->info.parameters, kind, &Parameter::kind);
  };
  request.facts.formats.resize(count(ParameterKind::image), request.format);
  request.facts.samplers.resize(count(ParameterKind::sampler), {false, Addressing::clamp_to_edge});
  SUREFOOT_TRY(built.program->code(*kernel, request.facts));
  if (!printed) return wrong_usage("no stage '{}' ran for this kernel", request.after);
  return {};
}

Result<void> run_one_pass(const Request& request) {
  const auto text = os::read_file(request.words[2], largest_file);
  if (!text) return wrong_usage("{}", text.error().message);
  const auto result = compiler::run_pass(request.words[1], *text, request.facts, request.options);
  SUREFOOT_TRY(result);
  os::write_stdout(*result);
  return {};
}

std::string text_of(const ElementType& element) {
  if (element.kind == ElementType::none) return "untyped";
  const char kind = element.kind == ElementType::real             ? 'f'
                    : element.kind == ElementType::signed_integer ? 'i'
                                                                  : 'u';
  return fmt::format("{}{}x{}", kind, 8 * element.size, +element.width);
}

std::string text_of(Variance bits) {
  std::string text;
  for (const auto& [bit, name] : {std::pair(variance::rounding, " rounding"),
                                  {variance::device, " device"},
                                  {variance::order, " order"},
                                  {variance::groups, " groups"}}) {
    if ((bits & bit) != 0) text += name;
  }
  return text.empty() ? "exact" : "varies by" + text;
}

std::string text_of(const KernelFacts& kernel) {
  std::string text = fmt::format("kernel {}\n", kernel.name);
  for (std::size_t index = 0; index < kernel.parameters.size(); ++index) {
    const auto& [may_write, element, variance, inputs, sure_stores] = kernel.parameters[index];
    if (!may_write) continue;
    text += fmt::format("  writes {}: {}, {}, inputs", index, text_of(element), text_of(variance));
    for (std::size_t input = 0; input < kernel.parameters.size(); ++input) {
      if ((inputs >> input % 64 & 1) != 0) text += fmt::format(" {}", input);
    }
    text += fmt::format("{}{}\n", inputs == 0 ? " none" : "",
                        sure_stores.empty() ? "" : ", with sure stores");
  }
  if (kernel.may_print) text += fmt::format("  prints: {}\n", text_of(kernel.printed));
  return kernel.uses_program_variables ? text + "  uses program-scope variables\n" : text;
}

Result<void> show_facts(const Request& request) {
  const auto unit = read_unit(request);
  SUREFOOT_TRY(unit);
  const ProgramFacts facts =
      compiler::facts::analyse({BuildGoal::build, {*unit}, {}, request.stand_in}, request.options)
          .facts;
  if (!facts.why_not_on_engine.empty()) {
    os::write_stdout("not on the engine: " + printable(facts.why_not_on_engine) + "\n");
  }
  for (const std::string& name : facts.extensions) os::write_stdout("uses " + name + "\n");
  for (const KernelFacts& kernel : facts.kernels) os::write_stdout(text_of(kernel));
  return {};
}

Result<void> run(const std::vector<std::string>& arguments, std::span<const os::Target> targets) {
  Request request{.targets = targets};
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    if (arguments[at].starts_with("--") && at + 1 < arguments.size()) {
      SUREFOOT_TRY(set_option(request, arguments[at], arguments[at + 1]));
      ++at;
    } else {
      request.words.push_back(arguments[at]);
    }
  }
  if (request.words.size() == 3 && request.words[0] == "dump") return dump(request);
  if (request.words.size() == 3 && request.words[0] == "pass") return run_one_pass(request);
  std::string levels;
  for (std::size_t at = 0; at < request.targets.size(); ++at)
    levels += fmt::format(" {} ({})", at + 1, request.targets[at].name);
  if (request.words.size() == 2 && request.words[0] == "facts") return show_facts(request);
  std::string help = fmt::format(usage, levels);
  for (const std::string_view pass : compiler::pass_names()) help.append("\n  ") += pass;
  os::write_stderr(help + "\n");
  return wrong_usage("wrong usage");
}

}  // namespace

int inspect(const std::vector<std::string>& arguments, std::span<const os::Target> targets) {
  set_log_level(LogLevel::debug);
  const auto result = run(arguments, targets);
  if (result) return 0;
  os::write_stderr("surefoot-cpu: " + printable(result.error().message) + "\n");
  return result.error().fault == Fault::caller ? 2 : 1;
}

}  // namespace surefoot::engine
