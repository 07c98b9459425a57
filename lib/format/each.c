#include "format/each.h"

#include "table/concatenate.h"

enum hslab_status hslab_table_open_each(struct hslab_table *table, struct hslab_manifest *manifest,
                                        hslab_table_opener *open, struct hslab_error *err)
{
    const size_t count = manifest->source_count;
    if (count == 1)
        return open(table, manifest, err);

    struct hslab_table **parts = hslab_alloc(table->pool, count, sizeof(void *), err);
    if (!parts)
        return HSLAB_FAILED;

    for (size_t p = 0; p < count; p++) {
        struct hslab_manifest single = *manifest;
        single.sources = &manifest->sources[p];
        single.source_count = 1;

        if (HSLAB_NEW(table->pool, parts[p], 1, err))
            return HSLAB_FAILED;
        *parts[p] = (struct hslab_table){.pool = table->pool, .name = manifest->sources[p].name};
        if (open(parts[p], &single, err))
            return HSLAB_FAILED;
    }
    return hslab_table_concatenate(table, parts, count, false, err);
}
