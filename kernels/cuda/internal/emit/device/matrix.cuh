// The Gram matrix and Cholesky's factorisation. The whole team calls each function, between two barriers.

// Gram adds up J·Jᵀ over the chunks of a pass. J is N × rows, with its rows PITCH apart and room for whole tiles of them.
// Only the tiles of the lower triangle are computed, by 16 threads each. A small matrix has too few of those for the team,
// so SPLITS groups of threads each take a part of every chunk's ROWS.
template <int N, int ROWS, int PITCH, int SPLITS> struct Gram {
  static constexpr int PER_THREAD = 32 / sizeof(real), SIDE = 4 * PER_THREAD, TILES = (N + SIDE - 1) / SIDE;
  static constexpr int TASKS = TILES * (TILES + 1) / 2 * 16, DEPTH = PITCH % 4 ? 1 : 4;
  static constexpr int SPLIT_ROWS = ((ROWS + SPLITS - 1) / SPLITS + DEPTH - 1) / DEPTH * DEPTH;
  using Side = Axis<SIDE, 4, PER_THREAD, 1>;
  using Tile = RegisterTile<Side, Side>;
  // Each thread's sums so far. Quad q of thread t is number q·TASKS·SPLITS + t, so that accesses coalesce.
  real *sums;

  // Tile (a, b), with b ≤ a, is number a(a + 1)/2 + b.
  static INLINE Tile tile_of(int task) {
    int a = 0, b = task / 16;
    while (b > a) b -= ++a;
    return Tile(task % 16, a * SIDE, b * SIDE);
  }
  template <class F> INLINE void each_quad(Tile &tile, int thread, F visit) const {
    EACH(q, PER_THREAD * PER_THREAD / 4) visit(quad(sums + 4 * (q * TASKS * SPLITS + thread)), &tile.sums[4 * q / PER_THREAD][4 * q % PER_THREAD]);
  }
  INLINE void add_sums(Tile &tile, int thread) const {
    each_quad(tile, thread, [](const Quad stored, real *z) { EACH(c, 4) z[c] += stored.at[c]; });
  }

  // J must be zero from `rows` to the end of that quad.
  INLINE void add(const real *jacobian, int rows, bool first) const {
#pragma unroll 1
    for (int thread = Team::rank(); thread < TASKS * SPLITS; thread += Team::SIZE) {
      Tile tile = tile_of(thread % TASKS);
      const Matrix<PITCH, 1, DEPTH == 4> a{jacobian + tile.m.origin * PITCH}, b{jacobian + tile.n.origin * PITCH};
      const int begin = thread / TASKS * SPLIT_ROWS, end = min(begin + SPLIT_ROWS, rows);
#pragma unroll 1
      for (int k = begin; k < end; k += DEPTH) tile.template step<DEPTH>(a, b, k);
      if (!first) add_sums(tile, thread);
      each_quad(tile, thread, [](Quad &stored, const real *z) { stored = Quad{{z[0], z[1], z[2], z[3]}}; });
    }
  }

  // Writes both triangles of the N × N matrix.
  INLINE void store(real *into) const {
#pragma unroll 1
    for (int task = Team::rank(); task < TASKS; task += Team::SIZE) {
      Tile tile = tile_of(task);
#pragma unroll 1
      for (int split = 0; split < SPLITS; split++) add_sums(tile, split * TASKS + task);
      tile.each([&](int i, int j, real &z) { if (j <= i && i < N) into[i * N + j] = z, into[j * N + i] = z; });
    }
  }
};

// The Cholesky factor D of a 4 × 4 block, which every thread that needs it computes for itself.
struct DiagonalBlock {
  real lower[4][4], reciprocal[4]; // of the diagonal; NaN or infinite if the block is not positive definite

