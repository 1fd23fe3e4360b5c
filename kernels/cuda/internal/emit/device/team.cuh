// The threads that train one run. Each holds every scalar of the run, so all take the same branches.
//
// Teams of 2 to 16 threads share a warp in LOCKSTEP. The whole warp takes a branch if any of its teams must, and the
// other teams' stores are predicated off. So every shuffle and warp barrier is reached by all 32 lanes.

extern __shared__ __align__(16) unsigned char shared_memory[];

constexpr unsigned WHOLE_WARP = 0xffffffffu;

template <int LANES, class T> INLINE T butterfly(T x) {
#pragma unroll
  for (int distance = 1; distance < LANES; distance *= 2) x = plain_add(x, __shfl_xor_sync(WHOLE_WARP, x, distance));
  return x;
}

struct Team {
  static constexpr int SIZE = TEAM * BLOCKS;
  Slot *slot;
  real *scratch; // in global memory; it begins with two sums for each block
  int turn;      // sums alternate between two buffers, so that each takes only one barrier

  INLINE explicit Team(const Launch *launch) : turn(0) {
    const size_t index = blockIdx.x / BLOCKS * (THREADS / TEAM) + threadIdx.x / TEAM;
    slot = global(launch->slots) + index;
    scratch = global(launch->scratch) + index * SCRATCH;
  }
  static INLINE int block() { return blockIdx.x % BLOCKS; }
  static INLINE int rank() { return block() * TEAM + (LANE ? threadIdx.x : fresh_thread()) % TEAM; }
  static INLINE bool leads() { return rank() == 0; }
  static INLINE real *shared() {
    return reinterpret_cast<real *>(shared_memory) + (TEAM < THREADS ? threadIdx.x / TEAM * SHARED : 0);
  }

  // Whether the condition holds for any team of the warp. Every thread of the warp must ask.
  static INLINE bool any(bool condition) { return TEAM < 32 ? __any_sync(WHOLE_WARP, condition) : condition; }
  // Whether this thread must execute what the condition guards.
  static INLINE bool enters(bool condition) { return LOCKSTEP ? any(condition) : condition; }

  // Waits for the team, and makes its stores visible to it.
  INLINE void sync() const {
    if constexpr (TEAM > 32) __syncthreads();
    else if constexpr (TEAM > 1) __syncwarp();
    else asm volatile("" ::: "memory");
    if constexpr (BLOCKS > 1) { // the launch is cooperative, so every block is resident
      if (threadIdx.x == 0) {
        __threadfence();
        const u64 complete = (atomicAdd(&slot->arrivals, 1ull) / BLOCKS + 1) * BLOCKS;
        while (*(volatile u64 *)&slot->arrivals < complete) __nanosleep(20);
        __threadfence();
      }
      __syncthreads();
    }
  }

  // The sum over the team, in a fixed order, with the same bits in every thread.
  template <class T> INLINE T sum(T x) {
    x = butterfly<(TEAM < 32 ? TEAM : 32)>(x);
    if constexpr (TEAM > 32) {
      T *warps = reinterpret_cast<T *>(shared_memory + turn * 64);
      if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = x;
      __syncthreads();
      x = 0;
      EACH(warp, TEAM / 32) x += warps[warp];
      if constexpr (BLOCKS > 1) {
        T *blocks = reinterpret_cast<T *>(reinterpret_cast<double *>(scratch) + turn * BLOCKS);
        if (threadIdx.x == 0) blocks[block()] = x;
        sync();
        x = 0;
        for (int i = threadIdx.x % 32; i < BLOCKS; i += 32) x += blocks[i];
        x = butterfly<32>(x);
      }
      turn ^= 1;
    }
    return x;
  }

  // Takes the next number from a counter for the whole team, if it is wanted.
  INLINE int ticket(int *counter, bool wanted) { return sum(wanted && leads() ? atomicAdd(counter, 1) : 0); }
};
