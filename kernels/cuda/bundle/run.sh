#!/usr/bin/env bash
# Checks and times myriad on this machine's GPU. It needs no Go and no network.
#
#   run.sh OUTDIR [PART...]    the parts: doctor conformance memcheck racecheck host bench mappings compare
#
# Each part is stopped after nine minutes. With no part named, doctor, conformance and compare share nine minutes.
# Every line is appended to OUTDIR/log.txt as it is printed, and each step's verdict and figures to OUTDIR/summary.txt.
# A failure does not stop the next step. WORKLOADS replaces the workloads that are timed, and PYTHON names a Python
# with JAX and optax.
set -u
here=$(cd "$(dirname "$0")" && pwd)
[ $# -ge 1 ] || { sed -n '4s/^# */usage: /p' "$0" >&2; exit 2; }
mkdir -p "$1" && out=$(cd "$1" && pwd) || exit 2
shift
for part; do
  [[ $part =~ ^(doctor|conformance|memcheck|racecheck|host|bench|mappings|compare)$ ]] ||
    { echo "run.sh: there is no part \"$part\"" >&2; exit 2; }
done
limit=${LIMIT:-535} # seconds, which leaves five to stop
python=${PYTHON:-python3}
work=$(mktemp -d) || exit 2
trap 'rm -rf "$work"' EXIT
gunzip < "$here/cuda.test.gz" > "$work/cuda.test" && chmod +x "$work/cuda.test" || exit 2

export MYRIAD_CACHE=${MYRIAD_CACHE:-${TMPDIR:-/tmp}/myriad-kernels-$UID} MYRIAD_COMMAND=$here/myriad MYRIAD_EXAMPLES=$here
if [ -z "${CUDA_HOME-}" ] && nvcc=$(command -v nvcc); then
  CUDA_HOME=$(dirname "$(dirname "$(readlink -f "$nvcc")")") && export CUDA_HOME
fi
PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin
# NVRTC comes from the toolkit, or else from NVIDIA's wheels. It is named, not put on the loader's path,
# where a toolkit's libraries would take the place of JAX's own.
mapfile -t packages < <("$python" -c 'import sys; print(*filter(None, sys.path), sep="\n")' 2> /dev/null)
for folder in "${CUDA_HOME:-/usr/local/cuda}/lib64" "${packages[@]/%//nvidia/cu13/lib}" "${packages[@]/%//nvidia/cuda_nvrtc/lib}"; do
  for library in "$folder"/libnvrtc.so.1[23]; do
    [ -e "$library" ] && export MYRIAD_NVRTC=${MYRIAD_NVRTC:-$library}
  done
done

export PYTHONFAULTHANDLER=1 PYTHONUNBUFFERED=1
ulimit -c 0

say() { printf '%s\n' "$*" | tee -a "$out/summary.txt"; }

# step NAME PATTERN COMMAND... runs a command until the deadline, and adds the lines that match to the summary.
# At the deadline the command gets SIGABRT, at which Go and Python both print their stacks.
step() {
  local name=$1 telling=$2 began=$SECONDS status verdict
  shift 2
  timeout --signal ABRT --kill-after 3 $((deadline > SECONDS ? deadline - SECONDS : 1)) "$@" 2>&1 |
    tee "$work/$name.log" | sed -u "s/^/$name: /" >> "$out/log.txt"
  status=${PIPESTATUS[0]}
  case $status in
    0) verdict=passed ;;
    124 | 137) verdict='RAN OUT OF TIME' ;;
    127) verdict='NOT RUN: its program is not installed' ;;
    *) verdict="FAILED with status $status" ;;
  esac
  say "$(
    echo "$name: $verdict ($((SECONDS - began)) s)"
    grep -E "$telling" "$work/$name.log" | head -80 | sed 's/^/    /'
  )"
  return "$status"
}

# Waits for the steps that were started in the background, and fails if any did.
wait_for_steps() {
  local worst=0 id
  for id in $(jobs -p); do wait "$id" || worst=1; done
  return $worst
}

doctor() {
  step card . nvidia-smi --query-gpu=name,driver_version,memory.total --format=csv,noheader
  step doctor '^(driver|nvrtc|cuda:|problem)' "$here/myriad" doctor && ! grep -q '^problem' "$work/doctor.log"
}

# A kernel's fault spoils its whole process, so each mapping has one. They run side by side, since they mostly compile.
conformance() {
  local telling='^ *--- FAIL|^panic' mapping
  local -x MYRIAD_TEST_DEPTH=${DEPTH-each}
  if [ -z "$MYRIAD_TEST_DEPTH" ]; then # the mappings take turns in one test
    step conformance "$telling" "$work/cuda.test" -test.v
    return
  fi
  for mapping in lane unit tile grid few; do
    step "conformance-$mapping" "$telling" "$work/cuda.test" -test.v -test.run "^TestConformance$/^$mapping$" &
  done
  step conformance-rest "$telling" "$work/cuda.test" -test.v -test.skip '^TestConformance$' &
  wait_for_steps
}

sanitize() {
  step "$1" 'SUMMARY|--- FAIL' compute-sanitizer --tool "$1" --error-exitcode 1 \
    "$work/cuda.test" -test.v -test.run 'TestMappings|TestKeptProducts'
}
memcheck() { sanitize memcheck; }
racecheck() { sanitize racecheck; }

# A first, small shard compiles and checks the kernel.
host() {
  local sweep=("$here/myriad" sweep "$here/host.toml" --set "seeds=${HOST_SEEDS:-1000}" --device cuda)
  step host-compile '^myriad' "${sweep[@]}" --out "$work/first" --shard 0/1000 &&
    step host 'runs/s|^myriad' "${sweep[@]}" --out "$work/all"
}

# shellcheck disable=SC2086 # the variables hold several words
bench() {
  step bench 'run-epoch|^myriad|±' "$here/myriad" bench ${WORKLOADS:-standard general validated-small-scg} --device cuda \
    ${BENCH:---samples 3 --duration 500ms}
}

# shellcheck disable=SC2086
mappings() {
  step mappings 'chosen|1\.00 *$|^myriad' "$here/myriad" bench ${WORKLOADS:-standard general} --mappings --device cuda \
    ${BENCH:---samples 1 --duration 100ms}
}

# shellcheck disable=SC2086
compare() {
  step compare 'run-epoch|failed|Error|^[a-z0-9-]+: ' "$python" "${COMPARE:-$here/peers/compare.py}" --myriad "$here/myriad" --device cuda \
    ${WORKLOADS-}
}

say "== myriad $(cat "$here/VERSION"), $(date -u '+%F %T') UTC"
failed=0
if [ $# -eq 0 ]; then
  deadline=30 && { doctor || failed=1; }
  deadline=$((limit * 2 / 5)) && { conformance || failed=1; }
  deadline=$limit && { compare || failed=1; }
fi
for part; do
  deadline=$((SECONDS + limit))
  "$part" || failed=1
done
exit $failed
