#!/usr/bin/env bats
# Snapshots whose groups, masses or box go by other names than the usual ones.

load helpers

@test "SWIFT's links and black holes have their masses" {
    oracle snapshots make_types
    prints 4 hslab stats a.hdf5:/DMParticles --sum Masses --no-header
    prints 1000 ranks 2 hslab stats a.hdf5:/PartType{1,5} --sum Masses --no-header
    hslab deposit a.hdf5:/PartType{5,1} --box-size 1 --size 1 --scheme ngp | prints 1000 hslab stats --mean density --no-header
}

@test "a misspelt group is refused beside other operands, though an absent type is only empty" {
    oracle snapshots make_types
    oracle snapshots make_set
    prints 2 hslab stats a.hdf5:/PartType{1,4} --count --no-header
    fails "no object 'Parttype2'" hslab stats a.hdf5:/{PartType1,Parttype2} --count
    fails "s.0.hdf5:/Parttype2: none of" hslab stats s.0.hdf5:/{PartType1,Parttype2} --count
}

@test "a box whose sides cannot be read is used only with --box-size" {
    oracle snapshots make_boxes
    prints 4 hslab stats formula.hdf5:/PartType1 --count --no-header
    fails "its LONG_X does not give the sides of a box; give --box-size" hslab stats formula.hdf5:/PartType1 --sphere .5,.5,.5,.1
    prints 1 hslab stats formula.hdf5:/PartType1 --box-size 2 --sphere .5,.5,1,.1 --count --no-header
}

@test "masses, velocities and ids are found in capitals, as FITS tables have them" {
    printf 'X,Y,Z,VX,VY,VZ,MASS,ID\n1,1,1,0,0,0,1,7\n2,1,1,4,0,0,3,9\n' >p.csv
    hslab label p.csv --link 2 | hslab halos | prints '4\t3\t7' hslab cat -f 'mass,velocity[0],most_bound' --no-header
}
