#include "events/relations/pointers.h"

#include <stdio.h>

#define ICETRAY_INDEX "__I3Index__/"
#define LONGEST_NAME 256

/* What a word in a column's name says of its numbers. */
enum sense { START, STOP, LAST, COUNT, ROW, SENSES };

static const struct {
    const char *word;
    enum sense sense;
} words[] = {
    {"start", START}, {"first", START},  {"begin", START}, {"offset", START}, {"offsets", START},
    {"stop", STOP},   {"end", STOP},     {"last", LAST},   {"count", COUNT},  {"counts", COUNT},
    {"size", COUNT},  {"length", COUNT}, {"len", COUNT},   {"num", COUNT},    {"n_items", COUNT},
    {"n", COUNT},     {"row", ROW},      {"index", ROW},   {"idx", ROW},
};

/* A name without a final _index or the like, as in hit_start_index. Returns its length. */
static size_t length_without_row_word(const char *name)
{
    const char *last = strrchr(name, '_');
    if (!last)
        return strlen(name);
    const size_t w = HSLAB_INDEX_OF(last + 1, words, HSLAB_LENGTH(words));
    const bool is_row_word = w < HSLAB_LENGTH(words) && words[w].sense == ROW;
    return is_row_word ? (size_t)(last - name) : strlen(name);
}

/* Whether a stem names a product, or one of its rows: hit, hits and vertex all do for theirs. */
static bool stem_names(const char *stem, size_t length, const char *product)
{
    const char *name = hslab_base_name(product);
    const char *after_module = strrchr(name, '.');
    if (after_module)
        name = after_module + 1;
    if (strncmp(name, stem, length) == 0) {
        const char *rest = name + length;
        if (!*rest || strcmp(rest, "s") == 0 || strcmp(rest, "es") == 0 ||
            strcmp(rest, "_table") == 0)
            return true;
    }
    const bool ends_in_ex = length > 2 && strncmp(stem + length - 2, "ex", 2) == 0;
    return ends_in_ex && strncmp(name, stem, length - 2) == 0 &&
           strcmp(name + length - 2, "ices") == 0;
}

/* A column's name, as a word and a stem, which may be empty. */
struct reading {
    const struct hslab_column *column;
    enum sense sense;
    const char *stem;
    size_t stem_length;
};

/* Whether the first length characters of a name are WORD, WORD_STEM, STEM_WORD or nSTEM. */
static bool split_name(const char *name, size_t length, const char *word, struct reading *reading)
{
    const size_t n = strlen(word);
    if (length < n)
        return false;
    if (strncmp(name, word, n) == 0) {
        const size_t skipped = name[n] == '_' ? n + 1 : n;
        reading->stem = name + skipped;
        reading->stem_length = length > skipped ? length - skipped : 0;
        if (length == n || skipped > n || strcmp(word, "n") == 0)
            return true;
    }
    if (length < n + 2 || name[length - n - 1] != '_' || strncmp(name + length - n, word, n) != 0)
        return false;
    reading->stem = name;
    reading->stem_length = length - n - 1;
    return true;
}

/* The most that are tried for one name. neutrino_index has two: n eutrino, and neutrino index. */
#define MOST_READINGS 4

/* Give the ways in which a column's name can be read, and return their number. */
static size_t read_name(const struct hslab_column *column, struct reading *readings)
{
    if (!hslab_is_integer(column->type) || column->components != 1 || column->conflict ||
        column->unreadable || column->meaning.logical != HSLAB_PLAIN)
        return 0;
    size_t count = 0;
    const size_t whole = strlen(column->name);
    const size_t shortened = length_without_row_word(column->name);
    for (size_t w = 0; w < HSLAB_LENGTH(words) && count < MOST_READINGS; w++) {
        struct reading reading = {.column = column, .sense = words[w].sense};
        const size_t length = reading.sense == ROW ? whole : shortened;
        if (split_name(column->name, length, words[w].word, &reading))
            readings[count++] = reading;
    }
    return count;
}

struct search {
    struct hslab_events *events;
    struct hslab_product *holder;
    struct reading *readings; /* of all the holder's columns */
    size_t reading_count;
};

