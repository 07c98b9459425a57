#!/usr/bin/env bats
# Groups, halos, voxels, deposits and power spectra of particles.

load helpers

GADGET=$DATA/particles/gadget4
LIDAR=$DATA/particles/lidar_xyzi.npy

@test "friends of friends finds exactly Gadget-4's own groups" {
    needs_data
    same_on_ranks out.h5 hslab label "$GADGET/snapdir_001/snapshot_001.0.hdf5:/PartType1" --fof 0.2 --min-size 32
    oracle particles check_gadget_groups out.h5 "$GADGET/groups_001"
    hslab halos out.h5 | prints '67\t8106' hslab stats --count --sum count --no-header
}

@test "friends of friends are scipy's in a clustered box, periodic or not" {
    hslab gen particles --rows 300000 -o p.h5
    same_on_ranks out.h5 hslab label p.h5 --link 0.4 --min-size 3
    oracle particles check_friends out.h5 0.4 100 3
    ranks 3 hslab label p.h5 --link 0.9 --box-size 0 -o out.h5
    oracle particles check_friends out.h5 0.9 0 1
    hslab label p.h5 --link 1e-5 -o out.h5
    oracle particles check_friends out.h5 1e-5 100 1
}

@test "long linking lengths give the brute-force answer, and half the box is refused" {
    needs_long_check
    for case in '14 3 0.3' '5 3 0.45' '300 2 0.06' '60 1 0.03'; do
        read -r count dimensions link <<<"$case"
        oracle particles make_sparse "$count" "$dimensions"
        same_on_ranks out.h5 hslab label sparse.h5 --box-size 1 --link "$link"
        oracle particles check_friends out.h5 "$link" 1 1
    done
    fails "half its box" hslab label sparse.h5 --box-size 1 --link 0.5 -o out.h5
}

@test "points just outside a periodic box are linked, and those with no position are not" {
    printf 'x,y,z\n5,5,5\n-0.01,1,1\nnan,1,1\n9.98,1,1\n10.005,1,1\n' >p.csv
    for n in 1 2 7; do
        ranks "$n" hslab label p.csv --box-size 10 --link 0.02 | prints '0\n1\n-1\n1\n1' hslab cat -f label --no-header
    done
}

@test "crowds at one place, or close to each other, cost no quadratic time" {
    oracle particles make_piles
    ranks 1 hslab label piles.h5 --link 1 | ranks 1 hslab halos | prints '200000\n200000\n200000' hslab cat -f count --no-header
}

@test "equal rows share a label, in the order of their first rows" {
    printf 'a,b\nx,1\ny,1\nx,1\nx,2\ny,1\n' >t.csv
    ranks 7 hslab label t.csv --unique a,b | prints '0\n1\n0\n2\n1' hslab cat -f label --no-header
    hslab gen table --rows 200000 | hslab save --define 'k=id%50000' -f k -o t.h5
    same_on_ranks out.h5 hslab label t.h5 --unique k
    hslab cat out.h5 --no-header | awk '!($1 in seen) { seen[$1] = n++ } seen[$1] == $2 { right++ } END { exit right != 200000 }'
}

@test "halos' properties are those of direct sums" {
    oracle particles make_halos
    same_on_ranks out.h5 hslab halos h.h5 --box-size 10 --softening 0.05
    oracle particles check_halos out.h5 0.05
    hslab halos h.h5 --box-size 10 -o out.h5
    oracle particles check_halos out.h5 0
}

@test "voxels of a lidar scan are numpy's, for each way of picking" {
    needs_data
    for pick in centroid first nearest; do
        same_on_ranks out.h5 hslab group "$LIDAR" --columns x,y,z,w --voxel 0.25 --pick "$pick" --memory 1M
        oracle particles check_voxels out.h5 "$LIDAR" 0.25 "$pick"
    done
    hslab label "$LIDAR" --columns x,y,z,w --unique x,y,z | hslab group --by label | prints 5107 hslab stats --max count --no-header
}

