#include "particle/near/referring.h"

#include "particle/near/pick.h"
#include "table/points/lanes.h"

#define FEWEST_PAIRS ((size_t)1000000) /* fewer are written whole in a moment */
#define COPY_BYTES (64 * HSLAB_MIB) /* of a column that is not mapped, before it goes to a file */

struct reader {
    struct hslab_short_pairs pairs;
    struct hslab_positions particles;
    struct hslab_space space;
    size_t chosen_count;

    /* One for each chosen column of the base, and then for each column of positions. */
    struct hslab_picker *pickers;
    struct hslab_column position_columns[3];
    size_t position_count;
};

enum hslab_status hslab_near_suits_short_form(struct hslab_near *near, bool *suits,
                                              struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_positions *particles = &near->search.particles;
    *suits = false;
    if (near->search.world->size > 1 || near->pairs.total < FEWEST_PAIRS)
        return HSLAB_OK;

    struct hslab_column columns[3];
    struct hslab_rows first = {.pool = &local};
    hslab_position_columns(particles, columns);
    if (hslab_table_read(particles->table, &columns[0], 0, 1, &first, err))
        return HSLAB_FAILED;
    *suits = hslab_rows_are_in_place(&first);
    return HSLAB_OK;
}

/* Give the particles of n pairs. */
static enum hslab_status read_row_numbers(const struct hslab_table *table, size_t first, size_t n,
                                          size_t *rows, struct hslab_error *err)
{
    const struct reader *reader = table->reader;
    const size_t size = hslab_short_row_type(reader->particles.table).size;
    const uint32_t *narrow = reader->pairs.rows;
    const uint64_t *wide = reader->pairs.rows;
    size_t last = 0;
    for (size_t i = 0; i < n; i++) {
        rows[i] = size == sizeof *narrow ? narrow[first + i] : wide[first + i];
        last = hslab_max(last, rows[i]);
    }
    if (last >= reader->particles.table->rows)
        return hslab_fail(err, "%s: refers to row %zu, which %s lacks", table->name, last,
                          reader->particles.table->name);
    return HSLAB_OK;
}

/* Give the points of n pairs. */
static void find_points(const struct hslab_short_pairs *pairs, size_t first, size_t n,
                        size_t *points)
{
    size_t point = hslab_find_interval(pairs->starts, pairs->layout.point_count, first);
    for (size_t i = 0; i < n; i++) {
        while (first + i >= pairs->starts[point + 1])
            point++;
        points[i] = point;
    }
}

static enum hslab_status find_offsets(struct reader *reader, const size_t *rows,
                                      const size_t *points, size_t n, double *offsets,
                                      struct hslab_error *err)
{
    double stored[3][3 * HSLAB_LANE_BATCH];
    const void *values[] = {stored[0], stored[1], stored[2]};
    for (size_t c = 0; c < reader->position_count; c++) {
        if (hslab_pick(&reader->pickers[reader->chosen_count + c], rows, n, stored[c], 1, err))
            return HSLAB_FAILED;
    }

    const struct hslab_space *space = &reader->space;
    double particles[HSLAB_LANE_BATCH][3];
    hslab_widen_points(particles, reader->position_columns, reader->position_count, values,
                       (struct hslab_range){.end = n});
    hslab_space_wrap(reader->particles.table, space, particles, n);
    for (size_t i = 0; i < n; i++) {
        const double *centre = reader->pairs.centres[points[i]].x;
        for (size_t axis = 0; axis < space->dimensions; axis++)
            *offsets++ = hslab_offset_along(particles[i][axis], centre[axis], space->period[axis]);
    }
    return HSLAB_OK;
}

/* Read up to HSLAB_LANE_BATCH rows of any column but the radius. */
static enum hslab_status read_batch(struct hslab_table *table, size_t index, size_t first, size_t n,
                                    void *out, struct hslab_error *err)
{
    struct reader *reader = table->reader;
    size_t rows[HSLAB_LANE_BATCH];
    if (index < reader->chosen_count)
        return read_row_numbers(table, first, n, rows, err) ||
               hslab_pick(&reader->pickers[index], rows, n, out, 1, err);

    size_t points[HSLAB_LANE_BATCH];
    find_points(&reader->pairs, first, n, points);
    const size_t added = index - reader->chosen_count;
    if (added == HSLAB_PAIR_OFFSET)
        return read_row_numbers(table, first, n, rows, err) ||
               find_offsets(reader, rows, points, n, out, err);
    if (added == HSLAB_PAIR_POINT) {
        memcpy(out, points, n * sizeof *points);
        return HSLAB_OK;
    }
    double *reaches = out;
    for (size_t i = 0; i < n; i++)
        reaches[i] = reader->pairs.centres[points[i]].radius;
    return HSLAB_OK;
}

/* The table's read(). */
static enum hslab_status read_pairs(struct hslab_table *table, size_t index, size_t first, size_t n,
                                    void *buffer, const void **values, struct hslab_error *err)
{
    const struct reader *reader = table->reader;
    if (index == reader->chosen_count + HSLAB_PAIR_RADIUS) {
        *values = reader->pairs.radii + first;
        return HSLAB_OK;
    }

    const size_t bytes = hslab_column_bytes(&table->columns[index]);
    for (size_t done = 0; done < n; done += HSLAB_LANE_BATCH) {
        const size_t count = hslab_min(n - done, HSLAB_LANE_BATCH);
        if (read_batch(table, index, first + done, count, (char *)buffer + done * bytes, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status start_pickers(struct hslab_pool *pool, struct reader *reader,
                                       struct hslab_error *err)
{
    struct hslab_table *base = reader->particles.table;
    const struct hslab_range all = {.end = base->rows};
    const size_t chosen_count = reader->chosen_count;
    reader->position_count = hslab_position_columns(&reader->particles, reader->position_columns);
    if (HSLAB_NEW(pool, reader->pickers, chosen_count + reader->position_count, err))
        return HSLAB_FAILED;

    for (size_t c = 0; c < chosen_count + reader->position_count; c++) {
        const struct hslab_column *column =
            c < chosen_count ? &base->chosen[c] : &reader->position_columns[c - chosen_count];
        if (hslab_picker_start(pool, &reader->pickers[c], base, column, all, COPY_BYTES, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static bool starts_are_valid(const struct hslab_short_pairs *pairs)
{
    for (size_t p = 0; p < pairs->layout.point_count; p++) {
        if (pairs->starts[p] > pairs->starts[p + 1])
            return false;
    }
    return pairs->starts[0] == 0 && pairs->starts[pairs->layout.point_count] == pairs->count;
}

enum hslab_status hslab_table_of_short_pairs(struct hslab_table *table, struct hslab_table *base,
                                             const struct hslab_short_pairs *pairs,
                                             struct hslab_error *err)
{
    if (!starts_are_valid(pairs))
        return hslab_fail(err, "%s: its starts do not divide its pairs among its points",
                          table->name);
    struct reader *reader;
    if (HSLAB_NEW(table->pool, reader, 1, err) ||
        hslab_positions_find(&reader->particles, base, NULL, 0, err))
        return HSLAB_FAILED;
    reader->pairs = *pairs;
    reader->space = hslab_space_of(&reader->particles);
    reader->chosen_count = pairs->layout.bare ? 0 : base->chosen_count;

    table->rows = pairs->count;
    table->read = read_pairs;
    table->reader = reader;
    return hslab_describe_pairs(table, &reader->particles, &pairs->layout, err) ||
           start_pickers(table->pool, reader, err);
}
