// A parsed kernel, and the table of instructions that it is made from.
#pragma once
#include <array>
#include <functional>

#include "ptx.h"

namespace ptx {

constexpr int WARP = 32;
// A set of a warp's lanes, one bit for each.
using Lanes = uint32_t;
constexpr Lanes ALL_LANES = ~0u;
// One register of a warp. Every type takes 64 bits, of which a narrower one uses the lowest.
struct alignas(64) Register : std::array<uint64_t, WARP> {};

struct Warp;
struct Instruction;

// What the scheduler must do about an instruction.
enum class Control {
  None,
  Branch,
  Return,
  Sleep,
  Collective,  // every lane of the warp must reach it
  BlockBarrier,
};

// The meaning of an opcode with all its modifiers, such as "fma.rn.f32".
struct Operation {
  size_t operands;
  std::function<void(Warp &, const Instruction &, Lanes)> execute;
  Control control = Control::None;
};

// The files that define operations each add theirs to the table. What is not in it is refused.
using Operations = std::map<std::string, Operation>;
void define_arithmetic(Operations &);
void define_conversions(Operations &);
void define_memory(Operations &);
void define_control(Operations &);

constexpr int NONE = -1;

struct Instruction {
  const Operation *operation;
  // Register numbers, in the order written. A vector gives one for each element, and a constant has a register too.
  std::vector<int> operands;
  int64_t offset = 0;           // of an address, [register+offset]
  int guard = NONE;             // the predicate in @p or @!p
  bool guard_negated = false;
  int second_result = NONE;     // the p in d|p
  size_t target = 0;            // of a branch
  uint32_t used_bytes = ~0u;    // of a load: a bit for each byte whose value the kernel uses
  int line;
};

// The registers that the launch fills in.
enum { THREAD_INDEX, BLOCK_INDEX, FIRST_REGISTER };
// Where dynamic shared memory begins in its state space. It is not 0, so that a lost base shows.
constexpr uint32_t SHARED_BASE = 1024;

struct Kernel {
  std::string name;
  unsigned max_threads = 1024, local_bytes = 0;
  std::vector<Instruction> code;
  // The first value of each register: a constant's own, or else a pattern that is NaN in both precisions.
  std::vector<uint64_t> registers;
};

}  // namespace ptx
