#include "format/healpix/map.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

#include "base/number.h"

#define UNSEEN (-1.6375e30)
#define BAD_TOLERANCE 1e-5 /* covers a trip through float32, and a header's few digits */
#define INDEX_BATCH 1024

/*
 * Whether a name has the letter as a word of its own, as Q_STOKES, Q-POLARISATION and MAP_Q have.
 */
static bool names_stokes(const char *name, char letter)
{
    for (const char *c = name; *c; c++)
        if (*c == letter && (c == name || !isalpha((unsigned char)c[-1])) &&
            !isalpha((unsigned char)c[1]))
            return true;
    return false;
}

static size_t find_stokes(const struct hslab_fits *fits, size_t first, char letter)
{
    while (first < fits->columns &&
           !names_stokes(hslab_fits_column_keyword(fits, "TTYPE", first).text, letter))
        first++;
    return first;
}

/* Only names or POLAR make a map polarised: its second column may as well be N_OBS. */
static size_t guess_columns(const struct hslab_fits *fits, size_t first, size_t *columns)
{
    const size_t q = find_stokes(fits, first, 'Q'), u = find_stokes(fits, q, 'U'),
                 i = find_stokes(fits, first, 'I');
    size_t count = 0;
    if (u < fits->columns) {
        if (i < fits->columns || q > first)
            columns[count++] = i < fits->columns ? i : q - 1;
        columns[count++] = q;
        columns[count++] = u;
        return count;
    }
    const bool polarised =
        *hslab_fits_keyword(fits, "POLAR").text == 'T' && fits->columns >= first + 3;
    for (; count < (polarised ? 3 : 1); count++)
        columns[count] = first + count;
    return count;
}

static enum hslab_status find_columns(const struct hslab_fits *fits, const char *fields,
                                      size_t *columns, size_t *count, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_names wanted = {0}, names = {0};
    if (hslab_names_split(&local, &wanted, fields, ',', err))
        return HSLAB_FAILED;
    if (wanted.count > 3)
        return hslab_misuse(err, "--fields names %zu columns, but a map is I, or Q,U, or I,Q,U",
                            wanted.count);
    for (size_t c = 0; c < fits->columns; c++)
        if (hslab_names_add(&local, &names, hslab_fits_column_keyword(fits, "TTYPE", c).text, err))
            return HSLAB_FAILED;
    for (*count = 0; *count < wanted.count; ++*count) {
        const char *name = wanted.items[*count];
        size_t c = 0, number;
        while (c < names.count && strcasecmp(name, names.items[c]) != 0)
            c++;
        if (c == names.count &&
            !(hslab_parse_count(name, &number) && (c = number - 1) < names.count))
            return hslab_fail_unknown(err, fits->name, "column", name, names.items, names.count);
        columns[*count] = c;
    }
    return HSLAB_OK;
}

char hslab_fits_coordinates(const struct hslab_fits *fits)
{
    const struct hslab_keyword frame = hslab_fits_keyword(fits, "COORDSYS");
    if (*frame.text == 'Q' || hslab_starts_with(frame.text, "EQ") || !strcmp(frame.text, "ICRS"))
        return 'C';
    if (!strchr("GCE", *frame.text))
        return 0;
    return *frame.text;
}

static enum hslab_status read_header(struct hslab_map *map, const struct hslab_fits *fits,
                                     struct hslab_error *err)
{
    const struct hslab_keyword ordering = hslab_fits_keyword(fits, "ORDERING");
    if (!strcmp(ordering.text, "NUNIQ"))
        return hslab_fail(err, "%s: is a multi-order (NUNIQ) map; flatten it to one nside first",
                          fits->name);
    map->nested = hslab_starts_with(ordering.text, "NEST");
    if (!map->nested && strcmp(ordering.text, "RING") != 0)
        return hslab_fail(err, "%s: not a HEALPix map: its ORDERING is '%s', not RING or NESTED",
                          fits->name, ordering.text);
    const struct hslab_keyword nside = hslab_fits_keyword(fits, "NSIDE");
    if (!hslab_parse_count(nside.text, &map->nside) || !map->nside ||
        map->nside > HSLAB_MAX_NSIDE || (map->nested && (map->nside & (map->nside - 1))))
        return hslab_fail(
            err, "%s: NSIDE is '%s', but must be from 1 to %zu, and a power of 2 if NESTED",
            fits->name, nside.text, HSLAB_MAX_NSIDE);
    map->coordinates = hslab_fits_coordinates(fits);
    map->iau = !strcmp(hslab_fits_keyword(fits, "POLCCONV").text, "IAU");
    if (!hslab_parse_real(hslab_fits_keyword(fits, "BAD_DATA").text, &map->bad))
        map->bad = UNSEEN;
    return HSLAB_OK;
}

