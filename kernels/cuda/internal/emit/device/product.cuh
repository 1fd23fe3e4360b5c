// The one matrix product, C[i][j] += Σ_k A(i, k)·B(j, k), for forward passes, backward passes and gradients.

// An Axis distributes SPAN of COUNT indices over LANES threads. Each has PER_THREAD of them, in groups of GROUP adjacent ones.
template <int COUNT, int LANES_, int SHARE_, int GROUP_> struct Axis {
  static constexpr int LANES = LANES_, PER_THREAD = SHARE_, GROUP = GROUP_, SPAN = LANES * PER_THREAD;
  int lane, origin;

  INLINE int local(int i) const { return (i / GROUP * LANES + lane) * GROUP + i % GROUP; }
  INLINE int at(int i) const { return origin + local(i); }
  // Whether every lane has an i-th index.
  static INLINE bool all_hold(int i) { return SPAN > COUNT ? (i / GROUP + 1) * LANES * GROUP <= COUNT : COUNT % SPAN == 0; }
  INLINE bool holds(int i) const { return all_hold(i) || at(i - i % GROUP) < COUNT; }
  // An index that is safe to read in place of one past the end.
  INLINE int readable(int i) const { return SPAN <= COUNT || all_hold(i) ? local(i) : min(local(i), COUNT - GROUP); }
};

