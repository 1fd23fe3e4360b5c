// The cvt instruction. Its name gives the result's type and then the source's.
#include <cmath>
#include <limits>

#include "lanewise.h"

namespace ptx {
namespace {

// Converts a whole number, clamping it to the integer's range. NaN gives 0 between narrow types, and otherwise the top bit.
template <class Integer, class Float> Integer clamped(Float x) {
  using Limits = std::numeric_limits<Integer>;
  if (std::isnan(x)) return sizeof(Integer) < 8 && sizeof(Float) < 8 ? 0 : Integer(1) << (8 * sizeof(Integer) - 1);
  return x >= Float(Limits::max()) ? Limits::max() : x <= Float(Limits::min()) ? Limits::min() : Integer(x);
}

template <class Float, class Integer> void define_between(Operations &table) {
  define_rounded(table, "cvt", suffix<Float>() + suffix<Integer>(), lanewise([](Integer a) { return Float(a); }));
  const std::string types = suffix<Integer>() + suffix<Float>();
  table["cvt.rzi" + types] = lanewise([](Float a) { return clamped<Integer>(std::trunc(a)); });
  table["cvt.rni" + types] = lanewise([](Float a) { return clamped<Integer>(std::nearbyint(a)); });
  table["cvt.rmi" + types] = lanewise([](Float a) { return clamped<Integer>(std::floor(a)); });
}

template <class Float> void define_from_float(Operations &table) {
  const std::string types = suffix<Float>() + suffix<Float>();
  table["cvt.rzi" + types] = lanewise([](Float a) { return std::trunc(a); });
  table["cvt.rni" + types] = lanewise([](Float a) { return std::nearbyint(a); });
  table["cvt.rmi" + types] = lanewise([](Float a) { return std::floor(a); });
  table["cvt.rpi" + types] = lanewise([](Float a) { return std::ceil(a); });
  table["cvt.sat" + types] = lanewise([](Float a) { return a > 0 ? std::min(a, Float(1)) : Float(0); });
  define_between<Float, int16_t>(table), define_between<Float, uint16_t>(table);
  define_between<Float, int32_t>(table), define_between<Float, uint32_t>(table);
  define_between<Float, int64_t>(table), define_between<Float, uint64_t>(table);
}

template <class To, class... From> void define_to_integer(Operations &table) {
  ((table["cvt" + suffix<To>() + suffix<From>()] = lanewise([](From a) { return To(a); })), ...);
}

template <class... Integers> void define_among_integers(Operations &table) {
  (define_to_integer<Integers, int8_t, Integers...>(table), ...);
}

}  // namespace

void define_conversions(Operations &table) {
  define_from_float<float>(table), define_from_float<double>(table);
  table["cvt.f64.f32"] = lanewise([](float a) { return double(a); });
  define_rounded(table, "cvt", ".f32.f64", lanewise([](double a) { return float(a); }));
  define_among_integers<int16_t, uint16_t, int32_t, uint32_t, int64_t, uint64_t>(table);
}

}  // namespace ptx
