/*
 * The one main(): start-up, options, help, manifests, history, the error line and the exit status.
 */
#pragma once

#include "cli/options.h"
#include "format/open.h"
#include "pipe/output.h"

#define HSLAB_POSITION_OPTION(target)                                                 \
    {                                                                                 \
        "position", HSLAB_OPTION_TEXT, "X,Y,Z", &(target), "the columns of positions" \
    }
#define HSLAB_BARE_OPTION(target)                                              \
    {                                                                          \
        "bare", HSLAB_OPTION_FLAG, NULL, &(target), "write only what is added" \
    }
#define HSLAB_PREFIX_OPTION(target)                      \
    {                                                    \
        "prefix", HSLAB_OPTION_TEXT, "TEXT", &(target),  \
            "put TEXT before the names of added columns" \
    }

struct hslab_job {
    struct hslab_pool *pool;
    char tool[32];
    const struct hslab_world *world;
    unsigned verb; /* its place among the command's verbs */
    struct hslab_names operands;
    struct hslab_view view;   /* from this command line alone */
    struct hslab_names given; /* the names of its options */
    size_t memory;
    struct hslab_input input;
    struct hslab_output *output;
    bool differs;
};

enum hslab_result {
    HSLAB_PRINTS, /* text, by itself */
    HSLAB_WRITES, /* job->output, which is then committed and announced by its manifest */
    HSLAB_PASSES, /* its input's manifest on; it has no run() */
    HSLAB_DIFFS,  /* prints, and exits as diff does: 1 if job->differs, and 2 for any failure */
    HSLAB_DRAWS   /* in job->output if -o is given, which no manifest announces; else it prints */
};

struct hslab_command {
    const char *name, *summary, *example;
    const char *verbs;    /* the choices for a first operand, as a|b|c, or NULL */
    unsigned reads;       /* the kinds of input, or 0 */
    const char *operands; /* what they are, if they are no input, or NULL */
    enum hslab_result result;
    const enum hslab_result *verb_results; /* instead, one for each verb, or NULL */
    bool bounded;                          /* takes --memory */
    bool chunks;                           /* takes --by and --max-blocks */
    const bool *only_prints; /* an option that makes the result HSLAB_PRINTS, or NULL */
    const struct hslab_option *options;

    /* Collective. */
    enum hslab_status (*run)(struct hslab_job *job, struct hslab_error *err);
};

int hslab_main(const struct hslab_command *command, int argc, char **argv);

/* Open a further input that an option names, and protect it from the output. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_job_open(struct hslab_job *job, struct hslab_input *input,
                                                 const char *operand, unsigned kinds,
                                                 struct hslab_error *err);

/* The first that was given of some options, which read a|b|c, or NULL. */
const char *hslab_job_given(const struct hslab_job *job, const char *names);

/* Fail with "--NAME REASON" if there is one: an option is never silently ignored. */
HSLAB_NODISCARD enum hslab_status hslab_job_refuse(const struct hslab_job *job, const char *names,
                                                   const char *reason, struct hslab_error *err);

/* Tell the user, once, of something that is no error. --quiet silences it. */
HSLAB_PRINTF(2, 3) void hslab_job_note(const struct hslab_job *job, const char *format, ...);
