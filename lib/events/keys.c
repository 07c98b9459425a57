#include "events/keys.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

int hslab_event_key_order(const void *a, const void *b)
{
    return hslab_event_key_compare(a, b);
}

struct hslab_key_text hslab_key_text(const struct hslab_event_key *key)
{
    struct hslab_key_text result = {.text = "file"};
    const size_t level = hslab_key_level(key);
    size_t used = 0;
    for (size_t k = 0; k < level; k++) {
        const char *separator = k > 0 ? ":" : "";
        used += (size_t)snprintf(result.text + used, sizeof result.text - used, "%s%" PRId64,
                                 separator, key->parts[k]);
    }
    return result;
}

/*
 * Parse one to three numbers with colons between them, and set *count to how many there are.
 * Returns the text after them, or NULL if they are malformed.
 */
static const char *parse_parts(const char *text, int64_t *parts, size_t *count)
{
    for (size_t k = 0; k < HSLAB_KEY_PARTS; k++) {
        char *end;
        errno = 0;
        parts[k] = strtoll(text, &end, 10);
        if (end == text || errno != 0)
            return NULL;
        if (*end != ':') {
            *count = k + 1;
            return end;
        }
        text = end + 1;
    }
    return NULL;
}

bool hslab_parse_key(const char *text, struct hslab_event_key *key)
{
    *key = HSLAB_FILE_KEY;
    if (strcmp(text, "file") == 0)
        return true;

    size_t count;
    const char *rest = parse_parts(text, key->parts, &count);
    return rest && *rest == '\0';
}

/*
 * Parse one bound of a range. With a number for every key column, the bound is one event. Otherwise
 * it is a whole run or subrun, and the remaining parts are set to filler. Returns the text after
 * the bound, or NULL if the bound is malformed.
 */
static const char *parse_bound(const char *text, size_t columns, int64_t filler,
                               struct hslab_event_key *key)
{
    int64_t parts[HSLAB_KEY_PARTS];
    size_t count;
    const char *rest = parse_parts(text, parts, &count);
    if (!rest)
        return NULL;

    if (count == columns) {
        *key = (struct hslab_event_key){0};
        for (size_t k = 0; k < count; k++)
            key->parts[hslab_key_part(k, count)] = parts[k];
    } else {
        for (size_t k = 0; k < HSLAB_KEY_PARTS; k++)
            key->parts[k] = k < count ? parts[k] : filler;
    }
    return rest;
}

enum hslab_status hslab_parse_event_range(const char *text, size_t columns,
                                          struct hslab_event_key *low, struct hslab_event_key *high,
                                          struct hslab_error *err)
{
    const char *rest = parse_bound(text, columns, INT64_MIN, low);
    if (rest && *rest == '-')
        rest = parse_bound(rest + 1, columns, INT64_MAX, high);
    else if (rest && *rest == '\0')
        rest = parse_bound(text, columns, INT64_MAX, high); /* A alone means A-A */

    if (!rest || *rest != '\0' || hslab_event_key_compare(low, high) > 0)
        return hslab_misuse(
            err, "--events needs RUN[:SUBRUN[:EVENT]] or an ascending range A-B of those, not '%s'",
            text);
    return HSLAB_OK;
}
