#include "format/whole.h"

#include "format/native/geometry_read.h"
#include "io/transcript.h"

static enum hslab_status run_reader(struct hslab_mesh *mesh, struct hslab_table *table,
                                    struct hslab_manifest *manifest,
                                    const struct hslab_format *format, struct hslab_error *err)
{
    for (size_t i = 0; i < manifest->source_count; i++)
        if (hslab_file_map(manifest->sources[i].file, err))
            return HSLAB_FAILED;
    if (mesh)
        return format->open_mesh(mesh, manifest, err) ||
               hslab_mesh_read_placements(mesh, NULL, mesh->dimensions, err);
    return format->open_table(table, manifest, err);
}

/* Give the other ranks' transcripts what rank 0's has, if its status is good. Collective. */
static enum hslab_status share_transcript(const struct hslab_world *world, enum hslab_status status,
                                          struct hslab_transcript *transcript,
                                          struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_packer packer = {.pool = &local};
    for (size_t i = 0; i < transcript->count; i++) {
        const struct hslab_file_copy *copy = &transcript->copies[i];
        hslab_pack_text(&packer, copy->name);
        HSLAB_PACK(&packer, copy->stamp);
        hslab_pack(&packer, copy->data, copy->stamp.size);
    }
    struct hslab_unpacker all;
    if (hslab_pack_gather(&local, world, status, &packer, &all, err))
        return HSLAB_FAILED;

    while (all.next < all.end && status == HSLAB_OK) {
        struct hslab_file_copy copy = {.name = hslab_unpack_text(&all)};
        copy.stamp = hslab_unpack_stamp(&all, world, false);
        copy.data = all.next;
        all.next += copy.stamp.size;
        status = hslab_transcript_add(copy, err);
    }
    return hslab_agree(world, status, err);
}

enum hslab_status hslab_open_whole(const struct hslab_world *world, struct hslab_mesh *mesh,
                                   struct hslab_table *table, struct hslab_manifest *manifest,
                                   const struct hslab_format *format, struct hslab_error *err)
{
    if (world->size == 1)
        return hslab_agree(world, run_reader(mesh, table, manifest, format, err), err);

    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_transcript transcript = {.pool = &local};
    enum hslab_status status = hslab_transcript_use(&transcript, err);
    if (status == HSLAB_OK && world->rank == 0)
        status = run_reader(mesh, table, manifest, format, err);
    if (share_transcript(world, status, &transcript, err))
        return HSLAB_FAILED;

    if (world->rank != 0) {
        for (size_t i = 0; i < manifest->source_count; i++)
            manifest->sources[i].file->links_examined = true;
        status = run_reader(mesh, table, manifest, format, err);
    }
    return hslab_agree(world, status, err);
}
