/* Tables as curves, bars and images of bins. */
#include "plot/subjects.h"
#include "table/scan.h"

#define MOST_POINTS ((size_t)200000)
#define MOST_BARS ((size_t)200)
#define MOST_BINS ((size_t)1 << 24)

/* hslab group gives a binned key three columns, and puts the keys first. */
enum { CENTRE, LOW, HIGH, PER_KEY };

struct subject {
    struct hslab_figure *figure;
    struct hslab_table *table;
    const struct hslab_plot_params *params;
    size_t binned_keys;
    struct hslab_column x;      /* it has no name if the rows' numbers stand in for it */
    struct hslab_column *shown; /* the columns that are drawn against x */
    size_t shown_count;
};

static bool is_name_with_suffix(const char *text, const char *name, const char *suffix)
{
    return hslab_starts_with(text, name) && strcmp(text + strlen(name), suffix) == 0;
}

static bool is_binned_key(const struct hslab_table *table, size_t key)
{
    if ((key + 1) * PER_KEY > table->column_count)
        return false;
    const struct hslab_column *columns = &table->columns[key * PER_KEY];
    return is_name_with_suffix(columns[LOW].name, columns[CENTRE].name, "_low") &&
           is_name_with_suffix(columns[HIGH].name, columns[CENTRE].name, "_high");
}

/* x is the column that --x names, or else the first binned key, or the first of several. */
static enum hslab_status choose_x(struct subject *subject, struct hslab_error *err)
{
    const struct hslab_table *table = subject->table;
    if (subject->params->x)
        return hslab_table_find(table, subject->params->x, &subject->x, err);
    if (subject->binned_keys > 2)
        return hslab_fail(err, "%s: has bins in %zu dimensions; choose one with --x", table->name,
                          subject->binned_keys);
    if (subject->binned_keys > 0)
        subject->x = table->columns[0];
    else if (table->chosen_count > 1)
        subject->x = table->chosen[0];
    return HSLAB_OK;
}

static bool should_show(const struct subject *subject, const struct hslab_column *column)
{
    if (subject->x.name && strcmp(column->name, subject->x.name) == 0)
        return false;
    const size_t key_columns = subject->binned_keys * PER_KEY;
    if (HSLAB_INDEX_OF(column->name, subject->table->columns, key_columns) < key_columns)
        return false;
    if (subject->params->named)
        return true; /* if it cannot be drawn, the user is told why */
    return column->components == 1 && column->type.kind != HSLAB_STRING && !column->unreadable;
}

static enum hslab_status choose_columns(struct subject *subject, struct hslab_error *err)
{
    const struct hslab_table *table = subject->table;
    while (is_binned_key(table, subject->binned_keys))
        subject->binned_keys++;
    if (choose_x(subject, err) ||
        HSLAB_NEW(subject->figure->pool, subject->shown, table->chosen_count, err))
        return HSLAB_FAILED;

    for (size_t c = 0; c < table->chosen_count; c++) {
        if (should_show(subject, &table->chosen[c]))
            subject->shown[subject->shown_count++] = table->chosen[c];
    }
    if (subject->shown_count == 0)
        return hslab_fail(err, "%s: has no column of numbers to draw; name some with -f",
                          table->name);
    return HSLAB_OK;
}

/* The three columns of a binned key, by row. */
struct bins {
    double *columns[PER_KEY];
    bool logarithmic; /* a centre is nearer the geometric mean of its edges than their middle */
};

static enum hslab_status read_bins(const struct subject *subject, size_t key, struct bins *bins,
                                   struct hslab_error *err)
{
    struct hslab_table *table = subject->table;
    for (size_t c = 0; c < PER_KEY; c++) {
        const struct hslab_column *column = &table->columns[key * PER_KEY + c];
        if (hslab_plot_column(subject->figure->pool, &bins->columns[c], table, column, 1, err))
            return HSLAB_FAILED;
    }
    const double centre = bins->columns[CENTRE][0];
    const double low = bins->columns[LOW][0];
    const double high = bins->columns[HIGH][0];
    bins->logarithmic =
        low > 0 && fabs(centre - sqrt(low) * sqrt(high)) < fabs(centre - (low + high) / 2);
    return HSLAB_OK;
}

