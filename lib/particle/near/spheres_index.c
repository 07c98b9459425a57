/*
 * Building an index of spheres. Grids are refined breadth first, so that if the memory runs out,
 * all the crowded cells have had their turn. Lists may have too many spheres, and never too few:
 * radii and cells are widened by far more than rounding can move anything.
 */
#include "particle/near/spheres.h"

#include "base/number.h"

#define MOST_SIDE ((size_t)64)    /* cells along an axis of a grid */
#define LONGEST_LIST ((size_t)32) /* that is not worth a finer grid */
#define MOST_ENTRIES ((size_t)1 << 31)
#define MARGIN 1e-13        /* relative to the size of the coordinates */
#define LEAST_MARGIN 1e-150 /* the square of a lesser length could underflow */

/* A grid has up to so many cells for each of its spheres, and lists each about so many times. */
#define TOP_CELLS ((size_t)64)
#define TOP_COPIES ((size_t)128)
#define FINER_CELLS ((size_t)8)
#define FINER_COPIES ((size_t)32)
#define FEWEST_PLANNED ((size_t)256) /* fewer spheres than this get as fine a top grid */

struct builder {
    struct hslab_pool *pool;
    struct hslab_spheres *index;
    double *reaches; /* by sphere: its widened radius */
    size_t cell_count, most_cells;
    size_t entry_count, most_entries;
};

/* A grid that is being planned. */
struct draft {
    const uint32_t *list; /* of its spheres */
    size_t count;
    struct hslab_bounds box;
    size_t sides[3];
};

struct interval {
    double low, high;
};

static size_t cells_in(const size_t *sides)
{
    return sides[0] * sides[1] * sides[2];
}

static double extent(const struct hslab_bounds *box, size_t axis)
{
    HSLAB_ASSUME(axis < 3);
    return box->high[axis] - box->low[axis];
}

/* The interval along an axis that holds whatever a sphere and its images have in a box. */
static struct interval reach_along(const struct builder *builder, size_t sphere,
                                   const struct hslab_bounds *box, size_t axis)
{
    const double period = builder->index->space.period[axis];
    const double reach = builder->reaches[sphere];
    const struct interval whole = {.low = box->low[axis], .high = box->high[axis]};
    double centre = builder->index->spheres[sphere].x[axis];
    if (isfinite(period)) {
        const double middle = (whole.low + whole.high) / 2;
        const double offset = hslab_offset_along(centre, middle, period);
        const bool two_images = fabs(offset) + reach + extent(box, axis) / 2 >= period;
        if (two_images)
            return whole;
        centre = middle + offset;
    }
    const double low = centre - reach;
    const double high = centre + reach;
    return (struct interval){.low = low > whole.low ? low : whole.low,
                             .high = high < whole.high ? high : whole.high};
}

/* Set a draft's box to the part of a region that its spheres reach. */
static void fit_box(const struct builder *builder, struct draft *draft,
                    const struct hslab_bounds *region)
{
    for (size_t axis = 0; axis < 3; axis++) {
        double low = INFINITY;
        double high = -INFINITY;
        for (size_t i = 0; i < draft->count; i++) {
            const struct interval reached = reach_along(builder, draft->list[i], region, axis);
            low = reached.low < low ? reached.low : low;
            high = reached.high > high ? reached.high : high;
        }
        draft->box.low[axis] = low;
        draft->box.high[axis] = fmax(high, low + LEAST_MARGIN + MARGIN * fabs(low));
    }
}

/* About how many entries a draft has, if its spheres are taken for cubes. */
static double estimate_entries(const struct builder *builder, const struct draft *draft)
{
    double scales[3];
    for (size_t axis = 0; axis < 3; axis++)
        scales[axis] = (double)draft->sides[axis] / extent(&draft->box, axis);

    double total = 0;
    for (size_t i = 0; i < draft->count; i++) {
        const double diameter = 2 * builder->reaches[draft->list[i]];
        double copies = 1;
        for (size_t axis = 0; axis < 3; axis++) {
            const double cells = diameter * scales[axis] + 1;
            const double side = (double)draft->sides[axis];
            copies *= cells < side ? cells : side;
        }
        total += copies;
    }
    return total;
}

