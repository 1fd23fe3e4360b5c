// The one matrix product, C[i][j] += Σ_k A(i, k)·B(j, k), for forward passes, backward passes and gradients.

// An Axis deals SPAN of COUNT indices to LANES threads, SHARE to each, in runs of RUN neighbours.
template <int COUNT, int LANES_, int SHARE_, int RUN_> struct Axis {
  static constexpr int LANES = LANES_, SHARE = SHARE_, RUN = RUN_, SPAN = LANES * SHARE;
  int lane, origin;

  INLINE int local(int i) const { return (i / RUN * LANES + lane) * RUN + i % RUN; }
  INLINE int at(int i) const { return origin + local(i); }
  // Whether every lane has an i-th index.
  static INLINE bool all_hold(int i) { return SPAN > COUNT ? (i / RUN + 1) * LANES * RUN <= COUNT : COUNT % SPAN == 0; }
  INLINE bool holds(int i) const { return all_hold(i) || at(i) < COUNT; }
  // An index that is safe to read in place of one past the end.
  INLINE int readable(int i) const { return SPAN <= COUNT || all_hold(i) ? local(i) : min(local(i), COUNT - RUN); }
};

// Element (i, k) is at numbers[i·STRIDE + k·STEP]. ALIGNED says that where one of those is 1, whole quads can be read.
template <int STRIDE, int STEP, bool ALIGNED> struct Matrix {
  static constexpr bool ALONG_K = STEP == 1, QUADS_ALONG_K = ALIGNED && ALONG_K;
  const real *numbers;

  INLINE real at(int i, int k) const { return numbers[i * STRIDE + k * STEP]; }
  template <int DEPTH, class A> INLINE void read(real (&into)[A::SHARE][DEPTH], A axis, int k) const {
    if constexpr (ALIGNED && STRIDE == 1 && A::RUN == 4) {
      EACH(q, A::SHARE / 4) EACH(d, DEPTH) {
        const Quad x = quad(numbers + axis.readable(4 * q) + (k + d) * STEP);
        EACH(c, 4) into[4 * q + c][d] = x.at[c];
      }
    } else {
      EACH(i, A::SHARE) {
        const int index = axis.readable(i - i % A::RUN) + i % A::RUN;
        if constexpr (QUADS_ALONG_K && DEPTH == 4) {
          const Quad x = quad(numbers + index * STRIDE + k);
          EACH(d, 4) into[i][d] = x.at[d];
        } else {
          EACH(d, DEPTH) into[i][d] = at(index, k + d);
        }
      }
    }
  }
};

// The operand of a bias's gradient.
struct Ones {
  static constexpr bool ALONG_K = false, QUADS_ALONG_K = false;
  INLINE real at(int, int) const { return 1; }
  template <int DEPTH, class A> INLINE void read(real (&into)[A::SHARE][DEPTH], A, int) const {
    EACH(i, A::SHARE) EACH(d, DEPTH) into[i][d] = 1;
  }
};

// A Slab carries SPAN × SLAB_DEPTH elements of an operand from global memory, through registers, to shared memory.
template <int SPAN, class Source> struct Slab {
  static constexpr int PITCH = (SPAN + 3) / 4 * 4 + 4, SIZE = PITCH * SLAB_DEPTH;
  static constexpr int SHARE = (SPAN * SLAB_DEPTH + THREADS - 1) / THREADS;
  const int thread = fresh_thread();
  real held[SHARE];

  // Neighbouring threads take neighbours in memory.
  static INLINE int index(int e) { return Source::ALONG_K ? e / SLAB_DEPTH : e % SPAN; }
  static INLINE int depth(int e) { return Source::ALONG_K ? e % SLAB_DEPTH : e / SPAN; }
  static INLINE bool inside(int e) { return SPAN * SLAB_DEPTH % THREADS == 0 || e < SPAN * SLAB_DEPTH; }
  INLINE void fetch(Source source, int origin, int end, int k, int k_end) {
    EACH(s, SHARE) {
      const int e = s * THREADS + thread, i = origin + index(e), d = k + depth(e);
      held[s] = inside(e) && i < end && d < k_end ? source.at(i, d) : 0;
    }
  }
  INLINE Matrix<1, PITCH, true> put(real *shared) const {
    EACH(s, SHARE) {
      const int e = s * THREADS + thread;
      if (inside(e)) shared[depth(e) * PITCH + index(e)] = held[s];
    }
    return {shared};
  }
};

