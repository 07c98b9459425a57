#!/usr/bin/env bats
# Merging event files in threads.

load helpers

# merge THREADS OUTPUT OPTION...: the option --threads would be in the history, and so in the file.
merge() {
    OMP_NUM_THREADS=$1 hslab h5layout convert a.h5 b.h5 c.h5 "${@:3}" -o out.h5
    mv out.h5 "$2"
}

@test "a merge is right, and the same in 1, 2 and 5 threads" {
    oracle many_events make
    for threads in 1 2 5; do
        merge "$threads" "plain$threads.h5" --to flat
        merge "$threads" "packed$threads.h5" --to flat --compress 1
        cmp plain1.h5 "plain$threads.h5"
        cmp packed1.h5 "packed$threads.h5"
    done
    oracle many_events check_flat plain5.h5 packed5.h5
}

@test "threads write shards side by side, and combine with ranks" {
    oracle many_events make
    for threads in 2 5; do
        hslab h5layout convert a.h5 b.h5 c.h5 --to sharded --writers 3 --threads "$threads" \
            -o "set$threads.h5"
        oracle many_events check_shards "set$threads".h5.*/*.h5
        hslab h5layout diff "set$threads.h5" a.h5 b.h5 c.h5
    done
    ranks 2 hslab h5layout convert a.h5 b.h5 c.h5 --to flat --threads 2 -o ranks.h5
    HSLAB_IO=mpi ranks 2 hslab h5layout convert a.h5 b.h5 c.h5 --to flat --threads 2 -o mpi.h5
    oracle many_events check_flat ranks.h5 mpi.h5
}
