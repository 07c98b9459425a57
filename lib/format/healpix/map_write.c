#include "format/healpix/map_write.h"

#include <math.h>

#include "format/healpix/map.h"
#include "format/healpix/map_columns.h"
#include "par/stripes.h"

enum hslab_status hslab_map_check_output(const char *name, struct hslab_error *err)
{
    if (hslab_promises_hdf5(name))
        return hslab_misuse(err, "%s: a map is written as FITS; end the name in .fits", name);
    return HSLAB_OK;
}

enum hslab_status hslab_map_keywords(struct hslab_fits_writer *writer, const struct hslab_map *map,
                                     struct hslab_error *err)
{
    if (hslab_fits_text(writer, "PIXTYPE", "HEALPIX", err) ||
        hslab_fits_text(writer, "ORDERING", "RING", err) ||
        hslab_fits_count(writer, "NSIDE", map->nside, err))
        return HSLAB_FAILED;
    const char frame[] = {map->coordinates, '\0'};
    if (map->coordinates && hslab_fits_text(writer, "COORDSYS", frame, err))
        return HSLAB_FAILED;
    if (map->says_polarised && hslab_fits_logical(writer, "POLAR", true, err))
        return HSLAB_FAILED;
    return hslab_fits_text(writer, "INDXSCHM", "IMPLICIT", err) ||
           hslab_fits_text(writer, "OBJECT", "FULLSKY", err) ||
           hslab_fits_text(writer, "POLCCONV", "COSMO", err);
}

static enum hslab_status declare(struct hslab_fits_writer *writer, struct hslab_output *out,
                                 const struct hslab_map *map, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const char **names;
    if (HSLAB_NEW(&local, names, map->components, err))
        return HSLAB_FAILED;
    const size_t first_stokes = map->components == 2 ? HSLAB_STOKES_Q : HSLAB_STOKES_I;
    for (size_t c = 0; c < map->components; c++) {
        const bool is_named = map->labels && map->labels[c].name;
        names[c] = is_named ? map->labels[c].name : hslab_stokes_names[first_stokes + c];
    }

    const struct hslab_fits_table table = {
        .names = names,
        .columns = map->components,
        .rows = hslab_pixel_count(map->nside),
    };
    if (hslab_fits_begin(writer, out, HSLAB_SKY, err) || hslab_fits_add_table(writer, &table, err))
        return HSLAB_FAILED;
    for (size_t c = 0; map->labels && c < map->components; c++) {
        if (hslab_fits_unit(writer, c, map->labels[c].unit, err))
            return HSLAB_FAILED;
    }
    return hslab_map_keywords(writer, map, err);
}

void hslab_mark_unseen(double *values, size_t n)
{
    for (size_t i = 0; i < n; i++)
        values[i] = isnan(values[i]) ? HSLAB_UNSEEN : values[i];
}

/* Each pixel is a row of the only table. */
static enum hslab_status write_rows(void *writer, size_t first, size_t n, const void *rows,
                                    struct hslab_error *err)
{
    return hslab_fits_put(writer, 0, first, n, rows, err);
}

/* The next two are the sink. */

static enum hslab_status put_pixels(void *context, size_t first, size_t n, double *values,
                                    struct hslab_error *err)
{
    struct hslab_stripes *stripes = context;
    hslab_mark_unseen(values, n * stripes->item_bytes / sizeof *values);
    hslab_fits_swap(values, n * stripes->item_bytes);
    return hslab_stripes_add(stripes, first, n, values, err);
}

static enum hslab_status flush_pixels(void *stripes, enum hslab_status status,
                                      struct hslab_error *err)
{
    return hslab_stripes_flush(stripes, status, err);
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

    struct hslab_stripes stripes = {
        .pool = out->pool,
        .world = out->world,
        .item_bytes = map->components * sizeof(double),
        .write = write_rows,
        .context = &writer,
    };
    const struct hslab_map_sink sink = {
        .put = put_pixels,
        .flush = flush_pixels,
        .context = &stripes,
    };
    if (map->stream(map, sink, err))
        return HSLAB_FAILED;
    return hslab_fits_close(&writer, err);
}

struct hslab_result hslab_map_result(struct hslab_map *map)
{
    return (struct hslab_result){.write = write_map, .data = map, .content = HSLAB_RESULT_SKY};
}
