/*
 * What to do when several sources give a product rows with one key. An event's rows have to be the
 * same in all, and are kept once. The rows of a subrun, a run or the file may be copies, as when a
 * file has been split, or each source's own share, as of an exposure:
 *
 *                       the same rows                      other rows
 *     relatives         once                               refused, if they should be copies
 *     unrelated files   see judge_unrelated() in repeats.c   each source's
 */
#pragma once

#include "events/index/unsorted.h"

/*
 * Set dropped[i] for each of the n runs of a key in a product that repeats those of an earlier
 * source, or fail. The runs are in order of row. If checked is true, an earlier call has already
 * succeeded for them.
 */
HSLAB_NODISCARD enum hslab_status hslab_drop_repeats(const struct hslab_indexed_product *indexed,
                                                     const struct hslab_event_key *key,
                                                     const struct hslab_row_run *runs, size_t n,
                                                     bool checked, bool *dropped,
                                                     struct hslab_error *err);

/*
 * Fill in indexed->originals, unless that has been done. Parts with rows of events are copies only
 * if their sources share events. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_find_original_parts(struct hslab_indexed_product *indexed,
                                                            struct hslab_error *err);
