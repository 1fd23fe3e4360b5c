// Numbers, functions and random streams. The printer has declared `real` and the constants in capitals.

#define INLINE __device__ __forceinline__
#define EACH(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)

typedef unsigned long long u64;

// Four numbers that move in 16-byte accesses.
struct alignas(16) Quad { real at[4]; };
INLINE Quad &quad(real *numbers) { return *reinterpret_cast<Quad *>(numbers); }
INLINE const Quad &quad(const real *numbers) { return *reinterpret_cast<const Quad *>(numbers); }

// Tells the compiler that a pointer that was read from memory leads to global memory.
template <class T> INLINE T *global(T *pointer) {
  __builtin_assume(__isGlobal(pointer));
  return pointer;
}

INLINE float fast_exp2(float x) { asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x)); return x; }
INLINE float fast_reciprocal(float x) { asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x)); return x; }
// threadIdx.x, read again at each call. Indices derived from it are then recomputed, and do not hold registers for the whole kernel.
INLINE unsigned fresh_thread() { unsigned x; asm volatile("mov.u32 %0, %%tid.x;" : "=r"(x)); return x % THREADS; }

// 1 − 2/(e^2x + 1), and an odd polynomial below 0.6, where that would cancel. It stays within a few ulp,
// which SCG's differences need and the hardware's tanh does not give.
INLINE float smooth_tanh(float x) {
  const float far = fma(fast_reciprocal(fast_exp2(2.88539008f * x) + 1.f), -2.f, 1.f);
  const float xx = x * x;
  float series = fma(xx, 0.0157396831f, -0.0523039624f);
  series = fma(xx, series, 0.133152977f);
  series = fma(xx, series, -0.333327681f);
  return xx < 0.36f ? fma(xx * series, x, x) : far;
}
INLINE double smooth_tanh(double x) { return tanh(x); }

// Sums and products that the compiler never fuses. The threads of a team must get the same bits for their scalars,
// or they would diverge at a branch, even where the compiler has duplicated the code.
INLINE float plain_add(float a, float b) { return __fadd_rn(a, b); }
INLINE double plain_add(double a, double b) { return __dadd_rn(a, b); }
INLINE int plain_add(int a, int b) { return a + b; }
INLINE float plain_multiply(float a, float b) { return __fmul_rn(a, b); }
INLINE double plain_multiply(double a, double b) { return __dmul_rn(a, b); }

// The bits of |x|, which order magnitudes with NaN last, and back.
INLINE unsigned magnitude(float x) { return __float_as_uint(x) << 1 >> 1; }
INLINE u64 magnitude(double x) { return u64(__double_as_longlong(x)) << 1 >> 1; }
INLINE float from_bits(unsigned bits) { return __uint_as_float(bits); }
INLINE double from_bits(u64 bits) { return __longlong_as_double((long long)bits); }
typedef decltype(magnitude(real())) Bits;

// These three are Go's splitmix.At, program.DrawKey and program.Uniform.
INLINE u64 hash(u64 key, u64 counter) {
  u64 z = key + (counter + 1) * 0x9e3779b97f4a7c15ull;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ull;
  z = (z ^ z >> 27) * 0x94d049bb133111ebull;
  return z ^ z >> 31;
}
INLINE u64 stream_key(u64 seed, int purpose, real stream) { return hash(hash(seed, purpose), (long long)stream); }
INLINE real uniform(u64 key, int i) { return real(int(hash(key, i) >> 40)) * real(1. / (1 << 23)) - 1; }

// The order of the training rows in one epoch, as program.Shuffler gives it.
struct Order {
  const int *tables;
  int first, second, a, b, c;

  INLINE Order(const int *tables, u64 key) : tables(tables) {
    first = below(hash(key, 0), SHUFFLES) * TRAIN_ROWS;
    second = below(hash(key, 1), SHUFFLES) * TRAIN_ROWS;
    a = below(hash(key, 2), TRAIN_ROWS), b = below(hash(key, 3), TRAIN_ROWS), c = below(hash(key, 4), TRAIN_ROWS);
  }
  static INLINE int below(u64 bits, int n) { return int((bits >> 32) * u64(n) >> 32); }
  static INLINE int wrap(unsigned x) { return int(min(x, x - TRAIN_ROWS)); } // x mod n, for x < 2n
  INLINE int operator()(int i) const { return wrap(tables[second + wrap(tables[first + wrap(i + a)] + b)] + c); }
};
