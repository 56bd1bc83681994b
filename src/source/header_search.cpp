#include "source/header_search.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "platform/file_identity.hpp"
#include "platform/files.hpp"

namespace surefoot {

namespace fs = std::filesystem;

namespace {

std::string header_text(const std::string& path) {
  auto text = os::read_file(path, largest_unit);
  if (!text) return fmt::format("#error {:?}", text.error().message);
  if (text->starts_with("\xff\xfe") || text->starts_with("\xfe\xff")) {
    return "#error this header is UTF-16, and must be UTF-8";
  }
  return *std::move(text);
}

}  // namespace

std::optional<std::string> header_name(Tokens tokens) {
  if (tokens.empty()) return std::nullopt;
  std::string name = tokens[0].spelling;
  if (name == "<") {
    const auto close = std::ranges::find(tokens, ">", &Token::spelling);
    if (close == tokens.end()) return std::nullopt;
    name = spelled({tokens.begin(), close + 1});
  }
  const bool is_closed = (name.starts_with('"') && name.ends_with('"')) ||
                         (name.starts_with('<') && name.ends_with('>'));
  if (name.size() < 3 || !is_closed) return std::nullopt;
  return name;
}

const SourceFile* HeaderSearch::find(const std::string& name, const SourceFile& includer,
                                     bool is_next) {
  const std::tuple key{&includer, name, is_next};
  if (const auto known = found_.find(key); known != found_.end()) return known->second;
  return found_[key] = search(name, includer, is_next);
}

const SourceFile* HeaderSearch::search(const std::string& name, const SourceFile& includer,
                                       bool is_next) {
  const fs::path relative = name.substr(1, name.size() - 2);
  const fs::path beside = fs::path(includer.name).parent_path() / relative;
  for (const fs::path& key : {relative, beside.lexically_normal()}) {
    const auto named = named_headers_.find(key);
    if (is_next || named == named_headers_.end()) continue;
    found_named_header_ = true;
    return &add(key, key, key, named->second);
  }
  if (name.starts_with('"') && !is_next) {
    if (const SourceFile* header = read(beside, 0)) return header;
  }
  for (std::size_t at = is_next ? includer.next_directory : 0; at < directories_.size(); ++at) {
    if (const SourceFile* header = read(directories_[at] / relative, at + 1)) return header;
  }
  return read(relative, directories_.size());
}

const SourceFile* HeaderSearch::read(const std::string& path, std::size_t next_directory) {
  std::error_code missing;
  const std::string real_path = fs::canonical(path, missing);
  if (missing || fs::is_directory(real_path, missing)) return nullptr;
  // A link to a header has other neighbours than the header itself.
  const std::string key =
      fs::canonical(fs::absolute(path, missing).parent_path(), missing) / fs::path(path).filename();
  if (const auto known = files_.find(key); known != files_.end()) return &known->second;
  // A path cannot have a NUL, so no named header has this identity.
  const auto inode = os::file_identity(real_path);
  const std::string identity =
      inode ? fmt::format("{}{}{}", inode->first, '\0', inode->second) : real_path;
  paths_read_.push_back(real_path);
  SourceFile& file = add(key, identity, path, header_text(real_path));
  file.next_directory = next_directory;
  return &file;
}

SourceFile& HeaderSearch::add(const std::string& key, const std::string& identity,
                              const std::string& name, const std::string& text) {
  if (const auto known = files_.find(key); known != files_.end()) return known->second;
  const std::size_t number = identities_.try_emplace(identity, identities_.size()).first->second;
  SourceFile& file =
      files_.try_emplace(key, name, text, fmt::format("SUREFOOT_ONCE_{}", number)).first->second;
  file.identity = number + 1;
  guards_.insert(file.guards.begin(), file.guards.end());
  bytes_read_ += text.size();
  return file;
}

void HeaderSearch::read_ahead(const SourceFile& file) {
  std::set<const SourceFile*> seen{&file};
  for (std::vector<const SourceFile*> waiting{&file};
       !waiting.empty() && bytes_read_ <= largest_unit;) {
    const SourceFile& includer = *waiting.back();
    waiting.pop_back();
    for (const SourceFile::Directive& directive : includer.directives) {
      if (!directive.line.includes()) continue;
      const auto name = header_name(directive.line.operands());
      const SourceFile* header = name ? find(*name, includer) : nullptr;
      if (header != nullptr && seen.insert(header).second) waiting.push_back(header);
    }
  }
}

}  // namespace surefoot
