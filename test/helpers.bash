# Loaded by every test file. Each test runs in an empty directory of its own.
# shellcheck disable=SC2034,SC2154 # the tests use these variables, and bats sets its own

bats_require_minimum_version 1.8.0

ROOT=$(dirname "$BATS_TEST_DIRNAME")
BUILD=${HSLAB_BUILD:-$ROOT/build}
SHARED=${HSLAB_TEST_DATA:-$ROOT/../shared}
DATA=$SHARED/data
HEALPY=/usr/share/healpy/test/data

export PATH=$BUILD/bin:$PATH
# Shims go by their bare names, since LD_PRELOAD cannot hold a path with a space.
export LD_LIBRARY_PATH=$BUILD/test${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} LD_PRELOAD=yield.so
export UCX_TLS=self,sm UCX_MEM_EVENTS=no HWLOC_COMPONENTS=-pci,-linuxio OMP_WAIT_POLICY=passive
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,sm
export PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
# A sanitizer's finding must not pass for the exit status 1 that many tests expect.
# Before clang 17, the leak checker sometimes misreads glibc's thread-local storage, and crashes.
export ASAN_OPTIONS=exitcode=99:intercept_tls_get_addr=0:verify_asan_link_order=0
# clang 14's libomp leaks when it enlarges a team of threads that it has cached, so turn the cache
# off. A suppression for libomp would also hide every leak inside a parallel loop.
export KMP_HOT_TEAMS_MAX_LEVEL=0
export UBSAN_OPTIONS=exitcode=99:halt_on_error=1:print_stacktrace=1
# Archer, LLVM's tool, tells ThreadSanitizer how OpenMP orders its threads.
export TSAN_OPTIONS=exitcode=99:halt_on_error=1:ignore_noninstrumented_modules=1
unset HSLAB_SCRATCH HSLAB_ISA HSLAB_IO HEALPIX

setup() {
    set -o pipefail
    mkdir "$BATS_TEST_TMPDIR/work"
    cd "$BATS_TEST_TMPDIR/work" || return
}

needs_data() {
    [ -d "$DATA" ] || skip "the real data files are absent; set HSLAB_TEST_DATA"
}

needs_plain_build() {
    ! grep -q "__[at]san_init" "$BUILD/bin/hslab" || skip "not for a sanitized build"
}

needs_hydra() {
    [[ $("${MPIEXEC:-mpiexec}" --version) == *HYDRA* ]] || skip "written for MPICH's launcher"
}

needs_long_check() {
    [ -n "${HSLAB_LONG:-}" ] || skip "only in scripts/check --long"
}

# ranks N COMMAND...: under a time limit, so that a deadlock fails. 1 means no launcher.
ranks() {
    if [ "$1" = 1 ]; then
        timeout 120 "${@:2}"
    else
        timeout 120 "${MPIEXEC:-mpiexec}" -n "$@"
    fi
}

# oracle MODULE FUNCTION ARGUMENT...: make input, or check output, with no help from hslab.
oracle() {
    PYTHONPATH=$ROOT/test/oracles "${PYTHON:-/usr/bin/python3}" -B -c \
        'import sys; getattr(__import__(sys.argv[1]), sys.argv[2])(*sys.argv[3:])' "$@"
}

# same_on_ranks OUTPUT COMMAND...: OUTPUT has the same bytes alone and on 2, 3 and 7 ranks.
same_on_ranks() {
    local n
    ranks 1 "${@:2}" -o "$1" >/dev/null
    for n in 2 3 7; do
        mv "$1" "$BATS_TEST_TMPDIR/previous"
        ranks "$n" "${@:2}" -o "$1" >/dev/null
        cmp "$1" "$BATS_TEST_TMPDIR/previous"
    done
}

# without_launcher TEXT: standard error, less what Open MPI's launcher adds when a rank fails.
without_launcher() {
    sed '/^-----/,/^-----/d; /^\[/d' <<<"$1"
}

# fails_with STATUS TEXT COMMAND...: one line of error with TEXT, no output, and no file changed.
fails_with() {
    local before
    before=$(find . -type f -exec cksum {} + -o -print | sort)
    run "-$1" --separate-stderr "${@:3}"
    echo "stderr: $stderr"
    stderr=$(without_launcher "$stderr")
    [[ $stderr == hslab*"$2"* && $stderr != *$'\n'* ]]
    [ -z "$output" ]
    [ "$(find . -type f -exec cksum {} + -o -print | sort)" = "$before" ]
}

fails() {
    fails_with 1 "$@"
}

misused() {
    fails_with 2 "$@"
}

# only_files NAME...: the directory holds these and nothing else.
only_files() {
    diff <(ls -A) <(for name in "$@"; do echo "$name"; done | sort)
}

# prints TEXT COMMAND...: the command succeeds and prints TEXT, with \t and \n expanded.
prints() {
    local printed
    printed=$("${@:2}")
    diff <(printf '%b\n' "$1") - <<<"$printed"
}

# The instruction sets that this processor has.
instruction_sets() {
    local isa
    for isa in baseline x86-64-v3 x86-64-v4; do
        if HSLAB_ISA=$isa hslab info --version >/dev/null 2>&1; then echo "$isa"; fi
    done
}
