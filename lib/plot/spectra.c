/*
 * Drawing spectra: a panel for each kind, with a curve for each pair. Bandpowers that have errors
 * are points with bars, and a theory is a line behind them.
 */
#include "spectra/spectra.h"

#include <math.h>

#include "plot/subjects.h"
#include "table/scan.h"

#define FIRST_MULTIPOLE 2 /* the monopole and dipole would dwarf the rest */
#define SPREAD 0.4        /* the part of a bin over which the error bars of the pairs stand */

/* The columns that place a row: the two sets of its pair, and its ell or k. */
enum { FIRST, SECOND, X, AXES };

struct subject {
    struct hslab_figure *figure;
    struct hslab_table *table;
    const struct hslab_plot_params *params;
    bool is_grid; /* the spectra are P(k) */
    const char *axis_names[AXES];
    double *axes[AXES]; /* by row */

    /* The pairs, each of which has a run of rows. */
    size_t *starts; /* and then the number of rows */
    const char **names;
    size_t pair_count;
};

bool hslab_are_spectra(const struct hslab_table *table)
{
    return hslab_table_has(table, "first") && hslab_table_has(table, "second") &&
           (hslab_table_has(table, "ell") || hslab_table_has(table, "k"));
}

/* The name of the first or second set of a row's pair, or else its number. NULL on failure. */
static const char *name_of_set(const struct subject *subject, size_t which, size_t row,
                               struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_pool *pool = subject->figure->pool;
    struct hslab_table *table = subject->table;
    const size_t c = hslab_table_index_of(table, which == FIRST ? "first_name" : "second_name");
    if (c == table->column_count || table->columns[c].type.kind != HSLAB_STRING)
        return hslab_format(pool, err, "%g", subject->axes[which][row]);

    struct hslab_rows rows = {.pool = &local};
    if (hslab_table_read(table, &table->columns[c], row, 1, &rows, err))
        return NULL;
    return hslab_format(pool, err, "%.*s", (int)table->columns[c].type.size,
                        (const char *)rows.values);
}

/* Add the pair that starts at a row. It is named "A x B", or "A" for a set with itself. */
static enum hslab_status add_pair(struct subject *subject, size_t row, struct hslab_error *err)
{
    struct hslab_pool *pool = subject->figure->pool;
    const char *name = name_of_set(subject, FIRST, row, err);
    const char *second = name ? name_of_set(subject, SECOND, row, err) : NULL;
    if (!second || HSLAB_GROW(pool, subject->names, subject->pair_count, err))
        return HSLAB_FAILED;
    const bool is_cross = subject->axes[FIRST][row] != subject->axes[SECOND][row];
    if (is_cross && HSLAB_FORMAT(pool, name, err, "%s x %s", name, second))
        return HSLAB_FAILED;
    subject->starts[subject->pair_count] = row;
    subject->names[subject->pair_count++] = name;
    return HSLAB_OK;
}

/* A run also ends where the multipoles start again, as they do in the next of several files. */
static bool starts_new_pair(const struct subject *subject, size_t row)
{
    double *const *axes = subject->axes;
    return axes[FIRST][row] != axes[FIRST][row - 1] || axes[SECOND][row] != axes[SECOND][row - 1] ||
           axes[X][row] <= axes[X][row - 1];
}

static enum hslab_status find_pairs(struct subject *subject, struct hslab_error *err)
{
    struct hslab_pool *pool = subject->figure->pool;
    struct hslab_table *table = subject->table;
    for (size_t i = 0; i < AXES; i++) {
        struct hslab_column column;
        if (hslab_table_find(table, subject->axis_names[i], &column, err) ||
            hslab_plot_column(pool, &subject->axes[i], table, &column, 1, err))
            return HSLAB_FAILED;
    }
    if (HSLAB_BULK(pool, subject->starts, table->rows + 1, err))
        return HSLAB_FAILED;
    for (size_t row = 0; row < table->rows; row++) {
        if ((row == 0 || starts_new_pair(subject, row)) && add_pair(subject, row, err))
            return HSLAB_FAILED;
    }
    subject->starts[subject->pair_count] = table->rows;
    return HSLAB_OK;
}

/* Give a curve those of a pair's points that are worth showing. points has all the table's rows. */
static void take_points(const struct subject *subject, struct hslab_curve *curve,
                        struct hslab_curve_point *points, size_t pair)
{
    curve->points = points + subject->starts[pair];
    for (size_t row = subject->starts[pair]; row < subject->starts[pair + 1]; row++) {
        const double x = points[row].x;
        if (subject->is_grid ? !isnan(x) : x >= FIRST_MULTIPOLE)
            curve->points[curve->count++] = points[row];
    }
    if (curve->count == 0) /* gnuplot takes no empty curve */
        curve->points[curve->count++].y = NAN;
}

static enum hslab_status add_theory(const struct subject *subject, struct hslab_panel *panel,
                                    const struct hslab_column *theory, struct hslab_error *err)
{
    struct hslab_curve_point *points;
    if (hslab_plot_points(subject->figure->pool, &points, subject->table, subject->axes[X], theory,
                          NULL, 1, err))
        return HSLAB_FAILED;
    for (size_t pair = 0; pair < subject->pair_count; pair++) {
        struct hslab_curve *curve = hslab_panel_add(subject->figure, panel, err);
        if (!curve)
            return HSLAB_FAILED;
        curve->name = pair == 0 ? "theory" : NULL;
        curve->style = HSLAB_THEORY;
        take_points(subject, curve, points, pair);
    }
    return HSLAB_OK;
}

