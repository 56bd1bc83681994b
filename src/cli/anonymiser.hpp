#pragma once

#include <string>
#include <vector>

namespace surefoot::cli {

/// Takes the home directory, and the user's and the host's names, out of text.
class Anonymiser {
 public:
  Anonymiser();
  [[nodiscard]] std::string operator()(const std::string& text) const;

 private:
  struct Replacement {
    std::string words;  ///< In lower case.
    std::string placeholder;
  };
  std::vector<Replacement> replacements_;  ///< Longest first.
};

}  // namespace surefoot::cli
