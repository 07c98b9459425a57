/*
 * The sum over m is taken in stretches that stay in cache. A stretch of a row is treated as a list
 * of doubles, real and imaginary parts alike, since Re(a conj(b)) is their dot product.
 */
#include "spectra/pairs/gram.h"

#define ORDERS ((size_t)64) /* values of m in a stretch */
#define DEPTH (2 * ORDERS)  /* doubles in a stretch */
#define STRIP ((size_t)24)  /* components that are packed side by side */
#define STRIP_DOUBLES (STRIP * DEPTH)
#define ORDERS_PER_CACHE_LINE 4

static enum hslab_status create_panel(struct hslab_pool *pool, struct hslab_gram_panel *panel,
                                      size_t most, struct hslab_error *err)
{
    hslab_panel_resize(panel, most);
    panel->rows = hslab_alloc(pool, most, sizeof(void *), err);
    if (!panel->rows)
        return HSLAB_FAILED;

    const size_t doubles = hslab_ceil_div(panel->padded, STRIP) * STRIP_DOUBLES;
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

/* Where a component's first double is in a packed panel. Its later ones are STRIP apart. */
static double *packed_component(const struct hslab_gram_panel *panel, size_t i)
{
    return panel->packed + i / STRIP * STRIP_DOUBLES + i % STRIP;
}

/* Pack some orders of every row: by strip, then double, then component. */
static void pack(const struct hslab_gram_panel *panel, struct hslab_range orders)
{
    typedef double two_doubles __attribute__((vector_size(2 * sizeof(double))));
    for (size_t i = 0; i < panel->count; i += 2) {
        /* Two rows at a time make whole vectors. An odd one out also fills the padding. */
        const struct hslab_complex *first = panel->rows[i];
        const struct hslab_complex *second = panel->rows[hslab_min(i + 1, panel->count - 1)];
        double *out = packed_component(panel, i);
        for (size_t m = orders.begin; m < orders.end; m++) {
            two_doubles a;
            two_doubles b;
            memcpy(&a, first + m, sizeof a);
            memcpy(&b, second + m, sizeof b);
            const two_doubles real = {a[0], b[0]};
            const two_doubles imaginary = {a[1], b[1]};
            memcpy(out, &real, sizeof real);
            memcpy(out + STRIP, &imaginary, sizeof imaginary);
            out += 2 * STRIP;
        }
    }
}

/* The product of two packed panels, and the next stretch of their rows. */
struct stretch {
    const struct hslab_gram_panel *own, *other;
    double *products;
    size_t depth;
    struct hslab_range next_orders;
    size_t fetched; /* how many rows of the next stretch have been asked for */
};

/*
 * Start to fetch the next stretch of a few more rows, own and then other. Doing so between products
 * hides the wait for memory.
 */
static void fetch_rows(struct stretch *stretch, size_t count)
{
    const struct hslab_gram_panel *own = stretch->own;
    const struct hslab_gram_panel *other = stretch->other;
    const size_t total = other == own ? own->count : own->count + other->count;
    const size_t end = hslab_min(stretch->fetched + count, total);
    const struct hslab_range orders = stretch->next_orders;
    for (size_t i = stretch->fetched; i < end; i++) {
        const struct hslab_complex *row =
            i < own->count ? own->rows[i] : other->rows[i - own->count];
        for (size_t m = orders.begin; m < orders.end; m += ORDERS_PER_CACHE_LINE)
            __builtin_prefetch(row + m, 0, 2); /* to read, into the second level */
    }
    stretch->fetched = end;
}

/* Add a stretch's share to the products, HSLAB_LANES own components by a strip at a time. */
static void multiply_stretch(struct stretch *stretch)
{
    const struct hslab_gram_panel *own = stretch->own;
    const struct hslab_gram_panel *other = stretch->other;
    const bool symmetric = other == own;
    const size_t calls = own->padded / HSLAB_LANES * hslab_ceil_div(other->padded, STRIP);
    const size_t rows_per_call = hslab_ceil_div(own->count + other->count, calls);

    for (size_t strip = 0; strip < other->padded; strip += STRIP) {
        const size_t end = hslab_min(strip + STRIP, other->padded);
        const size_t rows = symmetric ? end : own->padded;
        for (size_t row = 0; row < rows; row += HSLAB_LANES) {
            const size_t column = symmetric ? hslab_max(strip, row) : strip;
            const struct hslab_matrix_product product = {
                .rows = HSLAB_LANES,
                .columns = end - column,
                .depth = stretch->depth,
                .a = packed_component(own, row),
                .a_row = 1,
                .a_depth = STRIP,
                .b = packed_component(other, column),
                .b_depth = STRIP,
                .c = stretch->products + row * other->padded + column,
                .c_row = other->padded,
            };
            fetch_rows(stretch, rows_per_call);
            hslab_kernels->multiply(&product);
        }
    }
}

static void halve(double *values, size_t n)
{
    for (size_t first = 0; first < n; first += HSLAB_LANES) {
        for (size_t i = 0; i < HSLAB_LANES; i++)
            values[first + i] /= 2;
    }
}

void hslab_gram(struct hslab_gram *gram, size_t length, bool symmetric)
{
    const struct hslab_gram_panel *own = &gram->own;
    const struct hslab_gram_panel *other = symmetric ? own : &gram->other;
    const size_t count = own->padded * other->padded;
    memset(gram->products, 0, count * sizeof *gram->products);

    /* m = 0 is a stretch of its own and counts half, since every other m also stands for -m. */
    struct hslab_range orders = {.begin = 0, .end = 1};
    while (orders.begin < length) {
        pack(own, orders);
        if (!symmetric)
            pack(other, orders);
        struct stretch stretch = {
            .own = own,
            .other = other,
            .products = gram->products,
            .depth = 2 * (orders.end - orders.begin),
            .next_orders = {.begin = orders.end, .end = hslab_min(orders.end + ORDERS, length)},
        };
        multiply_stretch(&stretch);
        if (orders.begin == 0)
            halve(gram->products, count);
        orders = stretch.next_orders;
    }
}
