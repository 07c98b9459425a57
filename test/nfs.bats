#!/usr/bin/env bats
# Writing on a cluster's file system, for which test/shims/nfs.c stands in.

load helpers

# on_nfs N ARGUMENT...: run a tool on that many nodes.
on_nfs() {
    MPIR_CVAR_NOLOCAL=1 HSLAB_IO=mpi ranks "$1" env LD_PRELOAD="$LD_PRELOAD nfs.so" hslab "${@:2}"
}

# calls PATTERN: the calls of a kind in the log, without their ranks and their random names.
calls() {
    sed -nE "s/[0-9a-f]{16}/TOKEN/; s/^[0-9]+ (($1) .*)/\1/p" ../log
}

await() {
    for _ in {1..3000}; do
        [ ! -e "$1" ] || return 0
        sleep 0.01
    done
    return 1
}

@test "nodes that share a page lose no writes: under a colon, and with no lock daemon" {
    mkdir 02:39
    hslab gen table --rows 1001 -o 02:39/t.h5
    mv 02:39/t.h5 expected.h5
    on_nfs 2 gen table --rows 1001 -o 02:39/t.h5
    cmp expected.h5 02:39/t.h5
    NFS_LOCKS=none on_nfs 2 gen table --rows 1001 -o 02:39/t.h5
    cmp expected.h5 02:39/t.h5

    # The mock does lose the writes of ranks that take no care, as on one node they need not.
    ranks 2 env LD_PRELOAD="$LD_PRELOAD nfs.so" hslab gen table --rows 1001 -o 02:39/t.h5
    run -1 cmp expected.h5 02:39/t.h5
}

@test "a rank joins the rings of a map that it has into one write" {
    NFS_LOG=../log on_nfs 1 gen sky --nside 32 -o sky.fits
    prints "write $(stat -c %s sky.fits)" calls write
    mv sky.fits joined.fits
    on_nfs 2 gen sky --nside 32 -o sky.fits
    cmp sky.fits joined.fits
}

@test "only rank 0 looks for an output before it is there" {
    NFS_LOG=../log on_nfs 2 gen table -o out.h5
    grep -x '0 missed out.h5' ../log
    run -1 grep -E '^1 missed (out.h5|.hslab-partial)' <(sed '/rename/q' ../log)
}

@test "a result is on disk before it replaces another, and its name before old shards go" {
    hslab gen events --rows 20 -o events.h5
    export NFS_LOG=../log
    on_nfs 1 gen table -o t.h5
    prints 'rename t.h5' calls 'fsync|rename'
    rm ../log
    on_nfs 2 gen table -o t.h5
    prints 'fsync .hslab-partial-TOKEN\nfsync .hslab-partial-TOKEN\nrename t.h5' calls 'fsync|rename'

    hslab h5layout convert --to sharded events.h5 -o set.h5
    rm ../log
    on_nfs 1 h5layout convert --to sharded events.h5 -o set.h5
    calls 'fsync|rename|rmdir' >../calls
    prints 'fsync set.h5.TOKEN\nfsync work\nrename set.h5\nfsync work\nrmdir set.h5.TOKEN' tail -n 5 ../calls
    head -n -5 ../calls | grep '^fsync shard-'
    head -n -5 ../calls | grep -x 'fsync .hslab-partial-TOKEN'
}

@test "two jobs that write one set at once leave one directory of shards" {
    hslab gen events --rows 20 -o events.h5
    hslab h5layout convert --to sharded events.h5 -o set.h5
    NFS_HOLD=../slow on_nfs 1 h5layout convert --to sharded --writers 3 events.h5 -o set.h5 &
    await ../slow.waiting
    hslab h5layout convert --to sharded events.h5 -o set.h5
    touch ../slow.go
    wait $!
    hslab h5layout diff set.h5 events.h5
    prints 1 bash -c 'ls -d set.h5.* | wc -l'
    prints 3 bash -c 'ls set.h5.* | wc -l'
}

@test "clean spares the files of a running job, also where it cannot see that job's locks" {
    for locks in none local; do
        hslab gen events --rows 20 | cat >../manifest
        NFS_LOCKS=$locks NFS_HOLD=../$locks on_nfs 1 h5layout convert --to sharded -o set.h5 < <(cat ../manifest) &
        await "../$locks.waiting"
        NFS_LOCKS=$locks prints '' on_nfs 1 clean --older-than 0
        touch "../$locks.go"
        wait $!
        hslab h5layout verify set.h5
    done

    # A job that has ended holds nothing.
    on_nfs 1 gen table >/dev/null
    prints "$(echo ./hslab-scratch-*)" on_nfs 1 clean --older-than 0
}
