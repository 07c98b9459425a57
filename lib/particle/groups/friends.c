/*
 * This is the method of Creasey's hfof. The points in a cell are all friends, so it is cells, not
 * points, that are united. Only occupied cells are stored, sorted by key: a cell's number in the
 * whole grid, with the last axis fastest.
 *
 * A cell's friends lie in the 5 x 5 x 5 cells around it, and only those with higher keys need be
 * looked at. They make 13 runs of consecutive keys. As the search goes from cell to cell, each run
 * only moves forward, so a cursor for each finds it in the sorted list. Most runs are empty, which
 * a bitmap of the keys shows at once.
 *
 * Keys are 64 bits if they all fit, and otherwise 128: "wide". The inner loops are inlined once for
 * each case, so that the test of wide costs nothing.
 */
#include "particle/groups/friends.h"

#include <math.h>

#include "base/inline.h"
#include "base/number.h"
#include "kernel/radix.h"
#include "par/forest.h"

/* Cells are this much smaller than they could be, which allows for rounding. */
#define CELL_SHRINKAGE 0.999

#define REACH 2 /* along any axis, the cells of two friends are at most this far apart */
#define SPAN (2 * REACH + 1) /* cells across a neighbourhood */
#define RUNS 13
#define LEAP 8                         /* cells that a cursor skips at a time */
#define MOST_BITS ((size_t)1 << 27)    /* in the bitmap */
#define MOST_BITS_PER_CELL 1024        /* likewise, for each occupied cell */
#define NARROW_KEY_BITS 62             /* keys of 64 bits need room above them for the runs */
#define PREFETCH_DISTANCE ((size_t)32) /* in points */

typedef __uint128_t wide_key;

/* A grid of cells so small that all the points in a cell are friends. */
struct cell_grid {
    double low[3];     /* the lower corner of the first cell */
    double scale;      /* cells in a unit of length */
    uint64_t cells[3]; /* how many there are along each axis */
};

/* What one cell along the first two axes adds to a key. One along the last axis adds 1. */
struct strides {
    wide_key plane;
    wide_key row;
};

/* The occupied cells, in order of key. */
struct cells {
    size_t count;
    void *keys;        /* followed by LEAP keys that are higher than any, to stop the cursors */
    uint32_t *starts;  /* the first of each cell's points, and then the number of points */
    uint32_t *parents; /* the union-find forest of cells */

    struct hslab_point *points; /* cell by cell */
    uint32_t *order;            /* the input's points, cell by cell, as their places in the input */

    /*
     * Bit (key & bit_mask) is set for each occupied cell. The first byte is repeated after the
     * last, so that two bytes can be read from anywhere.
     */
    unsigned char *bitmap;
    size_t bit_mask;

    double link_squared;
};

/* The index, along one axis, of the cell that holds the point x. */
INLINE uint64_t cell_of(const struct cell_grid *grid, const double *x, size_t axis)
{
    return (uint64_t)(int64_t)((x[axis] - grid->low[axis]) * grid->scale);
}

/* Cover one or more points with cells whose diagonal is just under the linking length. */
static struct cell_grid make_grid(const struct hslab_point *points, size_t n, size_t dimensions,
                                  double link)
{
    struct cell_grid grid = {.scale = sqrt((double)dimensions) / (CELL_SHRINKAGE * link)};
    double high[3];
    memcpy(grid.low, points[0].x, sizeof grid.low);
    memcpy(high, points[0].x, sizeof high);
    for (size_t i = 1; i < n; i++) {
#pragma GCC unroll 3
        for (size_t axis = 0; axis < 3; axis++) {
            const double x = points[i].x[axis];
            grid.low[axis] = x < grid.low[axis] ? x : grid.low[axis];
            high[axis] = x > high[axis] ? x : high[axis];
        }
    }
    for (size_t axis = 0; axis < 3; axis++)
        grid.cells[axis] = cell_of(&grid, high, axis) + 1;
    return grid;
}

INLINE wide_key key_at(const struct cells *cells, size_t i, bool wide)
{
    if (wide)
        return ((const wide_key *)cells->keys)[i];
    return ((const uint64_t *)cells->keys)[i];
}

INLINE void set_key(struct cells *cells, size_t i, wide_key key, bool wide)
{
    if (wide)
        ((wide_key *)cells->keys)[i] = key;
    else
        ((uint64_t *)cells->keys)[i] = (uint64_t)key;
}

/* Make the keys of n points as hslab_radix_order() takes them: n high words if wide, then n low. */
static void make_keys(uint64_t *words, const struct cell_grid *grid, struct strides strides,
                      const struct hslab_point *points, size_t n, bool wide)
{
    uint64_t *low_words = wide ? words + n : words;
    for (size_t i = 0; i < n; i++) {
        const double *x = points[i].x;
        const wide_key key = cell_of(grid, x, 0) * strides.plane +
                             cell_of(grid, x, 1) * strides.row + cell_of(grid, x, 2);
        if (wide)
            words[i] = (uint64_t)(key >> 64);
        low_words[i] = (uint64_t)key;
    }
}

