#!/usr/bin/env bats
# The pipe contract: manifests, scratch files and atomic output.

load helpers

scratch_count() {
    find "${1:-.}" -name 'hslab-scratch-*' | wc -l
}

@test "a pipeline leaves nothing but what -o named" {
    hslab gen amr | hslab chunk -f Density | ranks 2 hslab ghost | ranks 3 hslab sort -k Density -o out.h5
    hslab gen sky --nside 4 | hslab alm | hslab xspec | hslab cat >/dev/null
    hslab gen events | hslab h5layout convert --to sharded --writers 2 | hslab cat --path /spill >/dev/null
    only_files out.h5
}

@test "scratch files go under HSLAB_SCRATCH, and --keep and redirection spare them" {
    mkdir elsewhere
    HSLAB_SCRATCH=elsewhere hslab gen table --rows 4 | tee saved.json | hslab info --keep
    prints 4 hslab stats --count --no-header <saved.json
    prints 4 hslab stats --count --no-header saved.json
    hslab chunk saved.json | hslab info
    hslab chunk --keep < <(cat saved.json) | hslab info
    [ "$(scratch_count elsewhere)" = 1 ]
    hslab info < <(cat saved.json)
    [ "$(scratch_count)" = 0 ]
}

@test "a saved manifest serves again, through a launcher or a pipe" {
    hslab gen table --rows 4 >direct.json
    hslab gen table --rows 5 | cat >copied.json
    prints 4 hslab stats --count --no-header < <(cat direct.json)
    prints 5 ranks 2 hslab stats --count --no-header <copied.json
    prints 9 hslab stats direct.json copied.json --count --no-header
}

@test "the reader that comes too late for a scratch file is told of --keep" {
    hslab gen table | tee copy | hslab info
    fails "unless that stage has --keep" hslab info copy
}

@test "chunk -o saves a view that works from any directory" {
    hslab gen array --shape 6,4 | hslab chunk --block 2 -f x,value -o view.json | hslab info
    mkdir other
    cd other
    hslab info ../view.json | grep -x 'blocks: 6'
    [ "$(hslab cat ../view.json | sed -n 1p)" = "$(printf 'x\tvalue')" ]
}

@test "a stage that fails, or is misused, still deletes what it was handed" {
    run -1 bash -c 'hslab gen table | hslab sort --key nothing'
    run -2 bash -c "${MPIEXEC:-mpiexec} -n 2 hslab gen table </dev/null | hslab sort --kye id"
    only_files
}

@test "a reader that goes away gets no complaint, and no scratch file is left" {
    run -0 --separate-stderr bash -c 'hslab gen table --rows 100000 | hslab cat | head -1'
    [ -z "${stderr?}" ]
    mkfifo closed
    # shellcheck disable=SC2094 # both ends are opened so that the reading one can be closed
    (exec 3<>closed 4>closed 3<&- && ! hslab gen table >&4)
    only_files closed
}

@test "a manifest that cannot be printed is an error, and its scratch file goes" {
    fails "standard output: No space left on device" bash -c 'hslab gen table >/dev/full'
}

@test "whatever a manifest claims, only hslab's own scratch files are deleted" {
    hslab gen table -o mine.h5 | jq -c '.scratch = true' | hslab info
    hslab gen table -o hslab-scratch-0123456789abcdef | jq -c '.scratch = true' | hslab info
    cp "$(hslab gen table | jq -r '.sources[0].file')" hslab-scratch-copy
    hslab chunk hslab-scratch-copy | jq -c '.scratch = true' | hslab info
    [ -f mine.h5 ]
    [ "$(scratch_count)" = 3 ]
}

