#include "format/healpix/multipoles.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "format/fits/fits.h"
#include "format/fits/recognise.h"
#include "format/text/cells.h"
#include "format/text/text.h"
#include "sky/healpix.h"

#define DEBIAN_DATA "/usr/share/healpy/data"

static enum hslab_status read_fits(struct hslab_pool *pool, struct hslab_multipoles *table,
                                   const char *name, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_fits *fits;
    LONGLONG repeat = 1;
    int status = 0, type;
    if (hslab_fits_open(&local, &fits, name, err))
        return HSLAB_FAILED;
    fits_get_coltypell(fits->handle, 1, &type, &repeat, NULL, &status);
    table->length = fits->rows * (size_t)repeat;
    for (; table->count < hslab_min(fits->columns, HSLAB_MULTIPOLE_COLUMNS); table->count++) {
        if (HSLAB_NEW(pool, table->columns[table->count], table->length, err))
            return HSLAB_FAILED;
        fits_read_col(fits->handle, TDOUBLE, (int)table->count + 1, 1, 1, (LONGLONG)table->length,
                      NULL, table->columns[table->count], NULL, &status);
    }
    return hslab_fits_check(name, status, err);
}

static enum hslab_status read_column(struct hslab_table *text, size_t c, double *out,
                                     struct hslab_error *err)
{
    struct hslab_rows rows = {.pool = text->pool};
    if (hslab_table_need_number(text, &text->chosen[c], err) ||
        hslab_table_read_doubles(text, &text->chosen[c], 0, text->rows, &rows, err))
        return HSLAB_FAILED;
    memcpy(out, rows.values, text->rows * sizeof *out);
    return HSLAB_OK;
}

static bool names_degrees(const char *name)
{
    return !strcasecmp(name, "l") || !strcasecmp(name, "ell");
}

/* Choose all but columns of remarks, with one that is called l first. */
static enum hslab_status arrange(struct hslab_table *text, struct hslab_error *err)
{
    for (size_t pass = 0; pass < 2; pass++)
        for (size_t c = 0; c < text->column_count; c++) {
            const struct hslab_column *column = &text->columns[c];
            const bool remarks = c > 1 && column->type.kind == HSLAB_STRING && !column->suspect;
            if ((pass ? !remarks : names_degrees(column->name)) &&
                hslab_table_include(text, column, err))
                return HSLAB_FAILED;
        }
    return HSLAB_OK;
}

/*
 * The first column is l if its name says so or, beside others, if it starts with two rising
 * integers.
 */
static enum hslab_status find_degrees(struct hslab_table *text, bool *listed, size_t *first,
                                      struct hslab_error *err)
{
    const char *name = text->chosen[0].name;
    double *l;
    if (HSLAB_NEW(text->pool, l, text->rows + 2, err) || read_column(text, 0, l, err))
        return HSLAB_FAILED;
    *listed = names_degrees(name) ||
              (text->chosen_count > 1 &&
               ((l[0] == floor(l[0]) && l[1] == floor(l[1]) && l[1] > l[0] && l[0] > 0) ||
                (l[0] == 0 && l[1] == 1)));
    for (size_t r = 0; *listed && r < text->rows; r++)
        if (!(l[0] >= 0 && l[0] <= HSLAB_MAX_L) || l[r] != floor(l[0]) + (double)r)
            return hslab_fail(err, "%s: l must rise in steps of 1, but row %zu has %g", text->name,
                              r + 1, l[r]);
    *first = *listed ? (size_t)l[0] : 0;
    return HSLAB_OK;
}

