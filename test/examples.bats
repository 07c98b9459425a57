#!/usr/bin/env bats
# Every example in the README and in the manual's section 1. project.bats has those in C.

load helpers

# The files that the examples speak of.
setup_file() {
    [ -d "$DATA" ] || return 0
    mkdir "$BATS_FILE_TMPDIR/files" && cd "$BATS_FILE_TMPDIR/files" || return
    cp -R "$DATA"/enzo/moving7/DD0010 "$DATA"/particles/gadget4/snapdir_001/* .
    chmod -R u+w .
    cp "$HEALPY"/wmap_band_iqumap_r9_7yr_W_v4_udgraded32.fits W.fits
    cp "$HEALPY"/wmap_band_iqumap_r9_7yr_V_v4_udgraded32.fits V.fits
    cp "$HEALPY"/wmap_temperature_analysis_mask_r9_7yr_v4_udgraded32.fits mask.fits
    mkdir monday tuesday maps
    cp W.fits monday && cp V.fits tuesday && cp W.fits V.fits maps
    printf '%s\n' map,name {W,V}.fits,one {W,V}.fits,two | awk '{ print $0 (NR > 1 ? NR : "") }' >maps.csv
    printf '%s\n' x,y,z 0.75,0.75,0.75 0.7,0.76,0.8 | tee seeds.csv >probes.csv
    head -c 800000 /dev/zero >foo.bin
    hslab gen array --shape 128,64,64 | hslab save --define rho=value -f rho -o cube.h5
    oracle arrays make_cube cube.npy
    oracle netcdf make_examples
    hslab xspec W.fits V.fits | hslab bandpower --bin-width 8 -o bandpowers.h5
}

# try NAME: run standard input as a script among those files. Only head may cut a pipe short.
try() {
    cat >"$1.sh"
    grep -q hslab "$1.sh"
    cp -R "$BATS_FILE_TMPDIR/files" "$1"
    [ "$1" != README ] || cp "$DATA"/events/nova/sample_* "$1"
    sed -i -E 's/\| head.*/| tail -n 1/' "$1.sh"
    mkdir -p bin
    ln -sf "${PYTHON:-/usr/bin/python3}" bin/python3 # one that has h5py
    local -x PATH=$PWD/bin:$PATH
    echo "$1"
    (
        cd "$1" || exit

        # shellcheck disable=SC2317 # the scripts call it
        mpiexec() { command "${MPIEXEC:-mpiexec}" "$@"; }
        export -f mpiexec
        SLURM_ARRAY_TASK_ID=0 timeout 120 bash -eu -o pipefail "../$1.sh" </dev/null >/dev/null
    )
    [ -z "$(find "$1" -name '*hslab-scratch-*' -o -name '.hslab-*')" ]
    rm -r "$1"
}

@test "the manual's examples run" {
    needs_data
    needs_plain_build
    for page in "$ROOT"/man/*.1; do
        sed -n '/^\.Sh EXAMPLES/,/^\.Sh SEE/{/^\.Bd/,/^\.Ed/{/^\.[BE]d/d; s/\\e/\\/g; p}}' "$page" | try "${page##*/}"
    done
}

@test "the README's pipelines run" {
    needs_data
    needs_plain_build
    sed -n '/^Pipelines/,/^Speed/s/^    //p' "$ROOT/README" | try README
}
