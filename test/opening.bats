#!/usr/bin/env bats
# Opening inputs: many files on many ranks, stamps, and cluster file systems.

load helpers

# on STORAGE COMMAND...: on a file system of one of the sorts in shims/storage.c.
on() {
    STORAGE=$1 LD_PRELOAD="$LD_PRELOAD storage.so" "${@:2}"
}

# opens RANKS PATTERN ARGUMENT...: how often hslab opens or stats matching files. It prints to out.
opens() {
    rm -f opened
    OPENED=opened LD_PRELOAD="$LD_PRELOAD storage.so" ranks "$1" hslab "${@:3}" >out </dev/null
    grep -c "$2" opened
}

# shares_files PATTERN ARGUMENT...: six ranks open the files at most twice as often as one.
shares_files() {
    local alone together
    alone=$(opens 1 "$@")
    together=$(opens 6 "$@")
    echo "$alone opens alone, and $together on 6 ranks"
    [ "$together" -le $((2 * alone)) ]
}

@test "the ranks share out operands, the files of a manifest and those of a snapshot" {
    needs_plain_build
    oracle many_files make_tables 30
    hslab chunk text*.csv -o all.json >/dev/null
    shares_files 'table[0-9]' stats table*.h5 --path /t --sum id --no-header
    prints 44850 cat out
    shares_files 'text[0-9]' stats all.json --sum id --no-header
    prints 44850 cat out
    shares_files 'snap\.' stats snap.7.hdf5:/PartType1 --sum id --no-header
    prints 44850 cat out
}

@test "the ranks share out the files of a merge, and of a product" {
    needs_plain_build
    oracle many_files make_subruns 30
    shares_files 'subrun[0-9]' h5layout convert --to flat subrun*.h5 -o flat.h5
    oracle layouts check_layouts flat run,subrun,evt subrun*.h5
    mv flat.h5 together.h5
    hslab h5layout convert --to flat subrun*.h5 -o flat.h5 >/dev/null
    cmp flat.h5 together.h5

    shares_files 'subrun[0-9]' stats subrun*.h5 --path /hits --events 1:3-1:20 --sum charge --no-header
    prints 4140 cat out
}

@test "a rank opens only the shards whose rows it reads" {
    needs_plain_build
    oracle many_files make_subruns 30
    hslab h5layout convert --to sharded --writers 30 subrun*.h5 -o set.h5 >/dev/null
    shares_files 'shard-[0-9]' stats set.h5:/hits --sum charge --no-header
    hslab stats subrun*.h5 --path /hits --events 1 --sum charge --no-header | diff - out
}

@test "one rank reads the index of a mesh" {
    needs_plain_build
    oracle meshes make_enzo run 2
    [ "$(opens 3 'out.hierarchy' stats run/out --sum Density)" = "$(opens 1 'out.hierarchy' stats run/out --sum Density)" ]
    ranks 3 hslab stats run/out --sum Density | cmp - out
}

@test "more files than stay mapped give all their rows" {
    oracle many_files make_tables 700
    oracle many_files make_subruns 700
    ulimit -n 256
    prints 24496500 hslab stats snap.0.hdf5:/PartType1 --sum id --no-header
    hslab cat text*.csv --no-header | diff - <(seq 0 6999)
    hslab sort table*.h5 --path /t -k x:desc | hslab cat -f id --no-header | diff - <(seq 6999 -1 0)

    hslab h5layout convert --to sqlite subrun*.h5 -o merged.h5 >/dev/null
    prints '14000\t4893000' hslab stats merged.h5:/hits --count --sum charge --no-header
    hslab h5layout diff merged.h5 subrun*.h5
}

@test "a snapshot can have more files than a process can map" {
    needs_long_check
    oracle many_files make_linked_snapshot 100000
    prints 100000 hslab stats snap.0.hdf5:/PartType1 --sum Masses --no-header
}

