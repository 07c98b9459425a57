/* Merging what holds for each of several operands into what holds for them all. */
#pragma once

#include "table/schema/facts.h"

struct hslab_named_facts {
    const char *name; /* of the operand, for messages */
    const struct hslab_facts *facts;
};

/*
 * Set *merged from the facts of one or more operands, which stay as they are. A constant that is
 * not the same in all gets a conflict. Attributes are kept if all have them, and inferences if any
 * has them.
 */
HSLAB_NODISCARD enum hslab_status hslab_facts_merge(struct hslab_pool *pool,
                                                    struct hslab_facts *merged,
                                                    const struct hslab_named_facts *operands,
                                                    size_t count, struct hslab_error *err);
