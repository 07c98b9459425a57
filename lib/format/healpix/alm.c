#include "format/healpix/alm.h"

#include <math.h>

#include "base/number.h"
#include "format/healpix/map.h"

#define MOST_INFLATED_IN_MEMORY (4 * HSLAB_MIB) /* while a gzipped file is described */

#define BATCH 1024 /* rows that are converted at a time */

/* A table may leave out zeros, but has to list about one coefficient in this many. */
#define SPARSEST ((size_t)4096)

enum { INDEX, REAL, IMAGINARY, COLUMNS };

/* The tables of a set: one for each component. */
struct tables {
    struct hslab_fits_column *columns[HSLAB_SKY_COMPONENTS];
    size_t count;
};

/* Goes through the rows of one table, in order. */
struct scan {
    const char *name;
    size_t rows;
    const struct hslab_fits_column *columns; /* in the order above */
    double batch[COLUMNS][BATCH];            /* the value of a row is at row % BATCH */
    size_t l, m;                             /* of the latest row */
};

static bool column_starts_with(const struct hslab_fits *fits, size_t column, const char *prefix)
{
    const struct hslab_keyword key = hslab_fits_numbered("TTYPE", column);
    return hslab_starts_with(hslab_fits_keyword(fits, key.text).text, prefix);
}

bool hslab_may_be_alm_table(const struct hslab_fits *fits)
{
    const bool is_map = hslab_fits_value(&fits->header, "ORDERING").text[0] != '\0';
    return !is_map && fits->columns >= COLUMNS && column_starts_with(fits, INDEX, "INDEX");
}

bool hslab_is_alm_table(const struct hslab_fits *fits)
{
    return hslab_may_be_alm_table(fits) && column_starts_with(fits, REAL, "RE") &&
           column_starts_with(fits, IMAGINARY, "IM");
}

/* Describe the columns of the current table, with the real parts before the imaginary ones. */
static enum hslab_status find_columns(struct hslab_fits_column **found,
                                      const struct hslab_fits *fits, struct hslab_error *err)
{
    if (hslab_fits_columns(fits, found, err))
        return HSLAB_FAILED;
    struct hslab_fits_column *columns = *found;
    if (column_starts_with(fits, REAL, "IM") && column_starts_with(fits, IMAGINARY, "RE")) {
        const struct hslab_fits_column imaginary = columns[REAL];
        columns[REAL] = columns[IMAGINARY];
        columns[IMAGINARY] = imaginary;
    }

    for (size_t c = 0; c < COLUMNS; c++) {
        if (hslab_fits_need_numbers(&columns[c], err))
            return HSLAB_FAILED;
        if (columns[c].length == 0 || columns[c].length != columns[INDEX].length)
            return hslab_fail(err, "%s: its columns are empty, or differ in length", fits->name);
    }
    return HSLAB_OK;
}

/* Find the current table and, unless the user chose that one, those after it; and load them. */
static enum hslab_status load_tables(struct tables *tables, struct hslab_fits *fits, size_t memory,
                                     struct hslab_error *err)
{
    *tables = (struct tables){0};
    bool found = true;
    while (found && hslab_may_be_alm_table(fits)) {
        if (tables->count == HSLAB_SKY_COMPONENTS)
            return hslab_fail(err, "%s: has more than the three tables of T, E and B", fits->name);
        if (find_columns(&tables->columns[tables->count++], fits, err))
            return HSLAB_FAILED;
        if (fits->chosen)
            break;
        if (hslab_fits_next(fits, &found, err))
            return HSLAB_FAILED;
    }
    return hslab_fits_load(fits, memory, err);
}

static void start_scan(struct scan *scan, const struct hslab_fits_column *columns)
{
    scan->name = columns[INDEX].fits->name;
    scan->rows = columns[INDEX].length;
    scan->columns = columns;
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

/* Raise a set's lmax and mmax to cover one table. */
static enum hslab_status extend_limits(struct hslab_set *set,
                                       const struct hslab_fits_column *columns,
                                       struct hslab_error *err)
{
    struct scan scan;
    start_scan(&scan, columns);
    for (size_t row = 0; row < scan.rows; row++) {
        if (read_row(&scan, row, INDEX + 1, err))
            return HSLAB_FAILED;
        set->lmax = hslab_max(set->lmax, scan.l);
        set->mmax = hslab_max(set->mmax, scan.m);
    }

    /* One damaged index should not ask for gigabytes. */
    if (set->lmax * (set->mmax + 1) > SPARSEST * (scan.rows + SPARSEST))
        return hslab_fail(err, "%s: reaches l = %zu and m = %zu with only %zu rows", scan.name,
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
    set->beam_lost = hslab_fits_keyword(fits, HSLAB_BEAM_KEY).text[0] == 'T';
    const bool masked = hslab_fits_keyword(fits, HSLAB_MASK_KEY).text[0] == 'T';
    for (size_t part = 0; part < HSLAB_PARTS; part++)
        set->masks[part] = masked ? HSLAB_LOST_MASK : HSLAB_FULL_SKY;

    /* hslab records the number of tables, so that a file that was cut between two is noticed. */
    double expected;
    const bool has_expected = hslab_parse_real(hslab_fits_keyword(fits, "NCOMP").text, &expected);

    struct tables tables;
    if (load_tables(&tables, fits, MOST_INFLATED_IN_MEMORY, err))
        return HSLAB_FAILED;
    set->components = tables.count;
    for (size_t c = 0; c < tables.count; c++) {
        if (extend_limits(set, tables.columns[c], err))
            return HSLAB_FAILED;
        const char *unit = hslab_known_unit(&tables.columns[c][REAL]);
        if (c == 0)
            set->unit = unit;
        else if (!unit || (set->unit && strcmp(unit, set->unit) != 0))
            set->unit = NULL;
    }

    if (has_expected && !fits->chosen && expected != (double)set->components)
        return hslab_fail(err, "%s: truncated: has %zu of its %g components", fits->name,
                          set->components, expected);
    return HSLAB_OK;
}

/* Copy one table's coefficients that are within the layout and belong to this rank. */
static enum hslab_status read_component(const struct hslab_fits_column *columns,
                                        struct hslab_complex *component,
                                        const struct hslab_alm_layout *layout,
                                        const struct hslab_world *gang, struct hslab_error *err)
{
    struct scan scan;
    start_scan(&scan, columns);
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
                                      const struct hslab_world *gang, size_t memory,
                                      struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_fits *fits;
    struct tables tables;
    if (hslab_fits_open_named(&local, &fits, set->file, err) ||
        load_tables(&tables, fits, memory, err))
        return HSLAB_FAILED;
    if (tables.count != set->components)
        return hslab_fail(err, "%s: changed while it was being read", set->file);

    for (size_t c = 0; c < tables.count; c++) {
        if (read_component(tables.columns[c], components[c], layout, gang, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
