// Schedules a launch on the calling thread. Each warp in turn runs until it waits at a block barrier, sleeps or ends.
#include <atomic>
#include <deque>

#include "warp.h"

namespace ptx {
namespace {

[[noreturn]] void fail_at(const Instruction &instruction, const std::string &why) {
  throw Fault("PTX line " + std::to_string(instruction.line) + ": " + why);
}

bool needs_whole_warp(const Instruction &instruction) {
  return instruction.operation->control == Control::Collective || instruction.operation->control == Control::BlockBarrier;
}

// The lanes, of some, whose guard lets them execute an instruction.
Lanes enabled(const Warp &warp, const Instruction &instruction, Lanes lanes) {
  if (instruction.guard == NONE) return lanes;
  Lanes holds = 0;
  for (int lane = 0; lane < WARP; lane++) holds |= Lanes(warp.registers[instruction.guard][lane] & 1) << lane;
  return lanes & (instruction.guard_negated ? ~holds : holds);
}

// Runs some lanes from an instruction until they branch, must wait, or catch up with other lanes of the warp.
// It returns whether the warp should give way to others.
bool run_path(Warp &warp, size_t at, Lanes lanes) {
  const auto ahead = warp.paths.upper_bound(at);
  const size_t end = ahead == warp.paths.end() ? warp.grid.kernel.code.size() : ahead->first;
  const auto park = [&](size_t next, Lanes parked) { if (parked) warp.paths[next] |= parked; };
  for (; at < end; at++, warp.executed++) {
    const Instruction &instruction = warp.grid.kernel.code[at];
    const Lanes active = enabled(warp, instruction, lanes);
    if (!active) continue;
    if (needs_whole_warp(instruction) && lanes != ALL_LANES) break;
    if (needs_whole_warp(instruction) && active != ALL_LANES) fail_at(instruction, "some lanes skip a barrier or shuffle");
    switch (instruction.operation->control) {
      case Control::Branch:
        park(instruction.target, active), park(at + 1, lanes & ~active);
        return false;
      case Control::Return:
        park(at + 1, lanes & ~active);
        return false;
      case Control::Sleep:
        park(at + 1, lanes);
        return true;
      case Control::BlockBarrier:
        park(at, lanes);
        return warp.at_barrier = true;
      default:
        try {
          instruction.operation->execute(warp, instruction, active);
        } catch (const Fault &fault) {
          fail_at(instruction, fault.what());
        }
    }
  }
  park(at, lanes);
  return false;
}

// Runs the earliest lanes that can go on, which brings lanes together again soon after a branch has parted them.
void run_warp(Warp &warp) {
  const std::vector<Instruction> &code = warp.grid.kernel.code;
  for (bool gives_way = warp.at_barrier; !gives_way && !warp.paths.empty();) {
    const auto path = std::ranges::find_if(warp.paths, [&](const auto &path) {
      return path.second == ALL_LANES || !needs_whole_warp(code.at(path.first));
    });
    if (path == warp.paths.end()) fail_at(code[warp.paths.begin()->first], "lanes wait at a barrier or shuffle that others never reach");
    const auto [at, lanes] = *path;
    warp.paths.erase(path);
    gives_way = run_path(warp, at, lanes);
    if (const uint64_t limit = warp.grid.launch.watchdog; limit && warp.executed > limit) throw Timeout("the watchdog ended the launch");
  }
}

struct Block {
  Region shared;
  std::vector<Warp> warps;

  // The resident blocks are `count` from `first`.
  Block(Grid &grid, unsigned index, unsigned first, unsigned count) : shared(std::make_shared<Memory>(grid.launch.shared_bytes), grid.launch) {
    const unsigned per_block = grid.launch.threads / WARP;
    for (unsigned w = 0; w < per_block; w++) {
      const Order order((index - first) * per_block + w, first * per_block, count * per_block);
      warps.push_back({grid, shared, (index * per_block + w) * WARP, order, {}, Memory(WARP * grid.kernel.local_bytes), {{0, ALL_LANES}}});
      std::vector<Register> &registers = warps.back().registers;
      registers.reserve(grid.kernel.registers.size());
      for (const uint64_t value : grid.kernel.registers) registers.emplace_back().fill(value);
      registers[BLOCK_INDEX].fill(index);
      for (int lane = 0; lane < WARP; lane++) registers[THREAD_INDEX][lane] = w * WARP + lane;
    }
  }

  bool finished() const { return std::ranges::all_of(warps, [](const Warp &warp) { return warp.paths.empty(); }); }

  // Lets the warps past a barrier if all have reached it, and reports whether they had.
  bool release_barrier() {
    const auto waiting = std::ranges::find_if(warps, &Warp::at_barrier);
    const auto sleeps = [](const Warp &warp) { return !warp.at_barrier && !warp.paths.empty(); };
    if (waiting == warps.end() || std::ranges::any_of(warps, sleeps)) return false;
    const size_t at = waiting->paths.begin()->first;
    Clock visible;
    for (Warp &warp : warps) {
      if (!warp.paths.contains(at)) fail_at(warp.grid.kernel.code[at], "threads wait at a barrier that others never reach");
      warp.order.barrier();
      visible.join(warp.order.visible);
    }
    for (Warp &warp : warps) warp.order.visible = visible, warp.paths = {{at + 1, ALL_LANES}}, warp.at_barrier = false;
    return true;
  }
};

// Runs `count` blocks from `first` side by side.
void run_resident(Grid &grid, unsigned first, unsigned count) {
  constexpr int DEADLOCK = 1000;  // rounds in which warps do nothing but sleep
  std::deque<Block> blocks;
  for (unsigned index = first; index < first + count; index++) blocks.emplace_back(grid, index, first, count);
  for (int stalled = 0; !std::ranges::all_of(blocks, &Block::finished); stalled++) {
    if (stalled == DEADLOCK) throw Fault("blocks wait for one another for ever");
    for (Block &block : blocks) {
      for (Warp &warp : block.warps) run_warp(warp);
      if (block.release_barrier()) stalled = 0;
    }
  }
}

}  // namespace

// Unless the launch is cooperative, only one block is resident at a time. Their order is reversed in every other launch.
void execute(const Kernel &kernel, const Launch &launch, const Allocations &allocations) {
  static std::atomic<unsigned> launches;
  const bool reversed = launches++ % 2;
  Grid grid = {kernel, launch, allocations};
  if (launch.cooperative) return run_resident(grid, 0, launch.blocks);
  for (unsigned i = 0; i < launch.blocks; i++) run_resident(grid, reversed ? launch.blocks - 1 - i : i, 1);
}

}  // namespace ptx
