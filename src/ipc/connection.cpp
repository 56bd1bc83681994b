#include "ipc/connection.hpp"

#include <CL/cl.h>

#include <cerrno>

#include "platform/resource_limits.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace surefoot {
namespace {

using namespace std::chrono_literals;

/// A dead worker wakes nobody, so a waiting host looks at the process this often.
constexpr auto health_check_period = 5ms;

std::string last_lines(const std::string& output) {
  constexpr std::size_t most_lines = 3;
  constexpr std::size_t most_characters = 400;
  const std::vector<std::string> lines = split(output, '\n');
  std::string words;
  for (std::size_t at = lines.size() - std::min(lines.size(), most_lines); at < lines.size();
       ++at) {
    words.append(words.empty() ? "" : " | ").append(lines[at]);
  }
  return words.substr(words.size() - std::min(words.size(), most_characters));
}

}  // namespace

Result<std::shared_ptr<Connection>> Connection::start(WorkerKind kind, os::ChildSpec spec,
                                                      std::shared_ptr<SharedHeap> heap) {
  const auto channel_file = os::SharedFile::create(Channel::shared_size);
  SUREFOOT_TRY(channel_file);
  auto shared = channel_file->map(0, Channel::shared_size);
  SUREFOOT_TRY(shared);
  if (!heap) {
    auto fresh = make_shared_heap();
    SUREFOOT_TRY(fresh);
    heap = *std::move(fresh);
  }

  spec.descriptors.resize(2);
  spec.descriptors[protocol::channel_file] = channel_file->descriptor();
  spec.descriptors[protocol::heap_file] = heap->descriptor();
  auto process = os::Child::start(spec);
  SUREFOOT_TRY(process);
  if (log_enabled(LogLevel::debug)) {  // Asking for the id waits for the process.
    log(LogLevel::debug, "started {} as process {}", spec.command.back(), (*process)->id());
  }
  return std::make_shared<Connection>(kind, Channel(*std::move(shared), Channel::Side::host),
                                      std::move(heap), *std::move(process));
}

Connection::Connection(WorkerKind kind, Channel channel, std::shared_ptr<SharedHeap> heap,
                       std::unique_ptr<os::Child> process)
    : kind_(kind),
      channel_(std::move(channel)),
      heap_(std::move(heap)),
      process_(std::move(process)) {}

void Connection::send(const protocol::Request& request) {
  protocol::encode(request, scratch_);
  send_encoded(scratch_);
}

void Connection::send_encoded(std::span<const std::byte> request) {
  if (failure_) return;
  channel_.send(request);
  busy_ = true;
}

Result<std::optional<protocol::Reply>> Connection::receive(Deadline deadline) {
  std::optional<os::ChildEnd> death;
  while (!failure_) {
    channel_.flush();
    if (auto reply = take_reply(); !reply || *reply) return reply;
    // A death counts only once all that the worker sent before it has been read.
    if (death) {
      crashed_ = death->crashed;
      // Under this limit, loaders and compilers die in many ways.
      if (os::address_space_limit() != os::unlimited)
        death->description += os::limit_behind(ENOMEM);
      return fail(WorkerEnd::died, own_error(death->description));
    }
    const Deadline now = Clock::now();
    if (now >= next_health_check_) {
      next_health_check_ = now + health_check_period;
      death = process_->poll();
      if (death) continue;
    }
    if (now >= deadline) return std::nullopt;
    if (std::exchange(busy_, false)) spin_until_ = now + spin_;
    channel_.await(Channel::input | Channel::room, std::min(deadline, next_health_check_),
                   spin_until_ - now);
  }
  return *failure_;
}

Result<std::optional<protocol::Reply>> Connection::take_reply() {
  while (true) {
    const auto message = channel_.receive();
    if (!message) return reject(message.error().message);
    if (!*message) return std::nullopt;
    busy_ = true;
    auto reply = protocol::decode_reply(**message);
    if (!reply) return reject("a message is malformed");
    if (auto* error = std::get_if<Error>(&*reply)) {
      // Programs know only the specification's codes, and vendors have more.
      constexpr cl_int last_standard_code = -72;
      if (error->code >= 0 || error->code < last_standard_code) error->code = CL_OUT_OF_RESOURCES;
      return fail(WorkerEnd::reported, std::move(*error));
    }
    if (const auto* loaded = std::get_if<protocol::Loaded>(&*reply);
        loaded != nullptr && loaded->version != protocol::version) {
      return fail(WorkerEnd::reported,
                  make_error(Fault::internal, CL_DEVICE_NOT_AVAILABLE,
                             "Surefoot's worker is version {}, but its library is version {}",
                             loaded->version, protocol::version));
    }
    if (auto* opened = std::get_if<protocol::Opened>(&*reply)) {
      opened_ = std::move(*opened);
      continue;
    }
    const auto* line = std::get_if<protocol::LogLine>(&*reply);
    if (line == nullptr) return reply;
    log_text(std::max(line->level, LogLevel::warn), line->text);
  }
}

Error Connection::reject(std::string_view reason) {
  return fail(WorkerEnd::garbled, own_error(fmt::format("sent a garbled reply ({})", reason)));
}

std::string Connection::last_words() {
  process_->poll();
  return last_lines(process_->output());
}

Error Connection::fail(WorkerEnd end, Error error) {
  process_->kill();
  if (const std::string words = last_words(); !words.empty()) {
    error.message += fmt::format("; its last output was \"{}\"", words);
  }
  end_ = end;
  return failure_.emplace(std::move(error));
}

Error Connection::own_error(std::string_view what_happened) const {
  const bool driver = kind_ == WorkerKind::driver;
  return make_error(driver ? Fault::device : Fault::internal, CL_OUT_OF_RESOURCES, "{} {}",
                    driver ? "the driver" : "the CPU engine", what_happened);
}

}  // namespace surefoot
