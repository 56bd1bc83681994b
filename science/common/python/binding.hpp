// What the parts of the extension module share. It is private: each part's public interface is the
// typed Python beside its bindings.cpp. Any surefoot::Error becomes a surefoot.Error.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <functional>
#include <memory>
#include <span>

#include "surefoot/context.hpp"

namespace surefoot::science::python {

namespace nb = nanobind;

/// One of these at namespace scope adds the submodule `_native.<name>`.
struct Part {
  Part(const char* name, void (*bind)(nb::module_&)) noexcept;
};

/// For `def`: the function runs without the GIL, and so must not touch Python's objects.
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

/// What `surefoot._science.context()` returns.
struct SharedContext {
  Context context;
  unsigned upsets_seen = 0;
};

/// An array that is read where it lies. Python should pass one of this type, in C order.
template <typename T>
using Input = nb::ndarray<const T, nb::c_contig, nb::device::cpu>;

template <typename T>
using Output = nb::ndarray<nb::numpy, T>;

template <typename T>
[[nodiscard]] std::vector<T> to_vector(const Input<T>& values) {
  return {values.data(), values.data() + values.size()};
}

/// Gives `owned` to Python, to be deleted with the last array that it is the owner of.
template <typename T>
[[nodiscard]] nb::capsule owner_of(std::unique_ptr<T> owned) {
  nb::capsule owner(owned.get(), [](void* value) noexcept { delete static_cast<T*>(value); });
  (void)owned.release();  // NOLINT(bugprone-unused-return-value)
  return owner;
}

/// A vector that takes over the values' memory.
template <typename T>
[[nodiscard]] Output<T> to_array(std::vector<T> values) {
  auto owned = std::make_unique<std::vector<T>>(std::move(values));
  const std::span all(*owned);
  return Output<T>(all.data(), {all.size()}, owner_of(std::move(owned)));
}

/// The bytes of a name or a file, as from `surefoot._science.path_bytes`.
[[nodiscard]] inline std::string to_string(const nb::bytes& bytes) {
  return {bytes.c_str(), bytes.size()};
}

/// Text from a file, which need not be UTF-8.
[[nodiscard]] nb::str to_str(std::string_view text);

/// Call it often in long work that has released the GIL. After Ctrl-C it throws, and Python sees
/// KeyboardInterrupt. It takes the GIL 20 times a second at most.
void check_signals();

/// For long work that cannot call that: runs it on another thread while this one, which must have
/// released the GIL, looks for signals. After Ctrl-C it runs on unheeded, so it must own its data.
void run_interruptibly(std::function<void()> work);

/// It changes in the child of a fork.
[[nodiscard]] unsigned fork_count();

}  // namespace surefoot::science::python
