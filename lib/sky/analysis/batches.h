/*
 * Taking a gang's maps or masks through the transform, in batches that fit its memory. Only the
 * files of the current batch are open.
 */
#pragma once

#include "sky/analysis/params.h"
#include "sky/analysis/prepare.h"

/* One thing to transform: a set's map, or the effective mask of one part of that map. */
struct hslab_analysis_item {
    size_t set;
    bool is_mask;
    enum hslab_sky_part part; /* for a mask */
    size_t components;
    struct hslab_coefficients *alm; /* where the result goes; its memory is in the sky's pool */
};

struct hslab_analysis {
    struct hslab_sky *sky;
    const struct hslab_analysis_params *params;
    struct hslab_transform_params transform;
    size_t memory; /* for the transform and the files of one batch, on each rank */

    struct hslab_analysis_item *items; /* this gang's */
    size_t item_count;

    /* By set, then part. Transforming a map adds what this rank saw of its pixels. */
    struct hslab_coverage (*coverage)[HSLAB_PARTS];
};

/* One part in this many of a batch's memory is for its files, such as those that are gzipped. */
#define HSLAB_FILES_SHARE 4

static inline size_t hslab_memory_per_file(const struct hslab_analysis *analysis)
{
    return analysis->memory / HSLAB_FILES_SHARE / HSLAB_MOST_COMPONENTS;
}

/* How many components every rank has memory for at once; perhaps 0. Collective over the gang. */
size_t hslab_components_that_fit(const struct hslab_analysis *analysis);

/* Give each item its coefficients, by l. Progress shows activity. Collective over the gang. */
HSLAB_NODISCARD enum hslab_status hslab_analyse_items(const struct hslab_analysis *analysis,
                                                      const char *activity,
                                                      struct hslab_error *err);
