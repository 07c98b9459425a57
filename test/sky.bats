#!/usr/bin/env bats
# xspec and alm: files as they are, against HEALPix's Fortran and healpy.

load helpers

WMAP=$HEALPY/wmap_band_iqumap_r9_7yr

@test "masked WMAP maps give all nine spectra of three pairs, as HEALPix's Fortran does" {
    same_on_ranks cl.h5 hslab xspec "$WMAP"_{W,V}_v4_udgraded32_masked.fits --lmax 64 --iter 3 --remove monopole
    oracle skies check_wmap cl.h5 "$HEALPY"
}

@test "ring weights and dipole removal match HEALPix's Fortran too" {
    needs_data
    hslab xspec "$DATA/sky/healpix/map.fits" --lmax 256 --iter 0 --ring-weights --remove dipole -o cl.h5
    oracle skies check_fortran cl.h5 "$DATA/sky/healpix/cl_out.fits"
}

@test "every real map and alm file reads as healpy reads it, or is refused by name" {
    needs_data
    local file results=()
    for file in "$DATA"/sky/{healpix/{alm,map,map_LOres,mask}.fits,other/*} "$HEALPY"/{wmap,map,just}*; do
        if [[ $file == *multiorder* ]]; then
            fails "bayestar.multiorder.fits: is a multi-order (NUNIQ) map" hslab alm "$file"
            continue
        fi
        limit=(--lmax 8 --iter 0)
        hslab info "$file" | grep ' map, ' || limit=()
        hslab alm "$file" "${limit[@]}" -o "${#results[@]}.h5"
        results+=("$file")
    done
    [ "${#results[@]}" = 20 ]
    oracle skies check_real_files "${results[@]}"
}

@test "coefficients match healpy's at any nside, lmax, mmax and iterations, on every instruction set" {
    local results=() nside lmax mmax iter
    oracle skies make_noise 1 3 16 300
    for isa in $(instruction_sets); do
        for setting in '1 2 2 3' '3 11 4 1' '16 47 47 3' '300 700 700 1'; do
            read -r nside lmax mmax iter <<<"$setting"
            results+=("$setting $isa.fits")
            HSLAB_ISA=$isa hslab alm "noise$nside.fits" --lmax "$lmax" --mmax "$mmax" --iter "$iter" -o "${results[-1]}"
        done
    done
    oracle skies check_alm "${results[@]}"
}

@test "the bits depend on neither ranks, threads, memory nor the other maps" {
    same_on_ranks big.fits hslab gen sky --nside 300 --lmax 150
    same_on_ranks alm.h5 hslab alm big.fits --lmax 150 --iter 1 --remove dipole
    for threads in 1 5; do
        OMP_NUM_THREADS=$threads hslab alm big.fits big.fits big.fits --lmax 150 --iter 1 --remove dipole \
            --memory "${threads}0M" -o more.h5
        h5diff alm.h5 more.h5 /alm/0 /alm/2
    done
}

@test "rings that are resampled give healpy's coefficients, and the same bits on any ranks and threads" {
    oracle skies make_noise 512
    options=(--lmax 400 --iter 1)
    hslab alm noise512.fits "${options[@]}" --threads 1 -o '512 400 400 1 best.fits'
    oracle skies check_alm '512 400 400 1 best.fits'

    hslab alm noise512.fits "${options[@]}" --threads 2 -o two.h5
    hslab alm noise512.fits noise512.fits "${options[@]}" --threads 5 -o five.h5
    ranks 3 hslab alm noise512.fits "${options[@]}" --threads 1 -o ranks.h5
    h5diff two.h5 five.h5 /alm/0 /alm/1
    h5diff two.h5 ranks.h5 /alm/0
}

@test "all pairs have the same bits on 1, 2 and 5 threads" {
    hslab gen sky --nside 32 | hslab alm --lmax 95 --iter 0 -o set.h5
    sets=(set.h5{,,,,,,,,,,,,,,,,,,})
    for threads in 1 2 5; do
        hslab xspec "${sets[@]}" --threads "$threads" -o "$threads.h5"
        for kind in TT EB BE; do
            h5diff 1.h5 "$threads.h5" "/$kind"
        done
    done
}

@test "any gangs give the same spectra as one, which are healpy's, for mixed kinds of set" {
    needs_long_check
    oracle skies make_mixed
    hslab alm iqu1.fits --lmax 20 -o stored.h5
    inputs=(iqu0.fits i.fits stored.h5 qu.fits alm.fits iqu2.fits iqu0.fits)
    hslab xspec "${inputs[@]}" --lmax 20 -o cl.h5
    oracle skies check_mixed cl.h5
    for setting in '2 2' '3 2' '4 4' '7 3' '7 5' '6 6' '9 9' '1 3'; do
        read -r n gangs <<<"$setting"
        ranks "$n" hslab xspec "${inputs[@]}" --lmax 20 --gangs "$gangs" --memory 4K | hslab cat |
            cmp <(hslab cat cl.h5) -
    done
}

@test "the schedule has each pair once, and the published counts for equal gangs" {
    hslab gen sky --nside 1 -o m.fits
    for gangs in 1 2 3 4 5 6 7 8; do
        for sets in 1 5 "$gangs" $((3 * gangs)); do
            # shellcheck disable=SC2046 # one operand for each set
            hslab xspec $(yes m.fits | head -n "$sets" || true) --gangs "$gangs" --schedule >"schedule $gangs $sets"
        done
    done
    oracle skies check_schedules schedule*
}

@test "--spectra chooses the spectra, and FITS output opens in healpy" {
    oracle skies make_mixed
    names() { hslab xspec "$@" | hslab cat | sed -n 's/\tfirst_name.*//p' | cut -f4-; }
    prints 'TT\tEE\tBB' names iqu0.fits --spectra same
    prints 'TT\tEE\tBB\tTE\tET' names iqu0.fits --spectra te
    prints 'TT' names iqu0.fits -f 1
    prints 'EE\tBB\tEB\tBE' names iqu0.fits -f q_polarisation,3
    same_on_ranks cl.fits hslab xspec iqu0.fits iqu1.fits --lmax 20
    same_on_ranks out.fits hslab alm iqu0.fits --lmax 20
    oracle skies check_fits_output cl.fits out.fits
}

@test "a set whose T equals its B has power under TB and BT, and none under EB" {
    oracle skies make_t_equals_b alm.fits
    hslab xspec alm.fits --lmax 4 | hslab cat -f ell,TB,BT,EB,BE,TE --no-header >spectra
    prints '0\t1\t1\t0\t0\t0\n1\t1\t1\t0\t0\t0\n2\t1\t1\t0\t0\t0\n3\t1\t1\t0\t0\t0\n4\t1\t1\t0\t0\t0' cat spectra
    fails "alm.fits: reaches l = 8, but --lmax is 9" hslab xspec alm.fits --lmax 9
}

@test "NESTED, IAU, partial and gzipped copies, and rubbish under the mask, change nothing" {
    oracle skies make_copies
    gzip -k ring.fits
    spectra() { hslab xspec "$1" --mask mask.fits --remove dipole | hslab cat | cut -f -12; }
    spectra ring.fits >expected
    for copy in nested.fits iau.fits partial.fits ring.fits.gz nan.fits huge.fits; do
        spectra "$copy" | cmp expected -
    done
    hslab xspec constant.fits --remove monopole | prints '0\t0' hslab stats --min TT --max TT --no-header
}

@test "maps and masks that do not go together are errors that name both" {
    oracle skies make_copies
    hslab gen sky --nside 4 -o small.fits
    hslab alm ring.fits -o alm.h5
    fails "ring.fits has nside 8, but small.fits has nside 4" hslab xspec ring.fits small.fits
    fails "ring.fits has coordinates G, but celestial.fits has C" hslab xspec ring.fits celestial.fits
    fails "alm.h5 has coordinates G, but celestial.fits has C" hslab xspec alm.h5 celestial.fits
    fails "the mask small.fits has nside 4, but ring.fits has nside 8" ranks 3 hslab xspec ring.fits --mask small.fits
    fails "the mask zero.fits leaves no pixel of ring.fits" ranks 3 hslab xspec ring.fits --mask zero.fits --remove dipole
    fails "the mask mask.fits fits no map" hslab xspec alm.h5 --mask mask.fits
    fails "is an input" hslab xspec ring.fits --mask mask.fits -o mask.fits --force
    hslab xspec ring.fits -o cl.h5
    fails "cl.h5: " hslab xspec ring.fits cl.h5
    fails "a FITS file holds one set, not 2" hslab alm ring.fits ring.fits -o two.fits
    gzip <ring.fits | head -c 2000 >short.fits.gz
    fails "short.fits.gz: damaged or truncated gzip file" hslab xspec short.fits.gz
    sed 's/NAXIS1  =/NAXISX  =/' ring.fits >damaged.fits
    fails "damaged.fits: damaged or truncated FITS file" hslab xspec damaged.fits
}

@test "a generated sky has the spectra it was made from" {
    awk 'BEGIN { for (l = 2; l <= 200; l++) print l, 4 / l, 1 / l, 0.25 / l, -1 / l }' >cl.txt
    hslab gen sky --nside 128 --spectrum cl.txt -o sky.fits
    oracle skies check_generated sky.fits
    printf 'TT,EE,BB,TE\n1,1,1,2\n' >bad.csv
    fails "bad.csv: no sky has its spectra at l = 0" hslab gen sky --spectrum bad.csv
}
