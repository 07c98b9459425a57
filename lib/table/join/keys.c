#include "table/join/keys.h"

#include <math.h>

#include "kernel/radix.h"

static enum hslab_side other_side(enum hslab_side side)
{
    return side == HSLAB_LEFT ? HSLAB_RIGHT : HSLAB_LEFT;
}

/* Deciding how two columns compare. */

static bool is_enumeration(const struct hslab_column *column)
{
    return column->meaning.logical == HSLAB_ENUM;
}

static bool is_text(const struct hslab_column *column)
{
    return column->type.kind == HSLAB_STRING;
}

/* The most bytes that a text, or a name in an enumeration, takes. */
static size_t text_room(const struct hslab_column *column)
{
    if (is_text(column))
        return column->type.size;
    const struct hslab_enumeration *enumeration = column->meaning.enumeration;
    size_t room = 1;
    for (size_t i = 0; i < enumeration->count; i++)
        room = hslab_max(room, strlen(enumeration->names[i]));
    return room;
}

static bool can_equal_none(const struct hslab_key_pair *pair, enum hslab_side side)
{
    const struct hslab_column *own = &pair->columns[side];
    const struct hslab_type other = pair->columns[other_side(side)].type;
    if (own->meaning.has_missing || own->type.kind == HSLAB_FLOAT || is_text(own))
        return true;
    if (pair->comparison == HSLAB_AS_INTEGERS)
        return own->type.kind == HSLAB_INT && other.kind == HSLAB_UINT;
    return pair->comparison == HSLAB_NEVER_EQUAL || is_enumeration(own);
}

/* Enumerations go by their names, unless the other column holds plain numbers. */
static enum hslab_status choose_comparison(struct hslab_key_pair *pair,
                                           const struct hslab_table *left,
                                           const struct hslab_table *right, struct hslab_error *err)
{
    const struct hslab_column *a = &pair->columns[HSLAB_LEFT];
    const struct hslab_column *b = &pair->columns[HSLAB_RIGHT];
    const bool a_has_names = is_text(a) || is_enumeration(a);
    const bool b_has_names = is_text(b) || is_enumeration(b);

    pair->words = 1;
    if (a->untyped || b->untyped || left->rows == 0 || right->rows == 0) {
        pair->comparison = HSLAB_NEVER_EQUAL; /* the types may be mere guesses */
    } else if (a_has_names && b_has_names) {
        pair->comparison = HSLAB_AS_TEXT;
        pair->words = hslab_ceil_div(hslab_max(text_room(a), text_room(b)), sizeof(uint64_t));
    } else if (is_text(a) || is_text(b)) {
        return hslab_fail(err, "'%s' holds %s in %s, but '%s' holds %s in %s, so they cannot match",
                          a->name, is_text(a) ? "text" : "numbers", left->name, b->name,
                          is_text(b) ? "text" : "numbers", right->name);
    } else if (a->type.kind == HSLAB_FLOAT && b->type.kind == HSLAB_FLOAT) {
        pair->comparison = HSLAB_AS_FLOATS;
    } else {
        pair->comparison = HSLAB_AS_INTEGERS;
    }

    const char *a_unit = a->meaning.unit;
    const char *b_unit = b->meaning.unit;
    if (a_unit && b_unit && strcmp(a_unit, b_unit) != 0)
        return hslab_fail(err,
                          "'%s' has the unit %s in %s, but '%s' has %s in %s; convert one with "
                          "--define",
                          a->name, a_unit, left->name, b->name, b_unit, right->name);

    pair->can_equal_none[HSLAB_LEFT] = can_equal_none(pair, HSLAB_LEFT);
    pair->can_equal_none[HSLAB_RIGHT] = can_equal_none(pair, HSLAB_RIGHT);
    return HSLAB_OK;
}

/* The components of a table's column, or 0 if it has no column of that name. */
static size_t components_of(const struct hslab_table *table, const char *name)
{
    const size_t c = hslab_table_index_of(table, name);
    return c < table->column_count ? table->columns[c].components : 0;
}

static enum hslab_status add_pair(struct hslab_pool *pool, struct hslab_join_keys *keys,
                                  const struct hslab_table *left, const char *left_name,
                                  const struct hslab_table *right, const char *right_name,
                                  struct hslab_error *err)
{
    struct hslab_key_pair pair = {0};
    if (hslab_table_find_key(left, left_name, &pair.columns[HSLAB_LEFT], err) ||
        hslab_table_find_key(right, right_name, &pair.columns[HSLAB_RIGHT], err) ||
        choose_comparison(&pair, left, right, err) ||
        HSLAB_GROW(pool, keys->pairs, keys->count, err))
        return HSLAB_FAILED;
    keys->pairs[keys->count++] = pair;
    keys->words += pair.words;
    return HSLAB_OK;
}

