#!/usr/bin/env bats
# h5layout verify, diff and bench.

load helpers

# fresh LAYOUT ARGUMENT...: run.h5, of eight events, whose rec.hits has 0, 1, 2, 3, 0 ... rows.
fresh() {
    hslab gen events --rows 8 -o in.h5 >/dev/null
    hslab h5layout convert --to "$@" in.h5 -o run.h5 >/dev/null
}

@test "verify names an extent, a key, a link or an event that does not agree" {
    local entry=/_index/products/rec.hits
    fresh sharded && oracle events damage run.h5 $entry/extents 1,4 4
    fails "the extent of 1:1:3 starts at row 3, but should start at 4" hslab h5layout verify run.h5
    oracle events damage run.h5 $entry/extents 2,3 4
    fails "rec.hits: row 3 has the key 1:1:3, but is in the extent of 1:1:2" ranks 2 hslab h5layout verify run.h5
    fresh master && oracle events damage run.h5 $entry/extents 5,4 11
    fails "its extents cover 11 of its 12 rows" hslab h5layout verify run.h5
    fails "its extents cover 11 of its 12 rows" hslab h5layout convert --to flat run.h5
    fresh master && oracle events damage run.h5 $entry/extents 5,4 13
    fails "rows 9 to 13 of 12" hslab h5layout verify run.h5
    fresh sharded --writers 4 && oracle events damage run.h5 $entry/shard-0 delete 0
    fails "not the 12 that were written" hslab h5layout verify run.h5
    fresh shared && oracle events damage run.h5 /_index/events 3,2 99
    fails "row 3 should be event 1:1:3" hslab h5layout verify run.h5
    fresh tree && oracle events damage run.h5 /run_1/subrun_1/event_6/rec delete 0
    fails "/run_1/subrun_1/event_6/rec/rec.hits is missing" hslab h5layout verify run.h5
    fresh flat && oracle events damage run.h5 /rec.hits/evt.seq 4,0 2
    fails "row 4 is 2, but 1:1:3 is event 3" hslab h5layout verify run.h5
    fresh sqlite && oracle events run_sql run.h5 'DELETE FROM EXTENTS WHERE "Begin" = 3 AND "End" = 6'
    fails "should start at 3" hslab h5layout verify run.h5
}

@test "verify follows region references" {
    fresh shared && oracle events swap_references run.h5 /rec/rec.hits/_index/references
    fails "the reference of 1:1:1 is to '/rec/rec.hits/run 1:3', but its extent is 0:1" hslab h5layout verify run.h5
}

@test "diff exits 0 for the same content, 1 with what differs, and 2 in trouble" {
    fresh tree
    run -0 ranks 3 hslab h5layout diff in.h5 run.h5
    [ -z "$output" ]
    oracle events damage in.h5 /rec.hits/energy 4 1e9
    run -1 ranks 3 hslab h5layout diff in.h5 run.h5
    [[ $output == *rec.hits*energy*1:1:3* ]]
    hslab h5layout diff in.h5 run.h5 --products spill
    hslab h5layout diff in.h5 run.h5 --events 1:1:4-1:1:7
    fresh flat --products spill --events 1:1:0-1:1:6
    run -1 hslab h5layout diff in.h5 run.h5
    [[ $output == *1:1:7* && $output == *rec.hits* ]]
    misused "none.h5: No such file" hslab h5layout diff in.h5 none.h5
    misused "diff compares" hslab h5layout diff in.h5
}

@test "bench measures each layout, leaves nothing, and can be drawn" {
    hslab gen events --rows 50 --sequences 2 --tables 3 | ranks 2 hslab h5layout bench --writers 3 >bench.tsv
    only_files bench.tsv
    prints 'tree\t1\nsqlite\t2\nper-product\t9\nper-sequence\t5\nshared\t1\nmaster\t5\nsharded\t4\nflat\t1' \
        hslab cat bench.tsv -f layout,files --no-header
    prints 8 hslab stats bench.tsv --count --no-header \
        --where 'write_seconds > 0 && bytes > 20000 && open_seconds > 0 && product_seconds > 0 && events_seconds > 0'
    hslab plot bench.tsv -f layout,bytes -o bench.svg
    grep -q per-sequence bench.svg
}
