#include "pipe/handover.h"

#include "par/collective.h"
#include "pipe/scratch.h"

static enum hslab_status parse_file(struct hslab_pool *pool, struct hslab_manifest *manifest,
                                    const struct hslab_file *file, struct hslab_error *err)
{
    char *text;
    if (hslab_file_text(pool, &text, file, err))
        return HSLAB_FAILED;
    if (hslab_manifest_parse(pool, manifest, text, err))
        return hslab_fail_within(err, "%s", file->name);
    return hslab_names_add(pool, &manifest->saved_in, file->name, err);
}

enum hslab_status hslab_manifest_take_over(struct hslab_pool *pool, struct hslab_manifest *manifest,
                                           bool owns_scratch, struct hslab_error *err)
{
    if (manifest->continued) {
        if (!manifest->scratch)
            owns_scratch = false; /* it points to a manifest that the user saved */
        if (owns_scratch && hslab_delete_scratch_on_exit(manifest->continued, err))
            return HSLAB_FAILED;
        struct hslab_file *file;
        if (hslab_file_open(pool, &file, manifest->continued, err) ||
            parse_file(pool, manifest, file, err))
            return HSLAB_FAILED;
    }

    /* These describe the file that the manifest came from, and must not be passed on. */
    manifest->continued = NULL;
    manifest->scratch_name = NULL;
    manifest->companions = NULL;

    if (!owns_scratch)
        manifest->scratch = false;
    if (!manifest->scratch)
        return HSLAB_OK;
    for (size_t i = 0; i < manifest->source_count; i++)
        if (hslab_delete_scratch_on_exit(manifest->sources[i].name, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

enum hslab_status hslab_manifest_load(struct hslab_pool *pool, struct hslab_manifest *manifest,
                                      const struct hslab_file *file, struct hslab_error *err)
{
    return parse_file(pool, manifest, file, err) ||
           hslab_manifest_take_over(pool, manifest, false, err);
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
