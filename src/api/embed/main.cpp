// What CMake's surefoot_embed_kernels runs: checks a file of OpenCL C, and writes it as C++.

#include <filesystem>
#include <fstream>
#include <span>

#include "api/compose.hpp"
#include "api/errors.hpp"
#include "platform/streams.hpp"
#include "surefoot/context.hpp"

namespace surefoot::v1::detail {
namespace {

struct Embedding {
  std::string file;
  std::string output;
  std::string symbol;
  BuildOptions options;
  bool check = true;
};

Embedding parse_embedding(std::span<char*> words) {
  Embedding embedding;
  for (; words.size() >= 2; words = words.subspan(2)) {
    const std::string_view flag = words[0];
    const std::string value = words[1];
    if (flag == "--file") {
      embedding.file = value;
    } else if (flag == "--output") {
      embedding.output = value;
    } else if (flag == "--symbol") {
      embedding.symbol = value;
    } else if (flag == "--include") {
      embedding.options.include_directories.push_back(value);
    } else if (flag == "--define") {
      const std::size_t equals = value.find('=');
      embedding.options.defines.emplace_back(
          value.substr(0, equals), equals == std::string::npos ? "1" : value.substr(equals + 1));
    } else if (flag == "--precision") {
      if (value != "float32" && value != "float64") {
        refuse(0, "the precision is float32 or float64, not {}", value);
      }
      embedding.options.precision = value == "float32" ? Precision::float32 : Precision::float64;
    } else if (flag == "--check") {
      embedding.check = value != "no";
    } else {
      break;
    }
  }
  if (!words.empty() || embedding.file.empty() || embedding.output.empty() ||
      embedding.symbol.empty()) {
    refuse(0, "this program serves the CMake function surefoot_embed_kernels, which runs it");
  }
  return embedding;
}

/// A std::string_view that holds exactly these bytes.
std::string view_literal(std::string_view text) {
  std::string literal = "{\"";
  for (const unsigned char byte : text) {
    if (byte == '\n') {
      literal += "\\n\"\n\"";
    } else if (byte < ' ' || byte > '~' || byte == '"' || byte == '\\' || byte == '?') {
      literal += fmt::format("\\{:03o}", byte);
    } else {
      literal += static_cast<char>(byte);
    }
  }
  return literal + fmt::format("\", {}}}", text.size());
}

std::string make_word(std::string_view path) {
  std::string word;
  for (const char letter : path) {
    if (letter == ' ' || letter == '#') word += '\\';
    if (letter == '$') word += '$';
    word += letter;
  }
  return word;
}

void write_output(const std::string& path, const std::string& text) {
  std::ofstream file(path, std::ios::binary);
  file << text;
  file.close();
  if (!file) raise(system_error("writing " + path));
}

void embed(const Embedding& embedding) {
  const std::string text = read_source_file(embedding.file);
  // The defines stay out of it: the program chooses them when it runs.
  const CapturedFile captured = compose(
      {embedding.file, text}, {.include_directories = embedding.options.include_directories});
  if (embedding.check) {
    const std::string warnings =
        Context("cpu").build(Source{embedding.file, captured.unit.text}, embedding.options).log();
    if (!warnings.empty()) os::write_stderr(warnings + "\n");
  }
  std::string rule = make_word(embedding.output) + ": " +
                     make_word(std::filesystem::absolute(embedding.file).string());
  for (const std::string& header : captured.headers_read) rule += " " + make_word(header);
  write_output(embedding.output + ".d", rule + "\n");
  const std::string name = std::filesystem::path(embedding.file).filename();
  write_output(
      embedding.output,
      fmt::format("#include \"{}.hpp\"\n\nconstinit const ::surefoot::Source {}{{{},\n{}}};\n",
                  name, embedding.symbol, view_literal(name), view_literal(captured.unit.text)));
}

}  // namespace
}  // namespace surefoot::v1::detail

int main(int count, char** words) {
  namespace api = surefoot::v1;
  try {
    api::detail::embed(api::detail::parse_embedding(std::span(words, count).subspan(1)));
    return 0;
  } catch (const api::Error& error) {
    surefoot::os::write_stderr(std::string("surefoot-embed: ") + error.what() + "\n");
    return error.fault() == api::Fault::caller ? 2 : 1;
  }
}
