/*
 * The first look at the sources. Nearly every product's parts are in order of key, and only need
 * putting end to end; then its runs of rows with one key are its extents already. The runs of the
 * others, and the keys of the events, are left to be sorted.
 */
#pragma once

#include "events/index/index.h"

/* Beyond the wanted products' numbers, these two stand for a mere mention of an event. */
enum { HSLAB_LISTED, HSLAB_HAS_ROWS };

struct hslab_run {
    uint32_t source, product;
    struct hslab_range rows;
};

/*
 * Give the products that are in order their segments, and write their extents to the index's
 * scratch, below *bytes. *unsorted has the columns run, subrun and event, and a chosen one of
 * struct hslab_run, in which a key's runs in one product are in order of row. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_survey(struct hslab_pool *pool,
                                               struct hslab_table **unsorted, size_t *bytes,
                                               struct hslab_event_index *index, size_t memory,
                                               struct hslab_error *err);
