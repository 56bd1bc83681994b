#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "surefoot/buffer.hpp"
#include "surefoot/range.hpp"

namespace surefoot::v1 {

/// Room for `count` elements in each group's local memory, for a `local T*` parameter.
template <Plain T>
struct Local {
  explicit Local(std::size_t elements) : count(elements) {}
  std::size_t count;
};

/// One argument of a launch: a Buffer, a Local, nullptr, or a number, Vector or struct by value. It
/// keeps its buffer alive, and holds a copy of a value.
class Argument {
 public:
  template <Plain T>
  Argument(Buffer<T>& buffer) : Argument(std::as_const(buffer)) {
    is_const_ = false;
  }
  /// A const buffer is passed like any other. What a kernel may write, and so what a checkpoint
  /// must copy, is found from its code.
  template <Plain T>
  Argument(const Buffer<T>& buffer)
      : kind_(Kind::buffer), type_(detail::type_of<T>), buffer_(buffer.raw().state_) {}
  template <Plain T>
  Argument(Local<T> local) : kind_(Kind::local), type_(detail::type_of<T>), count_(local.count) {}
  Argument(std::nullptr_t) : kind_(Kind::null) {}
  template <Plain T>
  Argument(const T& value)
      : kind_(Kind::value),
        type_(detail::type_of<T>),
        bytes_(reinterpret_cast<const char*>(&value), sizeof value) {}

 private:
  friend struct detail::Access;
  enum class Kind { buffer, local, null, value };

  Kind kind_;
  detail::Type type_;
  std::shared_ptr<detail::BufferState> buffer_;
  bool is_const_ = true;
  std::size_t count_ = 0;
  std::string bytes_;
};

/// A kernel of a built program. It holds no arguments, so any threads may launch it at once.
class SUREFOOT_API Kernel {
 public:
  // There is no move, so that none is ever left empty.
  Kernel(const Kernel&) = default;
  Kernel& operator=(const Kernel&) = default;

  /// Queues a launch, and does not wait. The arguments' count, kinds, types and sizes are checked
  /// first. Numbers are not converted: a `float` parameter takes 2.0f, and not 2.0 or 2.
  template <typename... Arguments>
    requires(std::is_constructible_v<Argument, Arguments&> && ...)
  Event operator()(const Range& range, Arguments&&... arguments) const {
    const std::array<Argument, sizeof...(Arguments)> list{Argument(arguments)...};
    return launch(range, list);
  }
  /// For a list that is put together at run time.
  Event launch(const Range& range,
               std::span<const Argument> arguments) const;  // NOLINT(*nodiscard)

  [[nodiscard]] const std::string& name() const;
  [[nodiscard]] std::size_t parameter_count() const;
  /// The largest group that the device promises to run.
  [[nodiscard]] std::size_t max_group_size() const;
  /// Groups of a multiple of this size run best.
  [[nodiscard]] std::size_t preferred_group_multiple() const;
  /// The bytes of local memory that it declares.
  [[nodiscard]] std::size_t local_memory() const;

 private:
  friend class Program;
  Kernel(std::shared_ptr<detail::ProgramState> program, std::size_t index)
      : program_(std::move(program)), index_(index) {}

  std::shared_ptr<detail::ProgramState> program_;
  std::size_t index_;
};

}  // namespace surefoot::v1
