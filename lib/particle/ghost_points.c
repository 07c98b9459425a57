/*
 * Every rank knows every block's box, so it can list the ghosts of its own points without any
 * exchange. An overlay repeats the input's rows as that list says, and a sort puts them in order.
 */
#include "particle/ghost_points.h"

#include "par/blocks/atlas.h"
#include "particle/point_blocks.h"
#include "table/overlay.h"
#include "table/scan.h"
#include "table/sort/sort.h"

/* This rank's rows of the result before sorting: each of its points, followed by its ghosts. */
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
    struct hslab_local_points points;
    struct hslab_point_blocks blocks;
    struct copies copies;
    struct hslab_overlay unsorted;
};

/* Check the radius, and read this rank's positions. */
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

    struct hslab_local_points *points = &ghosting->points;
    if (hslab_positions_find(&points->positions, table, params->position, 0, err))
        return HSLAB_FAILED;
    for (size_t axis = 0; axis < points->positions.dimensions; axis++) {
        const double period = table->period[axis];
        if (period > 0 && radius > period)
            return hslab_fail(err, "%s: --radius %g is more than its box, %g", table->name, radius,
                              period);
        ghosting->period[axis] = period;
    }
    points->rows = hslab_table_share(world, table);
    return hslab_positions_load(pool, &points->coordinates, &points->positions, points->rows, true,
                                err);
}

/* Divide the points into blocks. Collective. */
static enum hslab_status find_blocks(struct ghosting *ghosting, const struct hslab_world *world,
                                     const char *grid, struct hslab_error *err)
{
    struct hslab_table *table = ghosting->points.positions.table;
    const size_t column = HSLAB_INDEX_OF("block", table->chosen, table->chosen_count);
    if (grid || column == table->chosen_count)
        return hslab_point_blocks_from_grid(ghosting->pool, &ghosting->blocks, world,
                                            &ghosting->points, grid, ghosting->radius, err);

    /* Drop the input's "block" column; ours also covers the ghost rows. */
    table->chosen_count--;
    memmove(table->chosen + column, table->chosen + column + 1,
            (table->chosen_count - column) * sizeof *table->chosen);
    return hslab_point_blocks_from_column(ghosting->pool, &ghosting->blocks, world,
                                          &ghosting->points, err);
}

static enum hslab_status add_copy(struct ghosting *ghosting, size_t row, int64_t block, bool ghost,
                                  const double *point, struct hslab_error *err)
{
    struct hslab_pool *pool = ghosting->pool;
    struct copies *copies = &ghosting->copies;
    const size_t dimensions = ghosting->points.positions.dimensions;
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
static enum hslab_status copy_point(struct ghosting *ghosting, const struct hslab_atlas *atlas,
                                    size_t row, struct hslab_error *err)
{
    const struct hslab_local_points *points = &ghosting->points;
    const size_t dimensions = points->positions.dimensions;
    const size_t index = row - points->rows.begin;
    const int64_t home = ghosting->blocks.homes[index];
    double point[3] = {0};
    memcpy(point, points->coordinates + index * dimensions, dimensions * sizeof *point);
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

/* Collective. */
static enum hslab_status copy_points(struct ghosting *ghosting, const struct hslab_world *world,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_blocks shared;
    if (hslab_blocks_share(&local, &shared, world, ghosting->blocks.count, err))
        return HSLAB_FAILED;
    const struct hslab_bounds *my_boxes = ghosting->blocks.boxes + shared.local.begin;
    struct hslab_atlas *atlas;
    if (hslab_atlas_create(&local, &atlas, &shared, my_boxes, ghosting->period, err))
        return HSLAB_FAILED;

    const struct hslab_range rows = ghosting->points.rows;
    enum hslab_status status = HSLAB_OK;
    for (size_t row = rows.begin; status == HSLAB_OK && row < rows.end; row++)
        status = copy_point(ghosting, atlas, row, err);
    return hslab_agree(world, status, err);
}

/* Give the unsorted table the copies' own columns. */
static enum hslab_status add_columns(struct ghosting *ghosting, struct hslab_error *err)
{
    struct hslab_overlay *unsorted = &ghosting->unsorted;
    const struct copies *copies = &ghosting->copies;
    const bool periodic = ghosting->period[0] + ghosting->period[1] + ghosting->period[2] > 0;
    if (periodic &&
        hslab_overlay_move(unsorted, &ghosting->points.positions, copies->coordinates, err))
        return HSLAB_FAILED;
    return hslab_overlay_add(unsorted, hslab_column("block", HSLAB_I64, 1), copies->blocks, err) ||
           hslab_overlay_add(unsorted, hslab_column("ghost", HSLAB_I64, 1), copies->ghost_flags,
                             err);
}

/* Make the table of all the copies, in the order in which they were listed. Collective. */
static enum hslab_status tabulate_copies(struct ghosting *ghosting, const struct hslab_world *world,
                                         struct hslab_table *input, struct hslab_error *err)
{
    struct hslab_overlay *unsorted = &ghosting->unsorted;
    enum hslab_status status = hslab_overlay_start(unsorted, world, input, NULL, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    hslab_overlay_repeat(unsorted, world, ghosting->copies.sources, ghosting->copies.count);
    unsorted->table.has_ghosts = true;
    unsorted->table.ghost_rows = unsorted->table.rows - input->rows;
    status = add_columns(ghosting, err);
    return hslab_agree(world, status, err);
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
    if (copy_points(ghosting, world, err))
        return HSLAB_FAILED;
    if (tabulate_copies(ghosting, world, table, err))
        return HSLAB_FAILED;

    struct hslab_ordering ordering;
    status = hslab_ordering_start(&ordering, &ghosting->unsorted.table, "ghost,block", false, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    return hslab_table_sort_by(pool, result, world, &ordering, memory, err);
}
