#include "format/sky/alm_write.h"

#include "format/healpix/alm_write.h"
#include "format/sky/alm_dataset.h"
#include "format/sky/set_table.h"
#include "pipe/file_type.h"

enum hslab_status hslab_alm_check_output(const char *name, const struct hslab_sky *sky,
                                         struct hslab_error *err)
{
    if (hslab_file_type_of(name) == HSLAB_TO_FITS && sky->count > 1)
        return hslab_fail(err, "%s: a FITS file holds one set, not %zu; name an HDF5 file", name,
                          sky->count);
    return HSLAB_OK;
}

/* Declare the table of sets and then a dataset for each set, the first of which is *first_set. */
static enum hslab_status declare(struct hslab_output *out, const struct hslab_sky *sky,
                                 size_t *first_set, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    if (hslab_output_begin(out, HSLAB_SKY, "alm", err) ||
        hslab_set_table_declare(out->skeleton, sky, first_set, err))
        return HSLAB_FAILED;

    for (size_t s = 0; s < sky->count; s++) {
        const char *path;
        if (HSLAB_FORMAT(&local, path, err, HSLAB_ALM_PATH, s) ||
            hslab_alm_dataset_declare(out->skeleton, path, sky->sets[s].components, sky->lmax,
                                      sky->mmax, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status write_own_share(struct hslab_skeleton *skeleton,
                                         const struct hslab_sky *sky, size_t first_set,
                                         struct hslab_error *err)
{
    for (size_t s = sky->gang.sets.begin; s < sky->gang.sets.end; s++) {
        const struct hslab_set *set = &sky->sets[s];
        if (hslab_alm_dataset_write(skeleton, first_set + s, &set->alm, set->components, sky->lmax,
                                    sky->mmax, &sky->gang.world, err))
            return HSLAB_FAILED;
    }
    return hslab_set_table_write(skeleton, sky, err);
}

/* Collective. */
static enum hslab_status write_hdf5(struct hslab_output *out, const struct hslab_sky *sky,
                                    struct hslab_error *err)
{
    size_t first_set = 0;
    enum hslab_status status = declare(out, sky, &first_set, err);
    if (hslab_agree(out->world, status, err))
        return HSLAB_FAILED;
    if (hslab_skeleton_fill(out->skeleton, err))
        return HSLAB_FAILED;

    status = write_own_share(out->skeleton, sky, first_set, err);
    return hslab_agree(out->world, status, err);
}

/* Collective. */
static enum hslab_status write_alm(struct hslab_output *out, void *data, struct hslab_error *err)
{
    const struct hslab_sky *sky = data;
    if (hslab_alm_check_output(out->name, sky, err))
        return HSLAB_FAILED; /* on every rank alike */
    if (out->type == HSLAB_TO_FITS)
        return hslab_alm_fits_write(out, sky, err);
    return write_hdf5(out, sky, err);
}

struct hslab_result hslab_alm_result(struct hslab_sky *sky)
{
    return (struct hslab_result){.write = write_alm, .data = sky, .content = HSLAB_RESULT_SKY};
}
