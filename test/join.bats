#!/usr/bin/env bats
# hslab join, and the analyses that it makes possible.

load helpers

NOVA=("$DATA"/events/nova/sample_*.h5)
SLICE=run,subrun,evt,subevt

# bats test_tags=sanitize
@test "keys match by value, whatever their types, and missing ones match nothing" {
    oracle joins check_types
}

# bats test_tags=sanitize
@test "one key may have half the rows of either table, in memory or not" {
    oracle joins check_skew 3000 1G 1
    oracle joins check_skew 20000 64K 1
}

@test "joins are the same on several ranks and threads" {
    oracle joins check_skew 3000 1G 3
    OMP_NUM_THREADS=5 oracle joins check_skew 70000 16M 1
}

@test "joins are the same on several ranks that spill" {
    needs_long_check
    oracle joins check_skew 20000 64K 3
}

@test "a join has the same bytes on any number of ranks" {
    hslab gen table --rows 300000 | hslab save --define 'k=id % 200000' -f k,x -o a.h5
    hslab gen table --rows 300000 --seed 2 | hslab save --define 'k=id % 200000' -f k,y -o b.h5
    same_on_ranks out.h5 hslab join a.h5 --with b.h5 --key k --how left
}

# bats test_tags=sanitize
@test "different keys with the same hash do not match" {
    oracle joins check_equal_hashes
}

# bats test_tags=sanitize
@test "unmatched rows get missing values, or those of --fill" {
    oracle joins make_typed
    left() { hslab join a.h5 -f k --with b.h5 --key k --how left "$@"; }
    left | prints '1\tnan\tnan\tnan\tnan\t\n2\t255\t0.5\ttrue\tstar\tab' hslab cat --no-header
    left | prints '255\t0.5' hslab stats --mean n,f --no-header
    left --fill n=-1,f=2.5,flag=false,type=dark,tag=longer |
        prints '1\t-1\t2.5\tfalse\tdark\tlonger\n2\t255\t0.5\ttrue\tstar\tab' hslab cat --no-header
    left --with-fields n,f --fill 0.25 | prints '1\t0.25\t0.25\n2\t255\t0.5' hslab cat --no-header
    left --with-fields n --fill 0 | hslab info | grep -E '^ +n +uint8$'
    misused "the column 'n' cannot hold 'none'" left --fill none
    fails "no added column 'm'" left --fill m=1
}

# bats test_tags=sanitize
@test "a vector is a key for each of its components" {
    oracle joins make_vectors
    hslab join a.h5 --with b.h5 --key id | prints '1\t2\t5\t10\n1\t2\t7\t10' hslab cat --no-header
    hslab group a.h5 --by id --sum x -o sums.h5
    prints '1\t2\t12\n1\t3\t6' hslab cat sums.h5 --no-header
    hslab join a.h5 --with sums.h5 --key id | prints '12\n6\n12' hslab cat -f sum_x --no-header
    hslab group a.h5 --by id --pick last | prints '1\t2\t7\n1\t3\t6' hslab cat --no-header
    prints 3 hslab stats a.h5 --where 'hash(id, x) == hash(id[0], id[1], x)' --count --no-header
    fails "'id' has 2 components in a.h5, but 'y' has 1 in b.h5" hslab join a.h5 --with b.h5 --key id=y
}

# bats test_tags=sanitize
@test "an empty cell in a column of text is a missing key" {
    printf 'k,x\na,1\n,2\n' >a.csv
    hslab join a.csv --with a.csv --key k --how anti | prints 2 hslab cat -f x --no-header
}

# bats test_tags=sanitize
@test "enumerations match by their names" {
    oracle joins make_typed
    hslab join a.h5 --with b.h5 --key kind=type --how semi | prints '2\tstar' hslab cat --no-header
    printf 'kind,w\ngas,7\ndust,8\n' >w.csv
    hslab join a.h5 --with w.csv --key kind | prints '1\tgas\t7' hslab cat --no-header
}

