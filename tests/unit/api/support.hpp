#pragma once

#include <dlfcn.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <string>
#include <surefoot/surefoot.hpp>

#include "fixtures/scratch.hpp"

// ctest gives each test a process of its own, so tests may change the environment.
namespace surefoot::testing {

/// Makes the test driver, with this plan, the machine's only driver.
inline void use_test_driver(const std::string& plan) {
  static const Scratch cache;
  Dl_info library{};
  dladdr(version().data(), &library);
  const auto driver =
      std::filesystem::path(library.dli_fname).replace_filename("libsurefoot-test-driver.so");
  unsetenv("OCL_ICD_FILENAMES");
  unsetenv("SUREFOOT_DEVICE");
  setenv("OCL_ICD_VENDORS", driver.c_str(), 1);
  setenv("SUREFOOT_CACHE_DIR", cache.path().c_str(), 1);
  setenv("SUREFOOT_TEST_FAULT", plan.c_str(), 1);
}

/// The error that `action` throws.
template <typename Action>
Error error_of(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  ADD_FAILURE() << "nothing was thrown";
  return {Fault::internal, "nothing was thrown"};
}

/// Runs on the engine, on PoCL, and on the device that SUREFOOT_TEST_DEVICE names.
class AnyDevice : public ::testing::TestWithParam<std::string> {
 protected:
  Context context{GetParam()};
};

inline std::vector<std::string> tested_devices() {
  const char* named = std::getenv("SUREFOOT_TEST_DEVICE");
  return named != nullptr ? std::vector<std::string>{named}
                          : std::vector<std::string>{"cpu", "pocl"};
}

}  // namespace surefoot::testing

#define EXPECT_HOLDS(text, part) \
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, part, std::string(text))

/// The statement is refused as the caller's fault, with a message that holds `part`.
#define EXPECT_REFUSED(statement, part)                                             \
  do {                                                                              \
    const auto refusal = ::surefoot::testing::error_of([&] { (void)(statement); }); \
    EXPECT_EQ(refusal.fault(), ::surefoot::Fault::caller);                          \
    EXPECT_HOLDS(refusal.what(), part);                                             \
  } while (false)
