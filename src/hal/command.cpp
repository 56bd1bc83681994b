#include "hal/command.hpp"

#include "support/overloaded.hpp"

namespace surefoot {

std::string describe(const Command& command) {
  return std::visit<std::string>(
      Overloaded{
          [](const Build&) { return "building a program"; },
          [](const Analyse&) { return "analysing a program"; },
          [](const ReleaseProgram&) { return "releasing a program"; },
          [](const Allocate& allocate) {
            return fmt::format("allocating {} bytes", allocate.size);
          },
          [](const Reserve& reserve) { return fmt::format("reserving {} bytes", reserve.size); },
          [](const Free&) { return "releasing a buffer"; },
          [](const Write& write) { return fmt::format("writing {} bytes", write.extent.bytes()); },
          [](const Read& read) { return fmt::format("reading {} bytes", read.extent.bytes()); },
          [](const Copy& copy) { return fmt::format("copying {} bytes", copy.extent.bytes()); },
          [](const Fill& fill) { return fmt::format("filling {} bytes", fill.size); },
          [](const Launch& launch) { return "launching " + launch.kernel; },
          [](const Query& query) { return "asking about " + query.launch.kernel; },
      },
      command);
}

bool is_housekeeping(const Command& command) {
  return std::holds_alternative<Allocate>(command) || std::holds_alternative<Free>(command) ||
         std::holds_alternative<ReleaseProgram>(command) ||
         std::holds_alternative<Query>(command) || std::holds_alternative<Reserve>(command);
}

}  // namespace surefoot
