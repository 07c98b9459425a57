/*
 * The types of the values in columns and fields. struct hslab_type itself is in hslab.h. Values in
 * memory always have the machine's byte order.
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

/* The name that numpy gives a type: int64, float32, S12. */
struct hslab_type_name hslab_type_name(struct hslab_type type);

/* Parse a numeric type as numpy spells it: f8, >i4, float32. *swapped is set if big-endian. */
HSLAB_NODISCARD enum hslab_status hslab_type_parse(const char *text, struct hslab_type *type,
                                                   bool *swapped, struct hslab_error *err);

/* Read an integer of any width, and return the bits of its value as an int64 or a uint64. */
static inline uint64_t hslab_load_integer(struct hslab_type type, const void *value)
{
    uint64_t bits = 0;
    memcpy(&bits, value, type.size);
    if (type.kind != HSLAB_INT)
        return bits;

    /* Shifting up and then back down copies the sign into the unused bits. */
    const unsigned unused_bits = (unsigned)(64 - 8 * type.size);
    return (uint64_t)((int64_t)(bits << unused_bits) >> unused_bits);
}

/* Whether float64 holds an integer of a type exactly. bits are as hslab_load_integer() gives them.
 */
static inline bool hslab_fits_double(struct hslab_type type, uint64_t bits)
{
    const uint64_t magnitude = type.kind == HSLAB_INT && (int64_t)bits < 0 ? -bits : bits;
    if (magnitude == 0)
        return true;
    return magnitude >> __builtin_ctzll(magnitude) < (uint64_t)1 << 53;
}