@test "tables in different formats are read together, in either order" {
    oracle many_files make_tables 2
    prints '20\t190' hslab stats text0000.csv table0001.h5:/t --count --sum id --no-header
    prints '20\t190' hslab stats table0001.h5:/t text0000.csv --count --sum id --no-header
    fails "whose format is columns, not snapshot" hslab cat table0001.h5:/t snap.1.hdf5:/PartType1
}

@test "a manifest notices a new file of the same size, where times are whole seconds" {
    needs_plain_build
    printf 'a\n1\n' >t.csv
    touch -d @1000000000 t.csv
    on seconds hslab chunk t.csv >renamed.json
    printf 'a\n2\n' >other.csv
    touch -r t.csv other.csv
    mv other.csv t.csv
    fails "t.csv: changed since the manifest was written" on seconds hslab cat renamed.json

    printf 'a\n3\n' >t.csv
    on seconds hslab chunk t.csv >rewritten.json
    printf 'a\n4\n' >t.csv
    fails "t.csv: changed since the manifest was written" on seconds hslab cat rewritten.json
}

@test "what NFS remembers of a name is not believed, and no mapping has to be shared" {
    needs_plain_build
    printf 'a\n1\n' >new.csv
    hslab chunk new.csv >before.json
    ln new.csv new.csv.cached
    rm new.csv
    printf 'a\n1\n20\n' >new.csv
    hslab chunk new.csv >after.json

    fails "changed since" on stale hslab cat before.json
    for storage in stale forgetful private; do
        UCX_MEM_EVENTS=no UCX_MEM_MMAP_HOOK_MODE=none \
            prints 21 on "$storage" hslab stats after.json --sum a --no-header
    done
}

@test "a stamp of format version 1, which has no inode, is still checked" {
    printf 'a\n5\n' >t.csv
    touch -d @1000000000.25 t.csv
    echo '{"hslab":1,"kind":"table","format":"text","history":[],
        "sources":[{"file":"t.csv","stamp":"4@1000000000.250000000"}]}' >old.json
    prints 5 hslab cat old.json --no-header
    touch t.csv
    fails "changed since" hslab cat old.json
}

@test "a file that a link leads to is an input, whichever reader follows the link" {
    oracle many_files make_subruns 2
    oracle many_files make_links
    hslab chunk top.h5:/hits >hits.json
    prints 1 hslab stats hits.json --events 1:0:7 --count --no-header
    fails "subrun0001.h5: is an input" hslab h5layout convert --to flat top.h5 -o subrun0001.h5 --force
    touch subrun0000.h5
    fails "one of its files has changed" hslab cat hits.json
}

@test "ranks that find different files under one name refuse them" {
    mkdir left right
    (echo a && seq 1000 1999) >left/t.csv
    (echo a && seq 2000 2999) >right/t.csv
    job=(hslab stats t.csv --sum a)
    fails "not the same on every rank" \
        ranks 2 -wdir "$PWD/left" "${job[@]}" : -n 1 -wdir "$PWD/right" "${job[@]}"
}

@test "ranks refuse a mask, a beam, a theory or a list that is not the same for them all" {
    hslab gen sky --nside 4 -o sky.fits
    hslab xspec sky.fits sky.fits -o cl.h5
    for rows in 20 21; do
        mkdir $rows
        printf '1\n%.0s' $(seq $rows) >$rows/ones.txt
        printf 'map,beam\n../sky.fits,%s\n' $((rows == 20 ? 5 : 50)) >$rows/list.csv
        hslab gen sky --nside $((4 << (rows - 20))) -o $rows/mask.fits
    done
    apart() { ranks 2 -wdir "$PWD/20" hslab "$@" -o ../out : -n 1 -wdir "$PWD/21" hslab "$@" -o ../out; }
    local differs=": changed while it was being read, or is not the same on every rank"
    fails "mask.fits$differs" apart alm ../sky.fits --mask mask.fits
    fails "ones.txt$differs" apart gen sky --nside 4 --spectrum ones.txt
    fails "ones.txt$differs" apart bandpower ../cl.h5 --bin-width 2 --beam ones.txt
    fails "list.csv$differs" apart xspec --list list.csv
}

