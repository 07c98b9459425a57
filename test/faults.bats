#!/usr/bin/env bats
# Bad inputs and outputs, for every tool that writes: one line, status 1, and nothing changed.
# shellcheck disable=SC2317 # for_each_tool calls each try()

load helpers
load writers

setup_file() {
    cd "$BATS_FILE_TMPDIR" && make_writer_inputs
}

# for_each_tool FUNCTION: call it with the ranks, a good input, and a command that takes it.
for_each_tool() {
    cp "$BATS_FILE_TMPDIR"/* .
    echo older >out.h5
    for n in 1 3; do
        "$1" "$n" mesh.h5 hslab ghost
        "$1" "$n" mesh.h5 hslab route --points points.h5
        "$1" "$n" points.h5 hslab sort --key id
        "$1" "$n" events.h5 hslab h5layout convert --to sharded --writers 2
        "$1" "$n" sky.fits hslab xspec -q --iter 0
        "$1" "$n" sky.fits hslab alm -q --iter 0
        "$1" "$n" spectra.h5 hslab bandpower --bin-width 2
    done
}

@test "a missing input" {
    try() { fails "absent: No such file or directory" ranks "$1" "${@:3}" absent -o out.h5; }
    for_each_tool try
}

@test "a truncated input" {
    try() {
        head -c "$(($(stat -c %s "$2") / 2))" "$2" >short
        fails truncated ranks "$1" "${@:3}" short -o out.h5
    }
    for_each_tool try
}

@test "a foreign input" {
    try() { fails "foreign: not a format that hslab knows" ranks "$1" "${@:3}" foreign -o out.h5; }
    head -c 5000 "$BUILD/bin/hslab" >foreign
    for_each_tool try
    echo "Dear reader, this is prose." >prose
    fails "prose: not a format that hslab knows" hslab info prose
    : >empty
    fails "empty: is empty" hslab info empty
    fails ".: is a directory with no AMReX Header" hslab info .
    fails "points.h5: holds a table, but this tool reads sky data" hslab xspec points.h5
    fails "events.h5: holds events, but this tool reads a table; name a product" hslab cat events.h5
    fails "points.h5: holds neither maps nor" hslab xspec sky.fits points.h5
    fails "sky.fits: cannot be read together with points.h5" hslab cat points.h5 sky.fits
}

@test "an output that cannot be created" {
    try() { fails "no/out.h5: No such file or directory" ranks "$1" "${@:3}" "$2" -o no/out.h5; }
    for_each_tool try
    mkfifo fifo
    fails "fifo: Not a regular file" hslab gen table -o fifo
    fails ".: Is a directory" hslab gen table -o .
    fails "No such file or directory" env HSLAB_SCRATCH=no hslab gen table
}

@test "a disk that fills half way through" {
    needs_long_check
    unshare -rm true || skip "no mount namespace can be made here"
    cp "$BATS_FILE_TMPDIR"/* .
    mkdir small roomy
    for job in "${ALL_WRITERS[@]}"; do
        read -r out input arguments <<<"$job"
        read -ra words <<<"$arguments $input -q"
        hslab "${words[@]}" -o "roomy/$out"
        pages=$(($(du -sk roomy | cut -f 1) / 8))
        rm -r roomy/*
        for n in 1 3; do
            # shellcheck disable=SC2016 # the inner shell expands these
            fails "No space left on device" unshare -rm bash -c '
                mount -t tmpfs -o "nr_blocks=$0" none small && echo older >"small/$1" || exit 9
                timeout 120 "${@:2}" -o "small/$1"
                status=$?
                [ "$(ls -A small) $(cat "small/$1")" = "$1 older" ] && exit $status
                exit 9' "$pages" "$out" "${MPIEXEC:-mpiexec}" -n "$n" hslab "${words[@]}"
        done
    done
}

@test "a reader that has gone gets no message, and no scratch file stays" {
    cp "$BATS_FILE_TMPDIR"/* .
    before=$(ls -A)
    # The only reader of this pipe closes it before any tool starts.
    mkfifo ../pipe
    # shellcheck disable=SC2094 # both ends are meant
    exec {reader}<>../pipe {gone}>../pipe
    exec {reader}<&-
    for job in "${WRITERS[@]}" 'points.h5 cat' 'mesh.h5 info' 'mesh.h5 stats'; do
        read -ra words <<<"$job"
        hslab "${words[@]:1}" "${words[0]}" -q 1>&"$gone" 2>>../errors || [ $? = 141 ]
    done
    hslab gen table --rows 100000 | { hslab cat 2>>../errors || [ $? = 141 ]; } | head -n 1
    hslab gen table --rows 100000 | { ranks 3 hslab cat 2>>../launched || true; } | head -n 1
    [ ! -s ../errors ]
    run -1 grep hslab ../launched
    hslab clean --older-than 0 >../removed
    [ "$(wc -l <../removed)" -le 1 ] # the launcher kills its ranks when its own output closes
    [ "$(ls -A)" = "$before" ]
}

@test "an unknown field or object lists the nearest names" {
    cp "$BATS_FILE_TMPDIR"/* .
    fails "mesh.h5: no field 'density'; nearest: Density" hslab chunk mesh.h5 -f density
    fails "no field 'Liner'; nearest: Linear" ranks 3 hslab ghost mesh.h5 -f Liner
    fails "no field 'Densty'; nearest: Density" ranks 3 hslab stats mesh.h5 --sum Densty
    fails "no field 'ID'; nearest: id" ranks 3 hslab sort points.h5 --key ID
    fails "no column 'Q_STOKE'; nearest: Q_STOKES" hslab xspec sky.fits -f Q_STOKE
    fails "no object 'spil'; nearest: spill" hslab cat events.h5:/spil
}
