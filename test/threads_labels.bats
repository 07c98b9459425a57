#!/usr/bin/env bats
# label, route and ghost in threads. The inputs are just large enough to be shared by five.

load helpers
load threads

@test "labels, samples and ghost cells are right, and the same in 1, 2 and 5 threads" {
    oracle threaded_labels make
    same_in_threads friends.h5 label points.h5 --link 0.008 --bare
    same_in_threads regions.h5 label cube.h5:/value --above value=0.6 --bare
    same_in_threads ghosts.h5 ghost cube.h5:/value --block 64 --periodic xyz --width 2
    hslab ghost packed.h5:/value --block 16 --width 1 -q -o blocks.h5
    same_in_threads block_regions.h5 label blocks.h5 --above value=0.6 --bare
    same_in_threads samples.h5 route packed.h5:/value --block 32 --domain 0:1,0:1,0:1 \
        --periodic xyz --points points.h5 --sample linear --bare
    oracle threaded_labels check
}

@test "labels and samples in threads combine with ranks and with little memory" {
    oracle threaded_labels make
    local few=(--threads 3 --memory 32M -q)
    ranks 2 hslab label points.h5 --link 0.008 --bare "${few[@]}" -o friends.h5
    ranks 2 hslab label packed.h5:/value --above value=0.6 --bare "${few[@]}" -o regions.h5
    ranks 2 hslab ghost packed.h5:/value --block 64 --periodic xyz --width 2 "${few[@]}" -o ghosts.h5
    hslab ghost packed.h5:/value --block 16 --width 1 -q -o blocks.h5
    ranks 2 hslab label blocks.h5 --above value=0.6 --bare "${few[@]}" -o block_regions.h5
    ranks 2 hslab route cube.h5:/value --block 32 --domain 0:1,0:1,0:1 --periodic xyz \
        --points points.h5 --sample linear --bare "${few[@]}" -o samples.h5
    oracle threaded_labels check
}
