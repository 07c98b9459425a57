#!/usr/bin/env bats
# Files of every kind and layout as each format version wrote them. Never make them again: add the
# next version's beside them. Each records its command, which hslab info prints.

load helpers

@test "tables, meshes and spectra of every format version open whole" {
    for version in "$ROOT"/test/fixtures/*; do
        cd "$version"
        for name in table array selected deposit power; do
            hslab cat $name.h5 | cmp - $name.tsv
        done
        for name in spectra bandpowers; do # their rows now end with the names of two sets
            hslab cat $name.h5 | sed -E 's/(\t[^\t]*){2}$//' | cmp - $name.tsv
        done
        hslab cat --ghosts blocks.h5 | cmp - blocks.tsv
        hslab cat --ghosts near.h5 | cmp - near.tsv
    done
}

@test "a table of format 2 has its meanings, constants and box" {
    cd "$ROOT/test/fixtures/2"
    hslab cat meanings.h5 -f flag,kind,parent,count,many,metals/iron --where 'serial % 2 == 1' --json |
        diff - <(
            echo '{"flag":false,"kind":"star","parent":null,"count":1,"many":false,"metals/iron":0.015625}'
            echo '{"flag":true,"kind":"gas","parent":1152921504606846980,"count":null,"many":null,"metals/iron":0.046875}'
        )
    prints '2e+33\t2.5' hslab stats meanings.h5 --define 'm=cgs(load)' --define t=@time --max m,t --no-header
    hslab info meanings.h5 >"$BATS_TEST_TMPDIR/shown"
    grep 'box: -1:3,0:4,0:4' "$BATS_TEST_TMPDIR/shown"
    grep 'where.*position, in kpc' "$BATS_TEST_TMPDIR/shown"
}

@test "coefficients, deposits and spectra of every format version still serve the next tool" {
    for version in "$ROOT"/test/fixtures/*; do
        cp "$version"/{alm,deposit,power,spectra,bandpowers}.h5 .
        hslab xspec alm.h5 -o new.h5
        h5diff -d 1e-12 new.h5 spectra.h5 /TT
        hslab bandpower spectra.h5 --bin-width 2 -o new.h5
        h5diff -d 1e-12 new.h5 bandpowers.h5 /EE
        hslab xspec deposit.h5 -o new.h5
        h5diff -p 1e-12 new.h5 power.h5 /P
    done
}

@test "event sets of every format version open whole, in every layout" {
    for sets in "$ROOT"/test/fixtures/*; do
        for name in tree sqlite per-product attributes per-sequence shared master sharded flat; do
            prints '4 events agree with their index' hslab h5layout verify "$sets/$name.h5"
            hslab h5layout diff "$sets/$name.h5" "$sets/events.h5"
        done
    done
}

@test "a file of a newer format is refused by name" {
    for name in table blocks alm spectra flat; do
        cp "$ROOT/test/fixtures/1/$name.h5" .
        oracle claims set_version $name.h5 3
        fails "$name.h5: format version 3 is newer" hslab info $name.h5
    done
}
