#include "sequence.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>

namespace surefoot::testing {
namespace {

constexpr std::size_t word = sizeof(cl_uint);
constexpr std::size_t warp = 32;

const char* mix_source = R"(
kernel void mix_in(global uint* y, global const uint* x, uint count, uint salt) {
  size_t i = get_global_id(0);
  y[i] = y[i] * FACTOR + x[i % count] + salt;
})";

const char* other_source = R"(
// Its sums do not depend on the order.
kernel void tally(global uint* y, global const uint* x, uint count, uint salt) {
  atomic_add(&y[get_global_id(0) / 2], x[get_global_id(0) % count] ^ salt);
}
kernel void through_cast(global const uint* y, global const uint* x, uint count, uint salt) {
  size_t i = get_global_id(0);
  ((global uchar*)(size_t)y)[4 * i + 1] ^= x[i % count] + salt;
}
kernel void by_macro(global uint* y, global const uint* x, uint count, uint salt) {
  uint compiler = __OPENCL_VERSION__;
#ifdef __clang_major__
  compiler += 1000 * __clang_major__;
#endif
#if defined cl_khr_3d_image_writes || defined cl_khr_subgroups
  compiler += 1;
#endif
#ifndef cl_khr_fp64
  compiler += sizeof(0.5);
#endif
  y[get_global_id(0)] += compiler * salt;
}
kernel void exchange(global uint* y, global const uint* x, uint count, uint salt) {
  local volatile uint lanes[32];
  lanes[get_local_id(0)] = y[get_global_id(0)];
#ifndef LOCK_STEP
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
  uint other = lanes[get_local_id(0) ^ 31];
#if defined LOCK_STEP && defined cl_khr_subgroup_shuffle
  other = 2 * sub_group_shuffle_xor(y[get_global_id(0)], 31) - other;  // A warp is a sub-group.
#endif
  y[get_global_id(0)] += other * salt;
}
#ifdef cl_khr_subgroups
kernel void by_sub_group(global uint* y, global const uint* x, uint count, uint salt) {
  y[get_global_id(0)] += sub_group_reduce_add(y[get_global_id(0)]) * salt;
}
#endif
kernel void say(global uint* y, global const uint* x, uint count, uint salt) {
  printf("said %u %u\n", salt, y[0]++);
}
kernel void draw(global uint* y, global uint* next) {
  y[get_global_id(0)] = atomic_inc(next);
})";

void require(bool condition, const char* what) {
  if (!condition) throw std::runtime_error(what);
}

}  // namespace

bool has_unified_memory(const cl::Device& device) {
  cl_bool answer = CL_FALSE;
  device.getInfo(CL_DEVICE_HOST_UNIFIED_MEMORY, &answer);
  return answer != CL_FALSE;
}

cl_uint Sequence::number_of_compiler(const cl::Device& device) {
  const cl::Context context(device);
  cl::CommandQueue queue(context, device);
  cl_uint number = 0;
  const cl::Buffer y(context, CL_MEM_COPY_HOST_PTR, word, &number);
  cl::Program program(context, other_source);
  program.build("");
  cl::KernelFunctor<cl::Buffer, cl::Buffer, cl_uint, cl_uint>(program, "by_macro")(
      cl::EnqueueArgs(queue, 1), y, y, 1, 1);
  queue.enqueueReadBuffer(y, CL_TRUE, 0, word, &number);
  return number;
}

std::vector<Sequence::Step> Sequence::random_steps(std::mt19937& random) {
  using enum Step;
  constexpr std::array choices{write,  write,    read,     read,    read,   copy,     fill,
                               launch, launch,   launch,   launch,  launch, allocate, release,
                               map,    map,      draw,     images,  images, images,   gate,
                               settle, pointers, pointers, pointers};
  std::vector<Step> steps(20 + random() % 40);
  for (Step& step : steps) step = choices.at(random() % choices.size());
  steps[random() % steps.size()] = build;
  return steps;
}