/* How far a pair's error bars stand from their multipoles, so as not to hide the others'. */
static double shift_of(const struct subject *subject, const struct hslab_curve *curve, size_t pair)
{
    if (curve->count < 2 || subject->is_grid || subject->params->log_x)
        return 0;
    const double bin = curve->points[1].x - curve->points[0].x;
    return SPREAD * bin * (((double)pair + 0.5) / (double)subject->pair_count - 0.5);
}

static enum hslab_status add_curves(const struct subject *subject, struct hslab_panel *panel,
                                    const struct hslab_column *column, struct hslab_error *err)
{
    const struct hslab_column *sigma = hslab_find_companion(subject->table, column, HSLAB_SIGMA);
    const struct hslab_column *theory = hslab_find_companion(subject->table, column, HSLAB_MODEL);
    if (theory && add_theory(subject, panel, theory, err))
        return HSLAB_FAILED;

    struct hslab_curve_point *points;
    if (hslab_plot_points(subject->figure->pool, &points, subject->table, subject->axes[X], column,
                          sigma, 1, err))
        return HSLAB_FAILED;
    for (size_t pair = 0; pair < subject->pair_count; pair++) {
        struct hslab_curve *curve = hslab_panel_add(subject->figure, panel, err);
        if (!curve)
            return HSLAB_FAILED;
        *curve = (struct hslab_curve){
            .name = subject->names[pair],
            .style = sigma || theory ? HSLAB_POINTS : HSLAB_LINE,
            .colour = pair,
            .has_errors = sigma != NULL,
        };
        take_points(subject, curve, points, pair);
        if (sigma)
            curve->shift = shift_of(subject, curve, pair);
    }
    return HSLAB_OK;
}

/* Whether a column is one of P0, P2 and so on. */
static bool is_multipole_of_power(const char *name)
{
    return name[0] == 'P' && name[1] != '\0' && name[1 + strspn(name + 1, "0123456789")] == '\0';
}

/* Whether a column is a spectrum of two different fields, such as TE, or P2 or above. */
static bool changes_sign(const char *name)
{
    if (is_multipole_of_power(name))
        return strcmp(name, "P0") != 0;
    const size_t kind = HSLAB_INDEX_OF(name, hslab_spectrum_names, HSLAB_SPECTRUM_KINDS);
    return kind < HSLAB_SPECTRUM_KINDS && name[0] != name[1];
}

/* Of P(k), only P and its multipoles have panels, unless the user chose. P0 is the same as P. */
static bool has_panel(const struct subject *subject, const struct hslab_column *column)
{
    const char *name = column->name;
    const struct hslab_table *table = subject->table;
    if (column->type.kind == HSLAB_STRING ||
        hslab_is_companion(column, table->chosen, table->chosen_count))
        return false;
    if (HSLAB_INDEX_OF(name, subject->axis_names, AXES) < AXES)
        return false;
    if (!subject->is_grid || subject->params->named)
        return true;
    if (strcmp(name, "P") == 0)
        return !hslab_table_has(subject->table, "P0");
    return is_multipole_of_power(name);
}

static enum hslab_status add_panel(const struct subject *subject, const struct hslab_column *column,
                                   struct hslab_error *err)
{
    const struct hslab_plot_params *params = subject->params;
    struct hslab_panel *panel = hslab_figure_add(subject->figure, err);
    if (!panel)
        return HSLAB_FAILED;
    panel->x.label = subject->is_grid ? "k" : "multipole";
    panel->x.log = params->log_x || subject->is_grid;
    panel->y.log = (params->log || subject->is_grid) && !changes_sign(column->name);

    /* Where it is known whether the values are C_l or D_l, the axis says that. */
    struct hslab_column labelled = *column;
    if (column->meaning.quantity) {
        panel->heading = column->name;
        labelled.name = column->meaning.quantity;
    }
    return hslab_plot_label(subject->figure->pool, &panel->y.label, &labelled, err) ||
           add_curves(subject, panel, column, err);
}

enum hslab_status hslab_plot_spectra(struct hslab_figure *figure, struct hslab_table *table,
                                     const struct hslab_plot_params *params,
                                     struct hslab_error *err)
{
    const bool is_grid = !hslab_table_has(table, "ell");
    struct subject subject = {
        .figure = figure,
        .table = table,
        .params = params,
        .is_grid = is_grid,
        .axis_names = {"first", "second", is_grid ? "k" : "ell"},
    };
    if (hslab_table_apply_filter(&HSLAB_ALONE, table, err) || find_pairs(&subject, err))
        return HSLAB_FAILED;
    if (table->rows == 0)
        return hslab_fail(err, "%s: has no rows to draw", table->name);

    for (size_t c = 0; c < table->chosen_count; c++) {
        const struct hslab_column *column = &table->chosen[c];
        if (has_panel(&subject, column) && add_panel(&subject, column, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
