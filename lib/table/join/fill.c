#include "table/join/fill.h"

#include <math.h>

#include "base/number.h"
#include "kernel/kernel.h"
#include "kernel/move.h"
#include "table/schema/convert.h"
#include "table/schema/merge_column.h"

/* One value, as a column of the type that it was typed in, or else of none if it is missing. */
struct typed {
    struct hslab_column column;
    uint64_t bits; /* of a number */
};

static enum hslab_status refuse(const struct hslab_column *column, const char *text,
                                struct hslab_error *err)
{
    return hslab_misuse(err,
                        "the column '%s' cannot hold '%s'; fill columns one by one, as in "
                        "--fill A=0,B=none",
                        column->name, text);
}

/* Whether text is a name that a column of bools or an enumeration has. If so, set *bits. */
static bool parse_name(const struct hslab_column *column, const char *text, uint64_t *bits)
{
    if (column->meaning.logical == HSLAB_BOOL) {
        *bits = strcmp(text, "true") == 0 ? 1 : 0;
        return *bits == 1 || strcmp(text, "false") == 0;
    }
    if (column->meaning.logical != HSLAB_ENUM)
        return false;
    const struct hslab_enumeration *enumeration = column->meaning.enumeration;
    const size_t i = HSLAB_INDEX_OF(text, enumeration->names, enumeration->count);
    if (i < enumeration->count)
        *bits = (uint64_t)enumeration->values[i];
    return i < enumeration->count;
}

/* Read text as an int64 or a uint64 if it is one, and otherwise as a float64. */
static bool parse_number(struct typed *typed, const char *text)
{
    bool negative;
    uint64_t magnitude;
    const bool is_integer = hslab_parse_integer(text, strlen(text), &negative, &magnitude);
    if (is_integer && (!negative || magnitude <= (uint64_t)INT64_MAX + 1)) {
        typed->column.type = !negative && magnitude > INT64_MAX ? HSLAB_U64 : HSLAB_I64;
        typed->bits = negative ? -magnitude : magnitude;
        return true;
    }

    double real;
    if (!hslab_parse_real(text, &real))
        return false;
    typed->column.type = HSLAB_F64;
    typed->column.untyped = isnan(real);
    memcpy(&typed->bits, &real, sizeof real);
    return true;
}

/* Whether a column of integers has a number among its ordinary values. */
static bool holds_integer(const struct hslab_column *column, const struct typed *typed)
{
    const struct hslab_meaning *meaning = &column->meaning;
    const uint64_t bits = typed->bits;
    if (typed->column.type.kind == HSLAB_FLOAT || hslab_load_integer(column->type, &bits) != bits)
        return false;
    if ((int64_t)bits < 0 && typed->column.type.kind != column->type.kind)
        return false;
    if (meaning->logical == HSLAB_BOOL)
        return bits <= 1;
    return !meaning->has_missing || bits != meaning->missing_integer;
}

/* Change a column as it would be changed if it were read together with another. */
static enum hslab_status widen(struct hslab_pool *pool, struct hslab_column *column,
                               const struct hslab_column *other, struct hslab_error *err)
{
    const struct hslab_column own = *column;
    const struct hslab_part_column parts[] = {{"the table", &own}, {"--fill", other}};
    return hslab_merge_column(pool, column, parts, HSLAB_LENGTH(parts), false, err);
}

static enum hslab_status store_missing(struct hslab_pool *pool, struct hslab_column *column,
                                       void *value, struct hslab_error *err)
{
    struct hslab_column nothing = *column;
    nothing.untyped = true;
    if (!column->meaning.has_missing && widen(pool, column, &nothing, err))
        return HSLAB_FAILED;
    hslab_store_missing(&column->meaning, column->type, value);
    return HSLAB_OK;
}

/* A column of floats takes the nearest value that it has. */
static enum hslab_status store_real(const struct hslab_column *column, const char *text,
                                    void *value, struct hslab_error *err)
{
    double typed;
    if (!hslab_parse_real(text, &typed))
        return refuse(column, text, err);
    double nearest = typed;
    if (column->type.size == sizeof(float))
        nearest = column->meaning.logical == HSLAB_HALF ? hslab_round_to_half(typed) : (float)typed;
    if (isinf(nearest) && !isinf(typed))
        return refuse(column, text, err);
    hslab_narrow(value, column->type, &nearest, 1);
    return HSLAB_OK;
}

/* Store one value for a column of numbers. value has room for 8 bytes. */
static enum hslab_status store_number(struct hslab_pool *pool, struct hslab_column *column,
                                      const char *text, void *value, struct hslab_error *err)
{
    struct typed typed = {.column = *column};
    typed.column.meaning.logical = HSLAB_PLAIN;
    typed.column.meaning.has_missing = false;
    const bool is_name = parse_name(column, text, &typed.bits);
    if (!is_name && !parse_number(&typed, text))
        return refuse(column, text, err);

    if (typed.column.untyped)
        return store_missing(pool, column, value, err);
    if (column->type.kind == HSLAB_FLOAT)
        return store_real(column, text, value, err);
    if (is_name || holds_integer(column, &typed)) {
        memcpy(value, &typed.bits, column->type.size);
        return HSLAB_OK;
    }

    if (widen(pool, column, &typed.column, err))
        return HSLAB_FAILED;
    struct hslab_column scalar = *column;
    scalar.components = 1;
    uint64_t lost;
    if (column->conflict ||
        !hslab_convert_rows(value, &scalar, &typed.bits, &typed.column, 1, &lost))
        return refuse(column, text, err);
    return HSLAB_OK;
}

enum hslab_status hslab_fill_value(struct hslab_pool *pool, struct hslab_column *column,
                                   const char *text, void **value, struct hslab_error *err)
{
    /* A column with no values has only a guess for a type. */
    double number;
    if (text && column->untyped)
        column->type = hslab_parse_real(text, &number) ? HSLAB_F64 : HSLAB_TYPE(HSLAB_STRING, 1);
    if (text)
        column->untyped = false;

    const bool is_text = column->type.kind == HSLAB_STRING;
    if (is_text && text)
        column->type.size = hslab_max(column->type.size, strlen(text));

    /* No number grows beyond 8 bytes. */
    char *row;
    const size_t most_size = hslab_max(column->type.size, sizeof(uint64_t));
    if (HSLAB_NEW(pool, row, hslab_max(column->components, 1) * most_size, err))
        return HSLAB_FAILED;

    enum hslab_status status = HSLAB_OK;
    if (!text || !*text)
        status = store_missing(pool, column, row, err);
    else if (is_text)
        strncpy(row, text, column->type.size);
    else
        status = store_number(pool, column, text, row, err);
    if (status)
        return HSLAB_FAILED;

    const size_t size = column->type.size;
    if (column->components > 1)
        hslab_copy_strided(row + size, size, row, 0, column->components - 1, size);
    *value = row;
    return HSLAB_OK;
}
