#include "events/generate.h"

#include "base/random.h"

enum { RUN, SUBRUN, EVENT, ENERGY, COLUMN_COUNT };

static const char *const column_names[COLUMN_COUNT] = {"run", "subrun", "evt", "energy"};

/* The numbers of hits repeat in a cycle of four events, which have 0, 1, 2 and 3 hits. */
enum { CYCLE_EVENTS = 4, CYCLE_HITS = 6 };

static const size_t event_of_hit[CYCLE_HITS] = {1, 2, 2, 3, 3, 3};
static const size_t hits_before_event[CYCLE_EVENTS] = {0, 0, 1, 3};

/* The products of a further module differ in size. They take these rows per hit in turn. */
static const size_t further_rows_per_hit[] = {1, 6, 11, 16};

/* The value of rows_per_hit for a product that instead has one row for each event. */
#define ROW_PER_EVENT 0

struct product {
    struct hslab_table table;
    size_t subrun;
    size_t rows_per_hit;
    uint64_t random_stream;
};

static size_t count_rows(size_t events, size_t rows_per_hit)
{
    if (rows_per_hit == ROW_PER_EVENT)
        return events;
    const size_t hits =
        events / CYCLE_EVENTS * CYCLE_HITS + hits_before_event[events % CYCLE_EVENTS];
    return hits * rows_per_hit;
}

static size_t event_of_row(const struct product *product, size_t row)
{
    if (product->rows_per_hit == ROW_PER_EVENT)
        return row;
    const size_t hit = row / product->rows_per_hit;
    return hit / CYCLE_HITS * CYCLE_EVENTS + event_of_hit[hit % CYCLE_HITS];
}

static enum hslab_status compute_rows(struct hslab_table *table, size_t column, size_t first,
                                      size_t n, void *buffer, const void **values,
                                      struct hslab_error *err)
{
    (void)values;
    (void)err;
    const struct product *product = table->reader;

    if (column == ENERGY) {
        float *energies = buffer; /* exponentially distributed, with a mean of 1 */
        for (size_t i = 0; i < n; i++)
            energies[i] = (float)-log(1 - hslab_random_uniform(product->random_stream, first + i));
    } else if (column == EVENT) {
        uint32_t *events = buffer;
        for (size_t i = 0; i < n; i++)
            events[i] = (uint32_t)event_of_row(product, first + i);
    } else {
        uint32_t *numbers = buffer;
        const uint32_t number = column == RUN ? 1 : (uint32_t)product->subrun;
        for (size_t i = 0; i < n; i++)
            numbers[i] = number;
    }
    return HSLAB_OK;
}

static enum hslab_status add_product(struct hslab_pool *pool, struct hslab_product_tables *products,
                                     const struct hslab_event_recipe *recipe, const char *path,
                                     size_t rows_per_hit, struct hslab_error *err)
{
    struct product *product;
    if (HSLAB_NEW(pool, product, 1, err))
        return HSLAB_FAILED;
    product->subrun = recipe->subrun;
    product->rows_per_hit = rows_per_hit;
    product->random_stream = hslab_random(recipe->subrun, products->count);
    product->table = (struct hslab_table){
        .pool = pool,
        .name = path,
        .rows = count_rows(recipe->events, rows_per_hit),
        .read = compute_rows,
        .reader = product,
    };

    for (size_t c = 0; c < COLUMN_COUNT; c++) {
        const struct hslab_type type = HSLAB_TYPE(c == ENERGY ? HSLAB_FLOAT : HSLAB_UINT, 4);
        if (hslab_table_add(&product->table, hslab_column(column_names[c], type, 1), err))
            return HSLAB_FAILED;
    }
    if (hslab_table_choose(&product->table, NULL, err))
        return HSLAB_FAILED;

    products->tables = hslab_grow(pool, products->tables, products->count, sizeof(void *), err);
    if (!products->tables)
        return HSLAB_FAILED;
    products->tables[products->count++] = &product->table;
    return HSLAB_OK;
}

enum hslab_status hslab_generate_products(struct hslab_pool *pool,
                                          struct hslab_product_tables *products,
                                          const struct hslab_event_recipe *recipe,
                                          struct hslab_error *err)
{
    *products = (struct hslab_product_tables){0};
    if (recipe->events > UINT32_MAX || recipe->subrun > UINT32_MAX)
        return hslab_misuse(err, "events and subruns are numbered below 2^32");

    if (add_product(pool, products, recipe, "/spill", ROW_PER_EVENT, err) ||
        add_product(pool, products, recipe, "/rec.hits", 1, err))
        return HSLAB_FAILED;

    for (size_t s = 0; s < recipe->sequences; s++) {
        for (size_t t = 0; t < recipe->tables; t++) {
            const size_t rows_per_hit =
                further_rows_per_hit[t % HSLAB_LENGTH(further_rows_per_hit)];
            const char *path;
            if (HSLAB_FORMAT(pool, path, err, "/sequence%zu.product%zu", s, t) ||
                add_product(pool, products, recipe, path, rows_per_hit, err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}
