/* TRANSITIONAL */
#include "events/generate.h"
#include "format/events/write.h"

enum hslab_status hslab_generate_events(struct hslab_output *out,
                                        const struct hslab_event_recipe *recipe,
                                        struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_product_tables products;
    const enum hslab_status status = hslab_generate_products(&local, &products, recipe, err);
    if (hslab_agree(out->world, status, err))
        return HSLAB_FAILED;
    const struct hslab_result result = hslab_product_tables_result(&products);
    return result.write(out, result.data, err);
}
