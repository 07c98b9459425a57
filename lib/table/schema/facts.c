#include "table/schema/facts.h"

#include <math.h>

enum hslab_status hslab_add_constant(struct hslab_pool *pool, struct hslab_facts *facts,
                                     const char *name, double value, struct hslab_error *err)
{
    if (hslab_find_constant(facts, name))
        return HSLAB_OK;
    struct hslab_constant constant = {.value = value};
    if (HSLAB_FORMAT(pool, constant.name, err, "%s", name) ||
        HSLAB_GROW(pool, facts->constants, facts->constant_count, err))
        return HSLAB_FAILED;
    facts->constants[facts->constant_count++] = constant;
    return HSLAB_OK;
}

enum hslab_status hslab_add_constants(struct hslab_pool *pool, struct hslab_facts *facts,
                                      const char *name, const double *values, size_t count,
                                      struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    for (size_t i = 0; i < count; i++) {
        const char *full_name = name;
        if (count > 1 && HSLAB_FORMAT(&local, full_name, err, "%s[%zu]", name, i))
            return HSLAB_FAILED;
        if (!isnan(values[i]) && hslab_add_constant(pool, facts, full_name, values[i], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_set_constant(struct hslab_pool *pool, struct hslab_facts *facts,
                                     const char *name, double value, struct hslab_error *err)
{
    const struct hslab_constant *shared = facts->constants;
    struct hslab_constant *copy = NULL;
    for (size_t i = 0; i < facts->constant_count; i++) {
        if (HSLAB_GROW(pool, copy, i, err))
            return HSLAB_FAILED;
        copy[i] = shared[i];
        if (strcmp(shared[i].name, name) == 0)
            copy[i] = (struct hslab_constant){.name = shared[i].name, .value = value};
    }
    facts->constants = copy;
    return hslab_add_constant(pool, facts, name, value, err);
}

const struct hslab_constant *hslab_find_constant(const struct hslab_facts *facts, const char *name)
{
    const size_t i = HSLAB_INDEX_OF(name, facts->constants, facts->constant_count);
    return i < facts->constant_count ? &facts->constants[i] : NULL;
}

enum hslab_status hslab_add_inference(struct hslab_pool *pool, struct hslab_facts *facts,
                                      struct hslab_inference inference, struct hslab_error *err)
{
    if (HSLAB_GROW(pool, facts->inferences, facts->inference_count, err))
        return HSLAB_FAILED;
    facts->inferences[facts->inference_count++] = inference;
    return HSLAB_OK;
}
