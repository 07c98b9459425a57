#!/usr/bin/env bats
# What values mean: how that is read, merged among operands, carried through tools and stored.

load helpers

# column FILE...: the values of v in those files, on one line.
column() {
    hslab cat "${@/%/.h5}" -f v --no-header | paste -sd ' '
}

@test "every tool that keeps rows or cells keeps their types, attributes, box and constants" {
    oracle schemas make_inputs
    hslab gen array --shape 4,4,4 --domain -1:3,0:4,0:4 --periodic xyz -o flow.h5
    local n=0 command
    while read -ra command; do
        hslab "${command[@]}" -o "rows-$((n += 1))-${command[0]}.h5" </dev/null
    done <<'END'
save points.h5
save points.h5 --where serial>7 --sphere 1,2,2,1.9
sort points.h5 --key half:desc
sort points.h5 --key kind,parent --memory 10K
sort points.h5 --curve hilbert
ghost points.h5 --radius 0.5
label points.h5 --link 0.5
route flow.h5 --points points.h5
route flow.h5 --points points.h5 --deliver
advect flow.h5 --points points.h5 --velocity value,value,value --dt 0.01
END
    ranks 3 hslab sort points.h5 points.h5 --key heat -o rows-merged.h5
    oracle schemas check_carried points.h5 rows-*.h5

    while read -ra command; do
        hslab "${command[@]}" cells.h5:/{serial,flag,kind,half,parent,count,heat} \
            -o "cells-$((n += 1))-${command[0]}.h5" </dev/null
    done <<'END'
save
save --index 1:,::-1
save --level 0 --box 1:3,0:4,0:2
save --sphere 2,2,2,1.5 --block 2
save --rows --where serial>7
sort --key half
ghost --block 2
stencil --gradient heat
label --above heat=30
END
    hslab ghost cells-11-save.h5 | ranks 2 hslab save -o cells-twice.h5
    oracle schemas check_carried cells.h5 cells-*.h5
}

@test "a derived value has a unit and a factor only where they are still true" {
    oracle schemas make_inputs
    local n=0 command dataset unit factor words
    while IFS='|' read -r command dataset unit factor; do
        read -ra words <<<"$command"
        hslab "${words[@]}" -o $((n += 1)).h5 </dev/null
        echo "$n.h5|$dataset|$unit|$factor" >>wanted
    done <<'END'
save points.h5 --define e=heat*load             | e          | -    | -
save points.h5 --define e=heat                  | e          | keV  | 1.5e-9
save points.h5 --define e=cgs(heat)             | e          | -    | 1
save points.h5 -f where[1]                      | where[1]   | kpc  | 3e21
group points.h5 --by kind --sum heat            | sum_heat   | keV  | 1.5e-9
group points.h5 --by kind --std heat            | std_heat   | keV  | 1.5e-9
group points.h5 --by heat --count               | heat       | keV  | 1.5e-9
group points.h5 --by heat --count               | count      | -    | -
group points.h5 --voxel 2 -f where,heat         | heat       | keV  | 1.5e-9
deposit points.h5 --size 4                      | density    | Msun / (kpc)^3 | 7.407407407407407e-32
project cells.h5:/heat --weight 1               | heat       | keV  | 1.5e-9
project cells.h5:/heat                          | heat       | -    | -
stencil cells.h5:/heat --laplacian heat         | heat_laplacian | - | -
stencil cells.h5:/heat --diffuse 0.1            | heat       | keV  | 1.5e-9
END
    hslab label points.h5 --link 0.9 | hslab halos -o halos.h5
    echo 'halos.h5|mass|Msun|2e33' >>wanted
    oracle schemas check_derived wanted
}

@test "cells that are cut out are missing, and the integers beside them stay exact" {
    oracle schemas make_inputs
    hslab save cells.h5:/{serial,flag,kind,half,parent,count} --level 0 --where 'serial % 2 == 0' -o cut.h5
    oracle schemas check_holes cut.h5
    hslab cat cut.h5 -f serial,flag,kind,parent --index 0,0,:2 --no-header >got
    hslab cat cells.h5:/{serial,flag,kind,parent} -f serial,flag,kind,parent --index 0,0,:1 --no-header >first
    diff got <(cat first - <<<$'nan\tnan\tnan\tnan')
    prints 32 hslab stats cut.h5 --where 'flag || !flag' --count --no-header
}

