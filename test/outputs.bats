#!/usr/bin/env bats
# What -o may replace, which format it writes, and where work files go.
# shellcheck disable=SC2317 # fails calls each try()

load helpers

@test "no stage replaces a file that an earlier stage read, whatever it is called by then" {
    hslab gen table --rows 20 -o t.h5
    hslab gen amr -o mesh.h5
    hslab chunk t.h5 -o view.json
    ln t.h5 twin.h5
    try() { hslab sort "$1" -k x | hslab chunk -f x | hslab sort -k x | hslab save --force -o "$2"; }
    fails "t.h5: is an input of an earlier stage" try t.h5 t.h5
    fails "twin.h5: is an input of an earlier stage" try view.json twin.h5

    try() { hslab route mesh.h5 --points t.h5 | ranks 2 hslab save -o "$1"; }
    fails "t.h5: is an input of an earlier stage" try t.h5
    try() { hslab chunk view.json | hslab chunk -o view.json; }
    fails "view.json: is an input of an earlier stage" try
    # shellcheck disable=SC2094 # that is the mistake
    fails "view.json: is an input" hslab chunk -o view.json <view.json

    hslab sort t.h5 -k x | hslab save -o mesh.h5
    prints 20 hslab stats mesh.h5 --count --no-header
}

# shellcheck disable=SC2094 # reading and writing one file is the mistake
@test "a file that was read through standard input is not replaced, even under a launcher" {
    printf 'a\n1\n2\n' >t.csv
    hslab chunk t.csv -o view.json
    try() { hslab chunk - <t.csv | hslab save --where 'a > 1' -o t.csv; }
    fails "t.csv: is an input of an earlier stage" try
    try() { hslab chunk <view.json | hslab chunk -o view.json; }
    fails "view.json: is an input of an earlier stage" try
    try() { ranks 2 hslab save - --where 'a > 1' -o t.csv <t.csv; }
    fails "t.csv: is an input" try
    prints 2 hslab stats view.json --count --no-header
}

@test "text from a pipe replaces a file only with --force, since that may be its source" {
    printf 'a\n1\n2\n' >t.csv
    hslab save t.csv -o t.h5
    local refusal='may be the source of the text that was piped in; --force replaces it'
    try() { hslab cat t.csv --where 'a > 1' | hslab save - -o t.csv; }
    fails "t.csv: $refusal" try
    try() { grep -v 1 t.csv | hslab chunk - | hslab sort -k a | hslab save -o t.csv; }
    fails "t.csv: $refusal" try
    try() { hslab cat t.h5 --where 'a > 1' | ranks 2 hslab save - -o t.h5; }
    fails "t.h5: $refusal" try
    try() { grep -v 1 t.csv | hslab join t.h5 --with - --key a -o t.csv; }
    fails "t.csv: $refusal" try
    try() { grep -v 1 t.csv | hslab group - t.h5 --each --by a -o t.csv; }
    fails "t.csv: $refusal" try
    prints 4 hslab stats t.csv t.h5 --count --no-header

    # The source is known, or the pipe is over, or there is nothing to lose.
    hslab save - -o t.h5 <t.csv
    hslab cat t.csv | hslab save - -o new.h5 >new.json
    hslab save new.json -o t.h5
    touch empty.csv
    hslab cat t.csv | hslab save - -o empty.csv

    hslab cat t.csv --where 'a > 1' | hslab save - -o t.csv --force
    prints 'a\n2' cat t.csv
}

@test "each of several saved manifests keeps the inputs of its earlier stages safe" {
    for k in 1 2; do
        hslab gen table --rows 5 --seed $k -o $k.h5
        hslab sort $k.h5 -k x >$k.json
    done
    fails "1.h5: is an input of an earlier stage" hslab save 1.json 2.json -o 1.h5
    try() { hslab chunk 1.json 2.json | hslab save -o 2.h5; }
    fails "2.h5: is an input of an earlier stage" try
    hslab save 1.json 2.json -o both.h5 | prints 10 hslab stats --count --no-header
}

@test "the record of thousands of inputs is short, has them all, and lets an older result go" {
    mkdir parts
    for i in {1..2000}; do printf 'a\n%d\n' "$i" >"parts/$i.csv"; done
    hslab gen table -o older.h5
    touch -d yesterday older.h5
    hslab sort parts/*.csv -k a -o sorted.h5 >printed
    [ "$(wc -c <printed)" -le 20000 ]
    for i in 1 777 2000; do
        run -1 hslab save printed -o "parts/$i.csv"
        [[ $output == *"inputs of an earlier stage"* ]]
    done
    hslab save printed -o older.h5
    only_files older.h5 parts printed sorted.h5
}

@test "an output replaces no file that an input links to, and no shard that is an input" {
    oracle outputs make_links
    fails "linked.h5: is an input" hslab save top.h5:/link --force -o linked.h5
    try() { hslab save top.h5:/virtual | hslab save --force -o mapped.h5; }
    fails "mapped.h5: is an input of an earlier stage" try

    hslab gen events --rows 20 | hslab h5layout convert --to sharded -o set.h5
    fails "set.h5: one of its shards is an input" hslab save set.h5.*/shard-* --path /spill -o set.h5
}

