#!/usr/bin/env bats
# FLASH and Athena++, and meshes that are curved, stretched, or refined by a ratio for each axis.

load helpers

# bats test_tags=sanitize
@test "every row of the table of FLASH's and Athena++'s answers holds" {
    needs_data
    oracle geometries check_expected "$SHARED/expected/codes.tsv" "$DATA"
}

# bats test_tags=sanitize
@test "refined FLASH outputs have the cells, selections and profiles of brute force, saved too" {
    oracle geometries check_samples 1 flash-box flash-wedge flash-meridian
}

# bats test_tags=sanitize
@test "so have Athena++'s, with stretched axes and ghost zones" {
    oracle geometries check_samples 1 athena-box athena-cylinder athena-globe
}

@test "so have AMReX's, in a cylinder and with unequal ratios" {
    oracle geometries check_samples 1 amrex-ratios amrex-rz
}

@test "many more selections in every geometry are those of brute force" {
    needs_long_check
    oracle geometries check_samples 5
}

# bats test_tags=sanitize
@test "spheres take whole blocks of a cylinder or a globe only if all their cells are inside" {
    oracle geometries check_spheres flash-cylinder athena-cylinder athena-globe
}

# bats test_tags=sanitize
@test "a parent is the mean of its leaves by volume" {
    oracle geometries check_parents
}

# bats test_tags=sanitize
@test "a ray is straight on stretched axes and with unequal ratios" {
    oracle geometries check_rays athena-stretched amrex-ratios
}

# bats test_tags=sanitize
@test "FLASH's blocks are placed below the depth that float32 resolves" {
    oracle geometries check_deep_flash
}

@test "curved meshes are saved and labelled alike on any ranks" {
    oracle geometries make athena-globe amrex-ratios
    for command in 'label --above rho=3.5' 'save --level 1 --box 1:2,:,5:1'; do
        read -ra words <<<"$command"
        hslab "${words[@]}" athena-globe -o out.h5
        mv out.h5 alone.h5
        ranks 3 hslab "${words[@]}" athena-globe -o out.h5
        cmp alone.h5 out.h5
    done
    hslab stats amrex-ratios --sphere 0.5,0,0,0.5 --count >alone
    ranks 3 hslab stats amrex-ratios --sphere 0.5,0,0,0.5 --count | cmp alone -
}

# bats test_tags=sanitize
@test "info tells how a mesh is unusual, and its axes go by their names" {
    oracle geometries make athena-disk amrex-ratios flash-rz
    hslab info athena-disk | grep -E '^(format|periodic|axes|geometry|uneven|time):' |
        prints 'format: athena++\nperiodic: phi\naxes: r,phi\ngeometry: cylindrical\nuneven: r,phi\ntime: 2.5' cat
    hslab info amrex-ratios | prints 'periodic: y\nratios: 1,4,2' grep -E '^(periodic|ratios):'
    hslab info flash-rz --periodic none | prints 'periodic: none' grep ^periodic
    hslab chunk flash-rz --periodic none | hslab info --periodic z | prints 'periodic: z' grep ^periodic
    prints '0.25\t12' hslab stats flash-rz --define step=@step --max c12,step --no-header

    fails "needs none, or some of the axes 'z', not 'r'" hslab info flash-rz --periodic r
    fails "has no axis for --slice y=0; its axes are r,z" hslab cat flash-rz --slice y=0
    fails "has uneven cells along r, so it takes no --domain" hslab cat athena-disk --domain 0:1,0:1
    fails "its r runs from -1 to 1" hslab cat flash-rz --domain -1:1,0:1

    hslab save athena-disk --level 0 -o array.h5
    hslab stats athena-disk --max-level 0 --where 'icoords[0] >= 3' --sum cell_mass >expected
    hslab stats array.h5 --index 3:,: --sum cell_mass | cmp expected -
    fails "--index cannot drop an axis" hslab cat array.h5 --index 3,:
    fails "--index takes no step" hslab cat array.h5 --index ::2,:
}

