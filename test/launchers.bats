#!/usr/bin/env bats
# Launchers of every kind, and the limits that a job is given. cluster.bats has the real Slurm.

load helpers

COUNT='hslab stats t.h5 --count --no-header'

launch() {
    timeout 60 "${MPIEXEC:-mpiexec}" -n "$@" </dev/null
}

@test "a script that is a launcher's one task runs any number of tools" {
    hslab gen table --rows 5 -o t.h5
    prints '5\n5\n5' launch 1 bash -c "$COUNT; $COUNT; hslab chunk t.h5 | hslab stats --count --no-header"
    prints 5 launch 1 "${PYTHON:-/usr/bin/python3}" -c "import subprocess; subprocess.run('$COUNT'.split())"
}

@test "a script on several tasks is refused with advice that works" {
    needs_hydra
    hslab gen table --rows 5 -o t.h5
    run -1 --separate-stderr launch 2 bash -c "$COUNT; $COUNT"
    [ "$output" = 5 ]
    # shellcheck disable=SC2154 # run sets it
    [[ $stderr == *"only one program in each of its tasks"*HSLAB_SERIAL=1* ]]
    HSLAB_SERIAL=1 prints '5\n5\n5\n5' launch 2 bash -c "$COUNT; $COUNT"
}

@test "the tasks of a farm do not join as one job" {
    # shellcheck disable=SC2016 # each task expands it
    local task='exec hslab gen table -o t${PMI_RANK:-$PMIX_RANK}.h5'
    fails "different commands: set HSLAB_SERIAL=1" launch 2 bash -c "$task"
    HSLAB_SERIAL=1 launch 2 bash -c "$task"
    only_files t0.h5 t1.h5
}

@test "a copy that a launcher has numbered, and that MPI finds alone, is refused" {
    for variable in PMIX_RANK PALS_RANKID ALPS_APP_PE; do
        fails "$variable is 1, but MPI connected no other rank" env "$variable=1" hslab gen table -o t.h5
    done
}

@test "a tool that is typed in the shell of srun --pty runs alone, and mpiexec works there" {
    hslab gen table --rows 5 -o t.h5
    local shell=(env SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=0 SLURM_PTY_PORT=40000)
    # shellcheck disable=SC2086 # the words of a command
    prints 5 "${shell[@]}" PMI_RANK=0 PMI_SIZE=4 PMI_FD=77 $COUNT
    # shellcheck disable=SC2086
    for n in 1 2; do prints 5 launch $n "${shell[@]}" $COUNT; done
}

# threads_started COMMAND...: how many threads it starts beyond its first, over all its ranks.
threads_started() {
    env -u OMP_NUM_THREADS strace -f -qq --seccomp-bpf -o calls -e trace=clone,clone3 "$@" </dev/null >/dev/null
    grep -c CLONE_THREAD calls || true
}

needs_two_cores() {
    needs_plain_build
    [ "$(env -u OMP_NUM_THREADS nproc)" -ge 2 ] || skip "it needs two cores"
    strace -o /dev/null true || skip "nothing can be traced here"
}

@test "threads follow the job's cores" {
    needs_two_cores
    hslab gen sky --nside 64 -o sky.fits
    local job=(hslab alm sky.fits --iter 0 -o out.h5)
    prints 1 threads_started env SLURM_CPUS_ON_NODE=2 "${job[@]}"
    prints 0 threads_started env SLURM_CPUS_ON_NODE=1 "${job[@]}"
    prints 0 threads_started taskset -c "$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)" "${job[@]}"
    (ulimit -d 200000 && prints 0 threads_started "${job[@]}")
}

# in_group FILE TEXT COMMAND...: as in a container whose control group has such a file.
in_group() {
    # shellcheck disable=SC2016 # the inner shell expands them
    unshare --mount bash -ec 'mount -t tmpfs none /sys/fs/cgroup
        for tree in . cpu memory; do mkdir -p /sys/fs/cgroup/$tree; echo "$1" >/sys/fs/cgroup/$tree/$0; done
        exec "${@:2}"' "$@"
}

@test "threads and memory follow a container's control group" {
    needs_two_cores
    unshare --mount true || skip "no namespaces can be made here"
    hslab gen sky --nside 64 -o sky.fits
    export -f in_group
    prints 0 threads_started bash -c 'in_group cpu.max "100000 100000" hslab alm sky.fits -o out.h5'

    hslab gen table --rows 2000000 -o t.h5
    for file in memory.max memory.limit_in_bytes; do
        in_group $file $((16 << 20)) time -f %M -o "$file" hslab sort t.h5 --key x -o out.h5
    done
    env time -f %M -o unlimited hslab sort t.h5 --key x -o out.h5
    SLURM_MEM_PER_NODE=16 env time -f %M -o slurm hslab sort t.h5 --key x -o out.h5
    for file in memory.max memory.limit_in_bytes slurm; do
        [ "$(cat "$file")" -lt $(($(cat unlimited) - 30000)) ]
    done
}

@test "a sort spills to stay within ulimit" {
    needs_plain_build
    hslab gen table --rows 3000000 -o t.h5
    hslab sort t.h5 --key x -o whole.h5
    (ulimit -d 80000 && hslab sort t.h5 --key x -o out.h5)
    h5diff whole.h5 out.h5 /id
}

@test "a batch system's warning signals, and a failure to start threads, leave nothing behind" {
    needs_plain_build
    hslab gen array --shape 32,32,32 -o a.h5
    for signal in USR1 USR2 ALRM; do
        hslab stencil a.h5 --diffuse 0.1 --steps 100000000 -q -o out.h5 2>"$BATS_TEST_TMPDIR/said" &
        until compgen -G '.hslab-*' >/dev/null; do sleep 0.02; done
        kill -s $signal $!
        wait $! || [ "$(kill -l $?)" = $signal ]
        grep -qx "hslab stencil: stopped by SIG$signal" "$BATS_TEST_TMPDIR/said"
        only_files a.h5
    done

    hslab gen sky --nside 64 -o sky.fits
    run ! bash -c 'ulimit -v 1000000; OMP_NUM_THREADS=40 OMP_STACKSIZE=100M hslab alm sky.fits -o out.h5'
    only_files a.h5 sky.fits
}

@test "a tool that runs alone turns off UCX's memory hooks, and a rank keeps them" {
    cat >hslab-show <<'SCRIPT'
#!/bin/sh
echo "${UCX_MEM_EVENTS:-unset}"
SCRIPT
    chmod +x hslab-show
    PATH=$PWD:$PATH
    prints no env -u UCX_MEM_EVENTS hslab show
    prints yes env UCX_MEM_EVENTS=yes hslab show
    prints 'unset\nunset' ranks 2 env -u UCX_MEM_EVENTS hslab show
}
