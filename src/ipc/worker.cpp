#include "ipc/worker.hpp"

#include <CL/cl.h>

#include "ipc/connection.hpp"
#include "ipc/remote_backend.hpp"
#include "platform/files.hpp"

namespace surefoot {
namespace {

std::string program_path(const char* name) {
  return os::install_root() + "/bin/" + name;
}

template <typename Expected>
Result<Expected> await_reply(Connection& connection, Deadline deadline, const char* step) {
  auto reply = connection.receive(deadline);
  if (!reply) return reply.error().during("{}", step);
  if (!*reply) return make_error(Fault::device, CL_OUT_OF_RESOURCES, "{} took too long", step);
  if (auto* expected = std::get_if<Expected>(&**reply)) return std::move(*expected);
  return connection.reject("it came out of turn").during("{}", step);
}

}  // namespace

Result<std::shared_ptr<SharedHeap>> make_shared_heap() {
  auto file = os::SharedFile::create(0);
  SUREFOOT_TRY(file);
  return std::make_shared<SharedHeap>(*std::move(file));
}

Result<Worker> Worker::start_driver(const std::string& library, Variables variables,
                                    std::shared_ptr<PinnedHeap> pinned) {
  // A driver that calls a loader must find no drivers through it: neither Surefoot, nor one that
  // the user has ruled out.
  variables.insert({{"OCL_ICD_VENDORS", "/nonexistent/"},
                    {"OCL_ICD_FILENAMES", std::nullopt},
                    {"OCL_ICD_PLATFORM_SORT", std::nullopt}});
  auto connection = Connection::start(
      WorkerKind::driver,
      {.command = {program_path("surefoot-driver"), library}, .environment = std::move(variables)},
      pinned ? pinned->heap() : nullptr);
  SUREFOOT_TRY(connection);
  return Worker(*std::move(connection), std::move(pinned));
}

Result<Worker> Worker::start_engine(std::shared_ptr<SharedHeap> buffers) {
  auto connection = Connection::start(
      WorkerKind::engine, {.command = {program_path("surefoot-cpu")}}, std::move(buffers));
  SUREFOOT_TRY(connection);
  return Worker(*std::move(connection), nullptr);
}

Result<void> Worker::await_load(Deadline deadline) {
  SUREFOOT_TRY(await_reply<protocol::Loaded>(*connection_, deadline, "loading"));
  return {};
}

Result<std::vector<DeviceInfo>> Worker::await_devices(Deadline deadline) {
  auto devices = await_reply<protocol::Devices>(*connection_, deadline, "listing devices");
  SUREFOOT_TRY(devices);
  for (DeviceInfo& device : devices->list) {
    device.shares_host_memory = connection_->kind() == WorkerKind::engine;
  }
  return std::move(devices->list);
}

std::unique_ptr<Backend> Worker::open(std::size_t index, DeviceInfo device,
                                      const Settings& settings) {
  // The engine has one device, so its name needs no check.
  const bool driver = connection_->kind() == WorkerKind::driver;
  connection_->send(protocol::Open{index, driver ? device.name() : "", settings});
  return std::make_unique<RemoteBackend>(connection_, std::move(device), pinned_);
}

const std::map<std::uint32_t, Bytes>& Worker::late_answers() const {
  return connection_->opened().answers;
}

WorkerEnd Worker::end() const {
  return connection_->end();
}

std::string Worker::last_words() const {
  return connection_->last_words();
}

int Worker::process_id() const {
  return connection_->process_id();
}

}  // namespace surefoot
