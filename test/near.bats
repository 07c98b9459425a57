#!/usr/bin/env bats
# The particles near points, and the spherical overdensities around them.

load helpers

GADGET=$DATA/particles/gadget4

make_line() {
    printf 'x,y,z,mass\n1,0,0,2\n9.5,0,0,3\n5,0,0,4\n0.25,0,0,5\n' >p.csv
    printf 'x,y,z,r\n0,0,0,1\n3,0,0,0.5\n5,0,0,\n4.5,0,0,0.5\n' >c.csv
}

@test "near lists each point's particles in the input's order, by the nearest image" {
    make_line
    hslab near p.csv --box-size 10 --points c.csv --radius r |
        prints '0\t2\t1\t1\t1\n0\t3\t0.5\t-0.5\t1\n0\t5\t0.25\t0.25\t1\n3\t4\t0.5\t0.5\t0.5' \
            hslab cat -f 'point,mass,radius,offset[0],search_radius' --no-header
    hslab near p.csv --where 'mass != 5' --points c.csv --nearest 1 --bare --prefix n_ |
        prints 'n_point\tn_radius\n0\t1\n1\t2\n2\t0\n3\t0.5' hslab cat -f n_point,n_radius
}

@test "near finds what brute force does, in cores, lattices, piles and fewer dimensions" {
    oracle neighbours check_scenes 1,2,1G 1,1,64K
}

@test "near has the same bits on any ranks and threads, in any memory" {
    needs_long_check
    oracle neighbours check_scenes 1,5,1G 3,2,1G 4,1,200K
}

@test "near finds what scipy does around every particle of a clustered box" {
    hslab gen particles --rows 60000 -o p.h5
    oracle neighbours check_against_scipy p.h5 100
}

@test "near gives an empty table for no particles, no points, or nothing in reach" {
    make_line
    echo x,y,z >none.csv
    for search in '--radius 9' '--nearest 2'; do
        # shellcheck disable=SC2086 # an option and its value
        ranks 3 hslab near p.csv --where 'x > 99' --points c.csv $search | prints 0 hslab stats --count --no-header
        # shellcheck disable=SC2086
        hslab near p.csv --points none.csv $search | prints 0 hslab stats --count --no-header
    done
    hslab near p.csv --where 'x > 9' --points c.csv --radius 1 | hslab halos --overdensity 1 |
        prints '0\tnan\n1\tnan\n2\tnan\n3\tnan' hslab cat -f point,so_mass --no-header
}

@test "near takes the leaf cells of a mesh, with their masses" {
    hslab gen amr --levels 3 -o mesh.h5
    printf 'x,y,z\n0.45,0.5,0.55\n' >c.csv
    hslab stats mesh.h5 --sphere 0.45,0.5,0.55,0.2 --count --sum cell_mass --sum Density >expected
    hslab near mesh.h5 --points c.csv --radius 0.2 | hslab stats --count --sum cell_mass --sum Density | diff expected -
}

@test "near names what is wrong with its points and options" {
    make_line
    printf 'a,b,c,r\n0,0,0,-1\n' >other.csv
    printf 'x,y\n0,0\n' >flat.csv
    misused "--radius or --nearest" hslab near p.csv --points c.csv
    misused "give only one" hslab near p.csv --points c.csv --radius 1 --nearest 1
    misused "needs a length" hslab near p.csv --points c.csv --radius -1
    fails "no field 'size'" hslab near p.csv --points c.csv --radius size
    fails "--points-position" hslab near p.csv --points other.csv --radius 1
    fails "negative radius" hslab near p.csv --points other.csv --points-position a,b,c --radius r
    fails "have 2 axes" hslab near p.csv --points flat.csv --radius 1
    fails "--prefix" hslab near p.csv --define point=1 --points c.csv --radius 1
}

@test "near refuses points in another unit, until they are converted" {
    needs_data
    near=(hslab near "$GADGET/snapdir_001/snapshot_001.0.hdf5:/PartType1" --nearest 1 --bare)
    gas=$DATA/particles/tng_cutout.hdf5:/PartType0
    fails "its positions are in 3.08568e+21 cm a h^-1, but those of" "${near[@]}" --points "$gas"
    hslab save "$gas" --define 'a=Coordinates[0]/1000' --define 'b=Coordinates[1]/1000' \
        --define 'c=Coordinates[2]/1000' -f a,b,c -o points.h5
    "${near[@]}" --points points.h5 --points-position a,b,c | hslab cat --no-header | prints 100 wc -l
    # EAGLE's unit is the same, at another time.
    "${near[@]}" --points "$DATA/particles/eagle_cutout.hdf5:/PartType0" -o near.h5
}

@test "near keeps to its memory when pairs far outnumber particles, and a pile is no trouble" {
    needs_plain_build
    hslab gen particles --rows 200000 -o p.h5
    hslab gen particles --rows 50 -o c.h5
    (ulimit -d 60000 && hslab near p.h5 --points c.h5 --radius 100 --bare --memory 8M -o out.h5)
    prints 10000000 hslab stats out.h5 --count --no-header
    hslab save p.h5 --define x=1 --define y=2 --define z=3 -f x,y,z -o pile.h5
    ranks 1 hslab near pile.h5 --points pile.h5 --nearest 2 | prints '400000\t0' hslab stats --count --max radius --no-header
}

