#include "format/sky/reader.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "format/healpix/alm.h"
#include "format/healpix/map_read.h"
#include "format/healpix/weights.h"
#include "format/sky/alm_dataset.h"
#include "format/sky/mask_pixels.h"
#include "format/sky/set_table.h"
#include "io/operand.h"
#include "par/pack.h"

static enum hslab_status open_map(struct hslab_pool *pool, struct hslab_map *map,
                                  const struct hslab_set *set, size_t memory,
                                  struct hslab_error *err)
{
    struct hslab_fits *fits;
    struct hslab_stored_map stored;
    return hslab_fits_open_named(pool, &fits, set->file, err) ||
           hslab_describe_map(&stored, fits, set->fields, err) ||
           hslab_map_load(map, &stored, memory, err);
}

/* Files are told apart by their real paths which, unlike inodes, are the same on every node. */
static enum hslab_status identify_columns(struct hslab_mask_file *mask,
                                          const struct hslab_stored_map *stored,
                                          struct hslab_error *err)
{
    const char *name;
    const char *path;
    if (hslab_split_operand(stored->fits->pool, mask->name, &name, &path, err))
        return HSLAB_FAILED;
    char real[PATH_MAX];
    if (!realpath(name, real))
        return hslab_fail_errno(err, name);

    for (size_t part = 0; part < HSLAB_PARTS; part++) {
        const size_t offset = stored->components[part].values->offset;
        const uint64_t of_column = hslab_hash_bytes(0, &offset, sizeof offset);
        mask->identities[part] = hslab_hash_bytes(of_column, real, strlen(real)) | 1;
    }
    return HSLAB_OK;
}

static enum hslab_status open_mask(struct hslab_pool *pool, struct hslab_mask_file *mask,
                                   const char *name, size_t memory, struct hslab_error *err)
{
    *mask = (struct hslab_mask_file){.name = name};
    struct hslab_fits *fits;
    struct hslab_stored_map stored;
    if (hslab_fits_open_named(pool, &fits, name, err) || hslab_describe_mask(&stored, fits, err))
        return HSLAB_FAILED;
    return hslab_map_load(&mask->map, &stored, memory, err) || identify_columns(mask, &stored, err);
}

/* Point a set's alm at new, zeroed components, and give those for the caller to fill. */
static enum hslab_status allocate_zeros(struct hslab_sky *sky, struct hslab_set *set,
                                        struct hslab_complex **components,
                                        const struct hslab_alm_layout *layout,
                                        struct hslab_error *err)
{
    if (hslab_sky_make_room(sky, &set->alm, components, set->components, layout, err))
        return HSLAB_FAILED;
    memset(set->alm.room.data, 0, set->alm.room.bytes);
    return HSLAB_OK;
}

/* The coefficients are used where they lie in the file, unless its rows need padding with zeros. */
static enum hslab_status load_hdf5_set(struct hslab_sky *sky, struct hslab_set *set,
                                       const struct hslab_alm_layout *layout,
                                       struct hslab_error *err)
{
    const char *path;
    if (hslab_set_table_load(sky->pool, set, 1, err) ||
        HSLAB_FORMAT(sky->pool, path, err, HSLAB_ALM_PATH, set->stored.number) ||
        hslab_alm_dataset_load(sky->pool, &set->alm, set->stored.file, path, set->components,
                               set->lmax, set->mmax, err))
        return HSLAB_FAILED;
    if (set->mmax >= layout->mmax)
        return HSLAB_OK;

    const struct hslab_world *gang = &sky->gang.world;
    const struct hslab_coefficients in_file = set->alm;
    struct hslab_complex *padded[HSLAB_SKY_COMPONENTS] = {0};
    if (allocate_zeros(sky, set, padded, layout, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < set->components; c++) {
        for (size_t l = gang->rank; l <= layout->lmax; l += gang->size) {
            const size_t n = hslab_min(l, set->mmax) + 1;
            memcpy(padded[c] + layout->rows[l], in_file.components[c] + in_file.rows[l],
                   n * sizeof **padded);
        }
    }
    return HSLAB_OK;
}

static enum hslab_status mark_beams_lost(struct hslab_sky *sky, struct hslab_set *set,
                                         struct hslab_error *err)
{
    double *unknown;
    if (HSLAB_NEW(sky->pool, unknown, sky->lmax + 1, err))
        return HSLAB_FAILED;
    for (size_t l = 0; l <= sky->lmax; l++)
        unknown[l] = NAN;
    for (size_t part = 0; part < HSLAB_PARTS; part++)
        set->beams[part] = unknown;
    return HSLAB_OK;
}

static enum hslab_status load_set(struct hslab_sky *sky, struct hslab_set *set,
                                  const struct hslab_alm_layout *layout, struct hslab_error *err)
{
    if (set->stored.file)
        return load_hdf5_set(sky, set, layout, err);
    if (set->beam_lost && mark_beams_lost(sky, set, err))
        return HSLAB_FAILED;
    struct hslab_complex *components[HSLAB_SKY_COMPONENTS];
    return allocate_zeros(sky, set, components, layout, err) ||
           hslab_alm_fits_read(set, components, layout, &sky->gang.world, sky->spare_memory, err);
}

static enum hslab_status load_mask(struct hslab_pool *pool, struct hslab_mask *mask,
                                   struct hslab_error *err)
{
    const char *path;
    return HSLAB_FORMAT(pool, path, err, HSLAB_MASK_PATH, mask->stored.number) ||
           hslab_alm_dataset_load(pool, &mask->alm, mask->stored.file, path, 1, mask->lmax,
                                  mask->lmax, err) ||
           hslab_mask_pixels_load(pool, mask, err);
}

const struct hslab_sky_reader hslab_sky_files = {
    .open_map = open_map,
    .open_mask = open_mask,
    .load_set = load_set,
    .load_mask = load_mask,
    .read_beam = hslab_read_beam,
    .read_pixel_window = hslab_read_pixel_window,
    .read_ring_weights = hslab_read_ring_weights,
};
