#!/usr/bin/env bats
# Picked rows, quantiles, vectors, the forms of --bins, --each, and rows by number.

load helpers

MOVING7=$DATA/enzo/moving7/DD0010/moving7_0010
SNAPSHOTS=(a.hdf5 b.hdf5 c.0.hdf5 --path /PartType0)

@test "picks, quantiles, vectors and bins are numpy's" {
    oracle groupings check_all 1G 1
}

@test "they are the same with little memory, and on three ranks" {
    needs_long_check
    oracle groupings check_all 32K 1
    oracle groupings check_all 32K 3
    oracle groupings check_all 1G 3
}

@test "stats finds quantiles among more values than it keeps" {
    oracle groupings check_many_values
    ranks 3 hslab stats t.h5 --median x | diff - <(hslab stats t.h5 --median x)
}

@test "quantiles hold for no values, infinities and integers that a double would round" {
    printf 'n,x\n9007199254740993,inf\n9007199254740997,1\n9007199254740995,inf\n1,-1e308\n' >t.csv
    prints '9007199254740994\tinf\t-1e+308' hslab stats t.csv --median n,x --quantile x:0 --no-header
    prints '0\tnan' hslab stats t.csv --where 'n < 0' --count --median x --no-header
    hslab group t.csv --where 'n < 0' --by n --median x | prints 'n\tmedian_x' hslab cat
    hslab group t.csv --where 'n < 0' --pick first | prints 'n\tx' hslab cat
    misused "--quantile needs FIELD:Q, with Q from 0 to 1, not 'x:50'" hslab stats t.csv --quantile x:50
}

@test "listed edges, and those from the data, are exact for large integers and for float32" {
    printf 'n\n9007199254740993\n9007199254740994\n9007199254740997\n' >t.csv
    counts() { hslab group "$@" | hslab cat -f count --no-header | paste -sd ' '; }
    prints '1 2' counts t.csv --by n --bins 0/9007199254740994/inf
    prints '2 1' counts t.csv --by n --bins 2
    printf '\x9a\x99\x99\x3e\x33\x33\x33\x3f' >t.bin # 0.3 and 0.7, of which the second is rounded down
    prints '0 1 1' counts t.bin --dtype f4 --by value --bins 0/0.3/0.7/1
    hslab group t.bin --dtype f4 --define k=2 --by k --bins 1 | prints '2\t1.5\t2.5\t2' hslab cat --no-header
    misused "--bins needs edges that rise" hslab group t.csv --by n --bins 0/2/1
    misused "--by has 1 keys, but --bins -,3 has 2" hslab group t.csv --by n --bins -,3
}

@test "with three binned keys, every row names its own bin of the middle one" {
    printf 'a,b,c\n0,0,0\n' >t.csv
    # Count the rows, and those whose b_low is not the one that their place gives.
    check() {
        hslab cat g.h5 -f b_low --no-header |
            awk -v last="$1" '$1 != int((NR - 1) / last) % 3 { wrong++ } END { print NR, wrong + 0 }'
    }
    hslab group t.csv --by a,b,c --bins 0:100:100,0:3:3,0:1000:1000 -o g.h5
    prints '300000 0' check 1000
    ranks 2 hslab group t.csv --by a,b,c --bins 0:5:5,0:3:3,0:7:7 -o g.h5
    prints '105 0' check 7
}

@test "--pick with no key finds the densest cell, and says where it is" {
    needs_data
    hslab sort "$MOVING7" --key Density:desc -f Density,x,y,z | hslab cat --index 0 >densest
    ranks 3 hslab group "$MOVING7" --pick max:Density | hslab cat -f Density,x,y,z | diff densest -
    misused "--pick needs first, last, min:FIELD or max:FIELD, not 'nearest'" hslab group "$MOVING7" --pick nearest
    misused "--count is not for --pick" hslab group "$MOVING7" --pick first --count
}

