/* Lists of names: splitting what users type, and finding what they meant. */
#pragma once

#include "base/pool.h"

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
 * The next two search count structures of size bytes whose first member is a const char *name, such
 * as columns, fields or the items of a list.
 */

/* The index of the first with this name, or count. */
size_t hslab_name_index(const char *name, const void *items, size_t count, size_t size);

/* Set err to "WHERE: no WHAT 'NAME'" and the nearest names. where may be NULL. */
void hslab_name_unknown(struct hslab_error *err, const char *where, const char *what,
                        const char *name, const void *items, size_t count, size_t size);

#define HSLAB_INDEX_OF(name, items, count) hslab_name_index(name, items, count, sizeof *(items))
#define hslab_fail_unknown(err, where, what, name, items, count) \
    (hslab_name_unknown(err, where, what, name, items, count, sizeof *(items)), HSLAB_FAILED)

bool hslab_starts_with(const char *text, const char *prefix);
bool hslab_ends_with(const char *text, const char *suffix);

/* Cut white space from both ends, in place. */
char *hslab_trim(char *text);
