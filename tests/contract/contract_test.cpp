// What every backend promises, tested on each of them.
#include <CL/cl.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "fixtures/backends.hpp"
#include "runtime/protect.hpp"

namespace surefoot::testing {
namespace {

using Ints = std::vector<std::int32_t>;

constexpr const char* kernels = R"(
typedef struct { char tag; float4 scale; long offset; } Affine;
kernel void add(global int* y, global const int* x, int step) {
  y[get_global_id(0)] += x ? x[get_global_id(0)] : step;
}
kernel void place(global int* out) {
  size_t x = get_global_id(0) - get_global_offset(0), y = get_global_id(1) - get_global_offset(1);
  size_t z = get_global_id(2) - get_global_offset(2);
  out[(z * get_global_size(1) + y) * get_global_size(0) + x] =
      get_global_id(0) + 100 * get_global_id(1) + 10000 * get_global_id(2) +
      1000000 * get_group_id(1);
}
kernel __attribute__((reqd_work_group_size(4, 1, 1)))
void reverse(global int* data, local int* tile, constant int* bias, Affine affine) {
  tile[get_local_id(0)] = data[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  data[get_global_id(0)] =
      tile[3 - get_local_id(0)] * (int)affine.scale.w + affine.offset + affine.tag + bias[0];
}
)";

struct Affine {
  cl_char tag;
  cl_float4 scale;
  cl_long offset;
};

struct Subject {
  const char* name;
  std::unique_ptr<Backend> (*open)();
};

class AnyBackend : public ::testing::TestWithParam<Subject> {
 protected:
  Completion run(const Command& command) {
    return must(surefoot::run(*backend, command, generous_deadline()));
  }
  Completion next() { return must(backend->wait(generous_deadline())).value(); }

  BuildReport build(std::shared_ptr<const ProgramSource> source) {
    program = ProgramId{++last_id};
    return *run(Build{program, std::move(source)}).build;
  }

  BufferArgument buffer_of(const Ints& values) {
    const BufferArgument buffer{BufferId{++last_id}, 0, values.size() * sizeof values[0]};
    run(Allocate{buffer.buffer, buffer.size});
    run(Write{buffer.buffer, {}, {buffer.size}, borrowed(values.data())});
    return buffer;
  }

  Ints contents(const BufferArgument& buffer) {
    Ints values(buffer.size / sizeof(std::int32_t));
    run(Read{buffer.buffer, {buffer.offset}, {buffer.size}, borrowed(values.data())});
    return values;
  }

  Launch add(const BufferArgument& target, std::int32_t step) {
    return {program,
            "add",
            {target, NullArgument{}, ValueArgument{bytes_of(step)}},
            {.global = {target.size / sizeof step, 1, 1}}};
  }

  static Ints counting(std::size_t count) {
    Ints values(count);
    std::iota(values.begin(), values.end(), 0);
    return values;
  }

  std::unique_ptr<Backend> backend = GetParam().open();
  std::uint64_t last_id = 0;
  ProgramId program{};
};

TEST_P(AnyBackend, DescribesItsDeviceAndHasNothingPending) {
  EXPECT_NE(backend->device().name(), "");
  EXPECT_GE(backend->device().get<std::size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE), 1U);
  EXPECT_GE(backend->device().get<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE), 128U << 20);
  EXPECT_FALSE(must(backend->wait(no_deadline)).has_value());
}

TEST_P(AnyBackend, ReportsKernelsAndTheirParameters) {
  const BuildReport report = build(source_of(kernels));
  ASSERT_EQ(report.status, CL_SUCCESS) << report.log;
  ASSERT_EQ(report.kernels.size(), 3U);
  const auto kernel = std::ranges::find(report.kernels, "reverse", &KernelInfo::name);
  ASSERT_NE(kernel, report.kernels.end());
  EXPECT_EQ(kernel->required_group_size, (std::array<std::uint64_t, 3>{4, 1, 1}));
  std::vector<ParameterKind> kinds;
  kinds.reserve(kernel->parameters.size());
  for (const Parameter& parameter : kernel->parameters) kinds.push_back(parameter.kind);
  using enum ParameterKind;
  EXPECT_EQ(kinds, (std::vector{global, local, constant, value}));
  EXPECT_EQ(kernel->parameters[1].name, "tile");
}

