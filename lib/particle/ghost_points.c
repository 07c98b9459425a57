#include "particle/ghost_points.h"

#include "base/number.h"
#include "par/atlas.h"
#include "table/overlay.h"
#include "table/scan.h"
#include "table/sort/sort.h"

#define USUAL_POINTS 32768.0 /* in a block of the default grid */
#define MOST_BLOCKS ((size_t)1 << 24)

struct ghosting {
    struct hslab_pool *pool;
    const struct hslab_world *world;
    const struct hslab_ghost_point_params *params;
    struct hslab_positions positions;
    struct hslab_range mine;
    double *points;
    int64_t *homes; /* by own row: its block, or -1 */
    size_t count;   /* of blocks */
    struct hslab_bounds *boxes;

    /* By row of the result. */
    size_t rows, *sources;
    int64_t *blocks, *ghosts;
    double *places;
};

static enum hslab_status choose_grid(const struct ghosting *g, const struct hslab_bounds *all,
                                     size_t *counts, struct hslab_error *err)
{
    const size_t d = g->positions.dimensions;
    const double usual =
        fmax(rint(pow((double)g->positions.table->rows / USUAL_POINTS, 1 / (double)d)), 2);
    size_t given = d;
    if (g->params->grid && hslab_parse_shape("--grid", g->params->grid, 3, counts, &given, err))
        return HSLAB_FAILED;
    if (given != 1 && given != d)
        return hslab_fail(err, "%s: has %zu dimensions, but --grid has %zu",
                          g->positions.table->name, d, given);
    for (size_t a = 3; a--;) {
        const double fitting = fmax(floor((all->high[a] - all->low[a]) / g->params->radius), 1);
        counts[a] = a >= d            ? 1
                    : g->params->grid ? counts[given == 1 ? 0 : a]
                                      : (size_t)fmin(usual, fitting);
    }
    if (hslab_saturating_product(hslab_saturating_product(counts[0], counts[1]), counts[2]) >
        MOST_BLOCKS)
        return hslab_misuse(err, "--grid makes more than %zu blocks", MOST_BLOCKS);
    return HSLAB_OK;
}

static double face(const struct hslab_bounds *all, size_t axis, size_t index, size_t count)
{
    return index == count ? all->high[axis]
                          : all->low[axis] + (all->high[axis] - all->low[axis]) *
                                                 ((double)index / (double)count);
}

static enum hslab_status cut_grid(struct ghosting *g, const struct hslab_bounds *all,
                                  struct hslab_error *err)
{
    const size_t d = g->positions.dimensions;
    size_t counts[3] = {0};
    if (choose_grid(g, all, counts, err) ||
        HSLAB_NEW(g->pool, g->boxes, g->count = counts[0] * counts[1] * counts[2], err))
        return HSLAB_FAILED;
    for (size_t b = 0; b < g->count; b++)
        for (size_t a = 3, rest = b; a--; rest /= counts[a]) {
            g->boxes[b].low[a] = face(all, a, rest % counts[a], counts[a]);
            g->boxes[b].high[a] = face(all, a, rest % counts[a] + 1, counts[a]);
        }
    for (size_t i = 0; i < g->mine.end - g->mine.begin; i++) {
        const double *point = g->points + i * d;
        g->homes[i] = hslab_is_finite_point(point, d) ? 0 : -1;
        for (size_t a = 0; g->homes[i] >= 0 && a < d; a++) {
            size_t cell = (size_t)fmin((point[a] - all->low[a]) / (all->high[a] - all->low[a]) *
                                           (double)counts[a],
                                       (double)(counts[a] - 1));
            cell -= point[a] < face(all, a, cell, counts[a]);
            cell += cell + 1 < counts[a] && point[a] >= face(all, a, cell + 1, counts[a]);
            g->homes[i] = g->homes[i] * (int64_t)counts[a] + (int64_t)cell;
        }
    }
    return HSLAB_OK;
}