/* Halve a draft's cells along their widest axis, for as long as the limits allow. */
static void choose_sides(const struct builder *builder, struct draft *draft, size_t most_cells,
                         size_t most_entries)
{
    size_t *sides = draft->sides;
    sides[0] = sides[1] = sides[2] = 1;
    while (2 * cells_in(sides) <= most_cells) {
        size_t widest = 0;
        double width = 0;
        for (size_t axis = 0; axis < builder->index->space.dimensions; axis++) {
            const double own_width = extent(&draft->box, axis) / (double)sides[axis];
            if (own_width > width) {
                widest = axis;
                width = own_width;
            }
        }
        if (sides[widest] == MOST_SIDE)
            return;

        sides[widest] *= 2;
        if (estimate_entries(builder, draft) > (double)most_entries) {
            sides[widest] /= 2;
            return;
        }
    }
}

/* The widened interval of cell i along an axis of a grid. */
static struct interval cell_along(const struct hslab_sphere_grid *grid, size_t axis, size_t i)
{
    const double low = grid->low[axis];
    const double width = 1 / grid->scale[axis];
    const double margin = MARGIN * (fabs(low) + width * (double)grid->sides[axis]);
    return (struct interval){.low = low + width * (double)i - margin,
                             .high = low + width * (double)(i + 1) + margin};
}

/* The cells along one axis that a sphere reaches. */
struct reached_cells {
    size_t count;
    size_t indices[MOST_SIDE];
    double squares[MOST_SIDE]; /* of their gaps from its centre */
};

static void find_reached(const struct builder *builder, const struct draft *draft,
                         const struct hslab_sphere_grid *grid, size_t sphere, size_t axis,
                         struct reached_cells *reached)
{
    const struct hslab_spheres *index = builder->index;
    const struct interval interval = reach_along(builder, sphere, &draft->box, axis);
    reached->count = 0;
    if (interval.low > interval.high)
        return;

    const size_t side = grid->sides[axis];
    const size_t first = (size_t)((interval.low - grid->low[axis]) * grid->scale[axis]);
    const size_t last = (size_t)((interval.high - grid->low[axis]) * grid->scale[axis]);
    for (size_t i = hslab_min(first, side - 1); i <= hslab_min(last, side - 1); i++) {
        const struct interval cell = cell_along(grid, axis, i);
        const double gap = hslab_gap_along(cell.low, cell.high, index->spheres[sphere].x[axis],
                                           index->space.period[axis]);
        if (gap > builder->reaches[sphere])
            continue;
        reached->indices[reached->count] = i;
        reached->squares[reached->count++] = gap * gap;
    }
}

/* Count a sphere in each cell of a grid that it reaches and, if listing is true, list it there. */
static void enter_sphere(const struct builder *builder, const struct draft *draft,
                         const struct hslab_sphere_grid *grid, uint32_t sphere, bool listing)
{
    struct reached_cells x, y, z;
    find_reached(builder, draft, grid, sphere, 0, &x);
    find_reached(builder, draft, grid, sphere, 1, &y);
    find_reached(builder, draft, grid, sphere, 2, &z);

    const struct hslab_spheres *index = builder->index;
    const double limit = builder->reaches[sphere] * builder->reaches[sphere];
    for (size_t i = 0; i < x.count; i++) {
        for (size_t j = 0; j < y.count; j++) {
            const size_t row = (x.indices[i] * grid->sides[1] + y.indices[j]) * grid->sides[2];
            for (size_t k = 0; k < z.count; k++) {
                if (x.squares[i] + y.squares[j] + z.squares[k] > limit)
                    continue;
                struct hslab_sphere_cell *cell =
                    &index->cells[grid->first_cell + row + z.indices[k]];
                if (listing)
                    index->entries[cell->first + cell->count] = sphere;
                cell->count++;
            }
        }
    }
}

