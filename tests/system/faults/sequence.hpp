#pragma once

#include <CL/opencl.hpp>
#include <atomic>
#include <functional>
#include <memory>
#include <random>
#include <string>
#include <vector>

namespace surefoot::testing {

bool has_unified_memory(const cl::Device& device);

/// Makes random OpenCL calls on a context, and does the same to plain vectors. Whatever the host
/// can see must equal them, or a call throws.
///
/// Each command goes to a random queue and waits for the one before it, so there is one right
/// order.
class Sequence {
 public:
  enum class Step {
    write,
    read,
    copy,
    fill,
    launch,
    allocate,
    release,
    build,
    map,
    draw,
    images,
    pointers,
    gate,
    settle
  };

  /// What the kernels may rely on, of the device that the sequence starts on.
  struct Traits {
    cl_uint compiler = 0;
    bool has_warps = false;
    bool chooses_groups = true;
  };

  /// What the device's compiler makes of some predefined macros, asked in a context of its own.
  static cl_uint number_of_compiler(const cl::Device& device);
  /// From 20 to 60 steps, with a build among them.
  static std::vector<Step> random_steps(std::mt19937& random);

  Sequence(const cl::Device& device, unsigned seed, const Traits& traits);

  /// Up to `build`, the driver sees at least one command of the step's kind.
  void take(Step step);
  void check_everything();
  /// What its kernels must have printed.
  [[nodiscard]] const std::string& said() const { return said_; }

 private:
  using Words = std::vector<cl_uint>;

  struct Memory {
    std::shared_ptr<Words> host_pointer;
    cl::Buffer buffer;
    Words model;
    cl_uint* mapped = nullptr;
    std::size_t mapped_from = 0;
    std::size_t mapped_count = 0;
  };

  /// A buffer or a sub-buffer of it.
  struct View {
    cl::Buffer buffer;
    cl_uint* model = nullptr;
    std::size_t count = 0;
    const Memory* memory = nullptr;
  };

  using Triple = cl::array<std::size_t, 3>;

  struct Picture {
    cl::Image2D image;
    std::size_t width = 0;
    std::size_t height = 0;
    Words model;

    /// The pixel of a box that has this number, row by row.
    cl_uint& at(const Triple& origin, const Triple& region, std::size_t index);
  };

  /// Of a list in shared virtual memory.
  struct Node {
    Node* next;
    cl_ulong value;
  };

  /// An allocation whose last node points to the first of the allocation before.
  struct Nodes {
    Node* first = nullptr;
    std::vector<cl_ulong> model;
  };

  struct Draw {
    cl::Buffer tickets;
    Words seen;
  };

  std::size_t below(std::size_t bound) { return random_() % bound; }
  Words random_words(std::size_t count);
  Memory& any_memory();
  View any_view(const Memory* other_than = nullptr);
  void enqueue(const std::function<void(cl::CommandQueue&, const std::vector<cl::Event>*,
                                        cl::Event*)>& call);

  void write();
  void read(const View& view, std::size_t from, std::size_t count);
  void copy();
  void fill();
  void launch();
  void draw();
  void allocate();
  void release();
  void build();
  void map();
  void unmap(Memory& memory);
  void settle();
  /// Reads and writes them without a map.
  void use_host_pointers();

  void use_images();
  Picture new_picture();
  void write_pixels(Picture& picture, const Triple& origin, const Triple& region);
  void fill_pixels(Picture& picture, const Triple& origin, const Triple& region);
  void copy_pixels(Picture& picture, const Triple& origin, Triple region);
  void read_pixels(Picture& picture, const Triple& origin, const Triple& region);
  void shift_pixels(const Picture& source, Picture& target);

  void use_pointers();
  void add_nodes();
  void walk_on_device();
  void walk_on_host();

  std::mt19937 random_;
  Traits traits_;
  std::vector<Draw> draws_;
  std::string said_;
  std::vector<std::shared_ptr<Words>> host_pointers_;  // They must outlive the buffers' commands.
  cl::Context context_;
  cl::Program others_;
  std::size_t alignment_;  // Of sub-buffers, in words.
  bool has_unified_memory_;
  std::vector<cl::CommandQueue> queues_;
  cl::Kernel mix_;
  cl::Kernel shift_;
  std::vector<Picture> pictures_;
  cl::Program list_program_;
  std::vector<Nodes> list_;
  cl_uint factor_ = 0;
  std::vector<std::unique_ptr<Memory>> memories_;
  std::vector<cl::Event> previous_;
  std::vector<cl::UserEvent> gates_;
  std::vector<std::function<void()>> once_settled_;
  std::atomic<int> callbacks_due_{0};
};

}  // namespace surefoot::testing
