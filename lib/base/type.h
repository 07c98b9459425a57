/*
 * The types of values in columns and fields. In memory they always have the machine's byte order.
 */
#pragma once

#include "base/error.h"
#include "base/size.h"

enum hslab_class { HSLAB_INT, HSLAB_UINT, HSLAB_FLOAT, HSLAB_STRING };

/* Integers have 1, 2, 4 or 8 bytes and floats 4 or 8. Strings are padded with NULs to size. */
struct hslab_type {
    enum hslab_class class;
    size_t size;
};

#define HSLAB_I32 ((struct hslab_type){HSLAB_INT, 4})
#define HSLAB_I64 ((struct hslab_type){HSLAB_INT, 8})
#define HSLAB_U64 ((struct hslab_type){HSLAB_UINT, 8})
#define HSLAB_F32 ((struct hslab_type){HSLAB_FLOAT, 4})
#define HSLAB_F64 ((struct hslab_type){HSLAB_FLOAT, 8})

/* Returned by value, so that a name can be an argument of printf. */
struct hslab_type_name {
    char text[24];
};

static inline bool hslab_same_type(struct hslab_type a, struct hslab_type b)
{
    return a.class == b.class && a.size == b.size;
}

static inline bool hslab_is_integer(struct hslab_type type)
{
    return type.class == HSLAB_INT || type.class == HSLAB_UINT;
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
    return type.class == HSLAB_INT ? (uint64_t)((int64_t)(bits << spare) >> spare) : bits;
}
