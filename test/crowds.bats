#!/usr/bin/env bats
# Particles that crowd into one place, and more of them than --memory holds.

load helpers

# most_received RANKS ARGUMENT...: run hslab, and print the most bytes that any rank received.
most_received() {
    rm -f traffic
    TRAFFIC=traffic ranks "$1" env LD_PRELOAD="$LD_PRELOAD traffic.so" hslab "${@:2}" -q </dev/null >/dev/null
    sort -n traffic | tail -1 | cut -d ' ' -f 1
}

# shared_by_load ARGUMENT...: with POINTS for the file, a crowd loads no rank much more than usual.
shared_by_load() {
    local even name
    even=$(most_received 6 "${@/POINTS/even.h5}" -o out.h5)
    for name in sheet zoom; do
        [ "$(most_received 6 "${@/POINTS/$name.h5}" -o out.h5)" -lt $((2 * even)) ]
        mv out.h5 shared.h5
        hslab "${@/POINTS/$name.h5}" -o out.h5 -q
        cmp out.h5 shared.h5
    done
}

@test "a crowd is deposited by all the ranks" {
    needs_plain_build
    oracle crowds make_crowds
    shared_by_load deposit POINTS --box-size 1 --size 12 --scheme tsc --interlace
    oracle crowds check_deposit out.h5 zoom.h5
}

@test "a crowd is linked by all the ranks, and in several passes if memory is short" {
    needs_plain_build
    oracle crowds make_crowds
    shared_by_load label POINTS --box-size 1 --link 0.002
    oracle particles check_friends out.h5 0.002 1 1
    ranks 2 hslab label zoom.h5 --box-size 1 --link 0.002 --memory 1M -o out.h5
    oracle particles check_friends out.h5 0.002 1 1
}

@test "a crowd is advected by all the ranks, and in batches if memory is short" {
    needs_plain_build
    oracle crowds make_crowds
    hslab gen array --shape 24,24,24 | hslab chunk --domain 0:1,0:1,0:1 --periodic xyz --block 4 --define u=1.0 --define v=0.0 -o flow.json
    shared_by_load advect flow.json --points POINTS --velocity u,v,v --dt 0.25
    oracle crowds check_drift out.h5 zoom.h5

    hslab gen table --rows 3000 -o seeds.h5
    local paths=(advect flow.json --periodic none --points seeds.h5 --velocity 'u,v,v' --dt 0.1 --steps 5 --paths)
    hslab "${paths[@]}" -o whole.h5
    ranks 2 hslab "${paths[@]}" --memory 1M -o batches.h5
    cmp <(hslab cat whole.h5) <(hslab cat batches.h5)
}

@test "ghost points and equal rows are the same when memory is short" {
    hslab gen table --rows 20000 | hslab save --define 'k=where(x<0.5,7,id%9000)' -o t.h5
    for job in 'ghost --box-size 1 --radius 0.1 --grid 3' 'label --unique k'; do
        read -ra words <<<"$job"
        hslab "${words[@]}" t.h5 -o whole.h5
        ranks 2 hslab "${words[@]}" t.h5 --memory 1M -o short.h5
        for column in id x "${words[0]}"; do h5diff whole.h5 short.h5 "/$column"; done
    done
}

@test "a million points are linked, matched, copied and advected in little memory" {
    needs_plain_build
    hslab gen table --rows 1000000 -o t.h5
    hslab gen array --shape 8,8,8 --domain 0:1,0:1,0:1 --periodic xyz -o a.h5
    ulimit -d 70000
    hslab label t.h5 --link 0.002 --bare --memory 8M -o out.h5
    hslab label t.h5 --unique x,y --bare --memory 8M -o out.h5
    hslab ghost t.h5 -f x,y,z --radius 0.01 --memory 8M -o out.h5
    hslab advect a.h5 --points t.h5 --velocity value,value,value --dt 0.01 --memory 8M -o out.h5
}

@test "the most bound member of a dense core is that of the direct sum" {
    oracle crowds check_cores
}

@test "softened cores and massless halos cost no quadratic time" {
    needs_long_check
    needs_plain_build
    oracle crowds make_large_halos
    ranks 1 hslab halos large.h5:/cusp --softening 0.04 | prints 1000000 hslab cat -f count --no-header
    ranks 1 hslab halos large.h5:/massless | prints 0 hslab cat -f most_bound --no-header
}
