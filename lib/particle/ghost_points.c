/*
 * Every rank knows every block's box, so it can list the ghosts of its own points without any
 * exchange. An overlay repeats the input's rows as that list says, and a sort puts them in order.
 *
 * If the list does not fit in memory, only a window of it is kept, and is made again when the sort
 * reads other rows. So the ghosts are first counted for each batch of the input.
 */
#include "particle/ghost_points.h"

#include "par/blocks/atlas.h"
#include "particle/moved.h"
#include "particle/point_blocks.h"
#include "table/scan.h"
#include "table/sort/sort.h"

#define BATCH ((size_t)1024) /* rows of the input */
#define COPY_BYTES 128       /* of memory, allowing for the growth of arrays */

/* The added columns, counted back from the last, as hslab_overlay_give() counts them. */
enum { GHOST_COLUMN, BLOCK_COLUMN };

/* Some rows of the result before sorting: each point, followed by its ghosts. */
struct copies {
    size_t count;
    size_t *sources; /* the row of the input that each is a copy of */
    int64_t *blocks;
    int64_t *ghost_flags; /* 1 for a ghost, and 0 for the point itself */
    double *coordinates;
};

/* It lasts as long as the result, which reads from it. */
struct ghosting {
    struct hslab_pool *pool;
    double radius;
    double period[3]; /* 0 along an axis that is unused or does not wrap */
    struct hslab_positions positions;
    struct hslab_range rows; /* this rank's, of the input */
    struct hslab_point_blocks blocks;
    struct hslab_blocks shared;
    struct hslab_atlas *atlas;

    size_t *batch_starts; /* the first copy of each batch among this rank's, and then their count */
    size_t batch_count;

    /* The window: the copies of some consecutive batches. */
    struct hslab_pool *window_pool;
    size_t window_start; /* its first copy among this rank's */
    size_t most_copies;  /* at which it takes no further batch */
    struct copies copies;
    struct hslab_overlay window;

    struct hslab_table unsorted; /* all the copies */
};

/* Check the radius, and find the positions. */
static enum hslab_status start_ghosting(struct hslab_pool *pool, struct ghosting **started,
                                        const struct hslab_world *world, struct hslab_table *table,
                                        const struct hslab_ghost_point_params *params,
                                        struct hslab_error *err)
{
    const double radius = params->radius;
    if (!isfinite(radius) || radius < 0)
        return hslab_misuse(err, "--radius needs a length, not %g", radius);

    struct ghosting *ghosting;
    if (HSLAB_NEW(pool, ghosting, 1, err))
        return HSLAB_FAILED;
    ghosting->pool = pool;
    ghosting->radius = radius;
    *started = ghosting;

    if (hslab_positions_find(&ghosting->positions, table, params->position, 0, err) ||
        hslab_table_need_box(table, err))
        return HSLAB_FAILED;
    for (size_t axis = 0; axis < ghosting->positions.dimensions; axis++) {
        const double period = table->period[axis];
        if (period > 0 && radius > period)
            return hslab_fail(err, "%s: --radius %g is more than its box, %g", table->name, radius,
                              period);
        ghosting->period[axis] = period;
    }

    ghosting->rows = hslab_table_share(world, table);
    ghosting->batch_count = hslab_ceil_div(ghosting->rows.end - ghosting->rows.begin, BATCH);
    ghosting->window_pool = hslab_subpool(pool, err);
    if (!ghosting->window_pool)
        return HSLAB_FAILED;
    return HSLAB_NEW(pool, ghosting->batch_starts, ghosting->batch_count + 1, err);
}

/* Divide the points into blocks. Collective. */
static enum hslab_status find_blocks(struct ghosting *ghosting, const struct hslab_world *world,
                                     const char *grid, struct hslab_error *err)
{
    struct hslab_table *table = ghosting->positions.table;
    const size_t column = HSLAB_INDEX_OF("block", table->chosen, table->chosen_count);
    if (grid || column == table->chosen_count)
        return hslab_point_blocks_from_grid(ghosting->pool, &ghosting->blocks, world,
                                            &ghosting->positions, grid, ghosting->radius, err);

    /* Drop the input's "block" column; ours also covers the ghost rows. */
    table->chosen_count--;
    memmove(table->chosen + column, table->chosen + column + 1,
            (table->chosen_count - column) * sizeof *table->chosen);
    return hslab_point_blocks_from_column(ghosting->pool, &ghosting->blocks, world,
                                          &ghosting->positions, err);
}

