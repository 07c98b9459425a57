#include "format/operands.h"

#include <ctype.h>
#include <dirent.h>

#include "format/recognise.h"
#include "io/operand.h"
#include "pipe/guard/file_set.h"
#include "pipe/handover.h"
#include "pipe/scratch.h"
#include "pipe/standard_input.h"
#include "table/view.h"

/* How much of a directory entry's name is the name of some format's main file, or 0. */
static size_t main_file_length(const char *entry)
{
    size_t length = 0;
    for (size_t f = 0; hslab_formats[f]; f++)
        if (hslab_formats[f]->main_file)
            length = hslab_max(length, hslab_formats[f]->main_file(entry));
    return length;
}

static enum hslab_status refuse_empty_directory(struct hslab_pool *pool, const char *name,
                                                struct hslab_error *err)
{
    const char *signs = "";
    for (size_t f = 0; hslab_formats[f]; f++) {
        const char *sign = hslab_formats[f]->directory_sign;
        if (!sign)
            continue;
        if (HSLAB_FORMAT(pool, signs, err, "%s%s%s", signs, *signs ? " or " : "", sign))
            return HSLAB_FAILED;
    }
    return hslab_fail(err, "%s: is a directory with no %s", name, signs);
}

static void close_directory(void *directory)
{
    closedir(directory);
}

/* If the source is a directory, make it the main file of the one output in that directory. */
static enum hslab_status resolve_directory(struct hslab_pool *pool, struct hslab_source *source,
                                           struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const char *name = source->name;
    DIR *directory = opendir(name);
    if (!directory)
        return HSLAB_OK;
    if (hslab_defer(&local, close_directory, directory, err))
        return HSLAB_FAILED;

    const char *slash = hslab_ends_with(name, "/") ? "" : "/";
    size_t found = 0;
    const struct dirent *entry;
    while ((entry = readdir(directory))) {
        const size_t length = main_file_length(entry->d_name);
        if (length == 0)
            continue;
        found++;
        if (HSLAB_FORMAT(pool, source->name, err, "%s%s%.*s", name, slash, (int)length,
                         entry->d_name))
            return HSLAB_FAILED;
    }
    if (found == 0)
        return refuse_empty_directory(&local, name, err);
    if (found > 1)
        return hslab_fail(err, "%s: is a directory with several outputs; name one", name);
    return HSLAB_OK;
}

static bool starts_as_json_object(const struct hslab_file *file)
{
    size_t i = 0;
    if (hslab_file_starts_with(file, HSLAB_BYTE_ORDER_MARK))
        i = strlen(HSLAB_BYTE_ORDER_MARK);
    while (i < file->size && isspace((unsigned char)file->data[i]))
        i++;
    return i < file->size && file->data[i] == '{';
}

static bool is_saved_manifest(const struct hslab_source *source, const struct hslab_view *view)
{
    if (source->path || !starts_as_json_object(source->file))
        return false;
    /* Raw data can start with a brace by chance, so there the name has to agree. */
    for (size_t i = 0; i < view->option_count; i++) {
        const struct hslab_format_option *option =
            hslab_option_of_any_format(view->options[i].name);
        if (option && option->any_content)
            return hslab_ends_with(source->name, ".json");
    }
    return true;
}

/* Add what the stages before another manifest have read to the record of this one. */
static enum hslab_status add_earlier_inputs(struct hslab_pool *pool,
                                            struct hslab_manifest *manifest,
                                            const struct hslab_manifest *other,
                                            struct hslab_error *err)
{
    if (!other->earlier_inputs)
        return HSLAB_OK;
    struct hslab_file_set both = {0};
    return hslab_file_set_parse(&both, manifest->earlier_inputs, err) ||
           hslab_file_set_parse(&both, other->earlier_inputs, err) ||
           hslab_file_set_text(pool, &manifest->earlier_inputs, &both, err);
}

