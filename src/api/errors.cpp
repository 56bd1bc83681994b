#include "api/errors.hpp"

#include "support/text.hpp"

namespace surefoot::v1 {
namespace {

Fault public_fault(surefoot::Fault fault) {
  switch (fault) {
    case surefoot::Fault::caller:
      return Fault::caller;
    case surefoot::Fault::kernel:
      return Fault::kernel;
    case surefoot::Fault::device:
      return Fault::device;
    case surefoot::Fault::timeout:
      return Fault::timeout;
    case surefoot::Fault::wrong_result:
      return Fault::wrong_result;
    case surefoot::Fault::internal:
      break;
  }
  return Fault::internal;
}

}  // namespace

Error::Error(Fault fault, const std::string& message, int code, const std::string& build_log)
    : std::runtime_error(
          detail::printable_lines(build_log.empty() ? message : message + ":\n" + build_log)),
      fault_(fault),
      code_(code),
      build_log_(detail::printable_lines(build_log)) {}

void detail::raise(const surefoot::Error& error) {
  throw Error(public_fault(error.fault), printable(error.message), error.code);
}

std::string detail::printable_lines(std::string_view text) {
  std::string safe;
  while (true) {
    const std::size_t end = text.find_first_of("\n\t");
    safe += printable(text.substr(0, end));
    if (end == std::string_view::npos) return safe;
    safe += text[end];
    text.remove_prefix(end + 1);
  }
}

}  // namespace surefoot::v1
