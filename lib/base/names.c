#include "base/names.h"

#include <ctype.h>
#include <stdio.h>

#define SUGGESTIONS 4
#define COMPARED 64 /* leading characters that decide how near two names are */

enum hslab_status hslab_names_add(struct hslab_pool *pool, struct hslab_names *names,
                                  const char *name, struct hslab_error *err)
{
    if (HSLAB_GROW(pool, names->items, names->count, err) ||
        HSLAB_FORMAT(pool, names->items[names->count], err, "%s", name))
        return HSLAB_FAILED;
    names->count++;
    return HSLAB_OK;
}

enum hslab_status hslab_names_split(struct hslab_pool *pool, struct hslab_names *names,
                                    const char *text, char separator, struct hslab_error *err)
{
    char *part;
    if (HSLAB_NEW(pool, part, strlen(text) + 1, err))
        return HSLAB_FAILED;
    do {
        size_t length = 0;
        for (; *text && *text != separator; text++) {
            text += text[0] == '\\' && text[1];
            part[length++] = *text;
        }
        part[length] = 0;
        if (hslab_names_add(pool, names, part, err))
            return HSLAB_FAILED;
    } while (*text++);
    return HSLAB_OK;
}

static const char *name_at(const void *items, size_t index, size_t size)
{
    return *(const char *const *)((const char *)items + index * size);
}

size_t hslab_name_index(const char *name, const void *items, size_t count, size_t size)
{
    size_t i = 0;
    while (i < count && strcmp(name, name_at(items, i, size)) != 0)
        i++;
    return i;
}

/* Levenshtein's, ignoring case. */
static size_t distance(const char *a, const char *b)
{
    const size_t length = strnlen(b, COMPARED);
    size_t row[COMPARED + 1];
    for (size_t j = 0; j <= COMPARED; j++)
        row[j] = j;
    for (size_t i = 0; a[i] && i < COMPARED; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            const size_t changed =
                diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j - 1]));
            diagonal = row[j];
            row[j] = hslab_min(changed, hslab_min(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

void hslab_name_unknown(struct hslab_error *err, const char *where, const char *what,
                        const char *name, const void *items, size_t count, size_t size)
{
    char list[sizeof err->text] = "";
    size_t listed = 0;
    for (size_t edits = 0; edits <= COMPARED; edits++)
        for (size_t i = 0; i < count && listed < SUGGESTIONS; i++)
            if (distance(name, name_at(items, i, size)) == edits)
                snprintf(list + strlen(list), sizeof list - strlen(list), "%s%s",
                         listed++ ? ", " : "; nearest: ", name_at(items, i, size));
    hslab_error_set(err, HSLAB_FAULT, "no %s '%s'%s", what, name, list);
    if (where)
        hslab_error_prefix(err, "%s", where);
}

bool hslab_starts_with(const char *text, const char *prefix)
{
    return !strncmp(text, prefix, strlen(prefix));
}

bool hslab_ends_with(const char *text, const char *suffix)
{
    const size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && !strcmp(text + length - tail, suffix);
}

char *hslab_trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (size_t n = strlen(text); n && isspace((unsigned char)text[n - 1]); n--)
        text[n - 1] = 0;
    return text;
}
