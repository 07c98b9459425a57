#include "format/healpix/map.h"

#include <math.h>

#include "base/number.h"
#include "format/healpix/map_columns.h"

#define UNSEEN (-1.6375e30) /* HEALPix's value for a bad pixel */
#define BAD_TOLERANCE 1e-5  /* relative: covers a trip through float32, and a header's few digits \
                             */
#define INDEX_BATCH 1024    /* pixel numbers that are converted at a time */

/* The state of a struct hslab_map. */
struct fits_map {
    bool nested;
    bool iau;   /* U has the IAU's sign, which is the opposite of HEALPix's */
    double bad; /* the header's value for a bad pixel; NaN and UNSEEN are bad too */
    struct hslab_keyword unit;
    struct hslab_fits_column columns[HSLAB_SKY_COMPONENTS];
    uint32_t *rows; /* for a partial map, by pixel: 1 + its row, or 0 if it has none; else NULL */
};

char hslab_fits_coordinates(const struct hslab_fits *fits)
{
    const struct hslab_keyword frame = hslab_fits_keyword(fits, "COORDSYS");
    const char initial = frame.text[0];
    if (initial == 'Q' || hslab_starts_with(frame.text, "EQ") || strcmp(frame.text, "ICRS") == 0)
        return 'C'; /* other names for celestial, or equatorial, coordinates */
    if (initial == 'G' || initial == 'C' || initial == 'E')
        return initial;
    return 0;
}

/* Read a ring whose pixels do not lie together in the file. Those that it lacks become NaN. */
static void read_scattered(const struct hslab_map *map, const struct hslab_fits_column *column,
                           size_t pair, size_t side, double *out)
{
    const struct fits_map *stored = map->state;
    const struct hslab_ring_pair ring = hslab_ring_pair(map->nside, pair);
    for (size_t j = 0; j < ring.pixels; j++) {
        const size_t pixel =
            stored->nested ? hslab_nested_index(map->nside, pair, side, j) : ring.first[side] + j;
        if (!stored->rows)
            hslab_fits_read(column, pixel, 1, &out[j]);
        else if (stored->rows[pixel] > 0)
            hslab_fits_read(column, stored->rows[pixel] - 1, 1, &out[j]);
        else
            out[j] = NAN;
    }
}

static void read_ring(const struct hslab_map *map, size_t component, size_t pair, size_t side,
                      double *out)
{
    const struct fits_map *stored = map->state;
    const struct hslab_fits_column *column = &stored->columns[component];
    const struct hslab_ring_pair ring = hslab_ring_pair(map->nside, pair);
    if (stored->nested || stored->rows)
        read_scattered(map, column, pair, side, out);
    else
        hslab_fits_read(column, ring.first[side], ring.pixels, out);

    const bool is_u = map->components > 1 && component + 1 == map->components;
    const double sign = stored->iau && is_u ? -1 : 1;
    const double bad = stored->bad;
    const double tolerance = fabs(bad) * BAD_TOLERANCE;
    for (size_t j = 0; j < ring.pixels; j++) {
        const double value = out[j];
        const bool is_bad = !isfinite(value) || fabs(value - UNSEEN) <= -UNSEEN * BAD_TOLERANCE ||
                            fabs(value - bad) <= tolerance;
        out[j] = is_bad ? NAN : sign * value;
    }
}

static bool is_valid_nside(size_t nside, bool nested)
{
    if (nside < 1 || nside > HSLAB_MAX_NSIDE)
        return false;
    const bool is_power_of_2 = (nside & (nside - 1)) == 0;
    return !nested || is_power_of_2;
}

/* Read the keywords that concern the whole map. */
static enum hslab_status read_header(struct hslab_map *map, const struct hslab_fits *fits,
                                     struct hslab_error *err)
{
    struct fits_map *stored = map->state;
    const struct hslab_keyword ordering = hslab_fits_keyword(fits, "ORDERING");
    if (strcmp(ordering.text, "NUNIQ") == 0)
        return hslab_fail(err, "%s: is a multi-order (NUNIQ) map; flatten it to one nside first",
                          fits->name);
    stored->nested = hslab_starts_with(ordering.text, "NEST");
    if (!stored->nested && strcmp(ordering.text, "RING") != 0)
        return hslab_fail(err, "%s: not a HEALPix map: its ORDERING is '%s', not RING or NESTED",
                          fits->name, ordering.text);

