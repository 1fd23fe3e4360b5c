// Loads, stores, atomics and fences. Every access is checked for its bounds, its alignment and races.
#include <cstring>

#include "lanewise.h"

namespace ptx {
namespace {

enum class Space { Generic, Global, Shared, Local };
// A generic address reaches shared or local memory by having one of these in place of an allocation's number.
constexpr uint64_t SHARED_WINDOW = 1, LOCAL_WINDOW = 2;

// How an instruction touches memory.
struct Transfer {
  Space space;
  size_t bytes;
  bool writes, atomic;
};

Region &global_region(Grid &grid, uint32_t number) {
  if (const auto found = grid.regions.find(number); found != grid.regions.end()) return found->second;
  if (!grid.allocations.contains(number)) throw Fault("an address is in no allocation");
  return grid.regions.try_emplace(number, grid.allocations.at(number), grid.launch).first->second;
}

// Checks one lane's access to the address in a register, and returns where the host has those bytes.
uint8_t *locate(Warp &warp, const Instruction &instruction, int lane, Address address, Transfer transfer) {
  address += instruction.offset;
  uint32_t offset = address;
  const uint32_t number = address >> 32;
  if (transfer.space == Space::Generic)
    transfer.space = number == SHARED_WINDOW ? Space::Shared : number == LOCAL_WINDOW ? Space::Local : Space::Global;
  if (offset & (transfer.bytes - 1)) throw Fault("a misaligned access of " + std::to_string(transfer.bytes) + " bytes");

  if (transfer.space == Space::Local) {
    const size_t size = warp.grid.kernel.local_bytes;
    if (offset + transfer.bytes > size) throw Fault("an access outside local memory");
    return &warp.local[lane * size + offset];
  }
  const bool shared = transfer.space == Space::Shared;
  Region &region = shared ? warp.shared : global_region(warp.grid, number);
  if (shared) offset -= SHARED_BASE;
  if (offset + transfer.bytes > region.memory->size()) throw Fault(shared ? "an access outside shared memory" : "an access outside its allocation");

  if (warp.grid.launch.check_races) {
    const Access now = {warp.first_thread + lane, warp.order.time(), instruction.line, transfer.atomic};
    if (transfer.writes) region.shadow.write(offset, transfer.bytes, now, warp.order);
    for (size_t byte = 0; byte < transfer.bytes && !transfer.writes; byte += 4)
      if (instruction.used_bytes >> byte & 0xf) region.shadow.read(offset + byte, now, warp.order);
    if (transfer.atomic) {
      Clock &published = warp.grid.published[address];
      warp.order.observed.join(published);
      if (transfer.writes) published.join(warp.order.released);
    }
  }
  return region.memory->data() + offset;
}

// ld d, [a], where d is `count` registers.
template <class T> Operation load(Space space, size_t count, bool is_volatile) {
  return {count + 1, [=](Warp &warp, const Instruction &instruction, Lanes lanes) {
    const Register &address = warp.operand(instruction, count);
    each_lane(lanes, [&](int lane) {
      const T *values = (const T *)locate(warp, instruction, lane, address[lane], {space, count * sizeof(T), false, is_volatile});
      for (size_t i = 0; i < count; i++) warp.operand(instruction, i)[lane] = to_bits(values[i]);
    });
  }};
}

// st [a], b, where b is `count` registers.
template <class T> Operation store(Space space, size_t count, bool is_volatile) {
  return {count + 1, [=](Warp &warp, const Instruction &instruction, Lanes lanes) {
    const Register &address = warp.operand(instruction, 0);
    each_lane(lanes, [&](int lane) {
      T *values = (T *)locate(warp, instruction, lane, address[lane], {space, count * sizeof(T), true, is_volatile});
      for (size_t i = 0; i < count; i++) values[i] = from_bits<T>(warp.operand(instruction, 1 + i)[lane]);
    });
  }};
}

// atom d, [a], b gives d the old value, and stores combine(old, b).
template <class T> Operation atomic(Space space, T (*combine)(T, T)) {
  return {3, [=](Warp &warp, const Instruction &instruction, Lanes lanes) {
    each_lane(lanes, [&](int lane) {
      T *value = (T *)locate(warp, instruction, lane, warp.operand(instruction, 1)[lane], {space, sizeof(T), true, true});
      const T old = std::exchange(*value, combine(*value, from_bits<T>(warp.operand(instruction, 2)[lane])));
      warp.operand(instruction, 0)[lane] = to_bits(old);
    });
  }};
}

// Defines the loads and stores of some types that T can carry. A signed T is extended to the register's width.
template <class T> void define_transfers(Operations &table, const std::string &modifier, Space space, std::vector<std::string> types) {
  for (const std::string &type : types) {
    for (const auto &[vector, count] : {std::pair{"", 1}, {".v2", 2}, {".v4", 4}}) {
      table["ld" + modifier + vector + type] = load<T>(space, count, false);
      table["st" + modifier + vector + type] = store<T>(space, count, false);
    }
    table["ld.volatile" + modifier + type] = load<T>(space, 1, true);
    table["st.volatile" + modifier + type] = store<T>(space, 1, true);
  }
}

void define_space(Operations &table, const std::string &modifier, Space space) {
  define_transfers<uint8_t>(table, modifier, space, {".u8", ".b8"});
  define_transfers<uint16_t>(table, modifier, space, {".u16", ".b16"});
  define_transfers<uint32_t>(table, modifier, space, {".u32", ".b32", ".f32"});
  define_transfers<int32_t>(table, modifier, space, {".s32"});
  define_transfers<uint64_t>(table, modifier, space, {".u64", ".b64", ".s64", ".f64"});
  table["atom" + modifier + ".add.u32"] = atomic<uint32_t>(space, [](uint32_t a, uint32_t b) { return a + b; });
  table["atom" + modifier + ".add.u64"] = atomic<uint64_t>(space, [](uint64_t a, uint64_t b) { return a + b; });
  table["atom" + modifier + ".max.s32"] = atomic<int32_t>(space, [](int32_t a, int32_t b) { return std::max(a, b); });
}

}  // namespace

void define_memory(Operations &table) {
  define_space(table, "", Space::Generic), define_space(table, ".global", Space::Global);
  define_space(table, ".shared", Space::Shared), define_space(table, ".local", Space::Local);
  table["ld.param.u64"] = table["ld.param.b64"] = {2, [](Warp &warp, const Instruction &instruction, Lanes lanes) {
    each_lane(lanes, [&](int lane) { warp.operand(instruction, 0)[lane] = warp.grid.launch.argument; });
  }};

  // cvta.SPACE makes a generic address, and cvta.to.SPACE undoes that.
  table["cvta.global.u64"] = table["cvta.to.global.u64"] = lanewise([](Address a) { return a; });
  table["cvta.shared.u64"] = lanewise([](uint32_t a) { return SHARED_WINDOW << 32 | a; });
  table["cvta.local.u64"] = lanewise([](uint32_t a) { return LOCAL_WINDOW << 32 | a; });
  table["cvta.to.shared.u64"] = lanewise([](Address a) { return a - (SHARED_WINDOW << 32); });
  table["cvta.to.local.u64"] = lanewise([](Address a) { return a - (LOCAL_WINDOW << 32); });

  table["membar.gl"] = table["fence.sc.gpu"] = {0, [](Warp &warp, const Instruction &, Lanes) { warp.order.fence(); }};
}

}  // namespace ptx
