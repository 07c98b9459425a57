/* Drawing a file of spectra: a panel for each kind of spectrum, with a curve for each pair. */
#include "spectra/spectra.h"
#include "plot/subjects.h"
#include "table/scan.h"

#define FIRST_MULTIPOLE 2 /* the monopole and dipole would dwarf the rest */

/* The first columns of the table: the two sets of a row's pair, and its ell or k. */
enum { FIRST, SECOND, X, AXES };

struct subject {
    struct hslab_figure *figure;
    struct hslab_table *table;
    bool is_grid;       /* the spectra are P(k) */
    double *axes[AXES]; /* those columns, by row */

    /* The names of the sets. Each is padded to one width, and may have no final zero. */
    const char *names;
    size_t name_count, name_width;
};

static enum hslab_status load_names(struct subject *subject, struct hslab_file *file,
                                    struct hslab_error *err)
{
    struct hslab_pool *pool = subject->figure->pool;
    struct hslab_dataset *dataset;
    if (hslab_dataset_open(pool, &dataset, file, "/names", err))
        return HSLAB_FAILED;
    if (dataset->rank != 1 || dataset->type.kind != HSLAB_STRING)
        return hslab_fail(err, "%s: /names is not a list of names", file->name);

    const void *values;
    if (hslab_dataset_load(pool, &values, dataset, err))
        return HSLAB_FAILED;
    subject->names = values;
    subject->name_count = dataset->shape[0];
    subject->name_width = dataset->type.size;
    return HSLAB_OK;
}

/* Find the name of the set with a number, which comes from the file and may be wrong. */
static enum hslab_status find_name(const struct subject *subject, double number, const char **name,
                                   struct hslab_error *err)
{
    const bool exists = number >= 0 && number < (double)subject->name_count;
    if (!exists)
        return hslab_fail(err, "%s: a pair has a set with no name", subject->table->name);
    *name = subject->names + (size_t)number * subject->name_width;
    return HSLAB_OK;
}

/* Name a curve for the pair of a row: "A x B", or "A" for a set with itself. */
static enum hslab_status name_curve(const struct subject *subject, struct hslab_curve *curve,
                                    size_t row, struct hslab_error *err)
{
    const char *first;
    const char *second;
    if (find_name(subject, subject->axes[FIRST][row], &first, err) ||
        find_name(subject, subject->axes[SECOND][row], &second, err))
        return HSLAB_FAILED;

    struct hslab_pool *pool = subject->figure->pool;
    const int width = (int)subject->name_width;
    if (first == second)
        return HSLAB_FORMAT(pool, curve->name, err, "%.*s", width, first);
    return HSLAB_FORMAT(pool, curve->name, err, "%.*s x %.*s", width, first, width, second);
}

/* Whether a row after the first has another pair than the row before it. */
static bool starts_new_pair(const struct subject *subject, size_t row)
{
    const double *first = subject->axes[FIRST];
    const double *second = subject->axes[SECOND];
    return first[row] != first[row - 1] || second[row] != second[row - 1];
}

/* Add a curve of one column for each pair. */
static enum hslab_status add_curves(const struct subject *subject, struct hslab_panel *panel,
                                    const struct hslab_column *column, struct hslab_error *err)
{
    struct hslab_pool *pool = subject->figure->pool;
    const size_t rows = subject->table->rows;
    double *values;
    double(*points)[2];
    if (hslab_plot_column(pool, &values, subject->table, column, 1, err) ||
        HSLAB_BULK(pool, points, rows, err))
        return HSLAB_FAILED;

    struct hslab_curve *curve = NULL;
    for (size_t row = 0; row < rows; row++) {
        if (!curve || starts_new_pair(subject, row)) {
            curve = hslab_panel_add(subject->figure, panel, err);
            if (!curve)
                return HSLAB_FAILED;
            if (name_curve(subject, curve, row, err))
                return HSLAB_FAILED;
            curve->points = points + row;
        }

        const double x = subject->axes[X][row];
        const bool shown = subject->is_grid || x >= FIRST_MULTIPOLE;
        points[row][0] = x;
        points[row][1] = shown ? values[row] : NAN;
        curve->count++;
    }
    return HSLAB_OK;
}

/* Whether a column is a spectrum of two different fields, such as TE, and so changes sign. */
static bool changes_sign(const char *name)
{
    const size_t kind = HSLAB_INDEX_OF(name, hslab_spectrum_names, HSLAB_SPECTRUM_KINDS);
    return kind < HSLAB_SPECTRUM_KINDS && name[0] != name[1];
}

/* The chosen numbers have panels, but for the axes. Of P(k), only P has, unless the user chose. */
static bool has_panel(const struct subject *subject, const struct hslab_column *column,
                      const struct hslab_plot_params *params)
{
    const char *name = column->name;
    if (column->type.kind == HSLAB_STRING)
        return false;
    if (HSLAB_INDEX_OF(name, subject->table->columns, AXES) < AXES)
        return false;
    if (subject->is_grid && !params->named)
        return strcmp(name, "P") == 0;
    return true;
}

static enum hslab_status add_panel(const struct subject *subject, const struct hslab_column *column,
                                   const struct hslab_plot_params *params, struct hslab_error *err)
{
    struct hslab_panel *panel = hslab_figure_add(subject->figure, err);
    if (!panel)
        return HSLAB_FAILED;
    panel->x = (struct hslab_axis){
        .label = subject->is_grid ? "k" : "multipole",
        .log = params->log_x || subject->is_grid,
    };
    const bool wants_log = params->log || subject->is_grid;
    panel->y = (struct hslab_axis){
        .log = wants_log && !changes_sign(column->name),
    };
    return hslab_plot_label(subject->figure->pool, &panel->y.label, column, err) ||
           add_curves(subject, panel, column, err);
}

enum hslab_status hslab_plot_spectra(struct hslab_figure *figure, struct hslab_table *table,
                                     struct hslab_file *file,
                                     const struct hslab_plot_params *params,
                                     struct hslab_error *err)
{
    if (params->x)
        return hslab_plot_table(figure, table, params, err);

    struct subject subject = {
        .figure = figure,
        .table = table,
        .is_grid = strcmp(table->columns[X].name, "k") == 0,
    };
    if (hslab_table_apply_filter(&HSLAB_ALONE, table, err) || load_names(&subject, file, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < AXES; i++) {
        if (hslab_plot_column(figure->pool, &subject.axes[i], table, &table->columns[i], 1, err))
            return HSLAB_FAILED;
    }

    for (size_t c = 0; c < table->chosen_count; c++) {
        const struct hslab_column *column = &table->chosen[c];
        if (has_panel(&subject, column, params) && add_panel(&subject, column, params, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