/* Among several operands, a saved manifest stands for its sources. */
static enum hslab_status append_saved_manifest(struct hslab_pool *pool,
                                               struct hslab_manifest *manifest,
                                               const struct hslab_file *file,
                                               struct hslab_error *err)
{
    struct hslab_manifest saved;
    if (hslab_manifest_load(pool, &saved, file, err))
        return HSLAB_FAILED;
    const bool has_view = !hslab_view_is_empty(&saved.view);
    if (has_view || saved.dependency_stamp)
        return hslab_fail(err, "%s: has %s of its own, so it must be the only operand", file->name,
                          has_view ? "a view" : "dependencies");

    for (size_t i = 0; i < saved.source_count; i++)
        if (hslab_manifest_add_source(pool, manifest, saved.sources[i], err))
            return HSLAB_FAILED;
    for (size_t i = 0; i < saved.saved_in.count; i++)
        if (hslab_names_add(pool, &manifest->saved_in, saved.saved_in.items[i], err))
            return HSLAB_FAILED;
    return add_earlier_inputs(pool, manifest, &saved, err);
}

/* Find and open the file of an operand, and pack its name, its path and any manifest's text. */
static enum hslab_status examine_operand(struct hslab_pool *pool, struct hslab_source *source,
                                         const char *operand, const struct hslab_view *view,
                                         struct hslab_packer *packer, struct hslab_error *err)
{
    if (hslab_split_operand(pool, operand, &source->name, &source->path, err) ||
        resolve_directory(pool, source, err) ||
        hslab_file_open(pool, &source->file, source->name, err))
        return HSLAB_FAILED;
    char *saved = NULL;
    if (is_saved_manifest(source, view) && hslab_file_text(packer->pool, &saved, source->file, err))
        return HSLAB_FAILED;

    hslab_pack_text(packer, source->name);
    hslab_pack_text(packer, source->path);
    hslab_pack_text(packer, saved);
    hslab_file_unmap_if_many(source->file);
    return HSLAB_OK;
}

/* Add what was packed of an operand to the manifest. file is NULL unless this rank packed it. */
static enum hslab_status add_operand(struct hslab_pool *pool, struct hslab_manifest *manifest,
                                     struct hslab_unpacker *unpacker, struct hslab_file *file,
                                     bool is_only_operand, struct hslab_error *err)
{
    struct hslab_source source = {.file = file};
    source.name = hslab_unpack_text(unpacker);
    source.path = hslab_unpack_text(unpacker);
    const char *saved = hslab_unpack_text(unpacker);
    if (!saved)
        return hslab_manifest_add_source(pool, manifest, source, err);

    const struct hslab_file text = {.name = source.name, .data = saved, .size = strlen(saved)};
    if (is_only_operand)
        return hslab_manifest_load(pool, manifest, &text, err);
    return append_saved_manifest(pool, manifest, &text, err);
}

/* Collective. */
static enum hslab_status add_operands(struct hslab_pool *pool, const struct hslab_world *world,
                                      struct hslab_manifest *manifest, struct hslab_names operands,
                                      const struct hslab_view *view, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_range mine = hslab_my_share(world, operands.count);
    struct hslab_packer packer = {.pool = &local};
    struct hslab_source *examined = NULL;
    enum hslab_status status = HSLAB_NEW(&local, examined, operands.count, err);
    for (size_t i = mine.begin; i < mine.end && status == HSLAB_OK; i++)
        status = examine_operand(pool, &examined[i], operands.items[i], view, &packer, err);
    struct hslab_unpacker all;
    if (hslab_pack_gather(pool, world, status, &packer, &all, err))
        return HSLAB_FAILED;

    for (size_t i = 0; i < operands.count && status == HSLAB_OK; i++)
        status = add_operand(pool, manifest, &all, examined[i].file, operands.count == 1, err);
    return hslab_agree(world, status, err);
}

/* List the operands with the name of a copy of standard input in place of "-". Collective. */
static enum hslab_status replace_dash(struct hslab_pool *pool, const struct hslab_world *world,
                                      struct hslab_names *operands, size_t dash,
                                      struct hslab_error *err)
{
    const size_t later = operands->count - dash - 1;
    if (HSLAB_INDEX_OF("-", &operands->items[dash + 1], later) < later)
        return hslab_misuse(err, "- is standard input, which can be read only once");