TEST_P(AnyBackend, BadSourceIsAReportAndTheStreamGoesOn) {
  const BuildReport report = build(source_of("kernel void f() {\n  no_such_name = 1;\n}"));
  EXPECT_EQ(report.status, CL_BUILD_PROGRAM_FAILURE);
  EXPECT_NE(report.log.find("no_such_name"), std::string::npos) << report.log;
  run(ReleaseProgram{program});
  EXPECT_EQ(build(source_of(kernels, "-cl-no-such-option")).status, CL_INVALID_BUILD_OPTIONS);
  EXPECT_EQ(contents(buffer_of({1, 2, 3})), (Ints{1, 2, 3}));
}

TEST_P(AnyBackend, LinksUnitsThatWereCompiledApart) {
  const SourceUnit helper{"int scaled(int x) { return x * FACTOR; }", "-D FACTOR=3", "/"};
  const SourceUnit user{"int scaled(int); kernel void f(global int* y) { *y = scaled(*y); }", "",
                        "/"};
  const auto make = [](BuildGoal goal, std::vector<SourceUnit> units) {
    return std::make_shared<const ProgramSource>(ProgramSource{goal, std::move(units)});
  };
  EXPECT_EQ(build(make(BuildGoal::compile, {user})).status, CL_SUCCESS);
  ASSERT_EQ(build(make(BuildGoal::link, {helper, user})).status, CL_SUCCESS);
  const auto y = buffer_of({14});
  run(Launch{program, "f", {y}});
  EXPECT_EQ(contents(y), Ints{42});
}

TEST_P(AnyBackend, QueuedCommandsTakeEffectInOrderAndCompleteOnceEach) {
  build(source_of(kernels));
  const auto y = buffer_of(Ints(64, 0));
  constexpr int rounds = 300;
  std::vector<Ints> seen(rounds, Ints(64));
  for (Ints& snapshot : seen) {
    backend->submit(add(y, 2), {});
    backend->submit(Read{y.buffer, {}, {y.size}, borrowed(snapshot.data())}, {});
  }
  for (int round = 0; round < rounds; ++round) {
    next();
    next();
    ASSERT_EQ(seen[round], Ints(64, 2 * (round + 1)));
  }
  EXPECT_FALSE(must(backend->wait(no_deadline)).has_value());
}

TEST_P(AnyBackend, PassesEveryKindOfArgument) {
  build(source_of(kernels));
  const auto data = buffer_of(counting(8));
  const Affine affine{.tag = 1, .scale = {{0, 0, 0, 10}}, .offset = 200};
  run(Launch{program,
             "reverse",
             {data, LocalArgument{16}, buffer_of({3000}), ValueArgument{bytes_of(affine)}},
             {.global = {8, 1, 1}, .local = {{4, 1, 1}}}});
  EXPECT_EQ(contents(data), (Ints{3231, 3221, 3211, 3201, 3271, 3261, 3251, 3241}));
}

TEST_P(AnyBackend, ALaunchOnASubBufferLeavesTheRestAlone) {
  build(source_of(kernels));
  const auto whole = buffer_of(Ints(1024, 1));
  run(add({whole.buffer, 1024, 1024}, 5));
  Ints expected(1024, 1);
  std::fill_n(expected.begin() + 256, 256, 6);
  EXPECT_EQ(contents(whole), expected);
}

TEST_P(AnyBackend, RunsAThreeDimensionalGridWithOffsets) {
  build(source_of(kernels));
  const auto out = buffer_of(Ints(std::size_t{6} * 4 * 3, -1));
  run(Launch{program, "place", {out}, {3, {5, 7, 9}, {6, 4, 3}, {{3, 2, 1}}}});
  Ints expected;
  for (int z = 0; z < 3; ++z) {
    for (int y = 0; y < 4; ++y) {
      for (int x = 0; x < 6; ++x) {
        expected.push_back(x + 5 + 100 * (y + 7) + 10000 * (z + 9) + 1000000 * (y / 2));
      }
    }
  }
  EXPECT_EQ(contents(out), expected);
}

TEST_P(AnyBackend, FillsAndCopiesBoxes) {
  const auto source = buffer_of(counting(16));
  const auto target = buffer_of(Ints(12, -1));
  run(Fill{target.buffer, 8, 16, bytes_of(std::array<std::int32_t, 2>{7, 8})});
  EXPECT_EQ(contents(target), (Ints{-1, -1, 7, 8, 7, 8, -1, -1, -1, -1, -1, -1}));
  run(Copy{source.buffer, {20, 16, 64}, target.buffer, {28, 12, 24}, {8, 2, 1}});
  EXPECT_EQ(contents(target), (Ints{-1, -1, 7, 8, 7, 8, -1, 5, 6, -1, 9, 10}));
}

