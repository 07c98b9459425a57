/* Turning stored values into those that they stand for. cf.c finds the rules in the attributes. */
#pragma once

#include "io/dataset.h"

/* A stored value that means "missing". */
union hslab_marker {
    uint64_t integer; /* as hslab_load_integer() gives it */
    double real;
};

/* Values outside this range are missing. */
struct hslab_valid_range {
    double low, high;
};

struct hslab_packing {
    struct hslab_dataset *packed;
    bool scaled;
    double scale, offset;

    bool has_missing;
    union hslab_marker *markers; /* all different, and none NaN */
    size_t marker_count;
    struct hslab_valid_range valid;  /* of the stored values */
    struct hslab_valid_range result; /* of the scaled ones */

    struct hslab_pool *pool;
    struct hslab_buffer stored; /* packed values that threads are unpacking */
};

/* The read() of a dataset whose read_context is a struct hslab_packing. */
HSLAB_NODISCARD enum hslab_status hslab_read_unpacked(struct hslab_dataset *dataset,
                                                      const size_t *start, const size_t *count,
                                                      void *out, struct hslab_error *err);
