/* The options that tools share, which mean the same in all of them. */
#pragma once

#include "cli/main.h"

struct hslab_common {
    bool help, version, quiet, keep, sync;
    const char *output, *path, *list;
    size_t memory;
    struct hslab_view view;
    struct hslab_mentions steps;
};

extern struct hslab_common hslab_common;

/* A command's own options, then the shared ones that apply to it. */
hslab_option_tables hslab_option_tables_of(const struct hslab_command *command);

/* After parsing, put the steps into the view. */
HSLAB_NODISCARD enum hslab_status hslab_common_steps(struct hslab_pool *pool,
                                                     struct hslab_error *err);

void hslab_print_help(const struct hslab_command *command);
