#!/usr/bin/env bats
# Derivatives and samples where levels meet, and of fields on faces. Enzo's rarer outputs.

load helpers

VELOCITY=x-velocity,y-velocity,z-velocity

@test "every derivative is of second order where levels meet, on faces too" {
    oracle derivatives check_order
}

@test "a grid that is two cells thick has the right Laplacian" {
    oracle derivatives check_thin_grids
    hslab ghost run --box .5:.6,.2:.3,.2:.3 -o part.h5
    fails "too thin for a Laplacian" hslab stencil part.h5 --laplacian Density -o out.h5
}

@test "derivatives are the same with and without a ghost stage" {
    oracle derivatives make_nested
    all=(--bare --gradient "Density,x-velocity" --laplacian "Density,z-velocity" --curl "$VELOCITY")
    for view in "" "--periodic none" "--periodic y --sphere .3,.6,.3,.1" "--box 0:.2,0:1,0:1"; do
        read -ra words <<<"$view"
        hslab stencil run "${words[@]}" "${all[@]}" | hslab cat >direct
        hslab ghost run "${words[@]}" --width 2 --interp constant | hslab stencil "${all[@]}" | hslab cat | cmp direct -
    done
    hslab stencil run --boundary 3 --gradient Density | hslab cat >direct
    hslab ghost run --boundary 3 | hslab stencil --gradient Density | hslab cat | cmp direct -
    same_on_ranks out.h5 hslab stencil run "${all[@]}"

    hslab ghost run --sphere .3,.6,.3,.1 -o part.h5
    fails "needs ghost --width 2" hslab stencil part.h5 --laplacian z-velocity -o out.h5
}

@test "a field stays on its faces when it is saved or scaled" {
    oracle derivatives make_nested
    hslab stencil run --gradient x-velocity | hslab cat -f x-velocity_dx --no-header >direct
    # shellcheck disable=SC2016 # the backquotes are hslab's
    hslab save run --define 'u=1*`x-velocity`' -f u -o u.h5
    hslab stencil u.h5 --gradient u | hslab cat -f u_dx --no-header | cmp direct -
}

@test "fields on faces are sampled and advected where they sit" {
    oracle derivatives check_staggered_samples
}

@test "ghosts, samples, derivatives and images are right on stretched axes and with ratios by axis" {
    oracle derivatives check_uneven_cells athena-stretched
    oracle derivatives check_uneven_cells amrex-ratios
}

@test "Enzo's active particles are tables, and dark matter is 0 in grids that have none" {
    oracle derivatives make_odd_enzo
    hslab info run | grep /SmartStar
    prints '1\n2\n3' hslab cat run:/SmartStar -f particle_mass --no-header
    prints 4 ranks 2 hslab cat run:/CenOstriker -f particle_mass --no-header
    prints 1 hslab cat run:/particles -f particle_mass --no-header
    prints '120\t192' hslab stats run --count --sum Dark_Matter_Density --no-header
}

@test "Enzo's geometry and comoving unit of velocity follow from its parameters" {
    oracle derivatives make_nested
    cp run flat
    echo "Coordinate = 2" >>run
    hslab stats run --sum cell_volume --no-header | awk '{ exit !($1 > 0.499999 && $1 < 0.500001) }'
    fails "cylindrical" hslab stencil run --gradient Density -o out.h5
    echo "Coordinate = 3" >>run
    fails "is no geometry" hslab info run

    # A velocity is in units of sqrt(3/2 Omega (1 + initial redshift)) times 100 km/s for each Mpc/h.
    printf '%s\n' "ComovingCoordinates = 1" CosmologyHubbleConstantNow=0.7 CosmologyOmegaMatterNow=0.25 \
        CosmologyComovingBoxSize=10 CosmologyInitialRedshift=23 CosmologyCurrentRedshift=2 | cat flat - >run
    hslab info run | awk '/velocity unit/ { ok = $3 > 2.9999e8 && $3 < 3.0001e8 } END { exit !ok }'
}

@test "an expression that mixes faces and centres is differenced and sampled at the centres" {
    oracle derivatives check_mixed_places
    oracle derivatives make_nested
    # shellcheck disable=SC2016 # the backquotes are hslab's
    mix=(--define 'm=Density*`x-velocity`')
    hslab stencil run "${mix[@]}" --bare --gradient m | hslab cat >direct
    hslab ghost run | hslab stencil "${mix[@]}" --bare --gradient m | hslab cat | cmp direct -
    hslab route run "${mix[@]}" -f m --points points.csv --sample linear | hslab cat >direct
    hslab ghost run | hslab route "${mix[@]}" -f m --points points.csv --sample linear | hslab cat | cmp direct -

    hslab save run "${mix[@]}" -o saved.h5
    fails "--define it here" hslab stencil saved.h5 --gradient m
    fails "--define it here" hslab stencil saved.h5 --define n=2*m --gradient n
    hslab ghost run --sphere .3,.6,.3,.1 -o part.h5
    fails "needs the whole mesh" hslab stencil part.h5 "${mix[@]}" --gradient m
}

@test "a part of an array keeps its fields on their faces" {
    oracle derivatives make_nested
    hslab save run --level 0 -f y-velocity -o cube.h5
    hslab stencil cube.h5 --gradient y-velocity | hslab cat --index 3,:,: -f y-velocity_dy --no-header >expected
    hslab stencil cube.h5 --index 3,:,: --gradient y-velocity | hslab cat -f y-velocity_dx --no-header | cmp expected -
    prints 256 hslab stats cube.h5 --index :,::2,: --count --no-header
    fails "take no step in --index" hslab stencil cube.h5 --index :,::2,: --gradient y-velocity
}
