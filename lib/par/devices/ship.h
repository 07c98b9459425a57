/*
 * Moving memory between the devices of all the ranks. Everything in this folder comes down to this.
 * A GPU-aware world hands MPI the memory where it lies; any other stages it through the host.
 */
#pragma once

#include "par/collective.h"

/* Memory to send to a rank, or to fill from one. That may be this rank. */
struct hslab_shipment {
    size_t rank;
    void *data;
    size_t bytes;
    hslab_device device;
};

struct hslab_shipments {
    struct hslab_shipment *items;
    size_t count;
};

/* Append to a list that started as zeros. An empty shipment is left out. */
HSLAB_NODISCARD enum hslab_status hslab_shipments_add(struct hslab_pool *pool,
                                                      struct hslab_shipments *list,
                                                      struct hslab_shipment shipment,
                                                      struct hslab_error *err);

/*
 * Send out and fill in. The shipments from one rank to another are matched in order, and have the
 * same sizes at both ends. status is that of the caller's preparations: if it is a failure on any
 * rank, nothing moves. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_ship(const struct hslab_world *world,
                                             enum hslab_status status, struct hslab_shipments out,
                                             struct hslab_shipments in, struct hslab_error *err);
