#!/usr/bin/env bats
# Tools keep to --memory whatever their data is like, and write and spill in large pieces.

load helpers

# within_memory ARGUMENT...: hslab, with --memory 8M, succeeds in 72 MiB of private memory.
within_memory() (
    ulimit -d $((72 * 1024))
    hslab "$@" --memory 8M -q -o out.h5 >/dev/null
)

@test "wide rows, long keys and wide sums keep to --memory" {
    needs_plain_build
    oracle reductions make_wide
    within_memory save wide.h5:/images --where 'image[0] == 7'
    prints '1\t7' hslab stats out.h5 --count --sum 'image[65535]' --no-header
    within_memory sort wide.h5:/images --key id
    oracle reductions check_wide out.h5 images id
    within_memory sort wide.h5:/notes --key note --where 'note != "x"'
    oracle reductions check_wide out.h5 notes note
    within_memory group wide.h5:/notes --by note
    oracle reductions check_wide out.h5 notes note
    within_memory group wide.h5:/spread --by k --count --std w --weight w
    oracle reductions check_wide out.h5 spread k
}

@test "diffusion, the spectra of grids and labels keep to --memory, with the same results" {
    needs_plain_build
    hslab gen array --shape 256,256,160 --periodic xyz -o a.h5
    hslab gen table --rows 3000000 -o t.h5
    while read -ra words; do
        within_memory "${words[@]}"
        hslab "${words[@]}" -o whole.h5 </dev/null
        h5diff --exclude-attribute / whole.h5 out.h5
        rm whole.h5 out.h5
    done <<JOBS
stencil a.h5 --diffuse 0.1 --steps 2
xspec a.h5
label t.h5 --link 0.003 --min-size 2 --bare
JOBS
}

@test "the ranks write maps and coefficients in large pieces, with the bits of one rank" {
    needs_plain_build
    hslab gen sky --nside 128 --lmax 400 -o sky.fits
    while read -r name words; do
        read -ra words <<<"$words"
        mkdir -p one three
        (cd one && hslab "${words[@]}" -o "$name" </dev/null)
        (cd three && TRAFFIC=$name.counts ranks 3 env LD_PRELOAD="$LD_PRELOAD traffic.so" \
            hslab "${words[@]}" -o "$name" </dev/null)
        if [[ $name == *.h5 ]]; then h5diff {one,three}/"$name"; else cmp {one,three}/"$name"; fi
        # There are 511 rings, and 1,203 rows of coefficients.
        awk '{ writes += $4 } END { exit writes < 4 || writes > 60 }' "three/$name.counts"
    done <<JOBS
map.fits gen sky --nside 128
alm.fits alm ../sky.fits --iter 0 --lmax 400
alm.h5 alm ../sky.fits --iter 0 --lmax 400
JOBS
}

@test "empty bins take no memory" {
    needs_plain_build
    hslab gen table --rows 10 -o t.h5
    within_memory group t.h5 --by x,y --bins 0:1:1000,0:1:1000 --count --mean z --std z
    prints '1000000\t10' hslab stats out.h5 --count --sum count --no-header
}

@test "bins that go through scratch are the same as those in memory" {
    hslab gen table --rows 30000 -o t.h5
    asked=(--by 'x,y' --bins '0.1:1.5:90,0.01:0.9:70:log' --where 'z > 0.2' --count --max id --std z --weight x)
    hslab group t.h5 "${asked[@]}" -o whole.h5 2>note
    for n in 1 3; do
        ranks "$n" hslab group t.h5 "${asked[@]}" --memory 20K -o spilled.h5 2>spilled-note
        cmp <(hslab cat whole.h5) <(hslab cat spilled.h5)
        cmp note spilled-note
    done
    ranks 3 hslab group t.h5 --by x --bins 2:3:5000 --memory 20K | prints '5000\t0' hslab stats --count --sum count --no-header
}

@test "a spill's writes grow no faster than its bytes" {
    needs_plain_build
    for rows in 200000 3200000; do
        hslab gen table --rows "$rows" -o t.h5
        TRAFFIC=$rows.counts ranks 2 env LD_PRELOAD="$LD_PRELOAD traffic.so" hslab sort t.h5 --key x --memory 1M -q -o out.h5
    done
    paste 200000.counts 3200000.counts | awk '{ few += $4; many += $(4 + NF / 2) } END { exit few < 10 || many > 2 * 16 * few }'
    hslab sort t.h5 --key x | hslab cat -f id | cmp <(hslab cat out.h5 -f id) -
}
