#include "format/healpix/weights.h"

#include <math.h>
#include <stdlib.h>

#include "format/healpix/multipoles.h"
#include "format/healpix/words.h"
#include "format/text/cells.h"
#include "sky/sets.h"

#define DEBIAN_DATA "/usr/share/healpy/data"
#define ARCMIN_IN_HALF_TURN (180 * 60)
#define BEAM_AFFIXES "B|BL|BELL|BEAM"

/*
 * At low l, the beams for temperature and for polarisation are about equal, and an error is far
 * smaller. These are the ratios to the first beam that show which of the two a column is.
 */
#define LARGEST_ERROR 0.2
#define SMALLEST_BEAM 0.5
#define LARGEST_BEAM 2.0

/* What the name of a column says. The first two are those of enum hslab_sky_part. */
enum beam_name { BEAM_OF_T, BEAM_OF_P, PLAIN_BEAM, NO_BEAM, SAYS_NOTHING, BEAM_NAMES };

static enum beam_name beam_named(const char *name)
{
    static const char *const words[HSLAB_PARTS] = {
        [HSLAB_T] = "T|TT|I|TEMP|TEMPERATURE",
        [HSLAB_P] = "E|EE|P|Q|POL|POLARISATION|POLARIZATION|GRAD|GRADIENT",
    };
    if (hslab_names_an_error(name) || hslab_name_spells(name, "DB|DBL|GT|TG|CT|TC|CG|GC|CURL") ||
        hslab_name_has_word(name, "BB|TE|ET|TB|EB"))
        return NO_BEAM;
    for (enum beam_name part = BEAM_OF_T; part <= BEAM_OF_P; part++) {
        if (hslab_name_has_word(name, words[part]) ||
            hslab_name_spells_with(name, words[part], BEAM_AFFIXES))
            return part;
    }
    return hslab_name_spells(name, "BL|BELL|BEAM") ? PLAIN_BEAM : SAYS_NOTHING;
}

/* Take a column whose name says nothing for the beam of polarisation, unless it is an error. */
static enum hslab_status try_second_beam(struct hslab_pool *pool, const double **parts,
                                         struct hslab_multipole_file *file, size_t c,
                                         struct hslab_error *err)
{
    if (file->columns[c].untyped)
        return HSLAB_OK; /* it is empty */
    double *values;
    if (hslab_multipoles_read(pool, &values, file, c, err))
        return HSLAB_FAILED;
    const size_t l = hslab_min(hslab_max(file->first_l, 2), file->length - 1);
    const double ratio = values[l] / parts[HSLAB_T][l];
    if (fabs(ratio) < LARGEST_ERROR)
        return HSLAB_OK;

    const bool is_beam = ratio >= SMALLEST_BEAM && ratio <= LARGEST_BEAM;
    if (!is_beam || !hslab_is_unnamed(&file->columns[c]))
        return hslab_fail(
            err,
            "%s: cannot tell what its column '%s' is; in a header, call it P if it is "
            "the beam for polarisation, or else error",
            file->table.name, file->columns[c].name);
    parts[HSLAB_P] = values;
    return HSLAB_OK;
}

/* Read a table that has a column for temperature and perhaps one for polarisation. */
static enum hslab_status read_parts(struct hslab_pool *pool, const double **parts, const char *name,
                                    size_t lmax, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_multipole_file file;
    if (hslab_multipoles_open(&local, &file, name, err))
        return HSLAB_FAILED;
    if (file.length <= lmax)
        return hslab_fail(err, "%s: ends at l = %zu, but lmax is %zu", name, file.length - 1, lmax);

    /* The first column with each sort of name. */
    const size_t none = file.count;
    size_t first[BEAM_NAMES] = {none, none, none, none, none};
    for (size_t c = 0; c < file.count; c++) {
        const enum beam_name named = beam_named(file.columns[c].name);
        first[named] = hslab_min(first[named], c);
    }
    size_t t = first[BEAM_OF_T];
    if (t == none)
        t = first[PLAIN_BEAM];
    if (t == none)
        t = hslab_min(first[SAYS_NOTHING], first[BEAM_OF_P]);
    if (t == none)
        return hslab_fail(err, "%s: none of its columns is named as a beam, such as b_l", name);

    double *values;
    if (hslab_multipoles_read(pool, &values, &file, t, err))
        return HSLAB_FAILED;
    parts[HSLAB_T] = values;
    parts[HSLAB_P] = values;

    if (first[BEAM_OF_P] < none) {
        if (hslab_multipoles_read(pool, &values, &file, first[BEAM_OF_P], err))
            return HSLAB_FAILED;
        parts[HSLAB_P] = values;
        return HSLAB_OK;
    }

    const enum beam_name next = t + 1 < none ? beam_named(file.columns[t + 1].name) : NO_BEAM;
    if (next == SAYS_NOTHING || next == PLAIN_BEAM)
        return try_second_beam(pool, parts, &file, t + 1, err);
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

    /* For a field of spin s, b_l is exp(-(l (l + 1) - s^2) sigma^2 / 2). */
    static const double spins[HSLAB_PARTS] = {[HSLAB_T] = 0, [HSLAB_P] = 2};
    const double sigma = fwhm * M_PI / ARCMIN_IN_HALF_TURN / sqrt(8 * M_LN2);
    for (size_t part = 0; part < HSLAB_PARTS; part++) {
        double *beam;
        if (HSLAB_NEW(pool, beam, lmax + 1, err))
            return HSLAB_FAILED;
        for (size_t l = 0; l <= lmax; l++) {
            const double factor = (double)(l * (l + 1)) - spins[part] * spins[part];
            beam[l] = exp(-0.5 * factor * sigma * sigma);
        }
        beams[part] = beam;
    }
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
    struct hslab_multipole_file file;
    double *values;
    if (hslab_multipoles_open(pool, &file, name, err) ||
        hslab_multipoles_read(pool, &values, &file, 0, err))
        return hslab_fail_within(err, "--ring-weights needs healpy-data, or $HEALPIX/data");
    if (file.length != 2 * nside)
        return hslab_fail(err, "%s: has %zu weights, not %zu", name, file.length, 2 * nside);

    for (size_t pair = 0; pair < file.length; pair++)
        values[pair] += 1; /* the file holds each weight less 1 */
    *weights = values;
    return HSLAB_OK;
}