/* Copy the points in sorted order, and list the cells that they occupy. */
static void list_cells(struct cells *cells, const struct hslab_point *points, const uint64_t *words,
                       size_t n, bool wide)
{
    const uint32_t *order = cells->order;
    size_t count = 0;
    for (size_t i = 0; i < n; i++) {
        wide_key key = words[order[i]];
        if (wide)
            key = key << 64 | words[n + order[i]];
        __builtin_prefetch(&points[order[hslab_min(i + PREFETCH_DISTANCE, n - 1)]]);
        cells->points[i] = points[order[i]];

        /* A branch here would be unpredictable, so a cell is always written, but not always kept.
         */
        cells->starts[count] = (uint32_t)i;
        set_key(cells, count, key, wide);
        const bool is_new = count == 0 || key != key_at(cells, count - 1, wide);
        count += is_new;
    }

    cells->count = count;
    cells->starts[count] = (uint32_t)n;
    for (size_t i = count; i < count + LEAP; i++)
        set_key(cells, i, ~(wide_key)0, wide);
}

static enum hslab_status sort_into_cells(struct hslab_pool *pool, struct cells *cells,
                                         const struct cell_grid *grid, struct strides strides,
                                         const struct hslab_point *points, size_t n, bool wide,
                                         struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t word_count = wide ? 2 : 1;
    struct hslab_radix *radix;
    uint64_t *words;
    if (hslab_radix_create(&local, &radix, n, err) ||
        HSLAB_BULK(&local, words, n * word_count, err))
        return HSLAB_FAILED;
    if (HSLAB_BULK(pool, cells->order, n, err) || HSLAB_BULK(pool, cells->points, n, err) ||
        HSLAB_BULK(pool, cells->starts, n + 1, err))
        return HSLAB_FAILED;
    cells->keys = hslab_alloc_bulk(pool, n + LEAP, word_count * sizeof(uint64_t), err);
    if (!cells->keys)
        return HSLAB_FAILED;

    make_keys(words, grid, strides, points, n, wide);
    hslab_radix_order(radix, cells->order, words, word_count, n);
    list_cells(cells, points, words, n, wide);
    return HSLAB_OK;
}

/* If the bitmap is too small for a bit of its own for each key, some empty runs get searched. */
static enum hslab_status make_bitmap(struct hslab_pool *pool, struct cells *cells, bool wide,
                                     struct hslab_error *err)
{
    wide_key key_range = 0;
    if (cells->count > 0)
        key_range = key_at(cells, cells->count - 1, wide) - key_at(cells, 0, wide);
    const size_t most_bits = hslab_min(MOST_BITS, MOST_BITS_PER_CELL * cells->count);
    size_t bits = 64;
    while (bits < key_range && bits < most_bits)
        bits *= 2;

    const size_t bytes = bits / 8;
    unsigned char *bitmap;
    if (HSLAB_BULK(pool, bitmap, bytes + 1, err))
        return HSLAB_FAILED;
    memset(bitmap, 0, bytes);
    for (size_t i = 0; i < cells->count; i++) {
        const size_t bit = (size_t)key_at(cells, i, wide) & (bits - 1);
        bitmap[bit / 8] |= (unsigned char)(1 << bit % 8);
    }
    bitmap[bytes] = bitmap[0];
    cells->bitmap = bitmap;
    cells->bit_mask = bits - 1;
    return HSLAB_OK;
}

/*
 * Find how far beyond a cell's key each run starts. Run 0 is the rest of the cell's own row. Runs 1
 * and 2 are in the next rows of its plane, and there are five runs in each of the next two planes.
 */
static void find_run_offsets(wide_key offsets[RUNS], struct strides strides)
{
    offsets[0] = 1;
    for (size_t run = 1; run < RUNS; run++) {
        const size_t plane = (run + REACH) / SPAN;
        const size_t row = (run + REACH) % SPAN; /* the cell's own is REACH */
        offsets[run] = plane * strides.plane + row * strides.row - REACH * strides.row - REACH;
    }
}

INLINE unsigned run_length(unsigned run)
{
    return run == 0 ? REACH : SPAN;
}

/* A bit for each of a cell's runs that may have an occupied cell. It is hot, so has no branches. */
INLINE unsigned occupied_runs(const struct cells *cells, wide_key key, const wide_key *offsets)
{
    unsigned runs = 0;
#pragma GCC unroll 13
    for (unsigned run = 0; run < RUNS; run++) {
        const size_t first_bit = ((size_t)key + (size_t)offsets[run]) & cells->bit_mask;
        uint16_t bits;
        memcpy(&bits, cells->bitmap + first_bit / 8, sizeof bits);
        const unsigned run_mask = (1U << run_length(run)) - 1;
        const bool occupied = ((bits >> first_bit % 8) & run_mask) != 0;
        runs |= (unsigned)occupied << run;
    }
    return runs;
}

