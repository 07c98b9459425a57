/*
 * Points are sorted by cell, and cells, not points, are united: the method of Creasey's hfof. In
 * that order, the cells near one lie in 13 runs, each of which only ever moves forward. Most runs
 * are empty, which a bitmap of the keys shows at once.
 */
#include "particle/groups/friends.h"

#include <math.h>

#include "base/inline.h"
#include "base/number.h"
#include "kernel/radix.h"
#include "par/forest.h"

#define REACH 2
#define RUNS 13
#define LEAP 8 /* cells that a run moves on at a time, before it counts without branches */
#define FEW_PAIRS 128
#define MOST_BITS ((size_t)1 << 27)

typedef __uint128_t wide_key;

struct cells {
    struct hslab_point *points; /* cell by cell */
    size_t count;
    void *keys;      /* of 8 bytes if they all fit, else 16; LEAP more are above all */
    uint32_t *order; /* the points' places in the input, cell by cell */
    uint32_t *starts, *parents;
    unsigned char
        *taken; /* a bit for each key, modulo a power of two, with the first few repeated */
    size_t mask;
    double square; /* the largest squared distance of friends */
};

static bool any_pair(const struct hslab_point *a, size_t m, const struct hslab_point *b, size_t n,
                     double square)
{
    for (const struct hslab_point *p = a; p < a + m; p++)
        for (const struct hslab_point *q = b; q < b + n; q++) {
            const double x = p->x[0] - q->x[0], y = p->x[1] - q->x[1], z = p->x[2] - q->x[2];
            if (x * x + y * y + z * z <= square)
                return true;
        }
    return false;
}

static struct hslab_bounds bound(const struct hslab_point *points, size_t n)
{
    struct hslab_bounds box = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    for (size_t i = 0; i < n; i++)
        for (size_t a = 0; a < 3; a++) {
            box.low[a] = points[i].x[a] < box.low[a] ? points[i].x[a] : box.low[a];
            box.high[a] = points[i].x[a] > box.high[a] ? points[i].x[a] : box.high[a];
        }
    return box;
}

/* Put the points below a plane first, and count them. */
static size_t split(struct hslab_point *points, size_t n, size_t axis, double plane)
{
    size_t below = 0;
    for (size_t i = 0; i < n; i++)
        if (points[i].x[axis] < plane) {
            const struct hslab_point kept = points[below];
            points[below++] = points[i];
            points[i] = kept;
        }
    return below;
}

/*
 * Crowded sets are halved until their boxes decide, so that two of them cost no product of sizes.
 */
static bool touch(struct hslab_point *a, size_t m, struct hslab_point *b, size_t n, double square)
{
    if (m * n <= FEW_PAIRS)
        return any_pair(a, m, b, n, square);
    if (any_pair(a, hslab_min(m, 4), b, hslab_min(n, 4), square))
        return true;
    const struct hslab_bounds boxes[] = {bound(a, m), bound(b, n)};
    double gap = 0, widest = 0;
    size_t side = 0, axis = 0;
    for (size_t k = 0; k < 3; k++) {
        const double apart =
            fmax(fmax(boxes[0].low[k] - boxes[1].high[k], boxes[1].low[k] - boxes[0].high[k]), 0);
        gap += apart * apart;
        for (size_t s = 0; s < 2; s++)
            if (boxes[s].high[k] - boxes[s].low[k] > widest) {
                widest = boxes[s].high[k] - boxes[s].low[k];
                side = s;
                axis = k;
            }
    }
    if (gap > square || widest == 0)
        return gap <= square;
    const double low = boxes[side].low[axis],
                 plane = fmax(low + widest / 2, nextafter(low, INFINITY));
    if (side)
        return touch(b, n, a, m, square);
    const size_t below = split(a, m, axis, plane);
    if (boxes[1].low[axis] / 2 + boxes[1].high[axis] / 2 < plane)
        return touch(a, below, b, n, square) || touch(a + below, m - below, b, n, square);
    return touch(a + below, m - below, b, n, square) || touch(a, below, b, n, square);
}

static void try_pair(const struct cells *c, uint32_t i, uint32_t j)
{
    const size_t m = c->starts[i + 1] - c->starts[i], n = c->starts[j + 1] - c->starts[j];
    if (hslab_find_root(c->parents, i) != hslab_find_root(c->parents, j) &&
        touch(c->points + c->starts[i], m, c->points + c->starts[j], n, c->square))
        hslab_unite(c->parents, i, j);
}

INLINE wide_key key_at(const struct cells *c, size_t i, bool wide)
{
    return wide ? ((const wide_key *)c->keys)[i] : ((const uint64_t *)c->keys)[i];
}

static enum hslab_status mark_cells(struct hslab_pool *pool, struct cells *c, bool wide,
                                    struct hslab_error *err)
{
    const wide_key span = c->count ? key_at(c, c->count - 1, wide) - key_at(c, 0, wide) : 0;
    size_t bits = 64;
    while (bits < span && bits < MOST_BITS && bits < 1024 * c->count)
        bits *= 2;
    if (HSLAB_BULK(pool, c->taken, bits / 8 + 1, err))
        return HSLAB_FAILED;
    memset(c->taken, 0, bits / 8);
    c->mask = bits - 1;
    for (size_t i = 0; i < c->count; i++)
        c->taken[((size_t)key_at(c, i, wide) & c->mask) / 8] |=
            (unsigned char)(1 << key_at(c, i, wide) % 8);
    c->taken[bits / 8] = c->taken[0];
    return HSLAB_OK;
}

