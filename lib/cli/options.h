/* Command lines, by GNU's conventions but without abbreviations. */
#pragma once

#include <stdio.h>

#include "base/names.h"

enum hslab_option_type {
    HSLAB_OPTION_FLAG,     /* bool */
    HSLAB_OPTION_SWITCH,   /* const char *, set to "true" */
    HSLAB_OPTION_TEXT,     /* const char * */
    HSLAB_OPTION_COUNT,    /* size_t */
    HSLAB_OPTION_POSITIVE, /* size_t, at least 1 */
    HSLAB_OPTION_REAL,     /* double */
    HSLAB_OPTION_BYTES,    /* size_t */
    HSLAB_OPTION_DURATION, /* double, in seconds */
    HSLAB_OPTION_CHOICE,   /* an enum, set to the place of the word in value, which reads a|b|c */
    HSLAB_OPTION_EACH      /* struct hslab_mentions */
};

/* A table of options ends with one that has no name. */
struct hslab_option {
    const char *name;
    enum hslab_option_type type;
    const char *value; /* what help calls the value, or NULL if there is none */
    void *target;
    const char *help;
    char letter;
    bool required;
};

/* Options that can be repeated, and whose order matters. */
struct hslab_mentions {
    struct hslab_mention {
        const struct hslab_option *option;
        const char *value;
    } * items;
    size_t count;
};

/* Tables of options, ending with NULL. */
typedef const struct hslab_option *const *hslab_option_tables;

/*
 * Set the options' targets and list the operands and the options given. After wrong usage, parsing
 * goes on as best it can, so the caller still learns whether there are operands and whether help
 * was asked for.
 */
HSLAB_NODISCARD enum hslab_status hslab_parse_options(struct hslab_pool *pool,
                                                      hslab_option_tables tables, int argc,
                                                      char **argv, struct hslab_names *operands,
                                                      struct hslab_names *given,
                                                      struct hslab_error *err);

/* Find word among choices, which read a|b|c. */
bool hslab_parse_choice(const char *choices, const char *word, unsigned *place);

void hslab_print_options(FILE *stream, hslab_option_tables tables);

/* The arguments after a prefix, quoted so that a shell would run them. NULL on failure. */
HSLAB_NODISCARD const char *hslab_command_line(struct hslab_pool *pool, const char *prefix,
                                               int argc, char **argv, struct hslab_error *err);
