/* Putting particles on a periodic mesh. */
#pragma once

#include "pipe/output.h"
#include "table/table.h"

/* Each reaches one node more along an axis than the one before. */
enum hslab_scheme { HSLAB_NGP, HSLAB_CIC, HSLAB_TSC };

struct hslab_deposit_params {
    size_t size;
    enum hslab_scheme scheme;
    bool interlace;
    const char *weight, *position; /* or NULL */
};

/* Write an array of weight per volume. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_deposit(struct hslab_output *out, struct hslab_table *table,
                                                const struct hslab_deposit_params *params,
                                                struct hslab_error *err);
