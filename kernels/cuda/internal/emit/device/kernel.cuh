// The kernel. Each team keeps a slot busy for some epochs: it finishes its run, takes the next job, and at the end
// saves its current run in the slot for the next launch. The printer has declared Run.

INLINE void copy_log(real *to, const real *from, int length) {
  for (int i = Team::rank(); i < length; i += Team::SIZE) to[i] = from[i];
}

// Moves the next job, if one is wanted and there is one, into the team's slot.
INLINE bool take_job(Team &team, Launch *launch, bool wanted) {
  const int ticket = team.ticket(&launch->asked, wanted);
  const bool taken = wanted && ticket < launch->job_count;
  team.sync();
  if (taken) {
    const Job *job = global(launch->jobs) + ticket;
    if (Team::leads()) team.slot->job = *job;
    if (job->resume) copy_log(team.slot->state.log, job->resume->log, job->logged);
  }
  team.sync();
  return taken;
}

INLINE void report(Run &run, Launch *launch, bool ended) {
  Slot *slot = run.team.slot;
  const int ticket = run.team.ticket(&launch->finished, ended);
  run.team.sync();
  if (ended) {
    Result *result = global(launch->results) + ticket;
    run.report(result);
    copy_log(result->log, slot->state.log, slot->job.logged);
    if (Team::leads()) result->id = slot->job.id, result->logged = slot->job.logged, slot->job.id = 0;
  }
}

extern "C" __global__ void __launch_bounds__(THREADS, 1) entry(Launch *launch) {
  Run run(launch);
  bool occupied = run.team.slot->job.id != 0, drained = false;
  int executed = 0;
  for (;;) {
    // Runs begin and end only every STRIP epochs, so that the runs of a warp validate in the same epoch.
    const bool resumes = occupied && executed == 0;
    const bool wanted = !occupied && !drained && (launch->age + executed) % STRIP == 0;
    bool begins = false;
    if (Team::enters(wanted)) {
      begins = take_job(run.team, launch, wanted);
      occupied |= begins;
      drained |= wanted && !begins;
    }
    if (Team::enters(resumes || begins)) {
      Slot *slot = run.team.slot;
      if (resumes || begins) run.load(resumes ? &slot->state : slot->job.resume);
      run.setup(true);
    }
    if (!Team::any(occupied || !drained)) break;

    const bool running = occupied && run.status() == 0;
    if (Team::enters(running)) run.epoch(running);
    if (running && run.status() == 0 && run.epochs() == launch->last_epoch) run.status() = FINISHED;
    executed++;

    const bool ended = occupied && run.status() != 0 && (launch->age + executed) % STRIP == 0;
    if (Team::enters(ended)) {
      run.finish(ended);
      report(run, launch, ended);
      occupied &= !ended;
    }
    if (executed == launch->epochs || (PERIOD > 1 && occupied && launch->pause && int(run.epochs()) % PERIOD == 0)) break;
  }
  run.team.sync();
  if (occupied) run.save(&run.team.slot->state);
  if (threadIdx.x == 0) atomicMax(&launch->executed, executed);
}
