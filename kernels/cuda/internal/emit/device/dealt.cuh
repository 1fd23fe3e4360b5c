// Training row by row with the weights in registers, dealt among the lanes of a team. Every index of a hand must be a constant.

template <int COUNT> using Dealt = Axis<COUNT, TEAM, (COUNT + TEAM - 1) / TEAM, 1>;

// A Piece is a lane's rows of a COUNT × DEPTH matrix whose element (j, k) is at OFFSET + j·STRIDE + k·STEP in a vector.
// They lie in its hand from FIRST. A lane that lacks a last row has a copy of another's, which is never put back.
template <int FIRST, int COUNT, int DEPTH, int OFFSET, int STRIDE, int STEP> struct Piece {
  static constexpr int SHARE = Dealt<COUNT>::SHARE;
  Dealt<COUNT> rows;
  INLINE explicit Piece(int lane) : rows{lane, 0} {}

  template <class F> INLINE void each(F visit) const {
    EACH(k, DEPTH) EACH(i, SHARE) visit(FIRST + k * SHARE + i, rows.readable(i), k, rows.holds(i));
  }
  template <class F> INLINE void each_place(F visit) const {
    each([&](int i, int j, int k, bool own) { visit(i, OFFSET + j * STRIDE + k * STEP, own); });
  }

  // Adds the lane's rows of the matrix times x. Few long sums are split, so that a multiply-add need not wait for the last.
  template <class X> INLINE void multiply(real (&sums)[SHARE][1], const real *hand, X x) const {
    constexpr int CHAINS = DEPTH >= 32 && SHARE < 4 ? 4 / SHARE : 1;
    real chains[SHARE][CHAINS];
    EACH(i, SHARE) EACH(c, CHAINS) chains[i][c] = c ? real(-0.) : sums[i][0];
    EACH(k, DEPTH) EACH(i, SHARE) chains[i][k % CHAINS] = fma(hand[FIRST + k * SHARE + i], x.at(0, k), chains[i][k % CHAINS]);
    EACH(i, SHARE) EACH(c, CHAINS) sums[i][0] = c ? sums[i][0] + chains[i][c] : chains[i][0];
  }

  // Adds the lane's part of the transposed matrix times x.
  template <class X> INLINE void multiply_part(real *parts, const real *hand, X x) const {
    EACH(i, SHARE) if (rows.holds(i)) EACH(k, DEPTH) parts[k] = fma(hand[FIRST + k * SHARE + i], x.at(0, rows.readable(i)), parts[k]);
  }
};

// The lanes' parts of COUNT sums.
template <int COUNT> struct Parts {
  real numbers[COUNT];
  INLINE Parts() { EACH(k, COUNT) numbers[k] = real(-0.); }
  INLINE void add_totals(real (&sums)[Dealt<COUNT>::SHARE][1]) {
    sum_and_deal<COUNT, 1>(numbers);
    EACH(i, Dealt<COUNT>::SHARE) sums[i][0] += numbers[i];
  }
};

// A Hand is the SIZE_ numbers of a vector that a lane has.
template <int SIZE_, class... Pieces> struct Hand {
  static constexpr int SIZE = SIZE_;
  template <class F> static INLINE void each_place(int lane, F visit) { (Pieces(lane).each_place(visit), ...); }
};

template <class H> struct Held {
  real numbers[H::SIZE];
  INLINE Held(const real *from, int lane) { H::each_place(lane, [&](int i, int place, bool) { numbers[i] = from[place]; }); }
  INLINE real *operator()() { return numbers; }
  INLINE void put_back(real *to, int lane) const {
    H::each_place(lane, [&](int i, int place, bool own) { if (own) to[place] = numbers[i]; });
  }
};

// Where a hand is not zero.
template <class H> struct Mask {
  static constexpr int WORDS = (H::SIZE + 31) / 32;
  unsigned words[WORDS] = {};
  INLINE Mask(const real *from, int lane) {
    H::each_place(lane, [&](int i, int place, bool) { words[i / 32] |= unsigned(from[place] != 0) << i % 32; });
  }
  INLINE const Mask &operator()() const { return *this; }
  INLINE real operator[](int i) const { return words[i / 32] >> i % 32 & 1 ? 1 : 0; }
  // Keeps the compiler from unpacking it ahead of a loop.
  INLINE void keep_packed() { EACH(w, WORDS) asm volatile("" : "+r"(words[w])); }
};

// A lane's quads of a line of data, on their way to where the whole team reads them.
struct Fetched {
  using Quads = Dealt<LINE / 4>;
  Quad quads[Quads::SHARE];
  INLINE void fetch(const real *line, int lane) { EACH(q, Quads::SHARE) quads[q] = quad(line + 4 * Quads{lane, 0}.readable(q)); }
  INLINE void put(real *row, int lane) const {
    EACH(q, Quads::SHARE) if (Quads{lane, 0}.holds(q)) quad(row + 4 * (q * TEAM + lane)) = quads[q];
  }
};
