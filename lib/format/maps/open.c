#include "format/maps/open.h"

#include "format/healpix/map_columns.h"
#include "format/healpix/map_read.h"

static enum hslab_status describe_weights(struct hslab_stored_map *map, struct hslab_fits *fits,
                                          struct hslab_error *err)
{
    if (hslab_describe_mask(map, fits, err))
        return HSLAB_FAILED;
    if (map->components[HSLAB_T].values == map->components[HSLAB_P].values)
        map->component_count = 1;
    return HSLAB_OK;
}

/* Q and U have to be known as such when the result is read, whatever the input calls them. */
static enum hslab_status describe_stokes(struct hslab_stored_map *map, struct hslab_fits *fits,
                                         const char *fields, struct hslab_error *err)
{
    if (hslab_describe_map(map, fits, fields, err))
        return HSLAB_FAILED;
    const size_t count = map->component_count;
    if (count == 1 || !fields)
        return HSLAB_OK;
    if (hslab_stokes_named(map->components[count - 2].name) == HSLAB_STOKES_Q &&
        hslab_stokes_named(map->components[count - 1].name) == HSLAB_STOKES_U)
        return HSLAB_OK;
    for (size_t c = 0; c < count; c++)
        map->components[c].name = hslab_stokes_names[HSLAB_SKY_COMPONENTS - count + c];
    return HSLAB_OK;
}

enum hslab_status hslab_open_map(struct hslab_pool *pool, struct hslab_map *map, size_t *left_out,
                                 const struct hslab_set *set, enum hslab_map_choice choice,
                                 size_t memory, struct hslab_error *err)
{
    if (set->form != HSLAB_MAP)
        return hslab_fail(err, "%s: holds coefficients; make a map of them with hslab map",
                          set->file);
    struct hslab_fits *fits;
    if (hslab_fits_open_named(pool, &fits, set->file, err))
        return HSLAB_FAILED;

    struct hslab_stored_map stored;
    enum hslab_status status;
    if (choice == HSLAB_MAP_STOKES)
        status = describe_stokes(&stored, fits, set->fields, err);
    else if (choice == HSLAB_MAP_WEIGHTS && !set->fields)
        status = describe_weights(&stored, fits, err);
    else
        status = hslab_describe_map_columns(&stored, fits, set->fields, err);
    if (status)
        return HSLAB_FAILED;

    const size_t values_in_table = fits->columns - (stored.components[0].pixels ? 1 : 0);
    const size_t values = values_in_table * stored.extensions;
    *left_out = values - hslab_min(values, stored.component_count);
    return hslab_map_load(map, &stored, memory, err);
}