    const struct hslab_keyword nside = hslab_fits_keyword(fits, "NSIDE");
    const bool is_number = hslab_parse_count(nside.text, &map->nside);
    if (!is_number || !is_valid_nside(map->nside, stored->nested))
        return hslab_fail(
            err, "%s: NSIDE is '%s', but must be from 1 to %zu, and a power of 2 if NESTED",
            fits->name, nside.text, HSLAB_MAX_NSIDE);

    map->coordinates = hslab_fits_coordinates(fits);
    stored->iau = strcmp(hslab_fits_keyword(fits, "POLCCONV").text, "IAU") == 0;
    if (!hslab_parse_real(hslab_fits_keyword(fits, "BAD_DATA").text, &stored->bad))
        stored->bad = UNSEEN;
    return HSLAB_OK;
}

/* Find the row of each pixel of a partial map, and set *listed to the number of its pixels. */
static enum hslab_status index_pixels(struct hslab_pool *pool, struct hslab_map *map,
                                      const struct hslab_fits *fits, size_t *listed,
                                      struct hslab_error *err)
{
    struct fits_map *stored = map->state;
    const size_t pixels = hslab_pixel_count(map->nside);
    struct hslab_fits_column index;
    if (hslab_fits_column(fits, 0, &index, err) || HSLAB_NEW(pool, stored->rows, pixels, err))
        return HSLAB_FAILED;

    double batch[INDEX_BATCH];
    for (size_t row = 0; row < index.length; row++) {
        if (row % INDEX_BATCH == 0)
            hslab_fits_read(&index, row, hslab_min(index.length - row, INDEX_BATCH), batch);
        const double pixel = batch[row % INDEX_BATCH];
        const bool exists = pixel >= 0 && pixel < (double)pixels; /* false for NaN */
        if (!exists || stored->rows[(size_t)pixel] > 0)
            return hslab_fail(
                err, "%s: pixel %.0f is listed twice, or is not among the %zu of nside %zu",
                map->name, pixel, pixels, map->nside);
        stored->rows[(size_t)pixel] = (uint32_t)(row + 1);
    }
    *listed = index.length;
    return HSLAB_OK;
}

/* Open the chosen columns, each of which has to have length values. The first gives the unit. */
static enum hslab_status open_columns(struct hslab_map *map, const struct hslab_fits *fits,
                                      const struct hslab_map_columns *chosen, size_t length,
                                      struct hslab_error *err)
{
    struct fits_map *stored = map->state;
    for (size_t c = 0; c < chosen->count; c++) {
        HSLAB_ASSUME(c < HSLAB_SKY_COMPONENTS);
        struct hslab_fits_column *column = &stored->columns[c];
        if (hslab_fits_column(fits, chosen->items[c], column, err))
            return HSLAB_FAILED;
        if (column->length != length)
            return hslab_fail(err,
                              "%s: column %zu has %zu values, but its nside %zu map has %zu pixels",
                              map->name, chosen->items[c] + 1, column->length, map->nside, length);
    }
    map->components = chosen->count;

    stored->unit = hslab_fits_column_keyword(fits, "TUNIT", chosen->items[0]);
    if (stored->unit.text[0] != '\0' && strcmp(stored->unit.text, "UNKNOWN") != 0)
        map->unit = stored->unit.text;
    return HSLAB_OK;
}

enum hslab_status hslab_map_open(struct hslab_pool *pool, struct hslab_map *map,
                                 const struct hslab_fits *fits, const char *fields,
                                 struct hslab_error *err)
{
    struct fits_map *stored;
    if (HSLAB_NEW(pool, stored, 1, err))
        return HSLAB_FAILED;
    *map = (struct hslab_map){.name = fits->name, .read_ring = read_ring, .state = stored};
    if (read_header(map, fits, err))
        return HSLAB_FAILED;

    const bool partial = strcmp(hslab_fits_keyword(fits, "INDXSCHM").text, "EXPLICIT") == 0;
    struct hslab_map_columns chosen;
    if (fields) {
        if (hslab_find_map_columns(&chosen, fits, fields, err))
            return HSLAB_FAILED;
    } else {
        chosen = hslab_guess_map_columns(fits, partial ? 1 : 0);
    }

    size_t length = hslab_pixel_count(map->nside);
    if (partial && index_pixels(pool, map, fits, &length, err))
        return HSLAB_FAILED;
    return open_columns(map, fits, &chosen, length, err);
}
