/* Numbering groups of a table's rows, from 0 in the order of their first rows. */
#pragma once

#include "pipe/output.h"
#include "table/table.h"

struct hslab_label_params {
    const char *unique; /* columns whose values a group shares, or NULL for friends of friends */
    double link;        /* the longest distance between friends */
    bool relative;      /* it is in units of the mean distance between points */
    size_t least;       /* smaller groups get -1 */
    const char *position, *prefix;
    bool bare; /* write only the labels */
};

/* Write the chosen columns, and label. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_label_rows(struct hslab_output *out,
                                                   struct hslab_table *table,
                                                   const struct hslab_label_params *params,
                                                   struct hslab_error *err);
