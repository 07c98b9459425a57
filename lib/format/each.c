#include "format/each.h"

#include "table/hdf5/groups.h"

enum hslab_status hslab_table_open_each(struct hslab_table *table, struct hslab_manifest *manifest,
                                        hslab_table_opener *open, struct hslab_error *err)
{
    struct hslab_table **parts;
    const size_t count = manifest->source_count;
    if (count == 1)
        return open(table, manifest, err);
    if (HSLAB_CHECK_POINTER(parts = hslab_alloc(table->pool, count, sizeof(void *), err)))
        return HSLAB_FAILED;
    for (size_t p = 0; p < count; p++) {
        struct hslab_manifest one = *manifest;
        one.sources += p;
        one.source_count = 1;
        if (HSLAB_NEW(table->pool, parts[p], 1, err))
            return HSLAB_FAILED;
        *parts[p] = (struct hslab_table){table->pool, one.sources->name};
        if (open(parts[p], &one, err))
            return HSLAB_FAILED;
    }
    return hslab_table_concatenate(table, parts, count, false, err);
}
