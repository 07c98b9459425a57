/* Lists of names, searches by name with suggestions for a misspelt one, and helpers for text. */
#pragma once

#include "base/pool.h"

/* A list of strings. Zero it to start. */
struct hslab_names {
    const char **items;
    size_t count;
};

/* Append a copy of name. */
HSLAB_NODISCARD enum hslab_status hslab_names_add(struct hslab_pool *pool,
                                                  struct hslab_names *names, const char *name,
                                                  struct hslab_error *err);

/* Append the parts of text between separators. A backslash makes the next character ordinary. */
HSLAB_NODISCARD enum hslab_status hslab_names_split(struct hslab_pool *pool,
                                                    struct hslab_names *names, const char *text,
                                                    char separator, struct hslab_error *err);

/*
 * The next two functions search an array of count items, each of size bytes, whose first member is
 * a const char *name. Columns, fields and the items of a struct hslab_names are all like that.
 */

/* The index of the first item with this name, or count if there is none. */
size_t hslab_name_index(const char *name, const void *items, size_t count, size_t size);

/* Set err to "WHERE: no WHAT 'NAME'" and the most similar names. where may be NULL. */
void hslab_name_unknown(struct hslab_error *err, const char *where, const char *what,
                        const char *name, const void *items, size_t count, size_t size);

/* The same two for a typed array. The second has the value HSLAB_FAILED, like hslab_fail(). */
#define HSLAB_INDEX_OF(name, items, count) hslab_name_index(name, items, count, sizeof *(items))
#define hslab_fail_unknown(err, where, what, name, items, count) \
    (hslab_name_unknown(err, where, what, name, items, count, sizeof *(items)), HSLAB_FAILED)

bool hslab_starts_with(const char *text, const char *prefix);
bool hslab_ends_with(const char *text, const char *suffix);

/* Cut white space from both ends, in place. Returns the new start of the text. */
char *hslab_trim(char *text);
