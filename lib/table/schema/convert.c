/*
 * The new type is never narrower. So going from the last value to the first never overwrites one
 * that is still to be read.
 */
#include "table/schema/convert.h"

#include <math.h>

#define CONVERTED_AT_ONCE ((size_t)1024) /* values, which are on the stack */

bool hslab_same_encoding(const struct hslab_column *to, const struct hslab_column *from)
{
    if (!hslab_same_type(to->type, from->type))
        return false;
    if (!hslab_is_masked_integer(&to->meaning, to->type))
        return true;
    if (to->meaning.logical == HSLAB_BOOL && !from->meaning.has_missing)
        return true;
    return from->meaning.has_missing &&
           from->meaning.missing_integer == to->meaning.missing_integer;
}

static void pad_texts(char *out, size_t to_size, const char *in, size_t from_size, size_t n)
{
    for (size_t i = n; i-- > 0;) {
        memmove(out + i * to_size, in + i * from_size, from_size);
        memset(out + i * to_size + from_size, 0, to_size - from_size);
    }
}

static bool convert_to_doubles(double *out, const char *in, const struct hslab_column *from,
                               size_t n, uint64_t *lost)
{
    const struct hslab_type type = from->type;
    const bool may_round = hslab_is_integer(type) && type.size == sizeof(uint64_t);

    /* The kernel's arrays may not overlap, so each block is first copied aside. */
    uint64_t block[CONVERTED_AT_ONCE];
    while (n > 0) {
        const size_t count = hslab_min(n, CONVERTED_AT_ONCE);
        n -= count;
        memcpy(block, in + n * type.size, count * type.size);
        hslab_load_doubles(out + n, &from->meaning, type, block, count);

        for (size_t i = 0; may_round && i < count; i++) {
            if (!isnan(out[n + i]) && !hslab_fits_double(type, block[i])) {
                *lost = block[i];
                return false;
            }
        }
    }
    return true;
}

static bool convert_integers(char *out, const struct hslab_column *to, const char *in,
                             const struct hslab_column *from, size_t n, uint64_t *lost)
{
    const bool loses_sign = from->type.kind == HSLAB_INT && to->type.kind == HSLAB_UINT;
    for (size_t i = n; i-- > 0;) {
        uint64_t value = hslab_load_integer(from->type, in + i * from->type.size);
        if (from->meaning.has_missing && value == from->meaning.missing_integer) {
            value = to->meaning.missing_integer;
        } else if ((loses_sign && (int64_t)value < 0) ||
                   (to->meaning.has_missing && value == to->meaning.missing_integer)) {
            *lost = value;
            return false;
        }
        memcpy(out + i * to->type.size, &value, to->type.size);
    }
    return true;
}

bool hslab_convert_rows(void *out, const struct hslab_column *to, const void *in,
                        const struct hslab_column *from, size_t n, uint64_t *lost)
{
    const size_t values = n * to->components;
    if (to->type.kind == HSLAB_FLOAT)
        return convert_to_doubles(out, in, from, values, lost);
    if (hslab_is_integer(to->type))
        return convert_integers(out, to, in, from, values, lost);
    pad_texts(out, to->type.size, in, from->type.size, values);
    return true;
}
