#include "format/healpix/weights.h"

#include <math.h>
#include <stdlib.h>

#include "format/healpix/multipoles.h"
#include "format/text/cells.h"
#include "sky/sets.h"

#define DEBIAN_DATA "/usr/share/healpy/data"
#define ARCMIN_IN_HALF_TURN (180 * 60)

/* Read a table whose first column is for temperature, and its second, if any, for polarisation. */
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
    parts[HSLAB_P] = table.count > 1 ? table.columns[1] : table.columns[0];
    return HSLAB_OK;
}

enum hslab_status hslab_read_beam(struct hslab_pool *pool, const double **beams, const char *text,
                                  size_t lmax, struct hslab_error *err)
{
    double fwhm;
    bool is_width = hslab_cell_number(text, '.', &fwhm);
    if (!is_width) /* a list from a spreadsheet may have decimal commas */
        is_width = hslab_cell_number(text, ',', &fwhm);
    if (!is_width)
        return read_parts(pool, beams, text, lmax, err);
    if (!isfinite(fwhm) || fwhm < 0)
        return hslab_fail(err, "a beam's FWHM cannot be %s arcmin", text);

    double *beam;
    if (HSLAB_NEW(pool, beam, lmax + 1, err))
        return HSLAB_FAILED;
    const double sigma = fwhm * M_PI / ARCMIN_IN_HALF_TURN / sqrt(8 * M_LN2);
    for (size_t l = 0; l <= lmax; l++)
        beam[l] = exp(-0.5 * (double)(l * (l + 1)) * sigma * sigma);
    beams[HSLAB_T] = beam;
    beams[HSLAB_P] = beam;
    return HSLAB_OK;
}

/* The path of one of HEALPix's files, whose name ends in nside with some digits. NULL on failure.
 */
static const char *data_file(struct hslab_pool *pool, const char *stem, int digits, size_t nside,
                             struct hslab_error *err)
{
    const char *root = getenv("HEALPIX");
    if (root && root[0] != '\0')
        return hslab_format(pool, err, "%s/data/%s%0*zu.fits", root, stem, digits, nside);
    return hslab_format(pool, err, DEBIAN_DATA "/%s%0*zu.fits", stem, digits, nside);
}

enum hslab_status hslab_read_pixel_window(struct hslab_pool *pool, const double **windows,
                                          size_t nside, size_t lmax, struct hslab_error *err)
{
    const char *name = data_file(pool, "pixel_window_n", 4, nside, err);
    if (!name)
        return HSLAB_FAILED;
    if (read_parts(pool, windows, name, lmax, err))
        return hslab_fail_within(err, "--pixwin needs healpy-data, or $HEALPIX/data");
    return HSLAB_OK;
}

enum hslab_status hslab_read_ring_weights(struct hslab_pool *pool, const double **weights,
                                          size_t nside, struct hslab_error *err)
{
    const char *name = data_file(pool, "weight_ring_n", 5, nside, err);
    if (!name)
        return HSLAB_FAILED;
    struct hslab_multipoles table;
    if (hslab_multipoles_read(pool, &table, name, err))
        return hslab_fail_within(err, "--ring-weights needs healpy-data, or $HEALPIX/data");
    if (table.length != 2 * nside)
        return hslab_fail(err, "%s: has %zu weights, not %zu", name, table.length, 2 * nside);

    for (size_t pair = 0; pair < table.length; pair++)
        table.columns[0][pair] += 1; /* the file holds each weight less 1 */
    *weights = table.columns[0];
    return HSLAB_OK;
}
