#!/usr/bin/env bats
# Command lines and launchers.

load helpers

@test "wrong usage is one line and status 2" {
    hslab gen array -o a.h5
    misused "no tool 'srot'" hslab srot
    misused "no option '--wid'; nearest: --width" hslab ghost a.h5 --wid 2
    misused "--width needs a whole number, not '-1'" hslab ghost a.h5 --width -1
    misused "takes no -o; redirect it with >" hslab stats a.h5 -o s.csv
    misused "--width needs a value" hslab ghost a.h5 --width
    misused "--interp needs constant|linear, not 'cubic'" ranks 3 hslab ghost a.h5 --interp cubic
    misused "--keep takes no value" hslab cat a.h5 --keep=yes
    misused "--fields is given twice" hslab cat a.h5 -f x -f y
    misused "--key or --curve is required" hslab sort a.h5
    misused "--memory needs a size" hslab sort a.h5 -k value --memory lots
    misused "start with convert|verify|diff|bench, not 'a.h5'" hslab h5layout a.h5 --to sharded
    misused "--periodic needs axes" hslab cat a.h5 --periodic yes
    misused "--domain needs LOW:HIGH" hslab cat a.h5 --domain 1:0,0:1,0:1
}

@test "values can be attached, options can follow operands, and -- ends them" {
    hslab gen table --rows=3 -qo-t.h5
    prints 3 hslab stats --count --no-header -- -t.h5
    prints 3 hslab stats ./-t.h5 -fid --count --no-header
}

@test "help and the version are printed once, however many ranks run" {
    [ "$(ranks 3 hslab sort --version)" = "$(hslab --version)" ]
    [ "$(ranks 3 hslab sort --help)" = "$(hslab help sort)" ]
}

@test "a launcher from another MPI is refused, unless the copies are meant to be independent" {
    fails "SLURM_STEP_NUM_TASKS is 4" env SLURM_STEP_NUM_TASKS=4 hslab gen table
    SLURM_NTASKS=4 hslab gen table --rows 3 -o t.h5
    prints '3\n3' ranks 2 env HSLAB_SERIAL=1 hslab stats t.h5 --count --no-header
}

@test "an instruction set that the processor lacks is refused" {
    fails "HSLAB_ISA is 'z80'" env HSLAB_ISA=z80 hslab gen table
}

@test "history is a command line that a shell would run, and follows the data" {
    hslab gen table --rows 3 -o "it's \$(x).h5"
    hslab chunk "it's \$(x).h5" | hslab sort --key id -o sorted.h5
    hslab info sorted.h5 | sed '1,/^history/d' >lines
    [ "$(wc -l <lines)" = 3 ]
    mkdir again
    (cd again && head -1 ../lines | bash && cmp "it's \$(x).h5" "../it's \$(x).h5")
}

@test "an option that would be ignored is refused" {
    hslab gen table -o t.h5
    misused "--levels is for amr, not for table" hslab gen table --levels 9
    misused "--prefix needs --voxel" hslab group t.h5 --by id --prefix p
    misused "--width is for cells" hslab ghost t.h5 --radius 1 --width 1
    misused "--radius" hslab ghost t.h5 --radius nan
    misused "no option '-f'" hslab deposit t.h5 --size 4 -f x
    misused "no option '-f'" hslab halos t.h5 -f x
    misused "--fields does not go with --size" hslab xspec t.h5 --size 4 --box-size 1 -f x
    fails "writes no gzip" hslab gen sky -o sky.fits.gz
}

@test "a message advises -f only where leaving a column out would help" {
    printf 'x,y,z,mass\n0.1,0.2,0.3,2\n' >a.csv
    printf 'x,y,z\n0.4,0.5,0.6\n' >b.csv
    fails "which a.csv has; leave it out with -f" hslab cat a.csv b.csv
    run -1 hslab deposit a.csv b.csv --size 2 --box-size 1
    [[ $output == *"without --weight"*"which a.csv has" ]]
}

@test "--help and completion offer only the options that a tool or its verb takes" {
    # shellcheck source=scripts/completion.bash
    source "$ROOT/scripts/completion.bash"
    offered() {
        COMP_WORDS=(hslab "$@")
        COMP_CWORD=$#
        _hslab
        echo "${COMPREPLY[*]}"
    }
    prints 'advect alm apodize' offered a
    prints '--list' offered alm --li
    prints '' offered map --li
    misused "no option '--list'" hslab map --list maps.csv </dev/null
    prints 'array amr' offered gen a
    prints '--levels --lmax' offered gen --l
    prints '--lmax' offered gen sky --l
    prints 'nearest linear' offered route --sample ''
}
