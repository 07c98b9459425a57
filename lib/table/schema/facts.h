/*
 * What holds for a table or a mesh as a whole: its constants, its attributes, and what its reader
 * had to infer. A reader adds them while it opens a file. From then on they are a plain value,
 * which is copied freely from an input to a result.
 */
#pragma once

#include "base/names.h"
#include "io/meaning/attribute_list.h"

/* A number from a file's header or parameters. Expressions call it @NAME. */
struct hslab_constant {
    const char *name; /* "time" and "redshift" are called so in every format */
    double value;
    const char *conflict; /* if operands disagree on it, the error to give when it is used */
};

/* Something that a reader decided and the file does not state, for info to show. */
struct hslab_inference {
    const char *name;   /* what was decided, such as "separator" */
    const char *value;  /* such as "comma" */
    const char *option; /* that overrides it, without the dashes, or NULL */
};

struct hslab_facts {
    struct hslab_constant *constants;
    size_t constant_count;
    struct hslab_inference *inferences;
    size_t inference_count;
    struct hslab_attributes attributes; /* of its HDF5 group, which an output keeps */

    /* If the operands are snapshots of different times, a phrase that names two of them. */
    const char *mixed_times;
};

/* Add a constant, with a copy of its name, unless there is one of that name already. */
HSLAB_NODISCARD enum hslab_status hslab_add_constant(struct hslab_pool *pool,
                                                     struct hslab_facts *facts, const char *name,
                                                     double value, struct hslab_error *err);

/*
 * Add a parameter that has count values: as the constant NAME if it has one, and otherwise as
 * NAME[0], NAME[1] and so on. Values that are NaN are left out.
 */
HSLAB_NODISCARD enum hslab_status hslab_add_constants(struct hslab_pool *pool,
                                                      struct hslab_facts *facts, const char *name,
                                                      const double *values, size_t count,
                                                      struct hslab_error *err);

/* Add or replace a constant in facts that may be a copy of others, which stay as they are. */
HSLAB_NODISCARD enum hslab_status hslab_set_constant(struct hslab_pool *pool,
                                                     struct hslab_facts *facts, const char *name,
                                                     double value, struct hslab_error *err);

/* The constant with a name, or NULL. */
const struct hslab_constant *hslab_find_constant(const struct hslab_facts *facts, const char *name);

/* Add an inference. Its strings have to last as long as pool. */
HSLAB_NODISCARD enum hslab_status hslab_add_inference(struct hslab_pool *pool,
                                                      struct hslab_facts *facts,
                                                      struct hslab_inference inference,
                                                      struct hslab_error *err);