INLINE void link_cells(const struct cells *c, const wide_key *strides, bool wide)
{
    /* The runs after a cell: along its own row, then two rows of its plane, then ten more. */
    wide_key offsets[RUNS] = {1};
    uint32_t cursors[RUNS] = {0};
    for (size_t run = 1; run < RUNS; run++)
        offsets[run] = (run + REACH) / 5 * strides[0] + (run + REACH) % 5 * strides[1] -
                       REACH * strides[1] - REACH;
    for (uint32_t i = 0; i < c->count; i++) {
        const wide_key key = key_at(c, i, wide);
        unsigned runs = 0;
#pragma GCC unroll 13
        for (unsigned run = 0; run < RUNS; run++) {
            const size_t bit = ((size_t)key + (size_t)offsets[run]) & c->mask;
            uint16_t near;
            memcpy(&near, c->taken + bit / 8, sizeof near);
            runs |= (unsigned)((near >> bit % 8 & (run ? 31 : 3)) != 0) << run;
        }
        for (; runs; runs &= runs - 1) {
            const int run = __builtin_ctz(runs);
            const wide_key start = wide ? key + offsets[run] : (uint64_t)(key + offsets[run]);
            uint32_t j = cursors[run];
            while (key_at(c, j + LEAP - 1, wide) < start)
                j += LEAP;
            const size_t from = j;
#pragma GCC unroll 8
            for (size_t k = 0; k < LEAP - 1; k++)
                j += key_at(c, from + k, wide) < start;
            for (cursors[run] = j; key_at(c, j, wide) < start + (run ? 2 * REACH + 1 : REACH); j++)
                if (c->parents[i] != c->parents[j])
                    try_pair(c, i, j);
        }
    }
}

/* Sort the points by cell, and list the cells. */
static enum hslab_status sort_cells(struct hslab_pool *pool, struct cells *c,
                                    const struct hslab_cell_grid *grid,
                                    const struct hslab_point *points, size_t n,
                                    const wide_key *strides, bool wide, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_radix *radix;
    uint64_t *words;
    if (hslab_radix_create(&local, &radix, n, err) || HSLAB_BULK(&local, words, n << wide, err) ||
        HSLAB_BULK(pool, c->order, n, err) || HSLAB_BULK(pool, c->points, n, err) ||
        HSLAB_BULK(pool, c->starts, n + 1, err) ||
        HSLAB_CHECK_POINTER(c->keys =
                                hslab_alloc_bulk(pool, n + LEAP, sizeof(uint64_t) << wide, err)))
        return HSLAB_FAILED;
    for (size_t i = 0; i < n; i++) {
        const double *x = points[i].x;
        const wide_key key = hslab_cell_of(grid, x, 0) * strides[0] +
                             hslab_cell_of(grid, x, 1) * strides[1] + hslab_cell_of(grid, x, 2);
        words[i] = (uint64_t)(key >> 64);
        words[wide ? n + i : i] = (uint64_t)key;
    }
    hslab_radix_order(radix, c->order, words, 1U + wide, n);
    const uint32_t *order = c->order;
    for (size_t i = 0; i < n; i++) {
        const wide_key key =
            wide ? (wide_key)words[order[i]] << 64 | words[n + order[i]] : words[order[i]];
        __builtin_prefetch(&points[order[hslab_min(i + 32, n - 1)]]);
        c->points[i] = points[order[i]];
        c->starts[c->count] = (uint32_t)i;
        if (wide)
            ((wide_key *)c->keys)[c->count] = key;
        else
            ((uint64_t *)c->keys)[c->count] = (uint64_t)key;
        c->count += !c->count || key != key_at(c, c->count - 1, wide);
    }
    c->starts[c->count] = (uint32_t)n;
    memset((char *)c->keys + (c->count * sizeof(uint64_t) << wide), 0xff,
           LEAP * sizeof(uint64_t) << wide);
    return HSLAB_OK;
}

enum hslab_status hslab_find_friends(const struct hslab_cell_grid *grid,
                                     const struct hslab_point *points, size_t n, uint64_t *lowest,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    /* Spare cells between rows and planes keep a run from reaching into the next. */
    const wide_key row = grid->cells[2] + REACH, strides[] = {(grid->cells[1] + REACH) * row, row};
    const bool wide = (grid->cells[0] + REACH + 1) * strides[0] >> 62;
    struct cells c = {.square = hslab_square_within(grid->link)};
    uint64_t *least;
    if (sort_cells(&local, &c, grid, points, n, strides, wide, err) ||
        HSLAB_BULK(&local, c.parents, c.count, err) || HSLAB_BULK(&local, least, c.count, err) ||
        mark_cells(&local, &c, wide, err))
        return HSLAB_FAILED;
    for (uint32_t i = 0; i < c.count; i++)
        c.parents[i] = i;
    if (wide)
        link_cells(&c, strides, true);
    else
        link_cells(&c, strides, false);
    memset(least, 0xff, c.count * sizeof *least);
    for (size_t i = 0; i < c.count; i++) {
        const uint32_t root = c.parents[i] = c.parents[c.parents[i]];
        for (size_t k = c.starts[i]; k < c.starts[i + 1]; k++)
            least[root] = hslab_min(least[root], c.points[k].row);
    }
    for (size_t i = 0; i < c.count; i++)
        for (size_t k = c.starts[i]; k < c.starts[i + 1]; k++)
            lowest[c.order[k]] = least[c.parents[i]];
    return HSLAB_OK;
}
