/* Listing the parts of a table: its operands, or the numbered files that those stand for. */
#pragma once

#include "format/format.h"

/* The numbered files of one operand, as parts [first, first + siblings.count). */
struct hslab_family {
    size_t operand;
    size_t first;
    const struct hslab_format *format;
    struct hslab_siblings siblings;
    const char *identity; /* the same for every operand that stands for these parts */
};

struct hslab_listed_part {
    struct hslab_source source; /* its file is NULL if it is no operand */
    const struct hslab_format *format;
    const struct hslab_family *family; /* or NULL */
};

struct hslab_part_list {
    struct hslab_listed_part *parts;
    size_t count;
    struct hslab_family **families;
    size_t family_count;
    struct hslab_name_index identities; /* of the families */
};

/*
 * Set *identity, in pool, to that of the numbered files that an operand stands for, or to NULL if
 * it stands alone. Not collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_family_identity(struct hslab_pool *pool,
                                                        const char **identity,
                                                        struct hslab_source source,
                                                        const struct hslab_view *view,
                                                        struct hslab_error *err);

/*
 * List the parts of a manifest's sources. format and kinds are as for hslab_recognise_further().
 * Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_list_parts(struct hslab_pool *pool,
                                                   const struct hslab_world *world,
                                                   struct hslab_part_list *list,
                                                   const struct hslab_manifest *manifest,
                                                   const struct hslab_format *format,
                                                   unsigned kinds, struct hslab_error *err);
