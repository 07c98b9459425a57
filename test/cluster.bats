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
    for k in "${!WRITERS[@]}"; do
        read -ra words <<<"${WRITERS[k]}"
        printf '%q ' "${@:2}" hslab "${words[@]:1}" "${words[0]}" -q -o out
        echo "</dev/null >/dev/null"
        echo "{ cat out.*/* 2>/dev/null || cat out; } | cksum >$k.$1"
    done
}

@test "the batch scripts run under Slurm, and give what the tools give alone" {
    needs_namespaces slurmctld
    "${MPIEXEC:-mpiexec}" --version | grep -q HYDRA || skip "the scripts are written for MPICH"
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

@test "every tool gives the same bytes on two hosts, which share only files and a network" {
    needs_namespaces ip
    "${MPIEXEC:-mpiexec}" --version | grep -q HYDRA || skip "the hosts are set up for MPICH's launcher"
    cp "$BATS_FILE_TMPDIR"/* .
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

@test "doubling the data and the ranks leaves a rank's traffic and memory about the same" {
    needs_plain_build
    for n in 4 8; do
        hslab gen particles --rows $((n * 50000)) -o particles.h5
        hslab label particles.h5 --fof 0.2 -o labelled.h5
        hslab gen table --rows $((n * 50000)) -o points.h5
        hslab gen array --shape $((n * 32)),64,64 -o grid.h5
        hslab gen array --shape $((n * 64)),128,128 -o tiles.h5 # label shares out 2^20 cells at a time
        side=$((n == 4 ? 100 : 126))
        hslab gen array --shape $side,$side,$side -o cube.h5
        hslab gen events --rows $((n * 50000)) -o events.h5
        for ((k = 0; k < n; k++)); do hslab gen sky --nside 64 --seed "$k" -o "$k.fits"; done
        while read -r job; do
            read -ra words <<<"$job"
            rm -f traffic
            TRAFFIC=traffic ranks "$n" env LD_PRELOAD="$LD_PRELOAD traffic.so" hslab "${words[@]}" -q -o out </dev/null
            awk -v job="${words[*]:0:2}" '$1 > bytes { bytes = $1 } $2 > peak { peak = $2 }
                END { print bytes, peak, job }' traffic >>"$n"
        done <<JOBS
sort points.h5 --key x
group points.h5 --by id --sum x
label points.h5 --define X=x*$n --position X,y,z --link 0.005
halos labelled.h5
deposit particles.h5 --size $side
ghost grid.h5 --block 32
route grid.h5 --points points.h5 --domain 0:1,0:1,0:1
stencil grid.h5 --diffuse 0.1 --steps 3 --block 32
xspec cube.h5 --periodic xyz
label tiles.h5 --above value=0.7
alm $(echo ./*.fits) --iter 0 --gangs $((n / 2))
h5layout convert events.h5 --to sharded --writers $n
JOBS
    done
    # A rank keeps less of its own as there are more of them. Small messages get 64 KiB of grace.
    paste 4 8 | tee /dev/stderr | awk '$5 > 1.4 * $1 + 65536 || $6 > 1.3 * $2 { grown = 1 } END { exit grown || NR != 12 }'
}
