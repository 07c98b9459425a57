#include "pipe/manifest.h"

#include <cJSON.h>
#include <limits.h>
#include <unistd.h>

const char *const hslab_kind_names[HSLAB_KINDS] = {
    [HSLAB_MESH] = "mesh",       [HSLAB_TABLE] = "table",   [HSLAB_SKY] = "sky",
    [HSLAB_SPECTRA] = "spectra", [HSLAB_EVENTS] = "events",
};

static const struct hslab_text_member source_members[] = {
    {.name = "file", .offset = offsetof(struct hslab_source, name), .is_file = true},
    {.name = "path", .offset = offsetof(struct hslab_source, path)},
    {.name = "stamp", .offset = offsetof(struct hslab_source, stamp)},
    {0},
};

static const struct hslab_text_member manifest_members[] = {
    {.name = "format", .offset = offsetof(struct hslab_manifest, format)},
    {.name = "dependencies", .offset = offsetof(struct hslab_manifest, dependency_stamp)},
    {.name = "read", .offset = offsetof(struct hslab_manifest, earlier_inputs)},
    {.name = "continued", .offset = offsetof(struct hslab_manifest, continued), .is_file = true},
    {.name = "scratch-name", .offset = offsetof(struct hslab_manifest, scratch_name)},
    {.name = "companions", .offset = offsetof(struct hslab_manifest, companions)},
    {0},
};

enum hslab_status hslab_manifest_add_source(struct hslab_pool *pool,
                                            struct hslab_manifest *manifest,
                                            struct hslab_source source, struct hslab_error *err)
{
    if (HSLAB_GROW(pool, manifest->sources, manifest->source_count, err))
        return HSLAB_FAILED;
    manifest->sources[manifest->source_count++] = source;
    return HSLAB_OK;
}

/* Parsing. The manifest's strings point into the JSON tree, which the pool keeps. */

static void delete_json(void *json)
{
    cJSON_Delete(json);
}