static enum hslab_status add_copy(struct ghosting *ghosting, size_t row, int64_t block, bool ghost,
                                  const double *point, struct hslab_error *err)
{
    struct hslab_pool *pool = ghosting->window_pool;
    struct copies *copies = &ghosting->copies;
    const size_t dimensions = ghosting->positions.dimensions;
    const size_t point_bytes = dimensions * sizeof *point;
    const size_t n = copies->count;
    if (HSLAB_GROW(pool, copies->sources, n, err) || HSLAB_GROW(pool, copies->blocks, n, err) ||
        HSLAB_GROW(pool, copies->ghost_flags, n, err))
        return HSLAB_FAILED;
    copies->coordinates = hslab_grow(pool, copies->coordinates, n, point_bytes, err);
    if (!copies->coordinates)
        return HSLAB_FAILED;

    copies->sources[n] = row;
    copies->blocks[n] = block;
    copies->ghost_flags[n] = ghost ? 1 : 0;
    memcpy(copies->coordinates + n * dimensions, point, point_bytes);
    copies->count++;
    return HSLAB_OK;
}

static double distance_to_box(const double point[3], const struct hslab_bounds *box)
{
    double square = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        const double below = box->low[axis] - point[axis];
        const double above = point[axis] - box->high[axis];
        const double gap = fmax(fmax(below, above), 0);
        square += gap * gap;
    }
    return sqrt(square);
}

