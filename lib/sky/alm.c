#include "sky/alm.h"

#include "kernel/move.h"

enum hslab_status hslab_layout_by_l(struct hslab_pool *pool, struct hslab_alm_layout *layout,
                                    const struct hslab_world *world, size_t lmax, size_t mmax,
                                    struct hslab_error *err)
{
    *layout = (struct hslab_alm_layout){.lmax = lmax, .mmax = mmax};
    if (HSLAB_NEW(pool, layout->rows, lmax + 1, err))
        return HSLAB_FAILED;
    for (size_t l = world->rank; l <= lmax; l += world->size) {
        layout->rows[l] = layout->count;
        layout->count += hslab_alm_row(layout, l);
    }
    return HSLAB_OK;
}

/* Rows are grouped by the rank that holds them by l, so that transposing sends them as they lie. */
enum hslab_status hslab_layout_by_m(struct hslab_pool *pool, struct hslab_alm_layout *layout,
                                    const struct hslab_world *world, size_t lmax, size_t mmax,
                                    struct hslab_error *err)
{
    *layout = (struct hslab_alm_layout){.lmax = lmax, .mmax = mmax};
    if (HSLAB_NEW(pool, layout->rows, lmax + 1, err))
        return HSLAB_FAILED;
    for (size_t holder = 0; holder < world->size; holder++)
        for (size_t l = holder; l <= lmax; l += world->size) {
            layout->rows[l] = layout->count;
            layout->count +=
                hslab_round_robin_count(hslab_alm_row(layout, l), world->rank, world->size);
        }
    return HSLAB_OK;
}

enum hslab_status hslab_alm_transpose(const struct hslab_world *world, size_t count,
                                      const struct hslab_alm_layout *by_l,
                                      struct hslab_complex *const *to,
                                      const struct hslab_alm_layout *by_m,
                                      struct hslab_complex *const *from, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t ranks = world->size, lmax = by_l->lmax, size = sizeof **to;
    struct hslab_complex *arrived = NULL;
    struct hslab_span *out = NULL, *in = NULL;
    if (hslab_agree(world,
                    HSLAB_NEW(&local, out, ranks, err) || HSLAB_NEW(&local, in, ranks, err) ||
                        HSLAB_BULK(&local, arrived, by_l->count, err),
                    err))
        return HSLAB_FAILED;
    for (size_t r = 0, place = 0; r < ranks; place += in[r++].bytes / size) {
        in[r].data = arrived + place;
        for (size_t l = world->rank; l <= lmax; l += ranks)
            in[r].bytes += hslab_round_robin_count(hslab_alm_row(by_l, l), r, ranks) * size;
    }
    for (size_t c = 0; c < count; c++) {
        for (size_t r = 0; r < ranks && r <= lmax; r++) {
            const size_t end = r + 1 < ranks && r < lmax ? by_m->rows[r + 1] : by_m->count;
            out[r] = (struct hslab_span){from[c] + by_m->rows[r], (end - by_m->rows[r]) * size};
        }
        hslab_exchange_spans(world, out, in);
        for (size_t r = 0; r < ranks; r++) {
            const struct hslab_complex *next = r == world->rank ? out[r].data : in[r].data;
            for (size_t l = world->rank; l <= lmax; l += ranks) {
                const size_t n = hslab_round_robin_count(hslab_alm_row(by_l, l), r, ranks);
                hslab_copy_strided(to[c] + by_l->rows[l] + (n ? r : 0), ranks * size, next, size, n,
                                   size);
                next += n;
            }
        }
    }
    return HSLAB_OK;
}