/* Make key 0 or 1 an axis of the image. *pixels gets each row's pixel along that axis. */
static enum hslab_status place_bins(const struct subject *subject, struct hslab_panel *panel,
                                    size_t key, double **pixels, struct hslab_error *err)
{
    const struct hslab_table *table = subject->table;
    struct bins bins;
    if (read_bins(subject, key, &bins, err))
        return HSLAB_FAILED;
    double *low = bins.columns[LOW];
    double *high = bins.columns[HIGH];

    struct hslab_panel_axis *axis = key == 0 ? &panel->x : &panel->y;
    *axis = (struct hslab_panel_axis){
        .marks = bins.logarithmic ? HSLAB_MARK_POWERS : HSLAB_MARK_NUMBERS,
        .low = INFINITY,
        .high = -INFINITY,
    };
    if (hslab_plot_axis(subject->figure->pool, axis, &table->columns[key * PER_KEY], err))
        return HSLAB_FAILED;
    for (size_t row = 0; row < table->rows; row++) {
        if (bins.logarithmic) {
            low[row] = log10(low[row]);
            high[row] = log10(high[row]);
        }
        axis->low = fmin(axis->low, low[row]);
        axis->high = fmax(axis->high, high[row]);
    }

    const double width = high[0] - low[0];
    const double count = rint((axis->high - axis->low) / width);
    bool even = count >= 1 && count <= (double)MOST_BINS;
    *pixels = bins.columns[CENTRE]; /* the centres are not needed any more */
    for (size_t row = 0; even && row < table->rows; row++) {
        even = fabs(high[row] - low[row] - width) < 1e-3 * width;
        (*pixels)[row] = fmin(rint((low[row] - axis->low) / width), count - 1);
    }
    if (!even)
        return hslab_fail(err, "%s: the bins of %s are not evenly spaced", table->name,
                          axis->label);
    panel->size[key] = (size_t)count;
    return HSLAB_OK;
}

/* Whether a column is a position, or a component of one, by its role or by its name. */
static bool is_position(const struct hslab_column *column)
{
    static const char *const names[] = {"x", "y", "z", "X", "Y", "Z"};
    if (column->meaning.role == HSLAB_POSITION)
        return true;
    return HSLAB_INDEX_OF(column->name, names, HSLAB_LENGTH(names)) < HSLAB_LENGTH(names);
}

/* Whether two columns measure the same thing, and so should be to one scale. */
static bool are_alike(const struct hslab_column *a, const struct hslab_column *b)
{
    if (a->meaning.unit || b->meaning.unit)
        return hslab_units_are_alike(a->meaning.unit, b->meaning.unit);
    const size_t stem = strcspn(a->name, "[");
    const bool share_vector = a->name[stem] == '[' && strncmp(a->name, b->name, stem + 1) == 0;
    return share_vector || (is_position(a) && is_position(b));
}

/* Draw a column as an image over two binned keys. */
static enum hslab_status draw_bins(const struct subject *subject, const struct hslab_column *column,
                                   struct hslab_error *err)
{
    struct hslab_pool *pool = subject->figure->pool;
    const struct hslab_table *table = subject->table;
    struct hslab_panel *panel =
        hslab_add_image(subject->figure, table, column, subject->params, err);
    if (!panel)
        return HSLAB_FAILED;

    double *across;
    double *up;
    if (place_bins(subject, panel, 0, &across, err) || place_bins(subject, panel, 1, &up, err))
        return HSLAB_FAILED;
    const bool is_linear =
        panel->x.marks == HSLAB_MARK_NUMBERS && panel->y.marks == HSLAB_MARK_NUMBERS;
    panel->square = is_linear && are_alike(&table->columns[0], &table->columns[PER_KEY]);

    const size_t pixel_count = panel->size[0] * panel->size[1];
    double *values;
    if (hslab_plot_column(pool, &values, subject->table, column, 1, err) ||
        HSLAB_BULK(pool, panel->pixels, pixel_count, err))
        return HSLAB_FAILED;

    for (size_t i = 0; i < pixel_count; i++)
        panel->pixels[i] = NAN;
    for (size_t row = 0; row < subject->table->rows; row++)
        panel->pixels[(size_t)across[row] * panel->size[1] + (size_t)up[row]] = values[row];
    return HSLAB_OK;
}

