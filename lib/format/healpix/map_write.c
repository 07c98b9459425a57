#include "format/healpix/map_write.h"

#include "format/fits/write.h"

enum hslab_status hslab_map_check_output(const char *name, struct hslab_error *err)
{
    if (name && hslab_ends_with(name, ".h5"))
        return hslab_misuse(err, "%s: a map is written as FITS", name);
    return HSLAB_OK;
}

static enum hslab_status declare(struct hslab_fits_writer *writer, struct hslab_output *out,
                                 const struct hslab_map *map, struct hslab_error *err)
{
    static const char *const names[HSLAB_SKY_COMPONENTS] = {"I_STOKES", "Q_STOKES", "U_STOKES"};
    const struct hslab_fits_table table = {
        .names = map->components == 2 ? &names[1] : &names[0],
        .columns = map->components,
        .rows = hslab_pixel_count(map->nside),
    };
    if (hslab_fits_begin(writer, out, HSLAB_SKY, err) || hslab_fits_add_table(writer, &table, err))
        return HSLAB_FAILED;

    if (hslab_fits_text(writer, "PIXTYPE", "HEALPIX", err) ||
        hslab_fits_text(writer, "ORDERING", "RING", err) ||
        hslab_fits_count(writer, "NSIDE", map->nside, err))
        return HSLAB_FAILED;
    return hslab_fits_text(writer, "INDXSCHM", "IMPLICIT", err) ||
           hslab_fits_text(writer, "OBJECT", "FULLSKY", err) ||
           hslab_fits_text(writer, "POLCCONV", "COSMO", err);
}

/* The sink: each pixel is a row of the only table. */
static enum hslab_status write_pixels(void *writer, size_t first, size_t n, double *values,
                                      struct hslab_error *err)
{
    return hslab_fits_write(writer, 0, first, n, values, err);
}

/* Collective. */
static enum hslab_status write_map(struct hslab_output *out, void *data, struct hslab_error *err)
{
    struct hslab_map *map = data;
    struct hslab_fits_writer writer;
    const enum hslab_status status =
        hslab_map_check_output(out->name, err) || declare(&writer, out, map, err);
    if (hslab_agree(out->world, status, err))
        return HSLAB_FAILED;
    if (hslab_fits_fill(&writer, err))
        return HSLAB_FAILED;

    const struct hslab_map_sink sink = {.put = write_pixels, .context = &writer};
    if (map->stream(map, sink, err))
        return HSLAB_FAILED;
    return hslab_fits_close(&writer, err);
}

struct hslab_result hslab_map_result(struct hslab_map *map)
{
    return (struct hslab_result){.write = write_map, .data = map, .content = HSLAB_RESULT_SKY};
}