  INLINE explicit DiagonalBlock(const real *rows) {
    EACH(i, 4) {
      Quad row = quad(rows + 4 * i);
      EACH(j, i) lower[i][j] = eliminate(row, j), row.at[i] -= lower[i][j] * lower[i][j];
      reciprocal[i] = 1 / sqrt(row.at[i]);
    }
  }
  // Step j of a forward substitution.
  INLINE real eliminate(Quad &x, int j) const {
    EACH(k, j) x.at[j] -= x.at[k] * lower[j][k];
    return x.at[j] *= reciprocal[j];
  }
  // D⁻¹x and D⁻ᵀx.
  INLINE Quad forward(Quad x) const {
    EACH(j, 4) eliminate(x, j);
    return x;
  }
  INLINE Quad backward(Quad x) const {
    EACH(step, 4) {
      const int j = 3 - step;
      EACH(k, step) x.at[j] -= x.at[3 - k] * lower[3 - k][j];
      x.at[j] *= reciprocal[j];
    }
    return x;
  }
};

// Cholesky factors an N × N matrix A = L·Lᵀ, four columns at a time. M right-hand sides B ride below A as further rows,
// which the same steps turn into (L⁻¹B)ᵀ. A is padded with the identity to whole quads.
template <int N, int M> struct Cholesky {
  static constexpr int STRIPES = (N + 3) / 4, SIDES = 4 * STRIPES, ROWS = SIDES + M;
  // Stripe s is columns 4s to 4s + 3, as one quad for each row from 4s on. Its first four rows stay unfactored.
  real *stripes;
  INLINE real *row(int s, int i) const { return stripes + 4 * (s * ROWS - 2 * s * (s + 1) + i); }

  // A(i, j) and B(i, j) give the elements.
  template <class A, class B> INLINE void factor(Team &team, A a, B b) const {
#pragma unroll 1
    for (int s = 0; s < STRIPES; s++) {
#pragma unroll 1
      for (int i = 4 * s + Team::rank(); i < ROWS; i += Team::SIZE) {
        Quad x;
        EACH(c, 4) {
          const int j = 4 * s + c;
          x.at[c] = j >= N || (N <= i && i < SIDES) ? real(i == j) : i < N ? a(j, i) : b(j, i - SIDES);
        }
#pragma unroll 4
        for (int earlier = 0; earlier < s; earlier++) {
          const Quad own = quad(row(earlier, i));
          EACH(c, 4) {
            const Quad pivot = quad(row(earlier, 4 * s + c));
            EACH(k, 4) x.at[c] -= own.at[k] * pivot.at[k];
          }
        }
        quad(row(s, i)) = x;
      }
      team.sync();
      const DiagonalBlock block(row(s, 4 * s));
#pragma unroll 1
      for (int i = 4 * s + 4 + Team::rank(); i < ROWS; i += Team::SIZE) quad(row(s, i)) = block.forward(quad(row(s, i)));
      team.sync();
    }
  }

  // Stores the N × M matrix A⁻¹B = L⁻ᵀ(L⁻¹B), from its last rows to its first.
  INLINE void solve(Team &team, real *into) const {
#pragma unroll 1
    for (int s = STRIPES - 1; s >= 0; s--) {
      const DiagonalBlock block(row(s, 4 * s));
#pragma unroll 1
      for (int task = Team::rank(); task < (s + 1) * M; task += Team::SIZE) {
        const int earlier = task / M, side = task % M;
        const Quad x = block.backward(quad(row(s, SIDES + side)));
        if (earlier == s) {
          EACH(c, 4) if (4 * s + c < N) into[(4 * s + c) * M + side] = x.at[c];
          continue;
        }
        Quad y = quad(row(earlier, SIDES + side));
        EACH(c, 4) {
          const Quad pivot = quad(row(earlier, 4 * s + c));
          EACH(k, 4) y.at[k] -= x.at[c] * pivot.at[k];
        }
        quad(row(earlier, SIDES + side)) = y;
      }
      team.sync();
    }
  }

  // Stores the squared length of each column of L⁻¹B. Where B is the identity, those are the diagonal of A⁻¹.
  INLINE void squared_lengths(real *into) const {
#pragma unroll 1
    for (int side = Team::rank(); side < M; side += Team::SIZE) {
      real sum = 0;
      for (int s = 0; s < STRIPES; s++) {
        const Quad x = quad(row(s, SIDES + side));
        EACH(c, 4) sum += x.at[c] * x.at[c];
      }
      into[side] = sum;
    }
  }
};
