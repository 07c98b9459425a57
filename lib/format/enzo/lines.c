#include "format/enzo/lines.h"

#include <math.h>

#include "base/names.h"
#include "base/number.h"

#define LARGEST_INTEGER 0x1p52 /* integers are kept as doubles, which hold these exactly */

bool hslab_enzo_next_line(struct hslab_enzo_lines *lines)
{
    while (lines->rest) {
        char *line = strsep(&lines->rest, "\n");
        lines->number++;

        char *equals = strchr(line, '=');
        if (equals) {
            *equals = '\0';
            lines->key = hslab_trim(line);
            lines->values = hslab_trim(equals + 1);
            return true;
        }
    }
    return false;
}

static bool is_allowed(const struct hslab_enzo_key *key, double value)
{
    if (!key->integer)
        return isfinite(value);
    return value >= 0 && value <= LARGEST_INTEGER && value == floor(value);
}

enum hslab_status hslab_enzo_parse_numbers(struct hslab_enzo_lines *lines,
                                           const struct hslab_enzo_key *keys,
                                           struct hslab_enzo_numbers *found, size_t key_count,
                                           struct hslab_error *err)
{
    const size_t k = HSLAB_INDEX_OF(lines->key, keys, key_count);
    if (k == key_count)
        return HSLAB_OK;

    struct hslab_enzo_numbers *numbers = &found[k];
    numbers->count = 0;
    char *state;
    const char *word = strtok_r(lines->values, " \t", &state);
    while (word && numbers->count < HSLAB_LENGTH(numbers->values)) {
        double value;
        if (!hslab_parse_real(word, &value))
            break; /* a unit or a comment */
        if (!is_allowed(&keys[k], value))
            return hslab_fail(err, "%s: line %zu: %s cannot be %s", lines->file, lines->number,
                              lines->key, word);
        numbers->values[numbers->count++] = value;
        word = strtok_r(NULL, " \t", &state);
    }
    return HSLAB_OK;
}