/* Make the texts in column x the categories of the horizontal axis. */
static enum hslab_status name_bars(const struct subject *subject, struct hslab_panel_axis *axis,
                                   struct hslab_error *err)
{
    struct hslab_table *table = subject->table;
    const struct hslab_column *x = &subject->x;
    if (table->rows > MOST_BARS)
        return hslab_fail(err,
                          "%s: %s is text, and %zu rows are too many for bars; choose another --x",
                          table->name, x->name, table->rows);

    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_rows rows = {.pool = &local};
    axis->marks = HSLAB_MARK_CATEGORIES;
    if (hslab_table_read(table, x, 0, table->rows, &rows, err))
        return HSLAB_FAILED;
    for (size_t row = 0; row < table->rows; row++) {
        const char *padded = (const char *)rows.values + row * hslab_column_bytes(x);
        const char *name;
        if (HSLAB_FORMAT(&local, name, err, "%.*s", (int)x->type.size, padded) ||
            hslab_names_add(subject->figure->pool, &axis->categories, name, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static bool is_monotonic(const double *x, size_t count)
{
    bool rising = true;
    bool falling = true;
    for (size_t i = 1; i < count; i++) {
        rising &= x[i] > x[i - 1];
        falling &= x[i] < x[i - 1];
    }
    return rising || falling;
}

/* Set up the horizontal axis. *x gets the place of every row that is drawn, or stays NULL. */
static enum hslab_status place_rows(const struct subject *subject, struct hslab_panel_axis *axis,
                                    double **x, struct hslab_error *err)
{
    axis->label = "row";
    if (subject->binned_keys > 0 && !subject->params->x) {
        struct bins bins;
        if (read_bins(subject, 0, &bins, err))
            return HSLAB_FAILED;
        axis->log = bins.logarithmic;
    }
    const bool is_text =
        subject->x.name && subject->x.type.kind == HSLAB_STRING && !subject->x.suspect;
    axis->log |= subject->params->log_x && !is_text;
    if (!subject->x.name)
        return HSLAB_OK;
    if (hslab_plot_axis(subject->figure->pool, axis, &subject->x, err))
        return HSLAB_FAILED;
    if (is_text)
        return name_bars(subject, axis, err);
    return hslab_plot_column(subject->figure->pool, x, subject->table, &subject->x,
                             subject->figure->thinning, err);
}

/* Append a curve like a model, of a column with errors that may be NULL. */
static enum hslab_status add_curve(const struct subject *subject, struct hslab_curve model,
                                   const double *x, const struct hslab_column *y,
                                   const struct hslab_column *sigma, struct hslab_error *err)
{
    struct hslab_figure *figure = subject->figure;
    struct hslab_curve *curve = hslab_panel_add(figure, &figure->panels[0], err);
    if (!curve)
        return HSLAB_FAILED;
    *curve = model;
    curve->has_errors = sigma != NULL;
    return hslab_plot_label(figure->pool, &curve->name, y, err) ||
           hslab_plot_points(figure->pool, &curve->points, subject->table, x, y, sigma,
                             figure->thinning, err);
}

/* Append the curve of a column, with any errors, and that of any theory. */
static enum hslab_status add_with_companions(const struct subject *subject,
                                             struct hslab_curve model, const double *x,
                                             const struct hslab_column *column,
                                             struct hslab_error *err)
{
    const struct hslab_column *sigma = hslab_find_companion(subject->table, column, HSLAB_SIGMA);
    const struct hslab_column *theory = hslab_find_companion(subject->table, column, HSLAB_MODEL);
    if (!theory)
        return add_curve(subject, model, x, column, sigma, err);
    struct hslab_curve line = model;
    line.style = HSLAB_THEORY;
    model.style = HSLAB_POINTS;
    return add_curve(subject, model, x, column, sigma, err) ||
           add_curve(subject, line, x, theory, NULL, err);
}

static enum hslab_status draw_curves(struct subject *subject, struct hslab_error *err)
{
    struct hslab_figure *figure = subject->figure;
    struct hslab_panel *panel = hslab_figure_add(figure, err);
    if (!panel)
        return HSLAB_FAILED;
    figure->thinning = hslab_ceil_div(subject->table->rows, MOST_POINTS);
    panel->y.log = subject->params->log;
    double *x = NULL;
    if (place_rows(subject, &panel->x, &x, err))
        return HSLAB_FAILED;

    struct hslab_curve model = {.count = hslab_ceil_div(subject->table->rows, figure->thinning)};
    if (panel->x.marks == HSLAB_MARK_CATEGORIES)
        model.style = HSLAB_BARS;
    else if (x && !is_monotonic(x, model.count))
        model.style = HSLAB_POINTS;

    /* Errors and theories go with their columns only along a line. */
    const bool has_companions = model.style == HSLAB_LINE;
    size_t drawn = 0;
    for (size_t c = 0; c < subject->shown_count; c++) {
        const struct hslab_column *column = &subject->shown[c];
        if (has_companions && hslab_is_companion(column, subject->shown, subject->shown_count))
            continue;
        model.colour = drawn++;
        if (has_companions ? add_with_companions(subject, model, x, column, err)
                           : add_curve(subject, model, x, column, NULL, err))
            return HSLAB_FAILED;
    }
    if (drawn > 1)
        return HSLAB_OK;

    panel->y.label = panel->curves[0].name;
    const bool is_linear = !panel->x.log && !panel->y.log;
    panel->square = model.style == HSLAB_POINTS && is_linear && is_position(&subject->x) &&
                    are_alike(&subject->x, &subject->shown[0]);
    return HSLAB_OK;
}

enum hslab_status hslab_plot_table(struct hslab_figure *figure, struct hslab_table *table,
                                   const struct hslab_plot_params *params, struct hslab_error *err)
{
    struct subject subject = {.figure = figure, .table = table, .params = params};
    if (hslab_table_apply_filter(&HSLAB_ALONE, table, err) || choose_columns(&subject, err))
        return HSLAB_FAILED;
    if (table->rows == 0)
        return hslab_fail(err, "%s: has no rows to draw", table->name);
    if (subject.binned_keys != 2 || params->x)
        return draw_curves(&subject, err);

    for (size_t c = 0; c < hslab_image_count(subject.shown_count, params); c++) {
        if (draw_bins(&subject, &subject.shown[c], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
