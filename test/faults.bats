#!/usr/bin/env bats
# Bad inputs and outputs, for every tool that writes: one line, status 1, and nothing changed.
# shellcheck disable=SC2317 # for_each_tool calls each try()

load helpers

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    hslab gen amr -o mesh.h5
    hslab gen table --rows 20000 -o table.h5
    hslab gen events --rows 20000 -o events.h5
    hslab gen sky --nside 64 -o sky.fits
    hslab xspec sky.fits --iter 0 -o spectra.h5
}

# for_each_tool FUNCTION: call it with the ranks, a good input, and a command that takes it.
for_each_tool() {
    cp "$BATS_FILE_TMPDIR"/* .
    echo older >out.h5
    for n in 1 3; do
        "$1" "$n" mesh.h5 hslab ghost
        "$1" "$n" mesh.h5 hslab route --points table.h5
        "$1" "$n" table.h5 hslab sort --key id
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
    fails "table.h5: holds a table, but this tool reads sky data" hslab xspec table.h5
    fails "events.h5: holds events, but this tool reads a table; name a product" hslab cat events.h5
    fails "table.h5: holds neither maps nor" hslab xspec sky.fits table.h5
    fails "sky.fits: not an HDF5 file" hslab cat table.h5 sky.fits
}

@test "an output that cannot be created" {
    try() { fails "no/out.h5: No such file or directory" ranks "$1" "${@:3}" "$2" -o no/out.h5; }
    for_each_tool try
    mkfifo fifo
    fails "fifo: Not a regular file" hslab gen table -o fifo
    fails ".: Is a directory" hslab gen table -o .
    fails "No such file or directory" env HSLAB_SCRATCH=no hslab gen table
}

@test "a full disk" {
    unshare -rm true || skip "no mount namespace can be made here"
    try() {
        # shellcheck disable=SC2016 # the inner shell expands these
        fails "No space left on device" unshare -rm bash -c '
            mount -t tmpfs -o size=20k none small && echo older >small/out.h5 || exit 9
            timeout 120 "$@" -o small/out.h5
            status=$?
            [ "$(ls -A small) $(cat small/out.h5)" = "out.h5 older" ] && exit $status
            exit 9' - "${MPIEXEC:-mpiexec}" -n "$1" "${@:3}" "$2"
    }
    mkdir small
    for_each_tool try
}

@test "an unknown field or object lists the nearest names" {
    cp "$BATS_FILE_TMPDIR"/* .
    fails "mesh.h5: no field 'density'; nearest: Density" hslab chunk mesh.h5 -f density
    fails "no field 'Liner'; nearest: Linear" ranks 3 hslab ghost mesh.h5 -f Liner
    fails "no field 'Densty'; nearest: Density" ranks 3 hslab stats mesh.h5 --sum Densty
    fails "no field 'ID'; nearest: id" ranks 3 hslab sort table.h5 --key ID
    fails "no column 'Q_STOKE'; nearest: Q_STOKES" hslab xspec sky.fits -f Q_STOKE
    fails "no object 'spil'; nearest: spill" hslab cat events.h5:/spil
}
