/*
 * The attributes of an HDF5 object, as a value in memory. A list is one string of bytes that holds
 * no pointers and never changes, so it can be compared, sent to another rank, and written to an
 * output without opening the input again. All zeros is the empty list.
 *
 * attribute_list.c looks into lists, and attribute_io.h moves them between memory and files.
 */
#pragma once

#include "base/pool.h"
#include "base/type.h"

struct hslab_attributes {
    const char *data; /* a record for each attribute, in order of name */
    size_t bytes;
};

/* The parts of a record, in the order in which they follow its head. */
enum hslab_attribute_part {
    HSLAB_ATTRIBUTE_NAME,    /* with its NUL */
    HSLAB_ATTRIBUTE_TEXT,    /* with its NUL, if the attribute is one string */
    HSLAB_ATTRIBUTE_NUMBERS, /* as number_type, if it holds numbers */
    HSLAB_ATTRIBUTE_TYPE,    /* as HDF5 encodes it */
    HSLAB_ATTRIBUTE_SPACE,   /* likewise */
    HSLAB_ATTRIBUTE_VALUES,  /* as stored, followed by any parts of variable length */
    HSLAB_ATTRIBUTE_PARTS
};

struct hslab_attribute_head {
    size_t number_kind; /* an enum hslab_class */
    size_t bytes[HSLAB_ATTRIBUTE_PARTS];
};

/* A look at one attribute of a list. Its pointers are into the list, and are not aligned. */
struct hslab_attribute {
    const char *name;
    const char *text;              /* NULL unless it is one string */
    size_t count;                  /* how many numbers it holds, or 0 */
    struct hslab_type number_type; /* int64, uint64 or float64 */

    const char *record;
    size_t record_bytes;
    struct hslab_attribute_head head;
    const char *parts[HSLAB_ATTRIBUTE_PARTS];
};

/* Turn an attribute into the next of a list, or a zeroed one into the first. False at the end. */
bool hslab_attributes_next(struct hslab_attributes list, struct hslab_attribute *attribute);

/* Set *attribute to the one with a name. Returns false if there is none. */
bool hslab_attributes_find(struct hslab_attributes list, const char *name,
                           struct hslab_attribute *attribute);

bool hslab_attributes_has(struct hslab_attributes list, const char *name);

/* The text of the attribute with a name, or NULL if it is absent or is not one string. */
const char *hslab_attributes_text(struct hslab_attributes list, const char *name);

/*
 * Get the attribute with a name as doubles. Returns how many there are, or 0 if it is absent, holds
 * no numbers or has more than capacity.
 */
size_t hslab_attributes_numbers(struct hslab_attributes list, const char *name, double *values,
                                size_t capacity);

/* Number i of an attribute. */
double hslab_attribute_number(const struct hslab_attribute *attribute, size_t i);

/*
 * Set *bits to number i as a value of an integer type, in the form that hslab_load_integer() gives.
 * Returns false if the type has no such value.
 */
bool hslab_attribute_integer(const struct hslab_attribute *attribute, size_t i,
                             struct hslab_type type, uint64_t *bits);

/* Whether two attributes have the same text, or the same numbers, or else the same bytes. */
bool hslab_attribute_equals(const struct hslab_attribute *a, const struct hslab_attribute *b);

/* A test of an attribute, such as whether it is one to leave out. */
typedef bool hslab_attribute_test(const struct hslab_attribute *attribute);

/* Remove from *list the attributes that pass a test. */
HSLAB_NODISCARD enum hslab_status hslab_attributes_remove(struct hslab_pool *pool,
                                                          struct hslab_attributes *list,
                                                          hslab_attribute_test *unwanted,
                                                          struct hslab_error *err);

/* Keep in *list only the attributes that other has too, with the same type and values. */
HSLAB_NODISCARD enum hslab_status hslab_attributes_intersect(struct hslab_pool *pool,
                                                             struct hslab_attributes *list,
                                                             struct hslab_attributes other,
                                                             struct hslab_error *err);

/* Add to *list those attributes of other whose names it lacks. */
HSLAB_NODISCARD enum hslab_status hslab_attributes_unite(struct hslab_pool *pool,
                                                         struct hslab_attributes *list,
                                                         struct hslab_attributes other,
                                                         struct hslab_error *err);
