/* Splitting text into records of cells: separators, quotes, comments and line ends. */
#pragma once

#include "base/names.h"

/* How many leading lines decide what the separator is, and how many columns there are. */
#define HSLAB_SAMPLED_LINES 64

/* A line that is neither blank nor a comment. A quoted cell can carry it over several lines. */
struct hslab_text_record {
    char **cells;      /* without quotes or surrounding space */
    size_t count;      /* of cells */
    size_t filled;     /* how many of the cells are not empty */
    size_t line;       /* where it starts, from 1 */
    char *comment;     /* the last comment line before it, without its #, or NULL */
    size_t first_cell; /* private: the index of its first cell among those of all records */
};

struct hslab_text_records {
    struct hslab_text_record *items;
    size_t count;
};

/* Turn CRLF and a lone CR into LF, in place. The other functions here expect this. */
void hslab_text_unify_line_ends(char *text);

/*
 * The first of tab, semicolon, bar and comma that at least half of the leading lines have outside
 * quotes. If there is none, a space, which stands for any run of spaces and tabs.
 */
char hslab_text_choose_separator(const char *text);

/* Split text in place, so that the cells point into it. name is the file's, for messages. */
HSLAB_NODISCARD enum hslab_status hslab_text_scan(struct hslab_pool *pool,
                                                  struct hslab_text_records *records, char *text,
                                                  char separator, const char *name,
                                                  struct hslab_error *err);
