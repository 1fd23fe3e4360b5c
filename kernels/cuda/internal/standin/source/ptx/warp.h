// The state of a launch while it runs.
#pragma once
#include <bit>

#include "races.h"

namespace ptx {

// Memory that several threads can reach.
struct Region {
  std::shared_ptr<Memory> memory;
  Shadow shadow;
  Region(std::shared_ptr<Memory> memory, const Launch &launch) : memory(memory), shadow(memory->size(), launch.threads) {}
};

struct Grid {
  const Kernel &kernel;
  const Launch &launch;
  const Allocations &allocations;
  std::map<uint32_t, Region> regions;  // the allocations that have been touched
  std::map<Address, Clock> published;  // what has been released to each atomic variable
};

struct Warp {
  Grid &grid;
  Region &shared;
  unsigned first_thread;  // the number in the launch of lane 0
  Order order;
  std::vector<Register> registers;
  Memory local;  // each lane's in turn
  // The lanes that have not returned, by the instruction that they execute next. Branches split them, and they join on meeting.
  std::map<size_t, Lanes> paths;
  bool at_barrier = false;
  uint64_t executed = 0;

  Register &operand(const Instruction &instruction, size_t i) { return registers[instruction.operands[i]]; }
};

template <class Visit> void each_lane(Lanes lanes, Visit visit) {
  if (lanes != ALL_LANES) {
    for (; lanes; lanes &= lanes - 1) visit(std::countr_zero(lanes));
    return;
  }
#pragma GCC ivdep  // lanes are independent, so this loop can use the host's vector units
  for (int lane = 0; lane < WARP; lane++) visit(lane);
}

}  // namespace ptx