/* List one of this rank's rows, and then its ghosts. */
static enum hslab_status copy_point(struct ghosting *ghosting, size_t row, int64_t home,
                                    const double *coordinates, struct hslab_error *err)
{
    const struct hslab_atlas *atlas = ghosting->atlas;
    double point[3] = {0};
    memcpy(point, coordinates, ghosting->positions.dimensions * sizeof *point);
    if (add_copy(ghosting, row, home, false, point, err))
        return HSLAB_FAILED;
    if (!hslab_is_finite_point(point, 3))
        return HSLAB_OK;

    /* The atlas finds the blocks within a cube around the point, a few of which are too far. */
    struct hslab_bounds point_box;
    memcpy(point_box.low, point, sizeof point);
    memcpy(point_box.high, point, sizeof point);
    struct hslab_atlas_search search;
    struct hslab_neighbour found;
    hslab_atlas_search(&search, atlas, &point_box, ghosting->radius);
    while (hslab_atlas_next(&search, &found)) {
        const bool shifted = found.image[0] != 0 || found.image[1] != 0 || found.image[2] != 0;
        if ((int64_t)found.block == home && !shifted)
            continue; /* this is the point itself */

        double image[3];
        for (size_t axis = 0; axis < 3; axis++)
            image[axis] = point[axis] - found.image[axis] * atlas->period[axis];
        const bool near = distance_to_box(image, &atlas->boxes[found.block]) <= ghosting->radius;
        if (near && add_copy(ghosting, row, (int64_t)found.block, true, image, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Append the copies of a batch to the window's. */
static enum hslab_status copy_batch(struct ghosting *ghosting, size_t batch,
                                    struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t first = ghosting->rows.begin + batch * BATCH;
    const struct hslab_range rows = {first, hslab_min(first + BATCH, ghosting->rows.end)};
    struct hslab_placed_points points;
    if (hslab_place_points(&local, &points, &ghosting->blocks, rows, err))
        return HSLAB_FAILED;

    for (size_t i = 0; i < rows.end - rows.begin; i++) {
        const double *coordinates = points.coordinates + i * ghosting->positions.dimensions;
        if (copy_point(ghosting, first + i, points.homes[i], coordinates, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static void start_window(struct ghosting *ghosting, size_t batch)
{
    hslab_pool_release(ghosting->window_pool);
    ghosting->copies = (struct copies){0};
    ghosting->window_start = ghosting->batch_starts[batch];
}

static bool is_periodic(const struct ghosting *ghosting)
{
    return ghosting->period[0] + ghosting->period[1] + ghosting->period[2] > 0;
}

/* Make the overlay show the copies of the window. */
static enum hslab_status show_window(struct ghosting *ghosting, struct hslab_error *err)
{
    struct hslab_overlay *window = &ghosting->window;
    const struct copies *copies = &ghosting->copies;
    hslab_overlay_repeat(window, &HSLAB_ALONE, copies->sources, copies->count);
    hslab_overlay_give(window, BLOCK_COLUMN, copies->blocks);
    hslab_overlay_give(window, GHOST_COLUMN, copies->ghost_flags);
    if (!is_periodic(ghosting) || copies->count == 0)
        return HSLAB_OK;
    return hslab_overlay_move_again(ghosting->window_pool, window, &ghosting->positions,
                                    copies->coordinates, err);
}

/* Fill in batch_starts. The window is left on the last batches, or on all if they fit. */
static enum hslab_status count_copies(struct ghosting *ghosting, struct hslab_error *err)
{
    for (size_t batch = 0; batch < ghosting->batch_count; batch++) {
        if (ghosting->copies.count >= ghosting->most_copies)
            start_window(ghosting, batch);
        if (copy_batch(ghosting, batch, err))
            return HSLAB_FAILED;
        ghosting->batch_starts[batch + 1] = ghosting->window_start + ghosting->copies.count;
    }
    return show_window(ghosting, err);
}

/* Make the window cover n of this rank's copies from first on, and as many more as it may. */
static enum hslab_status move_window(struct ghosting *ghosting, size_t first, size_t n,
                                     struct hslab_error *err)
{
    size_t batch = hslab_find_interval(ghosting->batch_starts, ghosting->batch_count, first);
    start_window(ghosting, batch);
    const size_t end = first + hslab_max(n, ghosting->most_copies);
    for (; batch < ghosting->batch_count && ghosting->batch_starts[batch] < end; batch++) {
        if (copy_batch(ghosting, batch, err))
            return HSLAB_FAILED;
    }
    return show_window(ghosting, err);
}

/* The unsorted table's read(). */
static enum hslab_status read_copies(struct hslab_table *table, size_t index, size_t first,
                                     size_t n, void *buffer, const void **values,
                                     struct hslab_error *err)
{
    (void)values; /* the window does not last, so the rows are left in buffer */
    struct ghosting *ghosting = table->reader;
    const size_t copy = first - table->own.begin;
    const bool covered = copy >= ghosting->window_start &&
                         copy + n <= ghosting->window_start + ghosting->copies.count;
    if (!covered && move_window(ghosting, copy, n, err))
        return HSLAB_FAILED;

    struct hslab_table *window = &ghosting->window.table;
    const void *shown = buffer;
    if (window->read(window, index, copy - ghosting->window_start, n, buffer, &shown, err))
        return HSLAB_FAILED;
    if (shown != buffer)
        memcpy(buffer, shown, n * hslab_column_bytes(&table->columns[index]));
    return HSLAB_OK;
}

/* Give the overlay its columns, while it has no rows. */
static enum hslab_status describe_window(struct ghosting *ghosting, const struct hslab_world *world,
                                         struct hslab_error *err)
{
    struct hslab_overlay *window = &ghosting->window;
    if (hslab_overlay_start(window, world, ghosting->positions.table, NULL, err))
        return HSLAB_FAILED;
    hslab_overlay_repeat(window, &HSLAB_ALONE, NULL, 0);

    const double no_points[3] = {0};
    if (is_periodic(ghosting) && hslab_overlay_move(window, &ghosting->positions, no_points, err))
        return HSLAB_FAILED;
    return hslab_overlay_add(window, hslab_column("block", HSLAB_I64, 1), NULL, err) ||
           hslab_overlay_add(window, hslab_column("ghost", HSLAB_I64, 1), NULL, err);
}

/* Make the table of all the copies, in the order in which they are listed. Collective. */
static enum hslab_status tabulate_copies(struct ghosting *ghosting, const struct hslab_world *world,
                                         struct hslab_error *err)
{
    struct hslab_pool *pool = ghosting->pool;
    if (hslab_blocks_share(pool, &ghosting->shared, world, ghosting->blocks.count, err))
        return HSLAB_FAILED;
    const struct hslab_bounds *my_boxes = ghosting->blocks.boxes + ghosting->shared.local.begin;
    if (hslab_atlas_create(pool, &ghosting->atlas, &ghosting->shared, my_boxes, ghosting->period,
                           err))
        return HSLAB_FAILED;
    const enum hslab_status status =
        describe_window(ghosting, world, err) || count_copies(ghosting, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    struct hslab_table *unsorted = &ghosting->unsorted;
    *unsorted = ghosting->window.table;
    unsorted->own =
        hslab_rank_range(world, ghosting->batch_starts[ghosting->batch_count], &unsorted->rows);
    unsorted->has_ghosts = true;
    unsorted->ghost_rows = unsorted->rows - ghosting->positions.table->rows;
    unsorted->read = read_copies;
    unsorted->reader = ghosting;
    return HSLAB_OK;
}

enum hslab_status hslab_add_ghost_points(struct hslab_pool *pool, struct hslab_table **result,
                                         const struct hslab_world *world, struct hslab_table *table,
                                         const struct hslab_ghost_point_params *params,
                                         size_t memory, struct hslab_error *err)
{
    if (hslab_table_apply_filter(world, table, err))
        return HSLAB_FAILED;
    struct ghosting *ghosting = NULL;
    enum hslab_status status = start_ghosting(pool, &ghosting, world, table, params, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    if (find_blocks(ghosting, world, params->grid, err))
        return HSLAB_FAILED;
    ghosting->most_copies = hslab_max(memory / 2 / COPY_BYTES, HSLAB_BATCH);
    if (tabulate_copies(ghosting, world, err))
        return HSLAB_FAILED;

    struct hslab_ordering ordering;
    status = hslab_ordering_start(&ordering, &ghosting->unsorted, "ghost,block", false, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    return hslab_table_sort_by(pool, result, world, &ordering, memory / 2, err);
}