/* Move a cursor on to the first cell whose key is at least start. */
INLINE uint32_t advance_cursor(const struct cells *cells, uint32_t cursor, wide_key start,
                               bool wide)
{
    while (key_at(cells, cursor + LEAP - 1, wide) < start)
        cursor += LEAP;

    /* The last few steps are counted, because branches for them would be unpredictable. */
    const size_t from = cursor;
#pragma GCC unroll 8
    for (size_t k = 0; k < LEAP - 1; k++)
        cursor += key_at(cells, from + k, wide) < start;
    return cursor;
}

static void unite_if_friends(const struct cells *cells, uint32_t i, uint32_t j)
{
    if (hslab_find_root(cells->parents, i) == hslab_find_root(cells->parents, j))
        return;
    const uint32_t *starts = cells->starts;
    if (hslab_sets_touch(cells->points + starts[i], starts[i + 1] - starts[i],
                         cells->points + starts[j], starts[j + 1] - starts[j], cells->link_squared))
        hslab_unite(cells->parents, i, j);
}

/* Unite every two cells that hold a pair of friends. */
INLINE void link_cells(const struct cells *cells, struct strides strides, bool wide)
{
    wide_key offsets[RUNS];
    uint32_t cursors[RUNS] = {0};
    find_run_offsets(offsets, strides);

    for (uint32_t i = 0; i < cells->count; i++) {
        const wide_key key = key_at(cells, i, wide);
        unsigned runs = occupied_runs(cells, key, offsets);
        while (runs != 0) {
            const unsigned run = (unsigned)__builtin_ctz(runs);
            runs &= runs - 1; /* clear that lowest bit */

            const wide_key start = wide ? key + offsets[run] : (uint64_t)(key + offsets[run]);
            const wide_key end = start + run_length(run);
            cursors[run] = advance_cursor(cells, cursors[run], start, wide);
            for (uint32_t j = cursors[run]; key_at(cells, j, wide) < end; j++) {
                if (cells->parents[i] != cells->parents[j])
                    unite_if_friends(cells, i, j);
            }
        }
    }
}

/* Give each point of the input the lowest row of any cell that its own is united with. */
static enum hslab_status find_lowest_rows(struct hslab_pool *pool, const struct cells *cells,
                                          uint64_t *lowest, struct hslab_error *err)
{
    uint64_t *lowest_of_root;
    if (HSLAB_BULK(pool, lowest_of_root, cells->count, err))
        return HSLAB_FAILED;
    memset(lowest_of_root, 0xff, cells->count * sizeof *lowest_of_root);

    /* No parent is above its cell, so in this order a cell's parent already points at the root. */
    for (size_t i = 0; i < cells->count; i++) {
        const uint32_t root = cells->parents[cells->parents[i]];
        cells->parents[i] = root;
        for (size_t k = cells->starts[i]; k < cells->starts[i + 1]; k++)
            lowest_of_root[root] = hslab_min(lowest_of_root[root], cells->points[k].row);
    }

    for (size_t i = 0; i < cells->count; i++) {
        for (size_t k = cells->starts[i]; k < cells->starts[i + 1]; k++)
            lowest[cells->order[k]] = lowest_of_root[cells->parents[i]];
    }
    return HSLAB_OK;
}

enum hslab_status hslab_find_friends(const struct hslab_point *points, size_t n, size_t dimensions,
                                     double link, uint64_t *lowest, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    if (n == 0)
        return HSLAB_OK;
    const struct cell_grid grid = make_grid(points, n, dimensions, link);

    /* Unused keys after each row and each plane keep a run from reaching into the next. */
    struct strides strides;
    strides.row = grid.cells[2] + REACH;
    strides.plane = (grid.cells[1] + REACH) * strides.row;
    const wide_key key_limit = (grid.cells[0] + REACH + 1) * strides.plane;
    const bool wide = key_limit >= (wide_key)1 << NARROW_KEY_BITS;

    struct cells cells = {.link_squared = hslab_square_within(link)};
    if (sort_into_cells(&local, &cells, &grid, strides, points, n, wide, err) ||
        make_bitmap(&local, &cells, wide, err) ||
        HSLAB_BULK(&local, cells.parents, cells.count, err))
        return HSLAB_FAILED;

    for (uint32_t i = 0; i < cells.count; i++)
        cells.parents[i] = i;
    if (wide)
        link_cells(&cells, strides, true);
    else
        link_cells(&cells, strides, false);
    return find_lowest_rows(&local, &cells, lowest, err);
}
