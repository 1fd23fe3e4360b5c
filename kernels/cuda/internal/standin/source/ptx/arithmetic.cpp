// Arithmetic, logic and comparisons, as the PTX manual defines them.
#include <cmath>

#include "lanewise.h"

namespace ptx {
namespace {

// Moves a result by the greatest error that the manual allows, up or down by a hash of the argument. Powers of two stay exact.
float with_error(float exact, float argument, int ulps) {
  const uint32_t bits = to_bits(exact);
  if (!std::isnormal(exact) || bits % (1 << 23) == 0) return exact;
  const bool up = to_bits(argument) * 0x9e3779b97f4a7c15 >> 63;
  return from_bits<float>(up ? bits + ulps : bits - ulps);
}

template <class T> T flush_subnormal(T x) { return std::fpclassify(x) == FP_SUBNORMAL ? std::copysign(T(0), x) : x; }
double upper_word(double x) { return from_bits<double>(to_bits(x) >> 32 << 32); }

void define_approximations(Operations &table) {
  table["ex2.approx.f32"] = lanewise([](float a) { return with_error(std::exp2(a), a, 2); });
  table["ex2.approx.ftz.f32"] = lanewise([](float a) { return with_error(flush_subnormal(std::exp2(a)), a, 2); });
  table["rcp.approx.ftz.f32"] = lanewise([](float a) { return with_error(flush_subnormal(1 / flush_subnormal(a)), a, 1); });
  // This one reads and gives only the upper 32 bits.
  table["rcp.approx.ftz.f64"] = lanewise([](double a) { return upper_word(flush_subnormal(1 / flush_subnormal(upper_word(a)))); });
}

template <class T> void define_ordered_comparisons(Operations &table) {
  const std::string type = suffix<T>();
  table["setp.eq" + type] = lanewise([](T a, T b) { return a == b; });
  table["setp.ne" + type] = lanewise([](T a, T b) { return a < b || a > b; });
  table["setp.lt" + type] = lanewise([](T a, T b) { return a < b; });
  table["setp.le" + type] = lanewise([](T a, T b) { return a <= b; });
  table["setp.gt" + type] = lanewise([](T a, T b) { return a > b; });
  table["setp.ge" + type] = lanewise([](T a, T b) { return a >= b; });
}

template <class T> void define_float(Operations &table) {
  const std::string type = suffix<T>();
  define_rounded(table, "add", type, table["add" + type] = lanewise([](T a, T b) { return a + b; }));
  define_rounded(table, "sub", type, table["sub" + type] = lanewise([](T a, T b) { return a - b; }));
  define_rounded(table, "mul", type, table["mul" + type] = lanewise([](T a, T b) { return a * b; }));
  define_rounded(table, "fma", type, lanewise([](T a, T b, T c) { return std::fma(a, b, c); }));
  define_rounded(table, "div", type, lanewise([](T a, T b) { return a / b; }));
  define_rounded(table, "rcp", type, lanewise([](T a) { return 1 / a; }));
  define_rounded(table, "sqrt", type, lanewise([](T a) { return std::sqrt(a); }));
  table["neg" + type] = lanewise([](T a) { return -a; });
  table["abs" + type] = lanewise([](T a) { return std::fabs(a); });
  table["copysign" + type] = lanewise([](T sign, T magnitude) { return std::copysign(magnitude, sign); });
  // A NaN gives way to the other operand, and −0 is less than +0.
  table["min" + type] = lanewise([](T a, T b) { return a < b || std::isnan(b) || (a == b && std::signbit(a)) ? a : b; });
  table["max" + type] = lanewise([](T a, T b) { return a > b || std::isnan(b) || (a == b && std::signbit(b)) ? a : b; });

  define_ordered_comparisons<T>(table);
  // The unordered comparisons hold where either operand is NaN.
  table["setp.equ" + type] = lanewise([](T a, T b) { return !(a < b || a > b); });
  table["setp.neu" + type] = lanewise([](T a, T b) { return a != b; });
  table["setp.ltu" + type] = lanewise([](T a, T b) { return !(a >= b); });
  table["setp.leu" + type] = lanewise([](T a, T b) { return !(a > b); });
  table["setp.gtu" + type] = lanewise([](T a, T b) { return !(a <= b); });
  table["setp.geu" + type] = lanewise([](T a, T b) { return !(a < b); });
  table["setp.nan" + type] = lanewise([](T a, T b) { return std::isunordered(a, b); });
  table["setp.num" + type] = lanewise([](T a, T b) { return !std::isunordered(a, b); });
}

// Wide has twice the bits of T. Overflow wraps, since the stand-in is built with -fwrapv.
template <class T, class Wide> void define_integer(Operations &table) {
  static constexpr uint32_t BITS = 8 * sizeof(T);
  const std::string type = suffix<T>();
  table["add" + type] = lanewise([](T a, T b) { return T(a + b); });
  table["sub" + type] = lanewise([](T a, T b) { return T(a - b); });
  table["mul.lo" + type] = lanewise([](T a, T b) { return T(a * b); });
  table["mul.hi" + type] = lanewise([](T a, T b) { return T(Wide(a) * b >> BITS); });
  table["mad.lo" + type] = lanewise([](T a, T b, T c) { return T(a * b + c); });
  table["min" + type] = lanewise([](T a, T b) { return std::min(a, b); });
  table["max" + type] = lanewise([](T a, T b) { return std::max(a, b); });
  // Division by zero gives an unspecified value, and no trap.
  table["div" + type] = lanewise([](T a, T b) { return T(b ? Wide(a) / b : -1); });
  table["rem" + type] = lanewise([](T a, T b) { return T(b ? Wide(a) % b : -1); });
  // A shift by more than the width is one by the width.
  table["shr" + type] = lanewise([](T a, uint32_t b) { return T(Wide(a) >> std::min(b, BITS)); });
  if constexpr (BITS < 64) {
    table["mul.wide" + type] = lanewise([](T a, T b) { return Wide(Wide(a) * b); });
    table["mad.wide" + type] = lanewise([](T a, T b, Wide c) { return Wide(Wide(a) * b + c); });
  }
  if constexpr (std::is_signed_v<T>) {
    table["neg" + type] = lanewise([](T a) { return T(-a); });
    table["abs" + type] = lanewise([](T a) { return T(a < 0 ? -a : a); });
  }
  // The field of some length that begins at a bit. A signed one is extended from its top bit.
  table["bfe" + type] = lanewise([](T a, uint8_t start, uint8_t length) {
    const uint32_t unused = BITS - std::min<uint32_t>(length, BITS);
    return length ? T(T(Wide(a) >> std::min<uint32_t>(start, BITS) << unused) >> unused) : T(0);
  });
  define_ordered_comparisons<T>(table);
}

// The untyped operations on as many bits as the unsigned T has.
template <class T> void define_bits(Operations &table) {
  static constexpr uint32_t BITS = 8 * sizeof(T);
  const std::string width = std::to_string(BITS), type = ".b" + width;
  for (const char *kind : {".b", ".u", ".s", ".f"}) {
    table["mov" + (kind + width)] = lanewise([](T a) { return a; });
    table["selp" + (kind + width)] = lanewise([](T a, T b, bool first) { return first ? a : b; });
  }
  table["and" + type] = lanewise([](T a, T b) { return T(a & b); });
  table["or" + type] = lanewise([](T a, T b) { return T(a | b); });
  table["xor" + type] = lanewise([](T a, T b) { return T(a ^ b); });
  table["not" + type] = lanewise([](T a) { return T(~a); });
  table["shl" + type] = lanewise([](T a, uint32_t b) { return T(b < BITS ? a << b : 0); });
  table["popc" + type] = lanewise([](T a) { return std::popcount(a); });
  table["clz" + type] = lanewise([](T a) { return std::countl_zero(a); });
  table["bfi" + type] = lanewise([](T field, T base, uint8_t start, uint8_t length) {
    if (start >= BITS) return base;
    const T mask = (length < BITS ? (T(1) << length) - 1 : ~T(0)) << start;
    return T((base & ~mask) | (field << start & mask));
  });
  for (const std::string same : {"shr", "setp.eq", "setp.ne"}) table[same + type] = table.at(same + suffix<T>());
}

uint64_t joined(uint32_t low, uint32_t high) { return uint64_t(high) << 32 | low; }

// The operations that take two words as one number.
void define_word_pairs(Operations &table) {
  table["mov.b64 join"] = lanewise([](uint32_t low, uint32_t high) { return joined(low, high); });
  table["mov.b64 split"] = {3, [](Warp &warp, const Instruction &instruction, Lanes lanes) {
    Register &low = warp.operand(instruction, 0), &high = warp.operand(instruction, 1), &whole = warp.operand(instruction, 2);
    each_lane(lanes, [&](int lane) { low[lane] = uint32_t(whole[lane]), high[lane] = whole[lane] >> 32; });
  }};
  table["shf.l.wrap.b32"] = lanewise([](uint32_t low, uint32_t high, uint32_t by) { return uint32_t(joined(low, high) << by % 32 >> 32); });
  table["shf.r.wrap.b32"] = lanewise([](uint32_t low, uint32_t high, uint32_t by) { return uint32_t(joined(low, high) >> by % 32); });
  // Each nibble of the selector picks one of the eight bytes. With its top bit set, it spreads that byte's sign.
  table["prmt.b32"] = lanewise([](uint32_t low, uint32_t high, uint32_t selector) {
    uint32_t result = 0;
    for (int i = 0; i < 4; i++, selector >>= 4) {
      const int8_t byte = joined(low, high) >> 8 * (selector & 7);
      result |= uint32_t(uint8_t(selector & 8 ? byte >> 7 : byte)) << 8 * i;
    }
    return result;
  });
}

void define_predicates(Operations &table) {
  table["mov.pred"] = lanewise([](bool a) { return a; });
  table["not.pred"] = lanewise([](bool a) { return !a; });
  table["and.pred"] = lanewise([](bool a, bool b) { return a && b; });
  table["or.pred"] = lanewise([](bool a, bool b) { return a || b; });
  table["xor.pred"] = lanewise([](bool a, bool b) { return a != b; });
}

}  // namespace

void define_arithmetic(Operations &table) {
  define_float<float>(table), define_float<double>(table), define_approximations(table);
  define_integer<int16_t, int32_t>(table), define_integer<uint16_t, uint32_t>(table);
  define_integer<int32_t, int64_t>(table), define_integer<uint32_t, uint64_t>(table);
  define_integer<int64_t, __int128>(table), define_integer<uint64_t, unsigned __int128>(table);
  define_bits<uint16_t>(table), define_bits<uint32_t>(table), define_bits<uint64_t>(table);
  define_word_pairs(table), define_predicates(table);
}

}  // namespace ptx
