#!/usr/bin/env bats
# Enzo's plain fields are found in their files without HDF5, and any others with it.

# bats file_tags=sanitize

load helpers

@test "Enzo's grids have their values however they are stored, and plain ones need no HDF5" {
    oracle enzo_files make
    CALL_LOG=calls.log LD_PRELOAD=hdf5_calls.so hslab cat out -f Density --no-header >values
    sort -n values | diff <(seq 0 4799) -
    prints 3 grep -cx H5Fopen calls.log # of the four files
    prints -11517600 hslab stats out --sum Dens --no-header

    unset HDF5_USE_FILE_LOCKING
    fails "cpu1: another program has it open for writing" flock cpu1 hslab stats out --sum Density
    truncate -s -1 cpu1
    fails "cpu1: the HDF5 file is truncated" hslab stats out --sum Density
}
