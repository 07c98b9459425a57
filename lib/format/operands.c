/* Operands as a manifest. */
#include <ctype.h>
#include <dirent.h>
#include <unistd.h>

#include "cli/pipe.h"
#include "format/open.h"

/* A file's own name can contain ":/", so cut at the first place that leaves an existing file. */
static enum hslab_status split(struct hslab_pool *pool, struct hslab_source *source,
                               const char *operand, struct hslab_error *err)
{
    *source = (struct hslab_source){.name = operand};
    for (const char *cut = strstr(operand, ":/"); cut && access(source->name, F_OK);
         cut = strstr(cut + 1, ":/")) {
        source->path = cut + 1;
        if (HSLAB_FORMAT(pool, source->name, err, "%.*s", (int)(cut - operand), operand))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* A directory stands for the AMReX plotfile that it is, or the one Enzo output that it holds. */
static enum hslab_status look_inside(struct hslab_pool *pool, struct hslab_source *source,
                                     struct hslab_error *err)
{
    static const char suffix[] = ".hierarchy";
    DIR *directory = opendir(source->name);
    if (!directory)
        return HSLAB_OK;
    const char *name = source->name, *slash = hslab_ends_with(name, "/") ? "" : "/";
    enum hslab_status status = HSLAB_OK;
    size_t found = 0;
    for (const struct dirent *entry; !status && (entry = readdir(directory));) {
        const char *file = entry->d_name;
        const size_t cut = *file != '.' && hslab_ends_with(file, suffix) ? strlen(suffix) : 0;
        if (cut || !strcmp(file, "Header")) {
            found++;
            status = HSLAB_FORMAT(pool, source->name, err, "%s%s%.*s", name, slash,
                                  (int)(strlen(file) - cut), file);
        }
    }
    closedir(directory);
    return status || (found != 1 && hslab_fail(err, "%s: is a directory with %s", name,
                                               found ? "several outputs; name one"
                                                     : "no AMReX Header or Enzo hierarchy"));
}

static bool is_json(const struct hslab_file *file)
{
    size_t i =
        hslab_file_starts_with(file, HSLAB_BYTE_ORDER_MARK) ? strlen(HSLAB_BYTE_ORDER_MARK) : 0;
    while (i < file->size && isspace((unsigned char)file->data[i]))
        i++;
    return i < file->size && file->data[i] == '{';
}

/* Several manifests, or manifests and files, stand for all their sources. */
static enum hslab_status merge(struct hslab_pool *pool, struct hslab_manifest *manifest,
                               const struct hslab_manifest *saved, const char *name,
                               struct hslab_error *err)
{
    if (!hslab_view_is_empty(&saved->view) || saved->dependency_stamp)
        return hslab_fail(err, "%s: has %s of its own, so it must be the only operand", name,
                          hslab_view_is_empty(&saved->view) ? "dependencies" : "a view");
    for (size_t i = 0; i < saved->source_count; i++)
        if (hslab_manifest_add_source(pool, manifest, saved->sources[i], err))
            return HSLAB_FAILED;
    for (size_t i = 0; i < saved->saved_in.count; i++)
        if (hslab_names_add(pool, &manifest->saved_in, saved->saved_in.items[i], err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

enum hslab_status hslab_input_name(struct hslab_pool *pool, struct hslab_manifest *manifest,
                                   struct hslab_names operands, bool raw, struct hslab_error *err)
{
    *manifest = (struct hslab_manifest){0};
    for (size_t i = 0; i < operands.count; i++) {
        struct hslab_source source;
        struct hslab_manifest saved;
        if (split(pool, &source, operands.items[i], err) || look_inside(pool, &source, err) ||
            hslab_file_open(pool, &source.file, source.name, err))
            return HSLAB_FAILED;
        if (source.path || !is_json(source.file) ||
            (raw && !hslab_ends_with(source.name, ".json"))) {
            if (hslab_manifest_add_source(pool, manifest, source, err))
                return HSLAB_FAILED;
        } else if (operands.count == 1) {
            return hslab_manifest_load(pool, manifest, source.file, err);
        } else if (hslab_manifest_load(pool, &saved, source.file, err) ||
                   merge(pool, manifest, &saved, source.name, err)) {
            return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}