Sequence::Sequence(const cl::Device& device, unsigned seed, const Traits& traits)
    : random_(seed),
      traits_(traits),
      context_(device),
      others_(context_, other_source),
      alignment_(device.getInfo<CL_DEVICE_MEM_BASE_ADDR_ALIGN>() / 8 / word),
      has_unified_memory_(has_unified_memory(device)) {
  queues_.emplace_back(context_, device);
  queues_.emplace_back(context_, device, CL_QUEUE_PROFILING_ENABLE);
  queues_.emplace_back(context_, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  others_.build(traits.has_warps ? "-DLOCK_STEP" : "");
}

void Sequence::take(Step step) {
  while (memories_.size() < 3) allocate();
  switch (step) {
    case Step::write:
      return write();
    case Step::read: {
      const View view = any_view();
      const std::size_t from = below(2) * below(view.count);
      return read(view, from, view.count - from - below(2) * below(view.count - from));
    }
    case Step::copy:
      return copy();
    case Step::fill:
      return fill();
    case Step::launch:
      return launch();
    case Step::allocate:
      return allocate();
    case Step::release:
      return release();
    case Step::build:
      return build();
    case Step::map:
      return map();
    case Step::draw:
      return draw();
    case Step::images:
      return use_images();
    case Step::pointers:
      return use_pointers();
    case Step::gate:
      previous_.push_back(gates_.emplace_back(context_));
      return;
    case Step::settle:
      return settle();
  }
}

Sequence::Words Sequence::random_words(std::size_t count) {
  Words words(count);
  for (cl_uint& value : words) value = random_();
  return words;
}

Sequence::Memory& Sequence::any_memory() {
  Memory& memory = *memories_[below(memories_.size())];
  unmap(memory);
  return memory;
}

Sequence::View Sequence::any_view(const Memory* other_than) {
  Memory& memory = any_memory();
  if (&memory == other_than) return any_view(other_than);
  const std::size_t count = memory.model.size();
  if (below(2) == 0) return {memory.buffer, memory.model.data(), count, &memory};
  const std::size_t from = below(count) / alignment_ * alignment_;
  const cl_buffer_region region{from * word, (1 + below(count - from)) * word};
  return {memory.buffer.createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &region),
          &memory.model[from], region.size / word, &memory};
}

void Sequence::enqueue(
    const std::function<void(cl::CommandQueue&, const std::vector<cl::Event>*, cl::Event*)>& call) {
  cl::Event event;
  call(queues_[below(queues_.size())], &previous_, &event);
  previous_ = {event};
  if (below(4) != 0) return;
  ++callbacks_due_;
  event.setCallback(
      CL_COMPLETE,
      [](cl_event, cl_int status, void* due) {
        *static_cast<std::atomic<int>*>(due) -= status == CL_COMPLETE ? 1 : 1000;
      },
      &callbacks_due_);
}

void Sequence::write() {
  const View view = any_view();
  const std::size_t pitch = 1 + below(view.count);
  const std::size_t rows = below(2) == 0 ? 1 : view.count / pitch;
  const std::size_t width = 1 + below(pitch);
  const auto data = std::make_shared<Words>(random_words(width * rows));
  for (std::size_t row = 0; row < rows; ++row) {
    std::copy_n(&(*data)[row * width], width, view.model + row * pitch + (pitch - width));
  }
  enqueue([&](auto& queue, auto* after, auto* event) {
    queue.enqueueWriteBufferRect(
        view.buffer, CL_FALSE, cl::array<std::size_t, 3>{(pitch - width) * word, 0, 0},
        cl::array<std::size_t, 3>{}, cl::array<std::size_t, 3>{width * word, rows, 1}, pitch * word,
        0, 0, 0, data->data(), after, event);
  });
  once_settled_.emplace_back([data] { std::ranges::fill(*data, 0xdead); });
}

void Sequence::read(const View& view, std::size_t from, std::size_t count) {
  const auto data = std::make_shared<Words>(count);
  enqueue([&](auto& queue, auto* after, auto* event) {
    queue.enqueueReadBuffer(view.buffer, CL_FALSE, from * word, count * word, data->data(), after,
                            event);
  });
  once_settled_.emplace_back(
      [data, expected = Words(view.model + from, view.model + from + count)] {
        require(*data == expected, "a read gave the wrong data");
      });
}

void Sequence::copy() {
  const View source = any_view();
  const View target = any_view(source.memory);
  const std::size_t count = 1 + below(std::min(source.count, target.count));
  const std::size_t from = source.count - count;
  std::copy_n(source.model + from, count, target.model);
  enqueue([&](auto& queue, auto* after, auto* event) {
    queue.enqueueCopyBuffer(source.buffer, target.buffer, from * word, 0, count * word, after,
                            event);
  });
}

