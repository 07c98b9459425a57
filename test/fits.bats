#!/usr/bin/env bats
# FITS tables as rows, in and out, against astropy.

# bats file_tags=sanitize

load helpers

setup_file() {
    mkdir "$BATS_FILE_TMPDIR/made"
    (cd "$BATS_FILE_TMPDIR/made" && oracle fits_tables make)
}

inputs() {
    cp "$BATS_FILE_TMPDIR"/made/* .
}

@test "a table of every type reads as astropy reads it, gzipped too" {
    inputs
    ranks 2 hslab save all.fits -o out.h5
    oracle fits_tables check_saved out.h5 all.fits 2
    cmp <(hslab cat all.fits) <(hslab cat joined.gz)
    prints '300000\t44999850000' hslab stats large.fits.gz --count --sum x --no-header
    [ -z "$(find . -name '.hslab*')" ]
}

@test "a real catalogue reads as astropy reads it" {
    needs_data
    local file=$DATA/tables/zall-pix-iron_10rows.fits
    hslab save "$file" -o out.h5
    oracle fits_tables check_saved out.h5 "$file"
}

@test "scaled, unsigned and ASCII columns follow the standard" {
    inputs
    prints '8.5\t0\t-128\n13.5\t32768\t0\nnan\tnan\t127' hslab cat raw.fits -f scaled,unsigned,signed --no-header
    prints '1\t2\n3\t0\n-0\t-4' hslab cat raw.fits -f complex --no-header
    prints '0\t7\n1\t8\n2\t9' hslab cat raw.fits --no-header -f n,bit \
        --define 'bit = bits[6] * 6 + bits[7] * 7 + bits[8] * 8 + bits[9] * 9' --define 'n = bit - 7'
    prints 'a\t111\t150\nb c\tnan\t2.5e-100\nd\t333\tnan' hslab cat ascii.fits --no-header
    prints 444 hslab stats ascii.fits --sum n --no-header
    sed 's/ 333/ 3x3/' ascii.fits >typo.fits
    fails "typo.fits: row 3: column 'n' has '3x3'" hslab stats typo.fits --sum n
}

@test "a path picks the extension, and header numbers are constants" {
    inputs
    for path in 4 LAST last/; do
        prints 30 hslab stats "all.fits:/$path" --sum n --no-header
    done
    prints 136 ranks 2 hslab stats all.fits:/3 joined.gz:/last more.fits --sum n --no-header
    prints '2.5\t4\t0.5\t0.3' hslab stats all.fits --no-header --max a,b,c,d \
        --define a=@EXPTIME --define b=@GAIN --define c=@redshift --define d=@Omega_matter
    hslab info all.fits | grep 'extension.*2 (Catalogue)'
    hslab info indexed.fits | grep 'kind: table'
    fails "column 'list' has arrays of varying length" hslab cat all.fits:/3
    fails "all.fits:/1: is no FITS table" hslab cat all.fits:/1
    fails "has no extension 'x'; its tables are: 2 (Catalogue), 3, 4 (LAST)" hslab cat all.fits:/x
}

@test "coefficients and maps are tables too, and a damaged table is refused" {
    inputs
    hslab gen sky --nside 2 -o map.fits
    hslab alm map.fits -o alm.fits
    prints 21 hslab stats alm.fits:/B --count --no-header
    prints 48 hslab stats map.fits --count --no-header

    head -c 5764 more.fits >short.fits
    fails "short.fits: truncated" hslab cat short.fits
    head -c 4000 more.fits >short.fits
    fails "short.fits: damaged or truncated FITS file" hslab cat short.fits
    head -c -5 large.fits.gz >short.fits.gz
    fails "short.fits.gz: damaged or truncated gzip file" hslab stats short.fits.gz --sum x
    sed "s/TFORM1  = 'K/TFORM1  = 'J/" more.fits >narrow.fits
    fails "narrow.fits: damaged or truncated FITS file: header 1 has NAXIS1 = 8" hslab cat narrow.fits
}

@test "a table is written as FITS with its meaning, and the same bytes on any ranks" {
    inputs
    same_on_ranks out.fits hslab sort all.fits --key double
    hslab save types.h5 -o types.fits
    oracle fits_tables check_written out.fits types.fits
    cmp <(hslab cat out.fits) <(hslab sort all.fits --key double | hslab cat)

    # The box and the roles come back, so groups still link across the box's faces.
    hslab gen particles --rows 2000 -o p.h5
    hslab save p.h5 -o p.fits
    cmp <(hslab label p.h5 --fof 0.9 | hslab cat) <(hslab label p.fits --fof 0.9 | hslab cat)

    printf 'größe\n1\n' >names.csv
    fails "FITS needs short names in ASCII, unlike 'größe'" hslab save names.csv -o names.fits
}
