// What passes between the host and the kernel. Package record describes each field.

struct State {
  real scalars[SCALARS];
  real arrays[ARRAYS]; // the vectors and matrices
  real log[LOG];
};

struct Job {
  u64 seed;
  const real *rows;
  const State *resume;
  int id, logged;
  real settings[SETTINGS];
};

struct alignas(16) Slot {
  Job job; // its id is 0 while the slot is empty
  u64 arrivals, unused;
  State state;
};

struct alignas(16) Result {
  int id, logged, unused[2];
  real scalars[REPORTED];
  real weights[VECTOR];
  real log[LOG];
};

struct Launch {
  Slot *slots;
  real *scratch;
  const Job *jobs;
  Result *results;
  const real *constants, *any_rows;
  int job_count, epochs, age, last_epoch, pause;
  int asked, finished, executed;
};

static_assert(sizeof(Job) == JOB_SIZE && sizeof(Slot) == SLOT_SIZE && sizeof(Result) == RESULT_SIZE &&
              sizeof(Launch) == LAUNCH_SIZE, "the host lays out its records differently");
