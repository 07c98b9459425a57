# A small job for every tool that writes, and for each of its algorithms.

# An input, and the arguments of a command that takes it.
# shellcheck disable=SC2034 # the tests use it
WRITERS=(
    'mesh.h5 chunk --sphere 0.5,0.5,0.5,0.2'
    'mesh.h5 ghost'
    'points.h5 ghost --radius 0.05'
    'mesh.h5 route --points points.h5 --sample linear'
    'points.h5 sort --key x'
    'points.h5 sort --key x --memory 10K'
    'points.h5 group --by id --sum x'
    'points.h5 group --by id --sum x --memory 10K'
    'points.h5 group --by x,y --bins 0:1:40,0:1:40 --mean z --memory 10K'
    'points.h5 group --voxel 0.1'
    'points.h5 group --by x --bins 8 --median y --memory 10K'
    'points.h5 group --by id --pick max:x --memory 10K'
    'points.h5 group --each points.h5 --by x --bins 4 --sum y'
    'points.h5 join --with points.h5 --key id --prefix b_'
    'points.h5 join --with points.h5 --key id --prefix b_ --how left --memory 10K'
    'mesh.h5 project -f Density --size 64'
    'mesh.h5 project -f Density --axis 1,2,3 --size 64'
    'particles.h5 project --smooth 3 --size 64'
    'grid.h5 stencil --gradient value'
    'grid.h5 stencil --diffuse 0.1 --steps 2 --block 8'
    'mesh.h5 advect --points points.h5 --velocity Linear,Linear,Linear --dt 0.01 --steps 2'
    'grid.h5 label --above value=0.5 --block 8'
    'particles.h5 label --fof 0.2'
    'labelled.h5 halos'
    'particles.h5 near --points labelled.h5 --radius 4'
    'particles.h5 near --points labelled.h5 --radius 4 --memory 64K'
    'particles.h5 near --points labelled.h5 --nearest 3'
    'near.h5 halos --overdensity 0.1'
    'particles.h5 xspec --size 16 --interlace --multipoles 0,2'
    'particles.h5 deposit --size 16'
    'grid.h5 xspec --periodic xyz'
    'sky.fits xspec --iter 1 --lmax 16'
    'sky.fits alm --iter 0'
    'sky.fits save --where lat>0'
    'mask.fits apodize --radius 10'
    'sky.fits map --nside 8'
    'sky.fits map --beam 300 --iter 0'
    'spectra.h5 bandpower --bin-width 2'
    'spectra.h5 bandpower --bin-width 8 --covariance --windows'
    'sky.fits xspec --iter 0 --lmax 16 --mask mask.fits --pure-b'
    'mesh.h5 save --where Density>2'
    'points.h5 save --index 0:20 -f x,y,z --axes x,y'
    'events.h5 h5layout convert --to sharded --writers 2'
    'events.h5 h5layout convert --to flat --compress 1'
    'events.h5 h5layout convert --to flat --events-from events.h5:/rec.hits'
    'events.h5 h5layout convert --to sqlite'
    'events.h5 h5layout convert --to per-product'
)

# The same for the formats other than HDF5. Each job starts with the name of its output.
EXPORTERS=(
    'out.csv points.h5 sort --key x --memory 10K'
    'out.tsv points.h5 save --where x<0.5'
    'out.npy points.h5 save'
    'out.fits particles.h5 save'
    'out.npy grid.h5 save'
    'out.nc grid.h5 save'
    'out.fits sky.fits alm --iter 0'
    'out.csv sky.fits xspec --iter 0 --lmax 16'
)

# Both lists, in the form of the second.
ALL_WRITERS=("${WRITERS[@]/#/out }" "${EXPORTERS[@]}")

make_writer_inputs() {
    hslab gen amr -o mesh.h5
    hslab gen array --shape 16,16,16 -o grid.h5
    hslab gen table --rows 3000 -o points.h5
    hslab gen particles --rows 3000 -o particles.h5
    hslab label particles.h5 --fof 0.2 -o labelled.h5
    hslab near particles.h5 --points labelled.h5 --radius 4 -o near.h5
    hslab gen events --rows 3000 -o events.h5
    hslab gen sky --nside 16 -o sky.fits
    hslab save sky.fits --define 'w=max(0,lat/90)' -f w -o mask.fits
    hslab xspec sky.fits --iter 0 -o spectra.h5
}

# some_writers N: unless the check is long, keep only one in N of ALL_WRITERS.
some_writers() {
    [ -z "${HSLAB_LONG:-}" ] || return 0
    local k kept=()
    for ((k = 0; k < ${#ALL_WRITERS[@]}; k += $1)); do kept+=("${ALL_WRITERS[k]}"); done
    ALL_WRITERS=("${kept[@]}")
}
