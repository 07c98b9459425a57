/* How a tool describes itself to the shared main. cmd/sort.c is a short example. */
#pragma once

#include "cli/options.h"
#include "format/format.h"
#include "mesh/space/system.h"

struct hslab_job;
struct hslab_request;

/* What a tool gives to the user, or to the next stage of the pipe. */
enum hslab_delivery {
    HSLAB_PRINTS, /* run() prints text */
    HSLAB_WRITES, /* run() sets job->result; main saves it, and prints the file's manifest */
    HSLAB_PASSES, /* there is no run(); main prints the input's manifest, with the new options */
    HSLAB_DIFFS,  /* run() prints; the status is diff's: 1 if job->differs, 2 for any failure */
    HSLAB_DRAWS   /* with -o, run() sets job->result and no manifest follows; else it prints */
};

/* Shared options that a tool has to ask for. It gets the others by what it reads and delivers. */
enum {
    HSLAB_TAKES_MEMORY = 1,   /* --memory */
    HSLAB_TAKES_CHUNKING = 2, /* --by and --max-blocks */
    HSLAB_TAKES_GHOSTS = 4    /* --ghosts */
};

struct hslab_command {
    const char *name;
    const char *summary; /* one sentence, for --help */
    const char *example; /* for --help: lines that make their own data, and run as typed */

    const char *verbs;    /* the choices for a first operand, as a|b|c, or NULL */
    unsigned reads;       /* the kinds of input, as HSLAB_READS() bits, or 0 */
    unsigned traits;      /* of the unusual meshes that it is right on; see mesh/space/system.h */
    const char *operands; /* for a tool with no input: what --help calls its operands, or NULL */

    bool runs_program; /* what follows "--" is another program's command line, not operands */

    /* If not NULL, gives those of the kinds above that one command line reads. */
    unsigned (*choose_reads)(const struct hslab_request *request);

    enum hslab_delivery delivery;
    /* If not NULL, gives the delivery of one command line, in place of the member above. */
    enum hslab_delivery (*choose_delivery)(const struct hslab_request *request);

    /* Whether its result has no column of text but those that its options name, and an exception.
     */
    bool drops_text;
    const char *keeps_text_with; /* the names of options, as a|b, or NULL */

    /* The name of an option with which run() opens the operands itself, one by one; or NULL. */
    const char *opens_operands_with;

    /* Shared options that suit its input but cannot work in it, as a|b; or NULL. */
    const char *lacks;

    unsigned takes;                     /* HSLAB_TAKES_ bits */
    const struct hslab_option *options; /* the tool's own, or NULL */
    const void *defaults;               /* the tool's struct settings, before any option */
    size_t settings_size;

    /* Do the work. Collective. */
    enum hslab_status (*run)(struct hslab_job *job, struct hslab_error *err);

    /* Optional. Replaces run() if the input does not open; err then says why. Collective. */
    enum hslab_status (*run_unopened)(struct hslab_job *job, struct hslab_error *err);
};

/* Sets the two members of a struct hslab_command that describe its settings. */
#define HSLAB_DEFAULT_SETTINGS(settings) .defaults = &(settings), .settings_size = sizeof(settings)

/* Rows for the tables of options that several tools have. Each takes a member of the settings. */
#define HSLAB_POSITION_OPTION(member)                                                             \
    {                                                                                             \
        "position", HSLAB_OPTION_TEXT, "X,Y,Z", HSLAB_SETTING(member), "the columns of positions" \
    }

#define HSLAB_BARE_OPTION(member)                                                          \
    {                                                                                      \
        "bare", HSLAB_OPTION_FLAG, NULL, HSLAB_SETTING(member), "write only what is added" \
    }

#define HSLAB_PREFIX_OPTION(member)                                 \
    {                                                               \
        "prefix", HSLAB_OPTION_TEXT, "TEXT", HSLAB_SETTING(member), \
            "put TEXT before the names of added columns"            \
    }
