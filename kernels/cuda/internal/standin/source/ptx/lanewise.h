// Turns a C++ function of numbers into an operation that each lane executes on its own registers.
#pragma once
#include <cfenv>
#include <utility>

#include "warp.h"

namespace ptx {

template <class T> T from_bits(uint64_t bits) {
  if constexpr (std::is_same_v<T, float>) return std::bit_cast<float>(uint32_t(bits));
  else if constexpr (std::is_same_v<T, double>) return std::bit_cast<double>(bits);
  else if constexpr (std::is_same_v<T, bool>) return bits & 1;
  else return T(bits);
}

template <class T> uint64_t to_bits(T value) {
  if constexpr (std::is_same_v<T, float>) return std::bit_cast<uint32_t>(value);
  else if constexpr (std::is_same_v<T, double>) return std::bit_cast<uint64_t>(value);
  else return uint64_t(value);
}

// PTX's name for a type, with its dot: .f32, .s64, .u16.
template <class T> std::string suffix() {
  return (std::is_floating_point_v<T> ? ".f" : std::is_signed_v<T> ? ".s" : ".u") + std::to_string(8 * sizeof(T));
}

template <class Lambda, class Result, class... Sources, size_t... I>
Operation lanewise(Result (Lambda::*)(Sources...) const, std::index_sequence<I...>) {
  return {1 + sizeof...(I), [](Warp &warp, const Instruction &instruction, Lanes lanes) {
            uint64_t *result = warp.operand(instruction, 0).data();
            const uint64_t *sources[] = {warp.operand(instruction, 1 + I).data()...};
            each_lane(lanes, [&](int lane) { result[lane] = to_bits(Lambda()(from_bits<Sources>(sources[I][lane])...)); });
          }};
}

template <class Lambda, class Result, class... Sources> Operation lanewise(Result (Lambda::*call)(Sources...) const) {
  return lanewise(call, std::index_sequence_for<Sources...>());
}

// The operation `d, a, b, ...` that sets d to lambda(a, b, ...). The lambda's parameters give the operands' types.
template <class Lambda> Operation lanewise(Lambda) { return lanewise(&Lambda::operator()); }

// Defines `name.rn.types` and the three directed roundings, for which the host's rounding mode is switched.
inline void define_rounded(Operations &table, const std::string &name, const std::string &types, const Operation &nearest) {
  table[name + ".rn" + types] = nearest;
  for (const auto &[modifier, mode] : {std::pair{".rz", FE_TOWARDZERO}, {".rm", FE_DOWNWARD}, {".rp", FE_UPWARD}}) {
    table[name + modifier + types] = {nearest.operands, [nearest, mode = mode](Warp &warp, const Instruction &instruction, Lanes lanes) {
                                        fesetround(mode);
                                        nearest.execute(warp, instruction, lanes);
                                        fesetround(FE_TONEAREST);
                                      }};
  }
}

}  // namespace ptx
