#!/usr/bin/env bats
# stats, group and sort in threads.

load helpers

ASKED=(t.h5 --where 'row > 300000 || row < 9000 && n > 0' --define 'twice=2*x'
    --count --sum 'x,n,twice' --mean x --max 'v[1]')

# results FOLDER RANKS OPTION...: run every command, and move what it writes into a new folder.
results() {
    local by
    ranks "$2" hslab stats "${ASKED[@]}" "${@:3}" >stats.txt
    for by in few many tag,many; do
        ranks "$2" hslab group "${ASKED[@]}" --by "$by" "${@:3}" -o "$by.h5"
    done
    ranks "$2" hslab group "${ASKED[@]}" --by tag,few --bins -,-50.5:49.5:100 "${@:3}" -o bins.h5
    ranks "$2" hslab sort t.h5 --key tag,few "${@:3}" -o sorted.h5
    ranks "$2" hslab sort t.h5 --key tag,few --memory 56M "${@:3}" -o spilled.h5
    ranks "$2" hslab sort t.h5 --curve hilbert --position v -f n "${@:3}" -o curve.h5
    mkdir "$1"
    cp stats.txt few.h5 many.h5 tag,many.h5 bins.h5 sorted.h5 spilled.h5 curve.h5 "$1"
}

@test "stats, group and sort are exact, and the same in 1, 2 and 5 threads" {
    oracle many_rows make
    # The option would be in each history, and make the files differ.
    OMP_NUM_THREADS=5 results five 1
    oracle many_rows check_all
    OMP_NUM_THREADS=2 results two 1
    OMP_NUM_THREADS=1 results one 1
    diff -r five two
    diff -r five one
}

@test "threads combine with ranks, and with too little memory to sort the groups" {
    oracle many_rows make
    results ranks 2 --threads 2
    oracle many_rows check_all
    for memory in 40M 120M; do
        hslab group "${ASKED[@]}" --by many --threads 5 --memory "$memory" -o many.h5
        oracle many_rows check_groups many.h5 many
    done
}

@test "an overflow in one thread is reported once" {
    hslab gen table --rows 600000 -o t.h5
    fails_with 1 "sum_big overflows" \
        hslab group t.h5 --define 'k=row%3' --define 'big=row*20000000000000' --by k --sum big \
        --threads 5 -o out.h5
}
