#!/usr/bin/env bats
# Files of every kind and layout as each format version wrote them. Never make them again: add the
# next version's beside them. Each records its command, which hslab info prints.

load helpers

@test "tables, meshes and spectra of format 1 open whole" {
    cd "$ROOT/test/fixtures/1"
    for name in table array selected deposit power spectra bandpowers; do
        hslab cat $name.h5 | cmp - $name.tsv
    done
    hslab cat --ghosts blocks.h5 | cmp - blocks.tsv
    hslab cat --ghosts near.h5 | cmp - near.tsv
}

@test "coefficients, deposits and spectra of format 1 still serve the next tool" {
    cp "$ROOT"/test/fixtures/1/{alm,deposit,power,spectra,bandpowers}.h5 .
    hslab xspec alm.h5 -o new.h5
    h5diff -d 1e-12 new.h5 spectra.h5 /TT
    hslab bandpower spectra.h5 --bin-width 2 -o new.h5
    h5diff -d 1e-12 new.h5 bandpowers.h5 /EE
    hslab xspec deposit.h5 -o new.h5
    h5diff -p 1e-12 new.h5 power.h5 /P
}

@test "event sets of format 1 open whole, in every layout" {
    local sets=$ROOT/test/fixtures/1
    for name in tree sqlite per-product attributes per-sequence shared master sharded flat; do
        prints '4 events agree with their index' hslab h5layout verify "$sets/$name.h5"
        hslab h5layout diff "$sets/$name.h5" "$sets/events.h5"
    done
}

@test "a file of a newer format is refused by name" {
    for name in table blocks alm spectra flat; do
        cp "$ROOT/test/fixtures/1/$name.h5" .
        oracle claims set_version $name.h5 2
        fails "$name.h5: format version 2 is newer" hslab info $name.h5
    done
}
