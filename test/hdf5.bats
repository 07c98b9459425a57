#!/usr/bin/env bats
# The stored values of HDF5 datasets, however they are stored.

load helpers

READERS=(columns records mesh events)

# sums TOTAL OPERAND...: the values called a have this sum.
sums() {
    prints "$1" hslab stats "${@:2}" --sum a --no-header
}

# calls NAME COMMAND...: how often the command calls inflate, H5Dread or H5Fopen.
calls() {
    : >calls.log
    CALL_LOG=calls.log LD_PRELOAD=hdf5_calls.so "${@:2}" >/dev/null || return
    grep -cx "$1" calls.log || true
}

@test "tables, records, meshes and events have the values that h5py reads" {
    for reader in "${READERS[@]}"; do oracle stored_values check "$reader" 0 8; done
}

@test "they have those values in a thousand more files" {
    needs_long_check
    for reader in "${READERS[@]}"; do oracle stored_values check "$reader" 8 250; done
}

@test "bools, enumerations and float16 keep their types, and arrays add axes" {
    oracle hdf5_files make_logical
    for name in t pytables bits; do hslab save "logical.h5:/$name" -o "$name.h5"; done
    oracle hdf5_files check_logical
    prints 14 hslab stats logical.h5:/arrays --index :,1,1 --sum arrays --no-header
}

@test "HDF5's own filters are read, another is refused by name, and damage is reported" {
    oracle hdf5_files make_filtered
    prints '98000\t98000' hslab stats filters.h5:/t --sum offset,szip --no-header
    fails "/t/other: hslab cannot decode its filter, bitshuffle (32008)" hslab stats filters.h5:/t
    fails "filters.h5:/summed: data error detected by Fletcher32" hslab stats filters.h5:/summed
    fails "filters.h5:/lzf: a chunk is damaged" hslab stats filters.h5:/lzf
}

@test "PyTables' Blosc is read" {
    needs_data
    prints '4545\t67426\t4657727' hslab stats "$DATA/events/km3net_blosc.h5:/hits" --count \
        --sum channel_id,dom_id --no-header
}

@test "a chunk is decoded about once" {
    oracle hdf5_files make_large_chunks
    [ "$(calls inflate hslab stats chunks.h5:/big)" = 2 ]
    [ "$(calls inflate hslab stats chunks.h5:/wide)" = 20 ]
    [ "$(calls inflate hslab stats chunks.h5:/records)" = 4 ]
    [ "$(calls inflate hslab stats chunks.h5:/one --block 32)" = 1 ]
    [ "$(calls inflate hslab stats chunks.h5:/cubes --block 20)" -le 128 ]
    [ "$(calls inflate hslab ghost chunks.h5:/cubes --memory 2M -o ghosts.h5)" -le 128 ]
    [ "$(calls inflate hslab save chunks.h5:/wide --memory 16M -o wide.h5)" -le 40 ]
    [ "$(calls H5Dread hslab stats chunks.h5:/big)" = 0 ]
}

@test "a compressed mesh that outgrows the memory is not decoded again for each batch of points" {
    oracle hdf5_files make_large_mesh
    hslab gen table --rows 200000 -o points.h5
    local job=(hslab route mesh.h5:/a --domain '0:1,0:1,0:1' --points points.h5 --sample linear)
    [ "$(calls inflate "${job[@]}" -o roomy.h5)" = 48 ]
    [ "$(calls inflate "${job[@]}" --memory 4M -o tight.h5)" -le $((3 * 48)) ]
    h5diff roomy.h5 tight.h5 /a
    only_files mesh.h5 points.h5 roomy.h5 tight.h5 calls.log
}

