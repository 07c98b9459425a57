/* Reading a column's name as that of a pointer: a word such as first, and a stem such as hit. */
#pragma once

#include "table/table.h"

#define HSLAB_LONGEST_NAME 256

/* What a word in a column's name says of its numbers. */
enum hslab_sense {
    HSLAB_SAYS_START,
    HSLAB_SAYS_STOP,
    HSLAB_SAYS_LAST,
    HSLAB_SAYS_COUNT,
    HSLAB_SAYS_ROW,   /* in each of its components */
    HSLAB_SAYS_RANGE, /* in its two components */
    HSLAB_SENSES
};

/* A name in small letters, with underscores between its words: firstHit is first_hit. */
struct hslab_plain_name {
    char text[HSLAB_LONGEST_NAME];
};

struct hslab_reading {
    const struct hslab_column *column;
    enum hslab_sense sense;
    struct hslab_plain_name stem; /* which may be empty */
};

/* The most that are tried for one name. neutrino_index has two: n eutrino, and neutrino index. */
#define HSLAB_MOST_READINGS 4

/* Give the ways in which a column's name can be read, and return their number. */
size_t hslab_read_name(const struct hslab_column *column, struct hslab_reading *readings);

/* The part of a product's name that a stem can stand for: hits, of MC/rec.Hits. */
struct hslab_plain_name hslab_product_noun(const char *product);

/* The same for the group that has a product. It is empty for the root. */
struct hslab_plain_name hslab_group_noun(const char *product);

/* Whether a stem is a product's noun, or that of one of its rows, as hit and vertex are. */
bool hslab_stem_is(const char *stem, const char *noun);

/* The same, but other words may come first, as in leading_hit. */
bool hslab_stem_ends_in(const char *stem, const char *noun);

/* Whether a stem, such as parent, stands for another row of the column's own table. */
bool hslab_stem_is_relative(const char *stem);