/*
 * An item is cut at its equals sign, unless a column really has the whole name. A vector gives a
 * pair for each component, and the other table may have those as columns, as group writes them.
 */
static enum hslab_status add_item(struct hslab_pool *pool, struct hslab_join_keys *keys,
                                  const struct hslab_table *left, const struct hslab_table *right,
                                  char *item, struct hslab_error *err)
{
    const char *right_item = item;
    char *equals = strchr(item, '=');
    if (equals && !hslab_table_has(left, item)) {
        *equals = '\0';
        right_item = equals + 1;
    }

    const size_t ours = components_of(left, item);
    const size_t theirs = components_of(right, right_item);
    const size_t components = hslab_max(ours, theirs);
    if (components <= 1)
        return add_pair(pool, keys, left, item, right, right_item, err);
    if (ours != theirs && ours > 0 && theirs > 0)
        return hslab_fail(err, "'%s' has %zu components in %s, but '%s' has %zu in %s", item, ours,
                          left->name, right_item, theirs, right->name);

    for (size_t i = 0; i < components; i++) {
        const char *left_name;
        const char *right_name;
        if (HSLAB_FORMAT(pool, left_name, err, "%s[%zu]", item, i) ||
            HSLAB_FORMAT(pool, right_name, err, "%s[%zu]", right_item, i) ||
            add_pair(pool, keys, left, left_name, right, right_name, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_join_keys_find(struct hslab_pool *pool, struct hslab_join_keys *keys,
                                       const struct hslab_table *left,
                                       const struct hslab_table *right, const char *list,
                                       struct hslab_error *err)
{
    struct hslab_names items = {0};
    *keys = (struct hslab_join_keys){0};
    if (hslab_names_split(pool, &items, list, ',', err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < items.count; i++)
        if (add_item(pool, keys, left, right, (char *)items.items[i], err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

size_t hslab_join_keys_bytes(const struct hslab_join_keys *keys, enum hslab_side side)
{
    size_t bytes = 0;
    for (size_t k = 0; k < keys->count; k++)
        bytes += keys->pairs[k].columns[side].type.size;
    return bytes;
}

/* Turning values into words. */

static double load_real(struct hslab_type type, const char *value)
{
    return type.size == sizeof(float) ? *(const float *)value : *(const double *)value;
}

/* Whether a float is equal to some integer of a signed or unsigned type with 64 bits. */
static bool is_whole(double real, enum hslab_class kind)
{
    const double low = kind == HSLAB_INT ? -0x1p63 : 0;
    const double high = kind == HSLAB_INT ? 0x1p63 : 0x1p64;
    return real >= low && real < high && real == floor(real);
}

/* The name that a value has in a column's enumeration, or NULL. */
static const char *name_of(const struct hslab_column *column, const char *value)
{
    const struct hslab_enumeration *enumeration = column->meaning.enumeration;
    const uint64_t bits = hslab_load_integer(column->type, value);
    for (size_t i = 0; i < enumeration->count; i++)
        if ((uint64_t)enumeration->values[i] == bits)
            return enumeration->names[i];
    return NULL;
}

static void make_text_words(const struct hslab_column *column, size_t word, const char *values,
                            size_t n, uint64_t *out)
{
    const size_t skipped = word * sizeof *out;
    for (size_t i = 0; i < n; i++) {
        const char *value = values + i * column->type.size;
        const char *text = is_text(column) ? value : name_of(column, value);
        size_t length = 0;
        if (text)
            length = is_text(column) ? strnlen(text, column->type.size) : strlen(text);
        out[i] = 0;
        if (length > skipped)
            memcpy(&out[i], text + skipped, hslab_min(length - skipped, sizeof *out));
    }
}

/* An integer's word is its bits, once it is widened to 64. */
static void make_integer_words(struct hslab_type type, enum hslab_class other_kind,
                               const char *values, size_t n, uint64_t *out)
{
    if (type.kind == HSLAB_FLOAT) {
        for (size_t i = 0; i < n; i++) {
            const double real = load_real(type, values + i * type.size);
            out[i] = 0;
            if (is_whole(real, other_kind))
                out[i] = real < 0 ? (uint64_t)(int64_t)real : (uint64_t)real;
        }
    } else if (type.size == sizeof *out) {
        memcpy(out, values, n * sizeof *out);
    } else if (hslab_same_type(type, HSLAB_TYPE(HSLAB_INT, sizeof(int32_t)))) {
        for (size_t i = 0; i < n; i++)
            out[i] = (uint64_t)((const int32_t *)values)[i];
    } else if (type.size == sizeof(uint32_t)) {
        for (size_t i = 0; i < n; i++)
            out[i] = ((const uint32_t *)values)[i];
    } else {
        for (size_t i = 0; i < n; i++)
            out[i] = hslab_load_integer(type, values + i * type.size);
    }
}

void hslab_key_pair_words(const struct hslab_key_pair *pair, enum hslab_side side, size_t word,
                          const void *values, size_t n, uint64_t *out)
{
    const struct hslab_column *column = &pair->columns[side];
    switch (pair->comparison) {
    case HSLAB_AS_INTEGERS:
        make_integer_words(column->type, pair->columns[other_side(side)].type.kind, values, n, out);
        break;
    case HSLAB_AS_FLOATS:
        hslab_make_keys(out, 0, values, column->type.size, n, column->type);
        break;
    case HSLAB_AS_TEXT:
        make_text_words(column, word, values, n, out);
        break;
    case HSLAB_NEVER_EQUAL:
        memset(out, 0, n * sizeof *out);
    }
}

static bool equals_none(const struct hslab_key_pair *pair, enum hslab_side side, const char *value)
{
    const struct hslab_column *column = &pair->columns[side];
    const struct hslab_type type = column->type;
    const enum hslab_class other_kind = pair->columns[other_side(side)].type.kind;
    if (pair->comparison == HSLAB_NEVER_EQUAL || hslab_is_missing(&column->meaning, type, value))
        return true;
    if (pair->comparison == HSLAB_AS_TEXT)
        return is_text(column) ? *value == '\0' : !name_of(column, value);
    if (pair->comparison == HSLAB_AS_FLOATS)
        return isnan(load_real(type, value));
    if (type.kind == HSLAB_FLOAT)
        return !is_whole(load_real(type, value), other_kind);

    /* The bits of a negative integer are those of a large unsigned one too. */
    const bool is_negative = type.kind == HSLAB_INT && (int64_t)hslab_load_integer(type, value) < 0;
    return is_negative && other_kind == HSLAB_UINT;
}

/* Set marks[i] for each of n values that equals none, and leave the other marks as they are. */
static void mark_pair(const struct hslab_key_pair *pair, enum hslab_side side, const void *values,
                      size_t n, bool *marks)
{
    if (!pair->can_equal_none[side])
        return;
    const size_t size = pair->columns[side].type.size;
    for (size_t i = 0; i < n; i++)
        if (equals_none(pair, side, (const char *)values + i * size))
            marks[i] = true;
}

/* The values of all the pairs. */

enum hslab_status hslab_key_values_start(struct hslab_pool *pool, struct hslab_key_values *values,
                                         const struct hslab_join_keys *keys, enum hslab_side side,
                                         struct hslab_error *err)
{
    *values = (struct hslab_key_values){.keys = keys, .side = side};
    if (HSLAB_NEW(pool, values->rows, keys->count, err))
        return HSLAB_FAILED;
    for (size_t k = 0; k < keys->count; k++)
        values->rows[k].pool = pool;
    return HSLAB_OK;
}

enum hslab_status hslab_key_values_read(struct hslab_key_values *values, struct hslab_table *table,
                                        size_t first, size_t n, struct hslab_error *err)
{
    for (size_t k = 0; k < values->keys->count; k++) {
        const struct hslab_column *column = &values->keys->pairs[k].columns[values->side];
        if (hslab_table_read(table, column, first, n, &values->rows[k], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static const char *values_at(const struct hslab_key_values *values, size_t k, size_t offset)
{
    const size_t size = values->keys->pairs[k].columns[values->side].type.size;
    return (const char *)values->rows[k].values + offset * size;
}

void hslab_key_values_mark(const struct hslab_key_values *values, size_t offset, size_t n,
                           bool *marks)
{
    memset(marks, 0, n * sizeof *marks);
    for (size_t k = 0; k < values->keys->count; k++)
        mark_pair(&values->keys->pairs[k], values->side, values_at(values, k, offset), n, marks);
}

void hslab_key_values_words(const struct hslab_key_values *values, size_t offset, size_t n,
                            uint64_t *words)
{
    for (size_t k = 0; k < values->keys->count; k++) {
        const struct hslab_key_pair *pair = &values->keys->pairs[k];
        for (size_t w = 0; w < pair->words; w++) {
            hslab_key_pair_words(pair, values->side, w, values_at(values, k, offset), n, words);
            words += n;
        }
    }
}
