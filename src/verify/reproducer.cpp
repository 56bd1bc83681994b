#include "verify/reproducer.hpp"

#include <CL/cl.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "platform/files.hpp"

namespace surefoot::verify {
namespace {

constexpr std::string_view reproducer_head =
    R"(/* Repeats one launch that a device got wrong. In this folder:
 *
 *     cc reproduce.c -o reproduce -lOpenCL && ./reproduce [BUILD OPTION]
 *
 * It exits with 1 if the result is wrong, 0 if it is right, and 2 if it cannot run. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Only a SPIR-V module needs it, and older loaders lack it. */
extern cl_program clCreateProgramWithIL(cl_context, const void *, size_t, cl_int *)
    __attribute__((weak));

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_kernel kernel;
static cl_int status;

static void check(const char *what) {
  if (status == CL_SUCCESS) return;
  fprintf(stderr, "%s failed with OpenCL error %d\n", what, status);
  exit(2);
}

/* With no name, zeros. */
static char *load(const char *name, size_t size) {
  char *bytes = calloc(size + 1, 1);
  FILE *file = name ? fopen(name, "rb") : NULL;
  if (!bytes || (name && (!file || fread(bytes, 1, size, file) != size))) {
    fprintf(stderr, "cannot load %s\n", name ? name : "zeros");
    exit(2);
  }
  if (file) fclose(file);
  return bytes;
}

/* The device of that name, or else the first. */
static void open_device(const char *wanted) {
  cl_platform_id platforms[16];
  cl_uint platform_count = 0;
  char name[256] = "";
  clGetPlatformIDs(16, platforms, &platform_count);
  for (cl_uint p = 0; p < platform_count && p < 16; ++p) {
    cl_device_id devices[16];
    cl_uint count = 0;
    if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, 16, devices, &count)) continue;
    for (cl_uint d = 0; d < count && d < 16; ++d) {
      clGetDeviceInfo(devices[d], CL_DEVICE_NAME, sizeof name, name, NULL);
      if (!device || strcmp(name, wanted) == 0) device = devices[d];
    }
  }
  context = clCreateContext(NULL, 1, &device, NULL, NULL, &status), check("finding a device");
  queue = clCreateCommandQueue(context, device, 0, &status), check("clCreateCommandQueue");
  clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL);
  printf("On %s:\n", name);
}

static cl_program translate(const char *name, size_t size, const char *options, const char *more,
                            int is_linked) {
  const char *text = load(name, size);
  char *all = load(NULL, strlen(more) + 1 + strlen(options));
  sprintf(all, "%s %s", more, options);
  cl_program program = strstr(name, ".spv") && clCreateProgramWithIL
                           ? clCreateProgramWithIL(context, text, size, &status)
                           : clCreateProgramWithSource(context, 1, &text, &size, &status);
  check("making the program");
  status = is_linked ? clCompileProgram(program, 1, &device, all, 0, NULL, NULL, NULL, NULL)
                     : clBuildProgram(program, 1, &device, all, NULL, NULL);
  check("building");
  return program;
}

static void pass(cl_uint index, size_t size, const void *value) {
  status = clSetKernelArg(kernel, index, size, value), check("clSetKernelArg");
}

int main(int argc, char **argv) {
  const char *more = argc > 1 ? argv[1] : "";
)";

constexpr std::string_view reproducer_tail = R"(  int is_wrong = 0;
  for (size_t i = 0; i < sizeof expected / sizeof *expected; ++i) {
    number found;
    memcpy(&found, result + expected[i].offset, sizeof found);
    const number right = expected[i].value;
    const double error = found > right ? found - right : right - found;
    if (found == right || error <= expected[i].allowed) continue;
    if (isnan(1.0 * found) && isnan(1.0 * right)) continue;
    printf("wrong: byte %zu has " FORMAT ", not " FORMAT "\n", expected[i].offset, (shown)found,
           (shown)right);
    is_wrong = 1;
  }
  if (!is_wrong) puts("right");
  return is_wrong;
}
)";

/// Every byte but plain ones is escaped, so no text can end the literal or start a trigraph.
std::string c_string(std::string_view text) {
  std::string literal = "\"";
  for (const char letter : text) {
    const bool is_plain =
        letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\' && letter != '?';
    literal += is_plain ? std::string(1, letter)
                        : fmt::format("\\{:03o}", static_cast<unsigned char>(letter));
  }
  return literal + '"';
}

