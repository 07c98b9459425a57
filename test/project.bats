#!/usr/bin/env bats
# The project as users get it: its manuals and its installation.

load helpers

tools() {
    basename -s .c "$ROOT"/cmd/*.c | grep -vx hslab
}

@test "each tool's --help and page name the same options, and every one is described" {
    "${PYTHON:-/usr/bin/python3}" -B "$ROOT/scripts/shared-options" --check
}

@test "each tool's --help and page start with what it is for and an example" {
    local tool
    for tool in $(tools); do
        hslab "$tool" --help >help
        [[ $(head -3 help) == [A-Z]*.$'\n\nExample:' ]]
        run -1 grep -E '^.{81}' help
        sed -n '/^Example:/,/^$/p' help | grep "hslab $tool"
        sed -n '/^\.Sh DESCRIPTION/,/^\.Ed/p' "$ROOT/man/hslab-$tool.1" >opening
        grep -q "hslab $tool" opening
        [ "$(sed '/^\.Bd/,$d' opening | wc -l)" -le 16 ]
    done
}

@test "the dispatcher and hslab(1) name every tool" {
    diff <(tools | sort) <(hslab --help | sed -nE '/^Tools/,/^$/s/^  ([a-z0-9]+) .*/\1/p' | sort)
    diff <(tools | sort) <(sed -nE 's/^\.It Xr hslab-([a-z0-9]+) 1$/\1/p' "$ROOT/man/hslab.1" | sort)
}

@test "a program loads only the libraries it needs" {
    libraries() { ldd "$BUILD/bin/$1" | awk '{print $1}'; }
    run -0 libraries hslab
    [[ $output != *mpi* && $output != *hdf5* ]]
    run -0 libraries hslab-sort
    [[ $output == *hdf5* && $output != *fftw* ]]
}

@test "the installed tools run, and the library's manual has examples that work" {
    needs_plain_build
    make -s -C "$ROOT" install BUILD="${BUILD#"$ROOT"/}" prefix="$PWD/usr"
    usr/bin/hslab gen table --rows 5 | prints 5 usr/bin/hslab stats --count --no-header
    [ -f usr/share/man/man5/hslab-formats.5 ]
    [ -f usr/share/bash-completion/completions/hslab ]
    [ -f usr/share/hslab/slurm/array.sh ]
    # Every function that the library exports has a page under its own name.
    nm -D --defined-only -j usr/lib/libhslab.so | sort >exported
    while read -r name; do
        grep -qw "^\.F[no] $name" "usr/share/man/man3/$name.3"
    done <exported
    sed -nE 's/^\.F[no] (hslab_\w+).*/\1/p' usr/share/man/man3/* | sort -u | diff exported -

    example() {
        sed -e '1,/^\.Sh EXAMPLES/d' -e '1,/^\.Bd/d' -e '/^\.Ed/,$d' -e 's/\\e/\\/g' "usr/share/man/man3/$1.3" >example.c
        # shellcheck disable=SC2046 # the flags are separate words
        cc -Wall -Werror example.c $(PKG_CONFIG_PATH=usr/lib/pkgconfig pkg-config --cflags --libs hslab) \
            -Wl,-rpath,"$PWD/usr/lib" -o "$2"
    }
    example hslab_blocks blocks && example hslab_plan plan && example hslab_sort_by_key keys
    example hslab_devices devices
    prints 'block 0 got 50' ranks 3 ./devices
    for n in 1 2 3 4 5 6 7; do
        prints "$(awk -v blocks=$((2 * n)) 'BEGIN {
            for (g = 0; g < blocks; g++) { start = count; for (i = 0; i < g + 3; i++) { count++; sum += 10 * g + i } }
            print count " values, the last block\047s from " start ", sum to " sum }')" ranks "$n" ./blocks
        prints 'at 50: 0.055791' ranks "$n" ./plan # 200 choose 101, over 4^100
        prints '40 distinct keys' ranks "$n" ./keys
    done

    example hslab_all_spectra example
    ranks 1 ./example >alone
    prints '0 0 TT 1\n0 1 TT 2\n0 2 TT 3\n1 1 TT 4\n1 2 TT 6\n2 2 TT 9' sort alone
    for n in 2 3 7; do
        ranks "$n" ./example | sort | diff <(sort alone) -
    done

    example hslab_stage smooth
    hslab gen amr -o mesh.h5
    for n in 1 2 3 4 5 6 7; do
        hslab chunk mesh.h5 --sphere 0.5,0.5,0.5,0.3 | ranks "$n" ./smooth --field Density |
            hslab stats --count --sum smooth --max smooth >"on-$n"
        cmp on-1 "on-$n"
    done
    # The mean of a line's values on either side of a cell is the cell's own.
    hslab chunk mesh.h5 --sphere 0.5,0.5,0.5,0.3 | ./smooth --field Linear |
        prints 0 hslab stats --where 'abs(smooth - Linear) > 1e-12' --count --no-header

    example hslab_events simulate
    for n in 1 2 5; do
        ranks "$n" ./simulate
        prints '1000 events agree with their index' hslab h5layout verify run.h5
        prints '1500\t2500' hslab stats run.h5:/rec.hits --count --sum energy --no-header
    done

    make -s -C "$ROOT" uninstall prefix="$PWD/usr"
    [ -z "$(find usr ! -type d)" ]
}
