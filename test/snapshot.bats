#!/usr/bin/env bats
# Snapshots of Gadget, AREPO, SWIFT and their kin: their files, boxes, roles, units and constants.

# bats file_tags=sanitize

load helpers

@test "every real snapshot and catalogue reads as h5py reads it" {
    needs_data
    oracle snapshots check_real_files "$DATA/particles"
}

@test "each operand has the mass of its own header, and types with other columns read together" {
    oracle snapshots make_types
    prints 52 hslab stats a.hdf5:/PartType{1,2} --sum Masses --no-header
    prints 52 hslab stats a.hdf5:/PartType{2,1} --sum Masses --no-header
    prints 240 ranks 2 hslab stats {a,b}.hdf5:/PartType2 --sum Masses --no-header
    prints 4.5 hslab stats a.hdf5:/PartType{0,1} --sum Masses --no-header
    fails "Density" hslab stats a.hdf5:/PartType{0,1} --sum Density
    hslab save a.hdf5:/PartType0 | prints 0.125 hslab cat -f ElementAbundance/Iron --no-header
    hslab info a.hdf5:/PartType1 | grep "Masses: from the header's MassTable"
}

@test "a set of files is read once and whole, or refused with the file that is at fault" {
    oracle snapshots make_set
    prints '5\t10' ranks 2 hslab stats s.{1,2}.hdf5:/PartType1 --count --sum ParticleIDs --no-header
    for flaw in no-group short stale; do
        oracle snapshots make_set $flaw
        fails "s.2.hdf5:/PartType1" hslab stats s.0.hdf5:/PartType1 --count
    done
    oracle snapshots make_set total
    fails "its files have 5 rows, but its header counts 6" hslab stats s.0.hdf5:/PartType1 --count
    rm s.1.hdf5
    fails "s.1.hdf5: No such file" hslab stats s.0.hdf5:/PartType1 --count
    prints 2 hslab stats s.0.hdf5:/PartType1 --only-named --count --no-header
}

@test "a box wraps along the axes and at the lengths that its run says" {
    oracle snapshots make_boxes
    for case in cube:111 long:10 walled:101 halved:1111 isolated:0 gadget4:0 swift:0; do
        prints "${case#*:}" hslab stats "${case%:*}.hdf5:/PartType1" --sphere .5,.5,.5,.1 --sum ParticleIDs --no-header
    done
    fails "long.hdf5" hslab label {cube,long}.hdf5:/PartType1 --link 0.1 -o out.h5
    prints 6 hslab stats {cube,long}.hdf5:/PartType1 --box-size 1 --sphere .5,.5,.5,.1 --count --no-header
}

@test "halos finds masses, velocities and ids whatever a code calls them, and keeps their units" {
    oracle snapshots make_codes
    for code in tng eagle swift; do
        hslab label $code.hdf5:/PartType5 --link 1 | hslab halos -o halos.h5
        prints '4\t9.875\t1\t9223372036854775809' hslab cat halos.h5 -f 'mass,position[0],velocity[0],most_bound' --no-header
        prints '800\t39.5\t5' hslab cat halos.h5 --define 'm=cgs(mass)' --define 'x=cgs(position[0])' --define 'v=cgs(velocity[0])' -f m,x,v --no-header
        prints '0.25\t3\t0.75' hslab cat halos.h5 --define t=@time --define z=@redshift --define e=@Softening -f t,z,e --no-header
    done
    hslab label tng.hdf5:/PartType5 --define 'mass=2*Masses' --link 1 | hslab halos | prints 8 hslab cat -f mass --no-header
}

@test "the gas of a TNG cut-out has its mass in grams" {
    needs_data
    hslab stats "$DATA/particles/tng_cutout.hdf5:/PartType0" --define 'g=cgs(Masses)' --sum g --no-header |
        awk '{ ratio = $1 / (0.010016973392339423 * 1.989e43 / 0.6774) } END { exit !(NR == 1 && ratio > 1 - 1e-14 && ratio < 1 + 1e-14) }'
}

