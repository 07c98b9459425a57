#include "particle/point_blocks.h"

#include "base/number.h"

#define USUAL_POINTS 32768.0 /* in a block of the default grid */
#define MOST_BLOCKS ((size_t)1 << 24)

static enum hslab_status parse_counts(struct hslab_block_grid *grid,
                                      const struct hslab_positions *positions, const char *text,
                                      struct hslab_error *err)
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

static void choose_counts(struct hslab_block_grid *grid, const struct hslab_positions *positions,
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
static double face(const struct hslab_block_grid *grid, size_t axis, size_t cell)
{
    const double low = grid->bounds.low[axis];
    const double high = grid->bounds.high[axis];
    if (cell == grid->counts[axis])
        return high;
    return low + (high - low) * ((double)cell / (double)grid->counts[axis]);
}

static struct hslab_bounds box_of_block(const struct hslab_block_grid *grid, size_t block)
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

static size_t cell_of_coordinate(const struct hslab_block_grid *grid, size_t axis, double x)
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

static int64_t block_of_point(const struct hslab_block_grid *grid, const double *point,
                              size_t dimensions)
{
    if (!hslab_is_finite_point(point, dimensions))
        return -1;
    size_t block = 0;
    for (size_t axis = 0; axis < dimensions; axis++)
        block = block * grid->counts[axis] + cell_of_coordinate(grid, axis, point[axis]);
    return (int64_t)block;
}

static enum hslab_status list_cells(struct hslab_pool *pool, struct hslab_point_blocks *blocks,
                                    struct hslab_error *err)
{
    blocks->count = 1;
    for (size_t axis = 0; axis < 3; axis++)
        blocks->count = hslab_saturating_product(blocks->count, blocks->grid.counts[axis]);
    if (blocks->count > MOST_BLOCKS)
        return hslab_misuse(err, "--grid makes more than %zu blocks", MOST_BLOCKS);

    if (HSLAB_NEW(pool, blocks->boxes, blocks->count, err))
        return HSLAB_FAILED;
    for (size_t block = 0; block < blocks->count; block++)
        blocks->boxes[block] = box_of_block(&blocks->grid, block);
    return HSLAB_OK;
}

enum hslab_status hslab_point_blocks_from_grid(struct hslab_pool *pool,
                                               struct hslab_point_blocks *blocks,
                                               const struct hslab_world *world,
                                               struct hslab_positions *positions, const char *grid,
                                               double least_width, struct hslab_error *err)
{
    *blocks = (struct hslab_point_blocks){.positions = positions, .grid.counts = {1, 1, 1}};
    if (hslab_positions_bounds(world, positions, true, &blocks->grid.bounds, err))
        return HSLAB_FAILED;

    enum hslab_status status = HSLAB_OK;
    if (grid)
        status = parse_counts(&blocks->grid, positions, grid, err);
    else
        choose_counts(&blocks->grid, positions, least_width);
    if (status == HSLAB_OK)
        status = list_cells(pool, blocks, err);
    return hslab_agree(world, status, err);
}

/* Read the homes of some rows from the column "block". A row in which it is missing has none. */
static enum hslab_status read_homes(int64_t *homes, const struct hslab_point_blocks *blocks,
                                    struct hslab_range rows, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_table *table = blocks->positions->table;
    const size_t n = rows.end - rows.begin;
    struct hslab_rows read = {.pool = &local};
    if (hslab_table_read_doubles(table, &blocks->column, rows.begin, n, &read, err))
        return HSLAB_FAILED;

    const double *values = read.values;
    for (size_t i = 0; i < n; i++) {
        const bool missing = blocks->column.meaning.has_missing && isnan(values[i]);
        const double block = missing ? -1 : values[i];
        const bool valid = block >= -1 && block < (double)MOST_BLOCKS && block == floor(block);
        if (!valid)
            return hslab_fail(err, "%s: row %zu has the block %g", table->name, rows.begin + i,
                              block);
        homes[i] = (int64_t)block;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_place_points(struct hslab_pool *pool, struct hslab_placed_points *points,
                                     const struct hslab_point_blocks *blocks,
                                     struct hslab_range rows, struct hslab_error *err)
{
    const size_t n = rows.end - rows.begin;
    const size_t dimensions = blocks->positions->dimensions;
    if (hslab_positions_load(pool, &points->coordinates, blocks->positions, rows, true, err) ||
        HSLAB_BULK(pool, points->homes, n, err))
        return HSLAB_FAILED;
    if (blocks->column.name)
        return read_homes(points->homes, blocks, rows, err);

    for (size_t i = 0; i < n; i++)
        points->homes[i] =
            block_of_point(&blocks->grid, points->coordinates + i * dimensions, dimensions);
    return HSLAB_OK;
}

/*
 * Add empty boxes until there are count. While they are being fitted their upper bounds are
 * negated, so that one minimum over the ranks finds both bounds.
 */
static enum hslab_status add_boxes(struct hslab_pool *pool, struct hslab_point_blocks *blocks,
                                   size_t count, struct hslab_error *err)
{
    for (; blocks->count < count; blocks->count++) {
        if (HSLAB_GROW(pool, blocks->boxes, blocks->count, err))
            return HSLAB_FAILED;
        for (size_t axis = 0; axis < blocks->positions->dimensions; axis++) {
            blocks->boxes[blocks->count].low[axis] = INFINITY;
            blocks->boxes[blocks->count].high[axis] = INFINITY;
        }
    }
    return HSLAB_OK;
}

/* Extend the boxes to hold the points of some rows. */
static enum hslab_status fit_boxes(struct hslab_pool *pool, struct hslab_point_blocks *blocks,
                                   struct hslab_range rows, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t dimensions = blocks->positions->dimensions;
    struct hslab_placed_points points;
    if (hslab_place_points(&local, &points, blocks, rows, err))
        return HSLAB_FAILED;

    for (size_t i = 0; i < rows.end - rows.begin; i++) {
        const double *point = points.coordinates + i * dimensions;
        if (add_boxes(pool, blocks, (size_t)(points.homes[i] + 1), err))
            return HSLAB_FAILED;
        if (points.homes[i] < 0 || !hslab_is_finite_point(point, dimensions))
            continue;
        struct hslab_bounds *box = &blocks->boxes[points.homes[i]];
        for (size_t axis = 0; axis < dimensions; axis++) {
            box->low[axis] = fmin(box->low[axis], point[axis]);
            box->high[axis] = fmin(box->high[axis], -point[axis]);
        }
    }
    return HSLAB_OK;
}

enum hslab_status hslab_point_blocks_from_column(struct hslab_pool *pool,
                                                 struct hslab_point_blocks *blocks,
                                                 const struct hslab_world *world,
                                                 struct hslab_positions *positions,
                                                 struct hslab_error *err)
{
    *blocks = (struct hslab_point_blocks){.positions = positions};
    const struct hslab_range own = hslab_table_share(world, positions->table);
    enum hslab_status status =
        hslab_table_find_number(positions->table, "block", &blocks->column, err);
    for (size_t first = own.begin; status == HSLAB_OK && first < own.end; first += HSLAB_BATCH) {
        const struct hslab_range rows = {first, hslab_min(first + HSLAB_BATCH, own.end)};
        status = fit_boxes(pool, blocks, rows, err);
    }
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    /* There is always a block, even if it has no points. */
    size_t count = hslab_max(blocks->count, 1);
    hslab_all_reduce(world, &count, 1, HSLAB_MAX);
    if (hslab_agree(world, add_boxes(pool, blocks, count, err), err))
        return HSLAB_FAILED;

    const size_t doubles_in_box = sizeof(struct hslab_bounds) / sizeof(double);
    hslab_all_least(world, blocks->boxes, doubles_in_box * blocks->count);
    for (size_t block = 0; block < blocks->count; block++) {
        for (size_t axis = 0; axis < positions->dimensions; axis++)
            blocks->boxes[block].high[axis] *= -1;
    }
    return HSLAB_OK;
}
