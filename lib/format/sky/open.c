/* Each source is first described as a sky of its own. Those are packed, shared and joined. */
#include "format/sky/open.h"

#include "format/healpix/alm.h"
#include "format/healpix/map.h"
#include "format/sky/reader.h"
#include "format/sky/set_table.h"
#include "table/schema/pack.h"

static enum hslab_status describe_map(struct hslab_set *set, struct hslab_fits *fits,
                                      const char *fields, struct hslab_error *err)
{
    struct hslab_stored_map map;
    if (hslab_describe_map(&map, fits, fields, err))
        return HSLAB_FAILED;
    set->form = HSLAB_MAP;
    set->components = map.component_count;
    set->nside = map.nside;
    set->lmax = 3 * map.nside - 1;
    set->mmax = set->lmax;
    set->coordinates = map.coordinates;
    set->unit = map.unit;
    set->facts = map.facts;
    return HSLAB_OK;
}

/* A FITS file, or the extension that is chosen, holds one set. */
static enum hslab_status describe_fits(struct hslab_sky *sky, const struct hslab_source *source,
                                       const char *fields, struct hslab_error *err)
{
    struct hslab_fits *fits;
    if (hslab_fits_open(sky->pool, &fits, source->file, source->path, err))
        return HSLAB_FAILED;

    const size_t directory_length =
        (size_t)(hslab_base_name(source->file->name) - source->file->name);
    struct hslab_set set = {
        .name = fits->name + directory_length,
        .file = fits->name,
        .masks = {[HSLAB_T] = HSLAB_FULL_SKY, [HSLAB_P] = HSLAB_FULL_SKY},
    };
    const enum hslab_status status = hslab_may_be_alm_table(fits)
                                         ? hslab_alm_fits_describe(&set, fits, err)
                                         : describe_map(&set, fits, fields, err);
    if (status)
        return HSLAB_FAILED;
    return hslab_sky_add_set(sky, set, err);
}

/* An HDF5 file holds any number of sets, and their masks. */
static enum hslab_status describe_hdf5(struct hslab_sky *sky, const struct hslab_source *source,
                                       struct hslab_error *err)
{
    struct hslab_manifest embedded;
    if (hslab_manifest_embedded(sky->pool, &embedded, source->file, err))
        return HSLAB_FAILED;
    if (!embedded.format || embedded.kind != HSLAB_SKY)
        return hslab_fail(err, "%s: holds neither maps nor harmonic coefficients", source->name);
    return hslab_set_table_read(sky, source->file, err);
}

static void pack_set(struct hslab_packer *packer, const struct hslab_set *set)
{
    const bool is_stored = set->stored.file != NULL;
    hslab_pack_text(packer, set->name);
    hslab_pack_text(packer, set->file);
    hslab_pack_text(packer, set->group);
    hslab_pack_text(packer, set->unit);
    HSLAB_PACK(packer, set->form);
    HSLAB_PACK(packer, set->components);
    HSLAB_PACK(packer, set->nside);
    HSLAB_PACK(packer, set->lmax);
    HSLAB_PACK(packer, set->mmax);
    HSLAB_PACK(packer, set->coordinates);
    HSLAB_PACK(packer, set->masks);
    HSLAB_PACK(packer, set->beam_lost);
    HSLAB_PACK(packer, set->pure_b);
    HSLAB_PACK(packer, is_stored);
    hslab_pack_facts(packer, &set->facts);
}

/* place is where the set is, if it is stored in one of hslab's files. */
static enum hslab_status unpack_set(struct hslab_pool *pool, struct hslab_unpacker *unpacker,
                                    struct hslab_set *set, struct hslab_stored_place place,
                                    struct hslab_error *err)
{
    bool is_stored;
    set->name = hslab_unpack_text(unpacker);
    set->file = hslab_unpack_text(unpacker);
    set->group = hslab_unpack_text(unpacker);
    set->unit = hslab_unpack_text(unpacker);
    HSLAB_UNPACK(unpacker, set->form);
    HSLAB_UNPACK(unpacker, set->components);
    HSLAB_UNPACK(unpacker, set->nside);
    HSLAB_UNPACK(unpacker, set->lmax);
    HSLAB_UNPACK(unpacker, set->mmax);
    HSLAB_UNPACK(unpacker, set->coordinates);
    HSLAB_UNPACK(unpacker, set->masks);
    HSLAB_UNPACK(unpacker, set->beam_lost);
    HSLAB_UNPACK(unpacker, set->pure_b);
    HSLAB_UNPACK(unpacker, is_stored);
    if (is_stored)
        set->stored = place;
    return hslab_unpack_facts(pool, unpacker, &set->facts, err);
}

