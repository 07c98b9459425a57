#include "particle/point_blocks.h"

#include "base/number.h"

#define USUAL_POINTS 32768.0 /* in a block of the default grid */
#define MOST_BLOCKS ((size_t)1 << 24)

struct grid {
    struct hslab_bounds bounds;
    size_t counts[3]; /* of cells along each axis; 1 along an unused axis */
};

static enum hslab_status parse_counts(struct grid *grid, const struct hslab_positions *positions,
                                      const char *text, struct hslab_error *err)
{
    size_t numbers[3] = {0};
    size_t given;
    if (hslab_parse_shape("--grid", text, 3, numbers, &given, err))
        return HSLAB_FAILED;
    if (given != 1 && given != positions->dimensions)
        return hslab_fail(err, "%s: has %zu dimensions, but --grid has %zu", positions->table->name,
                          positions->dimensions, given);
    for (size_t axis = 0; axis < positions->dimensions; axis++)
        grid->counts[axis] = given == 1 ? numbers[0] : numbers[axis];
    return HSLAB_OK;
}

static void choose_counts(struct grid *grid, const struct hslab_positions *positions,
                          double least_width)
{
    const double block_count = (double)positions->table->rows / USUAL_POINTS;
    const double wanted = fmax(rint(pow(block_count, 1 / (double)positions->dimensions)), 2);
    for (size_t axis = 0; axis < positions->dimensions; axis++) {
        const double length = grid->bounds.high[axis] - grid->bounds.low[axis];
        const double fitting = fmax(floor(length / least_width), 1);
        grid->counts[axis] = (size_t)fmin(wanted, fitting);
    }
}

/* The coordinate of the lower face of a cell. The last face is exactly the grid's upper bound. */
static double face(const struct grid *grid, size_t axis, size_t cell)
{
    const double low = grid->bounds.low[axis];
    const double high = grid->bounds.high[axis];
    if (cell == grid->counts[axis])
        return high;
    return low + (high - low) * ((double)cell / (double)grid->counts[axis]);
}

static struct hslab_bounds box_of_block(const struct grid *grid, size_t block)
{
    const size_t cells[3] = {
        block / grid->counts[2] / grid->counts[1],
        block / grid->counts[2] % grid->counts[1],
        block % grid->counts[2],
    };
    struct hslab_bounds box;
    for (size_t axis = 0; axis < 3; axis++) {
        box.low[axis] = face(grid, axis, cells[axis]);
        box.high[axis] = face(grid, axis, cells[axis] + 1);
    }
    return box;
}

static size_t cell_of_coordinate(const struct grid *grid, size_t axis, double x)
{
    const size_t count = grid->counts[axis];
    const double low = grid->bounds.low[axis];
    const double fraction = (x - low) / (grid->bounds.high[axis] - low);
    size_t cell = (size_t)fmin(fraction * (double)count, (double)(count - 1));

    /* Rounding can put that estimate one cell away from where the faces put the point. */
    if (x < face(grid, axis, cell))
        cell--;
    if (cell + 1 < count && x >= face(grid, axis, cell + 1))
        cell++;
    return cell;
}

static int64_t block_of_point(const struct grid *grid, const double *point, size_t dimensions)
{
    if (!hslab_is_finite_point(point, dimensions))
        return -1;
    size_t block = 0;
    for (size_t axis = 0; axis < dimensions; axis++)
        block = block * grid->counts[axis] + cell_of_coordinate(grid, axis, point[axis]);
    return (int64_t)block;
}

static enum hslab_status divide_by_grid(struct hslab_pool *pool, struct hslab_point_blocks *blocks,
                                        const struct grid *grid,
                                        const struct hslab_local_points *points,
                                        struct hslab_error *err)
{
    const size_t dimensions = points->positions.dimensions;
    const size_t n = points->rows.end - points->rows.begin;
    blocks->count = 1;
    for (size_t axis = 0; axis < 3; axis++)
        blocks->count = hslab_saturating_product(blocks->count, grid->counts[axis]);
    if (blocks->count > MOST_BLOCKS)
        return hslab_misuse(err, "--grid makes more than %zu blocks", MOST_BLOCKS);