static enum hslab_status add_pointer(const struct search *search, struct hslab_pointer pointer,
                                     enum hslab_pointer_kind kind, const struct hslab_column *first,
                                     const struct hslab_column *second, struct hslab_error *err)
{
    struct hslab_events *events = search->events;
    pointer.holder = search->holder;
    pointer.kind = kind;
    pointer.columns[0] = *first;
    if (second)
        pointer.columns[1] = *second;
    if (HSLAB_GROW(events->pool, events->pointers, events->pointer_count, err))
        return HSLAB_FAILED;
    events->pointers[events->pointer_count++] = pointer;
    return HSLAB_OK;
}

/* Add the pointer that two of the columns make together, if any do. *found tells. */
static enum hslab_status add_pair(const struct search *search, struct hslab_pointer pointer,
                                  const struct hslab_column *const *columns, bool *found,
                                  struct hslab_error *err)
{
    const struct hslab_column *start = columns[START] ? columns[START] : columns[ROW];
    *found = start && (columns[STOP] || columns[LAST] || columns[COUNT]);
    if (!*found)
        return HSLAB_OK;
    if (columns[STOP])
        return add_pointer(search, pointer, HSLAB_STARTS_AND_STOPS, start, columns[STOP], err);
    if (columns[LAST])
        return add_pointer(search, pointer, HSLAB_FIRST_AND_LAST_ROWS, start, columns[LAST], err);
    return add_pointer(search, pointer, HSLAB_STARTS_AND_COUNTS, start, columns[COUNT], err);
}

/* Find, for each sense, the column whose stem names a target or, if that is NULL, has no stem. */
static void collect_columns(const struct search *search, const struct hslab_product *target,
                            const struct hslab_column **columns)
{
    for (size_t r = 0; r < search->reading_count; r++) {
        const struct reading *reading = &search->readings[r];
        const size_t length = reading->stem_length;
        if (target ? length > 0 && stem_names(reading->stem, length, target->name) : length == 0)
            columns[reading->sense] = reading->column;
    }
}

/* Add the pointers of the columns that are named after a target. */
static enum hslab_status add_named(const struct search *search, struct hslab_product *target,
                                   struct hslab_error *err)
{
    const struct hslab_column *columns[SENSES] = {0};
    collect_columns(search, target, columns);
    struct hslab_pointer pointer = {.target = target};
    bool has_pair;
    if (add_pair(search, pointer, columns, &has_pair, err))
        return HSLAB_FAILED;

