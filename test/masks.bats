#!/usr/bin/env bats
# The masks that astropy stores beside its columns.

load helpers

@test "values under a column NAME.mask are missing, in FITS, ECSV and HDF5" {
    oracle masked make_tables
    local rows='count,flux,name,good,byte,pair[0],pair[1],lone.mask\n1,1.5,x,true,0,1,,false\n,,,,,3,4,true\n3,3,z,false,255,5,6,false'
    for file in t.fits t.ecsv t.h5:/t; do
        hslab save "$file" -o out.csv
        prints "$rows" cat out.csv
    done
    prints '12\t2.25\t765' ranks 3 hslab stats t.fits t.ecsv t.h5:/t --sum count --mean flux --sum byte --no-header
    prints 'false\ntrue\nfalse' hslab cat t.fits -f count.mask --no-header
}