static enum hslab_status index_pixels(struct hslab_pool *pool, struct hslab_map *map,
                                      const struct hslab_fits *fits, size_t *length,
                                      struct hslab_error *err)
{
    const size_t pixels = hslab_pixel_count(map->nside);
    struct hslab_fits_column index;
    double batch[INDEX_BATCH];
    if (hslab_fits_column(fits, 0, &index, err) || HSLAB_NEW(pool, map->rows, pixels, err))
        return HSLAB_FAILED;
    *length = index.length;
    for (size_t row = 0; row < index.length; row++) {
        if (row % INDEX_BATCH == 0)
            hslab_fits_read(&index, row, hslab_min(index.length - row, INDEX_BATCH), batch);
        const double pixel = batch[row % INDEX_BATCH];
        if (!(pixel >= 0 && pixel < (double)pixels) || map->rows[(size_t)pixel])
            return hslab_fail(
                err, "%s: pixel %.0f is listed twice, or is not among the %zu of nside %zu",
                map->name, pixel, pixels, map->nside);
        map->rows[(size_t)pixel] = (uint32_t)(row + 1);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_map_open(struct hslab_pool *pool, struct hslab_map *map,
                                 const struct hslab_fits *fits, const char *fields,
                                 struct hslab_error *err)
{
    const bool partial = !strcmp(hslab_fits_keyword(fits, "INDXSCHM").text, "EXPLICIT");
    size_t columns[3] = {0};
    *map = (struct hslab_map){.name = fits->name};
    if (read_header(map, fits, err) ||
        (fields && find_columns(fits, fields, columns, &map->components, err)))
        return HSLAB_FAILED;
    if (!fields)
        map->components = guess_columns(fits, partial, columns);
    size_t length = hslab_pixel_count(map->nside);
    if (partial && index_pixels(pool, map, fits, &length, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < map->components; c++) {
        HSLAB_ASSUME(c < 3);
        if (hslab_fits_column(fits, columns[c], &map->columns[c], err))
            return HSLAB_FAILED;
        if (map->columns[c].length != length)
            return hslab_fail(
                err, "%s: column %zu has %zu values, but its nside %zu map has %zu pixels",
                map->name, columns[c] + 1, map->columns[c].length, map->nside, length);
        if (!c)
            map->unit = hslab_fits_column_keyword(fits, "TUNIT", columns[c]);
    }
    return HSLAB_OK;
}

void hslab_map_read(const struct hslab_map *map, size_t component, size_t pair, size_t side,
                    double *out)
{
    const struct hslab_fits_column *column = &map->columns[component];
    const struct hslab_ring_pair ring = hslab_ring_pair(map->nside, pair);
    if (!map->nested && !map->rows)
        hslab_fits_read(column, ring.first[side], ring.pixels, out);
    for (size_t j = 0; (map->nested || map->rows) && j < ring.pixels; j++) {
        const size_t pixel =
            map->nested ? hslab_nested_index(map->nside, pair, side, j) : ring.first[side] + j;
        out[j] = NAN;
        if (!map->rows || map->rows[pixel])
            hslab_fits_read(column, map->rows ? map->rows[pixel] - 1 : pixel, 1, &out[j]);
    }
    const double sign =
        map->iau && map->components > 1 && component + 1 == map->components ? -1 : 1;
    const double bad = map->bad, tolerance = fabs(bad) * BAD_TOLERANCE;
    for (size_t j = 0; j < ring.pixels; j++) {
        const double v = out[j];
        const bool good = isfinite(v) && fabs(v - UNSEEN) > -UNSEEN * BAD_TOLERANCE &&
                          !(fabs(v - bad) <= tolerance);
        out[j] = good ? sign * v : NAN;
    }
}
