#!/usr/bin/env bats
# Meshes, paths and halos in threads. The inputs are just large enough to be shared by five.

load helpers
load threads

CUBE=(cube.h5:/{value,packed,u,v,w} --block 32 --periodic xyz)
SPHERE=(--sphere '60,50,40,55')

# mesh_results RUNNER...: run each tool that computes a mesh or reduces one, as RUNNER OUTPUT TOOL ...
# Its field packed has to be decoded, which the threads cannot tell from the chosen fields.
mesh_results() {
    "$@" slopes.h5 stencil "${CUBE[@]}" -f value --gradient packed --laplacian value
    "$@" ball.h5 save "${CUBE[@]}" "${SPHERE[@]}" --define twice=2*value --where 'u < 0.9' -f twice --level 0
    "$@" image.h5 project "${CUBE[@]}" -f value --axis y --weight u
    "$@" profile.h5 group "${CUBE[@]}" "${SPHERE[@]}" --where 'u < 0.9' --by radius --bins 0:55:11 --sum value
    "$@" smooth.h5 stencil "${CUBE[@]}" -f value --diffuse 0.1 --steps 2
    "$@" ghosts.h5 ghost amr.h5 -f Linear --boundary extrapolate
}

@test "meshes are right, and the same in 1, 2 and 5 threads" {
    oracle threaded_meshes make
    same_in_threads amr.h5 gen amr --shape 64,64,64 --levels 6
    mesh_results same_in_threads
    oracle threaded_meshes check_meshes
}

@test "paths and halos are right, and the same in 1, 2 and 5 threads" {
    oracle threaded_meshes make
    same_in_threads paths.h5 advect "${CUBE[@]}" --points seeds.h5 --velocity u,v,w --dt 2 --steps 10 --paths
    same_in_threads halos.h5 halos members.h5
    oracle threaded_meshes check_particles
}

@test "a block that cannot be read gives one error and no file, in any threads" {
    oracle threaded_meshes make
    oracle threaded_meshes damage
    for threads in 1 5; do
        fails "cube.h5:/packed" hslab stencil "${CUBE[@]}" -f value --gradient packed --threads $threads -o out.h5
    done
}

on_two_ranks() {
    HSLAB_IO=mpi ranks 2 hslab "${@:2}" --threads 2 -q -o "$1"
}

@test "meshes, paths and halos in threads combine with ranks, MPI-IO and little memory" {
    oracle threaded_meshes make
    on_two_ranks amr.h5 gen amr --shape 64,64,64 --levels 6
    mesh_results on_two_ranks
    on_two_ranks paths.h5 advect "${CUBE[@]}" --points seeds.h5 --velocity u,v,w --dt 2 --steps 10 --paths --memory 16M
    on_two_ranks halos.h5 halos members.h5
    oracle threaded_meshes check_meshes
    oracle threaded_meshes check_particles
}
