#!/usr/bin/env bats
# info on any HDF5 file, and what it shows of a schema.

load helpers

@test "info lists any HDF5 file, and each operand that it names opens" {
    oracle contents make
    ranks 2 hslab info odd.h5 | tr -s ' ' >listing
    diff - <(sed -n '/^contents/,$p' listing | cut -c 1-40) <<LISTING
contents:
 odd.h5:/empty group
 odd.h5:/flags array, bool[3]
 odd.h5:/hits table, 4 rows
 odd.h5:/hits/energy column, float16[4]
 odd.h5:/hits/id column, int64[4]
 odd.h5:/image array, float32[5][6]
 odd.h5:/lost unreadable: odd.h5:/lost: 
 odd.h5:/records table, 2 rows
 odd.h5:/version scalar, int64
LISTING
    awk '$2 == "table," || $2 == "array," { print $1 }' listing | while read -r operand; do
        hslab stats "$operand" --count </dev/null
    done
    fails "no object" hslab info odd.h5:/absent
}

@test "info shows units, roles, missing values, the box, the time and the constants" {
    oracle contents make
    hslab info odd.h5:/hits | tr -s ' ' >summary
    grep -qx ' energy float16, in MeV' summary
    grep -qx ' id int64, may be missing' summary

    for operand in snap.hdf5 snap.hdf5:/PartType1; do
        hslab info $operand | prints 'periodic box: 0:25,0:25,0:25\ntime: 0.5\nredshift: 1' grep -E '^(time|redshift|periodic box):'
    done
    hslab info snap.hdf5:/PartType1 | grep -E '^ +Coordinates +float64\[3\], position'
    hslab info snap.hdf5:/PartType1 --constants | grep -xP '@Omega0\t0.3'
}

@test "info shows what was inferred, and the option that overrides it" {
    printf 'a;b\n1;2\n' >t.csv
    hslab info t.csv | sed -n '/^inferred/,/^columns/p' | grep 'separator: .* (--separator)'
}

@test "plot labels its axes with the units" {
    oracle contents make
    hslab plot odd.h5:/hits -x id -o curve.svg
    grep -qF 'energy [MeV]' curve.svg
    hslab plot odd.h5:/image -o image.svg
    grep -qF 'image [K]' image.svg
}