/* Append the grid of a draft, unless it would have more than most_entries. */
static enum hslab_status add_grid(struct builder *builder, const struct draft *draft,
                                  size_t most_entries, struct hslab_error *err)
{
    struct hslab_spheres *index = builder->index;
    struct hslab_sphere_grid grid = {.first_cell = builder->cell_count};
    for (size_t axis = 0; axis < 3; axis++) {
        grid.low[axis] = draft->box.low[axis];
        grid.scale[axis] = (double)draft->sides[axis] / extent(&draft->box, axis);
        grid.sides[axis] = draft->sides[axis];
    }

    const size_t cell_count = cells_in(grid.sides);
    struct hslab_sphere_cell *cells = index->cells + grid.first_cell;
    memset(cells, 0, cell_count * sizeof *cells);
    for (size_t i = 0; i < draft->count; i++)
        enter_sphere(builder, draft, &grid, draft->list[i], false);

    size_t entries = 0;
    for (size_t c = 0; c < cell_count; c++) {
        cells[c].first = (uint32_t)(builder->entry_count + entries);
        entries += cells[c].count;
        cells[c].count = 0;
    }
    if (entries > most_entries)
        return HSLAB_OK;

    for (size_t i = 0; i < draft->count; i++)
        enter_sphere(builder, draft, &grid, draft->list[i], true);
    builder->cell_count += cell_count;
    builder->entry_count += entries;
    if (HSLAB_GROW(builder->pool, index->grids, index->grid_count, err))
        return HSLAB_FAILED;
    index->grids[index->grid_count++] = grid;
    return HSLAB_OK;
}

static enum hslab_status add_top_grid(struct builder *builder, const uint32_t *list, size_t count,
                                      struct hslab_error *err)
{
    const struct hslab_space *space = &builder->index->space;
    struct hslab_bounds everywhere;
    for (size_t axis = 0; axis < 3; axis++) {
        const double margin = MARGIN * (fabs(space->low[axis]) + space->period[axis]);
        everywhere.low[axis] = space->low[axis] - margin;
        everywhere.high[axis] = space->low[axis] + space->period[axis] + margin;
    }

    struct draft draft = {.list = list, .count = count};
    fit_box(builder, &draft, &everywhere);
    const size_t planned = hslab_max(count, FEWEST_PLANNED);
    size_t most_cells = hslab_min(TOP_CELLS * planned, builder->most_cells / 2);

    /* The estimate can be too low. But one cell, with an entry for each sphere, always fits. */
    while (builder->index->grid_count == 0) {
        choose_sides(builder, &draft, most_cells,
                     hslab_min(TOP_COPIES * planned, builder->most_entries / 2));
        if (add_grid(builder, &draft, builder->most_entries, err))
            return HSLAB_FAILED;
        most_cells = cells_in(draft.sides) / 2;
    }
    return HSLAB_OK;
}

/* Give cell c of grid g a finer grid, if that halves the list of the average position in it. */
static enum hslab_status refine_cell(struct builder *builder, size_t g, size_t c,
                                     struct hslab_error *err)
{
    struct hslab_spheres *index = builder->index;
    const struct hslab_sphere_grid grid = index->grids[g];
    struct hslab_sphere_cell *cell = &index->cells[grid.first_cell + c];
    const size_t cells_left = builder->most_cells - builder->cell_count;
    const size_t entries_left = builder->most_entries - builder->entry_count;
    if (cell->count <= LONGEST_LIST || cells_left == 0 || entries_left < cell->count)
        return HSLAB_OK;

