#!/usr/bin/env bats
# Events that programs write: those of unit/append.c, and of bench. project.bats has the manual's.

load helpers

LAYOUTS=(tree sqlite per-product per-sequence shared master sharded flat)

# append RANKS HOW WRITERS EVENTS LAYOUT...
append() {
    ranks "$1" "$BUILD/test/append" "${@:2}"
}

@test "ranks that feed writers make every layout, equal to a conversion of the same events" {
    oracle append make user.h5 120
    hslab h5layout convert --to master user.h5 -o converted.h5
    append 5 both 2 120 "${LAYOUTS[@]}"
    for layout in "${LAYOUTS[@]}"; do
        prints '120 events agree with their index' hslab h5layout verify "$layout.h5"
        hslab h5layout diff "$layout.h5" converted.h5 --products spill,rec.hits,exposure
        # This product has no key columns.
        prints 18.5 hslab cat "$layout.h5:/rec.notes" --events 7:1:37 -f energy --no-header
    done
    h5dump -a /rec.notes/energy/units flat.h5 | grep '"GeV"'
    [ "$(find sharded.h5.* -type f | wc -l)" = 2 ]
    h5ls master.h5/beam | grep exposure
    [ -z "$(find . -name '.hslab*')" ]
}

@test "a set has the same bytes however the work is divided" {
    append 1 event 0 300 flat
    mv flat.h5 alone.h5
    for way in '3 event 0' '3 sequence 1' '6 both 4'; do
        # shellcheck disable=SC2086 # the words are separate arguments
        append $way 300 flat
        cmp alone.h5 flat.h5
    done
    MPIR_CVAR_NOLOCAL=1 append 3 both 1 300 flat # MPICH then takes each rank for a node
    cmp alone.h5 flat.h5
    only_files alone.h5 flat.h5
}

@test "a set may have no events, and an event no rows" {
    append 1 event 0 0 "${LAYOUTS[@]}"
    for layout in "${LAYOUTS[@]}"; do
        prints '0 events agree with their index' hslab h5layout verify "$layout.h5"
    done
    append 2 empty-event 1 10 master flat
    prints '11 events agree with their index' hslab h5layout verify master.h5
    hslab h5layout diff master.h5 flat.h5
    [ "$(find . -name 'master.h5.*' | wc -l)" = 1 ]
}

@test "a run that fails or dies leaves the old set whole, and nothing else" {
    append 1 event 0 10 master
    fails 'rank 1 has given up' append 3 give-up 1 300 master
    fails 'ranks 0 and 1 have both appended rec.hits for event 7:1:5' append 3 twice 1 20 master
    fails "spill: 'subrun' is uint8, which cannot hold 7:256:0" append 3 wide-key 1 20 master
    fails 'spill has the key columns of events, and cannot have rows for 7:1' append 1 wrong-level 0 20 master
    fails 'the ranks define different sets' append 2 disagree 0 20 master
    fails "numbered: 'evt.seq' is the name of an index" append 1 index-name 0 20 master
    fails 'the layout has to be one of tree|' append 1 event 0 20 round

    local before
    before=$(find . -type f -exec cksum {} + | sort)
    run ! append 3 die 1 300 master
    [ "$(find . -type f -exec cksum {} + | sort)" = "$before" ]
    prints '10 events agree with their index' hslab h5layout verify master.h5

    oracle append make flat.h5 5
    fails 'flat.h5' append 1 die 0 20 flat # refused before the run
}

@test "memory does not grow with the length of the run" {
    needs_long_check
    needs_plain_build
    local short long
    short=$(append 3 measure 1 100000 sharded | sort -n | tail -n 1)
    long=$(append 3 measure 1 500000 sharded | sort -n | tail -n 1) # 250 MB more
    echo "$short MiB, then $long MiB"
    ((long < short + 16))
}

@test "bench times generators and writers, and leaves nothing" {
    hslab gen events --rows 200 --sequences 2 --tables 2 -o e.h5
    ranks 8 hslab h5layout bench e.h5 --sequences 2,3,4 --to per-sequence -o bench.tsv
    prints 'per-sequence\t2\t6\nper-sequence\t3\t5\nper-sequence\t4\t4' \
        hslab cat bench.tsv -f layout,sequences,generators --where 'real_seconds >= append_seconds' --no-header
    ranks 2 hslab h5layout bench e.h5 --sequences 1 >bench.tsv
    prints 'per-sequence\nshared\nmaster\nsharded' hslab cat bench.tsv -f layout --no-header
    misused '--sequences 2 needs two ranks for each' hslab h5layout bench e.h5 --sequences 2
    misused '--sequences is for bench' hslab h5layout verify e.h5 --sequences 2
    only_files e.h5 bench.tsv
}
