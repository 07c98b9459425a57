#include "sky/sets.h"

enum hslab_status hslab_sky_add_set(struct hslab_sky *sky, struct hslab_set set,
                                    struct hslab_error *err)
{
    if (HSLAB_GROW(sky->pool, sky->sets, sky->count, err))
        return HSLAB_FAILED;
    sky->sets[sky->count++] = set;
    return HSLAB_OK;
}

enum hslab_status hslab_sky_add_mask(struct hslab_sky *sky, struct hslab_mask mask,
                                     struct hslab_error *err)
{
    if (HSLAB_GROW(sky->pool, sky->masks, sky->mask_count, err))
        return HSLAB_FAILED;
    sky->masks[sky->mask_count++] = mask;
    return HSLAB_OK;
}

enum hslab_status hslab_sky_make_room(struct hslab_sky *sky, struct hslab_coefficients *alm,
                                      struct hslab_complex **components, size_t count,
                                      const struct hslab_alm_layout *layout,
                                      struct hslab_error *err)
{
    const size_t bytes = count * layout->count * sizeof(struct hslab_complex);
    if (hslab_paged_create(sky->pool, &alm->room, bytes, sky->spare_memory, err))
        return HSLAB_FAILED;
    if (bytes <= sky->spare_memory)
        sky->spare_memory -= bytes;

    struct hslab_complex *values = alm->room.data;
    alm->rows = layout->rows;
    for (size_t c = 0; c < count; c++) {
        components[c] = values + c * layout->count;
        alm->components[c] = components[c];
    }
    return HSLAB_OK;
}

size_t hslab_highest_mask_l(const struct hslab_sky *sky)
{
    size_t lmax = 0;
    for (size_t k = 0; k < sky->mask_count; k++)
        lmax = hslab_max(lmax, sky->masks[k].lmax);
    return lmax;
}

enum hslab_status hslab_sky_copy(struct hslab_pool *pool, struct hslab_sky **copy,
                                 const struct hslab_sky *sky, struct hslab_error *err)
{
    if (HSLAB_NEW(pool, *copy, 1, err))
        return HSLAB_FAILED;
    **copy = (struct hslab_sky){
        .pool = pool,
        .reader = sky->reader,
        .lmax = sky->lmax,
        .mmax = sky->mmax,
        .gang = sky->gang,
    };

    for (size_t s = 0; s < sky->count; s++) {
        if (hslab_sky_add_set(*copy, sky->sets[s], err))
            return HSLAB_FAILED;
    }
    for (size_t k = 0; k < sky->mask_count; k++) {
        if (hslab_sky_add_mask(*copy, sky->masks[k], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
