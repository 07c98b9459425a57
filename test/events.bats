#!/usr/bin/env bats
# h5layout convert, and reading what it writes.

load helpers

LAYOUTS=(tree sqlite per-product per-sequence shared master sharded flat)

# convert RANKS LAYOUT ARGUMENT...
convert() {
    ranks "$1" hslab h5layout convert --to "${@:2}" >/dev/null
}

@test "four NOvA subruns become 9,810 events in every layout" {
    needs_data
    for layout in "${LAYOUTS[@]}"; do
        convert 2 "$layout" "$DATA"/events/nova/sample_*.h5 -o "$layout.h5"
        hslab info "$layout.h5" | grep -x 'events: 9810'
        [ "$(hslab cat "$layout.h5":/rec.me.trkkalman --no-header | wc -l)" = 3320 ]
        prints '1911\t1\n1911\t2' hslab cat "$layout.h5":/rec.me.trkkalman --events 11981:7:1911 -f evt,subevt --no-header
    done
    # Trees are slow to read with h5py, and are left to the tests on smaller files.
    oracle layouts check_layouts "${LAYOUTS[*]/tree/}" run,subrun,evt "$DATA"/events/nova/sample_*.h5
}

@test "NEXT, ANTARES, KM3NeT and larnd-sim files convert as they are" {
    needs_long_check
    needs_data
    check() {
        for layout in tree sharded flat; do
            convert 2 "$layout" --compress 1 "${@:2}" -o "$layout.h5"
        done
        oracle layouts check_layouts 'tree sharded flat' "$@"
    }
    check event "$DATA"/events/next/pmaps_{1,0}.h5
    check evt_number "$DATA"/events/next-raw/raw_{0,1}.h5
    check Run,Event "$DATA"/events/antares.h5
    check group_id "$DATA"/events/mupage.h5
    check evid "$DATA"/events/larnd.h5
}

@test "every level of product, empty files and tables, wider types and attributes pass through every layout" {
    oracle events make_awkward
    inputs=(empty.h5 late.h5 early.h5)
    for layout in "${LAYOUTS[@]}" 'per-product --extents attributes' 'sharded --writers 50 --compress 6' \
        'flat --compress 1' 'tree --compress 1'; do
        read -ra words <<<"$layout"
        convert 3 "${words[@]}" "${inputs[@]}" -o "$layout.h5"
        oracle layouts check_set "$layout.h5" "${words[0]}" run,subrun,evt empty.h5 late.h5 early.h5
        prints '90 events agree with their index' ranks 2 hslab h5layout verify "$layout.h5"
        inputs=("$layout.h5")
    done
    hslab h5layout diff "${inputs[@]}" empty.h5 late.h5 early.h5
}

@test "a set's files have the same bytes on any ranks, but for the name of their directory" {
    needs_long_check
    hslab gen events --rows 300 --sequences 2 -o in.h5
    for layout in "${LAYOUTS[@]/sharded/sharded --writers 3}" 'sharded --writers 4 --compress 1' 'flat --compress 1'; do
        read -ra words <<<"$layout"
        for n in 1 2 7; do
            convert "$n" "${words[@]}" in.h5  -o run.h5
            find . -name 'shard-*' | sort | xargs -r cat | cksum >"$n"
            if compgen -G 'run.h5.*' >/dev/null; then
                h5dump run.h5 | sed -E 's/run\.h5\.[0-9a-f]+//' | cksum >>"$n"
            else
                cksum run.h5 >>"$n"
            fi
            cmp 1 "$n"
        done
    done
}

@test "an index that is larger than --memory gives the same set" {
    for subrun in 2 1; do hslab gen events --rows 60000 --seed "$subrun" | hslab h5layout convert --to flat -o "in$subrun.h5"; done
    convert 3 sharded in2.h5 in1.h5 --memory 1M -o run.h5
    convert 1 sharded in2.h5 in1.h5 -o roomy.h5
    h5diff run.h5 roomy.h5 /_index/products/rec.hits/extents
    prints '120000 events agree with their index' hslab h5layout verify run.h5
}

@test "--events takes a key, a prefix or a range, in every layout and in a user's file" {
    for subrun in 1 2 3; do hslab gen events --rows 8 --seed "$subrun" -o "in$subrun.h5"; done
    hits() { hslab cat "${set[@]}" --path /rec.hits --events "$1" -f subrun,evt --no-header | tr '\t\n' ': '; }
    for layout in "${LAYOUTS[@]}" 'per-product --extents attributes' 'sharded --writers 5' ''; do
        read -ra words <<<"$layout"
        set=(in{1,2,3}.h5)
        [ -z "$layout" ] || { convert 1 "${words[@]}" in{3,1,2}.h5 -o run.h5 && set=(run.h5); }
        prints '2:6 2:6 ' hits 1:2:6
        prints '1:7 1:7 1:7 2:1 ' hits 1:1:7-1:2:1
        [ "$(hits 1:3 | wc -w)" = 12 ]
        [ "$(hits 1 | wc -w)" = 36 ]
        prints '' hits 1:2:4
    done
    misused "--events needs" hslab cat run.h5:/rec.hits --events 1:2:3:4
    fails "no product 'rec.hit'; nearest: rec.hits" hslab cat run.h5:/rec.hit
}

