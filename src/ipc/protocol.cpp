#include "ipc/protocol.hpp"

#include "hal/analysis.hpp"
#include "ipc/codec.hpp"

namespace surefoot::codec {

// clang-format off
template <> constexpr int field_count<Allocate> = 5;
template <> constexpr int field_count<Analyse> = 1;
template <> constexpr int field_count<AnalysisRequest> = 4;
template <> constexpr int field_count<AnalysisResult> = 1;
template <> constexpr int field_count<ArgumentTaint> = 4;
template <> constexpr int field_count<BufferArgument> = 4;
template <> constexpr int field_count<Build> = 3;
template <> constexpr int field_count<BuildReport> = 7;
template <> constexpr int field_count<Completion> = 8;
template <> constexpr int field_count<Copy> = 5;
template <> constexpr int field_count<DeviceInfo> = 6;
template <> constexpr int field_count<ElementType> = 3;
template <> constexpr int field_count<Error> = 3;
template <> constexpr int field_count<Extent> = 3;
template <> constexpr int field_count<Fill> = 4;
template <> constexpr int field_count<Free> = 1;
template <> constexpr int field_count<Grid> = 5;
template <> constexpr int field_count<GroupRange> = 2;
template <> constexpr int field_count<ImageArgument> = 4;
template <> constexpr int field_count<ImageFormat> = 2;
template <> constexpr int field_count<ImageParameter> = 2;
template <> constexpr int field_count<ImageShape> = 7;
template <> constexpr int field_count<KernelFacts> = 8;
template <> constexpr int field_count<KernelInfo> = 9;
template <> constexpr int field_count<Launch> = 5;
template <> constexpr int field_count<Layout> = 3;
template <> constexpr int field_count<LocalArgument> = 1;
template <> constexpr int field_count<Parameter> = 8;
template <> constexpr int field_count<ParameterFacts> = 5;
template <> constexpr int field_count<PredefinedMacro> = 4;
template <> constexpr int field_count<ProgramFacts> = 4;
template <> constexpr int field_count<ProgramSource> = 4;
template <> constexpr int field_count<Query> = 3;
template <> constexpr int field_count<Reach> = 2;
template <> constexpr int field_count<Read> = 5;
template <> constexpr int field_count<ReleaseProgram> = 1;
template <> constexpr int field_count<Reserve> = 2;
template <> constexpr int field_count<Sampler> = 3;
template <> constexpr int field_count<SamplerArgument> = 1;
template <> constexpr int field_count<SourceUnit> = 4;
template <> constexpr int field_count<StandIn> = 6;
template <> constexpr int field_count<Submission> = 10;
template <> constexpr int field_count<SureStore> = 3;
template <> constexpr int field_count<Taint> = 2;
template <> constexpr int field_count<Term> = 4;
template <> constexpr int field_count<Timepoint> = 2;
template <> constexpr int field_count<ValueArgument> = 1;
template <> constexpr int field_count<Write> = 5;
template <> constexpr int field_count<protocol::ChangedArgument> = 2;
template <> constexpr int field_count<protocol::Devices> = 1;
template <> constexpr int field_count<protocol::ForgetBlock> = 1;
template <> constexpr int field_count<protocol::HeapPlace> = 4;
template <> constexpr int field_count<protocol::Loaded> = 1;
template <> constexpr int field_count<protocol::LogLine> = 2;
template <> constexpr int field_count<protocol::Open> = 3;
template <> constexpr int field_count<protocol::Opened> = 1;
template <> constexpr int field_count<protocol::Relaunch> = 4;
template <> constexpr int field_count<protocol::Submit> = 4;

template <> constexpr std::optional<Addressing> last_value<Addressing> = Addressing::mirrored_repeat;
template <> constexpr std::optional<BuildGoal> last_value<BuildGoal> = BuildGoal::link;
template <> constexpr std::optional<ElementType::Kind> last_value<ElementType::Kind> = ElementType::real;
template <> constexpr std::optional<Fault> last_value<Fault> = Fault::internal;
template <> constexpr std::optional<Filter> last_value<Filter> = Filter::linear;
template <> constexpr std::optional<ImageAccess> last_value<ImageAccess> = ImageAccess::read_write;
template <> constexpr std::optional<ImageType> last_value<ImageType> = ImageType::image3d;
template <> constexpr std::optional<LogLevel> last_value<LogLevel> = LogLevel::debug;
template <> constexpr std::optional<ParameterKind> last_value<ParameterKind> = ParameterKind::unsupported;
template <> constexpr std::optional<QueueId> last_value<QueueId> = QueueId{queue_count - 1};
template <> constexpr std::optional<Term::Op> last_value<Term::Op> = Term::Op::quotient;
// clang-format on

/// Only the settings that bear on a worker's job are sent to it.
template <typename Visit>
void for_each_worker_setting(auto& settings, Visit& visit) {
  visit(settings.timeout);
  visit(settings.cpu_as_gpu);
  visit(settings.lanes);
  visit(settings.threads);
  visit(settings.cache_dir);
  visit(settings.log);
}

template <>
void for_each_field(const Settings& object, Writer& visit) {
  for_each_worker_setting(object, visit);
}

template <>
void for_each_field(Settings& object, Reader& visit) {
  for_each_worker_setting(object, visit);
}

}  // namespace surefoot::codec

namespace surefoot::protocol {
namespace {

template <typename Message>
std::optional<Message> decode(std::span<const std::byte> bytes) {
  std::optional<Message> message(std::in_place);
  codec::Reader reader(bytes);
  reader(*message);
  if (!reader.read_exactly_all()) message.reset();
  return message;
}

}  // namespace

void encode(const Request& request, Bytes& bytes) {
  codec::Writer{bytes}(request);
}

void encode(const Reply& reply, Bytes& bytes) {
  codec::Writer{bytes}(reply);
}

void encode_submit(const Command& command, const Submission& how,
                   const std::optional<HeapPlace>& place, std::uint32_t slot, Bytes& bytes) {
  constexpr std::uint8_t kind = 1;
  static_assert(std::is_same_v<std::variant_alternative_t<kind, Request>, Submit>);
  codec::Writer write(bytes);
  write(kind);
  write(command);
  write(how);
  write(place);
  write(slot);
}

void encode_relaunch(const Launch& launch, const Submission& how, std::uint32_t slot, Launch& held,
                     Bytes& bytes) {
  constexpr std::uint8_t kind = 2;
  static_assert(std::is_same_v<std::variant_alternative_t<kind, Request>, Relaunch>);
  codec::Writer write(bytes);
  write(kind);
  write(slot);
  write(how);
  write(held.grid != launch.grid);
  if (held.grid != launch.grid) write(held.grid = launch.grid);
  std::vector<Argument>& arguments = held.arguments;
  std::uint32_t changes = 0;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    changes += arguments[index] != launch.arguments[index] ? 1 : 0;
  }
  write(changes);
  for (std::uint32_t index = 0; changes != 0; ++index) {
    if (arguments[index] == launch.arguments[index]) continue;
    write(index);
    write(arguments[index] = launch.arguments[index]);
    --changes;
  }
}

std::optional<Request> decode_request(std::span<const std::byte> bytes) {
  return decode<Request>(bytes);
}

std::optional<Reply> decode_reply(std::span<const std::byte> bytes) {
  return decode<Reply>(bytes);
}

}  // namespace surefoot::protocol