@test "data that hslab did not write is replaced only with --force" {
    oracle outputs make_foreign
    hslab gen table --rows 5 -o t.h5
    head -c 1000 raw.h5 >cut.h5
    cp raw.h5 raw.svg
    for name in raw.h5 block.h5 cut.h5 classic cdf5; do
        fails "$name: holds data that hslab did not write; --force" hslab save t.h5 -o "$name"
    done
    fails "--force" ranks 2 hslab gen sky --nside 2 -o image.fits
    fails "--force" hslab chunk t.h5 -o classic
    fails "--force" hslab plot t.h5 -o raw.svg

    hslab save t.h5 --force -o raw.h5
    hslab save t.h5 -o raw.h5
    hslab gen sky --nside 2 --force -o image.fits
    hslab gen sky --nside 2 -o image.fits
    prints 5 hslab stats raw.h5 --count --no-header
}

@test "an output follows a chain of links to a file that is not there yet" {
    mkdir near far
    ln -s ../far/new.h5 near/second
    ln -s near/second first.h5
    hslab gen table --rows 3 -o first.h5
    [ -L first.h5 ]
    prints 3 hslab stats far/new.h5 --count --no-header
    ln -s circle circle
    fails "circle: Too many levels of symbolic links" hslab gen table -o circle
}

@test "the name after -o decides the format of tables, arrays and spectra" {
    hslab gen table --rows 500 -o t.h5
    hslab sort t.h5 -k x -o sorted.h5
    hslab gen sky --nside 4 -o sky.fits
    hslab xspec sky.fits -o cl.h5
    hslab save t.h5 --where 'x < 0.5' -o half.h5
    for suffix in csv TSV npy Fits; do
        hslab sort t.h5 -k x --memory 10K -o "sorted.$suffix"
        hslab save t.h5 --where 'x < 0.5' -o "half.$suffix"
    done
    ranks 3 hslab sort t.h5 -k x -o ranks.csv | prints 500 hslab stats --count --no-header
    cmp ranks.csv sorted.csv
    oracle outputs check_same_columns id,x,z sorted.{h5,csv,TSV,npy,Fits}
    oracle outputs check_same_columns id,x,z half.{h5,csv,TSV,npy,Fits}

    hslab xspec sky.fits -o cl.csv
    oracle outputs check_same_columns TT,EE cl.{h5,csv}
    hslab gen array --shape 5,6,7 -o a.h5
    hslab save a.h5 --block 4 -o a.npy
    oracle outputs check_same_array a.h5 value a.npy
    run -1 compgen -G 'hslab-scratch-*'
}

@test "a format that cannot hold a result is refused" {
    hslab gen table -o t.h5
    hslab gen amr -o mesh.h5
    fails "cannot write a mesh as .csv" hslab save mesh.h5 -o cells.csv
    fails "cannot write a mesh as .fits" hslab project mesh.h5 -f Density -o image.fits
    fails "this result is blocks; use save --level" ranks 2 hslab save mesh.h5 -f Density -o a.npy
    fails "only HDF5 tells ghost rows" hslab ghost t.h5 --radius 0.1 -o ghosts.csv
    fails "cannot write sky data as .npy" hslab gen sky -o sky.npy
    fails "cannot write this result as .fits" hslab gen events -o events.fits
    fails "cannot write a manifest as .h5" hslab chunk t.h5 -o view.h5
    fails_with 2 "a map is written as FITS" hslab gen sky -o sky.HDF5
    fails_with 2 "pipe them to hslab cat" hslab save t.h5 -o -
}

@test "a name of a format that hslab does not write is refused" {
    for name in t.parquet T.PARQUET t.xlsx t.txt t.json; do
        fails "$name: hslab cannot write data as .${name#*.}" hslab gen table -o "$name"
    done
    fails "leave out .ZST" hslab gen table -o t.csv.ZST
    fails "only hslab plot draws" hslab gen array -o a.png
    mkdir v1.parquet
    hslab gen table -o v1.parquet/table
    fails "cannot write a manifest as .csv" hslab chunk v1.parquet/table -o view.csv
    prints HDF bash -c 'head -c 4 v1.parquet/table | tail -c 3'
}

@test "from a read-only directory, work files go beside the output or to TMPDIR" {
    mkdir data results tmp
    hslab gen table --rows 3000 -o data/t.h5
    hslab gen events -o data/e.h5
    hslab sort data/t.h5 -k x -o expected.h5
    local limited=()
    [ "$(id -u)" != 0 ] || limited=(setpriv --bounding-set=-dac_override --inh-caps=-dac_override)
    cd data
    chmod a-w .
    ! "${limited[@]}" touch probe || skip "directories cannot be made read-only here"

    TMPDIR=absent "${limited[@]}" hslab sort t.h5 -k x --memory 10K -o ../results/spilt.h5
    TMPDIR=../tmp "${limited[@]}" hslab h5layout verify e.h5
    TMPDIR=../tmp "${limited[@]}" hslab sort t.h5 -k x | "${limited[@]}" hslab save -o ../results/piped.h5
    fails "give -o, or set HSLAB_SCRATCH" env TMPDIR=absent "${limited[@]}" hslab sort t.h5 -k x
    chmod u+w .
    oracle outputs check_same_columns id,x ../expected.h5 ../results/{spilt,piped}.h5
    prints '' ls -A ../tmp
    prints 'piped.h5\nspilt.h5' ls -A ../results
}

@test "--quiet does not hide that rows were left out" {
    printf 'x\n0.5\n7\n' >t.csv
    run -0 --separate-stderr hslab group t.csv --by x --bins 0:1:2 -q -o out.h5
    [[ ${stderr?} == "hslab group: 1 row"*"outside the bins" ]]
}

@test "a picture that a limit on file sizes cuts short does not replace the older one" {
    hslab gen table --rows 10 -o t.h5
    hslab plot t.h5 -o p.svg
    fails "" bash -c 'ulimit -f 4 && exec hslab plot t.h5 -o p.svg'
}
