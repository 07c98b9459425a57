#include "format/events/write.h"

#include "events/hdf5/bundle.h"
#include "events/layouts/layout.h"

static enum hslab_status declare_products(struct hslab_output *out, struct hslab_bundle *bundle,
                                          const struct hslab_product_tables *products,
                                          struct hslab_error *err)
{
    if (hslab_output_begin(out, HSLAB_EVENTS, hslab_layout_name(HSLAB_NO_LAYOUT), err))
        return HSLAB_FAILED;
    bundle->skeleton = out->skeleton;

    for (size_t p = 0; p < products->count; p++) {
        struct hslab_table *table = products->tables[p];
        if (hslab_bundle_add(bundle, table->name, table, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Collective. */
static enum hslab_status write_products(struct hslab_output *out, void *products,
                                        struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_bundle bundle = {.pool = &local, .world = out->world};
    const enum hslab_status status = declare_products(out, &bundle, products, err);
    if (hslab_agree(out->world, status, err))
        return HSLAB_FAILED;
    return hslab_bundles_write(&bundle, 1, err);
}

struct hslab_result hslab_product_tables_result(struct hslab_product_tables *products)
{
    return (struct hslab_result){.write = write_products, .data = products};
}