// Element (i, k) is at numbers[i·STRIDE + k·STEP]. ALIGNED says that where one of those is 1, whole quads can be read.
template <int STRIDE, int STEP, bool ALIGNED> struct Matrix {
  static constexpr bool ALONG_K = STEP == 1, QUADS_ALONG_K = ALIGNED && ALONG_K, QUADS_ACROSS = ALIGNED && !ALONG_K;
  const real *numbers;

  INLINE const real *address(int i, int k) const { return numbers + i * STRIDE + k * STEP; }
  INLINE real at(int i, int k) const { return *address(i, k); }
  template <int DEPTH, class A> INLINE void read(real (&into)[A::PER_THREAD][DEPTH], A axis, int k) const {
    if constexpr (ALIGNED && STRIDE == 1 && A::GROUP == 4) {
      EACH(q, A::PER_THREAD / 4) EACH(d, DEPTH) {
        const Quad x = quad(numbers + axis.readable(4 * q) + (k + d) * STEP);
        EACH(c, 4) into[4 * q + c][d] = x.at[c];
      }
    } else {
      EACH(i, A::PER_THREAD) {
        const int index = axis.readable(i - i % A::GROUP) + i % A::GROUP;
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
  static constexpr bool ALONG_K = false, QUADS_ALONG_K = false, QUADS_ACROSS = false;
  INLINE real at(int, int) const { return 1; }
  template <int DEPTH, class A> INLINE void read(real (&into)[A::PER_THREAD][DEPTH], A, int) const {
    EACH(i, A::PER_THREAD) EACH(d, DEPTH) into[i][d] = 1;
  }
};

// A Panel carries SPAN × DEPTH elements of an operand from global memory, through registers, to shared memory.
// Neighbouring threads take neighbours in memory, four at a time where the operand is aligned.
template <int SPAN, int DEPTH, class Source> struct Panel {
  static constexpr int PITCH = (SPAN + 3) / 4 * 4 + 4, SIZE = PITCH * DEPTH;
  static constexpr int WIDTH = Source::QUADS_ALONG_K || (Source::QUADS_ACROSS && SPAN % 4 == 0) ? 4 : 1;
  // The loads along the operand's contiguous side, in all, and of each thread.
  static constexpr unsigned ALONG = (Source::ALONG_K ? DEPTH : SPAN) / WIDTH, LOADS = SPAN * DEPTH / WIDTH;
  static constexpr int PER_THREAD = (LOADS + THREADS - 1) / THREADS;
  const unsigned thread = fresh_thread();
  real held[PER_THREAD][WIDTH];

  INLINE int index(int s) const { return Source::ALONG_K ? (s * THREADS + thread) / ALONG : (s * THREADS + thread) % ALONG * WIDTH; }
  INLINE int depth(int s) const { return Source::ALONG_K ? (s * THREADS + thread) % ALONG * WIDTH : (s * THREADS + thread) / ALONG; }
  INLINE bool inside(int s) const { return (s + 1) * THREADS <= LOADS || s * THREADS + thread < LOADS; }

  // Indices from `end` on give results that are not used, so they read the last index again. Depths from k_end on must be zero.
  template <bool WHOLE> INLINE void fetch(Source source, int origin, int end, int k, int k_end) {
    EACH(s, PER_THREAD) {
      const int i = min(origin + index(s), Source::ALONG_K ? end - 1 : (end - 1) & -WIDTH), d = k + depth(s);
      EACH(c, WIDTH) held[s][c] = 0;
      if (!inside(s) || !(WHOLE || d < k_end)) continue;
      if constexpr (WIDTH == 4) {
        const Quad x = quad(source.address(i, d));
        EACH(c, 4) held[s][c] = WHOLE || !Source::ALONG_K || d + c < k_end ? x.at[c] : 0;
      } else {
        held[s][0] = source.at(i, d);
      }
    }
  }
  INLINE Matrix<1, PITCH, true> put(real *shared) const {
    EACH(s, PER_THREAD) if (inside(s)) {
      real *to = shared + depth(s) * PITCH + index(s);
      if constexpr (WIDTH == 4 && !Source::ALONG_K) quad(to) = Quad{{held[s][0], held[s][1], held[s][2], held[s][3]}};
      else EACH(c, WIDTH) to[c * PITCH] = held[s][c];
    }
    return {shared};
  }
};

// A RegisterTile is one thread's part of C.
template <class M, class N> struct RegisterTile {
  M m;
  N n;
  real sums[M::PER_THREAD][N::PER_THREAD];

  // Bit 0 of the task picks a lane of M and the next bits one of N. Each lane of a warp then shares each operand
  // with a neighbour, which halves the cost of a 16-byte read from shared memory.
  INLINE explicit RegisterTile(unsigned task, int m_origin = 0, int n_origin = 0) {
    constexpr int PAIR = M::LANES % 2 ? 1 : 2;
    m = {int(task % PAIR + task / (PAIR * N::LANES) * PAIR), m_origin};
    n = {int(task / PAIR % N::LANES), n_origin};
    // The empty asm hides how each lane was computed. Otherwise the compiler derives every address from those bits
    // separately, where it should add constant offsets to one base address.
    if constexpr (M::LANES > 1) asm("" : "+r"(m.lane));
    if constexpr (N::LANES > 1) asm("" : "+r"(n.lane));
    EACH(i, M::PER_THREAD) EACH(j, N::PER_THREAD) sums[i][j] = real(-0.); // adding −0 costs nothing
  }

  template <class F> INLINE void each(F visit) {
    EACH(i, M::PER_THREAD) if (m.holds(i)) EACH(j, N::PER_THREAD) if (n.holds(j)) visit(m.at(i), n.at(j), sums[i][j]);
  }

  template <int PITCH> INLINE void store(real *buffer) {
    if constexpr (N::GROUP == 4) {
      EACH(i, M::PER_THREAD) if (m.holds(i)) EACH(q, N::PER_THREAD / 4) if (n.holds(4 * q)) {
        const real *x = &sums[i][4 * q];
        quad(buffer + m.at(i) * PITCH + n.at(4 * q)) = Quad{{x[0], x[1], x[2], x[3]}};
      }
    } else {
      each([&](int i, int j, real &z) { buffer[i * PITCH + j] = z; });
    }
  }

  // For a thread that has all of C: straight-line code that reads A in the order of memory.
  template <int K, class A, class B> INLINE void add_in_thread(A a, B b) {
    if constexpr (A::ALONG_K) {
      EACH(i, M::PER_THREAD) EACH(k, K) EACH(j, N::PER_THREAD) sums[i][j] = fma(a.at(i, k), b.at(j, k), sums[i][j]);
    } else {
      EACH(k, K) EACH(i, M::PER_THREAD) EACH(j, N::PER_THREAD) sums[i][j] = fma(a.at(i, k), b.at(j, k), sums[i][j]);
    }
  }

  template <int DEPTH, class A, class B> INLINE void step(A a, B b, int k) {
    real x[M::PER_THREAD][DEPTH], y[N::PER_THREAD][DEPTH];
    a.template read<DEPTH>(x, m, k);
    b.template read<DEPTH>(y, n, k);
    EACH(d, DEPTH) EACH(i, M::PER_THREAD) EACH(j, N::PER_THREAD) sums[i][j] = fma(x[i][d], y[j][d], sums[i][j]);
  }

  template <int K, class A, class B> INLINE void add(A a, B b) {
    constexpr int DEPTH = A::QUADS_ALONG_K || B::QUADS_ALONG_K ? 4 : 1;
    constexpr int UNROLL = (M::PER_THREAD * N::PER_THREAD > 16 ? 8 : 16) / DEPTH;
#pragma unroll UNROLL
    for (int k = 0; k < K - K % DEPTH; k += DEPTH) step<DEPTH>(a, b, k);
    if constexpr (K % DEPTH != 0) step<K % DEPTH>(a, b, K - K % DEPTH);
  }

  // For operands in global memory. The whole block calls it. The next panels are fetched while these are multiplied,
  // and go to the other half of the shared memory, so that each step takes one barrier.
  template <int DEPTH, class A, class B> INLINE void add_staged(A a, int a_end, B b, int b_end, int k, int k_end, real *shared) {
    Panel<M::SPAN, DEPTH, A> left;
    Panel<N::SPAN, DEPTH, B> right;
    const auto fetch = [&] {
      if (k + DEPTH <= k_end) {
        left.template fetch<true>(a, m.origin, a_end, k, k_end), right.template fetch<true>(b, n.origin, b_end, k, k_end);
      } else {
        left.template fetch<false>(a, m.origin, a_end, k, k_end), right.template fetch<false>(b, n.origin, b_end, k, k_end);
      }
    };
    fetch();
    __syncthreads();
#pragma unroll 1
    for (int half = 0; k < k_end; half ^= left.SIZE + right.SIZE) {
      const auto x = left.put(shared + half);
      const auto y = right.put(shared + half + left.SIZE);
      __syncthreads();
      k += DEPTH;
      fetch();
      add<DEPTH>(x, y);
    }
  }
};

// Copies quad q of a row of data to row r of a buffer.
template <int PITCH> INLINE void load_quad(real *buffer, const real *row, int q, int r) {
  const Quad x = quad(row + 4 * q);
  EACH(c, 4) buffer[(4 * q + c) * PITCH + r] = x.at[c];
}
