#pragma once

#include <dlfcn.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <string>
#include <surefoot/surefoot.hpp>
#include <vector>

#include "fixtures/scratch.hpp"

namespace surefoot::testing {

/// Tests may change the environment. This puts it back for the next test of the same process.
class EnvironmentKeeper : public ::testing::EmptyTestEventListener {
  void OnTestStart(const ::testing::TestInfo& /*test*/) override {
    entries_.clear();
    for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry)
      entries_.emplace_back(*entry);
  }

  void OnTestEnd(const ::testing::TestInfo& /*test*/) override {
    clearenv();
    for (const std::string& entry : entries_) {
      const std::size_t sign = entry.find('=');
      setenv(entry.substr(0, sign).c_str(), entry.substr(sign + 1).c_str(), 1);
    }
  }

  std::vector<std::string> entries_;
};

// NOLINTNEXTLINE(cert-err58-cpp)
inline const bool keeps_environment =
    (::testing::UnitTest::GetInstance()->listeners().Append(new EnvironmentKeeper), true);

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
  // The driver's faults are remembered there, and must not count in the next test.
  const ::testing::TestInfo& test = *::testing::UnitTest::GetInstance()->current_test_info();
  const auto own = std::filesystem::path(cache.path()) / test.test_suite_name() / test.name();
  setenv("SUREFOOT_CACHE_DIR", own.c_str(), 1);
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
