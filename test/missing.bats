#!/usr/bin/env bats
# Missing values, logical types, units and constants, through expressions, aggregates and sorts.

load helpers

@test "expressions keep missing values missing, and the integers beside them exact" {
    oracle reductions make_gappy
    oracle reductions check_gappy_expressions
}

@test "aggregates skip missing values, and missing keys are one group that comes last" {
    oracle reductions make_gappy
    oracle reductions check_gappy_totals
    asked=(--by 'end,small' --count --min id --max id --mean id --std id)
    hslab group t.h5 "${asked[@]}" -o whole.h5
    oracle reductions check_gappy_groups whole.h5
    ranks 3 hslab group t.h5 "${asked[@]}" --memory 4K -o spilled.h5
    cmp <(hslab cat whole.h5) <(hslab cat spilled.h5)
}

@test "missing keys sort last in both directions" {
    oracle reductions make_gappy
    oracle reductions check_gappy_sorts
}

@test "an integer divided by 0 is missing" {
    printf 'a,b\n7,0\n9007199254740995,1\n' >t.csv
    prints 'nan\tnan\n9007199254740995\t0' hslab cat t.csv --define 'q=a//b' --define 'r=a%b' -f q,r --no-header
    prints '2\t9007199254740995' hslab stats t.csv --define 'q=a//b' --count --min q --no-header
}

@test "a missing text is empty, and sorts last" {
    printf '# %s\n' '%ECSV 1.0' --- datatype: '- {name: name, datatype: string}' '- {name: n, datatype: int64}' >t.ecsv
    printf 'name n\nb 1\n"" 2\na 3\n' >>t.ecsv
    prints 2 hslab cat t.ecsv --where 'isnan(name)' -f n --no-header
    hslab sort t.ecsv --key name | prints '3\n1\n2' hslab cat -f n --no-header
    hslab group t.ecsv --by name --sum n | prints 2 hslab cat --where 'name == ""' -f sum_n --no-header
}

@test "a centroid is the mean of the values that are not missing" {
    printf 'x,v\n0.1,1.5\n0.2,\n0.3,2.5\n5,\n' >t.csv
    hslab group t.csv --voxel 1 | prints '2\t3\nnan\t1' hslab cat -f v,count --no-header
}

@test "enumerations compare with their names, bools with true, and float16 with what was typed" {
    oracle reductions make_meanings
    prints 5 hslab stats t.h5 --where 'kind == "star"' --sum mass --no-header
    prints 4 hslab stats t.h5 --where 'flag & (kind != "dark") & (mass > 1)' --sum mass --no-header
    prints 2 hslab stats t.h5 --where 'flag == false' --sum mass --no-header
    prints 5 hslab stats t.h5 --where 'half == 0.1' --sum mass --no-header
    fails "kind: no value 'stars'; nearest: star" hslab cat t.h5 --where 'kind == "stars"'
}

@test "groups keep their keys' types, and the units that are still true" {
    oracle reductions make_meanings
    oracle reductions check_meanings
}

@test "expressions use a file's constants and cgs factors, which groups pass on" {
    oracle reductions make_snapshot a.hdf5 0.25
    oracle reductions make_snapshot b.hdf5 0.5
    prints '3.25\t60000000000' hslab stats a.hdf5:/PartType0 --define 't=@time+@redshift' \
        --define 'g=cgs(Masses)' --max t --sum g --no-header
    hslab group a.hdf5:/PartType0 --by Other --sum Masses |
        prints '10000000000\n20000000000' hslab cat --define 'g=cgs(sum_Masses)*@HubbleParam' -f g --no-header
    fails "records no cgs factor for 'Other'" hslab cat a.hdf5:/PartType0 --define 'g=cgs(Other)'
    run -2 hslab cat a.hdf5:/PartType0 --define 'g=cgs(2*Masses)'
    [[ $output == *"the one field that cgs() takes"* ]]
    fails "no constant 'tyme'; nearest: " hslab cat a.hdf5:/PartType0 --where '@tyme > 0'
    hslab save a.hdf5 b.hdf5 --path /PartType0 --define 'h=@HubbleParam' -f h | prints 0.5 hslab stats --max h --no-header
    fails "b.hdf5" hslab stats a.hdf5 b.hdf5 --path /PartType0 --define 't=@time' --max t
}

@test "the rows of a periodic mesh keep its box" {
    hslab gen array --shape 4 -o a.h5
    hslab save a.h5 --domain 10:14 --periodic x --rows -f x,value -o rows.h5
    prints '10.5\n13.5' hslab cat rows.h5 --sphere 10,0.6 -f x --no-header
}
