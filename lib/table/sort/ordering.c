#include "table/sort/ordering.h"

#include "kernel/curve.h"
#include "kernel/radix.h"
#include "par/collective.h"
#include "table/region.h"

#define STEP ((size_t)2048) /* rows whose positions are on the stack */

enum hslab_status hslab_ordering_start(struct hslab_ordering *ordering, struct hslab_table *table,
                                       const char *list, bool directed, struct hslab_error *err)
{
    *ordering = (struct hslab_ordering){table, .curve = HSLAB_NO_CURVE, .rows.pool = table->pool};
    if (list && hslab_table_key(table, list, directed, &ordering->key, err))
        return HSLAB_FAILED;
    ordering->words = ordering->key.words;
    return HSLAB_OK;
}

/* Collective. */
static enum hslab_status add_grid(struct hslab_ordering *o, const struct hslab_world *world,
                                  const char *position, struct hslab_bounds *bounds,
                                  struct hslab_error *err)
{
    if (hslab_agree(world, hslab_positions_find(&o->positions, o->table, position, 0, err), err) ||
        hslab_positions_bounds(world, &o->positions, o->curve != HSLAB_VOXELS, bounds, err))
        return HSLAB_FAILED;
    memcpy(o->origin, bounds->low, sizeof o->origin);
    o->words += o->curve == HSLAB_VOXELS ? o->positions.dimensions : 1;
    return HSLAB_OK;
}

enum hslab_status hslab_ordering_add_curve(struct hslab_ordering *ordering,
                                           const struct hslab_world *world,
                                           enum hslab_curve_kind curve, const char *position,
                                           struct hslab_error *err)
{
    struct hslab_bounds bounds;
    ordering->curve = curve;
    if (add_grid(ordering, world, position, &bounds, err))
        return HSLAB_FAILED;
    for (size_t a = 0; a < 3; a++)
        ordering->width = fmax(ordering->width, bounds.high[a] / 2 - bounds.low[a] / 2);
    ordering->width = ldexp(ordering->width, 1 - hslab_curve_bits(ordering->positions.dimensions));
    return HSLAB_OK;
}

enum hslab_status hslab_ordering_add_voxels(struct hslab_ordering *ordering,
                                            const struct hslab_world *world, double size,
                                            const char *origin, const char *position,
                                            struct hslab_error *err)
{
    struct hslab_bounds bounds;
    ordering->curve = HSLAB_VOXELS;
    ordering->width = size;
    if (!(size > 0 && isfinite(size)))
        return hslab_misuse(err, "--voxel needs a size above 0, not %g", size);
    return add_grid(ordering, world, position, &bounds, err) ||
           hslab_agree(world,
                       origin &&
                           hslab_parse_coordinates("--origin", origin, ordering->origin,
                                                   ordering->positions.dimensions, false, err),
                       err);
}

static uint64_t place_on_curve(const struct hslab_ordering *o, const double *point)
{
    const size_t d = o->positions.dimensions;
    const double last = (double)(((uint64_t)1 << hslab_curve_bits(d)) - 1);
    uint64_t cell[3] = {0};
    if (!hslab_is_finite_point(point, d))
        return UINT64_MAX;
    for (size_t a = 0; a < d; a++) {
        const double index =
            (hslab_wrapped(point[a], o->table->period[a]) - o->origin[a]) / o->width;
        cell[a] = (uint64_t)(index < last ? index : last);
    }
    return o->curve == HSLAB_HILBERT ? hslab_hilbert(cell, d) : hslab_morton(cell, d);
}

static enum hslab_status make_cells(struct hslab_ordering *o, size_t first, size_t n,
                                    uint64_t *words, size_t stride, struct hslab_error *err)
{
    const size_t d = o->positions.dimensions;
    double points[3 * STEP];
    HSLAB_ASSUME(d <= 3);
    if (hslab_positions_read(&o->positions, first, n, points, err))
        return HSLAB_FAILED;
    for (double *p = points; p < points + n * d; p += d) {
        const bool finite = hslab_is_finite_point(p, d);
        if (o->curve != HSLAB_VOXELS)
            *words++ = place_on_curve(o, p);
        for (size_t a = 0; o->curve == HSLAB_VOXELS && a < d; a++)
            p[a] = finite ? floor((p[a] - o->origin[a]) / o->width) : NAN;
    }
    for (size_t a = 0; o->curve == HSLAB_VOXELS && a < d; a++)
        hslab_make_keys(words + a * stride, 0, points + a, d * sizeof *points, n, HSLAB_F64);
    return HSLAB_OK;
}

/* NaN stays last. */
static void reverse(uint64_t *words, size_t n, bool real)
{
    for (size_t i = 0; i < n; i++)
        words[i] = real && words[i] == UINT64_MAX ? words[i] : ~words[i];
}

enum hslab_status hslab_ordering_make(struct hslab_ordering *ordering, size_t first, size_t n,
                                      uint64_t *words, struct hslab_error *err)
{
    const struct hslab_key *key = &ordering->key;
    for (size_t k = 0; k < key->count; words += n * hslab_key_words(key->columns[k++].type)) {
        const struct hslab_type type = key->columns[k].type;
        for (size_t done = 0; done < n; done += HSLAB_BATCH) {
            const size_t count = hslab_min(n - done, HSLAB_BATCH);
            if (hslab_table_read(ordering->table, &key->columns[k], first + done, count,
                                 &ordering->rows, err))
                return HSLAB_FAILED;
            for (size_t w = 0; w < hslab_key_words(type); w++) {
                hslab_make_keys(words + w * n + done, w, ordering->rows.values, type.size, count,
                                type);
                reverse(words + w * n + done, key->descending[k] ? count : 0,
                        type.kind == HSLAB_FLOAT);
            }
        }
    }
    for (size_t done = 0; ordering->curve != HSLAB_NO_CURVE && done < n; done += STEP)
        if (make_cells(ordering, first + done, hslab_min(n - done, STEP), words + done, n, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}
