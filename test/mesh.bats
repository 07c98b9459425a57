#!/usr/bin/env bats
# chunk, ghost and route on meshes and arrays.

load helpers

MOVING7=$DATA/enzo/moving7/DD0010/moving7_0010
PROBES=$SHARED/expected/moving7-probes.tsv

@test "aggregates of a real output have the same bits on any ranks" {
    needs_data
    for n in 1 2 3 7; do
        hslab chunk "$MOVING7" | ranks "$n" hslab stats --count --sum Density --max Density --sum cell_mass >"on$n"
        cmp on1 "on$n"
    done
    oracle meshes check_totals on1 "$SHARED/expected/meshes.tsv" "${MOVING7#"$DATA/"}"
}

@test "nearest probes keep the input's rows and add yt's values in float64" {
    needs_data
    same_on_ranks out.h5 hslab route "$MOVING7" -f Density --points "$PROBES" --sample nearest
    oracle meshes check_probes out.h5 "$PROBES"
}

@test "chunk, ghost, route and sort give the same file whatever ranks each stage has" {
    needs_data
    for counts in '1 1 1' '2 3 2' '3 7 3' '7 2 7'; do
        read -r a b c <<<"$counts"
        hslab chunk "$MOVING7" -f Density | ranks "$a" hslab ghost --width 1 --interp linear |
            ranks "$b" hslab route --points "$PROBES" --sample linear |
            ranks "$c" hslab sort --key Density -o probes.h5
        [ ! -f previous.h5 ] || cmp probes.h5 previous.h5
        mv probes.h5 previous.h5
    done
    hslab cat previous.h5 -f Density --no-header | sort -gc
    only_files previous.h5
}

@test "ghosts across levels match whole levels interpolated by numpy, at ratios 2 and 4" {
    for ratio in 2 4; do
        oracle meshes make_enzo "run$ratio" "$ratio"
        for interp in constant linear; do
            hslab ghost "run$ratio/out" --width 3 --interp "$interp" -o out.h5
            oracle meshes check_enzo_ghosts out.h5 "run$ratio/out" "$interp"
        done
    done
    same_on_ranks out.h5 hslab ghost run4/out --width 2
}

@test "so do the ghosts of real outputs: periodic, walled, 2-d, and stored with ghost zones" {
    needs_data
    for name in collapse/DD0001/DD0001 collapse-ghosts/DD0001/DD0001 shockpool/DD0001/data0001 \
        blast2d/DD0004/sb_L2x2_0004; do
        hslab ghost "$DATA/enzo/$name" -f Density --width 2 -o out.h5
        oracle meshes check_enzo_ghosts out.h5 "$DATA/enzo/$name" linear
    done
}

@test "linear samples of a refined mesh match scipy's, with stored ghosts or without" {
    oracle meshes make_enzo run 2
    hslab gen table --rows 5000 -o points.h5
    same_on_ranks out.h5 hslab route run/out --points points.h5 --sample linear --memory 1K
    oracle meshes check_enzo_samples out.h5 run/out
    hslab ghost run/out --width 2 | hslab route --points points.h5 --sample linear -o stored.h5
    cmp <(hslab cat out.h5) <(hslab cat stored.h5)
}

@test "a linear field stays linear across level jumps and walls" {
    hslab gen table --rows 5000 -o points.h5
    hslab gen amr --shape 10,12,14 --levels 4 --block 6 | hslab ghost --boundary extrapolate |
        hslab route --points points.h5 --sample linear | hslab cat -f x,y,z,Linear --no-header |
        awk '{ d = 1 + $1 + 2 * $2 + 3 * $3 - $4; if (d * d < 1e-28) n++ } END { exit n != 5000 }'
}

