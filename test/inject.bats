#!/usr/bin/env bats
# Failed calls and signals, at seeded moments. FAULT_TRIES=0 tries every call.

load helpers
load writers

setup_file() {
    cd "$BATS_FILE_TMPDIR" && make_writer_inputs
}

# inject KIND RANKS TRIES
inject() {
    needs_plain_build
    cp "$BATS_FILE_TMPDIR"/* .
    oracle faults check "$1" "$LD_PRELOAD faults.so" "${@:2}" "${WRITERS[@]}" '- gen amr' \
        'events.h5 h5layout convert --to tree --events 1:1:0-1:1:9' '- gen sky --nside 4'
}

@test "a failed allocation, read, write, close or rename, alone" {
    inject failures 1 12
}

@test "a failed allocation, read, write, close or rename, on one of three ranks" {
    inject failures 3 1
}

@test "SIGINT, SIGTERM and SIGKILL, alone" {
    inject signals 1 3
}

@test "SIGINT, SIGTERM and SIGKILL, to one of three ranks or to all" {
    inject signals 3 1
}
