#!/usr/bin/env bats
# sort, cat and stats on tables.

load helpers

SNAPSHOT=$DATA/particles/gadget4/snapdir_001/snapshot_001

@test "sorting a Gadget-4 snapshot gives every particle of both files, with all its columns" {
    needs_data
    same_on_ranks sorted.h5 hslab sort "$SNAPSHOT.0.hdf5:/PartType1" --key ParticleIDs
    oracle tables check_snapshot sorted.h5 "$SNAPSHOT"
}

@test "a snapshot is read once however it is named, and a missing file of it is an error" {
    needs_data
    prints 32768 hslab stats "$SNAPSHOT".*.hdf5 --path /PartType1 --count --no-header
    cp "$SNAPSHOT.0.hdf5" .
    fails "snapshot_001.1.hdf5: No such file" hslab cat snapshot_001.0.hdf5:/PartType1
    prints 17385 hslab stats snapshot_001.0.hdf5:/PartType1 --only-named --count --no-header
}

@test "48-bit ids and stale headers read as h5py reads them" {
    needs_data
    hslab cat "$DATA/particles/catalogue_48bit.hdf5:/Subhalo" --only-named -f SubhaloIDMostbound --no-header >ids
    oracle tables check_48_bit ids "$DATA/particles/catalogue_48bit.hdf5"
    prints 33399 hslab stats "$DATA/particles/arepo_cutout.hdf5:/PartType0" --count --no-header
}

@test "sort gives numpy's stable order for keys of every type, however they repeat" {
    oracle tables make_keys keys.h5 150000
    for key in wide crowded unsigned real single tiny constant word 'pair[1]' tiny,word,real; do
        ranks 3 hslab sort keys.h5 --key "$key" -o "by $key.h5"
    done
    same_on_ranks "by crowded,single.h5" hslab sort keys.h5 --key crowded,single
    oracle tables check_sorted keys.h5 11 by*.h5
}

@test "fewer rows than ranks, and none, give right tables with their columns' shapes" {
    for rows in 0 2; do
        oracle tables make_keys keys.h5 "$rows"
        same_on_ranks "by real.h5" hslab sort keys.h5 --key real
        oracle tables check_sorted keys.h5 1 "by real.h5"
    done
}

@test "sort refuses a vector as its key" {
    oracle tables make_keys keys.h5 1000
    fails "name one, as in pair[0]" hslab sort keys.h5 --key pair
}

@test "files of one table are widened without loss, and other differences name the column" {
    oracle tables make_odd_files
    prints 'a\ts\n-1\tx\n1099511627776\tlonger' hslab cat narrow.h5 wide.h5
    prints 'a\n-1\n1.5' hslab cat narrow.h5 real.h5 -f a
    fails "lacks the column 's'" hslab cat narrow.h5 real.h5:/less
    fails "uneven.h5:/b has 3 rows, but /a has 2" hslab cat uneven.h5
    fails "column 'c' has a compound type; leave it out with -f" hslab sort compound.h5 -k a
    prints 'a\n1' hslab cat compound.h5 -f a
    prints 'a\n-1' hslab cat linked.h5
    rm narrow.h5
    fails "narrow.h5: No such file" hslab cat virtual.h5
}

@test "sums are exact, on every instruction set and any ranks" {
    oracle tables make_summands sums.h5
    hslab stats sums.h5 --sum wild,cancelling,subnormal,single,big,negative --min negative --max big --json >first
    oracle tables check_sums sums.h5 first
    for isa in $(instruction_sets); do
        HSLAB_ISA=$isa ranks 3 hslab stats sums.h5 --sum wild,cancelling,subnormal,single,big,negative \
            --min negative --max big --json | cmp first -
    done
}

@test "NaN and infinities pass through aggregates as in numpy" {
    printf 'a,b,c,d\n1,inf,inf,1e308\nnan,2,-inf,1e308\n' >t.csv
    prints 'nan\tinf\tnan\tinf' hslab stats t.csv --sum a,b,c,d --no-header
    prints 'nan\t2\t-inf\tnan\t1e+308' ranks 2 hslab stats t.csv --min a,b,c --max a --mean d --no-header
    prints '{"count":2,"sum_a":null}' hslab stats t.csv --count --sum a --json
    prints 'count\tmin_b\tmean_b\tmax_b\n2\t2\tinf\tinf' hslab stats t.csv -f b
}

@test "cat prints the same on any ranks, and what it prints reads back unchanged" {
    oracle tables make_keys keys.h5 30000
    hslab cat keys.h5 >printed.tsv
    ranks 3 hslab cat keys.h5 | cmp printed.tsv -
    hslab cat printed.tsv | cmp printed.tsv -
    hslab cat keys.h5 --json >printed.json
    oracle tables check_json printed.json keys.h5
}

@test "awkward names and text survive HDF5, TSV and JSON" {
    # shellcheck disable=SC2016 # the backticks are part of a name
    printf '%s\n' 'dm/dt,.,50%2F,"a,b",größe `x`' '1,2,3,"say ""hi""","two' 'lines"' '0,5,6,#7, ' >"t: 1.csv"
    hslab sort "t: 1.csv" --key dm/dt -o t.h5
    hslab cat t.h5 >t.tsv
    hslab cat t.tsv --json | jq -c '[keys_unsorted[], .[]]' >rows
    diff rows - <<'END'
["dm/dt",".","50%2F","a,b","größe `x`",0,5,6,"#7",""]
["dm/dt",".","50%2F","a,b","größe `x`",1,2,3,"say \"hi\"","two\nlines"]
END
    prints '"#7"\n"say ""hi"""' hslab cat t.h5 -f 'a\,b' --no-header
}

@test "generated data is the same on any ranks, and depends on the seed" {
    for kind in array amr table events; do
        same_on_ranks "$kind.h5" hslab gen "$kind"
    done
    [ "$(hslab gen table --seed 2 | hslab stats --sum x)" != "$(hslab stats table.h5 --sum x)" ]
}

@test "missing values, components and slices of events survive being joined and defined" {
    oracle tables make_unusual
    prints 2 hslab stats full.h5 gap.h5 --mean v --no-header
    prints 1 hslab cat vector.h5 --define 'x=Pos[0]' --define 'y=Pos[1]' --define 'z=Pos[2]' --sphere 0,1,2,1 -f id --no-header
    prints '2\t3' hslab cat eight.h5:/p --events 2 --define q=a+1 -f e,q --no-header
    fails "its BoxSize is -1" hslab cat box.hdf5:/PartType1
}

@test "a period along some axes only is saved" {
    printf '%s\n' x,y,z 0.5,0.95,0.5 >p.csv
    hslab save p.csv --box-size 0,1,1 | prints 1 hslab stats --sphere 0.5,0.05,0.5,0.2 --count --no-header
}