@test "millimetre voxels over a hundred metres do not overflow" {
    oracle particles make_cloud
    hslab group cloud.npy --columns x,y,z,w --voxel 0.001 -o out.h5
    oracle particles check_voxels out.h5 cloud.npy 0.001 centroid
    printf 'x,y\n0.4,0\n0.6,0\n1.4,0\ninf,0\n' >p.csv
    hslab group p.csv --voxel 1 --origin 0.5,0 2>note | prints '0.4\t0\t1\n1\t0\t2' hslab cat --no-header
    prints 'hslab group: left out 1 row with no finite position' cat note
}

@test "deposits and their power spectra are numpy's, for every scheme and dimension" {
    oracle particles check_spectra
}

@test "a deposit and its spectrum have the same bits on any ranks and in any order of particles" {
    hslab gen particles --rows 50000 -o p.h5
    same_on_ranks grid.h5 hslab deposit p.h5 --size 20 --scheme tsc --interlace
    hslab sort p.h5 --curve hilbert | hslab deposit --size 20 --scheme tsc --interlace | hslab cat | cmp <(hslab cat grid.h5) -
    same_on_ranks power.h5 hslab xspec grid.h5
    hslab plot power.h5 | grep ' k '
    fails "give --box-size" hslab deposit p.h5 --box-size 0 --size 4 -o out.h5
    fails "--lmax is for the sky" hslab xspec grid.h5 --lmax 3 -o out.h5
    fails "has no contrast" hslab xspec grid.h5 --define 'd=density*20-1' -f d -o out.h5
}

@test "17 million particles in one cell are all counted" {
    needs_long_check
    truncate -s 51000000 zeros.bin
    hslab deposit zeros.bin --dtype u1 --columns x,y,z --box-size 2 --size 2 --scheme ngp | prints 17000000 hslab stats --max density --no-header
}

@test "each block of points gets copies of those near it, which only cat --ghosts shows" {
    oracle particles make_sparse 2000 3
    same_on_ranks out.h5 hslab ghost sparse.h5 --box-size 1 --radius 0.13 --grid 3
    oracle particles check_near out.h5 0.13 3
    prints 2000 hslab stats out.h5 --count --no-header
    printf 'x,block\n0,0\n1,0\n1.5,1\n3,1\n' >pieces.csv
    hslab ghost pieces.csv --radius 0.5 | hslab cat --ghosts --no-header | tail -n +5 | prints '1.5\t0\t1\n1\t1\t1' cat
}

@test "records in several files sort by mixed keys, in memory or through scratch, to the same bytes" {
    oracle particles make_records
    same_on_ranks out.h5 hslab sort r.h5:/plain r.h5:/zipped --key f:desc,tag:desc,k --row-numbers --memory 300K
    oracle particles check_records out.h5
    hslab sort r.h5:/plain r.h5:/zipped --key f:desc,tag:desc,k --row-numbers -o whole.h5
    oracle particles check_records whole.h5
    only_files out.h5 r.h5 whole.h5
    fails "a scratch file in absent: No such file" env HSLAB_SCRATCH=absent hslab sort whole.h5 --key k --memory 300K -o out.h5
}

@test "Hilbert's curve steps from face to face, and Morton's interleaves bits" {
    oracle particles check_curves
}

@test "more distinct keys than fit in memory give the same groups" {
    hslab gen table --rows 100000 | hslab chunk --define 'k=where(x<0.5,7,id%30000)' --where 'y>0.1' -o t.json
    same_on_ranks out.h5 hslab group t.json --by k --count --std x --max id --weight z --memory 1M
    hslab group t.json --by k --count --std x --max id --weight z | hslab cat | cmp <(hslab cat out.h5) -
}

@test "several text files are one table, with columns matched by name" {
    printf 'a,b\n1,x\n' >1.csv
    printf 'b\ta\nlong\t0.5\n' >2.tsv
    printf 'a,c\n1,2\n' >3.csv
    hslab sort 1.csv 2.tsv --key a | prints 'a\tb\n0.5\tlong\n1\tx' hslab cat
    fails "3.csv lacks the column 'b'" hslab cat 1.csv 3.csv
}

