#include "sky/sets.h"

#include "format/healpix/alm.h"
#include "format/healpix/map.h"
#include "format/sky/set_table.h"

static enum hslab_status describe_map(struct hslab_pool *pool, const struct hslab_sky *sky,
                                      struct hslab_set *set, const struct hslab_fits *fits,
                                      struct hslab_error *err)
{
    struct hslab_map map;
    if (hslab_map_open(pool, &map, fits, sky->fields, err))
        return HSLAB_FAILED;
    set->form = HSLAB_MAP;
    set->components = map.components;
    set->nside = map.nside;
    set->lmax = set->mmax = 3 * map.nside - 1;
    set->coordinates = map.coordinates;
    return *map.unit.text && strcmp(map.unit.text, "UNKNOWN") != 0 &&
           HSLAB_FORMAT(sky->pool, set->unit, err, "%s", map.unit.text);
}

static enum hslab_status add_fits(struct hslab_sky *sky, const struct hslab_source *source,
                                  struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_fits *fits;
    if (hslab_fits_open(&local, &fits, source->name, err) ||
        HSLAB_GROW(sky->pool, sky->sets, sky->count, err))
        return HSLAB_FAILED;
    struct hslab_set *set = &sky->sets[sky->count++];
    *set = (struct hslab_set){.name = hslab_base_name(source->name),
                              .file = source->name,
                              .masks = {HSLAB_FULL_SKY, HSLAB_FULL_SKY}};
    return hslab_is_alm_table(fits) ? hslab_alm_fits_describe(set, fits, err)
                                    : describe_map(&local, sky, set, fits, err);
}

static enum hslab_status add_hdf5(struct hslab_sky *sky, const struct hslab_source *source,
                                  struct hslab_error *err)
{
    const size_t first = sky->count;
    struct hslab_manifest inside;
    if (hslab_manifest_embedded(sky->pool, &inside, source->file, err))
        return HSLAB_FAILED;
    if (!inside.format || inside.kind != HSLAB_SKY)
        return hslab_fail(err, "%s: holds neither maps nor harmonic coefficients", source->name);
    if (hslab_set_table_read(sky, source->file, err))
        return HSLAB_FAILED;
    for (size_t s = first; s < sky->count; s++) {
        struct hslab_set *set = &sky->sets[s];
        const size_t shape[] = {set->components, hslab_alm_count(set->lmax, set->mmax), 2};
        const char *path;
        if (HSLAB_FORMAT(sky->pool, path, err, "/alm/%zu", s - first) ||
            hslab_dataset_expect(sky->pool, &set->stored, source->file, path, HSLAB_F64, 3, shape,
                                 err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_sky_open(struct hslab_pool *pool, struct hslab_sky *sky,
                                 const struct hslab_manifest *manifest, struct hslab_error *err)
{
    *sky = (struct hslab_sky){.pool = pool, .fields = manifest->view.fields};
    for (const struct hslab_source *source = manifest->sources;
         source < manifest->sources + manifest->source_count; source++) {
        const size_t first = sky->count;
        if (hslab_file_is_hdf5(source->file) ? add_hdf5(sky, source, err)
                                             : add_fits(sky, source, err))
            return HSLAB_FAILED;
        for (struct hslab_set *set = sky->sets + first; set < sky->sets + sky->count; set++) {
            set->mask_file = source->mask;
            set->beam_text = source->beam;
            if (source->label && sky->count == first + 1)
                set->name = source->label;
            else if (source->label &&
                     HSLAB_FORMAT(pool, set->name, err, "%s/%s", source->label, set->name))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}
