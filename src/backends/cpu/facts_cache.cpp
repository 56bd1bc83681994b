// The key is the encoded command and the entry is the encoded reply, so no field can be forgotten.

#include "backends/cpu/facts_cache.hpp"

#include "compiler/facts/analyse.hpp"
#include "ipc/protocol.hpp"
#include "support/log.hpp"

namespace surefoot::engine {
namespace {

std::string encoded(const auto& message) {
  Bytes bytes;
  protocol::encode(message, bytes);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

std::string key_of(const ProgramSource& source) {
  auto anywhere = std::make_shared<ProgramSource>(source);
  for (SourceUnit& unit : anywhere->units) unit.directory.clear();
  return compiler::digest(encoded(protocol::Request(protocol::Submit{Analyse{anywhere}})));
}

}  // namespace

std::shared_ptr<const ProgramFacts> FactsCache::get(const ProgramSource& source) const {
  const std::string key = key_of(source);
  if (const auto entry = disk_.find_bytes(key)) {
    const auto reply = protocol::decode_reply(std::as_bytes(std::span(*entry)));
    const auto* completion = reply ? std::get_if<Completion>(&*reply) : nullptr;
    if (completion != nullptr && completion->facts) {
      log(LogLevel::debug, "a program's facts came from the cache");
      return completion->facts;
    }
  }
  const std::uint64_t start = now_ns();
  auto [facts, depends_on_files] = compiler::facts::analyse(source, options_);
  log(LogLevel::debug, "analysed {} kernels in {} us", facts.kernels.size(),
      (now_ns() - start) / 1000);
  const Completion completion{.facts = std::make_shared<const ProgramFacts>(std::move(facts))};
  if (!depends_on_files) disk_.store_bytes(key, encoded(protocol::Reply(completion)));
  return completion.facts;
}

}  // namespace surefoot::engine