std::string_view as_text(Contents bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

class ReproducerWriter {
 public:
  ReproducerWriter(std::string folder, const LaunchCapture& capture)
      : folder_(std::move(folder)), capture_(capture) {}

  Result<void> write(const Judge& judge, const DeviceInfo& device, const std::string& finding) {
    line("puts({});",
         c_string(fmt::format("Seen on {} ({}, driver {}) while {}", device.name(),
                              device.platform_version, device.text(CL_DRIVER_VERSION), finding)));
    line("open_device({});", c_string(device.name()));
    SUREFOOT_TRY(add_program());
    for (std::size_t range = 0; range < capture_.ranges.size(); ++range)
      SUREFOOT_TRY(add_memory(range));
    for (std::size_t index = 0; index < capture_.launch.arguments.size(); ++index)
      add_argument(index);
    add_launch();
    add_result(judge);
    return save("reproduce.c", code_.append(reproducer_tail));
  }

 private:
  template <typename... Args>
  void line(fmt::format_string<Args...> text, Args&&... args) {
    code_.append("  ").append(fmt::format(text, std::forward<Args>(args)...)).append("\n");
  }

  Result<void> save(const std::string& name, std::string_view contents) const {
    return os::replace_file(folder_ + "/" + name, contents, os::Readers::owner);
  }

  Result<void> add_program() {
    const ProgramSource& source = *capture_.source;
    const bool is_linked = source.goal == BuildGoal::link;
    line("cl_program units[{}];", source.units.size());
    for (std::size_t index = 0; index < source.units.size(); ++index) {
      const SourceUnit& unit = source.units[index];
      const std::string name = fmt::format("source{}.{}", index, unit.is_spirv() ? "spv" : "cl");
      const std::string& text = unit.is_spirv() ? unit.spirv : unit.text;
      SUREFOOT_TRY(save(name, text));
      line("units[{}] = translate(\"{}\", {}, {}, more, {:d});", index, name, text.size(),
           c_string((source.stand_in.unoptimised ? "-cl-opt-disable " : "") + unit.options),
           is_linked);
    }
    if (is_linked) {
      line(
          "units[0] = clLinkProgram(context, 1, &device, {}, {}, units, NULL, NULL, &status), "
          "check(\"linking\");",
          c_string(source.link_options), source.units.size());
    }
    line("kernel = clCreateKernel(units[0], {}, &status), check(\"clCreateKernel\");",
         c_string(capture_.launch.kernel));
    return {};
  }

  void add_image(const std::string& name, const ImageShape& shape, const std::string& buffer,
                 const std::string& data) {
    line(
        "cl_mem {} = clCreateImage(context, {}, &(cl_image_format){{{}, {}}}, "
        "&(cl_image_desc){{{}, {}, {}, {}, {}, {}, .buffer = {}}}, {}, &status);",
        name, data == "NULL" ? "0" : "CL_MEM_COPY_HOST_PTR", shape.format.order, shape.format.type,
        object_type_of(shape.type), shape.width, shape.height, shape.depth, shape.depth,
        data == "NULL" ? shape.row_pitch : 0, buffer, data);
    line("check(\"clCreateImage\");");
  }

  Result<void> add_memory(std::size_t index) {
    const CapturedRange& range = capture_.ranges[index];
    const Contents bytes(range.before.get(), range.size);
    std::string file = "NULL";
    if (std::ranges::count(bytes, std::byte{0}) != std::ssize(bytes)) {
      const std::string name = fmt::format("memory{}.bin", index);
      SUREFOOT_TRY(save(name, as_text(bytes)));
      file = c_string(name);
    }
    const std::string data = fmt::format("load({}, {})", file, range.size);
    if (const auto shape = capture_.allocation_for(index, {}).image) {
      add_image(fmt::format("memory{}", index), *shape, "NULL", data);
    } else {
      line("cl_mem memory{} = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, {}, {}, &status);",
           index, range.size, data);
      line("check(\"clCreateBuffer\");");
    }
    return {};
  }

  /// Gives the name of the memory object that covers just these bytes.
  std::string add_part(std::size_t index, const BufferArgument& memory) {
    const std::size_t range = capture_.range_index(memory);
    const std::uint64_t size = memory.size - memory.interior;
    if (size == capture_.ranges[range].size) return fmt::format("memory{}", range);
    line(
        "cl_mem part{} = clCreateSubBuffer(memory{}, 0, CL_BUFFER_CREATE_TYPE_REGION, "
        "&(cl_buffer_region){{{}, {}}}, &status);",
        index, range, memory.offset + memory.interior - capture_.ranges[range].offset, size);
    line("check(\"clCreateSubBuffer\");");
    return fmt::format("part{}", index);
  }

  void add_argument(std::size_t index) {
    const Argument& argument = capture_.launch.arguments[index];
    if (const auto memory = memory_of(argument)) {
      std::string name = add_part(index, *memory);
      const auto* image = std::get_if<ImageArgument>(&argument);
      if (image != nullptr && !capture_.allocation_for(capture_.range_index(*memory), {}).image) {
        const std::string buffer = std::exchange(name, fmt::format("image{}", index));
        add_image(name, image->shape, buffer, "NULL");
      }
      line("pass({}, sizeof(cl_mem), &{});", index, name);
    } else if (const auto* value = std::get_if<ValueArgument>(&argument)) {
      line("pass({}, {}, {});", index, value->bytes.size(), c_string(as_text(value->bytes)));
    } else if (const auto* local = std::get_if<LocalArgument>(&argument)) {
      line("pass({}, {}, NULL);", index, local->size);
    } else if (const auto* sampler = std::get_if<SamplerArgument>(&argument)) {
      const auto& [normalized, addressing, filter] = sampler->sampler;
      line(
          "pass({}, sizeof(cl_sampler), &(cl_sampler){{clCreateSampler(context, {:d}, "
          "CL_ADDRESS_NONE + {}, CL_FILTER_NEAREST + {}, NULL)}});",
          index, normalized, static_cast<int>(addressing), static_cast<int>(filter));
    } else {
      line("pass({}, sizeof(cl_mem), NULL);", index);
    }
  }

  void add_launch() {
    const Grid& grid = capture_.launch.grid;
    const auto sizes = [](const auto& three) {
      return fmt::format("(size_t[]){{{}}}", fmt::join(three, ", "));
    };
    line("status = clEnqueueNDRangeKernel(queue, kernel, {}, {}, {}, {}, 0, NULL, NULL);",
         grid.dimensions, sizes(grid.offset), sizes(grid.global),
         grid.local ? sizes(*grid.local) : "NULL");
    line("check(\"clEnqueueNDRangeKernel\");");
  }

  void add_result(const Judge& judge) {
    const Judge::Mismatch& fault = judge.fault();
    const std::size_t range = capture_.range_index(fault.memory);
    line("char *result = load(NULL, {});", fault.memory.size);
    if (const auto shape = capture_.allocation_for(range, {}).image) {
      const bool is_flat = shape->type == ImageType::image1d_array;
      line(
          "status = clEnqueueReadImage(queue, memory{}, CL_TRUE, (size_t[3]){{0}}, (size_t[]){{{}, "
          "{}, {}}}, 0, 0, result, 0, NULL, NULL);",
          range, shape->width, is_flat ? shape->depth : shape->height, is_flat ? 1 : shape->depth);
    } else {
      line("status = clEnqueueReadBuffer(queue, memory{}, CL_TRUE, {}, {}, result, 0, NULL, NULL);",
           range, fault.memory.offset - capture_.ranges[range].offset, fault.memory.size);
    }
    line("check(\"reading the result\");");

    const ElementType element = fault.comparison.element();
    const bool is_real = element.kind == ElementType::real;
    const char* integers[] = {"cl_uchar", "cl_ushort", "cl_uint", "cl_ulong"};
    const std::string type = !is_real            ? integers[std::countr_zero(element.size)]
                             : element.size == 4 ? "float"
                                                 : "double";
    line("typedef {} number;", type);
    line("typedef {} shown;", is_real ? "double" : "unsigned long long");
    code_ += fmt::format("#define FORMAT \"{}\"\n", is_real ? "%.17g" : "%#llx");
    line("/* Of argument {}: what a CPU computes, and how far rounding may move that. */",
         fault.index);
    line("const struct {{ size_t offset; number value; double allowed; }} expected[] = {{");
    for (const auto& [offset, allowed] : fault.outliers.first) {
      const Contents value = judge.expected().subspan(offset, element.size);
      line("    {{{}, *(number *)memcpy(&(number){{0}}, {}, sizeof(number)), {:e}}},", offset,
           c_string(as_text(value)), allowed);
    }
    line("}};");
  }

  std::string folder_;
  const LaunchCapture& capture_;
  std::string code_{reproducer_head};
};

}  // namespace

Result<std::string> write_reproducer(const std::string& directory, const LaunchCapture& capture,
                                     const Judge& judge, const DeviceInfo& device,
                                     const std::string& finding) {
  namespace fs = std::filesystem;
  std::string name = capture.launch.kernel.substr(0, 100);
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  std::error_code error;
  fs::create_directories(directory, error);
  std::string folder = directory + "/" + name;
  for (int copy = 2; !error && !fs::create_directory(folder, error); ++copy) {
    folder = fmt::format("{}/{}-{}", directory, name, copy);
  }
  if (!error) fs::permissions(folder, fs::perms::owner_all, error);
  if (error)
    return make_error(Fault::caller, CL_INVALID_VALUE, "cannot make a folder in {}: {}", directory,
                      error.message());
  SUREFOOT_TRY(ReproducerWriter(folder, capture).write(judge, device, finding));
  return folder;
}

}  // namespace surefoot::verify
