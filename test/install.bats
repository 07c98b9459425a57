#!/usr/bin/env bats
# Configuring, distributing, and completion.

load helpers

copy_tree() {
    needs_plain_build
    mkdir tree
    cp -R "$ROOT"/{cmd,lib,man,scripts,test,Makefile,README,CHANGELOG,config.mk.in,configure,configure.ac} \
        "$ROOT"/.{clang-format,clang-tidy,ruff.toml} tree
    cd tree || return
    unset MPIEXEC # the copy may find another MPI than the build under test has
}

@test "a clone makes a tarball that passes distcheck" {
    needs_long_check
    copy_tree
    git init -q && git add . && git -c user.name=test -c user.email=test@localhost commit -qm test
    git clone -q "file://$PWD" ../clone
    cd ../clone
    ./configure --quiet
    make -s distcheck DISTCHECK_CONFIGURE_FLAGS=CFLAGS=-O0 EXTRA_CFLAGS=
    [ -f hslab-"$(make -s print-VERSION)".tar.gz ]
}

@test "configure names every missing library with its package" {
    copy_tree
    run -1 env PKG_CONFIG_LIBDIR=none ./configure
    for package in mpich hdf5-mpich cjson fftw3 blosc deflate sqlite3; do
        [[ $output == *"install lib$package-dev"* ]]
    done
}

@test "configure prefers MPICC, and a library on PKG_CONFIG_PATH to the system's" {
    copy_tree
    mkdir -p module/{bin,lib}
    printf '%s\n' '#!/bin/sh' "echo cc -DOF_THE_MODULE $(make -s -C "$ROOT" print-MPI_CFLAGS) -lits_mpi" >module/bin/mpicc
    touch module/bin/mpiexec
    chmod +x module/bin/*
    printf '%s\n' 'Name: hdf5' 'Description: a module' 'Version: 1.14' "Libs: -L$PWD/module/lib -lits_hdf5" \
        "Cflags: $(make -s -C "$ROOT" print-DEPENDENCY_CFLAGS)" >module/lib/hdf5.pc
    PATH=$PWD/module/bin:$PATH PKG_CONFIG_PATH=$PWD/module/lib ./configure --quiet MPICC=mpicc
    grep -q "^DEPENDENCY_CFLAGS.*-DOF_THE_MODULE" config.mk
    grep -q "^DEPENDENCY_LIBS.*-lits_mpi.*-lits_hdf5.*-rpath,$PWD/module/lib" config.mk
    prints "$PWD/module/bin/mpiexec" make -s print-MPIEXEC
}

@test "bash completes tools, verbs, options and choices" {
    # shellcheck source=scripts/completion.bash
    source "$ROOT/scripts/completion.bash"
    offers() {
        COMP_WORDS=(hslab "$@") COMP_CWORD=$#
        _hslab || true
        echo "${COMPREPLY[*]}"
    }
    prints 'gen group ghost' offers g
    prints convert offers h5layout c
    prints '--writers' offers h5layout convert --wr
    prints 'sqlite shared sharded' offers h5layout convert --to s
    prints 'C F' offers cat --order ''
    prints '' offers cat --fields ''
    prints '' offers cat ''
}
