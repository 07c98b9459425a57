#!/usr/bin/env bats
# h5layout, and reading what it writes.

load helpers

convert() {
    ranks "$1" hslab h5layout convert --to sharded "${@:2}" >/dev/null
}

@test "four NOvA subruns become 9,810 events in three shards, the same on any ranks" {
    needs_data
    for n in 1 2 3 7; do
        convert "$n" --writers 3 "$DATA"/events/nova/sample_*.h5 -o run.h5
        cat run.h5.*/shard-{0,1,2}.h5 | cksum >>shards
        h5dump -g /products -d /events run.h5 | sed -E 's/run\.h5\.[0-9a-f]+//' | cksum >>indices
    done
    [ "$(sort -u shards indices | wc -l)" = 2 ]
    hslab info run.h5 | grep -x 'events: 9810'
    [ "$(hslab cat run.h5:/rec.me.trkkalman --no-header | wc -l)" = 3320 ]
    prints '1911\t1\n1911\t2' hslab cat run.h5:/rec.me.trkkalman --events 11981:7:1911 -f evt,subevt --no-header
    oracle events check_set run.h5 3 "$DATA"/events/nova/sample_*.h5
}

@test "unordered rows, empty files and tables, wider types and attributes are all kept" {
    oracle events make_awkward
    for writers in 1 4 50; do
        convert 3 --writers "$writers" empty.h5 late.h5 early.h5 -o run.h5
        oracle events check_set run.h5 "$writers" empty.h5 late.h5 early.h5
    done
    convert 2 --writers 2 run.h5 -o again.h5
    oracle events check_set again.h5 2 empty.h5 late.h5 early.h5
}

@test "--events takes a key, a prefix or a range" {
    for subrun in 1 2 3; do hslab gen events --rows 8 --seed "$subrun" -o "in$subrun.h5"; done
    convert 2 --writers 5 in3.h5 in1.h5 in2.h5 -o run.h5
    hits() { hslab cat run.h5:/rec.hits --events "$1" -f subrun,evt --no-header | tr '\t\n' ': '; }
    prints '2:6 2:6 ' hits 1:2:6
    prints '1:7 1:7 1:7 2:1 ' hits 1:1:7-1:2:1
    [ "$(hits 1:3 | wc -w)" = 12 ]
    [ "$(hits 1 | wc -w)" = 36 ]
    prints 'evt' hslab cat run.h5:/rec.hits --events 1:2:4 -f evt
    misused "--events needs" hslab cat run.h5:/rec.hits --events 1:2:3:4
    fails "--events needs a product of a set" hslab cat in1.h5:/rec.hits --events 1
    fails "no product 'rec.hit'; nearest: rec.hits" hslab cat run.h5:/rec.hit
}

@test "a repeated event names itself and both files" {
    hslab gen events -o a.h5
    cp a.h5 b.h5
    fails "event 1:1:0 is in both a.h5 and b.h5" convert 3 a.h5 b.h5 -o run.h5
}

@test "what a conversion would lose is refused" {
    oracle events make_awkward
    fails "nested.h5:/hits/more is not a column" convert 1 nested.h5 -o run.h5
}

@test "a set reads the same when moved, and a lost shard is named" {
    hslab gen events -o in.h5
    mkdir here
    convert 1 --writers 3 in.h5 -o here/run.h5
    mv here there
    ln -s there/run.h5 link.h5
    cmp <(hslab cat in.h5:/rec.hits) <(hslab cat link.h5:/rec.hits)
    rm there/run.h5.*/shard-2.h5
    fails "shard-2.h5: No such file or directory" hslab cat there/run.h5:/rec.hits
}

@test "replacing a set removes its old shards, but not a copy's, nor a user's files" {
    hslab gen events -o in.h5
    convert 1 --writers 2 in.h5 -o run.h5
    old=$(echo run.h5.*)
    cp run.h5 copy.h5
    hslab gen table -o copy.h5
    [ -f "$old/shard-1.h5" ]
    echo mine >"$old/notes"
    convert 2 in.h5 -o run.h5
    prints notes ls "$old"
    rm -r "$old"
    convert 2 in.h5 -o run.h5
    [ "$(find . -mindepth 1 -type d | wc -l)" = 1 ]
}