static const char *fields_of(const struct hslab_manifest *manifest,
                             const struct hslab_source *source)
{
    return source->fields ? source->fields : manifest->view.fields;
}

/* Read what one source holds, and pack that. */
static enum hslab_status examine(struct hslab_packer *packer, const struct hslab_manifest *manifest,
                                 const struct hslab_source *source, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_sky sky = {.pool = &local};
    if (hslab_file_map(source->file, err))
        return HSLAB_FAILED;
    const enum hslab_status status =
        hslab_file_is_hdf5(source->file)
            ? describe_hdf5(&sky, source, err)
            : describe_fits(&sky, source, fields_of(manifest, source), err);
    if (status)
        return HSLAB_FAILED;
    if (source->fields && sky.sets[0].form != HSLAB_MAP)
        return hslab_fail(err, "%s: holds coefficients, which have no fields", source->name);

    HSLAB_PACK(packer, sky.mask_count);
    for (size_t k = 0; k < sky.mask_count; k++) {
        HSLAB_PACK(packer, sky.masks[k].lmax);
        HSLAB_PACK(packer, sky.masks[k].iterations);
        HSLAB_PACK(packer, sky.masks[k].nside);
    }
    HSLAB_PACK(packer, sky.count);
    for (size_t s = 0; s < sky.count; s++)
        pack_set(packer, &sky.sets[s]);
    return HSLAB_OK;
}

/* Append a source's masks, before its sets. The gang of its first set will hold them all. */
static enum hslab_status add_masks(struct hslab_sky *sky, struct hslab_unpacker *unpacker,
                                   struct hslab_file *file, struct hslab_error *err)
{
    size_t count;
    HSLAB_UNPACK(unpacker, count);
    for (size_t k = 0; k < count; k++) {
        struct hslab_mask mask = {.set = sky->count, .stored = {.file = file, .number = k}};
        HSLAB_UNPACK(unpacker, mask.lmax);
        HSLAB_UNPACK(unpacker, mask.iterations);
        HSLAB_UNPACK(unpacker, mask.nside);
        if (hslab_sky_add_mask(sky, mask, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Append a source's masks and sets, with what --list says of them. */
static enum hslab_status add_source(struct hslab_sky *sky, struct hslab_unpacker *unpacker,
                                    const struct hslab_manifest *manifest,
                                    const struct hslab_source *source, struct hslab_error *err)
{
    const size_t first_mask = sky->mask_count;
    if (add_masks(sky, unpacker, source->file, err))
        return HSLAB_FAILED;

    size_t count;
    HSLAB_UNPACK(unpacker, count);
    for (size_t s = 0; s < count; s++) {
        struct hslab_set set = {
            .fields = fields_of(manifest, source),
            .mask_files = {[HSLAB_T] = source->mask, [HSLAB_P] = source->mask_pol},
            .beam_text = source->beam,
        };
        const struct hslab_stored_place place = {.file = source->file, .number = s};
        if (unpack_set(sky->pool, unpacker, &set, place, err))
            return HSLAB_FAILED;
        for (size_t part = 0; part < HSLAB_PARTS; part++) {
            if (set.masks[part] < HSLAB_LOST_MASK)
                set.masks[part] += first_mask;
        }

        if (source->group)
            set.group = source->group;
        if (source->label && count == 1)
            set.name = source->label;
        else if (source->label)
            set.name = hslab_format(sky->pool, err, "%s/%s", source->label, set.name);
        if (!set.name || hslab_sky_add_set(sky, set, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_sky_open_together(struct hslab_pool *pool, const struct hslab_world *world,
                                          struct hslab_sky *sky,
                                          const struct hslab_manifest *manifest,
                                          struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_packer packer = {.pool = &local};
    const struct hslab_range mine = hslab_my_share(world, manifest->source_count);
    enum hslab_status status = HSLAB_OK;
    for (size_t i = mine.begin; i < mine.end && status == HSLAB_OK; i++) {
        status = examine(&packer, manifest, &manifest->sources[i], err);
        hslab_file_unmap_if_many(manifest->sources[i].file);
    }
    struct hslab_unpacker all;
    if (hslab_pack_gather(pool, world, status, &packer, &all, err))
        return HSLAB_FAILED;

    *sky = (struct hslab_sky){.pool = pool, .reader = &hslab_sky_files};
    for (size_t i = 0; i < manifest->source_count && status == HSLAB_OK; i++)
        status = add_source(sky, &all, manifest, &manifest->sources[i], err);
    return hslab_agree(world, status, err);
}

enum hslab_status hslab_sky_open(struct hslab_pool *pool, struct hslab_sky *sky,
                                 const struct hslab_manifest *manifest, struct hslab_error *err)
{
    return hslab_sky_open_together(pool, &HSLAB_ALONE, sky, manifest, err);
}