// A Patch is one thread's part of C, in registers.
template <class M, class N> struct Patch {
  M m;
  N n;
  real sums[M::SHARE][N::SHARE];

  // Bit 0 of the task picks a lane of M and the next bits one of N. Each lane of a warp then shares each operand
  // with a neighbour, which halves the cost of a 16-byte read from shared memory.
  INLINE explicit Patch(unsigned task, int m_origin = 0, int n_origin = 0) {
    constexpr int PAIR = M::LANES % 2 ? 1 : 2;
    m = {int(task % PAIR + task / (PAIR * N::LANES) * PAIR), m_origin};
    n = {int(task / PAIR % N::LANES), n_origin};
    // Knowing the lanes' bits, the compiler would build each address apart instead of adding constants to one.
    if constexpr (M::LANES > 1) asm("" : "+r"(m.lane));
    if constexpr (N::LANES > 1) asm("" : "+r"(n.lane));
    EACH(i, M::SHARE) EACH(j, N::SHARE) sums[i][j] = real(-0.); // adding −0 costs nothing
  }

  template <class F> INLINE void each(F visit) {
    EACH(i, M::SHARE) if (m.holds(i)) EACH(j, N::SHARE) if (n.holds(j)) visit(m.at(i), n.at(j), sums[i][j]);
  }

  template <int PITCH> INLINE void store(real *buffer) {
    if constexpr (N::RUN == 4) {
      EACH(i, M::SHARE) if (m.holds(i)) EACH(q, N::SHARE / 4) if (n.holds(4 * q)) {
        const real *x = &sums[i][4 * q];
        quad(buffer + m.at(i) * PITCH + n.at(4 * q)) = Quad{{x[0], x[1], x[2], x[3]}};
      }
    } else {
      each([&](int i, int j, real &z) { buffer[i * PITCH + j] = z; });
    }
  }

  // For a thread that has all of C: straight-line code that reads A in the order of memory.
  template <int K, class A, class B> INLINE void add_alone(A a, B b) {
    if constexpr (A::ALONG_K) {
      EACH(i, M::SHARE) EACH(k, K) EACH(j, N::SHARE) sums[i][j] = fma(a.at(i, k), b.at(j, k), sums[i][j]);
    } else {
      EACH(k, K) EACH(i, M::SHARE) EACH(j, N::SHARE) sums[i][j] = fma(a.at(i, k), b.at(j, k), sums[i][j]);
    }
  }

  template <int DEPTH, class A, class B> INLINE void step(A a, B b, int k) {
    real x[M::SHARE][DEPTH], y[N::SHARE][DEPTH];
    a.template read<DEPTH>(x, m, k);
    b.template read<DEPTH>(y, n, k);
    EACH(d, DEPTH) EACH(i, M::SHARE) EACH(j, N::SHARE) sums[i][j] = fma(x[i][d], y[j][d], sums[i][j]);
  }

  template <int K, class A, class B> INLINE void add(A a, B b) {
    constexpr int DEPTH = A::QUADS_ALONG_K || B::QUADS_ALONG_K ? 4 : 1;
    constexpr int UNROLL = (M::SHARE * N::SHARE > 16 ? 8 : 16) / DEPTH;
#pragma unroll UNROLL
    for (int k = 0; k < K - K % DEPTH; k += DEPTH) step<DEPTH>(a, b, k);
    if constexpr (K % DEPTH != 0) step<K % DEPTH>(a, b, K - K % DEPTH);
  }

  // For operands in global memory. The whole block calls it; the next slabs are fetched while these are multiplied.
  template <class A, class B> INLINE void add_staged(A a, int a_end, B b, int b_end, int k, int k_end, real *shared) {
    Slab<M::SPAN, A> left;
    Slab<N::SPAN, B> right;
    left.fetch(a, m.origin, a_end, k, k_end);
    right.fetch(b, n.origin, b_end, k, k_end);
#pragma unroll 1
    while (k < k_end) {
      __syncthreads();
      const auto x = left.put(shared);
      const auto y = right.put(shared + left.SIZE);
      __syncthreads();
      k += SLAB_DEPTH;
      left.fetch(a, m.origin, a_end, k, k_end);
      right.fetch(b, n.origin, b_end, k, k_end);
      add<SLAB_DEPTH>(x, y);
    }
  }
};

// Copies quad q of a line of data to row r of a buffer.
template <int PITCH> INLINE void load_quad(real *buffer, const real *line, int q, int r) {
  const Quad x = quad(line + 4 * q);
  EACH(c, 4) buffer[(4 * q + c) * PITCH + r] = x.at[c];
}
