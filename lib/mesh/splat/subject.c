#include "mesh/splat/subject.h"

#include "par/collective.h"

#define MOST_PERIODS 32 /* that a spot may reach across */

static enum hslab_status read_optional(struct hslab_table *table, const struct hslab_column *column,
                                       struct hslab_range range, struct hslab_pool *pool,
                                       struct hslab_rows *rows, struct hslab_error *err)
{
    rows->pool = pool;
    rows->values = NULL;
    if (!column->name)
        return HSLAB_OK;
    return hslab_table_read_doubles(table, column, range.begin, range.end - range.begin, rows, err);
}

enum hslab_status hslab_subject_read(struct hslab_subject *subject,
                                     const struct hslab_column *column, struct hslab_range range,
                                     struct hslab_subject_rows *rows, struct hslab_error *err)
{
    struct hslab_table *table = subject->table;
    rows->count = range.end - range.begin;
    rows->column = column;
    if (rows->count == 0)
        return HSLAB_OK;

    if (hslab_reserve(rows->pool, &rows->points, 3 * rows->count * sizeof(double), err) ||
        hslab_positions_read(&subject->positions, range.begin, rows->count, rows->points.data, err))
        return HSLAB_FAILED;
    return read_optional(table, &subject->sizes, range, rows->pool, &rows->sizes, err) ||
           read_optional(table, column, range, rows->pool, &rows->values, err) ||
           read_optional(table, &subject->weights, range, rows->pool, &rows->weights, err);
}

static double value_or(const struct hslab_rows *rows, size_t i, double otherwise)
{
    const double *values = rows->values;
    return values ? values[i] : otherwise;
}

/* Where a row is in the image, as lengths along each side. */
struct outline {
    double size;
    double centre[2];
    double reach[2];
};

static inline enum hslab_status find_outline(const struct hslab_subject *subject,
                                             const struct hslab_subject_rows *rows, size_t i,
                                             struct outline *outline, struct hslab_error *err)
{
    const struct hslab_brush *brush = &subject->brush;
    const size_t dimensions = subject->positions.dimensions;
    const double *stored = (const double *)rows->points.data + i * dimensions;
    double point[3] = {stored[0], dimensions > 1 ? stored[1] : 0, dimensions > 2 ? stored[2] : 0};
    if (!hslab_is_finite_point(point, 3))
        return hslab_fail(err, "%s: a row has no finite position; leave it out with --where",
                          subject->table->name);
    outline->size = value_or(&rows->sizes, i, subject->size);
    if (!(outline->size >= 0 && isfinite(outline->size)))
        return hslab_fail(err, "%s: '%s' has %g, which is no length; leave it out with --where",
                          subject->table->name, subject->sizes.name, outline->size);

    if (brush->locate)
        brush->locate(brush->context, outline->size, point);
    hslab_camera_see(&subject->camera, point, outline->centre);
    brush->reach(brush->context, outline->size, outline->reach);
    return HSLAB_OK;
}

static enum hslab_status place_spot(const struct hslab_subject *subject,
                                    const struct outline *outline, struct hslab_spot *spot,
                                    struct hslab_error *err)
{
    const struct hslab_camera *camera = &subject->camera;
    spot->size = outline->size;
    for (size_t side = 0; side < 2; side++) {
        const double reach = outline->reach[side];
        if (camera->repeat[side] > 0 && reach > MOST_PERIODS * camera->repeat[side])
            return hslab_fail(err, "%s: a length of %g for --smooth is over %d times its box",
                              subject->table->name, reach, MOST_PERIODS);
        if (reach == 0)
            spot->place[side] = hslab_camera_place_point(camera, side, outline->centre[side]);
        else
            spot->place[side] = hslab_camera_place(camera, side, outline->centre[side]);
    }
    return HSLAB_OK;
}

/* A row whose value or weight is missing adds nothing. */
static enum hslab_status find_amounts(const struct hslab_subject *subject,
                                      const struct hslab_subject_rows *rows, size_t i,
                                      double *amounts, struct hslab_error *err)
{
    const double value = value_or(&rows->values, i, 1);
    const double weight = value_or(&rows->weights, i, 1);
    amounts[0] = value * weight;
    amounts[1] = subject->mean ? weight : 0;
    if (isfinite(amounts[0]))
        return HSLAB_OK;

    amounts[0] = amounts[1] = 0;
    if ((isnan(value) && rows->column->meaning.has_missing) ||
        (isnan(weight) && subject->weights.meaning.has_missing))
        return HSLAB_OK;
    const char *name = isfinite(weight) ? rows->column->name : subject->weights.name;
    return hslab_fail(err, "%s: '%s' is not finite in some row; leave it out with --where",
                      subject->table->name, name);
}

enum hslab_status hslab_subject_spots(const struct hslab_subject *subject,
                                      const struct hslab_subject_rows *rows,
                                      struct hslab_range range, struct hslab_spot *spots,
                                      struct hslab_error *err)
{
    for (size_t i = range.begin; i < range.end; i++) {
        struct outline outline;
        if (find_outline(subject, rows, i, &outline, err) ||
            place_spot(subject, &outline, &spots[i], err) ||
            find_amounts(subject, rows, i, spots[i].amounts, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Lower least[0] to the low ends of some rows, and least[1] to their negated high ends. */
static enum hslab_status find_extremes(struct hslab_subject *subject, struct hslab_range range,
                                       double least[2][2], struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_subject_rows rows = {.pool = &local};
    const struct hslab_column no_column = {0};
    for (size_t first = range.begin; first < range.end; first += HSLAB_BATCH) {
        const struct hslab_range batch = {first, hslab_min(first + HSLAB_BATCH, range.end)};
        if (hslab_subject_read(subject, &no_column, batch, &rows, err))
            return HSLAB_FAILED;
        for (size_t i = 0; i < rows.count; i++) {
            struct outline outline;
            if (find_outline(subject, &rows, i, &outline, err))
                return HSLAB_FAILED;
            for (size_t side = 0; side < 2; side++) {
                const double low = outline.centre[side] - outline.reach[side];
                const double high = outline.centre[side] + outline.reach[side];
                least[0][side] = low < least[0][side] ? low : least[0][side];
                least[1][side] = -high < least[1][side] ? -high : least[1][side];
            }
        }
    }
    return HSLAB_OK;
}

enum hslab_status hslab_subject_bounds(const struct hslab_world *world,
                                       struct hslab_subject *subject, double *low, double *high,
                                       struct hslab_error *err)
{
    double least[2][2] = {{INFINITY, INFINITY}, {INFINITY, INFINITY}};
    const struct hslab_range mine = hslab_table_share(world, subject->table);
    if (hslab_agree(world, find_extremes(subject, mine, least, err), err))
        return HSLAB_FAILED;
    hslab_all_least(world, least, 4);
    for (size_t side = 0; side < 2; side++) {
        low[side] = least[0][side] + 0.0; /* adding 0 turns -0 into 0 */
        high[side] = 0 - least[1][side];
    }
    return HSLAB_OK;
}
