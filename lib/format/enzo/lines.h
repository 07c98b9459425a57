/* Reading Enzo's text files, whose lines have the form "key = values". */
#pragma once

#include "base/error.h"

/* A place in a text file. Set file and rest, and zero the other members. */
struct hslab_enzo_lines {
    const char *file; /* its name, for messages */
    char *rest;       /* the text after the current line, which reading modifies; NULL at the end */
    char *key;        /* the two sides of the current line, without white space around them */
    char *values;
    size_t number; /* of the current line, counting from 1 */
};

/* A key whose values are numbers. */
struct hslab_enzo_key {
    const char *name;
    bool integer; /* they must be whole, and not negative */
};

/* The values of such a key: one, or one for each axis. */
struct hslab_enzo_numbers {
    double values[3];
    size_t count;
};

/* Move to the next line that has an equals sign. Returns false at the end of the file. */
bool hslab_enzo_next_line(struct hslab_enzo_lines *lines);

/*
 * If the current line's key is keys[k], parse its values into found[k]; otherwise do nothing. A
 * unit or a comment may follow the numbers.
 */
HSLAB_NODISCARD enum hslab_status hslab_enzo_parse_numbers(struct hslab_enzo_lines *lines,
                                                           const struct hslab_enzo_key *keys,
                                                           struct hslab_enzo_numbers *found,
                                                           size_t key_count,
                                                           struct hslab_error *err);
