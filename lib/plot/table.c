/* Tables as curves, bars and images of bins. */
#include "plot/subjects.h"
#include "table/scan.h"

#define MOST_POINTS ((size_t)200000)
#define MOST_BARS ((size_t)200)
#define MOST_BINS ((size_t)1 << 24)

enum { CENTRE, LOW, HIGH, PER_BIN }; /* the columns that hslab group gives a binned key */

struct subject {
    struct hslab_figure *figure;
    struct hslab_panel *panel;
    struct hslab_table *table;
    const struct hslab_plot_params *params;
    size_t keys;           /* that are binned */
    struct hslab_column x; /* with no name for the numbers of the rows */
    struct hslab_column *shown;
    size_t shown_count;
};

enum hslab_status hslab_plot_column(struct hslab_pool *pool, double **values,
                                    struct hslab_table *table, const struct hslab_column *column,
                                    size_t step, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_rows rows = {.pool = &local};
    if (hslab_table_need_number(table, column, err) ||
        HSLAB_BULK(pool, *values, hslab_ceil_div(table->rows, step), err))
        return HSLAB_FAILED;
    for (size_t row = 0; row < table->rows;) {
        const size_t first = row,
                     n = hslab_min(table->rows - first, step < HSLAB_BATCH ? HSLAB_BATCH : 1);
        if (hslab_table_read_doubles(table, column, first, n, &rows, err))
            return HSLAB_FAILED;
        for (; row < first + n; row += step)
            (*values)[row / step] = ((const double *)rows.values)[row - first];
    }
    return HSLAB_OK;
}

static bool is_binned(const struct hslab_table *table, size_t key)
{
    const struct hslab_column *c = table->columns + key * PER_BIN;
    return (key + 1) * PER_BIN <= table->column_count && hslab_starts_with(c[LOW].name, c->name) &&
           hslab_starts_with(c[HIGH].name, c->name) &&
           !strcmp(c[LOW].name + strlen(c->name), "_low") &&
           !strcmp(c[HIGH].name + strlen(c->name), "_high");
}

static enum hslab_status choose_columns(struct subject *s, struct hslab_error *err)
{
    const struct hslab_table *table = s->table;
    while (is_binned(table, s->keys))
        s->keys++;
    if (s->params->x
            ? hslab_table_find(table, s->params->x, &s->x, err)
            : s->keys > 2 && hslab_fail(err, "%s: has bins in %zu dimensions; choose one with --x",
                                        table->name, s->keys))
        return HSLAB_FAILED;
    if (!s->params->x && (s->keys || table->chosen_count > 1))
        s->x = s->keys ? *table->columns : *table->chosen;
    if (HSLAB_NEW(s->figure->pool, s->shown, table->chosen_count, err))
        return HSLAB_FAILED;
    for (const struct hslab_column *c = table->chosen; c < table->chosen + table->chosen_count;
         c++) {
        const bool key =
            HSLAB_INDEX_OF(c->name, table->columns, s->keys * PER_BIN) < s->keys * PER_BIN;
        const bool number = c->components == 1 && c->type.kind != HSLAB_STRING && !c->unreadable;
        if ((!s->x.name || strcmp(c->name, s->x.name) != 0) && !key && (number || s->params->named))
            s->shown[s->shown_count++] = *c;
    }
    if (!s->shown_count)
        return hslab_fail(err, "%s: has no column of numbers to draw; name some with -f",
                          table->name);
    return HSLAB_OK;
}

/* The edges of a key's bins. If the centres are nearer their geometric means, the scale is log. */
static enum hslab_status read_bins(const struct subject *s, size_t key, double **parts, bool *log,
                                   struct hslab_error *err)
{
    for (size_t part = 0; part < PER_BIN; part++)
        if (hslab_plot_column(s->figure->pool, &parts[part], s->table,
                              &s->table->columns[key * PER_BIN + part], 1, err))
            return HSLAB_FAILED;
    const double centre = *parts[CENTRE], low = *parts[LOW], high = *parts[HIGH];
    *log = low > 0 && fabs(centre - sqrt(low) * sqrt(high)) < fabs(centre - (low + high) / 2);
    return HSLAB_OK;
}

/* Make a key an axis of the image, and give each row's pixel along it. */
static enum hslab_status place_bins(const struct subject *s, size_t key, double **places,
                                    struct hslab_error *err)
{
    struct hslab_axis *axis = key ? &s->panel->y : &s->panel->x;
    double *parts[PER_BIN];
    *axis = (struct hslab_axis){s->table->columns[key * PER_BIN].name, .low = INFINITY,
                                .high = -INFINITY};
    if (read_bins(s, key, parts, &axis->powers, err))
        return HSLAB_FAILED;
    for (size_t row = 0; row < s->table->rows; row++) {
        for (size_t part = LOW; axis->powers && part <= HIGH; part++)
            parts[part][row] = log10(parts[part][row]);
        axis->low = fmin(axis->low, parts[LOW][row]);
        axis->high = fmax(axis->high, parts[HIGH][row]);
    }
    const double width = *parts[HIGH] - *parts[LOW], count = rint((axis->high - axis->low) / width);
    bool even = count >= 1 && count <= (double)MOST_BINS;
    *places = parts[LOW];
    for (size_t row = 0; even && row < s->table->rows; row++) {
        even = fabs(parts[HIGH][row] - parts[LOW][row] - width) < 1e-3 * width;
        (*places)[row] = fmin(rint((parts[LOW][row] - axis->low) / width), count - 1);
    }
    if (!even)
        return hslab_fail(err, "%s: the bins of %s are not evenly spaced", s->table->name,
                          axis->label);
    s->panel->size[key] = (size_t)count;
    return HSLAB_OK;
}

