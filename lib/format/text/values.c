#include "format/text/values.h"

#include <math.h>

#include "base/number.h"
#include "format/lines/kinds.h"

/* Each of the next three stores a number, or else a missing value, and returns which it was. */

static inline bool store_real(char *out, const struct hslab_column *column,
                              struct hslab_text_cell cell, char decimal_mark)
{
    double value;
    const bool parsed = hslab_parse_decimal(cell.text, cell.length, decimal_mark, &value);
    if (!parsed)
        value = NAN;
    if (column->type.size == sizeof value) {
        memcpy(out, &value, sizeof value);
        return parsed;
    }
    const float narrow =
        column->meaning.logical == HSLAB_HALF ? hslab_round_to_half(value) : (float)value;
    memcpy(out, &narrow, sizeof narrow);
    return parsed;
}

static inline bool store_integer(char *out, const struct hslab_column *column,
                                 struct hslab_text_cell cell)
{
    bool negative;
    uint64_t bits;
    const bool parsed = hslab_parse_integer(cell.text, cell.length, &negative, &bits);
    if (!parsed)
        bits = column->meaning.missing_integer;
    else if (negative)
        bits = -bits;

    if (column->type.size == sizeof bits) {
        memcpy(out, &bits, sizeof bits);
        return parsed;
    }
    memcpy(out, &bits, column->type.size);
    return parsed && hslab_load_integer(column->type, out) == bits;
}

static bool store_bool(char *out, const struct hslab_column *column, struct hslab_text_cell cell)
{
    if (hslab_cell_is(cell, HSLAB_CELLS(BOOL))) {
        *out = cell.text[0] == 't' || cell.text[0] == 'T' ? 1 : 0;
        return true;
    }
    if (!store_integer(out, column, cell))
        return false;
    *out = *out != 0 ? 1 : 0;
    return true;
}

static inline bool store_number(char *out, const struct hslab_column *column,
                                struct hslab_text_cell cell, char decimal_mark)
{
    if (column->type.kind == HSLAB_FLOAT)
        return store_real(out, column, cell, decimal_mark);
    if (column->meaning.logical == HSLAB_BOOL)
        return store_bool(out, column, cell);
    return store_integer(out, column, cell);
}

static bool is_punctuation(char character)
{
    return character == '[' || character == ']' || character == ',' || character == ' ';
}

/* Store an array that is written as in JSON, such as [[1,2],[3,4]]. An empty cell is missing. */
static bool store_array(char *out, const struct hslab_column *column, struct hslab_text_cell cell)
{
    const char *at = cell.text;
    const char *end = cell.text + cell.length;
    for (size_t i = 0; i < column->components; i++) {
        while (at < end && is_punctuation(*at))
            at++;
        struct hslab_text_cell item = {.text = at};
        while (at < end && !is_punctuation(*at))
            at++;
        item.length = (size_t)(at - item.text);

        const bool is_missing = cell.length == 0 || hslab_cell_is(item, HSLAB_CELLS(NULL));
        if (!store_number(out + i * column->type.size, column, item, '.') &&
            !(is_missing && column->meaning.has_missing))
            return false;
    }
    while (at < end && is_punctuation(*at))
        at++;
    return at == end;
}

size_t hslab_convert_cells(char *out, const struct hslab_column *column,
                           const struct hslab_column_cells *cells, struct hslab_range rows)
{
    const size_t bytes = hslab_column_bytes(column);
    for (size_t row = rows.begin; row < rows.end; row++, out += bytes) {
        const struct hslab_text_cell cell =
            hslab_cell_at(cells->base, cells->places[row * cells->stride]);
        if (column->type.kind == HSLAB_STRING)
            hslab_cell_copy(out, bytes, cell);
        else if (column->rank == 1)
            store_number(out, column, cell, cells->decimal_mark);
        else if (!store_array(out, column, cell))
            return row;
    }
    return SIZE_MAX;
}