@test "a failed earlier stage and a broken manifest are errors, alone and on ranks" {
    hslab gen table -o t.h5 >good.json
    cp t.h5 older.h5
    try() { printf '%s' "$2" | ranks "$1" hslab sort --key id -o older.h5; }
    for n in 1 3; do
        fails "an earlier stage failed" try "$n" ''
        fails "an earlier stage failed" try "$n" "$(cat good.json) === BAD TERMINATION"
        fails "broken manifest: not JSON" try "$n" "$(head -c 40 good.json)"
    done
    fails '"hslab" is missing' try 1 '[1, 2]'
    fails '"kind" is missing or malformed' try 1 "$(jq '.kind = "soup"' good.json)"
    fails '"file" is missing' try 1 "$(jq '.sources = [7]' good.json)"
    fails "names no source" try 1 "$(jq '.sources = []' good.json)"
    fails "names no source" hslab stats --each --count <<<"$(jq '.sources = []' good.json)"
    fails 'view has "sphere"' try 1 "$(jq '.view.sphere = "0,0,0,1"' good.json)"
    fails "format version 3 is newer" try 1 "$(jq '.hslab = 3' good.json)"
    jq '.hslab = 1' good.json | prints 1000 hslab stats --count --no-header
}

@test "a manifest whose source has changed or gone is refused" {
    hslab gen array -o a.h5 >a.json
    hslab gen array --seed 2 -o a.h5
    fails "a.h5: changed since the manifest was written" hslab stats a.json
    rm a.h5
    fails "ghost: a.h5: No such file or directory" ranks 3 hslab ghost a.json -o out.h5

    oracle meshes make_enzo run 2
    hslab chunk run/out -o enzo.json
    touch -d yesterday run/out.cpu0001
    fails "one of its files has changed" hslab stats enzo.json
}

@test "an output may not replace any input" {
    hslab gen table -o t.h5 >t.json
    hslab gen amr -o m.h5
    oracle meshes make_enzo run 2
    ln -s t.h5 link.h5
    fails "is an input" hslab sort t.h5 -k id -o ./t.h5
    fails "is an input" ranks 2 hslab sort t.json -k id -o link.h5
    fails "is an input" hslab sort t.json -k id -o t.json
    fails "is an input" hslab route m.h5 --points t.h5 -o t.h5
    fails "is an input" hslab ghost run/out -o run/out.cpu0001
}

@test "an output goes through a symbolic link, and keeps the older file's permissions" {
    hslab gen table --rows 1 -o real.h5
    chmod 640 real.h5
    ln -s real.h5 link.h5
    hslab gen table --rows 2 --sync -o link.h5
    [ -L link.h5 ]
    prints 640 stat -c %a real.h5
    prints 2 hslab stats real.h5 --count --no-header
}

@test "a manifest too long for a pipe continues in a file" {
    hslab gen table --rows 2 -o t.h5
    local name
    name=$(printf 'n%.0s' {1..150})
    for i in {1..300}; do ln t.h5 "$name$i.h5"; done
    hslab chunk n*.h5 | tee manifest | prints 600 ranks 2 hslab stats --count --no-header
    [ "$(wc -c <manifest)" -le 32768 ]
    [ "$(hslab sort n*.h5 -k id -o sorted.h5 | wc -c)" -le 32768 ]
    [ "$(scratch_count)" = 0 ]

    hslab chunk n*.h5 n*.h5 -o long.json
    [ "$(wc -c <long.json)" -gt 100000 ]
    prints 1200 hslab stats --count --no-header <long.json
    hslab chunk n*.h5 >../pointer.json
    prints '' hslab clean --older-than 0
    for _ in 1 2; do prints 600 hslab stats --count --no-header < <(cat ../pointer.json); done
}

@test "MPI-IO writes the same bytes as one process, also under a name with a colon" {
    mkdir a:b
    hslab gen table --rows 100000 -o a:b/t.h5
    mv a:b/t.h5 alone.h5
    HSLAB_IO=mpi ranks 3 hslab gen table --rows 100000 -o a:b/t.h5
    cmp alone.h5 a:b/t.h5
}

@test "a signal removes the unfinished output and leaves the older one" {
    echo older >out.fits
    hslab gen sky --nside 2048 -o out.fits &
    for _ in {1..1000}; do
        [ -z "$(find . -name '.hslab-partial-*')" ] || break
        sleep 0.01
    done
    kill -TERM $!
    wait $! || code=$?
    [ "$code" = 143 ]
    only_files out.fits
    prints older cat out.fits
}