TEST_P(AnyBackend, CopiesWithinOneBufferBoxesThatWrapOrInterleave) {
  Ints expected = counting(64);
  const auto buffer = buffer_of(expected);
  for (const auto& [from, to] : {std::pair{45U, 32U}, std::pair{0U, 4U}}) {
    const std::uint64_t pitch = from == 0 ? 8 : 3;
    const Layout source{4UL * from, 4 * pitch, 8 * pitch};
    const Layout target{4UL * to, 4 * pitch, 8 * pitch};
    run(Copy{buffer.buffer, source, buffer.buffer, target, {8, 2, 1}});
    for (const std::uint64_t at : {0UL, 1UL, pitch, pitch + 1})
      expected[to + at] = expected[from + at];
  }
  EXPECT_EQ(contents(buffer), expected);
}

TEST_P(AnyBackend, TransfersBoxesWithDifferentPitches) {
  const auto buffer = buffer_of(Ints(12, 0));
  const Ints host = counting(16);
  run(Write{buffer.buffer, {4, 12, 24}, {4, 2, 2}, borrowed(host.data()), {8, 16, 32}});
  EXPECT_EQ(contents(buffer), (Ints{0, 2, 0, 0, 6, 0, 0, 10, 0, 0, 14, 0}));
  Ints back(5, -1);
  run(Read{buffer.buffer, {4, 12, 24}, {4, 2, 2}, borrowed(back.data()), {4, 4, 8}});
  EXPECT_EQ(back, (Ints{-1, 2, 6, 10, 14}));
}

TEST_P(AnyBackend, TransfersLargerThanTheStagingAreaKeepTheirOrder) {
  build(source_of(kernels));
  const Ints values = counting(10'000'019);
  const BufferArgument buffer{BufferId{++last_id}, 0, values.size() * sizeof values[0]};
  Ints back(values.size());
  backend->submit(Allocate{buffer.buffer, buffer.size}, {});
  backend->submit(Write{buffer.buffer, {}, {buffer.size}, borrowed(values.data())}, {});
  backend->submit(add({buffer.buffer, 0, 4}, 9), {});
  backend->submit(Read{buffer.buffer, {}, {buffer.size}, borrowed(back.data())}, {});
  backend->submit(Free{buffer.buffer}, {});
  for (int command = 0; command < 5; ++command) next();
  EXPECT_EQ(std::exchange(back[0], 0), 9);
  EXPECT_TRUE(back == values);
}

TEST_P(AnyBackend, AWriteSeesWhatAnEarlierReadPutInHostMemory) {
  build(source_of(kernels));
  const auto from = buffer_of({1, 2});
  const auto to = buffer_of({0, 0});
  Ints between{-1, -1};
  backend->submit(add(from, 10), {});
  backend->submit(Read{from.buffer, {}, {8}, borrowed(between.data())}, {});
  backend->submit(Write{to.buffer, {}, {8}, borrowed(between.data())}, {});
  for (int command = 0; command < 3; ++command) next();
  EXPECT_EQ(contents(to), (Ints{11, 12}));
}

TEST_P(AnyBackend, ALaunchSeesWhatWasReadIntoItsMappedBuffer) {
  build(source_of(kernels));
  const auto from = buffer_of({1, 2});
  const BufferArgument to{BufferId{99}, 0, 8};
  const HostMemory storage = must(backend->shareable_memory({.size = 8}));
  const HostMemory mapped = storage ? storage : must(allocate_host_memory(8));
  run(Allocate{to.buffer, 8, storage});
  backend->submit(add(from, 10), {});
  backend->submit(Read{from.buffer, {}, {8}, mapped}, {});
  backend->submit(Write{to.buffer, {}, {8}, mapped}, {});
  backend->submit(add(to, 100), {});
  for (int command = 0; command < 4; ++command) next();
  EXPECT_EQ(contents(to), (Ints{111, 112}));
}

