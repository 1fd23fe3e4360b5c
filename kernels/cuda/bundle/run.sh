#!/usr/bin/env bash
# Checks and times myriad on this machine's GPU, in under ten minutes. It needs no Go and no network.
#
#   run.sh OUTDIR [PART...]    the parts: doctor conformance memcheck racecheck host bench compare
#
# A part is one or more steps. Each step is a process, which leaves a log in OUTDIR and a line in OUTDIR/summary.txt,
# and whose failure does not stop the next. PYTHON names a Python with JAX and optax. PATIENCE multiplies the time limits.
set -u
here=$(cd "$(dirname "$0")" && pwd)
[ $# -ge 1 ] || { sed -n '4s/^# */usage: /p' "$0" >&2; exit 2; }
mkdir -p "$1" && out=$(cd "$1" && pwd) || exit 2
shift
declare -A seconds=([doctor]=15 [conformance]=140 [memcheck]=35 [racecheck]=45 [host]=24 [bench]=65 [compare]=255)
[ $# -ge 1 ] || set -- doctor conformance memcheck racecheck host bench compare
for part; do
  [ -n "${seconds[$part]-}" ] || { echo "run.sh: there is no part \"$part\"" >&2; exit 2; }
done
read -ra workloads <<< "${WORKLOADS:-small-scg shortcut-scg online-sgd tabular-adam wide-scg}"
python=${PYTHON:-python3}

export MYRIAD_CACHE=${MYRIAD_CACHE:-${TMPDIR:-/tmp}/myriad-kernels-$UID}
if [ -z "${CUDA_HOME-}" ] && nvcc=$(command -v nvcc); then
  CUDA_HOME=$(dirname "$(dirname "$(readlink -f "$nvcc")")") && export CUDA_HOME
fi
PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin
# NVRTC comes from the toolkit, or else from NVIDIA's wheels. JAX keeps the path that it was given, since a toolkit's
# libraries would take the place of its wheels'.
given_libraries=${LD_LIBRARY_PATH-}
mapfile -t packages < <("$python" -c 'import sys; print(*filter(None, sys.path), sep="\n")' 2> /dev/null)
for folder in "${CUDA_HOME:-/usr/local/cuda}/lib64" "${packages[@]/%//nvidia/cu13/lib}" "${packages[@]/%//nvidia/cuda_nvrtc/lib}"; do
  [ -d "$folder" ] && export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$folder
done

# At its time limit a step gets SIGABRT, at which Go and Python both print their stacks.
export PYTHONFAULTHANDLER=1
ulimit -c 0
limited() { timeout --signal ABRT --kill-after 3 "$limit" "$@"; }

say() { printf '%s\n' "$*" | tee -a "$out/summary.txt"; }

# step NAME PATTERN COMMAND... runs a command, and adds the lines of its log that match to the summary.
step() {
  local name=$1 telling=$2 began=$SECONDS status verdict
  shift 2
  "$@" > "$out/$name.log" 2>&1
  status=$?
  case $status in
    0) verdict=passed ;;
    124 | 137) verdict='RAN OUT OF TIME' ;;
    127) verdict='NOT RUN: its program is not installed' ;;
    *) verdict="FAILED with status $status" ;;
  esac
  say "$(
    echo "$name: $verdict ($((SECONDS - began)) s)"
    grep -E "$telling" "$out/$name.log" | head -12 | sed 's/^/    /'
  )"
  return $status
}

# in_turn PATTERN COMMAND WORKLOAD... makes a step of each workload. The steps share the part's time: with n of them
# to go, one may take 2/(n+1) of what is left.
in_turn() {
  local telling=$1 command=$2 end=$((SECONDS + limit)) limit worst=0
  shift 2
  while [ $# -gt 0 ]; do
    limit=$((2 * (end - SECONDS) / ($# + 1)))
    [ $limit -ge 1 ] || limit=1
    step "$part-$1" "$telling" "$command" "$1" || worst=1
    shift
  done
  return $worst
}

diagnose() {
  nvidia-smi
  limited "$here/myriad" doctor && ! grep -q '^problem' "$out/doctor.log"
}
doctor() { step doctor '^(driver|nvrtc|cuda:|problem)' diagnose; }

# A kernel's fault spoils its whole process, so each mapping has one. They run side by side, since they mostly compile.
conformance() {
  local telling='^ *--- FAIL|^panic' mappings=(lane unit tile grid few) steps=() worst=0 mapping id
  local -x MYRIAD_TEST_DEPTH=${DEPTH-each}
  if [ -z "$MYRIAD_TEST_DEPTH" ]; then # the mappings take turns in one test
    step conformance "$telling" limited "$here/cuda.test" -test.v
    return
  fi
  for mapping in "${mappings[@]}"; do
    step "conformance-$mapping" "$telling" limited "$here/cuda.test" -test.v -test.run "^TestConformance$/^$mapping$" &
    steps+=($!)
  done
  step conformance-rest "$telling" limited "$here/cuda.test" -test.v -test.skip '^TestConformance$' || worst=1
  for id in "${steps[@]}"; do wait "$id" || worst=1; done
  return $worst
}

sanitize() {
  step "$1" 'SUMMARY|--- FAIL' limited compute-sanitizer --tool "$1" --error-exitcode 1 \
    "$here/cuda.test" -test.v -test.run 'TestMappings|TestKeptProducts'
}
memcheck() { sanitize memcheck; }
racecheck() { sanitize racecheck; }

# A first, small shard compiles and checks the kernel.
time_host() {
  local limit=$((limit / 2)) folder status
  folder=$(mktemp -d) || return
  local sweep=(limited "$here/myriad" sweep "$here/host.toml" --set "seeds=${HOST_SEEDS:-1000}" --device cuda)
  "${sweep[@]}" --out "$folder/first" --shard 0/1000 2>&1 | grep -v runs/s
  "${sweep[@]}" --out "$folder/all"
  status=$?
  rm -rf "$folder"
  return $status
}
host() { step host 'runs/s|^myriad' time_host; }

bench_one() {
  # shellcheck disable=SC2086
  limited "$here/myriad" bench "$1" ${BENCH:---samples 3 --duration 500ms} --device cuda
}
bench() { in_turn '^(workload|myriad)|±' bench_one "${workloads[@]}" validated-small-scg; }

compare_one() {
  local myriad=$out/myriad-with-libraries
  printf '#!/usr/bin/env bash\nLD_LIBRARY_PATH=%q exec %q "$@"\n' "${LD_LIBRARY_PATH-}" "$here/myriad" > "$myriad" && chmod +x "$myriad"
  LD_LIBRARY_PATH=$given_libraries limited "$python" "${COMPARE:-$here/peers/compare.py}" --myriad "$myriad" --device cuda "$1"
}
compare() { in_turn "goal|failed|Error|^[a-z0-9-]+: " compare_one "${workloads[@]}"; }

say "== myriad $(cat "$here/VERSION"), $(date -u '+%F %T') UTC"
failed=0
for part; do
  limit=$((seconds[$part] * ${PATIENCE:-1}))
  "$part" || failed=1
done
exit $failed
