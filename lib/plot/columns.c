/* What the subjects share: reading and labelling columns, and starting images and curves. */
#include <math.h>

#include "plot/subjects.h"

enum hslab_status hslab_plot_column(struct hslab_pool *pool, double **values,
                                    struct hslab_table *table, const struct hslab_column *column,
                                    size_t step, struct hslab_error *err)
{
    if (hslab_table_need_number(table, column, err) ||
        HSLAB_BULK(pool, *values, hslab_ceil_div(table->rows, step), err))
        return HSLAB_FAILED;

    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_rows rows = {.pool = &local};
    const size_t batch = step < HSLAB_BATCH ? HSLAB_BATCH : 1;
    size_t row = 0;
    while (row < table->rows) {
        const size_t first = row;
        const size_t n = hslab_min(table->rows - first, batch);
        if (hslab_table_read_doubles(table, column, first, n, &rows, err))
            return HSLAB_FAILED;
        const double *batch_values = rows.values;
        for (; row < first + n; row += step)
            (*values)[row / step] = batch_values[row - first];
    }
    return HSLAB_OK;
}

enum hslab_status hslab_plot_label(struct hslab_pool *pool, const char **label,
                                   const struct hslab_column *column, struct hslab_error *err)
{
    *label = column->name;
    if (!column->meaning.unit)
        return HSLAB_OK;
    return HSLAB_FORMAT(pool, *label, err, "%s [%s]", column->name, column->meaning.unit);
}

enum hslab_status hslab_plot_axis(struct hslab_pool *pool, struct hslab_panel_axis *axis,
                                  const struct hslab_column *column, struct hslab_error *err)
{
    struct hslab_error no_dates;
    const bool has_dates = !axis->log && axis->marks == HSLAB_MARK_NUMBERS &&
                           hslab_is_time(&column->meaning) &&
                           hslab_clock_start(&axis->clock, &column->meaning, &no_dates) == HSLAB_OK;
    if (!has_dates)
        return hslab_plot_label(pool, &axis->label, column, err);
    axis->marks = HSLAB_MARK_DATES;
    axis->label = column->name;
    return HSLAB_OK;
}

bool hslab_units_are_alike(const char *a, const char *b)
{
    if (!a || !b)
        return false;
    return strcmp(a, b) == 0 || (hslab_starts_with(a, "deg") && hslab_starts_with(b, "deg"));
}

struct hslab_panel *hslab_add_image(struct hslab_figure *figure, const struct hslab_table *table,
                                    const struct hslab_column *column,
                                    const struct hslab_plot_params *params, struct hslab_error *err)
{
    if (params->log_x) {
        hslab_error_set(err, HSLAB_USAGE, "--log-x is for curves, but %s makes an image",
                        table->name);
        return NULL;
    }
    if (hslab_table_need_number(table, column, err))
        return NULL;
    struct hslab_panel *panel = hslab_figure_add(figure, err);
    if (!panel || hslab_plot_label(figure->pool, &panel->colour.label, column, err))
        return NULL;
    panel->colour.log = params->log;
    return panel;
}

static const char *const companion_prefixes[] = {
    [HSLAB_SIGMA] = "sigma_", [HSLAB_MODEL] = "theory_"};

/* Whether a name is that of a companion of the column with another. */
static bool names_companion(const char *name, enum hslab_curve_companion sort, const char *of)
{
    const char *prefix = companion_prefixes[sort];
    return hslab_starts_with(name, prefix) && strcmp(name + strlen(prefix), of) == 0;
}

const struct hslab_column *hslab_find_companion(const struct hslab_table *table,
                                                const struct hslab_column *column,
                                                enum hslab_curve_companion sort)
{
    for (size_t c = 0; c < table->column_count; c++) {
        const struct hslab_column *other = &table->columns[c];
        if (names_companion(other->name, sort, column->name))
            return other;
    }
    return NULL;
}

bool hslab_is_companion(const struct hslab_column *column, const struct hslab_column *others,
                        size_t count)
{
    for (size_t c = 0; c < count; c++) {
        const char *name = others[c].name;
        if (names_companion(column->name, HSLAB_SIGMA, name) ||
            names_companion(column->name, HSLAB_MODEL, name))
            return true;
    }
    return false;
}

enum hslab_status hslab_plot_points(struct hslab_pool *pool, struct hslab_curve_point **points,
                                    struct hslab_table *table, const double *x,
                                    const struct hslab_column *y, const struct hslab_column *sigma,
                                    size_t step, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t count = hslab_ceil_div(table->rows, step);
    double *values;
    double *errors = NULL;
    if (hslab_plot_column(&local, &values, table, y, step, err) ||
        HSLAB_BULK(pool, *points, count, err))
        return HSLAB_FAILED;
    if (sigma && hslab_plot_column(&local, &errors, table, sigma, step, err))
        return HSLAB_FAILED;

    for (size_t i = 0; i < count; i++) {
        const bool has_error = errors && isfinite(errors[i]);
        (*points)[i] = (struct hslab_curve_point){
            .x = x ? x[i] : (double)(i * step),
            .y = values[i],
            .error = has_error ? fabs(errors[i]) : 0,
        };
    }
    return HSLAB_OK;
}