    const char **items = NULL;
    if (hslab_agree(world, HSLAB_NEW(pool, items, operands->count, err), err))
        return HSLAB_FAILED;
    memcpy(items, operands->items, operands->count * sizeof *items);
    operands->items = items;
    return hslab_copy_standard_input(pool, world, &items[dash], err);
}

static size_t count_scratch_names(const struct hslab_manifest *manifest)
{
    size_t count = 0;
    for (size_t i = 0; i < manifest->source_count; i++)
        if (hslab_has_scratch_name(manifest->sources[i].name))
            count++;
    return count;
}

enum hslab_status hslab_find_operands(struct hslab_pool *pool, const struct hslab_world *world,
                                      struct hslab_manifest *manifest, struct hslab_names operands,
                                      const struct hslab_view *view, struct hslab_error *err)
{
    *manifest = (struct hslab_manifest){0};
    const size_t dash = HSLAB_INDEX_OF("-", operands.items, operands.count);
    const bool has_dash = dash < operands.count;
    if (has_dash) {
        if (replace_dash(pool, world, &operands, dash, err))
            return HSLAB_FAILED;
    }
    if (add_operands(pool, world, manifest, operands, view, err))
        return HSLAB_FAILED;

    /* The next stage may delete the copy, unless it would also take a file that the user named. */
    if (has_dash && count_scratch_names(manifest) == 1)
        manifest->scratch = true;
    return HSLAB_OK;
}

/* The name of an option of the stage that changes how a mesh is cut into chunks, or NULL. */
static const char *option_that_changes_chunks(const struct hslab_view *stage, const char *path)
{
    if (stage->block)
        return "block";
    if (stage->domain)
        return "domain";
    if (stage->periodic)
        return "periodic";
    for (size_t i = 0; i < stage->option_count; i++) {
        const struct hslab_format_option *option =
            hslab_option_of_any_format(stage->options[i].name);
        if (option && option->changes_chunks)
            return option->name;
    }
    if (path)
        return "path";
    if (hslab_view_has(stage, "index"))
        return "index";
    return NULL;
}

enum hslab_status hslab_add_format_option(struct hslab_pool *pool, struct hslab_view *view,
                                          const char *name, const char *value,
                                          struct hslab_error *err)
{
    const struct hslab_format_option *option = hslab_option_of_any_format(name);
    const char *earlier = hslab_view_option(view, name);
    if (option && option->narrows && earlier) {
        if (HSLAB_FORMAT(pool, value, err, "%s" HSLAB_NARROWED_BY "%s", earlier, value))
            return HSLAB_FAILED;
    }
    return hslab_view_set_option(pool, view, name, value, err);
}

/* Add a stage's view to an earlier one. */
static enum hslab_status extend_view(struct hslab_pool *pool, struct hslab_view *view,
                                     const struct hslab_view *stage, struct hslab_error *err)
{
    struct hslab_view rest = *stage;
    rest.option_count = 0;
    if (hslab_view_extend(pool, view, &rest, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < stage->option_count; i++) {
        const struct hslab_step *option = &stage->options[i];
        if (hslab_add_format_option(pool, view, option->name, option->value, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_manifest_add_stage(struct hslab_pool *pool, struct hslab_manifest *manifest,
                                           const struct hslab_view *stage, const char *path,
                                           struct hslab_error *err)
{
    /* Each stage finds the chunks anew, so moving them would change which one was picked. */
    const char *option = option_that_changes_chunks(stage, path);
    if (option && hslab_view_has(&manifest->view, "chunk"))
        return hslab_misuse(err, "--%s would change the chunks; give it before --chunk", option);

    for (size_t i = 0; i < manifest->source_count; i++)
        if (!manifest->sources[i].path)
            manifest->sources[i].path = path;

    /* The reader may now depend on other files than those that the stamp was taken of. */
    bool other_files = path != NULL;
    for (size_t i = 0; i < stage->option_count; i++) {
        const struct hslab_format_option *given =
            hslab_option_of_any_format(stage->options[i].name);
        if (given && given->changes_files)
            other_files = true;
    }
    if (other_files)
        manifest->dependency_stamp = NULL;
    return extend_view(pool, &manifest->view, stage, err);
}