@test "ghosts of arrays are numpy's padding, also when the halo is wider than block or array" {
    oracle meshes make_arrays
    for boundary in periodic edge reflect -7; do
        hslab ghost arrays.h5:/packed --block 4,3,5 --width 2 --boundary "$boundary" -o "packed $boundary.h5"
        hslab ghost arrays.h5:/small --block 1 --width 3 --boundary "$boundary" -o "small $boundary.h5"
        hslab ghost line.bin --dtype '>i2' --width 12 --boundary "$boundary" -o "line $boundary.h5"
    done
    same_on_ranks "cube periodic.h5" hslab ghost cube.bin --dtype f8 --shape 9,7,11 --block 4 --periodic xyz
    oracle meshes check_padding 13 ./*' '*.h5
}

@test "raw and HDF5 arrays give the same cells whatever their blocks" {
    oracle meshes make_arrays
    hslab cat cube.bin --dtype f8 --shape 9,7,11 -f icoords,value --no-header >cells
    oracle meshes check_cells cells
    for block in 1 2,7,3; do
        hslab chunk arrays.h5:/packed --block "$block" | ranks 3 hslab cat -f icoords,packed --no-header |
            sort | cmp <(sort cells) -
    done
}

@test "a face belongs to the upper cell, the upper wall to the last, and outside to none" {
    seq -f %.2f 0 0.01 1 | cat <(echo x) - <(printf '%s\n' -0.005 1.005 nan inf) >points.csv
    oracle meshes make_arrays
    probe() { hslab route arrays.h5:/ramp --domain 0:1 --block 7 --points points.csv "$@" | hslab cat -f ramp,block --no-header; }
    probe --fill -5 >walled
    diff <(seq 0 99 && printf '%s\n' 99 -5 -5 -5 -5) <(cut -f1 walled)
    prints '-1' bash -c 'tail -4 walled | cut -f2 | uniq'
    probe --periodic x | tail -5 | prints '0\t0\n99\t14\n0\t0\nnan\t-1\nnan\t-1' cat
}

@test "derived fields describe the leaf cells" {
    hslab gen amr --shape 4,4 --levels 2 --domain 0:2,-1:3 -o m.h5
    prints '28\t8\t16' hslab stats m.h5 --count --sum cell_volume,level --no-header
    hslab cat m.h5 -f x,y,fcoords,fwidth,icoords,ires,block --no-header | sed -n '1p;$p' >ends
    prints '0.25\t-0.5\t0.25\t-0.5\t0.5\t1\t0\t0\t0\t0\n1.375\t1.75\t1.375\t1.75\t0.25\t0.5\t5\t5\t1\t1' cat ends
}

@test "route never replaces a column, and needs positions" {
    hslab gen amr -o m.h5
    printf 'a,b,c,Density\n.5,.5,.5,7\n' >p.csv
    fails "no positions among its columns" hslab route m.h5 --points p.csv
    fails "already has a column 'Density'" hslab route m.h5 --points p.csv --position a,b,c
    hslab route m.h5 -f Density --points p.csv --position a,b,c --prefix m_ | hslab cat | head -1 >header
    prints 'a\tb\tc\tDensity\tm_Density\tm_block' cat header
}

@test "a raw file that does not fit its description is an error with both sizes" {
    head -c 100 /dev/zero >raw.bin
    fails "has 100 bytes, which is no multiple of the 8" hslab chunk raw.bin --dtype f8
    fails "has 100 bytes, but --shape 5,4 of f4 needs 80" hslab chunk raw.bin --dtype f4 --shape 5,4
    fails "has 1 dimensions, but --block has 2" hslab chunk raw.bin --dtype f4 --block 2,2
    : >none.bin
    prints '0\t0\tnan' hslab stats none.bin --dtype f8 --count --sum value --max value --no-header
}

@test "a damaged Enzo output is an error that names the file" {
    oracle meshes make_enzo good 2
    damage() {
        rm -rf run && cp -r good run && (cd run && "${@:2}")
        fails "$1" ranks 3 hslab ghost run/out -o out.h5
    }
    damage "run/out.hierarchy: No such file" rm out.hierarchy
    damage "run/out.cpu0001: No such file" rm out.cpu0001
    damage "run/out.cpu0001: the HDF5 file is truncated" truncate -s 3000 out.cpu0001
    damage "run/out.hierarchy: is cut short" sed -i "/^Grid = 4/,\$d" out.hierarchy
    damage "run/out.hierarchy: line 2: grid 1 has no complete GridEndIndex" sed -i '/GridEndIndex/d' out.hierarchy
    damage "the edges of grid 1 do not fit" sed -i 's/^GridRightEdge.*/GridRightEdge = 9 9 9/' out.hierarchy
    damage "run/out: RefineBy is missing" sed -i '/RefineBy/d' out
}

@test "an Enzo output saved on Windows reads the same" {
    oracle meshes make_enzo run 2
    hslab stats run/out >clean
    sed -i 's/$/\r/' run/out run/out.hierarchy
    hslab stats run/out | cmp clean -
}

@test "nearest samples of integers keep every digit, and missing ones stay missing" {
    oracle loads make_integers
    printf 'x\n1.5\n3.5\n9\n' >p.csv
    ranks 2 hslab route i.h5:/{id,gappy} --points p.csv --bare |
        prints '9007199254740995\tnan\t0\n9007199254740999\t8\t0\nnan\tnan\t-1' hslab cat --no-header
    hslab route i.h5:/flag --points p.csv | hslab stats --sum flag --no-header | prints 1 cat
    hslab route i.h5:/id --points p.csv --fill -2 --deliver | hslab stats --min id --no-header | prints -2 cat
    misused "--fill 0.5 is no value of 'id'" hslab route i.h5:/id --points p.csv --fill 0.5
    fails "give a --fill" hslab route i.h5:/lowest --points p.csv
}

@test "diffusion is refused if it is unstable, or would spread missing values" {
    oracle loads make_integers
    hslab gen array --shape 4,4,1 -o a.h5
    misused "from 0 to 1/4" hslab stencil a.h5 --diffuse 0.26 -q -o out.h5
    misused "unstable" hslab stencil a.h5 --diffuse -0.1 -o out.h5
    fails "'gappy' has missing values" ranks 2 hslab stencil i.h5:/gappy --diffuse 0.1 -o out.h5
    hslab stencil a.h5 --diffuse 0.25 -o out.h5
}
