/*
 * Scattering some rows into buckets of ascending keys. It takes two passes, in batches: one samples
 * the keys, from which the boundaries between the buckets are chosen, and the other groups each
 * batch's records by bucket and writes them as a run.
 */
#pragma once

#include "table/sort/runs.h"

/* Where rows come from. A record starts with the words of its key. */
struct hslab_record_source {
    /* Make the keys of n rows. Word w of row first + i goes to words[w * n + i]. */
    enum hslab_status (*keys)(void *context, size_t first, size_t n, uint64_t *words,
                              struct hslab_error *err);

    /* Get ready to give the records of n rows, among those whose keys were made last. May be NULL.
     */
    enum hslab_status (*fetch)(void *context, size_t first, size_t n, struct hslab_error *err);

    /*
     * Give the records of n rows, among those that were fetched last. They may be made in room.
     * Word w of the key of row first + i is at words[w * stride + i]. Any thread may call this.
     */
    const char *(*records)(const void *context, size_t first, size_t n, const uint64_t *words,
                           size_t stride, char *room);
    void *context;
};

/* What holds for all the scatterings of one partition. */
struct hslab_scatter_sizes {
    size_t words;        /* in a key */
    size_t batch_rows;   /* in a run */
    size_t most_samples; /* of all the ranks together */
    enum hslab_ties ties;
};

struct hslab_scatter {
    const struct hslab_world *world; /* the ranks that share the rows and the buckets */
    struct hslab_record_source source;
    struct hslab_scatter_sizes sizes;
    struct hslab_range rows;    /* of the source, on all those ranks */
    struct hslab_range mine;    /* this rank's part of them, and their place in the new file */
    struct hslab_range buckets; /* of the runs, that the rows go to */
};

/* Write some rows as runs. Collective over scatter->world. */
HSLAB_NODISCARD enum hslab_status hslab_scatter_rows(const struct hslab_scatter *scatter,
                                                     struct hslab_runs *runs,
                                                     struct hslab_error *err);