    /* The meanings of a column that is alone. NEXT's is certain. */
    static const enum hslab_pointer_kind kinds[] = {
        [START] = HSLAB_STARTS, [STOP] = HSLAB_ENDS,  [LAST] = HSLAB_LAST_ROWS,
        [COUNT] = HSLAB_COUNTS, [ROW] = HSLAB_STARTS,
    };
    for (enum sense sense = 0; sense < SENSES; sense++) {
        const struct hslab_column *column = columns[sense];
        if (!column)
            continue;
        pointer.certain = sense == LAST && target->keys.found == 0 &&
                          hslab_in_same_group(search->holder, target) &&
                          search->holder->table.records;
        if (!has_pair && add_pointer(search, pointer, kinds[sense], column, NULL, err))
            return HSLAB_FAILED;
        pointer.certain = false;
        const bool may_be_one_row = sense != COUNT && sense != STOP;
        pointer.names_rows = sense == ROW && search->holder->keys.found == 0;
        if (may_be_one_row && add_pointer(search, pointer, HSLAB_SINGLE_ROWS, column, NULL, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* The product whose name is the first length characters of a text and then an ending, or NULL. */
static struct hslab_product *find_product(struct hslab_events *events, const char *text,
                                          size_t length, const char *ending)
{
    char name[2 * LONGEST_NAME];
    snprintf(name, sizeof name, "%.*s%s", (int)length, text, ending);
    struct hslab_product *product = hslab_events_find(events, name);
    return product && product->table.column_count > 0 ? product : NULL;
}

/* The product of which the holder is the index, to judge by its name, or NULL. */
static struct hslab_product *find_indexed_product(const struct search *search, bool *certain)
{
    const char *name = search->holder->name;
    *certain = true;
    if (hslab_starts_with(name, ICETRAY_INDEX))
        return find_product(search->events, "", 0, name + strlen(ICETRAY_INDEX));
    if (hslab_ends_with(name, "/_indices"))
        return find_product(search->events, name, strlen(name) - strlen("/_indices"), "");

    *certain = false;
    if (!hslab_ends_with(name, "_indices") && !hslab_ends_with(name, "_index"))
        return NULL;
    return find_product(search->events, name, (size_t)(strrchr(name, '_') - name), "");
}

/* Add the pointers of columns such as start and stop, which do not name their target. */
static enum hslab_status add_unnamed(const struct search *search, struct hslab_error *err)
{
    struct hslab_events *events = search->events;
    const struct hslab_table *table = &search->holder->table;
    const struct hslab_column *columns[SENSES] = {0};
    collect_columns(search, NULL, columns);
    struct hslab_pointer pointer = {0};
    pointer.target = find_indexed_product(search, &pointer.certain);
    pointer.zeros_mean_none = hslab_starts_with(search->holder->name, ICETRAY_INDEX);
    bool found = true;
    if (!pointer.target) {
        pointer.certain = false;
        for (size_t p = 0; p < events->product_count && found; p++) {
            pointer.target = &events->products[p];
            const bool may_be = pointer.target != search->holder && pointer.target->table.rows > 0;
            if (may_be && add_pair(search, pointer, columns, &found, err))
                return HSLAB_FAILED;
        }
        return HSLAB_OK;
    }

    if (add_pair(search, pointer, columns, &found, err))
        return HSLAB_FAILED;
    if (found || table->column_count == 0 || !hslab_is_integer(table->columns[0].type))
        return HSLAB_OK;

    /* Two numbers in each row, whatever they are called, are a start and a count. */
    const struct hslab_column *only = &table->columns[0];
    if (table->column_count == 1 && only->components == 2) {
        const struct hslab_column start = hslab_column_component(only, 0);
        const struct hslab_column count = hslab_column_component(only, 1);
        return add_pointer(search, pointer, HSLAB_STARTS_AND_COUNTS, &start, &count, err);
    }
    if (table->column_count != 2 || !hslab_is_integer(only[1].type) ||
        only[0].components * only[1].components != 1)
        return HSLAB_OK;
    return add_pointer(search, pointer, HSLAB_STARTS_AND_COUNTS, &only[0], &only[1], err);
}

/* LEGEND's ragged arrays can nest: their values may be a ragged array in turn. */
static enum hslab_status add_cumulative_lengths(const struct search *search,
                                                struct hslab_error *err)
{
    const char *name = search->holder->name;
    const size_t length = (size_t)(hslab_base_name(name) - name);
    const struct hslab_column *column = &search->holder->table.columns[0];
    struct hslab_pointer pointer = {.certain = true};
    pointer.target = find_product(search->events, name, length, "flattened_data");
    if (!pointer.target)
        pointer.target =
            find_product(search->events, name, length, "flattened_data/cumulative_length");
    if (!pointer.target || !hslab_is_integer(column->type) || column->components != 1)
        return HSLAB_OK;
    return add_pointer(search, pointer, HSLAB_ENDS, column, NULL, err);
}

static bool is_key(const struct hslab_product *product, size_t c)
{
    for (size_t k = 0; k < product->keys.count; k++)
        if (product->keys.present[k] && product->keys.columns[k].index == c)
            return true;
    return false;
}

static enum hslab_status search_product(struct hslab_events *events, struct hslab_product *holder,
                                        struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct search search = {.events = events, .holder = holder};
    if (strcmp(hslab_base_name(holder->name), "cumulative_length") == 0)
        return add_cumulative_lengths(&search, err);

    const struct hslab_table *table = &holder->table;
    if (HSLAB_NEW(&local, search.readings, MOST_READINGS * table->column_count, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < table->column_count; c++)
        if (!is_key(holder, c))
            search.reading_count +=
                read_name(&table->columns[c], search.readings + search.reading_count);
    if (add_unnamed(&search, err))
        return HSLAB_FAILED;

    /* Namesakes in the holder's own group come first. */
    for (int pass = 0; pass < 2 && search.reading_count > 0; pass++) {
        for (size_t p = 0; p < events->product_count; p++) {
            struct hslab_product *target = &events->products[p];
            if (target->table.rows == 0 || hslab_in_same_group(holder, target) != (pass == 0))
                continue;
            if (add_named(&search, target, err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}

enum hslab_status hslab_find_pointers(struct hslab_events *events, struct hslab_error *err)
{
    for (size_t p = 0; p < events->product_count; p++) {
        struct hslab_product *holder = &events->products[p];
        if (holder->table.rows == 0 || holder->form.storage == HSLAB_SCALAR)
            continue;
        if (search_product(events, holder, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* No table has so many rows as the bounds, within which sums cannot overflow. */
static int64_t clamp(int64_t number)
{
    const int64_t most = INT64_MAX / 4;
    if (number > most)
        return most;
    return number < -most ? -most : number;
}

/* The value that stands for no row in a column: its _FillValue, or the highest of its type. */
static uint64_t mark_of_none(const struct hslab_column *column)
{
    struct hslab_attribute fill;
    uint64_t bits;
    if (hslab_attributes_find(column->meaning.attributes, "_FillValue", &fill) && fill.count == 1 &&
        hslab_attribute_integer(&fill, 0, column->type, &bits))
        return bits;
    return hslab_usual_missing_integer(column->type);
}

/* Read n rows of one of a pointer's columns, with -1 for the mark of none unless it is a row. */
static enum hslab_status read_numbers(struct hslab_pool *pool, const struct hslab_pointer *pointer,
                                      size_t which, size_t target_rows, size_t first, size_t n,
                                      int64_t *numbers, struct hslab_error *err)
{
    const struct hslab_column *column = &pointer->columns[which];
    const struct hslab_type type = column->type;
    const uint64_t none = mark_of_none(column);
    struct hslab_rows rows = {.pool = pool};
    if (hslab_table_read(&pointer->holder->table, column, first, n, &rows, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < n; i++) {
        const uint64_t bits = hslab_load_integer(type, (const char *)rows.values + i * type.size);
        numbers[i] = bits == none && bits > target_rows ? -1 : clamp((int64_t)bits);
    }
    return HSLAB_OK;
}

/* own points at the row's number in the first column, between those of its neighbours. */
static struct hslab_pointed_rows to_range(enum hslab_pointer_kind kind, const int64_t *own,
                                          int64_t second)
{
    switch (kind) {
    case HSLAB_LAST_ROWS:
        return (struct hslab_pointed_rows){own[-1] + 1, own[0] + 1};
    case HSLAB_ENDS:
    case HSLAB_COUNTS:
        return (struct hslab_pointed_rows){own[-1], own[0]};
    case HSLAB_STARTS:
        return (struct hslab_pointed_rows){own[0], own[1]};
    case HSLAB_STARTS_AND_STOPS:
        return (struct hslab_pointed_rows){own[0], second};
    case HSLAB_FIRST_AND_LAST_ROWS:
        return (struct hslab_pointed_rows){own[0], second + 1};
    case HSLAB_STARTS_AND_COUNTS:
        return (struct hslab_pointed_rows){own[0], own[0] + second};
    default:
        return (struct hslab_pointed_rows){own[0], own[0] + 1};
    }
}

enum hslab_status hslab_read_pointer(const struct hslab_pointer *pointer,
                                     const struct hslab_part *part, struct hslab_range rows,
                                     size_t target_rows, struct hslab_pointed_rows *pointed,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t n = rows.end - rows.begin;
    const size_t first = part->rows.begin + rows.begin;
    int64_t *numbers; /* with one more on each side */
    int64_t *seconds;
    if (HSLAB_NEW(&local, numbers, n + 2, err) || HSLAB_NEW(&local, seconds, n, err))
        return HSLAB_FAILED;
    numbers[0] = pointer->kind == HSLAB_LAST_ROWS ? -1 : 0;
    numbers[n + 1] = (int64_t)target_rows;

    const size_t before = rows.begin > 0 ? 1 : 0;
    const size_t after = rows.end < part->table->rows ? 1 : 0;
    if (read_numbers(&local, pointer, 0, target_rows, first - before, before + n + after,
                     numbers + 1 - before, err))
        return HSLAB_FAILED;
    if (pointer->columns[1].name &&
        read_numbers(&local, pointer, 1, target_rows, first, n, seconds, err))
        return HSLAB_FAILED;

    for (size_t i = 0; i < n; i++) {
        if (pointer->kind == HSLAB_COUNTS)
            numbers[i + 1] = clamp(numbers[i] + numbers[i + 1]);
        pointed[i] = to_range(pointer->kind, &numbers[i + 1], seconds[i]);
    }
    return HSLAB_OK;
}
