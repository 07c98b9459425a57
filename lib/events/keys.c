#include "events/keys.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "par/collective.h"

int hslab_event_key_order(const void *a, const void *b)
{
    return hslab_event_key_compare(a, b);
}

enum hslab_status hslab_key_set_add(struct hslab_pool *pool, struct hslab_key_set *set,
                                    const struct hslab_event_key *keys, size_t n,
                                    struct hslab_error *err)
{
    for (size_t i = 0; i < n; i++) {
        if (set->count > 0 && hslab_event_key_compare(&keys[i], &set->keys[set->count - 1]) == 0)
            continue;
        if (HSLAB_GROW(pool, set->keys, set->count, err))
            return HSLAB_FAILED;
        set->keys[set->count++] = keys[i];
    }
    return HSLAB_OK;
}

void hslab_key_set_sort(struct hslab_key_set *set)
{
    if (set->count == 0)
        return;
    qsort(set->keys, set->count, sizeof *set->keys, hslab_event_key_order);
    size_t kept = 1;
    for (size_t i = 1; i < set->count; i++)
        if (hslab_event_key_compare(&set->keys[i], &set->keys[kept - 1]) != 0)
            set->keys[kept++] = set->keys[i];
    set->count = kept;
}

enum hslab_status hslab_key_set_gather(struct hslab_pool *pool, const struct hslab_world *world,
                                       struct hslab_key_set *set, struct hslab_error *err)
{
    const struct hslab_span mine = {.data = set->keys, .bytes = set->count * sizeof *set->keys};
    struct hslab_span all;
    if (hslab_all_gather(pool, world, mine, &all, err))
        return HSLAB_FAILED;
    *set = (struct hslab_key_set){.keys = all.data, .count = all.bytes / sizeof *set->keys};
    hslab_key_set_sort(set);
    return HSLAB_OK;
}

static bool is_lower(const struct hslab_key_set *set, size_t i, const struct hslab_event_key *key,
                     size_t parts)
{
    return i < set->count && hslab_event_key_compare_parts(&set->keys[i], key, parts) < 0;
}

bool hslab_key_set_has(struct hslab_key_set *set, const struct hslab_event_key *key, size_t parts)
{
    /* Find the first key that is not lower. It is usually the last one found, or the next. */
    size_t low = 0;
    size_t high = set->count;
    const size_t last = set->last_found;
    if (last > 0 && is_lower(set, last - 1, key, parts))
        low = last;
    if (last + 1 < high && !is_lower(set, last + 1, key, parts))
        high = last + 1;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (is_lower(set, middle, key, parts))
            low = middle + 1;
        else
            high = middle;
    }
    set->last_found = low;
    return low < set->count && hslab_event_key_compare_parts(&set->keys[low], key, parts) == 0;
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
