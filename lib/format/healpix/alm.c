#include "format/healpix/alm.h"

#include <math.h>

#include "base/number.h"
#include "format/healpix/map.h"

#define SPARSEST ((size_t)4096)
#define BATCH 1024

enum { INDEX, REAL, IMAGINARY, COLUMNS };

/* Goes through the rows of one table. */
struct scan {
    struct hslab_fits_column columns[COLUMNS];
    double batch[COLUMNS][BATCH];
    size_t row, l, m;
};

bool hslab_is_alm_table(const struct hslab_fits *fits)
{
    return fits->columns >= COLUMNS && !*hslab_fits_keyword(fits, "ORDERING").text &&
           hslab_starts_with(hslab_fits_column_keyword(fits, "TTYPE", INDEX).text, "INDEX");
}

static enum hslab_status start_scan(struct scan *scan, const struct hslab_fits *fits,
                                    struct hslab_error *err)
{
    for (size_t c = 0; c < COLUMNS; c++) {
        if (hslab_fits_column(fits, c, &scan->columns[c], err))
            return HSLAB_FAILED;
        if (!scan->columns[c].length || scan->columns[c].length != scan->columns[INDEX].length)
            return hslab_fail(err, "%s: its columns are empty, or differ in length", fits->name);
    }
    scan->row = 0;
    return HSLAB_OK;
}

/* Decode the index of scan->row, reading ahead in the first columns. */
static enum hslab_status read_row(struct scan *scan, size_t columns, const char *name,
                                  struct hslab_error *err)
{
    for (size_t c = 0; scan->row % BATCH == 0 && c < columns; c++)
        hslab_fits_read(&scan->columns[c], scan->row,
                        hslab_min(scan->columns[c].length - scan->row, BATCH), scan->batch[c]);
    const double index = scan->batch[INDEX][scan->row % BATCH], l = floor(sqrt(index - 1)),
                 m = index - 1 - l * l - l;
    if (!(l <= HSLAB_MAX_L && m >= 0))
        return hslab_fail(err,
                          "%s: row %zu: the index %.0f is no l^2 + l + m + 1 with m from 0 to l",
                          name, scan->row + 1, index);
    scan->l = (size_t)l;
    scan->m = (size_t)m;
    return HSLAB_OK;
}

enum hslab_status hslab_alm_fits_describe(struct hslab_set *set, struct hslab_fits *fits,
                                          struct hslab_error *err)
{
    struct scan scan;
    double promised;
    const bool promises = hslab_parse_real(hslab_fits_keyword(fits, "NCOMP").text, &promised);
    set->form = HSLAB_FITS_ALM;
    set->coordinates = hslab_fits_coordinates(fits);
    if (!hslab_parse_count(hslab_fits_keyword(fits, "NSIDE").text, &set->nside))
        set->nside = 0;
    for (bool found = true; found && hslab_is_alm_table(fits); set->components++) {
        if (set->components == 3)
            return hslab_fail(err, "%s: has more than the three tables of T, E and B", fits->name);
        if (start_scan(&scan, fits, err))
            return HSLAB_FAILED;
        for (; scan.row < scan.columns[INDEX].length; scan.row++) {
            if (read_row(&scan, 1, fits->name, err))
                return HSLAB_FAILED;
            set->lmax = hslab_max(set->lmax, scan.l);
            set->mmax = hslab_max(set->mmax, scan.m);
        }
        /* Zeros can be left out, but one damaged index should not ask for gigabytes. */
        if (set->lmax * (set->mmax + 1) > SPARSEST * (scan.row + SPARSEST))
            return hslab_fail(err, "%s: reaches l = %zu and m = %zu with only %zu rows", fits->name,
                              set->lmax, set->mmax, scan.row);
        if (hslab_fits_next(fits, &found, err))
            return HSLAB_FAILED;
    }
    if (promises && promised != (double)set->components)
        return hslab_fail(err, "%s: truncated: has %zu of its %g components", fits->name,
                          set->components, promised);
    return HSLAB_OK;
}

enum hslab_status hslab_alm_fits_read(const struct hslab_set *set,
                                      struct hslab_complex *const *components,
                                      const struct hslab_alm_layout *layout,
                                      const struct hslab_world *gang, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_fits *fits;
    struct scan scan;
    bool found;
    if (hslab_fits_open(&local, &fits, set->file, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < set->components; c++) {
        if ((c && hslab_fits_next(fits, &found, err)) || start_scan(&scan, fits, err))
            return HSLAB_FAILED;
        for (; scan.row < scan.columns[INDEX].length; scan.row++) {
            if (read_row(&scan, COLUMNS, fits->name, err))
                return HSLAB_FAILED;
            if (scan.l <= layout->lmax && scan.m <= layout->mmax &&
                scan.l % gang->size == gang->rank)
                components[c][layout->rows[scan.l] + scan.m] = (struct hslab_complex){
                    scan.batch[REAL][scan.row % BATCH], scan.batch[IMAGINARY][scan.row % BATCH]};
        }
    }
    return HSLAB_OK;
}
