#!/usr/bin/env bats
# What one rank does as the ranks and the data grow, and when the work crowds into one place.

load helpers

COUNTS='bytes KiB opens writes messages collectives'

# busiest RANKS ARGUMENT...: run hslab, and print the greatest of each of a rank's COUNTS.
busiest() {
    rm -f traffic
    TRAFFIC=traffic ranks "$1" env LD_PRELOAD="$LD_PRELOAD traffic.so" hslab "${@:2}" -q </dev/null >/dev/null
    awk '{ for (i = 1; i <= NF; i++) if ($i > most[i]) most[i] = $i }
        END { for (i = 1; i <= NF; i++) printf "%d%s", most[i], i < NF ? " " : "\n" }' traffic
}

@test "doubling the data and the ranks leaves a rank's traffic and memory about the same" {
    needs_plain_build
    for n in 4 8; do
        hslab gen particles --rows $((n * 50000)) -o particles.h5
        hslab label particles.h5 --fof 0.2 -o labelled.h5
        hslab gen table --rows $((n * 50000)) -o points.h5
        hslab gen array --shape $((n * 32)),64,64 -o grid.h5
        hslab gen array --shape $((n * 64)),128,128 -o tiles.h5 # label shares out 2^20 cells at a time
        side=$((n == 4 ? 100 : 126))
        hslab gen array --shape $side,$side,$side -o cube.h5
        hslab gen events --rows $((n * 50000)) -o events.h5
        for ((k = 0; k < n; k++)); do hslab gen sky --nside 64 --seed "$k" -o "$k.fits"; done
        while read -ra words; do
            echo "$(busiest "$n" "${words[@]}" -o out | cut -d ' ' -f 1,2) ${words[*]:0:2}" >>"$n"
        done <<JOBS
sort points.h5 --key x
group points.h5 --by id --sum x
label points.h5 --define X=x*$n --position X,y,z --link 0.005
halos labelled.h5
deposit particles.h5 --size $side
ghost grid.h5 --block 32
route grid.h5 --points points.h5 --domain 0:1,0:1,0:1
stencil grid.h5 --diffuse 0.1 --steps 3 --block 32
xspec cube.h5 --periodic xyz
label tiles.h5 --above value=0.7
alm $(echo ./*.fits) --iter 0 --gangs $((n / 2))
h5layout convert events.h5 --to sharded --writers $n
JOBS
    done
    # A rank keeps less of its own as there are more of them. Small messages get 64 KiB of grace.
    paste 4 8 | tee /dev/stderr | awk 'NF != 8 || $5 > 1.4 * $1 + 65536 || $6 > 1.3 * $2 { grown = 1 }
        END { exit grown || NR != 12 }'
}

# grow RANKS: in a new directory, run six jobs on inputs that grow as the ranks. Prints their counts.
grow() (
    local n=$1 k name words
    mkdir "on-$n" && cd "on-$n" || exit
    oracle loads make_snapshot "$n"
    hslab gen table --rows $((n * 200000)) -o table.h5 >/dev/null
    hslab gen array --shape $((n * 32)),64,64 -o grid.h5 >/dev/null
    for ((k = 0; k < n; k++)); do
        hslab gen sky --nside 16 --seed "$k" -o "$k.fits" >/dev/null
        hslab gen events --rows 5000 --seed "$k" -o "events-$k.h5" >/dev/null
    done
    while read -r name words; do
        read -ra words <<<"$words"
        echo "$name $n $(busiest "$n" "$name" "${words[@]}")"
    done <<JOBS
stats snap.0.hdf5:/PartType1 --sum ParticleIDs
sort table.h5 --key id --memory 4M -o out
label snap.0.hdf5:/PartType1 --fof 0.6 -o out
ghost grid.h5 --block 32 -o out
xspec $(echo ./*.fits) --iter 0 --gangs $((n / 2)) -o out
h5layout convert $(echo events-*.h5) --to sharded --writers $n -o out
JOBS
)

@test "from 4 to 64 ranks, no count of a rank doubles, but for those that have to grow" {
    needs_long_check
    needs_plain_build
    for n in 4 16 64; do grow "$n"; done | sort -s -k 1,1 >counts
    echo "job ranks $COUNTS" | cat - counts | sed 's/^/# /' >&3

    # These may grow as the ranks do, sixteen-fold, and a little more since a rank does not send to
    # itself. hslab-performance(7) says why each has to.
    local linear='sort:messages xspec:messages h5layout:writes'
    awk -v names="$COUNTS" -v linear=" $linear " '
        BEGIN { split(names, name) }
        $2 == 4 { for (i = 4; i <= NF; i++) few[i] = $i }
        $2 == 64 {
            jobs++
            for (i = 4; i <= NF; i++) {
                factor = index(linear, " " $1 ":" name[i - 2] " ") ? 21 : 2
                if ($i > factor * few[i]) { print $1, name[i - 2], few[i], $i; grown = 1 }
            }
        }
        END { exit grown || jobs != 6 }' counts
}

@test "points that crowd into one block are sampled by all the ranks" {
    needs_plain_build
    oracle loads make_crowd
    read -r even _ < <(busiest 6 route cube.npy --block 8 --points even.h5 -o out.h5)
    read -r crowd _ < <(busiest 6 route cube.npy --block 8 --points crowd.h5 -o out.h5)
    [ "$crowd" -lt $((2 * even)) ]
    oracle loads check_crowd out.h5
    same_on_ranks out.h5 hslab route cube.npy --block 8 --points crowd.h5 --sample linear --memory 4M
}

@test "diffusion in small tiles is written in large pieces" {
    needs_plain_build
    hslab gen array --shape 32,32,512 -o a.h5
    read -r _ _ _ writes _ < <(busiest 2 stencil a.h5 --block 16 --diffuse 0.1 -o out.h5)
    [ "$writes" -gt 0 ]
    [ "$writes" -lt 100 ]
    hslab stencil a.h5 --diffuse 0.1 -o whole.h5
    h5diff whole.h5 out.h5 /value
}

@test "arrays with short rows are labelled as scipy labels them, in little memory" {
    oracle loads make_thin
    for name in line rod turned; do
        ranks 2 hslab label $name.npy --above value=0.5 -o out.h5
        oracle loads check_thin $name.npy out.h5
    done
    needs_plain_build
    truncate -s 32M zeros.bin
    (ulimit -d 80000 && hslab label zeros.bin --dtype u1 --shape 33554432,1,1 --above value=0 --bare -o out.h5)
}
