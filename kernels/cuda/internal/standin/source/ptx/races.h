// Finds data races: two accesses to a word by different threads, one of them a write, that nothing orders.
//
// Order is tracked with vector clocks, so a race is found whichever thread happened to run first. A warp's time is the
// number of barriers that it has passed. Only barriers, and fences around atomics, give order; shuffles and votes give none.
#pragma once
#include <algorithm>
#include <cstdlib>

#include "kernel.h"

namespace ptx {

// A Clock says, for each resident warp, before which of its times everything that it did is visible.
struct Clock : std::vector<uint32_t> {
  using vector::vector;
  void join(const Clock &other) {
    resize(std::max(size(), other.size()));
    for (size_t i = 0; i < other.size(); i++) (*this)[i] = std::max((*this)[i], other[i]);
  }
};

// What one warp knows of the others.
struct Order {
  unsigned index;       // among the resident warps
  unsigned first_warp;  // the number in the launch of the first resident warp
  Clock visible;        // its own entry is its time
  // A fence publishes `released` to the atomics that follow it, and turns what earlier atomics `observed` into `acquired`.
  // One lane may do that alone, so what it acquired becomes visible only at the next barrier.
  Clock released, observed, acquired;

  Order(unsigned index, unsigned first_warp, unsigned warps) : index(index), first_warp(first_warp), visible(warps) { visible[index] = 1; }
  uint32_t time() const { return visible[index]; }
  void fence() { released = visible, acquired.join(observed); }
  void barrier() { visible[index]++, visible.join(acquired); }
};

struct Access {
  uint32_t thread;  // its number in the launch
  uint32_t time;    // of its warp; 0 marks no access
  int line : 31;
  bool atomic : 1;  // or volatile, which the memory model treats alike
};

// The accesses to one 4-byte word that a later one could race with.
struct History {
  Access write, read;
  // Of the earlier reads that are not ordered before `read`, the one from the farthest thread. Barriers order whole
  // warps and blocks, so it is the last to become ordered before a write.
  Access distant_read;
};

// The histories of a piece of memory.
class Shadow {
 public:
  Shadow(size_t bytes, unsigned block_threads) : words((History *)calloc(bytes / 4 + 1, sizeof(History)), free), block_threads(block_threads) {}

  // Records a read of the one word at an offset.
  void read(size_t offset, const Access &now, const Order &order) {
    History &word = words[offset / 4];
    check(word.write, "write", now, "read", order);
    const bool replace = ordered(word.distant_read, now, order) || distance(word.read, now) >= distance(word.distant_read, now);
    if (replace && !ordered(word.read, now, order)) word.distant_read = word.read;
    word.read = now;
  }

  void write(size_t offset, size_t bytes, const Access &now, const Order &order) {
    for (History *word = &words[offset / 4]; word < &words[(offset + bytes + 3) / 4]; word++) {
      check(word->write, "write", now, "write", order);
      check(word->read, "read", now, "write", order);
      check(word->distant_read, "read", now, "write", order);
      word->write = now;
    }
  }

 private:
  std::unique_ptr<History[], void (*)(void *)> words;  // from calloc, so that pages that are never touched cost nothing
  unsigned block_threads;

  static bool ordered(const Access &earlier, const Access &now, const Order &order) {
    const unsigned warp = earlier.thread / WARP - order.first_warp;  // out of range for a block that is no longer resident
    return earlier.time == 0 || earlier.thread == now.thread || (warp < order.visible.size() && earlier.time < order.visible[warp]);
  }

  // 0 within a warp, 1 within a block, and 2 between blocks.
  int distance(const Access &a, const Access &b) const {
    return a.thread / WARP == b.thread / WARP ? 0 : a.thread / block_threads == b.thread / block_threads ? 1 : 2;
  }

  static void check(const Access &earlier, const char *was, const Access &now, const char *is, const Order &order) {
    if (!ordered(earlier, now, order) && !(earlier.atomic && now.atomic)) report(earlier, was, now, is);
  }

  [[noreturn, gnu::cold]] static void report(const Access &earlier, const char *was, const Access &now, const char *is) {
    throw Fault(std::string("a race between this ") + is + " by thread " + std::to_string(now.thread) + " and the " + was +
                " by thread " + std::to_string(earlier.thread) + " at line " + std::to_string(earlier.line));
  }
};

}  // namespace ptx
