#!/usr/bin/env bats
# The errors, windows and theories of bandpowers; chosen pairs, averages and pure B.

load helpers

WMAP_MASK=$HEALPY/wmap_temperature_analysis_mask_r9_7yr_v4_udgraded32.fits
CMB=/usr/share/healpy/data/totcls.dat # D_l from CAMB, with no header

# Five small maps, 0.fits to 4.fits, in the groups x, y, x, none and x.
make_groups() {
    for seed in 0 1 2 3 4; do
        hslab gen sky --nside 4 --seed $seed -o $seed.fits
    done
    printf '%s\n' map,name,group,fields 0.fits,a,x, 1.fits,b,y, 2.fits,c,x,1 3.fits,d,, 4.fits,e,x, >list.csv
}

@test "WMAP's errors are NaMaster's" {
    needs_data
    awk 'BEGIN { for (l = 0; l < 96; l++) for (i = 1; i <= 2; i++) {
        width = i == 1 ? 13.2 : 21
        sigma = width / 60 * atan2(0, -1) / 180 / sqrt(8 * log(2))
        printf "%.17g\n", exp(-l * (l + 1) * sigma^2 / 2) >(width ".txt") } }'
    hslab xspec "$HEALPY"/wmap_band_iqumap_r9_7yr_{W,V}_v4_udgraded32.fits --remove dipole --mask "$WMAP_MASK" |
        hslab bandpower --bin-width 8 --pixwin --beam 13.2.txt,21.txt --errors -o out.h5
    oracle estimates check_wmap out.h5 "$SHARED/expected/wmap-errors.tsv"
}

