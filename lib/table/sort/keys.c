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
