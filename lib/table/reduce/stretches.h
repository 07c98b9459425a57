/*
 * Cutting a batch of rows into stretches: long runs of rows in one group, which vector kernels can
 * add up, and the mixed rows between those runs, which have to be added one at a time.
 */
#pragma once

#include "table/table.h"

/* The shortest run for which a vector kernel repays the cost of starting it. */
#define HSLAB_LONG_RUN 64

struct hslab_group_stretch {
    size_t begin;
    size_t n;
    bool mixed; /* if false, all its rows are in one group */
};

/* Stretches that cover a batch, in order. */
struct hslab_stretches {
    const uint32_t *groups; /* of each row of the batch; it is only borrowed */
    size_t count;
    struct hslab_group_stretch items[2 * HSLAB_BATCH / HSLAB_LONG_RUN + 1];
};

/* Find the stretches of n rows, at most a batch, from the group of each. */
void hslab_stretches_find(struct hslab_stretches *stretches, const uint32_t *groups, size_t n);

/* The same for rows that are known to be all in one group. */
void hslab_stretches_single(struct hslab_stretches *stretches, const uint32_t *groups, size_t n);
