#!/usr/bin/env bats
# The library's C tests, in test/unit.

# bats file_tags=sanitize

load helpers

@test "numbers read back from their shortest text" {
    "$BUILD/test/number"
}

@test "kernels agree with plain loops on every instruction set" {
    for isa in $(instruction_sets); do
        HSLAB_ISA=$isa "$BUILD/test/kernel"
    done
}

@test "collectives, exchange, links, routing and sorting hold on 1, 2, 3 and 7 ranks" {
    for n in 1 2 3 7; do
        ranks "$n" "$BUILD/test/par"
    done
}

@test "the public all-pairs call matches direct sums, for any gangs and any spread of m" {
    for n in 1 2 3 7; do
        ranks "$n" "$BUILD/test/all_spectra"
    done
}

@test "collectives, links, plans, claims and sorting hold on over 100,000 blocks" {
    needs_long_check
    for n in 1 3 7; do
        ranks "$n" "$BUILD/test/blocks"
    done
}

@test "the order of the formats does not decide what a file is" {
    "$BUILD/test/recognise"
}

@test "one process runs a job on one operand after another, also after a failure" {
    printf '%s\n' x 0.1 0.2 0.7 >three.csv
    hslab gen array --shape 8,4 --domain 0:1,0:1 -o grid.h5
    for n in 1 3; do
        prints '20\n160\nabsent: No such file or directory\n20\n160' ranks "$n" "$BUILD/test/job" \
            --factor 10 --where 'x < 0.5' three.csv grid.h5 absent three.csv grid.h5
    done
}

@test "one sort feeds another in memory on 1, 2, 3 and 7 ranks" {
    for n in 1 2 3 7; do
        ranks "$n" "$BUILD/test/compose"
    done
}

@test "a deposit feeds the power spectrum with no file between them" {
    for n in 1 2 3; do
        ranks "$n" "$BUILD/test/deposit_power"
    done
}

@test "a message of over 2 GiB arrives" {
    needs_long_check
    [ "$BUILD" = "$ROOT/build" ] || skip "the sanitizers would need too much memory"
    [ "$(awk '/^MemAvailable/ { print $2 }' /proc/meminfo)" -gt 5500000 ] || skip "it needs 5 GB of memory"
    ranks 2 "$BUILD/test/blocks" huge
}

@test "ThreadSanitizer reports a race between threads" {
    grep -q __tsan_init "$BUILD/bin/hslab" || skip "only for a build with ThreadSanitizer"
    run -99 timeout 60 "$BUILD/test/race"
    [[ $output == *"data race"* ]]
}
