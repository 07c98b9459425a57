#!/usr/bin/env bats
# Stages that users write: those of unit/stage.c. project.bats has the manual's.

# bats file_tags=sanitize

load helpers

stage() {
    ranks "$1" "$BUILD/test/stage" "${@:2}"
}

@test "a stage reads the selected rows in batches, and adds a column" {
    hslab gen table --rows 1000 -o t.h5
    hslab cat t.h5 --where 'x < 0.5' --define 'twice=2*y' -f id,twice >expected
    for n in 1 3; do
        hslab chunk t.h5 --where 'x < 0.5' -f id | stage "$n" twice --column y --memory 1K | hslab cat | diff expected -
    done
    stage 1 twice t.h5 --column x --bare --prefix my_ -o out.h5
    prints my_twice head -n 1 <(hslab cat out.h5)
    h5dump -a /my_twice/units out.h5 | grep '"cm"'
    stage 1 twice --help | grep -e '--column NAME .*what to read'
    only_files t.h5 expected out.h5
}

@test "a stage makes a new table, with text and missing values" {
    printf '%s\n' name,n,x a,,1.5 b,2,2.5 ,3, d,4,4.5 >t.csv
    stage 2 firsts t.csv -o out.csv
    prints 'name,n,x\na,,1.5\n,3,' cat out.csv
    stage 3 firsts t.csv --where 'n == 4' | prints 'name\tn\tx\nd\t4\t4.5' hslab cat
    stage 1 twice t.csv --column n | prints '18\t6' hslab stats --sum twice --mean twice --no-header
}

@test "a stage that fails says why once, and writes nothing" {
    printf '%s\n' name,x a,1 b,2 >t.csv
    run -1 --separate-stderr stage 3 twice t.csv --column name -o out.h5
    # shellcheck disable=SC2154 # run sets it
    prints "twice: 'name' is S1, and cannot be read as float64" without_launcher "$stderr"
    run -1 stage 1 shift t.csv
    [[ $output == "shift: t.csv: holds a table, but this tool reads a mesh"* ]]
    run -2 stage 1 twice t.csv --colum x
    run -1 stage 1 twice t.csv --column x -o t.csv
    only_files t.csv
}

@test "a stage gets an array's tiles with ghosts, and writes an array" {
    hslab gen array --shape 12,10,7 -o a.h5
    same_on_ranks out.h5 "$BUILD/test/stage" shift a.h5 --periodic xyz --block 5 --column value
    diff <(hslab cat a.h5 --index 0:10 -f value --no-header) <(hslab cat out.h5 --index 2:12 -f lower --no-header)
    diff <(hslab cat a.h5 --index 10:12 -f value --no-header) <(hslab cat out.h5 --index 0:2 -f lower --no-header)
    diff <(hslab cat a.h5 --no-header -f value,y) <(hslab cat out.h5 --no-header -f value,centre)
    h5ls out.h5 | grep 'lower .*{12, 10, 7}'
}

@test "a stage gets the selected pieces of a refined mesh, with stored ghosts or new ones" {
    hslab gen amr -o m.h5
    local sphere=(--sphere '0.5,0.5,0.5,0.2')
    stage 3 shift m.h5 "${sphere[@]}" --column Density -o made.h5
    hslab ghost m.h5 "${sphere[@]}" --width 2 | stage 2 shift --column Density -o stored.h5
    diff <(hslab cat made.h5 -f lower) <(hslab cat stored.h5 -f lower)
    diff <(hslab cat m.h5 "${sphere[@]}" -f y --no-header) <(hslab cat made.h5 -f centre --no-header)

    stage 1 shift m.h5 "${sphere[@]}" --column x |
        prints 0 hslab stats --where 'abs(((x - lower) / 2)^3 / cell_volume - 1) > 1e-9' --count --no-header
    prints "$(hslab stats m.h5 "${sphere[@]}" --where 'Density > 2' --count --no-header)" \
        stage 2 count m.h5 "${sphere[@]}" --where 'Density > 2'
}
