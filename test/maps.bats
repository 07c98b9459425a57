#!/usr/bin/env bats
# Maps as tables, and apodize, map and gen sky, against healpy.

load helpers

setup_file() {
    cd "$BATS_FILE_TMPDIR" && oracle maps make_inputs
}

inputs() {
    cp "$BATS_FILE_TMPDIR"/*.fits* .
}

# same_everywhere OUTPUT COMMAND...: OUTPUT has the same bytes on three threads and on three ranks.
same_everywhere() {
    OMP_NUM_THREADS=3 "${@:2}" -o "$1" >/dev/null
    mv "$1" threaded
    OMP_NUM_THREADS=1 ranks 3 "${@:2}" -o "$1" >/dev/null
    cmp "$1" threaded
}

@test "maps are rows in RING order, join as columns, and are saved as healpy reads them" {
    inputs
    hslab cat sky.fits nested.fits counts.fits.gz partial.fits -f pixel,lon,lat,U_STOKES_1,U_STOKES_2,hits,flag >rows.tsv
    hslab save nested.fits -o copy.fits
    same_everywhere cut.fits hslab save sky.fits counts.fits.gz --define 'both=I_STOKES*hits' --where 'lat > 10' -f both,hits
    hslab chunk sky.fits --define 'mask=abs(lat)>20' | hslab save -f mask -o mask.fits
    hslab save counts.fits.gz -o hits.fits
    hslab save partial.fits -o flags.fits 2>notes
    grep -q 'left out note' notes
    oracle maps check_rows

    prints '3\t258' hslab stats partial.fits --count --sum flag --where 'flag >= 0' --no-header
    hslab save sky.fits --where 'lat > 85' -f pixel --rows -o rows.fits
    prints '0\n1\n2\n3' hslab cat rows.fits --no-header
    hslab save sky.fits --where 'lat > 85' -f pixel -o rows.csv
    prints 'pixel\n0\n1\n2\n3' cat rows.csv
    hslab save counts.fits.gz --define 'n=2*hits' -f pixel,lon,lat,n | hslab info | grep 'fields: n '
}

@test "maps that do not go together, or are no input for a tool, are refused" {
    inputs
    fails "sky.fits has nside 16, but ones.fits has 2" hslab cat sky.fits ones.fits
    fails "sky.fits has coordinates G, but celestial.fits has C" hslab cat sky.fits celestial.fits
    fails "I_STOKES_1" hslab cat sky.fits nested.fits -f I_STOKES
    fails "takes one map, or one set of coefficients, and not 2" hslab map sky.fits nested.fits
    fails "alm.fits: holds coefficients" hslab apodize alm.fits --radius 1
    fails "no power of 2" hslab map sharp12.fits --nside 4
    fails "reaches l = 47" hslab map sky.fits --lmax 48
    misused "from 0 to 180" hslab apodize ones.fits --radius -1
    misused "a map is written as FITS" hslab apodize ones.fits --radius 1 -o a.h5
    misused "--keep-sum does not go with" hslab map sky.fits --keep-sum --beam 60
    misused "--noise takes one or two numbers" hslab gen sky --noise 1,2,3
    hslab chunk sky.fits --where 'lat > 0' -o north.json
    fails "pipe it through hslab save" hslab apodize north.json --radius 1
}

@test "a taper follows the distance to the nearest zero, at any radius" {
    inputs
    same_everywhere taper-16-20-c1.fits hslab apodize sharp16.fits --radius 20 --memory 1K
    for job in 16-2-c1 16-7-c2 16-100-c2 16-180-c1 12-31-c2; do
        IFS=- read -r nside radius taper <<<"$job"
        hslab apodize "sharp$nside.fits" --radius "$radius" --taper "$taper" -o "taper-$job.fits"
    done
    hslab apodize nested.fits -f I_STOKES --radius 10 -o bad.fits
    hslab apodize ones.fits --radius 90 -o whole.fits
    oracle maps check_tapers
}

@test "map does what ud_grade, smoothing and alm2map do" {
    inputs
    for nside in 1 8 16 64; do
        hslab map nested.fits --nside "$nside" -o "nside$nside.fits"
    done
    same_everywhere nside4.fits hslab map sky.fits --nside 4
    hslab map counts.fits.gz --nside 2 -o mean.fits
    hslab map counts.fits.gz --nside 1 --keep-sum -o sum.fits
    hslab map counts.fits.gz --nside 32 --keep-sum -o shared.fits
    hslab map sharp16.fits --nside 8 -o masks.fits

    hslab map nested.fits --beam 600 -o smooth.fits
    hslab map sky.fits --beam 600 -f 2,3 -o qu.fits
    same_everywhere both.fits hslab map sky.fits --beam 600 --pixwin --nside 8 --lmax 30 --iter 1

    hslab map alm.fits -o plain.fits
    hslab alm alm.fits -o alm.h5
    same_everywhere window.fits hslab map alm.h5 --nside 8 --beam 120 --pixwin
    hslab map alm.fits --nside 12 -o odd.fits
    oracle maps check_maps
}

@test "gen sky smooths one sky, and adds white noise that its own seed chooses" {
    sky=(hslab gen sky --nside 32 --lmax 16 --seed 5)
    "${sky[@]}" -o plain.fits
    "${sky[@]}" --beam 300 --pixwin -o smooth.fits
    same_everywhere split1.fits "${sky[@]}" --noise 2
    "${sky[@]}" --noise 2,3 --noise-seed 6 -o split2.fits
    oracle maps check_generated
}

@test "smoothing a masked map matches HEALPix's Fortran" {
    local stem=$HEALPY/wmap_band_iqumap_r9_7yr_W_v4_udgraded32_masked
    hslab map "$stem.fits" --beam 600 --lmax 64 -o ours.fits
    # shellcheck disable=SC2016 # the backquotes are hslab's
    hslab stats ours.fits "${stem}_smoothed10deg_fortran.fits" --no-header --count \
        --where 'abs(I_STOKES - TEMPERATURE) < 1e-7 && abs(U_STOKES - `U-POLARISATION`) < 1e-8' >close
    prints 7602 cat close
}
