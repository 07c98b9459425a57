#include "table/schema/facts.h"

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
