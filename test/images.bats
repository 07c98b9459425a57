#!/usr/bin/env bats
# project on tables of particles, and along any line of sight.

load helpers

@test "a particle of any size has the spline's shape and keeps its mass, across periodic walls" {
    oracle images check_one_particle
}

@test "every instruction set paints a particle rightly" {
    for isa in $(instruction_sets); do
        HSLAB_ISA=$isa oracle images check_one_particle
    done
}

@test "sums and means of particles are what brute force gives, along any direction" {
    oracle images check_gas
    oracle images check_fitted_slant
}

@test "particles with no size make a histogram" {
    oracle images check_points
}

@test "an image of particles has the same bits on any ranks and threads" {
    oracle images make_gas 300000
    image=(hslab project gas.h5 --smooth h --box-size 10 --size 45 -f heat --weight Masses)
    same_on_ranks out.h5 "${image[@]}"
    mv out.h5 ranks.h5
    OMP_NUM_THREADS=5 "${image[@]}" -o out.h5
    cmp out.h5 ranks.h5
    hslab cat gas.h5 --where 'heat < 1.1' --define 'x=Coordinates[0]' --define 'y=Coordinates[1]' -f x,y,h,heat >gas.tsv
    same_on_ranks out.h5 hslab project gas.tsv --smooth h --size 3
}

@test "a mesh along any direction is what brute force gives" {
    oracle meshes make_enzo run 2
    oracle images check_tilted_mesh run/out
    hslab project run/out --axis 1,1,2 --sphere .1,.9,.5,.3 -o one.h5
    ranks 3 hslab project run/out --axis 1,1,2 --sphere .1,.9,.5,.3 -o three.h5
    cmp <(hslab cat one.h5) <(hslab cat three.h5)
}

@test "a mesh's image wraps through periodic walls, and can be of the least or greatest values" {
    oracle meshes make_enzo run 2
    oracle images check_straight_mesh run/out
    fails "is not within its domain" hslab project run/out --axis x --extent 0:1,0:2 -o out.h5
}

@test "missing values add nothing to an image, and a table with no fields is counted" {
    printf 'x,y,m\n0,0,1\n1,1,\n1,1,3\n' >t.csv
    hslab project t.csv --size 1 | prints 4 hslab cat --no-header
    hslab project t.csv --size 1 --mean | prints 2 hslab cat --no-header
    hslab project t.csv --size 1 --where 'x > 1' | prints 0 hslab cat --no-header
    hslab gen particles --rows 500 | hslab project --size 1 | prints 'count\n0.05' hslab cat
}

@test "project refuses what it cannot draw" {
    printf 'x,y,z,m,h\n0,0,0,inf,-1\n' >t.csv
    hslab gen array --shape 4,4 -o a.h5
    fails "'h' has -1, which is no length" hslab project t.csv --smooth h -o out.h5
    fails "'m' is not finite" ranks 2 hslab project t.csv -f m -o out.h5
    misused "--smooth needs a column or a length" hslab project t.csv --smooth -2 -o out.h5
    misused "is along the line of sight" hslab project t.csv --axis 1,1,0 --up 2,2,0 -o out.h5
    misused "has no direction" hslab project t.csv --axis 0,0,0 -o out.h5
    misused "is for a table" hslab project a.h5 --smooth 1 -o out.h5
    misused "has no axis 'time'" hslab project a.h5 --axis time -o out.h5
    misused "give only one of" hslab project a.h5 --min --weight 1 -o out.h5
    fails "has 2 dimensions" hslab project a.h5 --axis 1,1,1 -o out.h5
}
