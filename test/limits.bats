#!/usr/bin/env bats
# Headers that claim too much, under a cap of 1 GB, and what is nested too deep.

# bats file_tags=sanitize

load helpers

capped() {
    (ulimit -v 1000000 && timeout 10 hslab "$@")
}

@test "a header that claims more than its file holds, or than the limits, is refused at once" {
    needs_plain_build
    oracle claims make
    fails "huge.npy: " capped stats huge.npy
    fails "header.npy: " capped stats header.npy
    fails "huge.npy: " capped stats huge.npy --dtype f8 --shape 100000,100000,100000
    fails "nside" capped xspec nside.fits
    fails "truncated" capped xspec rows.fits
    fails "index.fits" capped xspec index.fits
    fails "files.0.hdf5" capped stats files.0.hdf5:/PartType1
    fails "blocks" capped stats cells.h5:/value --block 1
    fails "enzo/out" capped stats enzo/out
    fails "Header" capped stats amrex
}

@test "deep nesting is refused" {
    hslab gen table -o t.h5
    open=$(printf '(%.0s' {1..5000})
    misused "nest" hslab cat t.h5 --where "${open}1${open//(/)}"
    printf '{"hslab": 1, "view": %s' "${open//(/[}" >deep.json
    fails "deep.json" hslab info deep.json
    oracle claims make_circle
    fails "nest more than 32 deep" hslab h5layout convert --to flat circle.h5
}
