#pragma once

#include <gtest/gtest.h>

#include <string>

#include "compiler/compiler.hpp"

namespace surefoot::testing {

inline std::shared_ptr<const ProgramSource> program_of(const std::string& text,
                                                       const std::string& options = "",
                                                       const std::string& directory = "") {
  return std::make_shared<ProgramSource>(
      ProgramSource{BuildGoal::build, {{text, options, directory}}, ""});
}

inline ::testing::AssertionResult mentions(std::string_view text, std::string_view part) {
  if (text.find(part) != std::string_view::npos) return ::testing::AssertionSuccess() << text;
  return ::testing::AssertionFailure() << "no '" << part << "' in:\n" << text;
}

}  // namespace surefoot::testing
