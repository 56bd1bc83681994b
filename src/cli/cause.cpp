#include "cli/cause.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "platform/scratch_directory.hpp"

namespace surefoot::cli {
namespace {

std::filesystem::path whole_path(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::absolute(path, ignored);
}

}  // namespace

std::string shell_quoted(const std::string& word) {
  constexpr const char* plain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:";
  if (word.find_first_not_of(plain) == std::string::npos) return word;
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + "'";
}

std::string double_quoted(const std::string& text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += letter;
  }
  return quoted + '"';
}

std::string sudo_for(const std::string& path) {
  return os::is_writable_place(whole_path(path).parent_path()) ? "" : "sudo ";
}

std::string command_to_register(const std::string& library, const std::string& icd_file) {
  const std::filesystem::path directory = whole_path(icd_file).parent_path();
  const std::string sudo = sudo_for(icd_file);
  std::error_code ignored;
  const std::string make_directory =
      std::filesystem::is_directory(directory, ignored)
          ? ""
          : fmt::format("{}mkdir -p {} && ", sudo, shell_quoted(directory));
  return fmt::format("\n  {}printf '%s\\n' {} | {}tee {}", make_directory, shell_quoted(library),
                     sudo, shell_quoted(whole_path(icd_file)));
}

std::string command_to_unregister(const std::string& icd_file) {
  const std::string path = whole_path(icd_file);
  return fmt::format("\n  {}mv {} {}", sudo_for(path), shell_quoted(path),
                     shell_quoted(path + ".disabled"));
}

}  // namespace surefoot::cli