@test "spherical overdensities are those of direct sums, and missing where the search was too small" {
    oracle neighbours make_clumps
    hslab near clumps.h5 --box-size 20 --points centres.h5 --radius reach -o near.h5
    ranks 3 hslab halos near.h5 --overdensity 30 -o out.h5
    oracle neighbours check_spheres out.h5 30 reach
    hslab near clumps.h5 --box-size 20 --points centres.h5 --radius 0.9 |
        hslab halos --overdensity '@search_points / 2' -o out.h5
    oracle neighbours check_spheres out.h5 30 0.9
}

@test "spherical masses are Gadget-4's own, on any ranks" {
    needs_data
    hslab near "$GADGET/snapdir_001/snapshot_001.0.hdf5:/PartType1" --radius 3 -o near.h5 \
        --points "$GADGET/groups_001/fof_subhalo_tab_001.0.hdf5:/Group" --points-position GroupPos
    same_on_ranks out.h5 hslab halos near.h5 --overdensity 5549.5
    oracle neighbours check_gadget_masses out.h5 "$GADGET"
}

@test "--overdensity refuses what it cannot measure, and takes circles in two dimensions" {
    make_line
    hslab near p.csv --points c.csv --radius 9 -o near.h5
    hslab near p.csv --points c.csv --radius 9 --bare -o bare.h5
    hslab sort near.h5 --key radius -o sorted.h5
    fails "through hslab near" hslab halos p.csv --box-size 10 --define point=0 --overdensity 1
    fails "--mass 1" hslab halos bare.h5 --overdensity 1
    fails "hslab sort --key point" hslab halos sorted.h5 --overdensity 1
    fails "--overdensity" hslab halos near.h5 --overdensity mass
    misused "above 0" hslab halos near.h5 --overdensity 0
    misused "for labelled groups" hslab halos near.h5 --overdensity 1 --softening 1

    # A mass of 7 within 1 is 2.2 for each area, and would be 1.7 for each volume.
    hslab near p.csv --position x,y --points c.csv --points-position x,y --radius 2 |
        hslab halos --overdensity 2 | prints '7\t1' hslab cat --where 'point == 0' -f so_mass,so_radius --no-header
}

@test "rows that are cut after the search do not pass for empty space" {
    # A mass of 4 within 1.5 has a density of 0.28, and 5 within 3 only 0.04.
    printf '%s\n' x,y,z {0.25,0.5,0.75,1.5,3},0,0 >p.csv
    printf 'x,y,z\n0,0,0\n' >c.csv
    hslab near p.csv --points c.csv --radius 4 -o near.h5
    hslab save near.h5 --where 'radius < 1' -o cut.h5
    sphere() { hslab halos "$@" --overdensity 0.2 | hslab cat -f so_mass,so_radius --no-header; }

    prints '4\t1.5' sphere near.h5
    prints 'nan\tnan' sphere near.h5 --where 'radius < 1'
    prints 'nan\tnan' sphere cut.h5
    prints '3\t1.5' sphere near.h5 --where 'x != 0.5'
}

@test "halos gives the position of the most bound member, within the box" {
    printf 'x,y,label,id\n9,1,0,7\n-0.25,1,0,8\n0.25,1,0,9\n' >p.csv
    hslab halos p.csv --box-size 10 | prints '8\t9.75\t1' hslab cat -f most_bound,most_bound_position --no-header
}

@test "cells of several sizes are not counted alike where they have no masses" {
    hslab gen amr --levels 2 | hslab save -f Linear --define 'label=Linear*0 > 1' -o mesh.h5
    printf 'x,y,z\n0.5,0.5,0.5\n' >c.csv
    hslab near mesh.h5 --points c.csv --radius 0.2 -o near.h5
    fails "--mass cell_volume" hslab halos mesh.h5
    fails "--weight cell_volume" hslab deposit mesh.h5 --size 4 --box-size 1
    fails "no masses" hslab halos near.h5 --overdensity 1
}

@test "a million pairs go through a pipe as row numbers, and read as the whole table does" {
    hslab gen particles --rows 50000 -o p.h5
    hslab gen particles --rows 400 --seed 2 | hslab save --define 'r=ParticleIDs / 10' -o c.h5
    for options in '--radius r --define mass=2 --define v=-Velocities[1]' '--nearest 2600 --bare --prefix n_' \
        '--radius 26 -f ParticleIDs --box-size 90,0,100 --memory 1M'; do
        read -ra options <<<"$options"
        hslab near p.h5 --points c.h5 "${options[@]}" -o whole.h5
        hslab near p.h5 --points c.h5 "${options[@]}" | tee manifest | ranks 3 hslab save -o piped.h5
        [ "$(jq -r .format manifest)" = pairs ]
        oracle neighbours check_same whole.h5 piped.h5
    done

    hslab near p.h5 --points c.h5 --radius r >manifest
    [ "$(jq -r .format manifest)" = columns ]
    hslab save p.h5 | hslab near --points c.h5 --radius r | hslab stats --sum ParticleIDs >expected
    hslab near p.h5 --points c.h5 --radius r | hslab chunk -o pairs.json
    hslab stats pairs.json --sum ParticleIDs | diff expected -
    fails "p.h5" hslab save pairs.json -o p.h5
    hslab gen particles --rows 50000 --seed 3 -o p.h5
    fails "changed since" hslab stats pairs.json --sum ParticleIDs
}