# cat_while OPERAND COMMAND...: run a command once hslab cat has started to print.
cat_while() {
    hslab cat "$1" --no-header | {
        read -r _
        "${@:2}"
        cat >/dev/null
    }
}

@test "an input that changes while it is read is an error" {
    oracle many_files make_old_and_new
    run -1 cat_while old.h5:/t mv new.h5 old.h5
    [[ $output == *"old.h5"*"changed while it was being read"* ]]
    run -1 cat_while old.npy dd if=new.npy of=old.npy conv=notrunc status=none
    [[ $output == *"old.npy: changed while it was being read"* ]]
}

@test "the operand - is text on standard input, and leaves no file behind" {
    text() { printf 'a,b\n1,2\n3,4\n'; }
    text | prints 6 hslab stats - --sum b --no-header
    text | prints 6 ranks 2 hslab stats - --sum b --no-header
    text | hslab chunk - --where 'a > 1' | prints '3\t4' hslab cat --no-header
    only_files

    text >t.csv
    text | prints 12 hslab stats t.csv - --sum b --no-header
    fails "standard input is empty" hslab cat - </dev/null
    printf 'a,b\n1,2\n3\n4,5\n' | fails "standard input: line 3" hslab cat -
    misused "only once" hslab cat - - <t.csv
    hslab chunk t.csv >t.json
    misused "is a manifest" hslab cat - <t.json
}

@test "a later --events narrows an earlier one" {
    oracle many_files make_subruns 6
    charge=(--count --sum charge --no-header)
    for layout in flat sqlite master; do
        hslab h5layout convert --to "$layout" subrun*.h5 -o set.h5 >/dev/null
        hslab chunk set.h5:/hits --events 1:1-1:3 >wide.json
        prints '40\t100' hslab stats --events 1:2-1:5 "${charge[@]}" <wide.json
        prints '0\t0' hslab stats --events 1:5 "${charge[@]}" <wide.json
        prints '1\t2' hslab stats set.h5:/hits --events 1:2:7 --events 1 "${charge[@]}"
    done
    hslab h5layout convert --to flat subrun*.h5 --events 1:1-1:3 --events 1:3-1:5 -o skim.h5
    prints '20\t60' hslab stats skim.h5:/hits "${charge[@]}"
}

@test "bools, enumerations, float16 and missing values pass through every layout" {
    oracle many_files make_meanings
    for layout in tree sqlite per-product per-sequence shared master sharded flat; do
        hslab h5layout convert --to "$layout" meanings.h5 -o set.h5 >/dev/null
        prints 'nan\n7\n4611686018427387905' hslab cat set.h5:/hits -f track --no-header
        hslab h5layout diff set.h5 meanings.h5
        hslab save set.h5:/hits -o "$layout.h5" >/dev/null
    done
    hslab h5layout convert --to master --compress 1 meanings.h5 -o set.h5 >/dev/null
    hslab save set.h5:/hits -o compressed.h5 >/dev/null
    oracle many_files check_meanings tree.h5 sqlite.h5 per-product.h5 per-sequence.h5 shared.h5 \
        master.h5 sharded.h5 flat.h5 compressed.h5
}

@test "a product's packed values are unpacked, and files that pack differently are not merged" {
    oracle many_files make_packed
    prints '1\nnan\n4\nnan' hslab cat half.h5 twice.h5 --path /hits --events 1 -f charge --no-header
    hslab h5layout convert --to tree half.h5 wider.h5 -o set.h5 >/dev/null
    prints '1\nnan\n1\nnan' hslab cat set.h5:/hits -f charge --no-header
    fails "twice.h5:/hits: 'charge' has another scale_factor than in half.h5:/hits" \
        hslab h5layout convert --to flat half.h5 twice.h5 -o mixed.h5
}
