#include "sky/transform/degrees.h"

#define ROWS_AHEAD 16 /* the coefficients of an m are far apart, so they are fetched this early */

/* The length of an array of scalar coefficients for an m, with the zeros at both ends. */
static size_t padded_length(const struct hslab_order *order, size_t m)
{
    return HSLAB_SPIN_REACH + 2 * hslab_legendre_rows(order->legendre->top, m) + 1;
}

enum hslab_status hslab_degrees_create(struct hslab_pool *pool, struct hslab_degrees *degrees,
                                       const struct hslab_order *order,
                                       const struct hslab_alm_layout *layout, size_t ranks,
                                       struct hslab_error *err)
{
    *degrees = (struct hslab_degrees){.order = order, .layout = layout, .ranks = ranks};
    if (HSLAB_NEW(pool, degrees->scalar, padded_length(order, 0), err) ||
        HSLAB_NEW(pool, degrees->scalar_u, padded_length(order, 0), err))
        return HSLAB_FAILED;
    degrees->scalar += HSLAB_SPIN_REACH;
    degrees->scalar_u += HSLAB_SPIN_REACH;
    return HSLAB_NEW(pool, degrees->e_mode, layout->lmax + 1, err) ||
           HSLAB_NEW(pool, degrees->b_mode, layout->lmax + 1, err) ||
           HSLAB_NEW(pool, degrees->taps, layout->lmax + 1, err);
}

/* Start to fetch the coefficient that is ROWS_AHEAD beyond l. */
static inline void fetch_ahead(const struct hslab_alm_layout *layout,
                               const struct hslab_complex *alm, size_t l, size_t place_in_row)
{
    if (l + ROWS_AHEAD <= layout->lmax)
        __builtin_prefetch(&alm[layout->rows[l + ROWS_AHEAD] + place_in_row]);
}

/* Copy or add the values of the current m, which go by l - m, to their places in alm. */
static void scatter(const struct hslab_degrees *degrees, struct hslab_complex *alm,
                    const struct hslab_complex *values, bool add)
{
    const struct hslab_alm_layout *layout = degrees->layout;
    const size_t m = degrees->order->m;
    const size_t place_in_row = m / degrees->ranks;
    for (size_t l = m; l <= layout->lmax; l++) {
        fetch_ahead(layout, alm, l, place_in_row);
        const struct hslab_complex value = values[l - m];
        struct hslab_complex *target = &alm[layout->rows[l] + place_in_row];
        if (add) {
            target->re += value.re;
            target->im += value.im;
        } else {
            *target = value;
        }
    }
}

/* Copy the coefficients of the current m from alm to values, which go by l - m. */
static void gather(const struct hslab_degrees *degrees, struct hslab_complex *values,
                   const struct hslab_complex *alm)
{
    const struct hslab_alm_layout *layout = degrees->layout;
    const size_t m = degrees->order->m;
    const size_t place_in_row = m / degrees->ranks;
    for (size_t l = m; l <= layout->lmax; l++) {
        fetch_ahead(layout, alm, l, place_in_row);
        values[l - m] = alm[layout->rows[l] + place_in_row];
    }
}

/* Zero count scalar coefficients, starting with the padding before the first degree. */
static void clear_scalar(struct hslab_complex *scalar, size_t count)
{
    memset(scalar - HSLAB_SPIN_REACH, 0, count * sizeof *scalar);
}

/* Whether a component is the second of two that go together. */
static bool is_second(enum hslab_component_role role)
{
    return role == HSLAB_U || role == HSLAB_PHI;
}

/* From the scalar coefficients of two components, the second of which has a role, to E and B. */
static void to_modes(struct hslab_degrees *degrees, enum hslab_component_role role)
{
    const struct hslab_order *order = degrees->order;
    const size_t lmax = degrees->layout->lmax;
    if (role == HSLAB_U)
        hslab_spin_analyse(degrees->e_mode, degrees->b_mode, degrees->scalar, degrees->scalar_u,
                           degrees->taps, lmax - order->m + 1);
    else
        hslab_vector_analyse(degrees->e_mode, degrees->b_mode, degrees->scalar, degrees->scalar_u,
                             order->e, order->m, lmax);
}

/* The adjoint, for two components of which the first has a role. */
static void from_modes(struct hslab_degrees *degrees, enum hslab_component_role role)
{
    const struct hslab_order *order = degrees->order;
    const size_t lmax = degrees->layout->lmax;
    if (role == HSLAB_Q)
        hslab_spin_synthesise(degrees->scalar, degrees->scalar_u, degrees->e_mode, degrees->b_mode,
                              degrees->taps, lmax - order->m + 1);
    else
        hslab_vector_synthesise(degrees->scalar, degrees->scalar_u, degrees->e_mode,
                                degrees->b_mode, order->e, order->m, lmax);
}

void hslab_degrees_store(struct hslab_degrees *degrees, const struct hslab_batch *batch,
                         const double *sums, size_t columns, bool add)
{
    const struct hslab_order *order = degrees->order;
    const size_t lmax = degrees->layout->lmax;
    hslab_spin_taps(degrees->taps, order->e, order->m, lmax);

    for (size_t c = 0; c < batch->count; c++) {
        const enum hslab_component_role role = batch->roles[c];
        struct hslab_complex *scalar = is_second(role) ? degrees->scalar_u : degrees->scalar;
        clear_scalar(scalar, HSLAB_SPIN_REACH);
        hslab_order_to_degrees(order, scalar, sums + HSLAB_COLUMNS_PER_COMPONENT * c, columns);

        /* The coefficients of the first of two wait in degrees->scalar for the second. */
        if (role == HSLAB_SCALAR) {
            scatter(degrees, batch->alm[c], scalar, add);
        } else if (is_second(role)) {
            to_modes(degrees, role);
            scatter(degrees, batch->alm[c - 1], degrees->e_mode, add);
            scatter(degrees, batch->alm[c], degrees->b_mode, add);
        }
    }
}

void hslab_degrees_load(struct hslab_degrees *degrees, const struct hslab_batch *batch,
                        double *terms, size_t columns)
{
    const struct hslab_order *order = degrees->order;
    const size_t lmax = degrees->layout->lmax;
    const size_t length = padded_length(order, order->m);
    const size_t rows = hslab_legendre_rows(order->legendre->top, order->m);
    hslab_spin_taps(degrees->taps, order->e, order->m, lmax);
    memset(terms, 0, rows * columns * sizeof *terms);

    for (size_t c = 0; c < batch->count; c++) {
        const enum hslab_component_role role = batch->roles[c];
        if (role == HSLAB_SCALAR) {
            clear_scalar(degrees->scalar, length);
            gather(degrees, degrees->scalar, batch->alm[c]);
        } else if (!is_second(role)) {
            /* This also makes the coefficients of the component that comes next. */
            clear_scalar(degrees->scalar, length);
            clear_scalar(degrees->scalar_u, length);
            gather(degrees, degrees->e_mode, batch->alm[c]);
            gather(degrees, degrees->b_mode, batch->alm[c + 1]);
            from_modes(degrees, role);
        }
        const struct hslab_complex *scalar = is_second(role) ? degrees->scalar_u : degrees->scalar;
        hslab_order_from_degrees(order, terms + HSLAB_COLUMNS_PER_COMPONENT * c, columns, scalar);
    }
}