@test "windows, theories, covariances, averages and pure B match sums over Wigner 3j symbols" {
    oracle estimates make_inputs
    bandpower=(hslab bandpower --bins '2,5,9,16,24' --dl --windows --theory theory.txt)
    for s in 0 1 2 3 4; do
        hslab alm --list $s.csv --remove none -o $s.h5
        hslab alm --list $s.csv --remove none --pure-b -o pure$s.h5
    done
    hslab xspec 0.h5 1.h5 3.h5 -o three.h5
    ranks 3 hslab xspec --list list.csv --remove none --gangs 2 -o five.h5
    rm ./*.fits

    "${bandpower[@]}" three.h5 --covariance -o pairs.h5
    hslab bandpower three.h5 --bins 2,5,9,16,24 --dl --errors --theory theory.txt -o pairs.fits
    same_on_ranks cross.h5 "${bandpower[@]}" five.h5 --average cross --covariance --memory 1K
    hslab xspec pure0.h5 1.h5 pure2.h5 | "${bandpower[@]}" -o pure.h5
    hslab xspec pure{0,1,2}.h5 3.h5 pure4.h5 | "${bandpower[@]}" --average cross -o pure-cross.h5
    oracle estimates check_results
}

@test "errors and pure B have the same bits on any ranks, gangs, threads and memory" {
    hslab gen sky --nside 64 -o sky.fits
    hslab gen sky --nside 64 --seed 1 -o other.fits
    hslab gen sky --nside 64 --lmax 2 | hslab save --define 'w=max(0,lat/90+0.5)' -f w -o mask.fits
    maps=(sky.fits other.fits --mask mask.fits --remove dipole --iter 1 --lmax 130)
    hslab xspec "${maps[@]}" -o cl.h5
    hslab xspec "${maps[@]}" --pure-b -o pure.h5
    OMP_NUM_THREADS=2 ranks 3 hslab xspec "${maps[@]}" --pure-b --gangs 2 --memory 1M -o again.h5
    for dataset in BB EB mask_pixels/0; do
        h5diff pure.h5 again.h5 /$dataset
    done

    for threads in 1 5; do
        export OMP_NUM_THREADS=$threads
        hslab bandpower cl.h5 --bin-width 3 --errors --theory "$CMB" | hslab cat >errors$threads
        hslab bandpower pure.h5 --bin-width 3 --theory "$CMB" | hslab cat >pure$threads
    done
    cmp errors1 errors5
    cmp pure1 pure5
}

@test "errors take masks of two resolutions" {
    oracle estimates make_coarse_mask
    for nside in 4 8; do
        hslab alm map$nside.fits --mask mask$nside.fits --remove none --lmax 5 -o $nside.h5
    done
    hslab xspec 4.h5 8.h5 | hslab bandpower --bin-width 4 --errors -o out.h5
    oracle estimates check_coarse_mask out.h5
}

@test "a purified B takes no power from E" {
    oracle estimates make_e_only
    leak() {
        hslab xspec e.fits --mask smooth.fits "$@" |
            hslab stats --where 'ell > 1 && ell < 30' --define 'r=BB/EE' --max r --no-header
    }
    awk -v plain="$(leak)" -v pure="$(leak --pure-b)" 'BEGIN { exit !(plain > 0.05 && pure < 1e-4) }'
}

@test "errors agree with the scatter of simulated skies, and the theory with their mean" {
    needs_long_check
    needs_plain_build
    oracle estimates make_simulations 300
    bandpower=(hslab bandpower --bin-width 8 --errors --theory theory.txt)
    hslab save sky0.fits --define 'mask=abs(lat)>20' -f mask | hslab apodize --radius 10 -o mask.fits
    hslab xspec sky*.fits --mask "$WMAP_MASK" --remove none --pairs auto | "${bandpower[@]}" -o sharp.h5
    hslab xspec sky*.fits --mask mask.fits --remove none --pairs auto | "${bandpower[@]}" -o auto.h5
    hslab xspec --list splits.csv --mask mask.fits --remove none --pairs within |
        "${bandpower[@]}" --average cross -o cross.h5
    oracle estimates check_scatter sharp sharp.h5
    oracle estimates check_scatter smooth auto.h5 cross.h5
}

@test "--pairs gives just those rows of all the pairs, with the names of their sets" {
    make_groups
    hslab xspec --list list.csv -o all.h5
    for choice in auto within; do
        wanted='first == second'
        [ $choice = auto ] || wanted+=' || (first % 2 == 0 && second % 2 == 0)'
        hslab xspec --list list.csv --pairs $choice -o some.h5
        cmp <(hslab cat some.h5) <(hslab cat all.h5 --where "$wanted")
        cmp <(hslab bandpower some.h5 --bin-width 5 --errors | hslab cat) \
            <(hslab bandpower all.h5 --bin-width 5 --errors | hslab cat --where "$wanted")
    done
    prints 'a\ta\na\tc\na\te\nb\tb\nc\tc\nc\te\nd\td\ne\te' \
        hslab cat some.h5 --where 'ell == 0' -f first_name,second_name --no-header
    prints 'gang\tfirst\tsecond\n0\t0\t0\n0\t0\t2\n0\t2\t2\n0\t1\t1\n0\t0\t4\n0\t2\t4\n1\t3\t3\n1\t4\t4' \
        hslab xspec --list list.csv --pairs within --gangs 2 --schedule
}

@test "chosen pairs are the same in any gangs, and groups pass through files of coefficients" {
    make_groups
    hslab alm --list list.csv -o alm.h5
    for choice in auto within; do
        hslab xspec --list list.csv --pairs $choice | hslab cat >expected
        for gangs in 2 4; do
            ranks 4 hslab xspec alm.h5 --pairs $choice --gangs $gangs --memory 4K | hslab cat | cmp expected -
        done
    done
}

@test "what errors, averages and pure B cannot be made from is refused, with what to do" {
    make_groups
    hslab xspec 0.fits 1.fits --pairs auto -o auto.h5
    hslab xspec 0.fits --spectra te -o te.h5
    hslab xspec 0.fits --pure-b -o pure.h5
    hslab xspec --list list.csv -o groups.h5
    bandpower=(hslab bandpower --bin-width 5)
    fails "give hslab xspec --pairs all" "${bandpower[@]}" auto.h5 --covariance
    fails "has no cross-spectra to average" "${bandpower[@]}" auto.h5 --average cross
    fails "give hslab xspec --spectra all" "${bandpower[@]}" te.h5 --errors
    fails "0.fits is in no group" "${bandpower[@]}" te.h5 --average cross
    fails "0.fits was analysed with --pure-b" "${bandpower[@]}" pure.h5 --errors
    fails "c has 1 components, but others of the group x have 3" "${bandpower[@]}" groups.h5 --average cross
    fails "out.csv: only HDF5 can hold --windows" "${bandpower[@]}" te.h5 --windows -o out.csv
    misused "--theory-dl needs --theory" "${bandpower[@]}" te.h5 --theory-dl
    seq 11 | sed 's/.*/0.5/' >short.txt
    fails "short.txt: ends at l = 10, but the windows reach l = 11" "${bandpower[@]}" te.h5 --theory short.txt

    printf '%s\n' map,group 0.fits,x 1.fits,x 2.fits,y >list.csv
    hslab xspec --list list.csv -o lone.h5
    fails "the group y has only 2.fits" "${bandpower[@]}" lone.h5 --average cross
    fails "--pairs within needs groups" hslab xspec 0.fits --pairs within
    fails "--pure-b needs Q and U" hslab xspec 0.fits -f 1 --pure-b
    hslab alm "$HEALPY"/wmap_band_iqumap_r9_7yr_W_v4_udgraded32_masked.fits --lmax 4 -o masked.h5
    fails "masked.h5 holds masked coefficients" hslab xspec masked.h5 --pure-b
}

@test "spectra of an older hslab give errors only if they have no mask" {
    hslab bandpower "$ROOT/test/fixtures/1/spectra.h5" --bin-width 2 --errors -o old.h5
    hslab xspec "$ROOT/test/fixtures/1/alm.h5" | hslab bandpower --bin-width 2 --errors -o new.h5
    h5diff -p 1e-10 old.h5 new.h5 /sigma_TT

    hslab xspec "$HEALPY"/wmap_band_iqumap_r9_7yr_W_v4_udgraded32_masked.fits --lmax 9 --remove dipole -o cl.h5
    "${PYTHON:-/usr/bin/python3}" -c 'import h5py
with h5py.File("cl.h5", "r+") as file:
    del file["mask_pixels"], file["masks/0"].attrs["nside"]'
    fails "run hslab xspec on the maps again" hslab bandpower cl.h5 --bin-width 4 --errors
    hslab bandpower cl.h5 --bin-width 4 --windows -o out.h5
}

