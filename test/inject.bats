#!/usr/bin/env bats
# Failed calls and signals, at seeded moments. The long check tries many more of them.

load helpers
load writers

setup_file() {
    cd "$BATS_FILE_TMPDIR" && make_writer_inputs
}

# inject KIND RANKS QUICK LONG: how many calls of each kind to break in each command, in the quick
# check and in the long one. 0 means every call. The quick check leaves the sanitized build out, and
# on several ranks it takes one writer in seven.
inject() {
    local tries=$4
    if [ -z "${HSLAB_LONG:-}" ]; then
        needs_plain_build
        tries=$3
    fi
    [ "$2" = 1 ] || some_writers 7
    cp "$BATS_FILE_TMPDIR"/* .

    # HDF5 loses some memory of its own when one of its reads or closes fails.
    echo leak:libhdf5 >"$BATS_TEST_TMPDIR/leaks"
    local -x LSAN_OPTIONS="suppressions='$BATS_TEST_TMPDIR/leaks':print_suppressions=0"
    # Clang's OpenMP loads a race detector, which aborts if its allocation is the one that fails.
    local -x OMP_TOOL=disabled
    oracle faults check "$1" "$LD_PRELOAD faults.so" "$2" "$tries" "${ALL_WRITERS[@]}" 'out - gen amr' \
        'out events.h5 h5layout convert --to tree --events 1:1:0-1:1:9' 'out - gen sky --nside 4' \
        'out points.h5 exec -- env INPUT={in} cp points.h5 {out}'
}

@test "a failed allocation, read, write, close or rename, alone" {
    inject failures 1 3 0
}

@test "a failed allocation, read, write, close or rename, on one of three ranks" {
    inject failures 3 1 3
}

@test "SIGINT, SIGTERM and SIGKILL, alone" {
    inject signals 1 1 6
}

@test "SIGINT, SIGTERM and SIGKILL, to one of three ranks or to all" {
    needs_long_check
    inject signals 3 1 1
}
