/*
 * The runs of rows that have to be sorted by key while an index is built. Each rank appends those
 * that it finds to a scratch file of its own. Together they are then read as one divided table.
 */
#pragma once

#include "events/index/index.h"

/*
 * A run of rows in a wanted product, without its key; or a mention, which has no rows and only says
 * that a source has an event.
 */
struct hslab_row_run {
    uint32_t source;
    uint32_t product;        /* its number in the index, or else a mention's code */
    struct hslab_range rows; /* source rows */
};

/* Whether the source only lists the event, or has rows for it in a wanted product. */
enum hslab_mention_kind { HSLAB_EVENT_IS_LISTED, HSLAB_EVENT_HAS_ROWS };

/* The codes of mentions follow the numbers of the products, so that they sort after them. */
static inline uint32_t hslab_mention_code(const struct hslab_event_index *index,
                                          enum hslab_mention_kind kind)
{
    return (uint32_t)index->product_count + kind;
}

struct hslab_keyed_run {
    struct hslab_event_key key;
    struct hslab_row_run run;
};

struct hslab_unsorted_runs {
    /* It has the columns run, subrun and event, and one chosen column of struct hslab_row_run. */
    struct hslab_table table;

    /* Private. */
    struct hslab_spill spill;
    struct hslab_keyed_run *batch; /* the runs not yet written; later, those last read */
    size_t count;                  /* of this rank's runs */
    size_t written;
    struct hslab_range loaded; /* when reading: the runs that are in batch */
};

/* Start with no runs. *runs must not move afterwards. Not collective. */
HSLAB_NODISCARD enum hslab_status hslab_unsorted_runs_start(struct hslab_pool *pool,
                                                            struct hslab_unsorted_runs *runs,
                                                            struct hslab_error *err);

HSLAB_NODISCARD enum hslab_status hslab_unsorted_runs_add(struct hslab_unsorted_runs *runs,
                                                          const struct hslab_keyed_run *run,
                                                          struct hslab_error *err);

/* End the adding, and make runs->table readable. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_unsorted_runs_finish(struct hslab_unsorted_runs *runs,
                                                             const struct hslab_world *world,
                                                             struct hslab_error *err);
