#include "sky/alm.h"

#include "kernel/move.h"

#define VALUE_BYTES sizeof(struct hslab_complex)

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

/* How many coefficients of the row of l one of ranks has in a layout by m. */
static size_t orders_on_rank(const struct hslab_alm_layout *layout, size_t l, size_t rank,
                             size_t ranks)
{
    return hslab_round_robin_count(hslab_alm_row(layout, l), rank, ranks);
}

enum hslab_status hslab_layout_by_m(struct hslab_pool *pool, struct hslab_alm_layout *layout,
                                    const struct hslab_world *world, size_t lmax, size_t mmax,
                                    struct hslab_error *err)
{
    *layout = (struct hslab_alm_layout){.lmax = lmax, .mmax = mmax};
    if (HSLAB_NEW(pool, layout->rows, lmax + 1, err))
        return HSLAB_FAILED;

    /* Rows are grouped by the rank that holds them by l, so a transpose sends them unpacked. */
    for (size_t holder = 0; holder < world->size; holder++) {
        for (size_t l = holder; l <= lmax; l += world->size) {
            layout->rows[l] = layout->count;
            layout->count += orders_on_rank(layout, l, world->rank, world->size);
        }
    }
    return HSLAB_OK;
}

/* Divide a buffer into a span for each rank, which holds that rank's m of this rank's rows. */
static void divide_by_order(struct hslab_span *in, struct hslab_complex *buffer,
                            const struct hslab_alm_layout *by_l, const struct hslab_world *world)
{
    for (size_t sender = 0; sender < world->size; sender++) {
        size_t count = 0;
        for (size_t l = world->rank; l <= by_l->lmax; l += world->size)
            count += orders_on_rank(by_l, l, sender, world->size);
        in[sender] = (struct hslab_span){.data = buffer, .bytes = count * VALUE_BYTES};
        buffer += count;
    }
}

/* Point a span at each rank's group of rows. The group of rank r starts with the row l = r. */
static void divide_by_degree(struct hslab_span *out, struct hslab_complex *component,
                             const struct hslab_alm_layout *by_m, size_t ranks)
{
    const size_t groups = hslab_min(ranks, by_m->lmax + 1);
    for (size_t r = 0; r < groups; r++) {
        const size_t begin = by_m->rows[r];
        const size_t end = r + 1 < groups ? by_m->rows[r + 1] : by_m->count;
        out[r] =
            (struct hslab_span){.data = component + begin, .bytes = (end - begin) * VALUE_BYTES};
    }
}

/* Put the values from one sender in their places in this rank's rows. */
static void interleave(struct hslab_complex *component, const struct hslab_alm_layout *by_l,
                       const struct hslab_world *world, size_t sender,
                       const struct hslab_complex *values)
{
    for (size_t l = world->rank; l <= by_l->lmax; l += world->size) {
        const size_t n = orders_on_rank(by_l, l, sender, world->size);
        if (n == 0)
            continue;
        hslab_copy_strided(component + by_l->rows[l] + sender, world->size * VALUE_BYTES, values,
                           VALUE_BYTES, n, VALUE_BYTES);
        values += n;
    }
}

enum hslab_status hslab_alm_transpose(const struct hslab_world *world, size_t count,
                                      const struct hslab_alm_layout *by_l,
                                      struct hslab_complex *const *to,
                                      const struct hslab_alm_layout *by_m,
                                      struct hslab_complex *const *from, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_span *out = NULL;
    struct hslab_span *in = NULL;
    struct hslab_complex *received = NULL;
    const enum hslab_status status = HSLAB_NEW(&local, out, world->size, err) ||
                                     HSLAB_NEW(&local, in, world->size, err) ||
                                     HSLAB_BULK(&local, received, by_l->count, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    divide_by_order(in, received, by_l, world);
    for (size_t c = 0; c < count; c++) {
        divide_by_degree(out, from[c], by_m, world->size);
        hslab_exchange_spans(world, out, in);
        for (size_t sender = 0; sender < world->size; sender++) {
            /* The exchange does not copy what a rank sends to itself. */
            const struct hslab_span *span = sender == world->rank ? &out[sender] : &in[sender];
            interleave(to[c], by_l, world, sender, span->data);
        }
    }
    return HSLAB_OK;
}

/* Collect one rank's m from this rank's rows. This undoes interleave(). */
static void pick_orders(struct hslab_complex *values, const struct hslab_alm_layout *layout,
                        const struct hslab_world *world, size_t receiver, const size_t *rows,
                        const struct hslab_complex *component)
{
    for (size_t l = world->rank; l <= layout->lmax; l += world->size) {
        const size_t n = orders_on_rank(layout, l, receiver, world->size);
        if (n == 0)
            continue;
        hslab_copy_strided(values, VALUE_BYTES, component + rows[l] + receiver,
                           world->size * VALUE_BYTES, n, VALUE_BYTES);
        values += n;
    }
}

enum hslab_status hslab_alm_transpose_back(const struct hslab_world *world, size_t count,
                                           const struct hslab_alm_layout *by_m,
                                           struct hslab_complex *const *to, const size_t *rows,
                                           const struct hslab_complex *const *from,
                                           struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_alm_layout by_l;
    struct hslab_span *out = NULL;
    struct hslab_span *in = NULL;
    struct hslab_complex *sent = NULL;
    enum hslab_status status = hslab_layout_by_l(&local, &by_l, world, by_m->lmax, by_m->mmax, err);
    if (status == HSLAB_OK)
        status = HSLAB_NEW(&local, out, world->size, err) ||
                 HSLAB_NEW(&local, in, world->size, err) ||
                 HSLAB_BULK(&local, sent, by_l.count, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    divide_by_order(out, sent, &by_l, world);
    for (size_t c = 0; c < count; c++) {
        divide_by_degree(in, to[c], by_m, world->size);
        for (size_t receiver = 0; receiver < world->size; receiver++) {
            /* The exchange does not copy what a rank sends to itself. */
            const struct hslab_span *span =
                receiver == world->rank ? &in[receiver] : &out[receiver];
            pick_orders(span->data, &by_l, world, receiver, rows, from[c]);
        }
        hslab_exchange_spans(world, out, in);
    }
    return HSLAB_OK;
}

double hslab_row_product(const struct hslab_complex *a, const struct hslab_complex *b, size_t n)
{
    double sum = 0;
    for (size_t m = 0; m < n; m++) {
        const double copies = m == 0 ? 1 : 2;
        sum += copies * (a[m].re * b[m].re + a[m].im * b[m].im);
    }
    return sum;
}