# bats test_tags=sanitize
@test "what cannot be right in a curved or stretched mesh is refused" {
    oracle geometries make athena-globe athena-stretched flash-rz
    fails "its geometry is spherical" hslab stencil athena-globe --gradient rho
    fails "its geometry is spherical" hslab project athena-globe -f rho
    fails "its geometry is spherical" hslab label athena-globe --link 0.1
    fails "its geometry is spherical" hslab deposit athena-globe --size 8
    fails "its geometry is spherical" hslab cat athena-globe --ray 1,1,1:2,2,2
    fails "needs a centre on the axis of symmetry" hslab cat flash-rz --sphere 1,0,0.5
    fails "needs a centre on the axis of symmetry" hslab cat flash-rz --center 1,0 -f radius
    hslab save athena-stretched --level 0 -f rho -o array.h5
    fails "has a stretched axis" hslab xspec array.h5 --periodic xyz
}

# bats test_tags=sanitize
@test "regions join across levels whose axes have different ratios, and through phi" {
    oracle geometries make amrex-ratios athena-disk
    hslab label amrex-ratios --define 'bar=(abs(x-0.44) < 0.05) * (abs(z) < 0.25)' --above bar=0.5 |
        hslab stats --where 'label >= 0' --max label --sum cell_volume --no-header | prints '0\t0.125' cat
    hslab label athena-disk --above x=0.6 | prints 0 hslab stats --max label --no-header
    hslab label athena-disk --above x=0.6 --periodic none | prints 1 hslab stats --max label --no-header
}

# bats test_tags=sanitize
@test "FLASH's particles are a table with a box and roles, from a checkpoint or a file of their own" {
    oracle geometries make_particles
    hslab info flash-checkpoint | prints 'particles: 3' grep ^particles
    for source in flash-checkpoint:/particles run_hdf5_part_0001; do
        prints '7\t0.0625\n8\t1.9375' hslab cat $source --sphere 0,0.5,0.1 -f tag,x --no-header
    done
    hslab label run_hdf5_part_0001 --link 0.2 --min-size 2 | hslab halos |
        prints '4\t1.96875\t7' hslab cat -f 'mass,position[0],velocity[0]' --no-header
    prints '6\t18' ranks 3 hslab stats run_hdf5_part_0001 flash-checkpoint:/particles --count --sum mass --no-header

    prints '0.0625\t0.5' hslab stats flash-rz:/particles --min r --max z --no-header
    fails "no positions" hslab cat flash-rz:/particles --sphere 0,0,1
    fails "has no particles" hslab cat flash-box:/particles
}