@test "a theory of D_l is known by its shape or its header, or is refused" {
    hslab gen sky --nside 16 | hslab xspec -o cl.h5
    theory() { hslab bandpower cl.h5 --bin-width 1 --dl --theory "$@" | hslab cat -f theory_TT --no-header; }
    same_as_file() { paste <(theory "$@") <(awk 'NR > 2 && NR < 49 { print $2 }' "$CMB") |
        awk '{ bad += ($1 / $2 - 1)^2 > 1e-20 } END { exit bad || NR != 46 }'; }
    camb='#    L    TT             EE             BB             TE'

    same_as_file "$CMB"
    same_as_file "$CMB" --theory-dl
    (echo "# dimensionless total [l(l+1)/2pi] C_l's" && sed -n 3,100p "$CMB") >class.dat
    same_as_file class.dat
    (echo "$camb" && sed -n 3,100p "$CMB") >camb.dat
    same_as_file camb.dat
    (echo "$camb" && awk 'NR > 2 { printf "%d %.17g 0 0 0\n", $1, $2 * 2 * atan2(0, -1) / $1 / ($1 + 1) }' "$CMB") >cl.dat
    same_as_file cl.dat

    sed -n 3,100p "$CMB" >short.dat
    fails "short.dat: its TT has the shape of the CMB's D_l" hslab bandpower cl.h5 --bin-width 1 --theory short.dat
    (echo "$camb" && seq -f '%g 1000 1 1 1' 2 100) >flat.dat
    fails "flat.dat: it has the header of CAMB" hslab gen sky --nside 4 --spectrum flat.dat
    awk 'NR > 2 { print $1, $2, $3, $5 }' "$CMB" >scalar.dat
    fails "scalar.dat: its third spectrum is negative" hslab bandpower cl.h5 --bin-width 1 --theory scalar.dat
}

@test "a theory is converted to the unit of each pair of maps" {
    "${PYTHON:-/usr/bin/python3}" -c 'import healpy, numpy
units = dict(none=None, uK="uK_CMB", mK="mK, thermodynamic", K="Kcmb", dust="MJy/sr")
for name, unit in units.items():
    healpy.write_map(name + ".fits", numpy.arange(48.0), column_units=unit)'
    hslab xspec uK.fits mK.fits K.fits -o three.h5
    hslab xspec none.fits -o none.h5
    hslab xspec dust.fits -o dust.h5
    quadrupoles() {
        hslab bandpower "$1" --bin-width 1 --dl --theory "${@:2}" | hslab cat -f ell,theory_TT --no-header |
            awk '$1 == 2 { printf "%.5g\n", $2 }' | sort -gu | paste -s -d ' '
    }
    converted='1.7261e-09 1.7261e-06 0.0017261 1.7261 1726.1'

    prints "$converted" quadrupoles three.h5 "$CMB"
    awk '{ printf "%d %.17g\n", $1, $2 / 2.7255e6^2 }' "$CMB" >class.dat
    prints "$converted" quadrupoles three.h5 class.dat
    seq -f '%g 0.0017261' 2 9 >flat.dat
    (echo '# in [mK]^2' && cat flat.dat) >stated.dat
    prints "$converted" quadrupoles three.h5 stated.dat --theory-dl
    fails "flat.dat: its unit is not known" hslab bandpower three.h5 --bin-width 1 --theory flat.dat

    prints 1726.1 quadrupoles none.h5 "$CMB"
    fails "in MJy/sr; give the factor with --theory-scale" hslab bandpower dust.h5 --bin-width 1 --theory "$CMB"
    prints 17.261 quadrupoles dust.h5 "$CMB" --theory-scale 0.01
}

@test "bandpowers of C_l and of D_l are not read as one table" {
    hslab gen sky --nside 4 | hslab xspec -o cl.h5
    for suffix in h5 fits; do
        hslab bandpower cl.h5 --bin-width 5 -o c.$suffix
        hslab bandpower cl.h5 --bin-width 5 --dl -o d.$suffix
        fails "d.$suffix: 'TT' holds D_l, but C_l in c.$suffix" hslab stats c.$suffix d.$suffix --mean TT
        prints 4 hslab stats d.$suffix d.$suffix --count --no-header
    done
    hslab save c.h5 -o c-rows.h5
    hslab save d.h5 -o d-rows.h5
    fails "holds D_l, but C_l" ranks 2 hslab cat c-rows.h5 d-rows.h5
    fails "holds D_l, but C_l" hslab cat "$ROOT/test/fixtures/1/bandpowers.h5" d.h5 -f TT
}
