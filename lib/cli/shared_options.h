/* The options that tools share, which mean the same in all of them. */
#pragma once

#include "cli/command.h"

#define HSLAB_OWN_OPTIONS "Options" /* the heading of those that a tool's own page describes */

struct hslab_shared_settings {
    bool help;
    bool version;
    bool quiet;
    bool keep;
    bool force;
    bool sync;
    const char *output;
    const char *path;
    const char *list;
    size_t memory, threads; /* 0 if not given */

    /* Whole only after hslab_shared_complete_view(), which adds the next two members to it. */
    struct hslab_view view;
    struct hslab_mentions steps;
    struct hslab_mentions format_options;

    const struct hslab_option_groups *groups; /* every option that the tool takes */
};

/*
 * Add to groups the shared options that work in a command. They will fill in *shared. The parser
 * and --help both go by these groups, and completion and the test of the manual go by --help.
 */
HSLAB_NODISCARD enum hslab_status hslab_shared_add_groups(struct hslab_pool *pool,
                                                          struct hslab_option_groups *groups,
                                                          struct hslab_shared_settings *shared,
                                                          const struct hslab_command *command,
                                                          struct hslab_error *err);

/* After parsing, put the steps and the formats' options into shared->view. */
HSLAB_NODISCARD enum hslab_status hslab_shared_complete_view(struct hslab_pool *pool,
                                                             struct hslab_shared_settings *shared,
                                                             struct hslab_error *err);
