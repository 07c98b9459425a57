#include "events/relations/names.h"

#include <ctype.h>
#include <stdio.h>

#include "io/file.h"

static const struct {
    const char *word;
    enum hslab_sense sense;
} words[] = {
    {"start", HSLAB_SAYS_START},  {"starts", HSLAB_SAYS_START},  {"first", HSLAB_SAYS_START},
    {"begin", HSLAB_SAYS_START},  {"offset", HSLAB_SAYS_START},  {"offsets", HSLAB_SAYS_START},
    {"stop", HSLAB_SAYS_STOP},    {"stops", HSLAB_SAYS_STOP},    {"end", HSLAB_SAYS_STOP},
    {"ends", HSLAB_SAYS_STOP},    {"last", HSLAB_SAYS_LAST},     {"count", HSLAB_SAYS_COUNT},
    {"counts", HSLAB_SAYS_COUNT}, {"size", HSLAB_SAYS_COUNT},    {"sizes", HSLAB_SAYS_COUNT},
    {"length", HSLAB_SAYS_COUNT}, {"lengths", HSLAB_SAYS_COUNT}, {"len", HSLAB_SAYS_COUNT},
    {"num", HSLAB_SAYS_COUNT},    {"n_items", HSLAB_SAYS_COUNT}, {"n", HSLAB_SAYS_COUNT},
    {"row", HSLAB_SAYS_ROW},      {"rows", HSLAB_SAYS_ROW},      {"index", HSLAB_SAYS_ROW},
    {"indices", HSLAB_SAYS_ROW},  {"idx", HSLAB_SAYS_ROW},       {"range", HSLAB_SAYS_RANGE},
    {"slice", HSLAB_SAYS_RANGE},  {"span", HSLAB_SAYS_RANGE},
};

/* A name without a final _index or the like, as in hit_start_index. Returns its length. */
static size_t length_without_row_word(const char *name)
{
    const char *last = strrchr(name, '_');
    if (!last)
        return strlen(name);
    const size_t w = HSLAB_INDEX_OF(last + 1, words, HSLAB_LENGTH(words));
    const bool is_row_word = w < HSLAB_LENGTH(words) && words[w].sense == HSLAB_SAYS_ROW;
    return is_row_word ? (size_t)(last - name) : strlen(name);
}

/* A name that is too long is cut short. */
static struct hslab_plain_name make_plain(const char *name)
{
    struct hslab_plain_name plain = {0};
    size_t length = 0;
    for (size_t i = 0; name[i] && length + 2 < sizeof plain.text; i++) {
        if (i > 0 && isupper((unsigned char)name[i]) && islower((unsigned char)name[i - 1]))
            plain.text[length++] = '_';
        plain.text[length++] = (char)tolower((unsigned char)name[i]);
    }
    return plain;
}

static void set_stem(struct hslab_reading *reading, const char *text, size_t length)
{
    snprintf(reading->stem.text, sizeof reading->stem.text, "%.*s", (int)length, text);
}

/* Whether the first length characters of a name are WORD, WORD_STEM, STEM_WORD or nSTEM. */
static bool split_name(const char *name, size_t length, const char *word,
                       struct hslab_reading *reading)
{
    const size_t n = strlen(word);
    if (length < n)
        return false;
    if (strncmp(name, word, n) == 0) {
        const size_t skipped = name[n] == '_' ? n + 1 : n;
        set_stem(reading, name + skipped, length > skipped ? length - skipped : 0);
        if (length == n || skipped > n || strcmp(word, "n") == 0)
            return true;
    }
    if (length < n + 2 || name[length - n - 1] != '_' || strncmp(name + length - n, word, n) != 0)
        return false;
    set_stem(reading, name, length - n - 1);
    return true;
}

size_t hslab_read_name(const struct hslab_column *column, struct hslab_reading *readings)
{
    if (!hslab_is_integer(column->type) || column->components == 0 || column->conflict ||
        column->unreadable || column->meaning.logical != HSLAB_PLAIN)
        return 0;
    size_t count = 0;
    const struct hslab_plain_name name = make_plain(column->name);
    const size_t whole = strlen(name.text);
    const size_t shortened = length_without_row_word(name.text);
    for (size_t w = 0; w < HSLAB_LENGTH(words) && count < HSLAB_MOST_READINGS; w++) {
        const bool says_row = words[w].sense == HSLAB_SAYS_ROW;
        const size_t components = words[w].sense == HSLAB_SAYS_RANGE ? 2 : 1;
        if (column->components != components && !says_row)
            continue;
        struct hslab_reading *reading = &readings[count];
        reading->column = column;
        reading->sense = words[w].sense;
        if (split_name(name.text, says_row ? whole : shortened, words[w].word, reading))
            count++;
    }
    return count;
}

struct hslab_plain_name hslab_product_noun(const char *product)
{
    const char *name = hslab_base_name(product);
    const char *after_module = strrchr(name, '.');
    return make_plain(after_module ? after_module + 1 : name);
}

struct hslab_plain_name hslab_group_noun(const char *product)
{
    char group[HSLAB_LONGEST_NAME];
    const char *slash = strrchr(product, '/');
    snprintf(group, sizeof group, "%.*s", slash ? (int)(slash - product) : 0, product);
    return hslab_product_noun(group);
}

bool hslab_stem_is(const char *stem, const char *noun)
{
    const size_t length = strlen(stem);
    if (length > 0 && strncmp(noun, stem, length) == 0) {
        const char *rest = noun + length;
        if (!*rest || strcmp(rest, "s") == 0 || strcmp(rest, "es") == 0 ||
            strcmp(rest, "_table") == 0)
            return true;
    }
    return length > 2 && hslab_ends_with(stem, "ex") && strncmp(noun, stem, length - 2) == 0 &&
           strcmp(noun + length - 2, "ices") == 0;
}

bool hslab_stem_ends_in(const char *stem, const char *noun)
{
    if (hslab_starts_with(stem, "local_"))
        return false; /* it counts within an event */
    while (!hslab_stem_is(stem, noun)) {
        const char *gap = strchr(stem, '_');
        if (!gap)
            return false;
        stem = gap + 1;
    }
    return true;
}

bool hslab_stem_is_relative(const char *stem)
{
    static const char *const relatives[] = {"parents",  "mothers", "daughters", "child",
                                            "children", "next",    "previous",  "prev"};
    for (size_t i = 0; i < HSLAB_LENGTH(relatives); i++)
        if (hslab_stem_is(stem, relatives[i]))
            return true;
    return false;
}