@test "stats, group and sort read a product of any layout" {
    hslab gen events --rows 40 -o in.h5
    summary() {
        hslab stats "$1" --sum energy
        ranks 2 hslab group "$1" --by evt --max energy | hslab cat
        hslab sort "$1" --key energy | hslab cat
    }
    for layout in tree sqlite 'sharded --writers 3' flat; do
        read -ra words <<<"$layout"
        convert 1 "${words[@]}" --compress 1 in.h5 -o run.h5
        diff <(summary in.h5:/rec.hits) <(summary run.h5:/rec.hits)
    done
}

@test "a skim keeps its events, and what belongs to their subruns, runs and file" {
    oracle events make_awkward
    convert 2 master late.h5 early.h5 --events 9:2:5-9:2:11 --products spill,pot,geometry,sel -o skim.h5
    prints '5\n8\n11' hslab cat skim.h5:/spill -f evt --no-header
    prints '9\t2' hslab cat skim.h5:/pot -f run,subrun --no-header
    prints 4 hslab stats skim.h5:/geometry --count --no-header
    prints 0 hslab stats skim.h5:/sel/late --count --no-header
    fails "no product 'rec.hits'" hslab cat skim.h5:/rec.hits
    fails "no product 'spil'; nearest: spill" convert 1 flat late.h5 --products spil -o skim.h5
}

@test "events with no rows in any product that is left stay in the set" {
    hslab gen events --rows 8 -o in.h5
    convert 1 flat in.h5 --products rec -o flat.h5
    convert 2 sqlite flat.h5 -o again.h5
    hslab info again.h5 | grep -x 'events: 8'
    prints 12 hslab stats again.h5:/rec.hits --count --no-header
}

@test "--sequence decides the files, and --process is recorded and handed on" {
    hslab gen events --rows 8 --sequences 2 -o in.h5
    convert 2 master in.h5 --process "it's reco" --sequence a=spill,sequence0.product1 --sequence b=rec.hits -o run.h5
    prints 4 bash -c 'ls run.h5.*/ | wc -l'
    prints 'sequence0.product1\nspill' bash -c 'h5ls run.h5/a | cut -d " " -f 1'
    convert 1 sqlite run.h5 -o again.h5
    h5dump -d /process again.h5 | grep "it's reco"
    misused "spill is named twice" convert 1 master in.h5 --sequence a=spill --sequence b=spill -o run.h5
    fails "no product 'spil'" convert 2 master in.h5 --sequence a=spil -o run.h5
}

@test "keys are recognised as one vector, or named with --keys" {
    oracle events make_vector_keys
    convert 2 flat vector.h5 -o flat.h5
    oracle layouts check_set flat.h5 flat 'event_id[]' vector.h5
    oracle events make_mismatched
    fails "name them with --keys" convert 1 flat odd.h5 -o run.h5
    convert 1 shared odd.h5 --keys spill -o run.h5
    prints '1\n3' hslab cat run.h5:/hits --events 3 -f charge --no-header
    fails "no table has the columns a,b" convert 1 flat odd.h5 --keys a,b -o run.h5
    misused "one to three columns" convert 1 flat odd.h5 --keys a,b,c,d -o run.h5
}

@test "a repeated event, and a changed or short column are each named" {
    hslab gen events -o a.h5
    cp a.h5 b.h5
    oracle events make_mismatched
    fails "event 1:1:0 is in both a.h5 and b.h5" convert 3 sharded a.h5 b.h5 -o run.h5
    fails "event 1:1:0 is in both a.h5 and a.h5" convert 1 flat a.h5 a.h5 -o run.h5
    fails "charge" convert 2 flat plain.h5 real.h5 -o run.h5
    fails "charge" convert 1 flat plain.h5 wide.h5 -o run.h5
    fails "charge" convert 1 flat short.h5 -o run.h5
}

@test "100,000 events can have their extents as attributes" {
    hslab gen events --rows 100000 -o in.h5
    convert 1 per-product --extents attributes --products spill in.h5 -o run.h5
    prints 99999 hslab cat run.h5:/spill --events 1:1:99999 -f evt --no-header
}

@test "a set reads the same when moved, and a lost companion is named" {
    hslab gen events -o in.h5
    for layout in sqlite per-product per-sequence master 'sharded --writers 3'; do
        read -ra words <<<"$layout"
        mkdir here
        convert 1 "${words[@]}" in.h5 -o here/run.h5
        mv here there
        ln -s there/run.h5 link.h5
        hslab h5layout diff in.h5 link.h5
        lost=$(find there -name 'shard-*' | sort | tail -n 1)
        rm "$lost"
        fails "${lost##*/}: No such file or directory" hslab h5layout verify there/run.h5
        rm -r there link.h5
    done
}

@test "replacing a set removes its old shards, but not a copy's, nor a user's files" {
    hslab gen events -o in.h5
    convert 1 sharded --writers 2 in.h5 -o run.h5
    old=$(echo run.h5.*)
    cp run.h5 copy.h5
    hslab gen table -o copy.h5
    [ -f "$old/shard-1.h5" ]
    fails "is an input" convert 1 flat run.h5 -o "$old/shard-1.h5"
    echo mine >"$old/notes"
    convert 2 sqlite in.h5 -o run.h5
    prints notes ls "$old"
    rm -r "$old"
    convert 2 flat in.h5 -o run.h5
    only_files copy.h5 in.h5 run.h5
}
