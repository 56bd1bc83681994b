#pragma once

#include <CL/cl.h>

#include <memory>
#include <utility>

// A handle is the address of a slot in a table that is never freed, because loaders read the
// dispatch pointer of any handle, released or not. A handle is valid for as long as its object
// lives: while the program holds a reference, or another object or a pending command needs it.
//
// A forked child keeps the platforms and devices. Other handles that it inherits can only be
// retained and released, and their objects are never touched, since their locks may be held.
namespace surefoot::icd {

enum class Kind : unsigned char {
  none,
  platform,
  device,
  context,
  queue,
  memory,
  program,
  kernel,
  event,
  sampler
};

template <typename Handle>
inline constexpr Kind kind_of = Kind::none;
template <>
inline constexpr Kind kind_of<cl_platform_id> = Kind::platform;
template <>
inline constexpr Kind kind_of<cl_device_id> = Kind::device;
template <>
inline constexpr Kind kind_of<cl_context> = Kind::context;
template <>
inline constexpr Kind kind_of<cl_command_queue> = Kind::queue;
template <>
inline constexpr Kind kind_of<cl_mem> = Kind::memory;
template <>
inline constexpr Kind kind_of<cl_program> = Kind::program;
template <>
inline constexpr Kind kind_of<cl_kernel> = Kind::kernel;
template <>
inline constexpr Kind kind_of<cl_event> = Kind::event;
template <>
inline constexpr Kind kind_of<cl_sampler> = Kind::sampler;

struct Slot;

/// Whatever a handle can name.
class Object {
 public:
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;

  /// Gives `object` a handle, with one reference that the program holds.
  static void publish(std::shared_ptr<Object> object, Kind kind);

  /// The references that the program holds.
  [[nodiscard]] cl_uint references() const;

 protected:
  Object() = default;
  ~Object();

  [[nodiscard]] void* slot() const { return slot_; }

 private:
  Slot* slot_ = nullptr;
};

template <typename OpenClHandle>
class Handled : public Object {
 public:
  using Handle = OpenClHandle;
  [[nodiscard]] Handle handle() const { return static_cast<Handle>(slot()); }
};

/// These take any address at all. They refuse one that is not a valid handle of that kind with
/// `code`, or without one, with the kind's own CL_INVALID_*.
std::shared_ptr<Object> find_object(const void* handle, Kind kind, cl_int code = CL_SUCCESS);
void retain_object(const void* handle, Kind kind);
void release_object(const void* handle, Kind kind);

template <typename T>
std::shared_ptr<T> checked(typename T::Handle handle, cl_int code = CL_SUCCESS) {
  return std::static_pointer_cast<T>(find_object(handle, kind_of<typename T::Handle>, code));
}

template <typename T, typename... Args>
std::shared_ptr<T> create(Args&&... args) {
  auto object = std::make_shared<T>(std::forward<Args>(args)...);
  Object::publish(object, kind_of<typename T::Handle>);
  return object;
}

template <typename Handle>
void retain(Handle handle) {
  retain_object(handle, kind_of<Handle>);
}

template <typename Handle>
void release(Handle handle) {
  release_object(handle, kind_of<Handle>);
}

/// For calls that have nothing to do but check their handle.
template <typename Handle>
void validate(Handle handle) {
  find_object(handle, kind_of<Handle>);
}

}  // namespace surefoot::icd
