#include "base/names.h"

#include <ctype.h>
#include <stdio.h>

#define MOST_SUGGESTIONS 4

/* Only this many leading characters decide how similar two names are. */
#define COMPARED_LENGTH 64

enum hslab_status hslab_names_add(struct hslab_pool *pool, struct hslab_names *names,
                                  const char *name, struct hslab_error *err)
{
    if (HSLAB_GROW(pool, names->items, names->count, err) ||
        HSLAB_FORMAT(pool, names->items[names->count], err, "%s", name))
        return HSLAB_FAILED;
    names->count++;
    return HSLAB_OK;
}

/* Copy text to part, without its escapes, up to a separator or the end. Returns where it stopped.
 */
static const char *copy_part(char *part, const char *text, char separator)
{
    while (*text != '\0' && *text != separator) {
        if (text[0] == '\\' && text[1] != '\0')
            text++; /* drop the backslash, and copy whatever follows it */
        *part++ = *text++;
    }
    *part = '\0';
    return text;
}

enum hslab_status hslab_names_split(struct hslab_pool *pool, struct hslab_names *names,
                                    const char *text, char separator, struct hslab_error *err)
{
    char *part;
    if (HSLAB_NEW(pool, part, strlen(text) + 1, err))
        return HSLAB_FAILED;

    for (;;) {
        const char *end = copy_part(part, text, separator);
        if (hslab_names_add(pool, names, part, err))
            return HSLAB_FAILED;
        if (*end == '\0')
            return HSLAB_OK;
        text = end + 1;
    }
}

/* The name of one of an array of items, which is the item's first member. */
static const char *name_at(const void *items, size_t index, size_t size)
{
    const void *item = (const char *)items + index * size;
    return *(const char *const *)item;
}

size_t hslab_name_index(const char *name, const void *items, size_t count, size_t size)
{
    for (size_t i = 0; i < count; i++) {
        if (strcmp(name, name_at(items, i, size)) == 0)
            return i;
    }
    return count;
}

/*
 * Levenshtein's distance, ignoring case: the fewest insertions, deletions and replacements of a
 * character that turn a into b.
 */
static size_t edit_distance(const char *a, const char *b)
{
    const size_t a_length = strnlen(a, COMPARED_LENGTH);
    const size_t b_length = strnlen(b, COMPARED_LENGTH);

    /* After pass i, row[j] is the distance from the first i characters of a to the first j of b. */
    size_t row[COMPARED_LENGTH + 1];
    for (size_t j = 0; j <= COMPARED_LENGTH; j++)
        row[j] = j;

    for (size_t i = 1; i <= a_length; i++) {
        size_t diagonal = row[0]; /* row[j - 1] as the previous pass left it */
        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            const bool same = tolower((unsigned char)a[i - 1]) == tolower((unsigned char)b[j - 1]);
            const size_t by_replacing = same ? diagonal : diagonal + 1;
            const size_t by_inserting_or_deleting = hslab_min(row[j], row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = hslab_min(by_replacing, by_inserting_or_deleting);
        }
    }
    return row[b_length];
}

void hslab_name_unknown(struct hslab_error *err, const char *where, const char *what,
                        const char *name, const void *items, size_t count, size_t size)
{
    /* Going through the distances in turn lists the most similar names without allocating. */
    char suggestions[sizeof err->text] = "";
    size_t suggested = 0;
    for (size_t distance = 0; distance <= COMPARED_LENGTH; distance++) {
        for (size_t i = 0; i < count && suggested < MOST_SUGGESTIONS; i++) {
            const char *candidate = name_at(items, i, size);
            if (edit_distance(name, candidate) != distance)
                continue;
            const size_t used = strlen(suggestions);
            const char *lead = suggested == 0 ? "; nearest: " : ", ";
            snprintf(suggestions + used, sizeof suggestions - used, "%s%s", lead, candidate);
            suggested++;
        }
    }

    hslab_error_set(err, HSLAB_FAULT, "no %s '%s'%s", what, name, suggestions);
    if (where)
        hslab_error_prefix(err, "%s", where);
}

bool hslab_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool hslab_ends_with(const char *text, const char *suffix)
{
    const size_t length = strlen(text);
    const size_t suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

char *hslab_trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;

    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1])) {
        length--;
        text[length] = '\0';
    }
    return text;
}
