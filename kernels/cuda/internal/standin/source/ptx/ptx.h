// An interpreter of PTX, NVIDIA's virtual instruction set. This file is all that the stand-in driver sees of it.
#pragma once
#include <cstdint>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace ptx {

// A Fault is PTX that cannot be parsed, or something that a kernel did wrong.
struct Fault : std::runtime_error { using runtime_error::runtime_error; };
struct Timeout : Fault { using Fault::Fault; };

// Memory starts as 0xff bytes, which are NaN as floats, so that a read of what was never written shows in the results.
struct Memory : std::vector<uint8_t> {
  explicit Memory(size_t size) : vector(size, 0xff) {}
};

// A device address is an allocation's number in the upper 32 bits and an offset in the lower. It means nothing to the host.
using Address = uint64_t;
using Allocations = std::map<uint32_t, std::shared_ptr<Memory>>;
// The numbers below this are left for null and for the windows onto shared and local memory.
constexpr uint32_t FIRST_ALLOCATION = 16;

// A Kernel is a module's one entry, which takes one address.
struct Kernel;
std::shared_ptr<const Kernel> parse(const std::string &text);
std::string name(const Kernel &);
// The most threads that a block may have.
unsigned max_threads(const Kernel &);

struct Launch {
  unsigned blocks, threads, shared_bytes;
  bool cooperative; // all blocks are resident at once
  Address argument;
  bool check_races;
  uint64_t watchdog; // the instructions after which a warp is killed, or 0
};

// Runs a kernel to its end, or throws a Fault.
void execute(const Kernel &, const Launch &, const Allocations &);

}  // namespace ptx
