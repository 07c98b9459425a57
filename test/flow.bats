#!/usr/bin/env bats
# stencil, advect, and label on meshes.

load helpers

@test "derivatives of arrays are numpy's" {
    oracle flows check_derivatives
}

@test "a linear field has a constant gradient across level jumps and at walls" {
    hslab gen amr --shape 10,12,14 --levels 4 --block 6 -o m.h5
    same_on_ranks out.h5 hslab stencil m.h5 --gradient Linear
    hslab ghost m.h5 --boundary extrapolate --width 2 | hslab stencil --gradient Linear | hslab cat | cmp <(hslab cat out.h5) -
    prints 0 hslab stats out.h5 --where 'abs(Linear_dx - 1) + abs(Linear_dy - 2) + abs(Linear_dz - 3) > 1e-12' --count --no-header
    oracle meshes make_enzo run 4
    hslab stencil run/out --periodic none --define 'f=x-2*z' --gradient f |
        prints 0 hslab stats --where 'abs(f_dx - 1) + abs(f_dy) + abs(f_dz + 2) > 1e-12' --count --no-header
    fails "already has a field 'Linear_dx'" hslab stencil out.h5 --gradient Linear -o again.h5
}

@test "diffusion in blocks has the bits of numpy's on the undivided array" {
    oracle flows make_diffusing
    for name in cube sheet line; do
        for boundary in periodic edge 3; do
            for block in 1 4 100; do
                ranks 3 hslab stencil "$name.npy" --diffuse 0.15 --steps 7 --boundary "$boundary" --block "$block" -o "$block.h5"
                cmp <(hslab cat 1.h5) <(hslab cat "$block.h5")
            done
            oracle flows check_diffusion 1.h5 "$name" "$boundary"
        done
    done
    hslab gen amr -o m.h5
    fails "diffusion needs all of one level" hslab stencil m.h5 --diffuse 0.1 -o out.h5
}

@test "paths are those of Runge-Kutta on scipy's interpolation, whatever the blocks" {
    oracle flows make_flow
    hslab chunk flow.h5:/{u,v,w} --periodic xy -o flow.json
    same_on_ranks paths.h5 hslab advect flow.json --block 5 --points seeds.h5 --velocity u,v,w --dt 0.5 --steps 40 --paths --memory 16K
    hslab advect flow.json --points seeds.h5 --velocity u,v,w --dt 0.5 --steps 40 -o ends.h5
    oracle flows check_paths paths.h5 ends.h5
    fails "no field 'vx'" hslab advect flow.json --points seeds.h5 --velocity vx,v,w --dt 1 -o out.h5
    fails "--velocity u,v has 2 fields" hslab advect flow.json --points seeds.h5 --velocity u,v --dt 1 -o out.h5
}

@test "a rotation across levels comes back to its start, and missing velocity stops a particle" {
    hslab gen amr --shape 8,8 --block 4 | hslab chunk --define 'u=0.5-y' --define 'v=x-0.5' --define 'hole=where(x<0.3,nan,v)' -o m.json
    printf 'x,y\n0.7,0.65\n' >p.csv
    ranks 2 hslab advect m.json --points p.csv --velocity u,v --dt 0.006283185307179586 --steps 1000 |
        prints 1 hslab stats --where 'hypot(x - 0.7, y - 0.65) < 1e-10' --count --no-header
    hslab advect m.json --points p.csv --velocity u,hole --dt 0.1 --steps 99 | prints no-velocity hslab cat -f stop --no-header
}

@test "regions of an array are scipy's, also through periodic walls" {
    oracle flows make_speckle
    same_on_ranks out.h5 hslab label s.npy --above value=0.69
    oracle flows check_speckle out.h5 none
    ranks 2 hslab label s.npy --above value=0.69 --periodic xz --bare -o out.h5
    oracle flows check_speckle out.h5 xz
    hslab ghost maze.npy --block 7 --width 0 | ranks 7 hslab label --above value=0.5 |
        prints '-1\t0' hslab stats --min label --max label --no-header
}

@test "regions join across blocks, levels and walls as brute force says" {
    for ratio in 2 4; do
        oracle meshes make_enzo "run$ratio" "$ratio"
        same_on_ranks out.h5 hslab label "run$ratio/out" --above Density=0.66
        oracle flows check_regions out.h5 "run$ratio/out" 0.66
    done
}

@test "regions of a real output are what brute force says" {
    needs_data
    ranks 3 hslab label "$DATA/enzo/blast2d/DD0004/sb_L2x2_0004" -f Density --above Density=4.5 -o out.h5
    oracle flows check_regions out.h5 "$DATA/enzo/blast2d/DD0004/sb_L2x2_0004" 4.5
}

@test "delivered points are the probes, grouped by block, with their rows" {
    hslab gen amr --block 8 -o m.h5
    hslab gen table --rows 3000 | hslab save --define 'far=1.1*x' -o p.h5
    same_on_ranks out.h5 hslab route m.h5 --points p.h5 --position far,y,z --deliver --memory 64K
    hslab route m.h5 --points p.h5 --position far,y,z | hslab sort --key block --row-numbers |
        hslab cat -f id,row,block,Density | cmp <(hslab cat out.h5 -f id,row,block,Density) -
}

@test "a constant field is that constant on every seam between blocks" {
    hslab gen amr --shape 8,8 --block 2 | hslab chunk --define 'c=0.1' -f c -o m.json
    hslab gen array --shape 33,33 --domain -0.015625:1.015625,-0.015625:1.015625 | hslab save --rows -f x,y -o seams.h5
    hslab route m.json --points seams.h5 --sample linear | prints '0.1\t0.1' hslab stats --min c --max c --no-header
}

@test "only cat --ghosts shows a halo" {
    printf '\1\2\3\4' >a.bin
    hslab ghost a.bin --dtype u1 --block 2 --boundary 9 -o g.h5
    hslab cat g.h5 --ghosts --no-header | prints '9 1 1 0 2 0 3 1 2 1 3 0 4 0 9 1' xargs
    prints 10 hslab stats g.h5 --sum value --no-header
}
