/* The values of aggregates as text on standard output: TSV, or a JSON object on each line. */
#pragma once

#include "cli/print/print.h"
#include "cli/reduce/each.h"
#include "table/reduce/aggregate.h"

struct hslab_stats_row {
    struct hslab_aggregates aggregates;
    struct hslab_value *values; /* one for each of them */
};

/* Print one row, under its header. */
void hslab_print_stats(const struct hslab_stats_row *row, const struct hslab_print_params *params);

/* Pack a row, for the function below. */
void hslab_pack_stats(struct hslab_packer *packer, const struct hslab_stats_row *row);

/*
 * Print the row that was packed for each operand, after its file and perhaps its time. If their
 * aggregates differ, which only JSON allows, print nothing and fail.
 */
HSLAB_NODISCARD enum hslab_status hslab_print_each_stats(struct hslab_each *each,
                                                         const struct hslab_print_params *params,
                                                         struct hslab_error *err);
