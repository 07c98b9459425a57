/* Rows as text on standard output: TSV, or a JSON object on each line. */
#pragma once

#include "table/table.h"

struct hslab_print_params {
    bool no_header;
    bool json;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): offsetof() takes no parentheses around a member */
/* Rows for a tool's table of options. params is the member of its settings that they fill in. */
#define HSLAB_PRINT_OPTIONS(params)                                         \
    {"no-header", HSLAB_OPTION_FLAG, NULL, HSLAB_SETTING(params.no_header), \
     "leave out the line of names"},                                        \
    {                                                                       \
        "json", HSLAB_OPTION_FLAG, NULL, HSLAB_SETTING(params.json),        \
            "print a JSON object for each row"                              \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/*
 * Print the chosen columns of the rows that pass the filter. Every rank turns numbers into text,
 * and rank 0 prints it. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_print_table(const struct hslab_world *world,
                                                    struct hslab_table *table,
                                                    const struct hslab_print_params *params,
                                                    struct hslab_error *err);