@test "ghosts get a type that has the value beyond the walls" {
    oracle schemas make_operands
    ghosts() {
        hslab ghost "$1.h5:/v" --boundary "$2" | hslab cat --ghosts -f v --no-header | cut -f 1 | paste -sd ' '
    }
    prints 'nan -128 5 nan' ghosts i1 nan
    prints 'nan 1152921504606846977 nan' ghosts i8 nan
    prints 'nan nan 7 nan' ghosts u1-gap nan
    prints '0 nan 7 0' ghosts u1-gap 0
    prints 'nan nan 7 nan' ghosts u1-gap extrapolate
    prints '-1 255 -1' ghosts u1 -1
    prints '0.5 -128 5 0.5' ghosts i1 0.5
    fails "'v' has an integer that float64 would round" hslab ghost i8.h5:/v --boundary 0.5 -o o.h5
    fails "needed to mark the missing cells" hslab ghost i8-least.h5:/v --boundary nan -o o.h5
    fails "'v' is int8, which lacks an extrapolated value" hslab ghost i1.h5:/v --boundary extrapolate -o o.h5
}

@test "every float16, and bools, go from .npy to HDF5 as they are" {
    oracle schemas make_halves
    hslab save little.npy -o little.h5
    hslab save big.npy --index ::-3,5: -o big.h5
    hslab save bool.npy -o bool.h5
    oracle schemas check_halves
}

@test "operands are widened without loss, in either order" {
    oracle schemas make_operands
    prints '-128 5 255' column i1 u1
    prints '255 -128 5' column u1 empty i1
    prints 'nan 7 255 0' column u1-gap u1 u1-zero
    prints '0 255 nan 7' column u1-zero u1 u1-gap
    prints '1152921504606846977 nan 3' column i8 i8-gap
    prints '1152921504606846977 18446744073709551614' column i8 u8
    prints 'nan 3 0.5' column i8-gap f4
    prints 1 hslab stats i8-round.h5 f4.h5 --where 'v == 2^60' --count --no-header
    prints 'star gas' column stars gas
    prints 3 hslab stats early.h5 late.h5 --sum v --no-header
}

@test "a text file whose column has gaps, or nothing else, leaves another's ids exact" {
    printf 'id,v\n9007199254740993,1\n' >full.csv
    printf 'id,v\nNA,2\n5,3\n' >gaps.csv
    printf 'id,v\n,4.5\n' >blank.csv
    prints '9007199254740993\t1\nnan\t2\n5\t3' hslab cat full.csv gaps.csv --no-header
    prints 'nan\t4.5\n9007199254740993\t1' ranks 2 hslab cat blank.csv full.csv --no-header
}

@test "operands that cannot be joined are refused, and both are named" {
    oracle schemas make_operands
    refused() {
        fails "$3" hslab save "$1.h5" "$2.h5" -o o.h5
        run -1 hslab save "$2.h5" "$1.h5" -o o.h5
        [[ $output == *"$1.h5"* && $output == *"$2.h5"* ]]
    }
    refused i8 f4 "i8.h5: 'v' has the value 1152921504606846977, which does not fit the float64 that f4.h5"
    refused i1 u8 "i1.h5: 'v' has the value -128, which does not fit the uint64 that u8.h5"
    refused i8-least i8-gap "which has to mark the missing values of i8-gap.h5"
    refused i1 text "text.h5: 'v' is S1, but int8 in i1.h5"
    refused i8 pairs "pairs.h5: 'v' has 2 components, but 1 in i8.h5"
    refused km m "m.h5: 'v' has the unit m, but km in km.h5"
    refused stars dust "dust.h5: 'v' gives its names some values, but others in stars.h5"
    refused less more "less.h5 lacks the column 'w', which more.h5 has"
    fails "cgs" hslab stats early.h5 late.h5 --define 'c=cgs(v)' --sum c
}

@test "what operands disagree on is an error only when it is used, also after saving" {
    oracle schemas make_operands
    hslab save more.h5 less.h5 --define 'a=v*@h' -f a | prints 1.4 hslab stats --max a --no-header
    fails "@time is not the same in more.h5 and less.h5" hslab stats more.h5 less.h5 --where 'v < @time' --count
    hslab save more.h5 less.h5 -f v -o both.h5
    oracle schemas check_merged_attributes both.h5
    prints 0.7 hslab stats both.h5 --define a=@h --max a --no-header
    fails "@time is not the same in the files that both.h5" hslab stats both.h5 --where 'v < @time'
}

