// What the tensors of one context share: built kernels, spare buffers and a lock.
#pragma once

#include <list>
#include <mutex>
#include <unordered_map>
#include <variant>

#include "dtype.hpp"

namespace surefoot::tensor::core {

/// In the order of DType.
using AnyBuffer = std::variant<Buffer<bool>, Buffer<std::int32_t>, Buffer<std::int64_t>,
                               Buffer<float>, Buffer<double>>;

struct Allocation;
struct Pending;

/// It lives as long as any of the context's tensors. Except where noted, use it through a Hold.
class Workspace {
 public:
  explicit Workspace(const Context& context) : context_(context), device_(context.device()) {}
  static std::shared_ptr<Workspace> of(const Context& context);

  [[nodiscard]] const Context& context() const { return context_; }
  /// What kernels are shaped for. They are right on any device that the context can move to, so
  /// this may lag behind a failover.
  [[nodiscard]] const Device& device() const { return device_; }
  void follow_failover() {
    if (!is_interrupted()) device_ = context_.device();
  }
  /// Whether the caller is the context's failover callback, run by a build in the middle of another
  /// operation. That has chosen its kernel's shape, and may be about to overwrite what it reads.
  [[nodiscard]] bool is_interrupted() const { return is_building_; }
  /// The items in a group, or 0 on the CPU engine, which runs plain rows best.
  [[nodiscard]] Index group_size() const;

  /// Launches the kernel `name` of the source that `key` stands for.
  void launch(const std::string& key, const std::function<std::string()>& source,
              std::string_view name, const Range& range, std::span<const Argument> arguments);
  [[nodiscard]] Program build(const std::string& source);

  /// Its contents are undefined. Fresh memory costs page faults, which take longer than most
  /// kernels.
  AnyBuffer take_buffer(DType type, Index count);
  /// Safe without a Hold.
  void give_back(AnyBuffer buffer) noexcept;
  void free_spares();

  [[nodiscard]] Statistics statistics() const;

  /// Memory that is worth freeing when only small pending results still read it.
  std::vector<std::weak_ptr<Allocation>> large_memories;

 private:
  friend class Hold;
  struct Spare {
    AnyBuffer buffer;
    std::uint64_t since;
  };
  void trim_spares();

  Context context_;
  Device device_;
  std::recursive_mutex mutex_;
  std::unordered_map<std::string, Kernel> kernels_;
  Statistics statistics_;
  bool is_building_ = false;

  mutable std::mutex spares_mutex_;
  const std::uint64_t most_spare_bytes_ = device_.global_memory / 8;
  std::list<Spare> spares_;
  std::uint64_t spare_bytes_ = 0;
  std::uint64_t requests_ = 0;
};

/// Keeps a workspace alive, and other threads out of it and its tensors.
class Hold {
 public:
  explicit Hold(std::shared_ptr<Workspace> workspace)
      : workspace_(std::move(workspace)), lock_(workspace_->mutex_) {}
  explicit Hold(const Context& context) : Hold(Workspace::of(context)) {}
  explicit Hold(const Array& array);

  Workspace* operator->() const { return workspace_.get(); }
  [[nodiscard]] const std::shared_ptr<Workspace>& shared() const { return workspace_; }
  /// Throws unless the array is of this context.
  void admit(std::string_view operation, const Array& array) const;

 private:
  std::shared_ptr<Workspace> workspace_;
  std::scoped_lock<std::recursive_mutex> lock_;
};

/// A buffer, which becomes a spare when no storage or expression uses it any more.
struct Allocation {
  Allocation(const Hold& hold, DType element, Index elements)
      : workspace(hold.shared()),
        type(element),
        count(elements),
        buffer(hold->take_buffer(element, elements)) {}
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation() { workspace->give_back(std::move(buffer)); }

  [[nodiscard]] Argument argument() const {
    return std::visit([](const auto& typed) { return Argument(typed); }, buffer);
  }

  std::shared_ptr<Workspace> workspace;
  DType type;
  Index count;
  AnyBuffer buffer;
  /// The storage that had it last.
  std::weak_ptr<Storage> owner;
  /// What must be computed before this is written.
  std::vector<std::weak_ptr<Pending>> readers;
};

}  // namespace surefoot::tensor::core
