/* The first step in making a plan: checking, across the ranks, that each send has its receive. */
#pragma once

#include "par/blocks.h"

enum hslab_direction { HSLAB_SENDING, HSLAB_RECEIVING };

/* A transfer, described in the same way by its sender and by its receiver. */
struct hslab_plan_entry {
    size_t other_rank;
    size_t receiver, sender; /* blocks */
    const struct hslab_transfer *transfer;
};

struct hslab_plan_entries {
    struct hslab_plan_entry *items;
    size_t count;
};

/* List the sends and the receives that are not empty, and fail unless they match. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_plan_match(
    struct hslab_pool *pool, struct hslab_plan_entries *outgoing,
    struct hslab_plan_entries *incoming, const struct hslab_blocks *blocks,
    struct hslab_transfers sends, struct hslab_transfers receives, struct hslab_error *err);

/* For qsort() of entries: by receiver, then by sender, and then in the caller's order. */
int hslab_plan_compare_blocks(const void *a, const void *b);
