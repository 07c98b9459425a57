#include "spectra/pairs/gram.h"

#define ORDERS ((size_t)64) /* values of m packed at a time */
#define STRIP 24            /* columns of one register tile */

/*
 * A component's stretch of a row is the product's a as it lies. For b, components have to be
 * neighbours, so b is packed strip by strip, each [real or imaginary part of each m][component].
 */
#define DEPTH (2 * ORDERS)
#define ROW_STRIDE (DEPTH + HSLAB_LANES)

static enum hslab_status create_panel(struct hslab_pool *pool, struct hslab_gram_panel *panel,
                                      size_t most, struct hslab_error *err)
{
    hslab_panel_resize(panel, most);
    if (HSLAB_CHECK_POINTER(panel->rows = hslab_alloc(pool, most, sizeof(void *), err)) ||
        HSLAB_BULK(pool, panel->packed, (panel->padded + STRIP) * ROW_STRIDE, err))
        return HSLAB_FAILED;
    memset(panel->packed, 0, (panel->padded + STRIP) * ROW_STRIDE * sizeof *panel->packed);
    return HSLAB_OK;
}

enum hslab_status hslab_gram_create(struct hslab_pool *pool, struct hslab_gram *gram,
                                    size_t most_own, size_t most_other, struct hslab_error *err)
{
    return create_panel(pool, &gram->own, most_own, err) ||
           create_panel(pool, &gram->other, hslab_max(most_own, most_other), err) ||
           HSLAB_BULK(pool, gram->products, gram->own.padded * gram->other.padded, err);
}

void hslab_gram(struct hslab_gram *gram, size_t length, bool symmetric)
{
    const struct hslab_gram_panel *own = &gram->own, *other = symmetric ? own : &gram->other;
    double *a = own->packed, *b = gram->other.packed;
    memset(gram->products, 0, own->padded * other->padded * sizeof *gram->products);
    for (size_t m = 0; m < length; m += ORDERS) {
        const size_t depth = 2 * hslab_min(length - m, ORDERS);
        for (size_t i = 0; i < own->count; i++) {
            memcpy(a + i * ROW_STRIDE, own->rows[i] + m, depth * sizeof *a);
            for (size_t k = 0; !m && k < 2; k++)
                a[i * ROW_STRIDE + k] /= 2; /* m = 0 has no partner -m */
        }
        for (size_t first = 0; first < other->count; first += STRIP) {
            const size_t count = hslab_min(other->count - first, STRIP),
                         columns = hslab_round_up(count, HSLAB_LANES);
            for (size_t j = 0; j < count; j++) {
                const double *row = &other->rows[first + j][m].re;
                for (size_t k = 0; k < depth; k++)
                    b[k * STRIP + j] = row[k];
                for (size_t k = 0; m + ORDERS < length && k < DEPTH; k += HSLAB_LANES)
                    __builtin_prefetch(row + DEPTH + k, 0, 2);
            }
            hslab_kernels->multiply(&(struct hslab_matrix_product){
                symmetric ? first + columns : own->padded, columns, depth, a, ROW_STRIDE, 1, b,
                STRIP, gram->products + first, other->padded});
        }
    }
}
