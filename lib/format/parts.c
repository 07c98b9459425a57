#include "format/parts.h"

#include "par/collective.h"
#include "table/schema/concatenate.h"

static enum hslab_status list_parts(struct hslab_part_list *list, struct hslab_manifest *manifest,
                                    const struct hslab_format *format, struct hslab_error *err)
{
    if (format->list_parts)
        return format->list_parts(list, manifest, err);
    list->sources = manifest->sources;
    list->count = manifest->source_count;
    return HSLAB_OK;
}

/* Give a part its pool and name, and open its file. */
static enum hslab_status start_part(struct hslab_pool *pool, struct hslab_table **part,
                                    struct hslab_source *source, struct hslab_error *err)
{
    if (HSLAB_NEW(pool, *part, 1, err))
        return HSLAB_FAILED;
    **part = (struct hslab_table){.pool = pool, .name = source->name};
    if (source->path && HSLAB_FORMAT(pool, (*part)->name, err, "%s:%s", source->name, source->path))
        return HSLAB_FAILED;
    if (source->file)
        return HSLAB_OK;
    return hslab_file_open(pool, &source->file, source->name, err);
}

enum hslab_status hslab_table_open_parts(const struct hslab_world *world, struct hslab_table *table,
                                         struct hslab_manifest *manifest,
                                         const struct hslab_format *format, struct hslab_error *err)
{
    struct hslab_part_list list = {.pool = table->pool};
    struct hslab_table **parts = NULL;
    enum hslab_status status = list_parts(&list, manifest, format, err);
    if (status == HSLAB_OK)
        status =
            HSLAB_CHECK_POINTER(parts = hslab_alloc(table->pool, list.count, sizeof(void *), err));
    for (size_t p = 0; status == HSLAB_OK && p < list.count; p++)
        status = start_part(table->pool, &parts[p], &list.sources[p], err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    for (size_t p = 0; p < list.count; p++) {
        const struct hslab_part_request request = {
            .source = &list.sources[p],
            .view = &manifest->view,
            .world = format->opens_together ? world : &HSLAB_ALONE,
            .part_count = list.count,
        };
        if (hslab_agree(world, format->open_part(parts[p], &request, err), err))
            return HSLAB_FAILED;
    }

    status = hslab_table_concatenate(table, parts, list.count, false, err);
    if (status == HSLAB_OK && format->complete)
        status = format->complete(table, manifest, err);
    return hslab_agree(world, status, err);
}
