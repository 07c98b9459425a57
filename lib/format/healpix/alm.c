#include "format/healpix/alm.h"

#include <math.h>

#include "base/number.h"
#include "format/healpix/map.h"

#define BATCH 1024 /* rows that are converted at a time */

/* A table may leave out zeros, but has to list about one coefficient in this many. */
#define SPARSEST ((size_t)4096)

enum { INDEX, REAL, IMAGINARY, COLUMNS };

/* Goes through the rows of one table, in order. */
struct scan {
    const char *name;
    size_t rows;
    struct hslab_fits_column columns[COLUMNS];
    double batch[COLUMNS][BATCH]; /* the value of a row is at row % BATCH */
    size_t l, m;                  /* of the latest row */
};

bool hslab_is_alm_table(const struct hslab_fits *fits)
{
    const bool is_map = hslab_fits_keyword(fits, "ORDERING").text[0] != '\0';
    if (is_map || fits->columns < COLUMNS)
        return false;
    const struct hslab_keyword first_name = hslab_fits_column_keyword(fits, "TTYPE", INDEX);
    return hslab_starts_with(first_name.text, "INDEX");
}

static enum hslab_status start_scan(struct scan *scan, const struct hslab_fits *fits,
                                    struct hslab_error *err)
{
    for (size_t c = 0; c < COLUMNS; c++) {
        if (hslab_fits_column(fits, c, &scan->columns[c], err))
            return HSLAB_FAILED;
        if (scan->columns[c].length == 0 || scan->columns[c].length != scan->columns[INDEX].length)
            return hslab_fail(err, "%s: its columns are empty, or differ in length", fits->name);
    }
    scan->name = fits->name;
    scan->rows = scan->columns[INDEX].length;
    return HSLAB_OK;
}

/* Move on to the next row, and decode its l and m. Only the first few columns are read. */
static enum hslab_status read_row(struct scan *scan, size_t row, size_t columns,
                                  struct hslab_error *err)
{
    if (row % BATCH == 0) {
        const size_t n = hslab_min(scan->rows - row, BATCH);
        for (size_t c = 0; c < columns; c++)
            hslab_fits_read(&scan->columns[c], row, n, scan->batch[c]);
    }

    const double index = scan->batch[INDEX][row % BATCH];
    const double l = floor(sqrt(index - 1));
    const double m = index - 1 - l * l - l;
    const bool valid = l <= HSLAB_MAX_L && m >= 0; /* false for NaN */
    if (!valid)
        return hslab_fail(err,
                          "%s: row %zu: the index %.0f is no l^2 + l + m + 1 with m from 0 to l",
                          scan->name, row + 1, index);
    scan->l = (size_t)l;
    scan->m = (size_t)m;
    return HSLAB_OK;
}

/* Raise a set's lmax and mmax to cover the current table. */
static enum hslab_status extend_limits(struct hslab_set *set, const struct hslab_fits *fits,
                                       struct hslab_error *err)
{
    struct scan scan;
    if (start_scan(&scan, fits, err))
        return HSLAB_FAILED;
    for (size_t row = 0; row < scan.rows; row++) {
        if (read_row(&scan, row, INDEX + 1, err))
            return HSLAB_FAILED;
        set->lmax = hslab_max(set->lmax, scan.l);
        set->mmax = hslab_max(set->mmax, scan.m);
    }

    /* One damaged index should not ask for gigabytes. */
    if (set->lmax * (set->mmax + 1) > SPARSEST * (scan.rows + SPARSEST))
        return hslab_fail(err, "%s: reaches l = %zu and m = %zu with only %zu rows", fits->name,
                          set->lmax, set->mmax, scan.rows);
    return HSLAB_OK;
}

enum hslab_status hslab_alm_fits_describe(struct hslab_set *set, struct hslab_fits *fits,
                                          struct hslab_error *err)
{
    set->form = HSLAB_COEFFICIENTS;
    set->coordinates = hslab_fits_coordinates(fits);
    if (!hslab_parse_count(hslab_fits_keyword(fits, "NSIDE").text, &set->nside))
        set->nside = 0;

    /* hslab records the number of tables, so that a file that was cut between two is noticed. */
    double expected;
    const bool has_expected = hslab_parse_real(hslab_fits_keyword(fits, "NCOMP").text, &expected);

    bool found = true;
    while (found && hslab_is_alm_table(fits)) {
        if (set->components == HSLAB_SKY_COMPONENTS)
            return hslab_fail(err, "%s: has more than the three tables of T, E and B", fits->name);
        if (extend_limits(set, fits, err) || hslab_fits_next(fits, &found, err))
            return HSLAB_FAILED;
        set->components++;
    }

    if (has_expected && expected != (double)set->components)
        return hslab_fail(err, "%s: truncated: has %zu of its %g components", fits->name,
                          set->components, expected);
    return HSLAB_OK;
}

/* Copy the current table's coefficients that are within the layout and belong to this rank. */
static enum hslab_status read_component(const struct hslab_fits *fits,
                                        struct hslab_complex *component,
                                        const struct hslab_alm_layout *layout,
                                        const struct hslab_world *gang, struct hslab_error *err)
{
    struct scan scan;
    if (start_scan(&scan, fits, err))
        return HSLAB_FAILED;
    for (size_t row = 0; row < scan.rows; row++) {
        if (read_row(&scan, row, COLUMNS, err))
            return HSLAB_FAILED;
        if (scan.l > layout->lmax || scan.m > layout->mmax || scan.l % gang->size != gang->rank)
            continue;
        component[layout->rows[scan.l] + scan.m] = (struct hslab_complex){
            .re = scan.batch[REAL][row % BATCH],
            .im = scan.batch[IMAGINARY][row % BATCH],
        };
    }
    return HSLAB_OK;
}

enum hslab_status hslab_alm_fits_read(const struct hslab_set *set,
                                      struct hslab_complex *const *components,
                                      const struct hslab_alm_layout *layout,
                                      const struct hslab_world *gang, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_fits *fits;
    if (hslab_fits_open(&local, &fits, set->file, err))
        return HSLAB_FAILED;

    for (size_t c = 0; c < set->components; c++) {
        bool found; /* describing the set counted its tables */
        if (c > 0 && hslab_fits_next(fits, &found, err))
            return HSLAB_FAILED;
        if (read_component(fits, components[c], layout, gang, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