# bats test_tags=sanitize
@test "the other table may be a saved manifest, on standard input, empty, or joined by row" {
    printf 'k,x\n2,a\n0,b\n2,c\n' >a.csv
    printf 'k,y\n2,10\n0,20\n2,30\n' >b.csv
    hslab chunk b.csv --where 'y > 10' --define 'z=y + 1' -f z -o b.json
    hslab join a.csv --with b.json --key k | prints 'k\tx\tz\n2\ta\t31\n0\tb\t21\n2\tc\t31' hslab cat
    hslab join a.csv --with - --key k=row --with-fields y <b.csv | prints '30\n10\n30' hslab cat -f y --no-header
    hslab sort b.csv -k y:desc | hslab join a.csv --with - --key k=row --with-fields y |
        prints '10\n30\n10' hslab cat -f y --no-header
    printf 'x,w\n' >none.csv
    hslab join a.csv --with none.csv --key x | prints 'k\tx\tw' hslab cat
    hslab join a.csv --with none.csv --key x --how left --fill 1 | prints 3 hslab stats --sum w --no-header
    hslab join none.csv --with a.csv --key x --how left | prints 'x\tw\tk' hslab cat
    only_files a.csv b.csv b.json none.csv
}

# bats test_tags=sanitize
@test "a join that cannot be right is refused" {
    printf 'k,x\n1,a\n' | tee a.csv >b.csv
    fails "already has a column 'x'; give a --prefix" hslab join a.csv --with b.csv --key k
    fails "'k' holds numbers in a.csv, but 'x' holds text in b.csv" hslab join a.csv --with b.csv --key k=x
    fails "b.csv: no field 'j'" hslab join a.csv --with b.csv --key k=j
    misused "--fill needs --how left" hslab join a.csv --with b.csv --key k --fill 0
    misused "--prefix is not for a semi or anti join" hslab join a.csv --with b.csv --key k --how anti --prefix p
    fails "b.csv: is an input" hslab join a.csv --with b.csv --key k,x -o b.csv
}

# The answers are from h5py and polars.
# bats test_tags=sanitize
@test "cuts on one NOvA table select the rows of another" {
    needs_data
    hslab chunk "${NOVA[@]}" --path /rec.me.trkkalman -o tracks.json
    hslab chunk "${NOVA[@]}" --path /rec.training.cvnmaps -o slices.json
    hslab chunk slices.json --where 'hitfracx > 200' -o passing.json
    count() { hslab join "$1" --with "$2" --key "$SLICE" --how "$3" | hslab stats --count --no-header; }

    hslab join tracks.json --with passing.json --key "$SLICE" --how semi |
        prints '1931\t1145465.6594543457' hslab stats --count --sum meanpos.z --no-header
    prints 3242 count tracks.json slices.json inner
    prints 78 count tracks.json slices.json anti
    prints 24931 count slices.json tracks.json anti

    hslab group tracks.json --by run,subrun,evt -o counts.h5
    hslab join "${NOVA[@]}" --path /spill --with counts.h5 --key run,subrun,evt --how left --fill 0 |
        hslab save --define tracks=count | hslab group --by tracks |
        prints '0\t7116\n1\t2149\n2\t475\n3\t60\n4\t9\n5\t1' hslab cat --no-header

    hslab group tracks.json --by "$SLICE" --pick max:meanpos.z |
        prints '3274\t2291984.619205475' hslab stats --count --sum meanpos.z --no-header
}

@test "the manual's eight ADL queries give numpy's answers" {
    sed -n '/^\.Bd/,/^\.Ed/{/^\.[BE]d/d; s/\\e/\\/g; p}' "$ROOT/man/hslab-queries.7" >queries.sh
    timeout 120 bash -eu -o pipefail queries.sh </dev/null >/dev/null
    oracle queries check
}