@test "halos in two dimensions have velocities, and one with no mass has no radius" {
    printf '%s\n' x,y,vx,vy,label,mass 0,0,1,2,0,1 2,0,3,2,0,1 5,5,0,0,1,0 >t.csv
    hslab halos t.csv | prints '2\t2\t1\nnan\tnan\tnan' hslab cat -f velocity,radius --no-header
}

@test "a deposit's window holds for its whole grid, and its twin may come first" {
    hslab gen particles | hslab deposit --size 16 --interlace -o d.h5
    cmp <(hslab xspec d.h5 | hslab cat) <(hslab xspec d.h5 -f density_shifted,density | hslab cat)
    hslab xspec d.h5 -f density --index ::2,::2,::2 | hslab cat -f shot_noise --no-header | prints nan sort -u
}

@test "a deposit weighs by mass, unless --weight says otherwise" {
    printf 'x,y,mass,w\n1,1,2,10\n3,1,6,30\n' >p.csv
    mean() { hslab deposit p.csv --box-size 4 --size 2 "$@" | hslab stats --mean density --no-header; }
    prints 0.5 mean
    prints 0.125 mean --weight 1
    prints 2.5 mean --weight w
}

@test "a row whose label is missing is in no halo, and cells weigh what their density says" {
    printf 'x,label\n1,4\n2,\n3,4\n' >p.csv
    hslab halos p.csv | prints '4\t2\t2' hslab cat -f label,count,position --no-header
    hslab gen array --shape 4,4 --domain 0:1,0:1 | hslab label --define 'density=where(y<0.25,32*x,0)' --above density=10 |
        hslab halos | prints 3.75 hslab cat -f mass --no-header
}

@test "a box that does not start at 0 keeps its corner in halos, ghosts and deposits" {
    oracle particles make_shifted_box
    hslab label DD:/particles --link 0.25 | hslab halos | prints '-0.96875\t-0.25' hslab cat -f 'position[0],position[1]' --no-header
    hslab ghost DD:/particles --radius 0 --grid 1 | prints '-0.875\n0.9375' hslab cat -f x --no-header
    hslab deposit DD:/particles --size 4 --scheme ngp | prints '-1\t0' hslab cat --where 'density > 0' -f x,y --no-header
}

@test "a mean that is only noise is refused, and --raw gives numpy's spectrum of the field" {
    oracle particles make_signed
    hslab deposit signed.h5 --box-size 7 --size 8 --weight v -o v.h5
    fails "is only noise, so it has no contrast; --raw" hslab xspec v.h5 -o out.h5
    fails "is only noise" hslab xspec signed.npy -o out.h5
    hslab xspec signed.npy --define 'd=1+value' -f d -o out.h5
    same_on_ranks raw.h5 hslab xspec v.h5 --raw
    oracle particles check_raw raw.h5
}

@test "what is linear in a deposit keeps its window, and anything else needs --window" {
    hslab gen particles --rows 2000 | hslab deposit --size 8 -o d.h5
    spectrum() { hslab xspec "$@" | hslab cat -f k,P; }
    spectrum d.h5 >expected
    spectrum d.h5 --define 'r=4*density' -f r | cmp - expected
    spectrum d.h5 --define 'r=-(density+density)/8' -f r | cmp - expected
    hslab xspec d.h5 -f cell_mass | hslab cat -f shot_noise | cmp - <(hslab xspec d.h5 | hslab cat -f shot_noise)
    fails "give --window" hslab xspec d.h5 --define 'r=sqrt(density)' -f r -o out.h5

    hslab save d.h5 --define 'r=4*density' -f r -o scaled.h5
    fails "give --window" hslab xspec scaled.h5 -o out.h5
    spectrum scaled.h5 --window cic | cmp - expected
    spectrum scaled.h5 --window none | cmp - <(spectrum d.h5 --window none)
    run -1 cmp expected <(spectrum d.h5 --window none)
}

@test "grids of different boxes have no spectra together" {
    hslab gen particles --rows 100 -o p.h5
    hslab deposit p.h5 --size 4 -o a.h5
    hslab deposit p.h5 --size 4 --box-size 200 -o b.h5
    fails "b.h5" hslab xspec a.h5 b.h5 -o out.h5
}