@test "strings of variable length are read only if they are used" {
    oracle hdf5_files make_strings
    for table in strings.h5:/t strings.h5:/r; do
        [ "$(calls H5Dread hslab info "$table")" = 0 ]
        [ "$(calls H5Dread hslab chunk "$table")" = 0 ]
    done
    [ "$(calls H5Dread hslab stats strings.h5:/t)" = 0 ]
    [ "$(calls H5Dread hslab sort strings.h5:/t -f id -k id -o ids.h5)" = 0 ]

    # One rank measures them, and then each reads its row.
    [ "$(calls H5Dread ranks 3 hslab save strings.h5:/t -o all.h5)" = 4 ]
    prints 'id\tname\n0\ta\n1\tlongest\n2\tb' hslab cat all.h5
    hslab sort strings.h5:/t -f id -kname | prints 'id\n0\n2\n1' hslab cat
    hslab chunk strings.h5:/t -f name | prints 'name\na\nlongest\nb' hslab cat
    hslab group strings.h5:/t --voxel 9 --position id,id,id | hslab cat -f name | grep -x a
    hslab group strings.h5:/r --by name --sum id | prints 'muon\t1' hslab cat --no-header
}

@test "a missing source is refused at any depth, as are circles and sources that are too short" {
    oracle hdf5_files make_chain
    sums 30 top.h5
    sums 60 series.h5
    fails "external links lead in a circle" hslab stats loop.h5
    fails "virtual datasets nest more than 16 deep, or in a circle" hslab stats circle.h5
    fails "s0.h5:a does not have the shape that is expected of it" hslab stats short.h5
    fails "it links to absent.h5: No such file" hslab h5layout convert events.h5 --to flat -o o.h5

    rm s1.h5
    fails "top.h5:/a: source of the virtual dataset: link.h5:a: it links to s1.h5: No such" \
        hslab stats top.h5
    fails "source of the virtual dataset: s1.h5: No such file" hslab stats series.h5
    rm s0.h5
    fails "source of the virtual dataset: s0.h5: No such file" hslab stats growing.h5
}

@test "every file that a link or a virtual dataset reaches is an input" {
    oracle hdf5_files make_chain
    for name in middle.h5 link.h5 s0.h5 s1.h5; do
        run ! hslab save top.h5 --force -o "$name"
        [[ $output == *"$name"*input* ]]
    done
    run ! hslab save raw.h5 --force -o values.raw
    [[ $output == *values.raw*input* ]]

    hslab chunk top.h5 -o saved.json
    sums 30 saved.json
    cp s2.h5 new.h5
    mv new.h5 s1.h5
    fails "has changed since the manifest was written" hslab stats saved.json
}

@test "links and sources are found where HDF5 finds them" {
    oracle hdf5_files make_scattered
    for kind in virtual link; do
        for name in "run/$kind"-{beside,moved,from-here}.h5 "$kind-symlink.h5"; do
            h5dump -y -w0 -d /a "$name" | grep '1, 1, 1, 1, 1, 1, 1, 1, 1, 1'
            sums 10 "$name"
        done
        fails "far.h5: No such file" hslab stats "run/$kind-prefixed.h5"
    done
    HDF5_EXT_PREFIX=nowhere:elsewhere sums 10 run/link-prefixed.h5
    # shellcheck disable=SC2016 # HDF5 expands this
    HDF5_VDS_PREFIX='${ORIGIN}/../elsewhere' sums 10 run/virtual-prefixed.h5
}

@test "links and sources are read without locks, but not while they are being written" {
    oracle hdf5_files make_chain
    unset HDF5_USE_FILE_LOCKING
    sums 70 top.h5 growing.h5 s0.h5 s1.h5
    NO_LOCKS=1 LD_PRELOAD=hdf5_calls.so sums 40 top.h5 growing.h5
    for name in s1.h5 link.h5 top.h5; do
        fails "s1.h5: another program has it open for writing" flock s1.h5 hslab stats "$name"
    done
    HDF5_USE_FILE_LOCKING=FALSE prints 30 flock s1.h5 hslab stats top.h5 --sum a --no-header
}

@test "a virtual dataset may have more sources than files can be open" {
    oracle hdf5_files make_many_sources 300
    (ulimit -Sn 40 && sums 3000 many.h5)
    prints 3000 ranks 3 hslab stats many.h5:/a --block 70 --sum a --no-header
}

@test "the columns of a table share the sources that they have in common" {
    oracle hdf5_files make_wide_virtual 200
    prints '200\t200' hslab stats wide.h5 --sum a,f --no-header
    [ "$(calls H5Fopen hslab info wide.h5)" -le 450 ]
    run ! hslab save wide.h5 -f a --force -o far.h5
    [[ $output == *far.h5*input* ]]
}