static enum hslab_status draw_bins(const struct subject *s, struct hslab_error *err)
{
    struct hslab_panel *panel = s->panel;
    double *across, *up, *values;
    panel->colour = (struct hslab_axis){s->shown->name, s->params->log};
    if (place_bins(s, 0, &across, err) || place_bins(s, 1, &up, err) ||
        hslab_plot_column(s->figure->pool, &values, s->table, s->shown, 1, err) ||
        HSLAB_BULK(s->figure->pool, panel->pixels, panel->size[0] * panel->size[1], err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < panel->size[0] * panel->size[1]; i++)
        panel->pixels[i] = NAN;
    for (size_t row = 0; row < s->table->rows; row++)
        panel->pixels[(size_t)across[row] * panel->size[1] + (size_t)up[row]] = values[row];
    return HSLAB_OK;
}

static enum hslab_status name_bars(const struct subject *s, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_rows rows = {.pool = &local};
    const size_t size = hslab_column_bytes(&s->x);
    if (s->table->rows > MOST_BARS)
        return hslab_fail(err,
                          "%s: %s is text, and %zu rows are too many for bars; choose another --x",
                          s->table->name, s->x.name, s->table->rows);
    if (hslab_table_read(s->table, &s->x, 0, s->table->rows, &rows, err))
        return HSLAB_FAILED;
    for (size_t row = 0; row < s->table->rows; row++) {
        const char *name = hslab_format(&local, err, "%.*s", (int)s->x.type.size,
                                        (const char *)rows.values + row * size);
        if (!name || hslab_names_add(s->figure->pool, &s->panel->x.categories, name, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status draw_curves(const struct subject *s, struct hslab_error *err)
{
    struct hslab_pool *pool = s->figure->pool;
    struct hslab_panel *panel = s->panel;
    const size_t step = s->figure->thinning = hslab_ceil_div(s->table->rows, MOST_POINTS);
    const size_t count = hslab_ceil_div(s->table->rows, step);
    const bool bars = s->x.name && s->x.type.kind == HSLAB_STRING && !s->x.suspect;
    double *x = NULL, *y, *parts[PER_BIN];
    panel->x.label = s->x.name ? s->x.name : "row";
    panel->y = (struct hslab_axis){s->shown_count == 1 ? s->shown->name : NULL, s->params->log};
    if ((s->keys && !s->params->x && read_bins(s, 0, parts, &panel->x.log, err)) ||
        (bars ? name_bars(s, err)
              : s->x.name && hslab_plot_column(pool, &x, s->table, &s->x, step, err)))
        return HSLAB_FAILED;
    panel->x.log |= s->params->log_x && !bars;
    bool rising = true, falling = true;
    for (size_t i = 1; x && i < count; i++) {
        rising &= x[i] > x[i - 1];
        falling &= x[i] < x[i - 1];
    }
    for (const struct hslab_column *c = s->shown; c < s->shown + s->shown_count; c++) {
        struct hslab_curve *curve = hslab_panel_add(s->figure, panel, err);
        if (!curve || hslab_plot_column(pool, &y, s->table, c, step, err) ||
            HSLAB_BULK(pool, curve->points, count, err))
            return HSLAB_FAILED;
        curve->name = c->name;
        curve->style = bars ? HSLAB_BARS : rising || falling ? HSLAB_LINE : HSLAB_POINTS;
        for (; curve->count < count; curve->count++) {
            curve->points[curve->count][0] = x ? x[curve->count] : (double)(curve->count * step);
            curve->points[curve->count][1] = y[curve->count];
        }
    }
    return HSLAB_OK;
}

enum hslab_status hslab_plot_table(struct hslab_figure *figure, struct hslab_table *table,
                                   const struct hslab_plot_params *params, struct hslab_error *err)
{
    struct subject s = {figure, hslab_figure_add(figure, err), table, params};
    if (!s.panel || hslab_table_apply_filter(&HSLAB_ALONE, table, err) || choose_columns(&s, err))
        return HSLAB_FAILED;
    if (!table->rows)
        return hslab_fail(err, "%s: has no rows to draw", table->name);
    return s.keys == 2 && !params->x ? draw_bins(&s, err) : draw_curves(&s, err);
}
