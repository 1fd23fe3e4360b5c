// Training row by row with the weights in registers. Each lane of a team holds a fragment of every vector.
// A fragment must be indexed only by constants, or the compiler moves it to memory.

// COUNT indices of which lane l has l, l + TEAM, ...
template <int COUNT> using Cyclic = Axis<COUNT, TEAM, (COUNT + TEAM - 1) / TEAM, 1>;

// A MatrixFragment is a lane's rows of a COUNT × DEPTH matrix whose element (j, k) is at OFFSET + j·STRIDE + k·STEP in a vector.
// They begin at FIRST in its fragment of the vector. A lane that lacks a last row has a copy of another's, which is never stored.
template <int FIRST, int COUNT, int DEPTH, int OFFSET, int STRIDE, int STEP> struct MatrixFragment {
  static constexpr int PER_THREAD = Cyclic<COUNT>::PER_THREAD;
  Cyclic<COUNT> rows;
  INLINE explicit MatrixFragment(int lane) : rows{lane, 0} {}

  template <class F> INLINE void each(F visit) const {
    EACH(k, DEPTH) EACH(i, PER_THREAD) visit(FIRST + k * PER_THREAD + i, rows.readable(i), k, rows.holds(i));
  }
  template <class F> INLINE void each_index(F visit) const {
    each([&](int i, int j, int k, bool own) { visit(i, OFFSET + j * STRIDE + k * STEP, own); });
  }

  // Adds the lane's rows of the matrix times x. Few long sums are split, so that a multiply-add need not wait for the last.
  template <class X> INLINE void multiply(real (&sums)[PER_THREAD][1], const real *fragment, X x) const {
    constexpr int CHAINS = DEPTH >= 32 && PER_THREAD < 4 ? 4 / PER_THREAD : 1;
    real chains[PER_THREAD][CHAINS];
    EACH(i, PER_THREAD) EACH(c, CHAINS) chains[i][c] = c ? real(-0.) : sums[i][0];
    EACH(k, DEPTH) EACH(i, PER_THREAD) chains[i][k % CHAINS] = fma(fragment[FIRST + k * PER_THREAD + i], x.at(0, k), chains[i][k % CHAINS]);
    EACH(i, PER_THREAD) EACH(c, CHAINS) sums[i][0] = c ? sums[i][0] + chains[i][c] : chains[i][0];
  }

  // Adds the lane's part of the transposed matrix times x.
  template <class X> INLINE void multiply_part(real *parts, const real *fragment, X x) const {
    EACH(i, PER_THREAD) if (rows.holds(i)) EACH(k, DEPTH) parts[k] = fma(fragment[FIRST + k * PER_THREAD + i], x.at(0, rows.readable(i)), parts[k]);
  }
};

// A lane's partial sums, which are then reduced across the team.
template <int COUNT> struct PartialSums {
  real numbers[COUNT];
  INLINE PartialSums() { EACH(k, COUNT) numbers[k] = real(-0.); }
  INLINE void add_totals(real (&sums)[Cyclic<COUNT>::PER_THREAD][1]) {
    reduce_scatter<COUNT, 1>(numbers);
    EACH(i, Cyclic<COUNT>::PER_THREAD) sums[i][0] += numbers[i];
  }
};

// A FragmentLayout says which SIZE_ numbers of a vector a lane has.
template <int SIZE_, class... Matrices> struct FragmentLayout {
  static constexpr int SIZE = SIZE_;
  template <class F> static INLINE void each_index(int lane, F visit) { (Matrices(lane).each_index(visit), ...); }
};

// A lane's numbers of one vector.
template <class Layout> struct Fragment {
  real numbers[Layout::SIZE];
  INLINE Fragment(const real *from, int lane) { Layout::each_index(lane, [&](int i, int index, bool) { numbers[i] = from[index]; }); }
  INLINE real *operator()() { return numbers; }
  INLINE void store(real *to, int lane) const {
    Layout::each_index(lane, [&](int i, int index, bool own) { if (own) to[index] = numbers[i]; });
  }
};

// One bit for each of a lane's numbers, set where it is not zero.
template <class Layout> struct Mask {
  static constexpr int WORDS = (Layout::SIZE + 31) / 32;
  unsigned words[WORDS] = {};
  INLINE Mask(const real *from, int lane) {
    Layout::each_index(lane, [&](int i, int index, bool) { words[i / 32] |= unsigned(from[index] != 0) << i % 32; });
  }
  INLINE const Mask &operator()() const { return *this; }
  INLINE real operator[](int i) const { return words[i / 32] >> i % 32 & 1 ? 1 : 0; }
  // Keeps the compiler from unpacking it ahead of a loop.
  INLINE void keep_packed() { EACH(w, WORDS) asm volatile("" : "+r"(words[w])); }
};

// A lane's quads of a row of data, on their way to where the whole team reads them.
struct Fetched {
  using Quads = Cyclic<ROW_STRIDE / 4>;
  Quad quads[Quads::PER_THREAD];
  INLINE void fetch(const real *from, int lane) { EACH(q, Quads::PER_THREAD) quads[q] = quad(from + 4 * Quads{lane, 0}.readable(q)); }
  INLINE void put(real *row, int lane) const {
    EACH(q, Quads::PER_THREAD) if (Quads{lane, 0}.holds(q)) quad(row + 4 * (q * TEAM + lane)) = quads[q];
  }
};
