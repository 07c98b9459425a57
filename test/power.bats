#!/usr/bin/env bats
# P(k) straight from particles, its bins and its multipoles. particle.bats checks P(k) itself.

load helpers

@test "xspec on particles has the bits of deposit piped into it, on any threads and ranks" {
    hslab gen particles --rows 30000 -o p.h5
    local deposit=(--size 21 --scheme tsc --interlace --weight ParticleIDs)
    OMP_NUM_THREADS=1 hslab deposit p.h5 "${deposit[@]}" | hslab xspec --multipoles 2 | hslab cat >expected
    OMP_NUM_THREADS=5 hslab xspec p.h5 "${deposit[@]}" --multipoles 2 | hslab cat | diff expected -
    OMP_NUM_THREADS=2 ranks 3 hslab xspec p.h5 "${deposit[@]}" --multipoles 2 | hslab cat | diff expected -
    hslab xspec p.h5 "${deposit[@]}" --multipoles 2 --memory 64K | hslab cat | diff expected -
    [ "$(head -1 expected)" = $'first\tsecond\tk\tmodes\tP\tP2\tshot_noise' ]
}

@test "xspec keeps particles that exceed its memory in scratch files" {
    needs_plain_build
    hslab gen particles --rows 2500000 -o p.h5
    OMP_NUM_THREADS=2 ranks 3 hslab xspec p.h5 --size 64 | hslab cat >expected
    (ulimit -d 70000 && hslab xspec p.h5 --size 64 --memory 16M -o out.h5)
    hslab cat out.h5 | diff expected -
}

@test "multipoles in given bins are numpy's, along each axis" {
    oracle multipoles make_grid
    for axis in x y z; do
        hslab xspec grid.h5:/a grid.h5:/b --domain 0:2,0:3,0:2.5 --multipoles 4,0,2,8 --axis $axis --bins 0:18:12 -o out.h5
        oracle multipoles check_grid out.h5 $axis 0 18 12
    done
}

@test "xspec names the option that particles and multipoles need" {
    hslab gen particles --rows 100 -o p.h5
    hslab gen array --shape 8,8 -o flat.h5
    fails "--size" hslab xspec p.h5
    misused "even orders" hslab xspec p.h5 --size 8 --multipoles 0,1
    misused "needs --multipoles" hslab xspec p.h5 --size 8 --axis x
    misused "with --size" hslab xspec flat.h5 --interlace
    fails "three dimensions" hslab xspec flat.h5 --multipoles 2
}