    struct hslab_bounds region;
    const size_t row = c / grid.sides[2];
    const size_t indices[] = {row / grid.sides[1], row % grid.sides[1], c % grid.sides[2]};
    for (size_t axis = 0; axis < 3; axis++) {
        const struct interval interval = cell_along(&grid, axis, indices[axis]);
        region.low[axis] = interval.low;
        region.high[axis] = interval.high;
    }
    struct draft draft = {.list = index->entries + cell->first, .count = cell->count};
    fit_box(builder, &draft, &region);
    choose_sides(builder, &draft, hslab_min(FINER_CELLS * draft.count, cells_left),
                 hslab_min(FINER_COPIES * draft.count, entries_left));

    double mean_list = estimate_entries(builder, &draft) / (double)cells_in(draft.sides);
    for (size_t axis = 0; axis < index->space.dimensions; axis++)
        mean_list *= fmin(extent(&draft.box, axis) / extent(&region, axis), 1);
    if (mean_list > (double)draft.count / 2)
        return HSLAB_OK;

    const size_t finer = index->grid_count;
    if (add_grid(builder, &draft, entries_left, err))
        return HSLAB_FAILED;
    if (index->grid_count > finer)
        *cell = (struct hslab_sphere_cell){.first = (uint32_t)finer, .count = HSLAB_FINER_GRID};
    return HSLAB_OK;
}

/* Make a sphere of each centre. List those that have a radius, and return how many they are. */
static size_t list_spheres(struct builder *builder, const struct hslab_centre *centres, size_t n,
                           uint32_t *list)
{
    const struct hslab_space *space = &builder->index->space;
    size_t count = 0;
    for (size_t i = 0; i < n; i++) {
        const struct hslab_centre *centre = &centres[i];
        if (isnan(centre->radius))
            continue;
        struct hslab_sphere *sphere = &builder->index->spheres[i];
        memcpy(sphere->x, centre->x, sizeof sphere->x);
        sphere->limit = hslab_square_within(centre->radius);

        double size = centre->radius;
        for (size_t axis = 0; axis < 3; axis++)
            size +=
                fabs(centre->x[axis]) + (isfinite(space->period[axis]) ? space->period[axis] : 0);
        builder->reaches[i] = centre->radius + MARGIN * size + LEAST_MARGIN;
        list[count++] = (uint32_t)i;
    }
    return count;
}

enum hslab_status hslab_spheres_index(struct hslab_pool *pool, struct hslab_spheres *index,
                                      const struct hslab_space *space,
                                      const struct hslab_centre *centres, size_t n, size_t memory,
                                      struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t planned = hslab_max(n, FEWEST_PLANNED);
    const size_t allowed = hslab_max(memory, n * HSLAB_SPHERE_BYTES) / 2 / sizeof *index->entries;
    const size_t most_entries =
        hslab_min(hslab_min(allowed, 4 * TOP_COPIES * planned), MOST_ENTRIES);
    struct builder builder = {
        .pool = pool,
        .index = index,
        .cell_count = 1,
        .most_cells = most_entries / 4,
        .most_entries = most_entries,
    };
    *index = (struct hslab_spheres){.space = *space};
    uint32_t *list;
    if (HSLAB_BULK(pool, index->spheres, n, err) || HSLAB_BULK(&local, builder.reaches, n, err) ||
        HSLAB_BULK(&local, list, n, err))
        return HSLAB_FAILED;
    const size_t count = list_spheres(&builder, centres, n, list);
    if (count == 0)
        return HSLAB_OK;

    if (HSLAB_BULK(pool, index->cells, builder.most_cells, err) ||
        HSLAB_BULK(pool, index->entries, most_entries + HSLAB_SPARE_ENTRIES, err))
        return HSLAB_FAILED;
    index->cells[0] = (struct hslab_sphere_cell){0};
    if (add_top_grid(&builder, list, count, err))
        return HSLAB_FAILED;

    for (size_t g = 0; g < index->grid_count; g++) {
        for (size_t c = 0; c < cells_in(index->grids[g].sides); c++) {
            if (refine_cell(&builder, g, c, err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}
