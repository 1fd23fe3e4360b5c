// Whole-vector statements.

// Each quad of a vector belongs to one thread of the team, so elementwise statements need no barriers between them.
#define OWN_QUADS(i) for (int i = 4 * Team::rank(); i < VECTOR; i += 4 * Team::SIZE)

// Reads a thread's own quads of a vector in global memory, each one iteration before it is needed.
struct Reader {
  const real *numbers;
  Quad next = {};
  INLINE explicit Reader(const real *numbers) : numbers(numbers) { fetch(4 * Team::rank()); }
  INLINE void fetch(int i) { if (i < VECTOR) next = quad(numbers + i); }
  INLINE Quad take(int i) {
    const Quad taken = next;
    fetch(i + 4 * Team::SIZE);
    return taken;
  }
};

// With no source, it writes zeros.
template <int LENGTH = VECTOR> INLINE void copy(real *to, const real *from) {
#pragma unroll 1
  for (int i = 4 * Team::rank(); i < LENGTH; i += 4 * Team::SIZE) quad(to + i) = from ? quad(from + i) : Quad{};
}

INLINE void draw(real *into, u64 key) {
#pragma unroll 1
  OWN_QUADS(i) EACH(c, 4) into[i + c] = uniform(key, i + c);
}

// The rank-th smallest element, found one bit at a time from the top.
INLINE real smallest(Team &team, const real *from, real rank) {
  const int wanted = rank >= WEIGHTS ? WEIGHTS : rank >= 1 ? int(rank) : 1;
  Bits found = 0;
#pragma unroll 1
  for (Bits bit = Bits(1) << (8 * sizeof(Bits) - 2); bit; bit >>= 1) {
    int below = 0;
#pragma unroll 1
    OWN_QUADS(i) {
      const Quad x = quad(from + i);
      EACH(c, 4) below += i + c < WEIGHTS && magnitude(x.at[c]) < (found | bit);
    }
    if (team.sum(below) < wanted) found |= bit;
  }
  return from_bits(found);
}

// Adds up COUNT groups of GROUP numbers across the lanes of a team, halving the work at each step. Lane l is left with
// the totals of groups l, l + TEAM, ... at the front of its array.
template <int COUNT, int GROUP, int DISTANCE = 1> INLINE void reduce_scatter(real *sums) {
  if constexpr (DISTANCE < TEAM) {
    const bool odd = threadIdx.x & DISTANCE;
    EACH(q, (COUNT + 1) / 2) EACH(c, GROUP) {
      const real a = sums[2 * q * GROUP + c], b = 2 * q + 1 < COUNT ? sums[(2 * q + 1) * GROUP + c] : a;
      sums[q * GROUP + c] = plain_add(odd ? b : a, __shfl_xor_sync(WHOLE_WARP, odd ? a : b, DISTANCE));
    }
    reduce_scatter<(COUNT + 1) / 2, GROUP, 2 * DISTANCE>(sums);
  }
}

// Stores the team's total of each lane's COUNT quads.
template <int COUNT> INLINE void store_total(real *into, real *sums, bool wanted) {
  reduce_scatter<COUNT, 4>(sums);
  EACH(q, (COUNT + TEAM - 1) / TEAM) {
    const int index = q * TEAM + Team::rank();
    const real *x = sums + 4 * q;
    if (wanted && index < COUNT) quad(into + 4 * index) = Quad{{x[0], x[1], x[2], x[3]}};
  }
}
