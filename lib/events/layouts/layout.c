#include "events/layouts/layout.h"

#include "base/names.h"

static const char *const layout_names[] = {
    [HSLAB_TREE] = "tree",
    [HSLAB_SQLITE] = "sqlite",
    [HSLAB_PER_PRODUCT] = "per-product",
    [HSLAB_PER_SEQUENCE] = "per-sequence",
    [HSLAB_SHARED] = "shared",
    [HSLAB_MASTER] = "master",
    [HSLAB_SHARDED] = "sharded",
    [HSLAB_FLAT] = "flat",
    [HSLAB_NO_LAYOUT] = "groups",
};

const char *hslab_layout_name(enum hslab_layout layout)
{
    return layout_names[layout];
}

enum hslab_layout hslab_layout_named(const char *name)
{
    if (!name)
        return HSLAB_NO_LAYOUT;
    return (enum hslab_layout)HSLAB_INDEX_OF(name, layout_names, HSLAB_NO_LAYOUT);
}

int hslab_module_length(const char *product)
{
    return (int)hslab_max(strcspn(product, "./"), 1);
}

int hslab_key_stem_length(const char *column)
{
    return (int)strcspn(column, "[");
}
