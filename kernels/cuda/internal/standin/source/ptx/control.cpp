// Branches, barriers, shuffles and votes. The scheduler in execute.cpp does the waiting.
#include "warp.h"

namespace ptx {
namespace {

// myriad's kernels never name a part of a warp, so only the whole warp is implemented.
void require_whole_warp(const Register &mask) {
  for (const uint64_t lanes : mask)
    if (Lanes(lanes) != ALL_LANES) throw Fault("a member mask is not the whole warp");
}

// shfl.sync.bfly d|p, a, distance, clamp, mask gives each lane the a of lane ^ distance.
void shuffle_butterfly(Warp &warp, const Instruction &instruction, Lanes) {
  require_whole_warp(warp.operand(instruction, 4));
  const Register given = warp.operand(instruction, 1);
  for (int lane = 0; lane < WARP; lane++) {
    if (uint32_t(warp.operand(instruction, 3)[lane]) != WARP - 1) throw Fault("a shuffle is narrower than the warp");
    warp.operand(instruction, 0)[lane] = given[lane ^ warp.operand(instruction, 2)[lane] % WARP];
  }
  if (instruction.second_result != NONE) warp.registers[instruction.second_result].fill(true);  // the source lane exists
}

// vote.sync.any d, a, mask
void vote_any(Warp &warp, const Instruction &instruction, Lanes) {
  require_whole_warp(warp.operand(instruction, 2));
  warp.operand(instruction, 0).fill(std::ranges::any_of(warp.operand(instruction, 1), [](uint64_t vote) { return vote & 1; }));
}

void warp_barrier(Warp &warp, const Instruction &instruction, Lanes) {
  require_whole_warp(warp.operand(instruction, 0));
  warp.order.barrier();
}

}  // namespace

void define_control(Operations &table) {
  table["bra"] = table["bra.uni"] = {0, nullptr, Control::Branch};
  table["ret"] = {0, nullptr, Control::Return};
  table["nanosleep.u32"] = {1, nullptr, Control::Sleep};
  table["bar.sync"] = {1, nullptr, Control::BlockBarrier};
  table["bar.warp.sync"] = {1, warp_barrier, Control::Collective};
  table["shfl.sync.bfly.b32"] = {5, shuffle_butterfly, Control::Collective};
  table["vote.sync.any.pred"] = {3, vote_any, Control::Collective};
}

}  // namespace ptx
