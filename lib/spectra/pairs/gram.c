/*
 * The sum over m is taken in stretches that stay in cache. A stretch of a row is treated as a list
 * of doubles, real and imaginary parts alike, since Re(a conj(b)) is their dot product.
 */
#include "spectra/pairs/gram.h"

#define ORDERS ((size_t)64) /* values of m in a stretch */
#define DEPTH (2 * ORDERS)  /* doubles in a stretch */
#define STRIP 24            /* components of the second panel that are multiplied at a time */

/* The distance between the stretches of two components. Not a power of 2, for the cache's sake. */
#define ROW_STRIDE (DEPTH + HSLAB_LANES)

static enum hslab_status create_panel(struct hslab_pool *pool, struct hslab_gram_panel *panel,
                                      size_t most, struct hslab_error *err)
{
    hslab_panel_resize(panel, most);
    panel->rows = hslab_alloc(pool, most, sizeof(void *), err);
    if (!panel->rows)
        return HSLAB_FAILED;

    const size_t doubles = (panel->padded + STRIP) * ROW_STRIDE;
    if (HSLAB_BULK(pool, panel->packed, doubles, err))
        return HSLAB_FAILED;
    memset(panel->packed, 0, doubles * sizeof *panel->packed);
    return HSLAB_OK;
}

enum hslab_status hslab_gram_create(struct hslab_pool *pool, struct hslab_gram *gram,
                                    size_t most_own, size_t most_other, struct hslab_error *err)
{
    return create_panel(pool, &gram->own, most_own, err) ||
           create_panel(pool, &gram->other, hslab_max(most_own, most_other), err) ||
           HSLAB_BULK(pool, gram->products, gram->own.padded * gram->other.padded, err);
}

/* Copy depth doubles of each row, from m on, to the left matrix: by component, then double. */
static void pack_left(double *left, const struct hslab_gram_panel *panel, size_t m, size_t depth)
{
    for (size_t i = 0; i < panel->count; i++) {
        double *stretch = left + i * ROW_STRIDE;
        memcpy(stretch, panel->rows[i] + m, depth * sizeof *stretch);
        if (m == 0) { /* every other m also stands for -m */
            stretch[0] /= 2;
            stretch[1] /= 2;
        }
    }
}

/*
 * Copy the same stretch of count rows to the right matrix: by double, then component. If another
 * stretch follows, start to fetch it.
 */
static void pack_right(double *right, const struct hslab_complex *const *rows, size_t count,
                       size_t m, size_t depth, bool more_follow)
{
    for (size_t j = 0; j < count; j++) {
        const double *stretch = &rows[j][m].re;
        for (size_t k = 0; k < depth; k++)
            right[k * STRIP + j] = stretch[k];
        if (!more_follow)
            continue;
        for (size_t k = 0; k < DEPTH; k += HSLAB_LANES)
            __builtin_prefetch(stretch + DEPTH + k, 0, 2); /* to read, into the second level */
    }
}

void hslab_gram(struct hslab_gram *gram, size_t length, bool symmetric)
{
    const struct hslab_gram_panel *own = &gram->own;
    const struct hslab_gram_panel *other = symmetric ? own : &gram->other;
    double *left = gram->own.packed;
    double *right = gram->other.packed;
    memset(gram->products, 0, own->padded * other->padded * sizeof *gram->products);

    for (size_t m = 0; m < length; m += ORDERS) {
        const size_t depth = 2 * hslab_min(length - m, ORDERS);
        pack_left(left, own, m, depth);

        for (size_t first = 0; first < other->count; first += STRIP) {
            const size_t count = hslab_min(other->count - first, STRIP);
            const size_t columns = hslab_round_up(count, HSLAB_LANES);
            pack_right(right, other->rows + first, count, m, depth, m + ORDERS < length);

            const struct hslab_matrix_product product = {
                .rows = symmetric ? first + columns : own->padded,
                .columns = columns,
                .depth = depth,
                .a = left,
                .a_row = ROW_STRIDE,
                .a_depth = 1,
                .b = right,
                .b_depth = STRIP,
                .c = gram->products + first,
                .c_row = other->padded,
            };
            hslab_kernels->multiply(&product);
        }
    }
}
