#pragma once

#include <CL/cl_icd.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

// The tests call the ICD as programs do, through the system's loader, and it runs on the engine.
// With SUREFOOT_TEST_ANY_DEVICE=1 they take the first device that the environment offers instead.
namespace surefoot::testing {

using Ints = std::vector<cl_int>;

inline constexpr size_t huge = SIZE_MAX;

#define EXPECT_OK(...) EXPECT_EQ((__VA_ARGS__), CL_SUCCESS)
#define ASSERT_OK(...) ASSERT_EQ((__VA_ARGS__), CL_SUCCESS)

/// The status of a call that makes an object, and must not have made one.
template <typename Call, typename... Args>
cl_int refusal(Call call, Args... args) {
  cl_int status = CL_SUCCESS;
  EXPECT_EQ(call(args..., &status), nullptr);
  return status;
}

/// The object that a call must make.
template <typename Call, typename... Args>
auto made(Call call, Args... args) {
  cl_int status = CL_INVALID_VALUE;
  const auto object = call(args..., &status);
  EXPECT_OK(status);
  return object;
}

/// The answer of a clGet*Info call, which must be of exactly this type's size.
template <typename T, typename Call, typename... Args>
T info(Call call, Args... args) {
  T value{};
  size_t size = 0;
  EXPECT_OK(call(args..., sizeof(T), &value, &size));
  EXPECT_EQ(size, sizeof(T));
  return value;
}

template <typename Call, typename... Args>
std::string text_info(Call call, Args... args) {
  size_t size = 0;
  EXPECT_OK(call(args..., 0, nullptr, &size));
  std::string text(size, '?');
  EXPECT_OK(call(args..., size, text.data(), nullptr));
  EXPECT_EQ(text.find('\0'), size - 1);
  return text.substr(0, text.find('\0'));
}

cl_int status_of(cl_event event);

/// 0, 1, 2 and so on.
Ints counting(size_t count);

/// Waits for what another thread brings about. It gives up only after a minute.
bool eventually(const std::function<bool()>& condition);

/// A context with one queue. What its functions make is released with it.
class Client {
 public:
  Client();
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  cl_command_queue new_queue(cl_command_queue_properties properties);
  cl_mem buffer(Ints contents, cl_mem_flags flags = 0);
  /// `origin` and `count` are in ints.
  cl_mem sub_buffer(cl_mem parent, size_t origin, size_t count, cl_mem_flags flags = 0);
  cl_event user_event();
  cl_program program(const std::string& source);
  cl_program built(const std::string& source, const char* options = "");
  cl_kernel kernel(cl_program program, const char* name = "k");
  cl_kernel kernel(const std::string& source) { return kernel(built(source)); }

  /// Launches `kernel` with `buffer` as its first argument, an item for each int.
  void launch(cl_kernel kernel, cl_mem buffer);
  void fill(cl_command_queue on, cl_mem buffer, cl_int value,
            const std::vector<cl_event>& after = {}, cl_event* event = nullptr);
  Ints read(cl_mem buffer);
  std::string log(cl_program program);

  /// The alignment of sub-buffers, in ints.
  [[nodiscard]] size_t alignment() const;
  /// For calls that the loader does not pass on, or checks itself.
  [[nodiscard]] const cl_icd_dispatch& dispatch() const;

  template <typename Handle>
  Handle own(Handle handle, cl_int (*release)(Handle)) {
    releases_.emplace_back([=] { return release(handle); });
    return handle;
  }

  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;

 private:
  std::vector<std::function<cl_int()>> releases_;
};

class ClientTest : public ::testing::Test, public Client {};

inline constexpr const char* doubling =
    "kernel void k(global int* a) { a[get_global_id(0)] *= 2; }";

}  // namespace surefoot::testing
