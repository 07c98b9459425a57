/*
 * Synthetic events with the products of a NOvA file, for tests and benchmarks: spill, which has a
 * row for each event, rec.hits, and any number of further products. All have the columns run,
 * subrun, evt and energy. Values are computed when they are read, from the row's number alone.
 */
#pragma once

#include "table/table.h"

struct hslab_event_recipe {
    size_t events;
    size_t subrun;    /* of run 1; it also chooses the energies */
    size_t sequences; /* the number of further modules */
    size_t tables;    /* the number of products in each of those modules */
};

/* The products of one file. Each table's name is the path of its group, such as /rec.hits. */
struct hslab_product_tables {
    struct hslab_table **tables;
    size_t count;
};

/* Make the products of one subrun, in pool. Not collective. */
HSLAB_NODISCARD enum hslab_status hslab_generate_products(struct hslab_pool *pool,
                                                          struct hslab_product_tables *products,
                                                          const struct hslab_event_recipe *recipe,
                                                          struct hslab_error *err);