static enum hslab_status read_text(struct hslab_pool *pool, struct hslab_multipoles *table,
                                   struct hslab_file *file, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_source source = {.name = file->name, .file = file};
    struct hslab_table text = {.pool = &local, .name = file->name};
    size_t first;
    bool listed;
    if (hslab_text_format.open_table(
            &text, &(struct hslab_manifest){.sources = &source, .source_count = 1}, err) ||
        arrange(&text, err) || find_degrees(&text, &listed, &first, err))
        return HSLAB_FAILED;
    table->length = first + text.rows;
    for (; table->count < hslab_min(text.chosen_count - listed, HSLAB_MULTIPOLE_COLUMNS);
         table->count++)
        if (HSLAB_NEW(pool, table->columns[table->count], table->length, err) ||
            read_column(&text, table->count + listed, table->columns[table->count] + first, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

enum hslab_status hslab_multipoles_read(struct hslab_pool *pool, struct hslab_multipoles *table,
                                        const char *name, struct hslab_error *err)
{
    struct hslab_file *file;
    *table = (struct hslab_multipoles){0};
    if (hslab_file_open(pool, &file, name, err))
        return HSLAB_FAILED;
    if (hslab_file_is_fits(file) ? read_fits(pool, table, name, err)
                                 : read_text(pool, table, file, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < table->count; c++)
        for (size_t l = 0; l < table->length; l++)
            if (!isfinite(table->columns[c][l]))
                return hslab_fail(err, "%s: has no finite value for l = %zu", name, l);
    return table->count && table->length ? HSLAB_OK : hslab_fail(err, "%s: has no values", name);
}

/* The first column is for temperature, and the second, if there is one, for polarisation. */
static enum hslab_status read_parts(struct hslab_pool *pool, const double **parts, const char *name,
                                    size_t lmax, struct hslab_error *err)
{
    struct hslab_multipoles table;
    if (hslab_multipoles_read(pool, &table, name, err))
        return HSLAB_FAILED;
    if (table.length <= lmax)
        return hslab_fail(err, "%s: ends at l = %zu, but lmax is %zu", name, table.length - 1,
                          lmax);
    parts[HSLAB_T] = table.columns[0];
    parts[HSLAB_P] = table.columns[table.count > 1];
    return HSLAB_OK;
}

enum hslab_status hslab_read_beam(struct hslab_pool *pool, const double **beams, const char *text,
                                  size_t lmax, struct hslab_error *err)
{
    double fwhm, *beam;
    if (!hslab_cell_number(text, '.', &fwhm) && !hslab_cell_number(text, ',', &fwhm))
        return read_parts(pool, beams, text, lmax, err);
    if (!(fwhm >= 0 && isfinite(fwhm)))
        return hslab_fail(err, "a beam's FWHM cannot be %s arcmin", text);
    if (HSLAB_NEW(pool, beam, lmax + 1, err))
        return HSLAB_FAILED;
    const double sigma = fwhm * M_PI / (180 * 60) / sqrt(8 * M_LN2);
    for (size_t l = 0; l <= lmax; l++)
        beam[l] = exp(-0.5 * (double)(l * (l + 1)) * sigma * sigma);
    beams[HSLAB_T] = beams[HSLAB_P] = beam;
    return HSLAB_OK;
}

static const char *data_file(struct hslab_pool *pool, const char *stem, int digits, size_t nside,
                             struct hslab_error *err)
{
    const char *root = getenv("HEALPIX");
    const bool set = root && *root;
    return hslab_format(pool, err, "%s%s/%s%0*zu.fits", set ? root : DEBIAN_DATA,
                        set ? "/data" : "", stem, digits, nside);
}

enum hslab_status hslab_read_pixel_window(struct hslab_pool *pool, const double **windows,
                                          size_t nside, size_t lmax, struct hslab_error *err)
{
    const char *name = data_file(pool, "pixel_window_n", 4, nside, err);
    return !name || (read_parts(pool, windows, name, lmax, err) &&
                     hslab_fail_within(err, "--pixwin needs healpy-data, or $HEALPIX/data"));
}

enum hslab_status hslab_read_ring_weights(struct hslab_pool *pool, const double **weights,
                                          size_t nside, struct hslab_error *err)
{
    const char *name = data_file(pool, "weight_ring_n", 5, nside, err);
    struct hslab_multipoles table;
    if (!name || hslab_multipoles_read(pool, &table, name, err))
        return hslab_fail_within(err, "--ring-weights needs healpy-data, or $HEALPIX/data");
    if (table.length != 2 * nside)
        return hslab_fail(err, "%s: has %zu weights, not %zu", name, table.length, 2 * nside);
    for (size_t pair = 0; pair < table.length; pair++)
        table.columns[0][pair] += 1; /* the file holds w - 1 */
    *weights = table.columns[0];
    return HSLAB_OK;
}
