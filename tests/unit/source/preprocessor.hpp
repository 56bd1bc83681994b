#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "fixtures/results.hpp"
#include "fixtures/scratch.hpp"
#include "platform/files.hpp"
#include "support/text.hpp"

namespace surefoot::testing {

inline std::string one_of(std::mt19937& random, std::initializer_list<const char*> choices) {
  return choices.begin()[random() % choices.size()];
}

/// The words that the system's C preprocessor makes of `text`, or "failed" alone if it refuses.
inline std::vector<std::string> try_preprocess(const std::string& text,
                                               const std::string& options) {
  const Scratch elsewhere;
  elsewhere.write("in.c", text);
  const auto command = fmt::format(
      "cd '{}' && " PREPROCESSOR " -w -trigraphs {} in.c >out 2>errors", elsewhere.path(), options);
  if (std::system(command.c_str()) != 0) return {"failed"};
  std::string output = must(os::read_file(elsewhere.path() + "/out", 1 << 24));
  std::ranges::replace(output, '\n', ' ');
  return split(output, ' ');
}

inline std::vector<std::string> preprocessed(const std::string& text, const std::string& options) {
  auto words = try_preprocess(text, options);
  EXPECT_NE(words, std::vector<std::string>{"failed"}) << options << "\n" << text;
  return words;
}

}  // namespace surefoot::testing
