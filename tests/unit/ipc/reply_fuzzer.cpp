// For libFuzzer (`./dev fuzz`), and for the seeded mutations of transport_test.cpp.
#include <cstdlib>

#include "ipc/protocol.hpp"

/// Whatever decodes must come through encoding unchanged, and be no larger than its source.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace surefoot;
  const auto reply = protocol::decode_reply(std::as_bytes(std::span(data, size)));
  if (!reply) return 0;
  Bytes once;
  Bytes twice;
  protocol::encode(*reply, once);
  protocol::encode(protocol::decode_reply(once).value(), twice);
  if (once != twice || once.size() > size) std::abort();
  return 0;
}
