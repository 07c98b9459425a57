#!/usr/bin/env bats
# Blocks on devices. clang offers four that are really the host, and shims/devices.c makes them as
# strict as GPUs.

load helpers

# offload DIRECTORY VARIABLE=VALUE...: build stencil and unit/devices.c there, with the Makefile's
# rules. Only the code for devices is compiled again.
offload() {
    mkdir "$1"
    cp -a "$BUILD/obj" "$1"
    rm "$1"/obj/lib/kernel/device/*
    make -s -C "$ROOT" BUILD="$1" "${@:2}" "$1/bin/hslab-stencil" "$1/test/devices"
}

setup_file() {
    grep -q __asan_init "$BUILD/bin/hslab" && return
    export OFFLOADED=$BATS_FILE_TMPDIR/clang
    offload "$OFFLOADED" CC=clang EXTRA_CFLAGS='-Werror -Wno-pass-failed' \
        OFFLOAD=-fopenmp-targets="$(clang -dumpmachine)" \
        LDFLAGS="-Wl,-rpath,$(dirname "$(realpath "$(command -v clang)")")/../lib"
}

# on_devices N PROGRAM ARGUMENT...: on N ranks, each of which adds a line to the file "report".
on_devices() {
    rm -f report
    ranks "$1" env LD_PRELOAD="$LD_PRELOAD devices.so" DEVICES_REPORT=report "$OFFLOADED/$2" "${@:3}"
}

# reported COLUMN: the sum of a column of the report.
reported() {
    awk -v column="$1" '{ sum += $column } END { print sum }' report
}

@test "messages, plans, routing and sorting take arrays on the host in any build" {
    for n in 1 3; do
        prints 0 ranks "$n" "$BUILD/test/devices"
    done
}

@test "messages, plans, routing and sorting work on devices, staged through the host" {
    needs_plain_build
    for n in 1 3; do
        prints 4 on_devices "$n" test/devices
        [ "$(reported 2)" = 0 ]
    done
    [ "$(cut -d ' ' -f 3 report | sort | tail -n 1)" = 1 ] # the rank with rows and no blocks
}

@test "a GPU-aware world hands MPI the memory of devices" {
    needs_plain_build
    DEVICES_GPU_AWARE=1 prints 4 on_devices 2 test/devices aware
    [ "$(reported 2)" -gt 100 ]
    run ! on_devices 2 test/devices aware
    [[ $output == *"MPI is given a device's memory"* ]]
}

@test "host code that touches a device's memory fails these tests" {
    needs_plain_build
    printf '%s\n' '#include <stddef.h>' 'void *omp_target_alloc(size_t, int);' \
        'int main(void) { return *(volatile char *)omp_target_alloc(1, 0) & 0; }' >stray.c
    cc stray.c "$BUILD/test/devices.so" -o stray
    run -139 ./stray
}

@test "diffusion on devices has the host's bits" {
    needs_plain_build
    oracle flows make_diffusing
    while read -r n name boundary options; do
        local common=("$name.npy" --diffuse 0.15 --steps 5 --boundary "$boundary" -q)
        hslab stencil "${common[@]}" -o host.npy
        # shellcheck disable=SC2086 # the options are separate words
        on_devices "$n" bin/hslab-stencil "${common[@]}" $options -o device.npy </dev/null
        cmp host.npy device.npy
        [ "$(reported 1)" -gt 0 ]
    done <<'END'
1 cube periodic --device auto
3 cube extrapolate --device auto
1 cube 3 --device 2 --block 4
2 sheet edge --device auto --block 5
1 sheet periodic --device 0
1 line extrapolate --device auto
END
}

@test "ranks share a node's devices, and tiles stay on them from step to step" {
    needs_plain_build
    hslab gen array --shape 24,16,16 -o a.h5
    on_devices 2 bin/hslab-stencil a.h5 --diffuse 0.1 --device auto -o out.h5
    prints '01\n23' sort <(cut -d ' ' -f 3 report)

    on_devices 1 bin/hslab-stencil a.h5 --diffuse 0.1 --boundary periodic --device 3 -o out.h5
    local one_step
    one_step=$(reported 1)
    on_devices 1 bin/hslab-stencil a.h5 --diffuse 0.1 --boundary periodic --device 3 --steps 11 -o out.h5
    [ "$(reported 1)" = $((one_step + 10 * 8)) ] # the tile's address, for the plan
    prints 3 cut -d ' ' -f 3 report
}

@test "a device that is not there, or is full, is an error" {
    hslab gen array --shape 16,16,16 -o a.h5
    fails "there is no device 0: hslab was configured without --with-offload" \
        hslab stencil a.h5 --diffuse 0.1 --device auto -o out.h5
    misused "--device needs auto or a device's number" hslab stencil a.h5 --diffuse 0.1 --device gpu -o out.h5
    misused "--device needs --diffuse" hslab stencil a.h5 --gradient value --device 0 -o out.h5
    needs_plain_build
    local stencil=(bin/hslab-stencil a.h5 --diffuse 0.1 -o out.h5)
    fails "there is no device 4: OpenMP finds 4" on_devices 2 "${stencil[@]}" --device 4
    OMP_TARGET_OFFLOAD=disabled fails "OpenMP finds 0" on_devices 1 "${stencil[@]}" --device auto
    DEVICES_LARGEST=10000 fails "device 1 has no room" on_devices 1 "${stencil[@]}" --device 1
}

@test "the build for NVIDIA's GPUs compiles, and rounds the product before adding it" {
    needs_plain_build
    # gcc's linker fails if it finds the tools of CUDA 13, which no longer know its oldest GPUs.
    PATH=/usr/bin:/bin offload "$PWD/gcc" CC=gcc EXTRA_CFLAGS=-Werror \
        OFFLOAD='-foffload=nvptx-none -fcf-protection=none'
    grep -aq 'fma\.rn\.f64' gcc/bin/hslab-stencil
    # The driver would fuse a plain product with the sum that follows it.
    run ! grep -aq 'mul\.f64' gcc/bin/hslab-stencil
}
