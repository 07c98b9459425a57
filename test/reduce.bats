#!/usr/bin/env bats
# Expressions, and the tools that reduce or keep a view: stats, group, project and save.

load helpers

MOVING7=$DATA/enzo/moving7/DD0010/moving7_0010

@test "expressions give numpy's values, and 64-bit integers stay exact" {
    oracle arrays make_columns
    for isa in $(instruction_sets); do
        HSLAB_ISA=$isa oracle arrays check_expressions
    done
}

@test "a malformed expression is an error that shows the place" {
    oracle arrays make_columns
    misused "--where 'px > ': expected a name, a number or ( at the end" hslab cat t.h5 --where 'px > '
    misused "expected == for a comparison at '= 3'" hslab cat t.h5 --where 'n = 3'
    misused "no function 'sqr'; nearest: sqrt" hslab cat t.h5 --define 'a=sqr(px)'
    fails "quote a name as in \`x-velocity\`" hslab cat t.h5 --where 'velocity > 0'
    fails "already has a field 'w'" hslab cat t.h5 --define 'w=1'
    misused "less nesting" hslab cat t.h5 --where "$(printf '(%.0s' {1..5000})1"
}

@test "a defined field serves every later tool" {
    hslab gen amr --shape 8,8 | hslab chunk --define 'slope=Linear - x - 2 * y' -f slope -o view.json
    printf 'x,y\n.5,.5\n' >p.csv
    hslab ghost view.json | hslab route --points p.csv --sample linear | prints 1 hslab cat -f slope --no-header
    hslab sort view.json --key slope | prints '1\t1' hslab stats --min slope --max slope --no-header
    hslab project view.json --axis x | prints '1\t1' hslab stats --min slope --max slope --no-header
}

@test "groups of distinct keys have exact aggregates" {
    oracle arrays make_columns
    same_on_ranks out.h5 hslab group t.h5 --by tag,n --count --sum px --mean px --std px --max id
    oracle arrays check_groups out.h5
}

@test "bins in two dimensions are numpy's" {
    oracle arrays make_columns
    same_on_ranks out.h5 hslab group t.h5 --by 'v[0],w' --bins -2:2:7,0.01:1:5:log --count --sum n
    oracle arrays check_histogram out.h5
}

@test "weights apply to means and deviations only" {
    printf 'a,w\n1,1\n5,3\n' >t.csv
    prints '2\t6\t4\t1.7320508075688772\t1' hslab stats t.csv --count --sum a --mean a --std a --min a --weight w --no-header
    prints 3 hslab stats t.csv --mean a --weight 1 --no-header
    hslab group t.csv --by a --bins 0:9:1 --sum w --mean a --weight w | prints '4\t4' hslab cat -f sum_w,mean_a --no-header
    misused "--weight weighs only --mean and --std" hslab stats t.csv --count --sum a --weight w
    misused "--weight weighs only --mean and --std" hslab group t.csv --by a --weight w
    printf 'a\n1e15\n1000000000000001\n' >far.csv
    prints 0.5 hslab stats far.csv --std a --no-header
}

@test "a weighted radial profile is what brute force gives" {
    needs_data
    same_on_ranks out.h5 hslab group "$MOVING7" --sphere 0.75,0.75,0.75,0.1 --by radius --bins 0.002:0.1:8:log \
        --count --mean Density --std Density --weight cell_mass
    oracle leaves check_profile out.h5 "$MOVING7"
}

@test "the cell at the centre of a log-binned profile is reported" {
    hslab gen array --shape 3,3 -o a.h5
    hslab group a.h5 --by radius --bins 0.5:2:1:log 2>note | prints 8 hslab cat -f count --no-header
    prints 'hslab group: 1 row lies outside the bins' cat note
}

@test "projections of refined meshes are what brute force gives, at any size" {
    for ratio in 2 4; do
        oracle meshes make_enzo "run$ratio" "$ratio"
        for axis in x y z; do
            hslab project "run$ratio/out" --axis "$axis" --size 37,150 -o out.h5
            oracle leaves check_projection out.h5 "run$ratio/out" Density "$axis" plain
        done
        same_on_ranks out.h5 hslab project "run$ratio/out" --weight Density --size 23 --extent .1:.93,:.4
        oracle leaves check_projection out.h5 "run$ratio/out" Density z weighted
    done
}

@test "projections of real outputs are what brute force gives, with NaN where there is no weight" {
    needs_long_check
    needs_data
    same_on_ranks out.h5 hslab project "$MOVING7" -f Density --axis y --size 301
    oracle leaves check_projection out.h5 "$MOVING7" Density y plain
    same_on_ranks out.h5 hslab project "$MOVING7" -f Density --weight Density --sphere .7,.7,.7,.2 --size 100
    oracle leaves check_projection out.h5 "$MOVING7" Density z sphere
    hslab project "$DATA/amrex/plt_eb_3d" -f density -o out.h5
    oracle leaves check_projection out.h5 "$DATA/amrex/plt_eb_3d" density z plain
}

@test "an array's projection is its sum from front to back, whatever its blocks" {
    oracle arrays check_projections
}

@test "a level saved as one array is filled as ghosts are" {
    oracle meshes make_enzo run 2
    for interp in constant linear; do
        same_on_ranks out.h5 hslab save run/out --level 2 --interp "$interp"
        prints '24 20 16 7680' oracle leaves check_covering out.h5 run/out 2 "$interp"
    done
    hslab save run/out --level 1 --box .5:1,0:.5,.25: -o out.h5
    prints '6 5 6 180' oracle leaves check_covering out.h5 run/out 1 constant
    fails "has no level 3; its finest is 2" hslab save run/out --level 3 -o out.h5
}

@test "cells that a saved array's selection leaves out are missing" {
    hslab gen array --shape 130,110,90 -o a.h5
    for selection in '--sphere 60,50,40,33' '--where value>0.5' '--block 50 --chunk 1:5'; do
        read -ra options <<<"$selection"
        hslab chunk a.h5 "${options[@]}" --by spatial -o view.json
        ranks 3 hslab save view.json --level 0 | hslab stats --where 'value == value' --count --sum value,x |
            cmp <(hslab stats view.json --count --sum value,x) -
    done
}

@test "saved blocks and saved rows have the cells of the view" {
    hslab gen amr --block 8 | hslab chunk --sphere .4,.5,.5,.2 --where 'Density < 90' --define 'a=level+1' -o view.json
    hslab cat view.json -f x,y,z,a,Density >expected
    same_on_ranks blocks.h5 hslab save view.json
    hslab cat blocks.h5 -f x,y,z,a,Density | cmp expected -
    same_on_ranks rows.h5 hslab save view.json --rows -f x,y,z,a,Density
    hslab cat rows.h5 | cmp expected -
    fails "has only a selection of a mesh" hslab ghost blocks.h5 -o out.h5
}