@test "Gadget-2's binary files read in either format, byte order and width" {
    oracle snapshots check_binary
    oracle snapshots make_binary
    prints '0.5\t1\t8' hslab stats snap:/PartType1 --define t=@time --define z=@redshift --define L=@BoxSize --max t,z,L --no-header
    fails "/PartType0, /PartType1, /PartType4" hslab cat snap
    truncate -s -5 snap
    fails "snap: is cut short" hslab cat snap:/PartType1
}

@test "blocks with other labels than Gadget-2's are columns, or are reported as left out" {
    oracle snapshots make_other_blocks
    hslab save snap:/PartType0 -o gas.h5 2>notes
    prints '10\t0\n20\t64\n30\t-1' hslab cat gas.h5 -f TEMP,TNGB --no-header
    prints '0.5\n0.25' hslab cat snap:/PartType4 -f iM --no-header
    grep 'left out Zs' notes
}

@test "a real file of Gadget-2's gives the answers of yt" {
    needs_data
    oracle snapshots check_expected "$SHARED"
}

@test "points have a radius from --center, their sphere or the middle of their box, across walls" {
    printf 'x,y\n0.25,5\n9.5,5\n5,5\n' >p.csv
    prints '0.25\n0.5' hslab cat p.csv --box-size 10 --sphere 0,5,1 -f radius --no-header
    prints '0.75\n0' hslab cat p.csv --box-size 10 --sphere 0,5,1 --center 9.5,5 -f radius --no-header
    prints '4.75\n4.5\n0' hslab cat p.csv --box-size 10 -f radius --no-header
    prints '0.25\t5' hslab cat p.csv --center 0,5 --where 'radius < 1' --no-header
    prints '1\n38\n20' hslab cat p.csv --box-size 10 --define 'radius=4*x' -f radius --no-header
    prints '0.5\n19\n10' hslab cat p.csv --define 'u=2*x' --position u,y --center 0,5 -f radius --no-header
    run -1 hslab cat p.csv -f radius
    [[ $output == *"give --center or --sphere" ]]
    printf 'x,radius\n1,2\n' >own.csv
    prints 2 hslab cat own.csv --sphere 0,5 -f radius --no-header
    fails "has a column 'radius' of its own" hslab cat own.csv --center 0
}

@test "regions and the next tool of a pipe go by --position" {
    oracle snapshots make_catalogue
    prints 2 hslab stats groups.hdf5:/Group --sphere 1,1,1,1 --count --no-header
    prints 1 hslab stats groups.hdf5:/Group --position GroupCM --box 2:4,:,: --count --no-header
    hslab label groups.hdf5:/Group --position GroupCM --link 1 | hslab halos | prints '3\n8.25' hslab cat -f 'position[0]' --no-header
}

@test "a copy of one component does not stand for all the positions" {
    oracle snapshots make_lattice
    hslab save lattice.hdf5:/PartType1 --define 'a=Coordinates[0]' -f a,Coordinates |
        prints 8 hslab stats --sphere 8,8,8,1 --count --no-header
    hslab save lattice.hdf5:/PartType1 -f 'Coordinates[0],Coordinates[2]' -o xz.h5
    fails "name them with --position" hslab label xz.h5 --link 0.5
}

@test "--fof takes its length from all the points, however they were cut" {
    oracle snapshots make_lattice
    groups() { hslab label "$@" | hslab stats --max label --no-header; }
    prints 7 groups lattice.hdf5:/PartType1 --fof 0.99 --sphere 8,8,8,1
    prints 0 groups lattice.hdf5:/PartType1 --fof 1.01 --sphere 8,8,8,1
    hslab save lattice.hdf5:/PartType1 --sphere 8,8,8,3 | hslab save --sphere 8,8,8,1 -o part.h5
    prints 7 groups part.h5 --fof 0.99
    prints 0 groups part.h5 --fof 1.01

    # With no walls the points span 15, and so are 15/16 apart on average.
    prints 7 groups lattice.hdf5:/PartType1 --box-size 0 --fof 1.06 --sphere 8,8,8,1
    prints 0 groups lattice.hdf5:/PartType1 --box-size 0 --fof 1.07 --sphere 8,8,8,1
    fails "give --link" hslab label part.h5 --box-size 0 --fof 0.2 -o out.h5
    fails "give --link" hslab label cutout.hdf5:/PartType1 --fof 0.2 -o out.h5
}
