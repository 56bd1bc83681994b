#include "unit/icd/client.hpp"

namespace surefoot::testing {
namespace {

class ErrorCallbacks : public ClientTest {
 protected:
  ErrorCallbacks() {
    context = own(made(clCreateContext, nullptr, 1, &device, hear, this), clReleaseContext);
    queue = new_queue(0);
  }

  /// The one message since the last call.
  std::string heard() {
    EXPECT_EQ(messages.size(), 1U);
    return messages.empty() ? "" : std::exchange(messages, {}).front();
  }

  std::vector<std::string> messages;
  std::function<void()> reaction = [] {};

 private:
  static void CL_CALLBACK hear(const char* message, const void* /*details*/, size_t /*size*/,
                               void* self) {
    static_cast<ErrorCallbacks*>(self)->messages.emplace_back(message);
    static_cast<ErrorCallbacks*>(self)->reaction();
  }
};

TEST_F(ErrorCallbacks, HearOfAFailedCallOnAnyObjectOfTheContext) {
  Ints host(5);
  cl_mem data = buffer({1, 2, 3, 4});
  cl_kernel k = kernel(doubling);
  cl_event gate = user_event();
  EXPECT_OK(clSetUserEventStatus(gate, -1));
  EXPECT_TRUE(messages.empty());

  clEnqueueReadBuffer(queue, data, CL_TRUE, 0, 20, host.data(), 0, nullptr, nullptr);
  EXPECT_EQ(heard(), "clEnqueueReadBuffer returns -30: 20 bytes at 0 overrun a buffer of 16");
  refusal(clCreateBuffer, context, 0, 0, nullptr);
  EXPECT_TRUE(heard().starts_with("clCreateBuffer returns -61: "));
  clSetMemObjectDestructorCallback(data, nullptr, nullptr);
  EXPECT_TRUE(heard().starts_with("clSetMemObjectDestructorCallback returns -30: "));
  clSetKernelArg(k, 1, 0, nullptr);
  EXPECT_EQ(heard(), "clSetKernelArg returns -49: k has no argument 1");
  clWaitForEvents(1, &gate);
  EXPECT_TRUE(heard().starts_with("clWaitForEvents returns -14: "));
  clBuildProgram(program("nonsense"), 0, nullptr, "", nullptr, nullptr);
  EXPECT_TRUE(heard().starts_with("clBuildProgram returns -11: "));

  cl_program part = program("void absent(void); kernel void k() { absent(); }");
  EXPECT_OK(clCompileProgram(part, 0, nullptr, "", 0, nullptr, nullptr, nullptr, nullptr));
  own(clLinkProgram(context, 0, nullptr, "", 1, &part, nullptr, nullptr, nullptr),
      clReleaseProgram);
  EXPECT_TRUE(heard().starts_with("clLinkProgram returns -17: "));

  const Client other;
  refusal(clCreateBuffer, other.context, 0, 0, nullptr);
  EXPECT_TRUE(messages.empty());
}

TEST_F(ErrorCallbacks, MayCallOpenClAndFailThemselves) {
  cl_kernel k = kernel(doubling);
  cl_mem data = buffer({1, 2});
  reaction = [&] {
    launch(k, data);
    EXPECT_EQ(clSetKernelArg(k, 1, 0, nullptr), CL_INVALID_ARG_INDEX);
  };
  // This one is refused under the kernel's lock.
  EXPECT_EQ(clEnqueueTask(queue, k, 0, nullptr, nullptr), CL_INVALID_KERNEL_ARGS);
  EXPECT_EQ(heard(), "clEnqueueTask returns -52: argument 0 of k is not set");
  EXPECT_EQ(read(data), (Ints{2, 4}));
}

}  // namespace
}  // namespace surefoot::testing