# bats test_tags=sanitize
@test "outputs that hslab does not read, or that are damaged, are refused by name" {
    oracle geometries make_unreadable
    fails "a FLASH output with corners set" hslab stats corners
    fails "one piece of a split FLASH output" hslab stats split
    fails "FLASH outputs with guard cells" hslab stats guards
    fails "is a FLASH 2 output" hslab stats flash2
    fails "is not on the even grid" hslab stats astray
    fails "has finer blocks over it" hslab stats all-leaves
    fails "is an Athena++ slice or sum along x2" hslab stats slice
    fails "has finer blocks over it" hslab stats twice
    fails "the faces along r do not rise" hslab stats folded
    fails "is a Parthenon output" hslab stats out.phdf
    prints 3.5 hslab stats out.phdf:/density --sum density --no-header

    prints 112 hslab stats kerr --box :,: --count --no-header
    for asked in '--mean rho' '--sum cell_volume' '--max radius' '--sphere 0,0,1' '--max-level 0 --max rho'; do
        # shellcheck disable=SC2086 # each holds an option and its value
        fails "needs a metric" hslab stats kerr $asked
    done

    mkdir output_00080 chk
    printf 'ncpu        =          2\nndim        =          3\n' >output_00080/info_00080.txt
    printf '\4\0\0\0\2\0\0\0\4\0\0\0' >output_00080/hydro_00080.out00001
    printf 'Athena binary output version=1.1\n' >out.bin
    printf '# vtk DataFile Version 3.0\nCONSERVED vars\nBINARY\n' >out.vtk
    printf 'CheckPointVersion_1.0\n3\n' >chk/Header
    for name in output_00080 output_00080/*; do
        fails "a RAMSES output, which hslab does not read" hslab stats "$name"
    done
    fails "is an AthenaK binary output" hslab stats out.bin
    fails "is a legacy VTK file" hslab stats out.vtk
    fails "is an AMReX checkpoint" hslab stats chk
}

# bats test_tags=sanitize
@test "AMReX's notes say which axes wrap, in each of their spellings" {
    oracle geometries make amrex-ratios
    wraps() {
        printf '%b\n' "$3" >"amrex-ratios/$2"
        hslab info amrex-ratios | prints "periodic: $1" grep ^periodic
        rm "amrex-ratios/$2"
    }
    wraps xz job_info '   -y: interior\n     geometry.is_periodic: 1 0 1 \r'
    wraps yz job_info 'geometry.is_periodic(nvals = 3)  :: [0, 1, 1]'
    wraps x job_info '[*] geometry.is_periodic = 1 0 0'
    wraps xy job_info ' Boundary conditions\n   -x: interior\n   -y: interior\n   -z: outflow'
    wraps z warpx_job_info '   -x: interior\nboundary.field_lo = pec pml periodic'
    wraps none warpx_job_info '   -x: interior'
}

# bats test_tags=sanitize
@test "a level saved across a periodic wall is one piece" {
    hslab gen array --shape 16,16 --periodic xy -o a.h5
    for box in -2:2,14:2 14:18,-2:2; do
        hslab save a.h5 --define i=x --define j=y -f i,j --box $box --level 0 -o part.h5
        hslab stats part.h5 --define 'off=abs((x-i)%16)+abs((y-j)%16)' --count --sum i --max off --no-header |
            prints '16\t128\t0' cat
    done
    hslab save a.h5 --sphere 0,8,1 --level 0 | hslab info | prints 'shape: 6,6' grep ^shape
}

# bats test_tags=sanitize
@test "a selection that is saved as blocks still gives a level in the box around it" {
    hslab gen array --shape 16,16 --periodic xy -o a.h5
    hslab save a.h5 --box -2:2,5:8 --level 0 | hslab cat -f x,y,value >expected
    hslab save a.h5 --box -2:2,5:8 -o part.h5
    hslab save part.h5 --level 0 | hslab cat -f x,y,value | cmp expected -
    hslab save part.h5 --periodic none --level 0 | hslab info | prints 'shape: 16,3' grep ^shape
}

# bats test_tags=sanitize
@test "--sel takes the cells of any mesh by their centres, with both ends" {
    oracle geometries make_cube
    view=(a.npy --domain "0:1,0:1,0:1")
    hslab save "${view[@]}" --index 1:4,7,: -o expected.npy
    hslab save "${view[@]}" --sel y=0.75 --sel x=0.15:0.35 --sel z=-3: -o got.npy
    cmp expected.npy got.npy
    prints '0.25\t0.05\t120' hslab cat "${view[@]}" --sel x=0.15 --sel y=0.2:0.25 --sel z=:0.1 -f y,z,value --no-header
    prints '500\n300' hslab cat a.npy --index ::-2,0,0 --sel x=2:7 --no-header
    fails "no cell has its centre there" hslab cat a.npy --sel x=3

    hslab project "${view[@]}" --axis x --max -o image.nc
    prints '0.25\t0.95\t929' hslab cat image.nc --sel y=0.2:0.3 --sel z=0.9: -f y,z,value --no-header
    fails "'x'" hslab cat image.nc -f x

    oracle geometries make athena-disk
    hslab stats athena-disk --where '1 <= r <= 2 && phi >= 3' --count --sum rho >expected
    hslab stats athena-disk --sel r=1:2 --sel phi=3: --count --sum rho | cmp expected -
    fails "use --slice r=1" hslab cat athena-disk --sel r=1
}
