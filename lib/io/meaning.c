#include "io/meaning.h"

#include <math.h>

#include "kernel/kernel.h"

const char *hslab_role_name(enum hslab_role role)
{
    static const char *const names[] = {[HSLAB_POSITION] = "position",
                                        [HSLAB_VELOCITY] = "velocity",
                                        [HSLAB_MASS] = "mass",
                                        [HSLAB_ID] = "id"};
    return names[role];
}

struct hslab_meaning hslab_meaning_as_doubles(struct hslab_meaning meaning)
{
    meaning.logical = HSLAB_PLAIN;
    meaning.enumeration = NULL;
    meaning.missing_integer = 0;
    return meaning;
}

struct hslab_meaning hslab_meaning_same_unit(struct hslab_meaning meaning)
{
    return (struct hslab_meaning){
        .has_missing = meaning.has_missing,
        .unit = meaning.unit,
        .to_cgs = meaning.to_cgs,
        .quantity = meaning.quantity,
    };
}

bool hslab_is_missing(const struct hslab_meaning *meaning, struct hslab_type type,
                      const void *value)
{
    if (!meaning->has_missing)
        return false;
    if (hslab_is_integer(type))
        return hslab_load_integer(type, value) == meaning->missing_integer;
    if (type.kind == HSLAB_STRING)
        return *(const char *)value == '\0';

    if (type.size == sizeof(float)) {
        float single;
        memcpy(&single, value, sizeof single);
        return isnan(single);
    }
    double real;
    memcpy(&real, value, sizeof real);
    return isnan(real);
}

void hslab_store_missing(const struct hslab_meaning *meaning, struct hslab_type type, void *value)
{
    if (hslab_is_integer(type))
        memcpy(value, &meaning->missing_integer, type.size); /* the low bytes come first */
    else if (type.kind == HSLAB_STRING)
        memset(value, 0, type.size);
    else if (type.size == sizeof(float))
        memcpy(value, &(float){NAN}, sizeof(float));
    else
        memcpy(value, &(double){NAN}, sizeof(double));
}

uint64_t hslab_usual_missing_integer(struct hslab_type type)
{
    const size_t bits = 8 * type.size;
    if (type.kind == HSLAB_INT)
        return UINT64_MAX << (bits - 1);
    return UINT64_MAX >> (64 - bits);
}

void hslab_load_doubles(double *out, const struct hslab_meaning *meaning, struct hslab_type type,
                        const void *values, size_t n)
{
    hslab_kernels->widen(out, values, n, type, false);
    if (!hslab_is_masked_integer(meaning, type))
        return;
    for (size_t i = 0; i < n; i++) {
        const char *value = (const char *)values + i * type.size;
        if (hslab_load_integer(type, value) == meaning->missing_integer)
            out[i] = NAN;
    }
}

enum hslab_logical hslab_logical_type(struct hslab_type type, const struct hslab_meaning *meaning)
{
    bool fits = hslab_is_integer(type);
    if (meaning->logical == HSLAB_HALF)
        fits = hslab_same_type(type, HSLAB_F32);
    else if (meaning->logical == HSLAB_BOOL)
        fits = fits && type.size == 1;
    return fits ? meaning->logical : HSLAB_PLAIN;
}
