#include "format/sky/alm_write.h"

#include "format/fits/write.h"
#include "format/sky/set_table.h"

static enum hslab_status declare_hdf5(struct hslab_output *out, const struct hslab_sky *sky,
                                      size_t *first, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    if (hslab_output_begin(out, HSLAB_SKY, "alm", err) ||
        hslab_set_table_declare(out->skeleton, sky, first, err))
        return HSLAB_FAILED;
    for (size_t s = 0; s < sky->count; s++) {
        const size_t shape[] = {sky->sets[s].components, hslab_alm_count(sky->lmax, sky->mmax), 2};
        const char *path;
        if (HSLAB_FORMAT(&local, path, err, "/alm/%zu", s) ||
            hslab_skeleton_dataset(out->skeleton, path, HSLAB_F64, 3, shape, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status fill_hdf5(struct hslab_output *out, const struct hslab_sky *sky,
                                   const struct hslab_gang *gang, size_t first,
                                   struct hslab_error *err)
{
    for (size_t s = gang->sets.begin; s < gang->sets.end; s++)
        for (size_t c = 0; c < sky->sets[s].components; c++)
            if (hslab_write_rows(out->skeleton, first + s,
                                 c * hslab_alm_count(sky->lmax, sky->mmax),
                                 sky->sets[s].alm.components[c], sky->sets[s].alm.rows, sky->lmax,
                                 sky->mmax, &gang->world, err))
                return HSLAB_FAILED;
    return hslab_set_table_write(out->skeleton, sky, &gang->world, gang->sets, !out->world->rank,
                                 err);
}

static enum hslab_status declare_fits(struct hslab_fits_writer *writer, struct hslab_output *out,
                                      const struct hslab_sky *sky, struct hslab_error *err)
{
    static const char *const columns[] = {"INDEX", "REAL", "IMAG"}, *const fields[] = {"T", "E",
                                                                                       "B"};
    const size_t components = sky->sets->components;
    const struct hslab_set *set = sky->sets;
    HSLAB_ASSUME(components <= 3);
    if (hslab_fits_begin(writer, out, HSLAB_SKY, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < components; c++)
        if (hslab_fits_table(writer, columns, 3, true, hslab_alm_count(sky->lmax, sky->mmax),
                             err) ||
            hslab_fits_text(writer, "EXTNAME", fields[c + (components == 2)], err) ||
            hslab_fits_count(writer, "NCOMP", components, err) ||
            hslab_fits_count(writer, "MAX-LPOL", sky->lmax, err) ||
            hslab_fits_count(writer, "MAX-MPOL", sky->mmax, err) ||
            (set->nside && hslab_fits_count(writer, "NSIDE", set->nside, err)) ||
            (set->coordinates &&
             hslab_fits_text(writer, "COORDSYS", (char[]){set->coordinates, 0}, err)))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

static enum hslab_status fill_fits(struct hslab_fits_writer *writer, const struct hslab_sky *sky,
                                   const struct hslab_gang *gang, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_set *set = sky->sets;
    struct row {
        size_t index;
        struct hslab_complex value;
    } * rows;
    if (HSLAB_BULK(&local, rows, sky->mmax + 1, err))
        return HSLAB_FAILED;
    for (size_t c = 0; !gang->index && c < set->components; c++)
        for (size_t l = gang->world.rank; l <= sky->lmax; l += gang->world.size) {
            const size_t n = hslab_min(l, sky->mmax) + 1;
            for (size_t m = 0; m < n; m++)
                rows[m] =
                    (struct row){l * l + l + m + 1, set->alm.components[c][set->alm.rows[l] + m]};
            if (hslab_fits_write(writer, c, hslab_alm_count(l, n - 1) - n, n, rows, err))
                return HSLAB_FAILED;
        }
    return HSLAB_OK;
}

enum hslab_status hslab_write_alm(struct hslab_output *out, struct hslab_sky *sky,
                                  const struct hslab_analysis_params *params, size_t memory,
                                  struct hslab_error *err)
{
    const struct hslab_world *world = out->world;
    struct hslab_fits_writer writer;
    struct hslab_gang gang;
    size_t first = 0;
    if (hslab_wants_fits(out) && sky->count > 1)
        return hslab_fail(err, "%s: a FITS file holds one set, not %zu; name an HDF5 file",
                          out->name, sky->count);
    if (hslab_agree(world, hslab_output_protect_file(out, params->mask, err), err) ||
        hslab_sky_harmonics(sky, &gang, world, params, memory, err))
        return HSLAB_FAILED;
    if (hslab_wants_fits(out))
        return hslab_agree(world, declare_fits(&writer, out, sky, err), err) ||
               hslab_fits_fill(&writer, err) ||
               hslab_agree(world, fill_fits(&writer, sky, &gang, err), err) ||
               hslab_fits_close(&writer, err);
    return hslab_agree(world, declare_hdf5(out, sky, &first, err), err) ||
           hslab_skeleton_fill(out->skeleton, err) ||
           hslab_agree(world, fill_hdf5(out, sky, &gang, first, err), err);
}
