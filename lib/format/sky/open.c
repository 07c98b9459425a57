/* For a set or a mask in an HDF5 file, the member "stored" is its dataset. For FITS it is NULL. */
#include "format/sky/open.h"

#include "format/healpix/alm.h"
#include "format/healpix/map.h"
#include "format/healpix/weights.h"
#include "format/sky/alm_dataset.h"
#include "format/sky/set_table.h"

static enum hslab_status open_map(struct hslab_pool *pool, struct hslab_map *map, const char *file,
                                  const char *fields, struct hslab_error *err)
{
    struct hslab_fits *fits;
    return hslab_fits_open(pool, &fits, file, err) || hslab_map_open(pool, map, fits, fields, err);
}

/* Point a set's alm at new, zeroed components, and give those for the caller to fill. */
static enum hslab_status allocate_zeros(struct hslab_pool *pool, struct hslab_set *set,
                                        struct hslab_complex **components,
                                        const struct hslab_alm_layout *layout,
                                        struct hslab_error *err)
{
    set->alm.rows = layout->rows;
    for (size_t c = 0; c < set->components; c++) {
        if (HSLAB_BULK(pool, components[c], layout->count, err))
            return HSLAB_FAILED;
        memset(components[c], 0, layout->count * sizeof **components);
        set->alm.components[c] = components[c];
    }
    return HSLAB_OK;
}

/* The coefficients are used where they lie in the file, unless its rows need padding with zeros. */
static enum hslab_status load_hdf5_set(struct hslab_pool *pool, struct hslab_set *set,
                                       const struct hslab_alm_layout *layout,
                                       const struct hslab_world *gang, struct hslab_error *err)
{
    if (hslab_alm_dataset_load(pool, &set->alm, set->stored, set->lmax, set->mmax, err))
        return HSLAB_FAILED;
    if (set->mmax >= layout->mmax)
        return HSLAB_OK;

    const struct hslab_coefficients in_file = set->alm;
    struct hslab_complex *padded[HSLAB_SKY_COMPONENTS] = {0};
    if (allocate_zeros(pool, set, padded, layout, err))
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

static enum hslab_status load_set(struct hslab_pool *pool, struct hslab_set *set,
                                  const struct hslab_alm_layout *layout,
                                  const struct hslab_world *gang, struct hslab_error *err)
{
    if (set->stored)
        return load_hdf5_set(pool, set, layout, gang, err);
    struct hslab_complex *components[HSLAB_SKY_COMPONENTS];
    return allocate_zeros(pool, set, components, layout, err) ||
           hslab_alm_fits_read(set, components, layout, gang, err);
}

static enum hslab_status load_mask(struct hslab_pool *pool, struct hslab_mask *mask,
                                   struct hslab_error *err)
{
    return hslab_alm_dataset_load(pool, &mask->alm, mask->stored, mask->lmax, mask->lmax, err);
}

const struct hslab_sky_reader hslab_sky_files = {
    .open_map = open_map,
    .load_set = load_set,
    .load_mask = load_mask,
    .read_beam = hslab_read_beam,
    .read_pixel_window = hslab_read_pixel_window,
    .read_ring_weights = hslab_read_ring_weights,
};

static enum hslab_status describe_map(const struct hslab_sky *sky, struct hslab_set *set,
                                      const struct hslab_fits *fits, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_map map;
    if (hslab_map_open(&local, &map, fits, sky->fields, err))
        return HSLAB_FAILED;

    set->form = HSLAB_MAP;
    set->components = map.components;
    set->nside = map.nside;
    set->lmax = 3 * map.nside - 1;
    set->mmax = set->lmax;
    set->coordinates = map.coordinates;
    if (!map.unit)
        return HSLAB_OK;
    return HSLAB_FORMAT(sky->pool, set->unit, err, "%s", map.unit);
}

/* A FITS file holds one set. */
static enum hslab_status add_fits_set(struct hslab_sky *sky, const struct hslab_source *source,
                                      struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_fits *fits;
    if (hslab_fits_open(&local, &fits, source->name, err))
        return HSLAB_FAILED;

    struct hslab_set set = {
        .name = hslab_base_name(source->name),
        .file = source->name,
        .masks = {[HSLAB_T] = HSLAB_FULL_SKY, [HSLAB_P] = HSLAB_FULL_SKY},
    };
    const enum hslab_status status = hslab_is_alm_table(fits)
                                         ? hslab_alm_fits_describe(&set, fits, err)
                                         : describe_map(sky, &set, fits, err);
    if (status)
        return HSLAB_FAILED;
    return hslab_sky_add_set(sky, set, err);
}

/* An HDF5 file holds any number of sets, and their masks. */
static enum hslab_status add_hdf5_sets(struct hslab_sky *sky, const struct hslab_source *source,
                                       struct hslab_error *err)
{
    struct hslab_manifest embedded;
    if (hslab_manifest_embedded(sky->pool, &embedded, source->file, err))
        return HSLAB_FAILED;
    if (!embedded.format || embedded.kind != HSLAB_SKY)
        return hslab_fail(err, "%s: holds neither maps nor harmonic coefficients", source->name);

    const size_t first = sky->count;
    if (hslab_set_table_read(sky, source->file, err))
        return HSLAB_FAILED;
    for (size_t s = first; s < sky->count; s++) {
        struct hslab_set *set = &sky->sets[s];
        const char *path;
        struct hslab_dataset *dataset;
        if (HSLAB_FORMAT(sky->pool, path, err, HSLAB_ALM_PATH, s - first) ||
            hslab_alm_dataset_open(sky->pool, &dataset, source->file, path, set->components,
                                   set->lmax, set->mmax, err))
            return HSLAB_FAILED;
        set->stored = dataset;
    }
    return HSLAB_OK;
}

/* Give a source's sets, from first on, the mask, beam and name that --list gave to the source. */
static enum hslab_status apply_list_entry(struct hslab_sky *sky, size_t first,
                                          const struct hslab_source *source,
                                          struct hslab_error *err)
{
    const bool has_one_set = sky->count == first + 1;
    for (size_t s = first; s < sky->count; s++) {
        struct hslab_set *set = &sky->sets[s];
        set->mask_file = source->mask;
        set->beam_text = source->beam;
        if (!source->label)
            continue;
        if (has_one_set)
            set->name = source->label;
        else if (HSLAB_FORMAT(sky->pool, set->name, err, "%s/%s", source->label, set->name))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_sky_open(struct hslab_pool *pool, struct hslab_sky *sky,
                                 const struct hslab_manifest *manifest, struct hslab_error *err)
{
    *sky = (struct hslab_sky){
        .pool = pool,
        .reader = &hslab_sky_files,
        .fields = manifest->view.fields,
    };
    for (size_t i = 0; i < manifest->source_count; i++) {
        const struct hslab_source *source = &manifest->sources[i];
        const size_t first = sky->count;
        const enum hslab_status status = hslab_file_is_hdf5(source->file)
                                             ? add_hdf5_sets(sky, source, err)
                                             : add_fits_set(sky, source, err);
        if (status)
            return HSLAB_FAILED;
        if (apply_list_entry(sky, first, source, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
