// Reads the PTX that NVRTC prints for one kernel with no calls.
#include <algorithm>
#include <set>
#include <sstream>
#include <utility>

#include "kernel.h"

namespace ptx {
namespace {

const Operations &operations() {
  static const Operations table = [] {
    Operations all;
    define_arithmetic(all), define_conversions(all), define_memory(all), define_control(all);
    return all;
  }();
  return table;
}

// A token is a word, such as `ld.shared.f32`, `%r7` or `-12`, or one mark of punctuation.
struct Token { std::string text; int line; };

std::vector<Token> tokenize(const std::string &text) {
  const auto in_word = [](unsigned char c) { return isalnum(c) || c == '_' || c == '$' || c == '%' || c == '.' || c == '-'; };
  std::vector<Token> tokens;
  std::istringstream lines(text);
  std::string line;
  for (int number = 1; getline(lines, line); number++) {
    line = line.substr(0, line.find("//"));
    for (auto at = line.begin(); at != line.end();) {
      const auto end = in_word(*at) ? std::find_if_not(at, line.end(), in_word) : at + 1;
      if (!isspace(*at)) tokens.push_back({{at, end}, number});
      at = end;
    }
  }
  return tokens;
}

class Parser {
 public:
  explicit Parser(const std::string &text) : tokens(tokenize(text)) { kernel.registers.resize(FIRST_REGISTER); }

  Kernel parse() {
    while (!accept("{")) header();
    for (int depth = 1; depth > 0;) {
      if (accept("{")) depth++;
      else if (accept("}")) depth--;
      else statement();
    }
    if (position < tokens.size()) fail("there is more than one function");
    for (const auto &[branch, label] : branches) {
      if (!labels.contains(label)) fail("there is no label " + label);
      kernel.code[branch].target = labels.at(label);
    }
    return kernel;
  }

 private:
  const std::vector<Token> tokens;
  size_t position = 0;
  Kernel kernel;
  std::map<std::string, int> registers = {{"%tid.x", THREAD_INDEX}, {"%ctaid.x", BLOCK_INDEX}};
  // The names that .reg has declared. "%r<9>" declares %r0 to %r8, and is kept as "%r".
  std::set<std::string> declared = {"_"};
  std::map<std::string, size_t> labels;
  std::map<size_t, std::string> branches;
  uint32_t next_used_bytes = ~0u;

  int line() const { return tokens.empty() ? 0 : tokens[std::min(position, tokens.size()) - (position > 0)].line; }
  [[noreturn]] void fail(const std::string &why) const { throw Fault("PTX line " + std::to_string(line()) + ": " + why); }

  const std::string &peek() const {
    if (position == tokens.size()) fail("the text ends early");
    return tokens[position].text;
  }
  const std::string &next() { return peek(), tokens[position++].text; }
  bool accept(const char *text) { return peek() == text && ++position; }
  void expect(const char *text) {
    if (!accept(text)) fail("found " + peek() + " in place of " + text);
  }
  void skip_past(const char *text) { while (next() != text) {} }
  // Skips the alignment and type of a variable, and returns its name.
  const std::string &variable() {
    while (peek()[0] == '.' || isdigit(peek()[0])) next();
    return next();
  }

  int new_register(const std::string &name, uint64_t value) {
    kernel.registers.push_back(value);
    return registers[name] = kernel.registers.size() - 1;
  }

  // One directive before the kernel's body. A symbol's register holds its address in its own state space.
  void header() {
    const std::string &directive = next();
    if (directive == ".version" || directive == ".target" || directive == ".address_size" || directive == ".minnctapersm") {
      next();
    } else if (directive == ".extern" && accept(".shared")) {
      new_register(variable(), SHARED_BASE);
      skip_past(";");
    } else if (directive == ".global") { // NVRTC leaves constants that nothing reads; a read would be an unknown operand
      skip_past(";");
    } else if (directive == ".visible" && accept(".entry")) {
      kernel.name = next();
      expect("(");
      new_register(variable(), 0);
      expect(")");
    } else if (directive == ".maxntid") {
      kernel.max_threads = stoi(next());
      while (accept(",")) kernel.max_threads *= stoi(next());
    } else {
      fail("unknown directive " + directive);
    }
  }

  void statement() {
    if (accept(".reg")) {
      for (declared.insert(variable()); accept(",");) declared.insert(next());
      skip_past(";");
    } else if (kernel.local_bytes == 0 && accept(".local")) {
      new_register(variable(), 0);
      expect("[");
      kernel.local_bytes = stoi(next());
      skip_past(";");
    } else if (accept(".pragma")) {
      // The compiler may widen a load, and then says before it which of the bytes it wanted.
      if (accept("\"") && accept("used_bytes_mask")) next_used_bytes = stoul(next(), nullptr, 0);
      skip_past(";");
    } else if (position + 1 < tokens.size() && tokens[position + 1].text == ":") {
      labels[next()] = kernel.code.size();
      next();
    } else {
      instruction();
    }
  }

  void instruction() {
    Instruction instruction;
    instruction.used_bytes = std::exchange(next_used_bytes, ~0u);
    if (accept("@")) instruction.guard_negated = accept("!"), instruction.guard = operand();
    std::string opcode = next();
    instruction.line = line();
    if (opcode.starts_with("bra")) branches[kernel.code.size()] = next();
    for (; !accept(";"); accept(",")) {
      if (accept("{")) {
        // A mov with a vector on one side splits or joins a value, which the table has under names of its own.
        if (opcode.starts_with("mov.")) opcode += instruction.operands.empty() ? " split" : " join";
        for (; !accept("}"); accept(",")) instruction.operands.push_back(operand());
      } else if (accept("[")) {
        instruction.operands.push_back(operand());
        if (accept("+")) instruction.offset = stoll(next());
        expect("]");
      } else if (opcode.starts_with("shfl.") && accept("|")) {
        instruction.second_result = operand();
      } else {
        instruction.operands.push_back(operand());
      }
    }
    const auto found = operations().find(opcode);
    if (found == operations().end() || found->second.operands != instruction.operands.size())
      fail("unknown instruction " + opcode + " with " + std::to_string(instruction.operands.size()) + " operands");
    instruction.operation = &found->second;
    kernel.code.push_back(instruction);
  }

  int operand() {
    const std::string &word = next();
    if (const auto known = registers.find(word); known != registers.end()) return known->second;
    const bool float_bits = word.size() > 2 && word[0] == '0' && (tolower(word[1]) == 'f' || tolower(word[1]) == 'd');
    if (float_bits) return new_register(word, stoull(word.substr(2), nullptr, 16));
    if (isdigit(word[0]) || word[0] == '-') return new_register(word, stoull(word, nullptr, 0));
    if (!declared.contains(word) && !declared.contains(word.substr(0, word.find_last_not_of("0123456789") + 1)))
      fail("unknown operand " + word);
    return new_register(word, ~uint64_t(0));
  }
};

}  // namespace

std::shared_ptr<const Kernel> parse(const std::string &text) { return std::make_shared<Kernel>(Parser(text).parse()); }
std::string name(const Kernel &kernel) { return kernel.name; }
unsigned max_threads(const Kernel &kernel) { return kernel.max_threads; }

}  // namespace ptx