@test "--each treats every operand on its own, and without it times are not pooled" {
    oracle groupings make_snapshots
    for n in 1 2 4; do
        prints 'file\ttime\tcount\tsum_Masses\na.hdf5\t1\t4\t10\nb.hdf5\t2\t6\t42\nc.0.hdf5\t3\t5\t27' \
            ranks "$n" hslab stats --each "${SNAPSHOTS[@]}" --count --sum Masses
        ranks "$n" hslab group --each "${SNAPSHOTS[@]}" --define 'big=Masses > 5' --by big --median Masses |
            prints 'a.hdf5\t1\tfalse\t2.5\nb.hdf5\t2\tfalse\t3\nb.hdf5\t2\ttrue\t9\nc.0.hdf5\t3\tfalse\t3\nc.0.hdf5\t3\ttrue\t6' \
                hslab cat --no-header
    done
    hslab chunk "${SNAPSHOTS[@]}" --where 'Masses < 4' | hslab group --each --pick last |
        prints '1\t3\n2\t2\n3\t3' hslab cat -f time,Masses --no-header

    fails "@time is 1 in a.hdf5:/PartType0, but 2 in b.hdf5:/PartType0; give --each" hslab stats "${SNAPSHOTS[@]}"
    fails "give --each" hslab group "${SNAPSHOTS[@]}" --by Masses
    prints 5 hslab stats c.?.hdf5 --path /PartType0 --count --no-header

    # The files of one snapshot count once, however they are named.
    local all=(c.1.hdf5 a.hdf5 ./c.0.hdf5 b.hdf5 --path /PartType0)
    prints 'c.1.hdf5\t3\t5\na.hdf5\t1\t4\nb.hdf5\t2\t6' ranks 2 hslab stats --each "${all[@]}" --count --no-header
    hslab chunk "${all[@]}" | hslab group --each | prints '5\n4\n6' hslab cat -f count --no-header
    hslab group --each "${all[@]}" --only-named | prints '3\n4\n2\n6' hslab cat -f count --no-header
}

@test "--each takes manifests with views, meshes and text, and guards them all" {
    printf 'file,x\nf,1\ng,5\n' | tee a.csv >b.csv
    hslab chunk b.csv --where 'x > 1' -o b.json
    prints '{"file":"a.csv","sum_x":6}\n{"file":"b.json","sum_x":5}\n{"file":"-","sum_x":2}' \
        hslab stats --each a.csv b.json - --sum x --json <<<$'x\n2'
    hslab gen amr -o m.h5
    hslab gen array --shape 4,4 -o n.h5
    hslab group --each m.h5 n.h5 | hslab cat -f count --no-header |
        diff - <(hslab stats m.h5 --count --no-header && echo 16)

    fails "b.csv: is an input" ranks 2 hslab group --each a.csv b.json --by x -o b.csv
    fails "already has a column 'file'; give a --prefix" hslab group --each a.csv b.csv --by file
    fails "; give --each" hslab stats m.h5 m.h5
    fails "a.csv and n.h5 have different columns" hslab stats --each a.csv n.h5
    fails "n.h5: no field 'file'" ranks 2 hslab group --each a.csv n.h5 --by file
}

@test "hash() is fixed, even, and the same for every type" {
    oracle groupings check_hash
    printf 'a,b\nsome long text,1\nb,\n' >narrow.csv
    printf 'a,b\nsome long text,1\nb,\na still longer text than that,2\n' >wide.csv
    hashes() { hslab cat "$1" --index :2 --define 'h=hash(a, b)' --where '0 <= h < 1' -f h; }
    [ "$(hashes narrow.csv | sort -u | wc -l)" = 3 ]
    diff <(hashes narrow.csv) <(hashes wide.csv)
}

@test "--index takes a table's rows as numpy does, and row keeps their numbers" {
    oracle groupings check_index
    hslab chunk t.h5 --where 'row % 3 == 1' | hslab chunk --index 2: |
        prints '7\t7\n13\t13' ranks 3 hslab cat --index :3:2 -f row,place --no-header
    prints 4 hslab cat t.h5 --index :5 --where 'place > 3' -f row --no-header
    hslab sort t.h5 --key row:desc | prints 19999 hslab cat --index 0 -f place --no-header
    printf 'row\n9\n' >own.csv
    prints 10 hslab cat own.csv --define 'next=row + 1' -f next --no-header
    misused "--index takes one item for a table" hslab cat t.h5 --index 0,1
    fails "--index 20000 is outside" hslab cat t.h5 --index 20000
}
