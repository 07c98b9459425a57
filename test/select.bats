#!/usr/bin/env bats
# Readers of meshes, selections and chunks.

load helpers

MOVING7=$DATA/enzo/moving7/DD0010/moving7_0010
BLAST=$DATA/enzo/blast2d/DD0004/sb_L2x2_0004
GALAXY=$DATA/enzo/galaxy/galaxy0030

@test "every selection in the table of yt's answers holds" {
    needs_data
    oracle leaves check_expected "$SHARED/expected/meshes.tsv" "$DATA"
}

@test "selections of real outputs are the cells that brute force finds in their raw datasets" {
    needs_data
    for name in moving7/DD0000/moving7_0000 collapse-ghosts/DD0001/DD0001 blast2d/DD0004/sb_L2x2_0004; do
        oracle leaves check_selections "$DATA/enzo/$name" Density
    done
    oracle leaves check_selections "$DATA/amrex/plt1_Y" 'Y(O2)'
}

@test "selections wrap on some axes and stop at others, at ratios 2 and 4" {
    for ratio in 2 4; do
        oracle meshes make_enzo "run$ratio" "$ratio"
        oracle leaves check_selections "run$ratio/out" Density
    done
}

@test "a slice on any face has one layer of cells, and the domain's area" {
    needs_data
    for at in 0 0.29 0.35 0.4025 0.57 0.58 0.6575 1; do
        hslab stats "$BLAST" --slice "x=$at" --define 'one=round(fwidth[1] * 400)' --sum one --no-header
    done | uniq -c | prints '      8 400' cat
    for at in 0.75 0.6875 0.8125; do
        prints 1 hslab stats "$MOVING7" --slice "z=$at" --define 'area=fwidth[0]*fwidth[1]' --sum area --no-header
    done
}

@test "in a sphere at a periodic corner every radius is within its own" {
    hslab gen array --shape 10,10,10 --periodic xyz -o a.h5
    prints '8\t0.8660254037844386' hslab stats a.h5 --sphere 0,10,0,1.5 --count --max radius --no-header
    prints '1' hslab stats a.h5 --sphere 0,10,0,1.5 --center 9.5,9.5,9.5 --where 'radius == 0' --count --no-header
}

@test "an empty selection is a header and no rows" {
    hslab gen amr -o m.h5
    hslab chunk m.h5 --box 2:3,0:1,0:1 | prints 'Density\tLinear' ranks 3 hslab cat
    hslab save m.h5 --where 'level > 9' | prints 'Density\tLinear' hslab cat
    hslab save m.h5 --sphere 5,5,5,1 | prints '0\tnan' hslab stats --count --mean Density --no-header
    hslab group m.h5 --sphere 5,5,5,1 --by level | prints 'level\tcount' hslab cat
}

@test "selections intersect across a pipe as they do in one command" {
    hslab gen amr -o m.h5
    hslab chunk m.h5 --sphere .5,.5,.5,.3 --define 'a=2*Density' | hslab chunk --box .4:,:,:.6 --where 'a > 30' |
        ranks 2 hslab cat >piped
    hslab cat m.h5 --sphere .5,.5,.5,.3 --define 'a=2*Density' --box .4:,:,:.6 --where 'a > 30' | cmp piped -
    [ "$(wc -l <piped)" -gt 1000 ]
}

@test "the galaxy's chunks and cells are counted from its index alone" {
    needs_data
    hslab chunk "$GALAXY" --by io | hslab info --chunks --no-header | cut -f2 | prints '5 1 20 28 20 16 13 14 26 30' xargs
    prints 3644460 ranks 3 hslab stats "$GALAXY" --count --no-header
    prints 2582873 hslab stats "$GALAXY" --sphere 0.5,0.5,0.5,0.1 --count --no-header
    hslab chunk "$GALAXY" --chunk 3 | hslab chunk --by spatial | hslab info --chunks --no-header | prints 28 wc -l
    hslab info "$GALAXY" --chunks --max-blocks 16 --no-header | cut -f2 | prints '5 1 16 4 16 12 16 4 16 13 14 16 10 16 14' xargs
    fails "galaxy0030.cpu0000: No such file" hslab stats "$GALAXY" --sum Density
}