TEST_P(AnyBackend, TimesACommandOnTheHostsClock) {
  build(source_of(kernels));
  const auto y = buffer_of(Ints(4096, 0));
  const std::uint64_t before = now_ns();
  backend->submit(add(y, 1), {.timed = Timed::yes});
  const Completion completion = next();
  constexpr std::uint64_t clock_skew = 1'000'000'000;
  EXPECT_GE(completion.start_ns + clock_skew, before);
  EXPECT_GE(completion.end_ns, completion.start_ns);
  EXPECT_LE(completion.end_ns, now_ns() + clock_skew);
}

TEST_P(AnyBackend, HandsBackWhatAKernelPrints) {
  build(source_of(R"(kernel void say(int n) { printf("n is %d\n", n); })"));
  EXPECT_EQ(run(Launch{program, "say", {ValueArgument{bytes_of(7)}}}).printed, "n is 7\n");
  EXPECT_EQ(run(Launch{program, "say", {ValueArgument{bytes_of(8)}}}).printed, "n is 8\n");
}

TEST_P(AnyBackend, AdoptedMemoryIsTheBuffer) {
  build(source_of(kernels));
  const HostMemory storage = must(backend->shareable_memory({.size = 8}));
  ASSERT_EQ(storage != nullptr, backend->device().shares_host_memory);
  if (!storage) return;
  auto* values = reinterpret_cast<std::int32_t*>(storage.get());
  values[0] = 1;
  values[1] = 2;
  run(Allocate{BufferId{99}, 8, storage});
  run(add({BufferId{99}, 0, 8}, 10));
  backend.reset();
  EXPECT_EQ(Ints(values, values + 2), (Ints{11, 12}));
}

TEST_P(AnyBackend, AFailureEndsTheStreamAfterTheCommandsBeforeIt) {
  const auto buffer = buffer_of({5});
  Ints before{0};
  Ints after{0};
  backend->submit(Read{buffer.buffer, {}, {4}, borrowed(before.data())}, {});
  backend->submit(Allocate{BufferId{99}, std::uint64_t{1} << 60}, {});
  backend->submit(Read{buffer.buffer, {}, {4}, borrowed(after.data())}, {});
  next();
  const auto failed = backend->wait(generous_deadline());
  ASSERT_FALSE(failed);
  EXPECT_NE(failed.error().message.find("allocating"), std::string::npos);
  const auto again = backend->wait(generous_deadline());
  ASSERT_FALSE(again);
  EXPECT_EQ(again.error().message, failed.error().message);
  EXPECT_EQ(before, Ints{5});
  EXPECT_EQ(after, Ints{0});
}

/// Checkpoints cut images anywhere, even through a pixel.
TEST_P(AnyBackend, TransfersAddressAnImageAsBytes) {
  std::mt19937 random(3);
  const auto below = [&](std::uint64_t bound) { return random() % bound; };
  constexpr ImageFormat format{CL_RGBA, CL_UNSIGNED_INT16};
  constexpr std::uint64_t size = 8 * 60;
  struct Modelled {
    BufferId id;
    std::optional<ImageShape> shape;
    Bytes model = Bytes(size);
  };
  std::vector<Modelled> all;
  for (const std::optional<ImageShape>& shape : std::initializer_list<std::optional<ImageShape>>{
           ImageShape::packed(ImageType::image1d, format, 60),
           ImageShape::packed(ImageType::image1d_array, format, 5, 1, 12),
           ImageShape::packed(ImageType::image2d, format, 5, 12),
           ImageShape::packed(ImageType::image2d_array, format, 5, 4, 3),
           ImageShape::packed(ImageType::image3d, format, 5, 4, 3), std::nullopt}) {
    const BufferId id = all.emplace_back(Modelled{BufferId{++last_id}, shape}).id;
    run(Allocate{id, size, {}, shape});
    run(Fill{id, 0, size, Bytes(4)});
  }
  for (int step = 0; step < 400; ++step) {
    SCOPED_TRACE(step);
    const std::uint64_t grain = below(3) == 0 ? 1 : 8;
    const Extent extent = below(2) == 0
                              ? Extent{grain * (1 + below(size / grain))}
                              : Extent{grain * (1 + below(3)), 1 + below(3), 1 + below(2)};
    const auto any_place = [&] {
      Layout layout = below(3) == 0 ? packed(extent) : Layout{0, 40, 160};
      layout.offset = grain * below((size - *end_of(layout, extent)) / grain + 1);
      return layout;
    };
    std::ranges::shuffle(all, random);
    auto& [id, shape, model] = all[0];
    const Layout here = any_place();
    const Layout there = any_place();
    Bytes host(size);
    std::ranges::generate(host, [&] { return static_cast<std::byte>(random()); });
    if (step % 4 == 0) {
      run(Write{id, here, extent, borrowed(host.data()), there});
      copy_box(model.data(), here, host.data(), there, extent);
    } else if (step % 4 == 1) {
      run(Copy{all[1].id, there, id, here, extent});
      copy_box(model.data(), here, all[1].model.data(), there, extent);
    } else if (step % 4 == 2) {
      const Bytes pattern = below(2) == 0 ? Bytes(grain) : Bytes(host.data(), &host[grain]);
      run(Fill{id, here.offset, extent.width, pattern});
      for (std::uint64_t at = 0; at < extent.width; ++at) {
        model[here.offset + at] = pattern[at % grain];
      }
    } else {
      Bytes expected = host;
      copy_box(expected.data(), there, model.data(), here, extent);
      run(Read{id, here, extent, borrowed(host.data()), there});
      ASSERT_EQ(host, expected);
    }
    run(Read{id, {}, {size}, borrowed(host.data())});
    ASSERT_EQ(host, model);
  }
}

