#include "pipe/handover.h"

#include <stdio.h>

#include "par/pack.h"
#include "pipe/scratch.h"

enum hslab_status hslab_check_not_consumed(const char *name, struct hslab_error *err)
{
    if (!hslab_has_scratch_name(name) || hslab_stamp_file(name).exists || errno != ENOENT)
        return HSLAB_OK;
    return hslab_fail(err,
                      "%s: %s: the first stage that reads a scratch file deletes it, unless that "
                      "stage has --keep",
                      name, strerror(ENOENT));
}

/* Parse the text that was read from the named file. */
static enum hslab_status parse_saved(struct hslab_pool *pool, struct hslab_manifest *manifest,
                                     const char *text, const char *name, struct hslab_error *err)
{
    if (hslab_manifest_parse(pool, manifest, text, err))
        return hslab_fail_within(err, "%s", name);
    return hslab_names_add(pool, &manifest->saved_in, name, err);
}

/* Replace a manifest that points to a file by the one in that file, whose text *text becomes. */
static enum hslab_status follow_pointer(struct hslab_pool *pool, struct hslab_manifest *manifest,
                                        char **text, struct hslab_error *err)
{
    const char *name = manifest->continued;
    struct hslab_file *file;
    if (hslab_check_not_consumed(name, err) || hslab_file_open(pool, &file, name, err))
        return HSLAB_FAILED;
    return hslab_file_text(pool, text, file, err) || parse_saved(pool, manifest, *text, name, err);
}

/* These describe the file that the manifest came from, and must not be passed on. */
static void forget_container(struct hslab_manifest *manifest)
{
    manifest->continued = NULL;
    manifest->scratch_name = NULL;
    manifest->companions = NULL;
}

/* For rank 0: pack the whole text, the file that held it, and the files that are handed over. */
static enum hslab_status examine_received(struct hslab_packer *packer, const char *text,
                                          bool owns_scratch, struct hslab_error *err)
{
    struct hslab_pool *pool = packer->pool;
    struct hslab_manifest manifest;
    if (hslab_manifest_parse(pool, &manifest, text, err))
        return hslab_fail_within(err, "standard input");

    /* A pointer without the flag points to a manifest that the user saved. */
    bool scratch = owns_scratch && manifest.scratch;
    struct hslab_names handed = {0};
    const char *continued = manifest.continued;
    if (continued) {
        char *whole;
        if (scratch && hslab_list_scratch(pool, &handed, continued, err))
            return HSLAB_FAILED;
        if (follow_pointer(pool, &manifest, &whole, err))
            return HSLAB_FAILED;
        text = whole;
        scratch = scratch && manifest.scratch;
    }
    for (size_t i = 0; scratch && i < manifest.source_count; i++)
        if (hslab_list_scratch(pool, &handed, manifest.sources[i].name, err))
            return HSLAB_FAILED;

    hslab_pack_names(packer, handed);
    hslab_pack_text(packer, text);
    hslab_pack_text(packer, continued);
    HSLAB_PACK(packer, scratch);
    return HSLAB_OK;
}

static enum hslab_status unpack_received(struct hslab_pool *pool, struct hslab_manifest *manifest,
                                         struct hslab_unpacker *received, struct hslab_error *err)
{
    /* Every rank lists the files, since a launcher may kill some ranks before they can act. */
    struct hslab_names handed = {0};
    if (hslab_unpack_names(pool, received, &handed, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < handed.count; i++)
        if (hslab_delete_on_exit(handed.items[i], err))
            return HSLAB_FAILED;

    if (hslab_manifest_parse(pool, manifest, hslab_unpack_text(received), err))
        return HSLAB_FAILED;
    const char *continued = hslab_unpack_text(received);
    if (continued && hslab_names_add(pool, &manifest->saved_in, continued, err))
        return HSLAB_FAILED;
    HSLAB_UNPACK(received, manifest->scratch);
    forget_container(manifest);
    return HSLAB_OK;
}

enum hslab_status hslab_manifest_take_over(struct hslab_pool *pool, const struct hslab_world *world,
                                           struct hslab_manifest *manifest, const char *text,
                                           bool owns_scratch, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_packer packer = {.pool = &local};
    enum hslab_status status = HSLAB_OK;
    if (world->rank == 0)
        status = examine_received(&packer, text, owns_scratch, err);
    struct hslab_unpacker received;
    if (hslab_pack_gather(&local, world, status, &packer, &received, err))
        return HSLAB_FAILED;
    return hslab_agree(world, unpack_received(pool, manifest, &received, err), err);
}

enum hslab_status hslab_manifest_load(struct hslab_pool *pool, struct hslab_manifest *manifest,
                                      const struct hslab_file *file, struct hslab_error *err)
{
    char *text;
    if (hslab_file_text(pool, &text, file, err) ||
        parse_saved(pool, manifest, text, file->name, err))
        return HSLAB_FAILED;
    if (manifest->continued) {
        if (follow_pointer(pool, manifest, &text, err) ||
            hslab_names_add(pool, &manifest->saved_in, file->name, err))
            return HSLAB_FAILED;
    }
    manifest->scratch = false;
    forget_container(manifest);
    return HSLAB_OK;
}

/* Choose the name under which a scratch file is kept, and list that for deletion too. */
static enum hslab_status name_kept_file(struct hslab_pool *pool, const char **kept,
                                        const char *path, struct hslab_error *err)
{
    const char *base = hslab_base_name(path);
    return HSLAB_FORMAT(pool, *kept, err, "%.*s" HSLAB_KEPT_PREFIX "%s", (int)(base - path), path,
                        base + strlen(HSLAB_SCRATCH_PREFIX)) ||
           hslab_delete_on_exit(*kept, err);
}

enum hslab_status hslab_keep_for_good(struct hslab_pool *pool, const struct hslab_world *world,
                                      const char **name, struct hslab_error *err)
{
    const char *path = *name;
    if (!hslab_has_scratch_name(path))
        return HSLAB_OK;
    bool is_ours = hslab_is_listed(path);
    hslab_broadcast(world, &is_ours, sizeof is_ours);
    if (!is_ours) {
        if (world->rank == 0)
            hslab_preserve_scratch(path);
        return HSLAB_OK;
    }

    const char *kept = NULL;
    enum hslab_status status = name_kept_file(pool, &kept, path, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    if (world->rank == 0 && rename(path, kept) != 0)
        status = hslab_fail_errno(err, path);
    *name = kept;
    return hslab_agree(world, status, err);
}

enum hslab_status hslab_manifest_keep_data(struct hslab_pool *pool, const struct hslab_world *world,
                                           struct hslab_manifest *manifest, struct hslab_error *err)
{
    manifest->scratch = false;
    for (size_t i = 0; i < manifest->source_count; i++)
        if (hslab_keep_for_good(pool, world, &manifest->sources[i].name, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

enum hslab_status hslab_manifest_save(struct hslab_output *out,
                                      const struct hslab_manifest *manifest,
                                      struct hslab_error *err)
{
    struct hslab_manifest copy = *manifest;
    copy.scratch_name = out->manifest.scratch ? hslab_base_name(out->path) : NULL;

    const char *text = "";
    const enum hslab_status status = hslab_manifest_text(out->pool, &text, &copy, err) ||
                                     HSLAB_FORMAT(out->pool, text, err, "%s\n", text);
    if (hslab_agree(out->world, status, err))
        return HSLAB_FAILED;
    if (hslab_output_put(out, text, strlen(text), err))
        return HSLAB_FAILED;
    return hslab_output_commit(out, err);
}