@test "the chunks, one by one, are the whole selection" {
    hslab gen amr --block 8 | hslab chunk --sphere .4,.5,.5,.2 --max-blocks 30 -o view.json
    count=$(hslab info view.json --chunks --no-header | wc -l)
    [ "$count" -gt 2 ]
    for ((k = 0; k < count; k++)); do
        hslab cat view.json --chunk "$k" -f chunk,block,Density --no-header
    done | cmp <(hslab cat view.json -f chunk,block,Density --no-header) -
    cmp <(hslab cat view.json --chunk 1:3) <(hslab cat view.json --where '1 <= chunk < 3')
    fails "has no chunk $count, only 0 to $((count - 1))" hslab cat view.json --chunk "$count"
}

@test "a cell's corners surround its centre" {
    hslab gen array --shape 2,2 --domain 0:1,0:4 -o a.h5
    hslab cat a.h5 --point .7,1 -f fcoords_vertex --no-header | xargs -n 2 | sort | prints '0.5 0\n0.5 2\n1 0\n1 2' cat
}

@test "--index gives what numpy gives, in every format and order" {
    oracle arrays check_indexing
}

@test "NetCDF variables are unpacked, and their missing values are skipped" {
    oracle arrays check_netcdf
}

@test "an array of rows reads as a table" {
    printf '\1\2\3\4\5\6' >rows.bin
    prints 'a\tb\n3\t4\n5\t6' hslab cat rows.bin --dtype u1 --columns a,b --where 'a > 1'
}

@test "the start of a terabyte is read at once" {
    truncate -s 1T huge.bin
    hslab chunk huge.bin --dtype i8 --index 0:10 | prints 10 ranks 1 hslab stats --count --no-header
}

@test "Enzo's particles are a table, with true masses" {
    needs_data
    same_on_ranks out.h5 hslab save "$MOVING7:/particles"
    oracle leaves check_particles out.h5 "$MOVING7"
    hslab cat out.h5 -f x,y,z --no-header | awk '
        function near(d) { d = d < 0 ? -d : d; return d > 0.5 ? 1 - d : d }
        near($1 - 0.9)^2 + near($2 - 0.9)^2 + near($3)^2 <= 0.09 { n++ } END { print n }' >inside
    prints "$(cat inside)" hslab stats "$MOVING7:/particles" --sphere .9,.9,0,.3 --count --no-header
}

@test "a wrong selection is an error that names the value" {
    hslab gen amr --shape 8,8 -o m.h5
    fails "0.5,0.5,0.5,0.1" hslab chunk m.h5 --sphere 0.5,0.5,0.5,0.1
    fails "0:1" hslab chunk m.h5 --box 0:1
    fails "no axis for --slice z=0" hslab chunk m.h5 --slice z=0
    fails "runs backwards along x" hslab chunk m.h5 --box 1:0,0:1
    fails "--index is for arrays" hslab chunk m.h5 --index 0:1
    misused "has no length" hslab chunk m.h5 --ray 0,0:0,0
    misused "not 'halves'" hslab chunk m.h5 --by halves
}

@test "a damaged plotfile or .npy is an error that names the file" {
    needs_data
    damage() {
        rm -rf plt && cp -r "$DATA/amrex/plt1_Y" plt && chmod -R u+w plt && (cd plt && "${@:2}")
        fails "$1" ranks 2 hslab stats plt
    }
    damage "plt/Header: line 7: expected" sed -i '7s/.*/three/' Header
    damage "plt/Header: line 13: expected" sed -i "13,\$d" Header
    damage "plt/Level_1/Cell_H: No such file" rm Level_1/Cell_H
    damage "plt/Level_2/Cell_D_00000: No such file" rm Level_2/Cell_D_00000
    damage "plt/Level_2/Cell_D_00000: is cut short" truncate -s -8 Level_2/Cell_D_00000
    printf '\x93NUMPY\1\0\100\0{' >short.npy
    fails "short.npy: its .npy header is cut short" hslab stats short.npy
}