@test "each operand hides its own ghosts, and different boxes and domains are not merged" {
    hslab gen table --rows 200 -o t.h5
    hslab ghost t.h5 --radius 1e-9 -o none.h5
    hslab ghost t.h5 --radius 0.2 --box-size 1 -o some.h5
    prints 600 ranks 2 hslab stats none.h5 some.h5 t.h5 --count --no-header

    hslab save t.h5 --box-size 1 -o one.h5
    hslab save t.h5 --box-size 5 -o five.h5
    fails "one.h5 and five.h5 are not in the same box" hslab label one.h5 five.h5 --link 0.01 -o o.h5
    hslab save t.h5 five.h5 -o both.h5
    fails "not in the same box; give --box-size" hslab stats both.h5 --sphere 0,0,0,0.1 --count
    hslab label both.h5 --box-size 1 --link 0.01 -o o.h5

    hslab gen array --shape 4 --domain 0:1 -o a.h5
    hslab gen array --shape 4 --domain 0:2 -o b.h5
    fails "a.h5 and b.h5 are not in the same domain" hslab cat a.h5 b.h5
    prints 7 hslab stats a.h5 b.h5 --domain 0:8 --max x --no-header
}

@test "scale_factor unpacks NetCDF variables and plain integers, and nothing of a simulation" {
    oracle schemas make_conventions
    prints '8\t3' hslab cat plain.h5:/ --no-header
    prints 8 hslab stats plain.h5:/real --mean real --no-header
    prints 2 hslab stats netcdf.h5:/real --mean real --no-header
    hslab save plain.h5:/ | prints '8\t3' hslab cat --no-header
    hslab save snap.hdf5:/PartType1 | prints '8\t8' hslab cat --no-header

    local filled='1\tnan\t255\tnan\nnan\t1152921504606846978\t1\t1\nnan\t1152921504606846976\t2\t2\nnan\tnan\t3\t3'
    prints "$filled" hslab cat fills.h5 --no-header
    hslab save fills.h5 | prints "$filled" hslab cat --no-header
}

@test "datasets in subgroups are columns, and info says what is not" {
    oracle schemas make_subgroups
    hslab save nested.h5 -f a/x,id,a/b/y -o saved.h5
    oracle schemas check_subgroups saved.h5
    prints '{"a/x":3,"id":1,"a/b/y":[5,6]}' hslab cat saved.h5 --json --where 'id == 1'
    hslab save saved.h5 -f a/x | prints 'a/x\n3\n4' hslab cat
    hslab save nested.h5 --define a=@step -f a,a/x | prints 'a\ta/x\n12\t3\n12\t4' hslab cat

    hslab info nested.h5 >shown
    grep 'left out.*/other' shown
    grep 'left out.*/title' shown
    hslab save nested.h5 -q -o all.h5 2>said
    grep 'left out /other' said
    hslab save nested.h5 -f id -o some.h5 2>said
    [ ! -s said ]
    prints 7 hslab stats broken.h5 --sum a/x --no-header
    fails "column 'a/lost' cannot be opened" hslab save broken.h5 -o o.h5
}

@test "Enzo and AMReX give their constants, and Enzo's fields the factors that it records" {
    needs_data
    local enzo=$DATA/enzo/moving7/DD0010/moving7_0010
    # near VALUE EXPRESSION OPERAND...: the greatest value, to the six digits that Enzo prints.
    near() {
        hslab stats "${@:3}" --define "e=$2" --max e --no-header |
            awk -v wanted="$1" '{ print; ok = ($1 / wanted - 1)^2 < 1e-10 } END { exit !ok }'
    }
    hslab save "$enzo" -o saved.h5
    for input in "$enzo" saved.h5; do
        near 0.81751317119117 @time "$input"
        near 9.9910277956689 @redshift "$input"
        near 16 '@TopGridDimensions[2]' "$input"
        near 6.24041e-27 'cgs(Density) / Density' "$input"
        near 1.650691e15 'cgs(TotalEnergy) / TotalEnergy' "$input" # 4.06287e7 squared
    done

    # A column density is in g/cm^2. The box is 1 Mpc/h comoving, with h = 0.5.
    hslab project "$enzo" -f Density --size 4 -o image.h5
    near 3.503940e-3 'cgs(Density) / Density' image.h5

    local plotfile=$DATA/amrex/plt1_Y
    near "$(awk 'NR == 2 { n = $1 } NR == n + 4 && NR > 2 { print $1 + 1 }' "$plotfile/Header")" '@time + 1' "$plotfile"
}

@test "a huge array is opened, and a corner of it read, in little memory" {
    needs_plain_build
    oracle schemas make_huge
    ulimit -d $((300 * 1024))
    prints 3 hslab stats huge.h5:/d --box 8999:9002,8999:9002,8999:9002 --sum d --no-header
}

@test "an array that is long on one axis is projected in little memory" {
    needs_plain_build
    oracle schemas make_long
    ranks 2 hslab project tall.npy -o tall.h5
    (
        ulimit -d $((100 * 1024))
        hslab project wide.npy --weight 1 -o wide.h5
    )
    oracle schemas check_long
}
