#!/usr/bin/env bats
# Bins, deviations, voxels and weights where rounding or the range of floats could mislead them.

load helpers

@test "a value on a bin's edge is in that bin, for decimals, logarithms and large integers" {
    oracle reductions check_edges
}

@test "deviations and weighted means are right for floats of any size, and for large integers" {
    oracle reductions check_deviations
}

@test "a stray point does not merge the voxels of the others" {
    printf 'x,y\n0.1,0.1\n0.6,0.6\n1.1,1.1\n1.2,1.2\n-1e30,-1e30\n' >t.csv
    hslab group t.csv --voxel 0.5 | prints '1\n1\n1\n2' hslab cat -f count --no-header
    echo '1.7e308,0' >>t.csv
    fails "a coordinate of 1.7e+308 is too far out for --voxel 0.5" hslab group t.csv --voxel 0.5 -o out.h5
}

@test "a mean on a refined mesh is by volume, unless --weight says otherwise" {
    hslab gen amr --shape 8,8 --levels 3 -o mesh.h5
    prints 0.25 hslab stats mesh.h5 --define 'corner=x < 0.5 && y < 0.5' --mean corner --no-header
    read -r cells levels < <(hslab stats mesh.h5 --count --sum level --no-header)
    hslab stats mesh.h5 --mean level --weight 1 --no-header |
        awk -v cells="$cells" -v levels="$levels" '{ exit $1 != levels / cells }'
}

@test "a projection with --weight 1 is the plain mean along the line" {
    hslab gen array --shape 2,4 -o a.h5
    hslab project a.h5 --define 'h=y' -f h --axis y --weight 1 | prints '2\n2' hslab cat -f h --no-header
}

@test "cgs() gives a mesh's lengths, volumes and masses as its parameters define them" {
    needs_data
    mesh=$DATA/enzo/moving7/DD0010/moving7_0010
    read -r length volume density mass < <(hslab stats "$mesh" --define 'l=cgs(x)/x' --define 'd=cgs(Density)/Density' \
        --define 'v=cgs(cell_volume)/cell_volume' --define 'm=cgs(cell_mass)/cell_mass' --max l,v,d,m --no-header)
    oracle reductions check_enzo_factors "$mesh" "$length" "$volume" "$density" "$mass"
    fails "records no cgs factor for 'x'" hslab stats "$mesh" --domain 0:9,0:9,0:9 --define 'l=cgs(x)' --max l
}
