/* Parsing command lines, by GNU's conventions but without abbreviations. */
#pragma once

#include <stdio.h>

#include "base/names.h"

/* The comments give the C type of the setting that an option fills in. */
enum hslab_option_type {
    HSLAB_OPTION_FLAG,     /* bool */
    HSLAB_OPTION_TEXT,     /* const char *; "true" if the option takes no value */
    HSLAB_OPTION_COUNT,    /* size_t */
    HSLAB_OPTION_POSITIVE, /* size_t, at least 1 */
    HSLAB_OPTION_REAL,     /* double */
    HSLAB_OPTION_BYTES,    /* size_t */
    HSLAB_OPTION_DURATION, /* double, in seconds */
    HSLAB_OPTION_CHOICE,   /* an enum: the place of the given word in value, which reads a|b|c */
    HSLAB_OPTION_EACH      /* struct hslab_mentions, for an option that can be repeated */
};

/* One row of a table of options. The table ends with a row that has no name. */
struct hslab_option {
    const char *name; /* without the dashes */
    enum hslab_option_type type;
    const char *value; /* what --help calls the value, or NULL if the option takes none */
    size_t offset;     /* of its setting, in the structure that the table fills in */
    const char *help;
    char letter; /* its short form, or 0 */
    bool required;
    const char *verbs; /* the only verbs that take it, as a|b|c, or NULL for all */
};

/* The offset of a member of the struct settings that each tool defines for its own options. */
#define HSLAB_SETTING(member) offsetof(struct settings, member)

/* Every use of some repeatable options, in the order of the command line. */
struct hslab_mentions {
    struct hslab_mention {
        const struct hslab_option *option;
        const char *value;
    } * items;
    size_t count;
};

/* A table of options, and the structure that it fills in. */
struct hslab_option_group {
    const struct hslab_option *options;
    void *settings;
    const char *heading; /* under which --help lists them */
};

struct hslab_option_groups {
    struct hslab_option_group *items;
    size_t count;
};

HSLAB_NODISCARD enum hslab_status hslab_option_groups_add(struct hslab_pool *pool,
                                                          struct hslab_option_groups *groups,
                                                          struct hslab_option_group group,
                                                          struct hslab_error *err);

/*
 * Fill in the groups' settings, and list the operands and the names of the options that were given.
 * After wrong usage, parsing goes on as best it can and then fails with the first mistake, so the
 * caller still learns whether there are operands and whether help was asked for.
 */
HSLAB_NODISCARD enum hslab_status hslab_parse_options(struct hslab_pool *pool,
                                                      struct hslab_option_groups groups, int argc,
                                                      char **argv, struct hslab_names *operands,
                                                      struct hslab_names *given,
                                                      struct hslab_error *err);

/* Whether word is among choices, which read a|b|c. If so, *place is its position, from 0. */
bool hslab_parse_choice(const char *choices, const char *word, unsigned *place);

/* The same, where only the answer is wanted. NULL has no choices. */
bool hslab_is_choice(const char *choices, const char *word);

/* The arguments after a prefix, quoted so that a shell would run them. NULL on failure. */
HSLAB_NODISCARD const char *hslab_command_line(struct hslab_pool *pool, const char *prefix,
                                               int argc, char **argv, struct hslab_error *err);
