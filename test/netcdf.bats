#!/usr/bin/env bats
# Arrays with named axes: NetCDF, coordinates, joins of files, and reductions along an axis.

load helpers

# bats test_tags=sanitize
@test "NetCDF-4 and classic files are unpacked and masked as netCDF4 does it" {
    oracle netcdf check_conventions
}

@test "every variable of the real NetCDF files reads as netCDF4 reads it" {
    needs_data
    for file in "$DATA"/arrays/*.nc; do
        oracle netcdf check_file "$file"
    done
}

# bats test_tags=sanitize
@test "years, months and days are cftime's, in every calendar" {
    oracle netcdf check_calendars
}

# bats test_tags=sanitize
@test "files join and align by their coordinates, or are refused" {
    oracle netcdf check_joins
}

# bats test_tags=sanitize
@test "files join along an axis of text, and those with other axes are passed over" {
    oracle netcdf check_mixed_files
}

# bats test_tags=sanitize
@test "exec gives a program the array that save writes, and takes one back" {
    oracle netcdf make_examples
    hslab save ta_2000.nc ta_2001.nc --sel lat=0:30 -o saved.nc
    hslab exec ta_2000.nc ta_2001.nc --sel lat=0:30 -- cp '{in}' given.nc
    hslab cat saved.nc -f time,level,lat,lon,ta >expected
    hslab cat given.nc -f time,level,lat,lon,ta | cmp expected -
    hslab exec saved.nc -- ln -s "$PWD/given.nc" '{out}' | hslab cat -f time,level,lat,lon,ta |
        cmp expected -
}

# bats test_tags=sanitize
@test "--sel, --box and --slice select by coordinates and dates" {
    oracle netcdf check_selections
}

# bats test_tags=sanitize
@test "project gives numpy's means and extremes along any axis" {
    oracle netcdf check_reductions
}

@test "arrays that are read in several boxes give the same, however they are chunked" {
    OMP_NUM_THREADS=2 oracle netcdf check_large
}

# bats test_tags=sanitize
@test "save --axes turns a table of keys into an array" {
    oracle netcdf check_keys
}

# bats test_tags=sanitize
@test "an array with coordinates is a mesh in those coordinates" {
    oracle netcdf check_meshes
}

@test "results of arrays have the same bytes on any ranks and threads" {
    oracle netcdf make_years
    same_on_ranks mean.nc hslab project ta_?.nc --axis time --mean
    OMP_NUM_THREADS=5 hslab project ta_?.nc --axis time --mean -o mean.nc
    cmp mean.nc "$BATS_TEST_TMPDIR/previous"
    hslab group ta_?.nc --by month,lat,lon --mean ta -o months.h5
    same_on_ranks months.nc hslab save months.h5 --axes lon,month,lat --memory 64K
}

# bats test_tags=sanitize
@test "axes called x, y and z may come in any order" {
    oracle netcdf check_lettered_axes
}

# bats test_tags=sanitize
@test "names with hyphens or spaces choose their own variables, and text is not encoded twice" {
    oracle netcdf check_names
}

# bats test_tags=sanitize
@test "a date in an expression is not taken for a subtraction" {
    hslab gen table --rows 3 -o t.h5
    for date in 2000-06-01 2000-12-31 2000-06; do
        run ! hslab stats t.h5 --count --where "x >= $date"
        [[ $output == *"select dates with --sel"* ]]
    done
    prints 1988 hslab stats t.h5 --define 'd=2000-12' --max d --no-header
}
