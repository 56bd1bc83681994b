#include "compiler/ptx/statement.hpp"

#include <llvm/ADT/StringExtras.h>

namespace surefoot::compiler::ptx {

using namespace llvm;

namespace {

StringRef take_word(StringRef& text) {
  const StringRef word = text.take_until([](char c) { return isSpace(c) || c == '$' || c == '['; });
  text = text.drop_front(word.size()).ltrim();
  return word;
}

}  // namespace

std::string plain_text(StringRef assembly) {
  std::string text;
  while (!assembly.empty()) {
    if (assembly.consume_front("//")) {
      assembly = assembly.split('\n').second;
      text += ' ';
    } else if (assembly.consume_front("/*")) {
      assembly = assembly.split("*/").second;
      text += ' ';
    } else if (assembly.consume_front("$(")) {
      text += '{';
    } else if (assembly.consume_front("$)")) {
      text += '}';
    } else {
      if (assembly.starts_with("$|")) assembly = assembly.drop_front();
      text += assembly.front();
      assembly = assembly.drop_front();
    }
  }
  return text;
}

SmallVector<StringRef, 4> split_operands(StringRef text) {
  SmallVector<StringRef, 4> operands;
  while (!(text = text.trim()).empty()) {
    const std::size_t comma = text.find(',', text.starts_with('{') ? text.find('}') : 0);
    operands.push_back(text.take_front(comma).rtrim());
    text = comma != StringRef::npos ? text.drop_front(comma + 1) : "";
  }
  return operands;
}

std::vector<Statement> parse(StringRef text) {
  std::vector<Statement> statements;
  for (StringRef rest : llvm::split(text, ';')) {
    rest = rest.ltrim("{} \t\r\n");
    if (rest.empty()) continue;
    Statement& statement = statements.emplace_back();
    if (rest.consume_front("@")) statement.guard = take_word(rest);
    statement.opcode = take_word(rest);
    statement.operands = split_operands(rest);
  }
  return statements;
}

}  // namespace surefoot::compiler::ptx