void Sequence::fill() {
  const View view = any_view();
  const cl_uint value = below(2) * random_();
  std::fill_n(view.model, view.count, value);
  enqueue([&](auto& queue, auto* after, auto* event) {
    queue.enqueueFillBuffer(view.buffer, value, 0, view.count * word, after, event);
  });
}

void Sequence::launch() {
  if (factor_ == 0) build();
  const View y = any_view();
  const View x = any_view(y.memory);
  const cl_uint salt = random_();
  const std::array names{"mix_in",   "mix_in",   "tally", "through_cast",
                         "by_macro", "exchange", "say",   "by_sub_group"};
  std::string name = names.at(below(names.size()));
  const bool needs_warps = name == "exchange" || name == "by_sub_group";
  if ((needs_warps && y.count < warp) ||
      others_.getInfo<CL_PROGRAM_KERNEL_NAMES>().find(name) == std::string::npos) {
    name = "mix_in";
  }
  const bool in_warps = needs_warps && name != "mix_in";
  cl::Kernel kernel = name == "mix_in" ? mix_ : cl::Kernel(others_, name.c_str());
  std::size_t lanes = 1;
  if (name == "by_sub_group") {
    require(
        clGetKernelSubGroupInfo(kernel(), nullptr, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE,
                                sizeof warp, &warp, sizeof lanes, &lanes, nullptr) == CL_SUCCESS,
        "the size of sub-groups is not told");
  }
  const std::size_t items = name == "say" ? 1 : in_warps ? y.count / warp * warp : y.count;
  const Words before(y.model, y.model + items);
  if (name == "say")
    said_ += "said " + std::to_string(salt) + " " + std::to_string(y.model[0]++) + "\n";
  for (std::size_t i = 0; i < items; ++i) {
    const cl_uint input = x.model[i % x.count];
    if (name == "mix_in") y.model[i] = y.model[i] * factor_ + input + salt;
    if (name == "tally") y.model[i / 2] += input ^ salt;
    if (name == "through_cast") y.model[i] ^= ((input + salt) & 0xff) << 8;
    if (name == "by_macro") y.model[i] += traits_.compiler * salt;
    if (name == "exchange") y.model[i] += before[i ^ (warp - 1)] * salt;
    if (name == "by_sub_group") {
      const cl_uint* first = &before[i / lanes * lanes];
      y.model[i] += std::accumulate(first, first + std::min(lanes, warp), cl_uint{0}) * salt;
    }
  }
  kernel.setArg(0, y.buffer);
  kernel.setArg(1, x.buffer);
  kernel.setArg(2, static_cast<cl_uint>(x.count));
  kernel.setArg(3, salt);
  // Some drivers compile a kernel again for each size of group.
  const cl::NDRange group = in_warps ? warp : 1;
  enqueue([&](auto& queue, auto* after, auto* event) {
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, items,
                               traits_.chooses_groups && !in_warps ? cl::NullRange : group, after,
                               event);
  });
}

/// No model knows who gets which ticket. The host looks at some now, and at all in the end.
void Sequence::draw() {
  constexpr std::size_t count = 16384;
  cl_uint first = 0;
  const cl::Buffer next(context_, CL_MEM_COPY_HOST_PTR, word, &first);
  Draw& draw =
      draws_.emplace_back(Draw{cl::Buffer(context_, 0, count * word), Words(1 + below(count))});
  cl::Kernel kernel(others_, "draw");
  kernel.setArg(0, draw.tickets);
  kernel.setArg(1, next);
  enqueue([&](auto& queue, auto* after, auto* event) {
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, count, warp, after, event);
  });
  enqueue([&](auto& queue, auto* after, auto* event) {
    queue.enqueueReadBuffer(draw.tickets, CL_FALSE, 0, draw.seen.size() * word, draw.seen.data(),
                            after, event);
  });
}

