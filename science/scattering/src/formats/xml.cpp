#include "formats/xml.hpp"

#include <expat.h>

#include <algorithm>
#include <exception>
#include <memory>
#include <numeric>

#include "formats/table.hpp"
#include "support/text.hpp"

namespace surefoot::scattering {
namespace {

constexpr std::size_t deepest_xml = 64;
constexpr std::size_t longest_xml_text = 4096;

struct XmlWalk {
  /// No exception may pass through Expat.
  template <typename Step>
  static void guarded(void* self, const Step& step) {
    auto& walk = *static_cast<XmlWalk*>(self);
    if (walk.failure) return;
    try {
      step(walk);
    } catch (...) {
      walk.failure = std::current_exception();
      XML_StopParser(walk.parser, XML_FALSE);
    }
  }

  static void start(void* self, const char* tag, const char** attributes) {
    guarded(self, [&](XmlWalk& walk) {
      if (walk.path.size() == deepest_xml) walk.fail("the XML is nested over 64 deep");
      const std::string_view full = tag;
      XmlElement element{
          std::string(full.substr(full.rfind(':') + 1)), {}, XML_GetCurrentLineNumber(walk.parser)};
      for (; *attributes != nullptr; attributes += 2)
        element.attributes.emplace_back(attributes[0], attributes[1]);
      walk.path.push_back(std::move(element));
    });
  }

  static void text(void* self, const char* letters, int count) {
    guarded(self, [&](XmlWalk& walk) {
      std::string& text = walk.path.back().text;
      text.append(letters, std::min<std::size_t>(count, longest_xml_text - text.size()));
    });
  }

  static void end(void* self, const char* /*tag*/) {
    guarded(self, [](XmlWalk& walk) {
      walk.visit(walk.path);
      walk.path.pop_back();
      if (!walk.path.empty()) walk.path.back().text.clear();
    });
  }

  static void doctype(void* self, const char* /*root*/, const char* /*system*/,
                      const char* /*public_id*/, int has_declarations) {
    guarded(self, [&](XmlWalk& walk) {
      if (has_declarations != 0) walk.fail("XML that declares its own entities is not read");
    });
  }

  /// Windows' Western code page differs from Latin-1 only in punctuation.
  static int encoding(void* /*self*/, const char* name, XML_Encoding* encoding) {
    if (lower_case(name) != "windows-1252") return XML_STATUS_ERROR;
    std::iota(std::begin(encoding->map), std::end(encoding->map), 0);
    return XML_STATUS_OK;
  }

  [[noreturn]] void fail(const std::string& cause) const {
    reject_line(name, XML_GetCurrentLineNumber(parser), cause);
  }

  const std::string& name;
  const std::function<void(XmlPath)>& visit;
  XML_Parser parser;
  std::vector<XmlElement> path = {};
  std::exception_ptr failure = {};
};

}  // namespace

std::string_view XmlElement::attribute(std::string_view key) const {
  for (const auto& [each, value] : attributes) {
    if (each == key) return value;
  }
  return {};
}

void walk_xml(const std::string& name, std::string_view bytes, const char* encoding,
              const std::function<void(XmlPath)>& visit) {
  const std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser(
      XML_ParserCreate(encoding), XML_ParserFree);
  if (!parser) throw std::bad_alloc();
  XmlWalk walk{name, visit, parser.get()};
  XML_SetUserData(walk.parser, &walk);
  XML_SetElementHandler(walk.parser, XmlWalk::start, XmlWalk::end);
  XML_SetCharacterDataHandler(walk.parser, XmlWalk::text);
  XML_SetStartDoctypeDeclHandler(walk.parser, XmlWalk::doctype);
  XML_SetUnknownEncodingHandler(walk.parser, XmlWalk::encoding, nullptr);
  const XML_Status status =
      XML_Parse(walk.parser, bytes.data(), static_cast<int>(bytes.size()), XML_TRUE);
  if (walk.failure) std::rethrow_exception(walk.failure);
  if (status != XML_STATUS_OK) {
    walk.fail(std::string("damaged XML: ") + XML_ErrorString(XML_GetErrorCode(walk.parser)));
  }
}

}  // namespace surefoot::scattering
