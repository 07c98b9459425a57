#!/usr/bin/env bats
# bandpower, and the masks and beams that reach it.

load helpers

@test "WMAP bandpowers are NaMaster's" {
    needs_data
    hslab xspec "$HEALPY"/wmap_band_iqumap_r9_7yr_{W,V}_v4_udgraded32.fits --remove dipole \
        --mask "$HEALPY"/wmap_temperature_analysis_mask_r9_7yr_v4_udgraded32.fits -o cl.h5
    oracle bandpowers make_gaussian_beams 13.2 21 # NaMaster was given one b_l for T and P
    same_on_ranks out.h5 hslab bandpower cl.h5 --bin-width 8 --pixwin --beam 13.2.txt,21.txt
    hslab cat out.h5 >out.tsv
    oracle bandpowers check_wmap out.tsv "$SHARED/expected/wmap-bandpowers.tsv"
}

@test "different masks and beams for each map match a sum over Wigner 3j symbols" {
    oracle bandpowers make_maps maps
    printf 'Our maps\r\nMap;Name;Mask;Beam\r\na.fits;first one;north.fits;90,5\r\nb.fits;;band.fits;beam.txt\r\nc.fits;;;\r\n' >maps/list.csv
    ranks 3 hslab xspec --list maps/list.csv --gangs 2 -o cl.h5
    hslab bandpower cl.h5 --bins 2,5,9,16,24 --dl -o out.h5
    oracle bandpowers check_three_j out.h5

    # Through files of coefficients, gathered into one, the maps are not needed.
    hslab alm maps/a.fits --mask maps/north.fits -o a.h5
    hslab alm maps/b.fits --mask maps/band.fits -o b.h5
    hslab alm a.h5 b.h5 maps/c.fits -o all.h5
    rm maps/*.fits
    hslab xspec all.h5 | hslab bandpower --bins 2,5,9,16,24 --dl --beam 90.5,maps/beam.txt,0 | hslab cat |
        cut -f -12 | cmp <(hslab cat out.h5 | cut -f -12) -
}

@test "bins and beams that do not fit are errors" {
    hslab gen sky --nside 8 | hslab xspec -o cl.h5
    printf '1\n0.9\n0.8\n' >short.txt
    printf 'map maks\nm.fits k.fits\n' >list.txt
    misused "give either --bin-width or --bins" hslab bandpower cl.h5
    misused "--bins needs rising whole numbers from 2 up, not '4'" hslab bandpower cl.h5 --bins 2,9,4
    fails "ends at l = 23, but --bins has the edge 30" hslab bandpower cl.h5 --bins 2,30
    fails "no whole bin fits" hslab bandpower cl.h5 --bin-width 30
    fails "has 1 sets, but --beam has 2 beams" hslab bandpower cl.h5 --bin-width 4 --beam 5,6
    fails "short.txt: ends at l = 2, but lmax is 23" hslab bandpower cl.h5 --bin-width 4 --beam short.txt
    fails "a beam vanishes" ranks 2 hslab bandpower cl.h5 --bin-width 4 --beam 1e5
    fails "--pixwin needs healpy-data" env HEALPIX=nowhere hslab bandpower cl.h5 --bin-width 4 --pixwin
    fails "list.txt: has a column 'maks'" hslab xspec --list list.txt
    hslab bandpower cl.h5 --bin-width 4 -o binned.h5
    fails "holds bandpowers already" hslab bandpower binned.h5 --bin-width 4
}

@test "a beam's table can have l in any column, and remarks" {
    hslab gen sky --nside 2 | hslab xspec --lmax 3 -o cl.h5
    with() {
        printf '%b' "$1" >beam.csv
        hslab bandpower cl.h5 --bin-width 1 --beam beam.csv | hslab cat
    }
    clean=$(with '1\n0.9\n0.8\n0.5\n')
    prints "$clean" with 'b;L;remarks\r\n1;0;a\r\n0,9;1;b\r\n0,8;2;\r\n0,5;3;c\r\n'
    printf '%s\n' l 0 1 2 3 >beam.csv
    fails "beam.csv: has no values" hslab bandpower cl.h5 --bin-width 1 --beam beam.csv
}

@test "hidden bins take up the power outside those that are asked for" {
    hslab xspec "$HEALPY"/wmap_band_iqumap_r9_7yr_W_v4_udgraded32_masked.fits --remove dipole -o cl.h5
    bins() { hslab bandpower cl.h5 --bins "$1" | hslab cat --where "${2:-1}"; }
    cmp <(bins 34,42,50) <(hslab bandpower cl.h5 --bin-width 8 | hslab cat --where 'ell > 34 && ell < 50')
    cmp <(bins 15,21,51) <(bins 2,3,9,15,21,51,81 'ell > 15 && ell < 51')

    # A beam that vanishes only in hidden bins does no harm.
    hslab bandpower cl.h5 --bins 2,6 --beam 3000
    fails "a beam vanishes" hslab bandpower cl.h5 --bin-width 4 --beam 3000
}

@test "a masked map's mean is refused where it moves a bandpower by more than its sampling error" {
    oracle bandpowers make_offsets
    bandpowers() { hslab xspec "$@" --mask mask.fits | hslab bandpower --bin-width 8; }
    bandpowers plain.fits
    bandpowers under.fits
    for seed in 1 2 3 4 5 6 7 8; do # steep skies, whose masked means are their own
        hslab gen sky --nside 16 --seed $seed | bandpowers
    done
    bandpowers over.fits --remove none
    bandpowers large.fits --remove monopole
    hslab xspec large.fits | hslab bandpower --bin-width 8

    ranks 3 hslab xspec plain.fits over.fits --mask mask.fits --gangs 2 -o cl.h5
    fails "masked map over.fits moves TT at l = 2 to 9 by more" ranks 2 hslab bandpower cl.h5 --bin-width 8
    hslab alm plain.fits over.fits --mask mask.fits | hslab xspec -o again.h5
    h5diff cl.h5 again.h5 /sets/mean_power
    hslab bandpower cl.h5 --bins 26,34
    hslab xspec holed.fits -o cl.h5
    fails "--remove monopole" hslab bandpower cl.h5 --bin-width 8
}

@test "coefficients in FITS that have lost their mask or beam give no bandpowers" {
    map=$HEALPY/wmap_band_iqumap_r9_7yr_W_v4_udgraded32
    hslab alm "${map}_masked.fits" --remove monopole -o masked.fits
    hslab alm masked.fits | hslab xspec -o cl.h5
    fails "masked.fits is masked, but coefficients in FITS do not keep" hslab bandpower cl.h5 --bin-width 8

    printf 'map,beam\n%s,60\n' "$map.fits" >list.csv
    hslab alm --list list.csv -o beamed.fits
    hslab xspec beamed.fits -o cl.h5
    fails "beamed.fits has a beam, but" hslab bandpower cl.h5 --bin-width 8
    cmp <(hslab bandpower cl.h5 --bin-width 8 --beam 60 | hslab cat -f TT,EE) \
        <(hslab xspec --list list.csv | hslab bandpower --bin-width 8 | hslab cat -f TT,EE)
}

@test "several files of spectra are read together as rows, but are not decoupled together" {
    for seed in 1 2; do
        hslab gen sky --nside 4 --seed $seed | hslab xspec -o $seed.h5
    done
    cmp <(hslab cat 1.h5 2.h5 --no-header) <(hslab cat 1.h5 --no-header && hslab cat 2.h5 --no-header)
    fails "2.h5: cannot be read together with 1.h5" hslab bandpower 1.h5 2.h5 --bin-width 4
}