static enum hslab_status read_homes(struct ghosting *g, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_table *table = g->positions.table;
    struct hslab_rows rows = {.pool = &local};
    struct hslab_column column;
    if (hslab_table_find_number(table, "block", &column, err) ||
        hslab_table_read_doubles(table, &column, g->mine.begin, g->mine.end - g->mine.begin, &rows,
                                 err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < g->mine.end - g->mine.begin; i++) {
        const double block = ((const double *)rows.values)[i];
        if (!(block >= -1 && block < (double)MOST_BLOCKS && block == floor(block)))
            return hslab_fail(err, "%s: row %zu has the block %g", table->name, g->mine.begin + i,
                              block);
        g->homes[i] = (int64_t)block;
        g->count = hslab_max(g->count, (size_t)(block + 1));
    }
    return HSLAB_OK;
}

/* A block's box is the one around its points. Collective. */
static enum hslab_status bound_pieces(struct ghosting *g, struct hslab_error *err)
{
    const size_t d = g->positions.dimensions;
    if (hslab_agree(g->world, read_homes(g, err), err))
        return HSLAB_FAILED;
    hslab_all_reduce(g->world, &g->count, 1, HSLAB_MAX);
    if (hslab_agree(g->world, HSLAB_NEW(g->pool, g->boxes, g->count, err), err))
        return HSLAB_FAILED;
    for (size_t k = 0; k < g->count * d; k++)
        g->boxes[k / d].low[k % d] = g->boxes[k / d].high[k % d] = INFINITY;
    for (size_t i = 0; i < g->mine.end - g->mine.begin; i++)
        for (size_t a = 0; g->homes[i] >= 0 && a < d && hslab_is_finite_point(g->points + i * d, d);
             a++) {
            struct hslab_bounds *box = &g->boxes[g->homes[i]];
            box->low[a] = fmin(box->low[a], g->points[i * d + a]);
            box->high[a] = fmin(box->high[a], -g->points[i * d + a]);
        }
    hslab_all_least(g->world, g->boxes, 6 * g->count);
    for (size_t k = 0; k < g->count * d; k++)
        g->boxes[k / d].high[k % d] *= -1;
    return HSLAB_OK;
}

static enum hslab_status add_row(struct ghosting *g, size_t own, int64_t block, bool ghost,
                                 const double *place, struct hslab_error *err)
{
    const size_t n = g->rows++, d = g->positions.dimensions;
    if (HSLAB_GROW(g->pool, g->sources, n, err) || HSLAB_GROW(g->pool, g->blocks, n, err) ||
        HSLAB_GROW(g->pool, g->ghosts, n, err) ||
        HSLAB_CHECK_POINTER(g->places = hslab_grow(g->pool, g->places, n, d * sizeof *place, err)))
        return HSLAB_FAILED;
    g->sources[n] = g->mine.begin + own;
    g->blocks[n] = block;
    g->ghosts[n] = ghost;
    memcpy(g->places + n * d, place, d * sizeof *place);
    return HSLAB_OK;
}

static enum hslab_status copy_point(struct ghosting *g, const struct hslab_atlas *atlas, size_t own,
                                    struct hslab_error *err)
{
    const size_t d = g->positions.dimensions;
    struct hslab_bounds at = {0};
    struct hslab_atlas_search search;
    struct hslab_neighbour found;
    memcpy(at.low, g->points + own * d, d * sizeof(double));
    memcpy(at.high, at.low, sizeof at.high);
    if (add_row(g, own, g->homes[own], false, at.low, err))
        return HSLAB_FAILED;
    for (hslab_atlas_search(&search, atlas, &at, g->params->radius);
         hslab_is_finite_point(at.low, 3) && hslab_atlas_next(&search, &found);) {
        const struct hslab_bounds *box = &atlas->boxes[found.block];
        double image[3], square = 0;
        for (size_t a = 0; a < 3; a++) {
            image[a] = at.low[a] - found.image[a] * atlas->period[a];
            square += pow(fmax(fmax(box->low[a] - image[a], image[a] - box->high[a]), 0), 2);
        }
        const bool itself = (int64_t)found.block == g->homes[own] && !found.image[0] &&
                            !found.image[1] && !found.image[2];
        if (!itself && sqrt(square) <= g->params->radius &&
            add_row(g, own, (int64_t)found.block, true, image, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Collective. */
static enum hslab_status copy_points(struct ghosting *g, const double *period,
                                     struct hslab_error *err)
{
    struct hslab_blocks blocks;
    struct hslab_atlas *atlas;
    if (hslab_blocks_share(g->pool, &blocks, g->world, g->count, err) ||
        hslab_atlas_create(g->pool, &atlas, &blocks, g->boxes + blocks.local.begin, period, err))
        return HSLAB_FAILED;
    enum hslab_status status = HSLAB_OK;
    for (size_t own = 0; !status && own < g->mine.end - g->mine.begin; own++)
        status = copy_point(g, atlas, own, err);
    return hslab_agree(g->world, status, err);
}

static enum hslab_status load(struct ghosting *g, struct hslab_table *table, double *period,
                              struct hslab_error *err)
{
    const double radius = g->params->radius;
    g->mine = hslab_table_share(g->world, table);
    if (!(radius >= 0 && isfinite(radius)))
        return hslab_misuse(err, "--radius needs a length, not %g", radius);
    if (hslab_positions_find(&g->positions, table, g->params->position, 0, err))
        return HSLAB_FAILED;
    for (size_t a = 0; a < g->positions.dimensions; a++)
        if ((period[a] = table->period[a]) > 0 && radius > period[a])
            return hslab_fail(err, "%s: --radius %g is more than its box, %g", table->name, radius,
                              period[a]);
    return hslab_positions_load(g->pool, &g->points, &g->positions, g->mine, true, err) ||
           HSLAB_BULK(g->pool, g->homes, g->mine.end - g->mine.begin, err);
}

/* Such a column is replaced by the same for the copies too. */
static bool drop_block_column(struct hslab_table *table)
{
    const size_t c = HSLAB_INDEX_OF("block", table->chosen, table->chosen_count);
    if (c == table->chosen_count)
        return false;
    memmove(table->chosen + c, table->chosen + c + 1,
            (--table->chosen_count - c) * sizeof *table->chosen);
    return true;
}

enum hslab_status hslab_ghost_points(struct hslab_output *out, struct hslab_table *table,
                                     const struct hslab_ghost_point_params *params, size_t memory,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = out->world;
    struct ghosting g = {&local, world, params};
    struct hslab_overlay result;
    struct hslab_ordering ordering;
    struct hslab_bounds all;
    double period[3] = {0};
    if (hslab_table_apply_filter(world, table, err) ||
        hslab_agree(world, load(&g, table, period, err), err))
        return HSLAB_FAILED;
    if ((!params->grid && drop_block_column(table)
             ? bound_pieces(&g, err)
             : hslab_positions_bounds(world, &g.positions, true, &all, err) ||
                   hslab_agree(world, cut_grid(&g, &all, err), err)) ||
        copy_points(&g, period, err) ||
        hslab_agree(world, hslab_overlay_start(&result, world, table, NULL, err), err))
        return HSLAB_FAILED;
    hslab_overlay_repeat(&result, world, g.sources, g.rows);
    result.table.has_ghosts = true;
    result.table.ghost_rows = result.table.rows - table->rows;
    return hslab_agree(
               world,
               (period[0] + period[1] + period[2] > 0 &&
                hslab_overlay_move(&result, &g.positions, g.places, err)) ||
                   hslab_overlay_add(&result, hslab_column("block", HSLAB_I64, 1), g.blocks, err) ||
                   hslab_overlay_add(&result, hslab_column("ghost", HSLAB_I64, 1), g.ghosts, err) ||
                   hslab_ordering_start(&ordering, &result.table, "ghost,block", false, err),
               err) ||
           hslab_write_sorted(out, &ordering, memory, err);
}