static const cJSON *json_item(const cJSON *object, const char *key)
{
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

static enum hslab_status fail_malformed(const char *key, struct hslab_error *err)
{
    return hslab_fail(err, "broken manifest: \"%s\" is missing or malformed", key);
}

/* Files under the current directory get back the short names that the user knows. */
static const char *relative_name(const char *name)
{
    char directory[PATH_MAX];
    if (!getcwd(directory, sizeof directory) || !hslab_starts_with(name, directory))
        return name;
    const char *rest = name + strlen(directory);
    if (*rest != '/')
        return name;
    return rest + strspn(rest, "/");
}

static enum hslab_status read_members(void *structure, const struct hslab_text_member *members,
                                      const cJSON *object, struct hslab_error *err)
{
    for (const struct hslab_text_member *member = members; member->name; member++) {
        const cJSON *item = json_item(object, member->name);
        if (!item)
            continue;
        if (!cJSON_IsString(item))
            return fail_malformed(member->name, err);
        const char *text = item->valuestring;
        if (member->is_file)
            text = relative_name(text);
        hslab_member_set_text(structure, member, text);
    }
    return HSLAB_OK;
}

static enum hslab_status read_sources_and_history(struct hslab_pool *pool,
                                                  struct hslab_manifest *manifest,
                                                  const cJSON *root, struct hslab_error *err)
{
    const cJSON *sources = json_item(root, "sources");
    if (!cJSON_IsArray(sources))
        return fail_malformed("sources", err);
    const cJSON *history = json_item(root, "history");
    if (!cJSON_IsArray(history))
        return fail_malformed("history", err);

    for (const cJSON *item = sources->child; item; item = item->next) {
        struct hslab_source source = {0};
        if (read_members(&source, source_members, item, err))
            return HSLAB_FAILED;
        if (!source.name)
            return fail_malformed("file", err);
        if (hslab_manifest_add_source(pool, manifest, source, err))
            return HSLAB_FAILED;
    }
    for (const cJSON *item = history->child; item; item = item->next) {
        if (!cJSON_IsString(item))
            return fail_malformed("history", err);
        if (hslab_names_add(pool, &manifest->history, item->valuestring, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Each step is a list of two strings: the name of an option, and its text. */
static enum hslab_status read_steps(struct hslab_pool *pool, struct hslab_view *view,
                                    const cJSON *list, struct hslab_error *err)
{
    if (!cJSON_IsArray(list))
        return fail_malformed("steps", err);
    for (const cJSON *item = list->child; item; item = item->next) {
        const struct hslab_step step = {
            .name = cJSON_GetStringValue(cJSON_GetArrayItem(item, 0)),
            .value = cJSON_GetStringValue(cJSON_GetArrayItem(item, 1)),
        };
        if (!step.name || !step.value)
            return fail_malformed("steps", err);
        if (hslab_view_add_step(pool, view, step, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static bool is_view_setting(const char *key)
{
    for (const struct hslab_text_member *setting = hslab_view_settings; setting->name; setting++)
        if (strcmp(setting->name, key) == 0)
            return true;
    return false;
}

static enum hslab_status read_view(struct hslab_pool *pool, struct hslab_view *view,
                                   const cJSON *object, struct hslab_error *err)
{
    if (!object)
        return HSLAB_OK;
    if (!cJSON_IsObject(object))
        return fail_malformed("view", err);
    for (const cJSON *item = object->child; item; item = item->next) {
        const char *key = item->string;
        if (strcmp(key, "steps") == 0) {
            if (read_steps(pool, view, item, err))
                return HSLAB_FAILED;
        } else if (!is_view_setting(key)) {
            /* A format's option. Opening the sources refuses it if no format has it. */
            if (!cJSON_IsString(item))
                return fail_malformed(key, err);
            if (hslab_view_set_option(pool, view, key, item->valuestring, err))
                return HSLAB_FAILED;
        }
    }
    return read_members(view, hslab_view_settings, object, err);
}

static enum hslab_status read_manifest(struct hslab_pool *pool, struct hslab_manifest *manifest,
                                       const cJSON *root, struct hslab_error *err)
{
    const cJSON *version = json_item(root, "hslab");
    if (!cJSON_IsNumber(version) || version->valuedouble < 1)
        return fail_malformed("hslab", err);
    if (version->valuedouble > HSLAB_FORMAT_VERSION)
        return hslab_fail(err, "format version %g is newer than this hslab's, %d",
                          version->valuedouble, HSLAB_FORMAT_VERSION);

    const char *kind = cJSON_GetStringValue(json_item(root, "kind"));
    if (!kind)
        return fail_malformed("kind", err);
    manifest->kind = (enum hslab_kind)HSLAB_INDEX_OF(kind, hslab_kind_names, HSLAB_KINDS);
    if (manifest->kind == HSLAB_KINDS)
        return fail_malformed("kind", err);

    manifest->scratch = cJSON_IsTrue(json_item(root, "scratch"));
    if (read_members(manifest, manifest_members, root, err))
        return HSLAB_FAILED;
    if (!manifest->format)
        return fail_malformed("format", err);
    return read_sources_and_history(pool, manifest, root, err) ||
           read_view(pool, &manifest->view, json_item(root, "view"), err);
}

enum hslab_status hslab_manifest_parse(struct hslab_pool *pool, struct hslab_manifest *manifest,
                                       const char *text, struct hslab_error *err)
{
    *manifest = (struct hslab_manifest){0};
    const char *end = text;
    cJSON *root = cJSON_ParseWithOpts(text, &end, false);
    if (!root)
        return hslab_fail(err, "broken manifest: not JSON at byte %td", end - text);
    if (hslab_defer(pool, delete_json, root, err))
        return HSLAB_FAILED;
    end += strspn(end, " \t\r\n");
    if (*end != '\0')
        return hslab_fail(err, "text follows the manifest: an earlier stage failed");
    return read_manifest(pool, manifest, root, err);
}

enum hslab_status hslab_manifest_embedded(struct hslab_pool *pool, struct hslab_manifest *manifest,
                                          struct hslab_file *file, struct hslab_error *err)
{
    *manifest = (struct hslab_manifest){0};
    if (!hslab_file_is_hdf5(file))
        return HSLAB_OK;
    hid_t id;
    const char *text;
    if (hslab_file_hdf5(file, &id, err) ||
        hslab_h5_text(pool, &text, id, "/", "hslab", file->name, err))
        return HSLAB_FAILED;
    if (text && hslab_manifest_parse(pool, manifest, text, err))
        return hslab_fail_within(err, "%s", file->name);
    return HSLAB_OK;
}

/*
 * Writing. These functions return false when memory runs out. Their argument directory is the
 * current directory, which makes the names of files absolute.
 */

static bool write_members(cJSON *object, const struct hslab_text_member *members,
                          const void *structure, const char *directory)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    for (const struct hslab_text_member *member = members; member->name; member++) {
        const char *text = hslab_member_text(structure, member);
        if (!text)
            continue;
        if (member->is_file && text[0] != '/') {
            struct hslab_error ignored;
            text = hslab_h5_join(&local, directory, text, &ignored);
            if (!text)
                return false;
        }
        if (!cJSON_AddStringToObject(object, member->name, text))
            return false;
    }
    return true;
}

static bool write_sources(cJSON *root, const struct hslab_manifest *manifest, const char *directory)
{
    cJSON *list = cJSON_AddArrayToObject(root, "sources");
    if (!list)
        return false;
    for (size_t i = 0; i < manifest->source_count; i++) {
        cJSON *object = cJSON_CreateObject();
        if (!cJSON_AddItemToArray(list, object) ||
            !write_members(object, source_members, &manifest->sources[i], directory))
            return false;
    }
    return true;
}

static bool write_view(cJSON *root, const struct hslab_view *view, const char *directory)
{
    if (hslab_view_is_empty(view))
        return true;
    cJSON *object = cJSON_AddObjectToObject(root, "view");
    if (!object || !write_members(object, hslab_view_settings, view, directory))
        return false;
    for (size_t i = 0; i < view->option_count; i++)
        if (!cJSON_AddStringToObject(object, view->options[i].name, view->options[i].value))
            return false;

    if (view->step_count == 0)
        return true;
    cJSON *list = cJSON_AddArrayToObject(object, "steps");
    if (!list)
        return false;
    for (size_t i = 0; i < view->step_count; i++) {
        const char *const pair[] = {view->steps[i].name, view->steps[i].value};
        if (!cJSON_AddItemToArray(list, cJSON_CreateStringArray(pair, 2)))
            return false;
    }
    return true;
}

static bool write_history(cJSON *root, struct hslab_names history)
{
    cJSON *list = cJSON_AddArrayToObject(root, "history");
    if (!list)
        return false;
    for (size_t i = 0; i < history.count; i++)
        if (!cJSON_AddItemToArray(list, cJSON_CreateString(history.items[i])))
            return false;
    return true;
}

static bool write_manifest(cJSON *root, const struct hslab_manifest *manifest,
                           const char *directory)
{
    if (!cJSON_AddNumberToObject(root, "hslab", HSLAB_FORMAT_VERSION) ||
        !cJSON_AddStringToObject(root, "kind", hslab_kind_names[manifest->kind]) ||
        !write_members(root, manifest_members, manifest, directory))
        return false;
    if (manifest->scratch && !cJSON_AddTrueToObject(root, "scratch"))
        return false;
    return write_sources(root, manifest, directory) &&
           write_view(root, &manifest->view, directory) && write_history(root, manifest->history);
}

enum hslab_status hslab_manifest_text(struct hslab_pool *pool, const char **text,
                                      const struct hslab_manifest *manifest,
                                      struct hslab_error *err)
{
    char directory[PATH_MAX];
    if (!getcwd(directory, sizeof directory))
        return hslab_fail_errno(err, "current directory");

    cJSON *root = cJSON_CreateObject();
    char *printed = NULL;
    if (write_manifest(root, manifest, directory))
        printed = cJSON_PrintUnformatted(root);
    cJSON_Delete(root);
    *text = printed;
    if (!printed)
        return hslab_fail(err, "out of memory");
    return hslab_defer(pool, cJSON_free, printed, err);
}
