#include "table/sort/keys.h"

#include "kernel/radix.h"

#define LAST_KEY UINT64_MAX /* that of NaN */

/* Make words sort the other way round. The key of NaN stays last. */
static void reverse_order(uint64_t *words, size_t n, bool of_floats)
{
    for (size_t i = 0; i < n; i++) {
        const bool is_nan = of_floats && words[i] == LAST_KEY;
        words[i] = is_nan ? words[i] : ~words[i];
    }
}

/* The key that a column's missing integer would have as an ordinary value. */
static uint64_t ordinary_key_of_missing(const struct hslab_column *column)
{
    uint64_t key;
    hslab_make_keys(&key, 0, &column->meaning.missing_integer, column->type.size, 1, column->type);
    return key;
}

/* Every key may be in use, so those above the missing one move down to make room at the top. */
static void put_missing_integers_last(uint64_t *keys, size_t n, uint64_t missing)
{
    for (size_t i = 0; i < n; i++) {
        const uint64_t moved = keys[i] > missing ? keys[i] - 1 : keys[i];
        keys[i] = keys[i] == missing ? LAST_KEY : moved;
    }
}

static void put_empty_texts_last(uint64_t *keys, const char *texts, size_t size, size_t n)
{
    for (size_t i = 0; i < n; i++)
        if (texts[i * size] == '\0')
            keys[i] = LAST_KEY;
}

void hslab_column_keys(uint64_t *keys, size_t word, const struct hslab_column *column,
                       bool descending, const void *values, size_t n)
{
    const struct hslab_type type = column->type;
    hslab_make_keys(keys, word, values, type.size, n, type);
    if (descending)
        reverse_order(keys, n, type.kind == HSLAB_FLOAT);

    if (hslab_is_masked_integer(&column->meaning, type)) {
        const uint64_t missing = ordinary_key_of_missing(column);
        put_missing_integers_last(keys, n, descending ? ~missing : missing);
    } else if (column->meaning.has_missing && type.kind == HSLAB_STRING && word == 0) {
        put_empty_texts_last(keys, values, type.size, n);
    }
}

void hslab_column_key_value(void *value, const uint64_t *key, const struct hslab_column *column)
{
    if (column->meaning.has_missing && key[0] == LAST_KEY) {
        hslab_store_missing(&column->meaning, column->type, value);
    } else if (hslab_is_masked_integer(&column->meaning, column->type)) {
        const uint64_t ordinary = key[0] >= ordinary_key_of_missing(column) ? key[0] + 1 : key[0];
        hslab_key_value(value, &ordinary, column->type);
    } else {
        hslab_key_value(value, key, column->type);
    }
}

void hslab_key_column_value(void *value, const uint64_t *words, const struct hslab_key *key,
                            size_t column)
{
    for (size_t k = 0; k < column; k++)
        words += hslab_key_words(key->columns[k].type);
    hslab_column_key_value(value, words, &key->columns[column]);
}

struct hslab_key hslab_key_part(const struct hslab_key *key, struct hslab_range columns)
{
    struct hslab_key part = {
        .columns = key->columns + columns.begin,
        .descending = key->descending + columns.begin,
        .count = columns.end - columns.begin,
    };
    for (size_t k = 0; k < part.count; k++)
        part.words += hslab_key_words(part.columns[k].type);
    return part;
}

enum hslab_status hslab_scan_keys(const struct hslab_scan *scan, const struct hslab_key *key,
                                  struct hslab_rows *rows, uint64_t *words, struct hslab_error *err)
{
    for (size_t k = 0; k < key->count && scan->count > 0; k++) {
        const struct hslab_column *column = &key->columns[k];
        if (hslab_scan_read(scan, column, false, rows, err))
            return HSLAB_FAILED;
        for (size_t w = 0; w < hslab_key_words(column->type); w++) {
            hslab_column_keys(words, w, column, false, rows->values, scan->count);
            words += scan->count;
        }
    }
    return HSLAB_OK;
}

long double hslab_load_number(struct hslab_type type, const void *value)
{
    if (type.kind == HSLAB_INT)
        return (int64_t)hslab_load_integer(type, value);
    if (type.kind == HSLAB_UINT)
        return hslab_load_integer(type, value);
    if (type.size == sizeof(float)) {
        float single;
        memcpy(&single, value, sizeof single);
        return single;
    }
    double real;
    memcpy(&real, value, sizeof real);
    return real;
}
