/*
 * The types of values in columns and fields. In memory they always have the machine's byte order.
 */
#pragma once

#include "base/error.h"
#include "base/size.h"

/* Returned by value, so that a name can be an argument of printf. */
struct hslab_type_name {
    char text[24];
};

static inline bool hslab_same_type(struct hslab_type a, struct hslab_type b)
{
    return a.kind == b.kind && a.size == b.size;
}

static inline bool hslab_is_integer(struct hslab_type type)
{
    return type.kind == HSLAB_INT || type.kind == HSLAB_UINT;
}

/* numpy's name: int64, float32, S12. */
struct hslab_type_name hslab_type_name(struct hslab_type type);

/* Parse a numeric type as numpy spells it: f8, >i4, float32. *swapped means big-endian. */
HSLAB_NODISCARD enum hslab_status hslab_type_parse(const char *text, struct hslab_type *type,
                                                   bool *swapped, struct hslab_error *err);

/* One integer of any width, as the bits of its int64 or uint64 value. */
static inline uint64_t hslab_load_integer(struct hslab_type type, const void *value)
{
    const unsigned spare = (unsigned)(64 - 8 * type.size);
    uint64_t bits = 0;
    memcpy(&bits, value, type.size);
    return type.kind == HSLAB_INT ? (uint64_t)((int64_t)(bits << spare) >> spare) : bits;
}