void Sequence::allocate() {
  Memory& memory = *memories_.emplace_back(std::make_unique<Memory>());
  // The largest span several pieces of a transfer, and chunks of a checkpoint.
  memory.model = random_words(1 + below(below(100) == 0 ? 2'500'000
                                        : below(8) == 0 ? 20'000
                                                        : 300));
  const std::size_t bytes = memory.model.size() * word;
  if (below(3) == 0) {
    memory.host_pointer = host_pointers_.emplace_back(std::make_shared<Words>(memory.model));
    memory.buffer = cl::Buffer(context_, CL_MEM_USE_HOST_PTR, bytes, memory.host_pointer->data());
  } else {
    memory.buffer = cl::Buffer(context_, CL_MEM_COPY_HOST_PTR | below(2) * CL_MEM_ALLOC_HOST_PTR,
                               bytes, memory.model.data());
  }
}

void Sequence::release() {
  std::swap(memories_[below(memories_.size())], memories_.back());
  unmap(*memories_.back());
  memories_.pop_back();
}

void Sequence::build() {
  factor_ = 3 + 2 * below(2);
  cl::Program program(context_, mix_source);
  program.build(("-DFACTOR=" + std::to_string(factor_)).c_str());
  mix_ = cl::Kernel(program, "mix_in");
}

/// The mapping stays until the buffer is next needed, so that faults fall inside it.
void Sequence::map() {
  Memory& memory = any_memory();
  memory.mapped_from = below(memory.model.size());
  memory.mapped_count = 1 + below(memory.model.size() - memory.mapped_from);
  enqueue([&](auto& queue, auto* after, auto* event) {
    memory.mapped = static_cast<cl_uint*>(queue.enqueueMapBuffer(
        memory.buffer, CL_FALSE, CL_MAP_READ | CL_MAP_WRITE, memory.mapped_from * word,
        memory.mapped_count * word, after, event));
  });
  settle();
  cl_uint* model = &memory.model[memory.mapped_from];
  require(std::equal(model, model + memory.mapped_count, memory.mapped),
          "a map gave the wrong data");
  for (std::size_t i = 0; i < memory.mapped_count; i += 2) memory.mapped[i] = model[i] = random_();
}

void Sequence::unmap(Memory& memory) {
  cl_uint* mapped = std::exchange(memory.mapped, nullptr);
  if (mapped == nullptr) return;
  require(std::equal(mapped, mapped + memory.mapped_count, &memory.model[memory.mapped_from]),
          "mapped memory has changed");
  enqueue([&](auto& queue, auto* after, auto* event) {
    queue.enqueueUnmapMemObject(memory.buffer, mapped, after, event);
  });
}

void Sequence::settle() {
  std::shuffle(gates_.begin(), gates_.end(), random_);
  for (cl::UserEvent& gate : std::exchange(gates_, {})) gate.setStatus(CL_COMPLETE);
  if (!previous_.empty()) cl::Event::waitForEvents(previous_);
  for (const auto& action : std::exchange(once_settled_, {})) action();
  if (has_unified_memory_) use_host_pointers();
}

void Sequence::use_host_pointers() {
  for (const auto& memory : memories_) {
    if (!memory->host_pointer) continue;
    require(*memory->host_pointer == memory->model, "a host pointer shows the wrong data");
    for (std::size_t left = below(4); left != 0; --left) {
      const std::size_t at = below(memory->model.size());
      (*memory->host_pointer)[at] = memory->model[at] = random_();
    }
  }
}

void Sequence::check_everything() {
  settle();
  for (const auto& memory : memories_) {
    unmap(*memory);
    read({memory->buffer, memory->model.data()}, 0, memory->model.size());
  }
  if (!list_.empty()) walk_on_host();
  for (Picture& picture : pictures_) read_pixels(picture, {}, {picture.width, picture.height, 1});
  settle();
  for (const auto& [tickets, seen] : draws_) {
    Words all(tickets.getInfo<CL_MEM_SIZE>() / word);
    queues_[0].enqueueReadBuffer(tickets, CL_TRUE, 0, all.size() * word, all.data());
    require(std::equal(seen.begin(), seen.end(), all.begin()),
            "a ticket that was seen has changed");
    std::ranges::sort(all);
    require(all.back() == all.size() - 1 && std::ranges::adjacent_find(all) == all.end(),
            "the tickets are not each drawn once");
  }
  for (int tries = 0; callbacks_due_ > 0 && tries < 60'000; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  require(callbacks_due_ == 0, "a callback did not run exactly once, with success");
}

}  // namespace surefoot::testing
