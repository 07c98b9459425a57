#include "table/schema/merge_facts.h"

/* The constant with a name, or NULL. Operands usually have one order, so guess is tried first. */
static const struct hslab_constant *find_constant(const struct hslab_facts *facts, const char *name,
                                                  size_t guess)
{
    if (guess < facts->constant_count && strcmp(facts->constants[guess].name, name) == 0)
        return &facts->constants[guess];
    return hslab_find_constant(facts, name);
}

/* Compare the constants so far with an operand's. Those with no conflict are as in the first. */
static enum hslab_status compare_constants(struct hslab_pool *pool, struct hslab_facts *merged,
                                           const char *first, struct hslab_named_facts operand,
                                           struct hslab_error *err)
{
    for (size_t i = 0; i < merged->constant_count; i++) {
        struct hslab_constant *constant = &merged->constants[i];
        if (constant->conflict)
            continue;
        const struct hslab_constant *own = find_constant(operand.facts, constant->name, i);
        enum hslab_status status = HSLAB_OK;
        if (!own)
            status = HSLAB_FORMAT(pool, constant->conflict, err, "%s lacks @%s, which %s has",
                                  operand.name, constant->name, first);
        else if (own->conflict)
            constant->conflict = own->conflict;
        else if (own->value != constant->value)
            status = HSLAB_FORMAT(pool, constant->conflict, err, "@%s is not the same in %s and %s",
                                  constant->name, first, operand.name);
        if (status)
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Add those of an operand's constants that are new. first is NULL if this operand is the first. */
static enum hslab_status add_new_constants(struct hslab_pool *pool, struct hslab_facts *merged,
                                           const char *first, struct hslab_named_facts operand,
                                           struct hslab_error *err)
{
    for (size_t i = 0; i < operand.facts->constant_count; i++) {
        struct hslab_constant constant = operand.facts->constants[i];
        if (first && find_constant(merged, constant.name, i))
            continue;
        if (first && HSLAB_FORMAT(pool, constant.conflict, err, "%s lacks @%s, which %s has", first,
                                  constant.name, operand.name))
            return HSLAB_FAILED;
        if (HSLAB_GROW(pool, merged->constants, merged->constant_count, err))
            return HSLAB_FAILED;
        merged->constants[merged->constant_count++] = constant;
    }
    return HSLAB_OK;
}

/* The search starts at guess, and goes round. */
static bool has_inference(const struct hslab_facts *facts, struct hslab_inference wanted,
                          size_t guess)
{
    for (size_t step = 0; step < facts->inference_count; step++) {
        const struct hslab_inference *own =
            &facts->inferences[(guess + step) % facts->inference_count];
        if (strcmp(own->name, wanted.name) == 0 && strcmp(own->value, wanted.value) == 0)
            return true;
    }
    return false;
}

static enum hslab_status add_new_inferences(struct hslab_pool *pool, struct hslab_facts *merged,
                                            const struct hslab_facts *facts,
                                            struct hslab_error *err)
{
    const bool is_first = merged->inference_count == 0;
    for (size_t i = 0; i < facts->inference_count; i++) {
        if (!is_first && has_inference(merged, facts->inferences[i], i))
            continue;
        if (hslab_add_inference(pool, merged, facts->inferences[i], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Record whether two of the operands that have a constant such as "time" differ in it. */
static enum hslab_status compare_times(struct hslab_pool *pool, struct hslab_facts *merged,
                                       const char *name, const struct hslab_named_facts *operands,
                                       size_t count, struct hslab_error *err)
{
    const struct hslab_constant *known = NULL;
    const char *known_in = NULL;
    for (size_t i = 0; i < count && !merged->mixed_times; i++) {
        merged->mixed_times = operands[i].facts->mixed_times;
        const struct hslab_constant *own = hslab_find_constant(operands[i].facts, name);
        if (!own || own->conflict)
            continue;
        if (!known) {
            known = own;
            known_in = operands[i].name;
        } else if (own->value != known->value) {
            return HSLAB_FORMAT(pool, merged->mixed_times, err, "@%s is %g in %s, but %g in %s",
                                name, known->value, known_in, own->value, operands[i].name);
        }
    }
    return HSLAB_OK;
}

enum hslab_status hslab_facts_merge(struct hslab_pool *pool, struct hslab_facts *merged,
                                    const struct hslab_named_facts *operands, size_t count,
                                    struct hslab_error *err)
{
    const struct hslab_named_facts first = operands[0];
    *merged = (struct hslab_facts){.attributes = first.facts->attributes};
    if (add_new_constants(pool, merged, NULL, first, err) ||
        add_new_inferences(pool, merged, first.facts, err))
        return HSLAB_FAILED;

    for (size_t i = 1; i < count; i++) {
        const struct hslab_facts *facts = operands[i].facts;
        if (hslab_attributes_intersect(pool, &merged->attributes, facts->attributes, err) ||
            add_new_inferences(pool, merged, facts, err))
            return HSLAB_FAILED;

        /* The files of one snapshot share one list of constants. */
        const struct hslab_facts *before = operands[i - 1].facts;
        if (facts->constants == before->constants &&
            facts->constant_count == before->constant_count)
            continue;
        if (compare_constants(pool, merged, first.name, operands[i], err) ||
            add_new_constants(pool, merged, first.name, operands[i], err))
            return HSLAB_FAILED;
    }
    return compare_times(pool, merged, "time", operands, count, err) ||
           compare_times(pool, merged, "redshift", operands, count, err);
}