TEST_P(AnyBackend, LaunchesTakeImagesSamplersAndImagesOverBuffers) {
  const BuildReport report = build(source_of(R"(
      kernel void shift(read_only image2d_t in, sampler_t how, write_only image2d_t out) {
        const int2 at = (int2)(get_global_id(0), get_global_id(1));
        write_imagei(out, at, read_imagei(in, how, at + (int2)(1, 0)));
      })"));
  ASSERT_EQ(report.status, CL_SUCCESS) << report.log;
  const std::vector<Parameter>& parameters = report.kernels.at(0).parameters;
  EXPECT_EQ(parameters.at(0).kind, ParameterKind::image);
  EXPECT_EQ(parameters.at(1).kind, ParameterKind::sampler);
  EXPECT_EQ(parameters.at(2).image.access, ImageAccess::write_only);
  EXPECT_EQ(parameters.at(2).image.type, ImageType::image2d);

  const auto shape = ImageShape::packed(ImageType::image2d, {CL_RGBA, CL_SIGNED_INT8}, 3, 2);
  const BufferArgument own{BufferId{++last_id}, 0, shape.size()};
  run(Allocate{own.buffer, own.size, {}, shape});
  const BufferArgument plain = buffer_of({1, 2, 3, -1, 4, 5, 6, -1});
  ImageShape gapped = shape;
  gapped.row_pitch = 16;
  gapped.slice_pitch = 32;
  const auto shift = [&](const ImageArgument& source, Addressing addressing, ImageArgument target) {
    target.access = ImageAccess::write_only;
    run(Launch{program,
               "shift",
               {source, SamplerArgument{{.addressing = addressing}}, target},
               {.dimensions = 2, .global = {3, 2, 1}}});
  };
  shift({plain.buffer, 0, gapped}, Addressing::clamp_to_edge, {own.buffer, 0, shape});
  EXPECT_EQ(contents(own), (Ints{2, 3, 3, 5, 6, 6}));
  shift({own.buffer, 0, shape}, Addressing::clamp, {plain.buffer, 0, gapped});
  EXPECT_EQ(contents(plain), (Ints{3, 3, 0, -1, 6, 6, 0, -1}));
}

/// The test driver behind a journal that takes a checkpoint whenever it can, and a time limit.
std::unique_ptr<Backend> open_journalled() {
  const auto open_first = [] { return open_driver(test_driver_path()); };
  return must(protect({{open_first()->device(), open_first}, {engine_device({}), open_engine}},
                      {.checkpoint_budget = 100, .timeout = Seconds(1000)},
                      {.shortest_interval = {}}));
}

INSTANTIATE_TEST_SUITE_P(
    , AnyBackend,
    ::testing::Values(Subject{"Engine", open_engine}, Subject{"Journal", open_journalled},
                      Subject{"SparingEvents", open_sparing_driver},
                      Subject{"PoCL", [] { return open_driver("libpocl.so.2"); }},
                      Subject{"TestDriver", [] { return open_driver(test_driver_path()); }}),
    [](const auto& subject) { return subject.param.name; });

}  // namespace
}  // namespace surefoot::testing
