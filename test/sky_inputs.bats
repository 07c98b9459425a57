#!/usr/bin/env bats
# How the sky tools find what they need in maps, masks, lists, beams and theories.

load helpers

setup_file() {
    mkdir "$BATS_FILE_TMPDIR/made"
    (cd "$BATS_FILE_TMPDIR/made" && oracle sky_inputs make)
}

inputs() {
    cp "$BATS_FILE_TMPDIR"/made/* .
}

# The rows of some spectra, without the names of the sets.
spectra() {
    hslab xspec "$@" | hslab cat | sed -E 's/(\t[^\t]*){2}$//'
}

@test "a map's columns are found by name, whatever else the file holds or its header lacks" {
    inputs
    for plain in iqu i qu cut; do
        spectra $plain.fits >expected
        for copy in "$plain"-*.fits; do
            echo "$copy"
            spectra "$copy" | cmp expected -
        done
    done
    spectra cut-last.fits -f 1,2,3 | cmp expected -
    hslab info iqu-stray.fits | grep 'fields.*TEMPERATURE,Q_POL,U_POL'
    fails "uniq.fits: is a multi-order" hslab xspec uniq.fits
    fails "odd.fits: its Q is in K, but its U is in mK" hslab xspec odd.fits
}

@test "a path picks the extension of a map, a mask or coefficients" {
    inputs
    spectra i.fits >expected
    spectra two.fits:/2 | cmp expected -
    spectra two.fits --path clean | cmp expected -
    spectra iqu-tables.fits:/I | cmp expected -
    hslab alm iqu.fits -o alm.fits
    spectra alm.fits:/T | cmp expected -
    cmp <(spectra i.fits --mask east.fits) <(spectra i.fits --mask masks.fits:/2)
    fails "two.fits: has no extension '3'" hslab xspec two.fits:/3
    fails "is an input" hslab xspec i.fits --mask masks.fits:/2 -o masks.fits --force
}

@test "masks go by name or by the list, for T and for polarisation, and units multiply" {
    inputs
    hslab xspec iqu.fits --mask masks.fits -o masked.h5
    hslab alm cmb.fits -o cmb.h5
    hslab alm dust.fits -o dust-alm.fits
    hslab xspec cmb.h5 dust-alm.fits -o mixed.h5
    hslab xspec cmb.fits dust.fits -o mixed.fits
    oracle sky_inputs check_maps masked.h5 mixed.h5 mixed.fits
    prints 'uK_CMB*(MJy/sr)' hslab cat mixed.h5 --where 'first != second && ell == 2' -f unit --no-header
    hslab xspec cmb.fits | hslab bandpower --bin-width 4 | hslab info | grep 'TT.*uK_CMB^2'
    cmp <(spectra i.fits --mask north.fits) <(spectra i.fits --mask logical.fits)

    spectra iqu.fits --mask plain-masks.fits | cmp <(hslab cat masked.h5 | cut -f -12) -

    mkdir elsewhere
    for fields in '"i,q,u"' 'i q u' '"5, 4, 2"' -; do
        printf 'map,fields,mask_pol,mask\niqu-turned.fits:/1,%s,masks.fits:/2,north.fits\n' "$fields" >list.csv
        (cd elsewhere && spectra --list ../list.csv) | cmp <(hslab cat masked.h5 | cut -f -12) -
    done
    printf 'map fields mask_pol\niqu.fits 1 -\niqu.fits - east.fits\n' >list.txt
    ranks 2 hslab xspec --list list.txt --mask north.fits --gangs 2 | hslab cat --where 'first == 1' -f TT,EE |
        cmp <(hslab cat masked.h5 -f TT,EE) -
    printf 'map,name,fields,beam\niqu.fits,W,1 2 3,t.txt\niqu.fits,143,1,30\n' >mixed.csv
    hslab xspec --list mixed.csv | prints 36 hslab stats --count --no-header
    fails "is an input" hslab xspec --list list.txt -o east.fits --force
}

@test "a beam's columns are found by name, and an unnamed error is not taken for polarisation" {
    inputs
    hslab xspec iqu.fits -o cl.h5
    with() { hslab bandpower cl.h5 --bin-width 2 --beam "$1" | hslab cat; }
    for plain in t tp; do
        with $plain.txt >$plain.tsv
        for copy in "$plain"-*; do
            echo "$copy"
            with "$copy" | cmp $plain.tsv -
        done
    done
    cmp <(cut -f 4 t.tsv) <(cut -f 4 tp.tsv)
    run -1 cmp <(cut -f 5 t.tsv) <(cut -f 5 tp.tsv)
    fails "unclear.txt: cannot tell what its column 'b_150' is" hslab bandpower cl.h5 --bin-width 2 --beam unclear.txt
}

@test "a theory's columns are found by name, and may hold D_l" {
    inputs
    for file in cl.txt cl-* tt.txt tt-*; do
        hslab gen sky --nside 4 --spectrum "$file" -o "$file.fits"
    done
    hslab gen sky --nside 4 --spectrum camb.txt --dl -o camb.txt.fits
    hslab gen sky --nside 4 --spectrum class.txt --dl -o class.txt.fits
    oracle sky_inputs check_same_maps {cl-,tt-,camb,class}*.*.fits
    fails "class.txt: its comments speak of D_l" hslab gen sky --spectrum class.txt
    fails "vague.txt: its comments speak of TE" hslab gen sky --spectrum vague.txt
    printf 'l,TT,EE\n2,1,\n3,1,\n' >empty.csv
    fails "empty.csv: its column 'EE' is empty" hslab gen sky --spectrum empty.csv
    misused "--dl needs --spectrum" hslab gen sky --dl
}

@test "iterations that would diverge are refused" {
    inputs
    fails "at nside 4 the iterations diverge beyond l = 16" hslab xspec i.fits --lmax 17
    fails "at nside 4 the iterations diverge beyond l = 14" hslab alm i.fits --lmax 15 --iter 9
    hslab xspec i.fits --lmax 40 --iter 0
}

@test "coefficients and spectra beyond --memory go through scratch files, with the same bits" {
    needs_plain_build
    hslab gen sky --nside 64 -o m.fits
    mapfile -t maps < <(yes m.fits | head -n 100)
    export OMP_NUM_THREADS=2
    hslab xspec "${maps[@]}" --iter 0 -o free.h5 # 89 MB of coefficients, and 70 MB of spectra
    (ulimit -d 60000 && hslab xspec "${maps[@]}" --iter 0 --memory 16M -o held.h5)
    h5diff free.h5 held.h5 /BE
    (ulimit -d 60000 && hslab alm "${maps[@]}" --iter 0 --memory 16M -o alm.h5)
    only_files m.fits free.h5 held.h5 alm.h5
}
