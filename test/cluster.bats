#!/usr/bin/env bats
# A real Slurm, two hosts, and many ranks. Each cluster lives in namespaces of its own.

load helpers
load writers

setup_file() {
    cd "$BATS_FILE_TMPDIR" && make_writer_inputs
}

needs_namespaces() {
    needs_plain_build
    unshare --net --mount --uts --pid --fork true || skip "no namespaces can be made here"
    command -v "$@" >/dev/null || skip "$1 is not installed"
}

# inside SCRIPT ARGUMENT...: when it ends, so does everything that it has started.
# MPICH spins there as it does for users.
inside() {
    LD_PRELOAD='' timeout -s KILL 150 unshare --net --mount --uts --pid --fork --kill-child --mount-proc \
        "$BATS_TEST_DIRNAME/cluster/$1" "${@:2}"
}

# each_writer SUFFIX LAUNCHER...: print a script that leaves job K's checksum in K.SUFFIX.
each_writer() {
    local k words
    for k in "${!ALL_WRITERS[@]}"; do
        read -ra words <<<"${ALL_WRITERS[k]}"
        printf '%q ' "${@:2}" hslab "${words[@]:2}" "${words[1]}" -q -o "${words[0]}"
        echo "</dev/null >/dev/null"
        echo "{ cat ${words[0]}.*/* 2>/dev/null || cat ${words[0]}; } | cksum >$k.$1"
    done
}

@test "the batch scripts run under Slurm, and give what the tools give alone" {
    needs_namespaces slurmctld
    needs_hydra
    cp "$BATS_FILE_TMPDIR"/* .
    for seed in 1 2 3; do hslab gen sky --nside 16 --seed "$seed" -o "$seed.fits"; done
    hslab gen amr --block 4 --shape 12,12,12 --levels 2 -o fine.h5
    chunks=$(hslab chunk fine.h5 --max-blocks 8 | hslab info --chunks | tail -n +2 | wc -l)
    [ "$chunks" -gt 2 ]
    scripts=$ROOT/scripts/slurm
    run inside slurm "
        sbatch $scripts/pipeline.sh mesh.h5 points.h5 probes.h5
        sbatch --array=0-$((chunks - 1)) $scripts/array.sh fine.h5
        sbatch $scripts/gangs.sh bandpowers.h5 1.fits 2.fits 3.fits
        sbatch --ntasks=2 --output=copies.log --wrap 'srun --mpi=none hslab info mesh.h5'"
    [ "$status" != 77 ] || skip "Slurm cannot start here"
    cat slurm-*.out
    [ "$status" = 0 ]
    cmp <(hslab cat probes.h5) <(hslab chunk mesh.h5 -f Density |
        hslab route --points points.h5 --sample linear | hslab sort --key Density | hslab cat)
    prints "$(hslab stats fine.h5 --count --no-header)" hslab stats chunk-*.tsv --sum count --no-header
    cmp <(hslab cat bandpowers.h5) <(hslab xspec {1,2,3}.fits | hslab bandpower --bin-width 8 | hslab cat)
    grep -q "MPI connected no other rank" copies.log
    run -1 compgen -G 'hslab-scratch-*'
}

@test "the tools give the same bytes on two hosts, which share only files and a network" {
    needs_namespaces ip
    needs_hydra
    cp "$BATS_FILE_TMPDIR"/* .
    some_writers 4
    each_writer alone | bash -e
    inside hosts "across hostname | sort | uniq -c >hosts
        $(each_writer across across)
        across hslab cat mesh.h5 </dev/null >rows
        across hslab stats mesh.h5 </dev/null >totals"
    prints '2 left\n1 right' sed 's/^ *//' hosts
    diff <(cat ./*.alone) <(cat ./*.across)
    hslab cat mesh.h5 | cmp - rows
    hslab stats mesh.h5 | cmp - totals
    [ -z "$(find . -name '*hslab-*')" ]
}

@test "every tool gives the same bytes on 32 ranks" {
    needs_long_check
    needs_plain_build
    cp "$BATS_FILE_TMPDIR"/* .
    each_writer alone | bash -e
    each_writer many timeout 120 "${MPIEXEC:-mpiexec}" -n 32 | bash -e
    diff <(cat ./*.alone) <(cat ./*.many)
}

@test "under Slurm, tools work in a launched script, an interactive step, a farm and a job from a step" {
    needs_namespaces slurmctld
    needs_hydra
    hslab gen table --rows 5 -o t.h5
    cat >count.sh <<'SCRIPT'
#!/usr/bin/env bash
hslab stats t.h5 --count --no-header >>"$1"
hslab chunk t.h5 | hslab stats --count --no-header >>"$1"
SCRIPT
    cat >shell.sh <<'SCRIPT'
#!/usr/bin/env bash
[ "$SLURM_PROCID" = 0 ] || exit 0
./count.sh typed
srun --overlap --mpi=pmi2 -n 2 hslab stats t.h5 --count --no-header </dev/null >nested
SCRIPT
    chmod +x count.sh shell.sh
    run inside slurm "
        srun --mpi=pmi2 -n 1 ./count.sh script
        HSLAB_SERIAL=1 srun --mpi=pmi2 -n 2 ./count.sh farm
        ! srun --mpi=pmi2 -n 2 ./count.sh several 2>refusal
        script -qec 'srun --mpi=pmi2 -n 4 --pty ./shell.sh' /dev/null
        srun --mpi=pmi2 -n 2 bash -c '[ \$SLURM_PROCID = 1 ] || sbatch count.sh batch'"
    [ "$status" != 77 ] || skip "Slurm cannot start here"
    [ "$status" = 0 ]
    prints '5\n5\n5\n5\n5\n5' cat script typed batch
    prints '5\n5\n5\n5' cat farm
    prints 5 cat nested
    grep -q HSLAB_SERIAL=1 refusal
}