    if (HSLAB_NEW(pool, blocks->boxes, blocks->count, err) ||
        HSLAB_BULK(pool, blocks->homes, n, err))
        return HSLAB_FAILED;
    for (size_t block = 0; block < blocks->count; block++)
        blocks->boxes[block] = box_of_block(grid, block);
    for (size_t i = 0; i < n; i++)
        blocks->homes[i] = block_of_point(grid, points->coordinates + i * dimensions, dimensions);
    return HSLAB_OK;
}

enum hslab_status hslab_point_blocks_from_grid(struct hslab_pool *pool,
                                               struct hslab_point_blocks *blocks,
                                               const struct hslab_world *world,
                                               struct hslab_local_points *points, const char *grid,
                                               double least_width, struct hslab_error *err)
{
    struct grid cells = {.counts = {1, 1, 1}};
    if (hslab_positions_bounds(world, &points->positions, true, &cells.bounds, err))
        return HSLAB_FAILED;

    enum hslab_status status = HSLAB_OK;
    if (grid)
        status = parse_counts(&cells, &points->positions, grid, err);
    else
        choose_counts(&cells, &points->positions, least_width);
    if (status == HSLAB_OK)
        status = divide_by_grid(pool, blocks, &cells, points, err);
    return hslab_agree(world, status, err);
}

/* Set the homes from the column "block", and the count from the highest home on this rank. */
static enum hslab_status read_homes(struct hslab_pool *pool, struct hslab_point_blocks *blocks,
                                    const struct hslab_local_points *points,
                                    struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_table *table = points->positions.table;
    const size_t first = points->rows.begin;
    const size_t n = points->rows.end - first;
    struct hslab_rows rows = {.pool = &local};
    struct hslab_column column;
    if (HSLAB_BULK(pool, blocks->homes, n, err) ||
        hslab_table_find_number(table, "block", &column, err) ||
        hslab_table_read_doubles(table, &column, first, n, &rows, err))
        return HSLAB_FAILED;

    const double *values = rows.values;
    for (size_t i = 0; i < n; i++) {
        const double block = values[i];
        const bool valid = block >= -1 && block < (double)MOST_BLOCKS && block == floor(block);
        if (!valid)
            return hslab_fail(err, "%s: row %zu has the block %g", table->name, first + i, block);
        blocks->homes[i] = (int64_t)block;
        blocks->count = hslab_max(blocks->count, (size_t)(block + 1));
    }
    return HSLAB_OK;
}

/*
 * Fit each block's box to its points. The upper bounds are negated meanwhile, so that one minimum
 * over the ranks finds both bounds. Collective.
 */
static void fit_boxes(struct hslab_point_blocks *blocks, const struct hslab_world *world,
                      const struct hslab_local_points *points)
{
    const size_t dimensions = points->positions.dimensions;
    for (size_t block = 0; block < blocks->count; block++) {
        for (size_t axis = 0; axis < dimensions; axis++) {
            blocks->boxes[block].low[axis] = INFINITY;
            blocks->boxes[block].high[axis] = INFINITY;
        }
    }

    for (size_t i = 0; i < points->rows.end - points->rows.begin; i++) {
        const double *point = points->coordinates + i * dimensions;
        if (blocks->homes[i] < 0 || !hslab_is_finite_point(point, dimensions))
            continue;
        struct hslab_bounds *box = &blocks->boxes[blocks->homes[i]];
        for (size_t axis = 0; axis < dimensions; axis++) {
            box->low[axis] = fmin(box->low[axis], point[axis]);
            box->high[axis] = fmin(box->high[axis], -point[axis]);
        }
    }

    const size_t doubles_in_box = sizeof(struct hslab_bounds) / sizeof(double);
    hslab_all_least(world, blocks->boxes, doubles_in_box * blocks->count);
    for (size_t block = 0; block < blocks->count; block++) {
        for (size_t axis = 0; axis < dimensions; axis++)
            blocks->boxes[block].high[axis] *= -1;
    }
}

enum hslab_status hslab_point_blocks_from_column(struct hslab_pool *pool,
                                                 struct hslab_point_blocks *blocks,
                                                 const struct hslab_world *world,
                                                 const struct hslab_local_points *points,
                                                 struct hslab_error *err)
{
    *blocks = (struct hslab_point_blocks){0};
    enum hslab_status status = read_homes(pool, blocks, points, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    hslab_all_reduce(world, &blocks->count, 1, HSLAB_MAX);
    status = HSLAB_NEW(pool, blocks->boxes, blocks->count, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    fit_boxes(blocks, world, points);
    return HSLAB_OK;
}
