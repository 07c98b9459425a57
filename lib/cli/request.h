/* A request is a parsed command line. Nothing changes it afterwards, so it can serve many jobs. */
#pragma once

#include "cli/shared_options.h"

struct hslab_request {
    const struct hslab_command *command;
    char tool[32]; /* "hslab NAME", with which messages start */

    struct hslab_option_groups groups; /* every option that the tool takes */
    const void *settings;              /* the tool's own struct settings */
    struct hslab_shared_settings shared;
    struct hslab_names given; /* the names of the options that were given */

    unsigned verb;               /* its place among the command's verbs */
    struct hslab_names operands; /* after the verb */
    struct hslab_names program;  /* the words after "--", for a tool that runs a program */
    bool reads_standard_input;   /* the tool needs an input, and none was named */
    const char *line;            /* the whole command line, for the history */
};

/* Start a request with no options. *request must not move afterwards. */
void hslab_request_start(struct hslab_request *request, const struct hslab_command *command);

/*
 * Parse the arguments from argv[1] on, which have to outlast the request. With --help or --version,
 * wrong usage is no failure. After wrong usage, reads_standard_input is still set.
 */
HSLAB_NODISCARD enum hslab_status hslab_request_parse(struct hslab_pool *pool,
                                                      struct hslab_request *request, int argc,
                                                      char **argv, struct hslab_error *err);

/* The first of some options, named as a|b|c, that was given, or NULL if none was. */
const char *hslab_request_given(const struct hslab_request *request, const char *names);

enum hslab_delivery hslab_request_delivery(const struct hslab_request *request);
