/* The first pass of the survey over the parts; see survey.h. A surveyor is one thread's state. */
#pragma once

#include "events/index/unsorted.h"

/*
 * What the first pass learns about a part. It is all 64-bit words, which are 0 on every rank but
 * one, so that a sum over the ranks shares it. It starts with a key, by which it is sorted.
 */
struct hslab_part_summary {
    struct hslab_extent first, last; /* its first and last runs, with source rows */
    size_t run_count;
    size_t has_event_rows; /* 0 or 1 */
    size_t out_of_order;   /* 0 or 1; a gap between runs counts too */
    /* Where its extents go in the scratch file, which has room for one extent for each row. */
    size_t offset;
};

struct hslab_surveyor {
    /* Set these, and zero the rest. */
    struct hslab_pool *pool;
    const struct hslab_event_index *index;
    struct hslab_unsorted_runs *unsorted; /* takes the mentions; NULL for a surveyor in a task */

    /* Without unsorted, the mentions wait here for a surveyor that has it. */
    struct hslab_keyed_run *waiting;
    size_t waiting_count;

    /* Private. Most products have the same events, so a hash table keeps mentions from repeating.
     */
    struct hslab_cached_mention *cache;
    size_t cache_mask;              /* its size, which is a power of two, minus 1 */
    struct hslab_extent *unwritten; /* the latest runs of the current part */
};

/* Allocate for parts of up to longest_part rows, within about memory bytes. */
HSLAB_NODISCARD enum hslab_status hslab_surveyor_start(struct hslab_surveyor *surveyor,
                                                       size_t longest_part, size_t memory,
                                                       struct hslab_error *err);

/* Record that a source has an event, unless the surveyor knows as much. code is a mention's. */
HSLAB_NODISCARD enum hslab_status hslab_surveyor_mention(struct hslab_surveyor *surveyor,
                                                         uint32_t source, uint32_t code,
                                                         const struct hslab_event_key *key,
                                                         struct hslab_error *err);

/*
 * A crew takes the parts whose runs follow from their own
 * key columns. The calling thread fetches those columns, which costs nothing where they are mapped,
 * and when there are enough, the threads go through them with a surveyor each.
 */
struct hslab_survey_crew;

/* Start a crew for so many rows. chief gets its mentions, and the parts that do not suit it. */
HSLAB_NODISCARD enum hslab_status hslab_survey_crew_start(struct hslab_pool *pool,
                                                          struct hslab_survey_crew **crew,
                                                          struct hslab_surveyor *chief, size_t rows,
                                                          size_t memory, struct hslab_error *err);

/*
 * Fill in the summary of a part, which has its offset; write its extents; and mention its events.
 * The work may be put off until the crew finishes.
 */
HSLAB_NODISCARD enum hslab_status hslab_survey_crew_add(struct hslab_survey_crew *crew,
                                                        struct hslab_product *product,
                                                        const struct hslab_part *part,
                                                        struct hslab_part_summary *summary,
                                                        struct hslab_error *err);

/* Do all the work that has been put off. */
HSLAB_NODISCARD enum hslab_status hslab_survey_crew_finish(struct hslab_survey_crew *crew,
                                                           struct hslab_error *err);
