#include "pipe/manifest.h"

#include <cJSON.h>
#include <limits.h>
#include <unistd.h>

const char *const hslab_kind_names[HSLAB_KINDS] = {"mesh", "table", "sky", "spectra", "events"};

/* An optional string in a JSON object, and where a structure keeps it. */
struct member {
    const char *name;
    size_t offset;
    bool is_file;
};

static const struct member view_members[] = {
    {"fields", offsetof(struct hslab_view, fields), false},
    {"center", offsetof(struct hslab_view, center), false},
    {"block", offsetof(struct hslab_view, block), false},
    {"domain", offsetof(struct hslab_view, domain), false},
    {"periodic", offsetof(struct hslab_view, periodic), false},
    {"box-size", offsetof(struct hslab_view, box_size), false},
    {0},
};

static const struct member source_members[] = {
    {"file", offsetof(struct hslab_source, name), true},
    {"path", offsetof(struct hslab_source, path), false},
    {"stamp", offsetof(struct hslab_source, stamp), false},
    {0},
};

static const struct member top_members[] = {
    {"format", offsetof(struct hslab_manifest, format), false},
    {"dependencies", offsetof(struct hslab_manifest, dependency_stamp), false},
    {"continued", offsetof(struct hslab_manifest, continued), true},
    {"scratch-name", offsetof(struct hslab_manifest, scratch_name), false},
    {"companions", offsetof(struct hslab_manifest, companions), false},
    {0},
};

static const char **slot(const void *structure, const struct member *member)
{
    return (const char **)((const char *)structure + member->offset);
}

enum hslab_status hslab_view_add_step(struct hslab_pool *pool, struct hslab_view *view,
                                      struct hslab_step step, struct hslab_error *err)
{
    if (HSLAB_GROW(pool, view->steps, view->step_count, err))
        return HSLAB_FAILED;
    view->steps[view->step_count++] = step;
    return HSLAB_OK;
}

enum hslab_status hslab_view_set_option(struct hslab_pool *pool, struct hslab_view *view,
                                        const char *name, const char *value,
                                        struct hslab_error *err)
{
    const size_t i = HSLAB_INDEX_OF(name, view->options, view->option_count);
    if (i == view->option_count) {
        if (HSLAB_GROW(pool, view->options, view->option_count, err))
            return HSLAB_FAILED;
        view->option_count++;
    }
    view->options[i] = (struct hslab_step){.name = name, .value = value};
    return HSLAB_OK;
}

const char *hslab_view_option(const struct hslab_view *view, const char *name)
{
    const size_t i = HSLAB_INDEX_OF(name, view->options, view->option_count);
    return i < view->option_count ? view->options[i].value : NULL;
}

bool hslab_view_has(const struct hslab_view *view, const char *name)
{
    return HSLAB_INDEX_OF(name, view->steps, view->step_count) < view->step_count;
}

bool hslab_view_is_empty(const struct hslab_view *view)
{
    for (const struct member *m = view_members; m->name; m++)
        if (*slot(view, m))
            return false;
    return view->option_count == 0 && view->step_count == 0;
}

enum hslab_status hslab_view_update(struct hslab_pool *pool, struct hslab_view *view,
                                    const struct hslab_view *changes, struct hslab_error *err)
{
    for (const struct member *m = view_members; m->name; m++)
        if (*slot(changes, m))
            *slot(view, m) = *slot(changes, m);
    view->ghosts = changes->ghosts;
    for (size_t i = 0; i < changes->option_count; i++)
        if (hslab_view_set_option(pool, view, changes->options[i].name, changes->options[i].value,
                                  err))
            return HSLAB_FAILED;
    for (size_t i = 0; i < changes->step_count; i++)
        if (hslab_view_add_step(pool, view, changes->steps[i], err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

enum hslab_status hslab_manifest_add_source(struct hslab_pool *pool,
                                            struct hslab_manifest *manifest,
                                            struct hslab_source source, struct hslab_error *err)
{
    if (HSLAB_GROW(pool, manifest->sources, manifest->source_count, err))
        return HSLAB_FAILED;
    manifest->sources[manifest->source_count++] = source;
    return HSLAB_OK;
}

static void delete_json(void *json)
{
    cJSON_Delete(json);
}

static enum hslab_status malformed(const char *name, struct hslab_error *err)
{
    return hslab_fail(err, "broken manifest: \"%s\" is missing or malformed", name);
}

/* Files under the current directory get back the short names that the user knows. */
static const char *shorten(const char *name)
{
    char here[PATH_MAX];
    if (!getcwd(here, sizeof here) || !hslab_starts_with(name, here) || name[strlen(here)] != '/')
        return name;
    name += strlen(here);
    return name + strspn(name, "/");
}

static enum hslab_status read_members(void *structure, const struct member *members,
                                      const cJSON *object, struct hslab_error *err)
{
    for (const struct member *m = members; m->name; m++) {
        const cJSON *item = cJSON_GetObjectItemCaseSensitive(object, m->name);
        if (item && !cJSON_IsString(item))
            return malformed(m->name, err);
        if (item)
            *slot(structure, m) = m->is_file ? shorten(item->valuestring) : item->valuestring;
    }
    return HSLAB_OK;
}

static enum hslab_status read_lists(struct hslab_pool *pool, struct hslab_manifest *manifest,
                                    const cJSON *root, struct hslab_error *err)
{
    const cJSON *sources = cJSON_GetObjectItemCaseSensitive(root, "sources");
    const cJSON *history = cJSON_GetObjectItemCaseSensitive(root, "history");
    if (!cJSON_IsArray(sources) || !cJSON_IsArray(history))
        return malformed(cJSON_IsArray(sources) ? "history" : "sources", err);
    for (const cJSON *item = sources->child; item; item = item->next) {
        struct hslab_source source = {0};
        if (read_members(&source, source_members, item, err) ||
            (!source.name && malformed("file", err)) ||
            hslab_manifest_add_source(pool, manifest, source, err))
            return HSLAB_FAILED;
    }
    for (const cJSON *item = history->child; item; item = item->next)
        if ((!cJSON_IsString(item) && malformed("history", err)) ||
            hslab_names_add(pool, &manifest->history, item->valuestring, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

static enum hslab_status read_steps(struct hslab_pool *pool, struct hslab_view *view,
                                    const cJSON *list, struct hslab_error *err)
{
    if (!cJSON_IsArray(list))
        return malformed("steps", err);
    for (const cJSON *item = list->child; item; item = item->next) {
        const struct hslab_step step = {cJSON_GetStringValue(cJSON_GetArrayItem(item, 0)),
                                        cJSON_GetStringValue(cJSON_GetArrayItem(item, 1))};
        if (((!step.name || !step.value) && malformed("steps", err)) ||
            hslab_view_add_step(pool, view, step, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status read_view(struct hslab_pool *pool, struct hslab_view *view,
                                   const cJSON *object, struct hslab_error *err)
{
    const size_t known = HSLAB_LENGTH(view_members) - 1;
    if (!object)
        return HSLAB_OK;
    if (!cJSON_IsObject(object))
        return malformed("view", err);
    for (const cJSON *item = object->child; item; item = item->next) {
        if (strcmp(item->string, "steps") == 0) {
            if (read_steps(pool, view, item, err))
                return HSLAB_FAILED;
        } else if (HSLAB_INDEX_OF(item->string, view_members, known) == known) {
            /* A format's option. Opening the sources refuses it if no format has it. */
            if (!cJSON_IsString(item))
                return malformed(item->string, err);
            if (hslab_view_set_option(pool, view, item->string, item->valuestring, err))
                return HSLAB_FAILED;
        }
    }
    return read_members(view, view_members, object, err);
}

enum hslab_status hslab_manifest_parse(struct hslab_pool *pool, struct hslab_manifest *manifest,
                                       const char *text, struct hslab_error *err)
{
    const char *end = text;
    cJSON *root = cJSON_ParseWithOpts(text, &end, false);
    *manifest = (struct hslab_manifest){0};
    if (!root)
        return hslab_fail(err, "broken manifest: not JSON at byte %td", end - text);
    if (hslab_defer(pool, delete_json, root, err))
        return HSLAB_FAILED;
    if (end[strspn(end, " \t\r\n")])
        return hslab_fail(err, "text follows the manifest: an earlier stage failed");

    const cJSON *version = cJSON_GetObjectItemCaseSensitive(root, "hslab");
    if (!cJSON_IsNumber(version) || version->valuedouble < 1)
        return malformed("hslab", err);
    if (version->valuedouble > HSLAB_FORMAT_VERSION)
        return hslab_fail(err, "format version %g is newer than this hslab's, %d",
                          version->valuedouble, HSLAB_FORMAT_VERSION);
    const char *kind = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(root, "kind"));
    manifest->kind =
        (enum hslab_kind)HSLAB_INDEX_OF(kind ? kind : "", hslab_kind_names, HSLAB_KINDS);
    if (manifest->kind == HSLAB_KINDS)
        return malformed("kind", err);
    manifest->scratch = cJSON_IsTrue(cJSON_GetObjectItemCaseSensitive(root, "scratch"));
    return read_members(manifest, top_members, root, err) ||
           (!manifest->format && malformed("format", err)) ||
           read_lists(pool, manifest, root, err) ||
           read_view(pool, &manifest->view, cJSON_GetObjectItemCaseSensitive(root, "view"), err);
}

/* The writers return false when memory runs out. */
static bool write_members(cJSON *object, const struct member *members, const void *structure,
                          const char *here)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_error ignored;
    for (const struct member *m = members; m->name; m++) {
        const char *text = *slot(structure, m);
        if (text && m->is_file && *text != '/' &&
            !(text = hslab_h5_join(&local, here, text, &ignored)))
            return false;
        if (text && !cJSON_AddStringToObject(object, m->name, text))
            return false;
    }
    return true;
}

static bool write_view(cJSON *object, const struct hslab_view *view, const char *here)
{
    if (!write_members(object, view_members, view, here))
        return false;
    for (size_t i = 0; i < view->option_count; i++)
        if (!cJSON_AddStringToObject(object, view->options[i].name, view->options[i].value))
            return false;
    cJSON *list = view->step_count ? cJSON_AddArrayToObject(object, "steps") : NULL;
    for (size_t i = 0; i < view->step_count; i++) {
        const char *const pair[] = {view->steps[i].name, view->steps[i].value};
        if (!list || !cJSON_AddItemToArray(list, cJSON_CreateStringArray(pair, 2)))
            return false;
    }
    return true;
}

static bool write_manifest(cJSON *root, const struct hslab_manifest *manifest, const char *here)
{
    cJSON *list;
    if (!cJSON_AddNumberToObject(root, "hslab", HSLAB_FORMAT_VERSION) ||
        !cJSON_AddStringToObject(root, "kind", hslab_kind_names[manifest->kind]) ||
        !write_members(root, top_members, manifest, here) ||
        (manifest->scratch && !cJSON_AddTrueToObject(root, "scratch")) ||
        !(list = cJSON_AddArrayToObject(root, "sources")))
        return false;
    for (size_t i = 0; i < manifest->source_count; i++) {
        cJSON *source = cJSON_CreateObject();
        if (!cJSON_AddItemToArray(list, source) ||
            !write_members(source, source_members, &manifest->sources[i], here))
            return false;
    }
    if ((!hslab_view_is_empty(&manifest->view) &&
         !write_view(cJSON_AddObjectToObject(root, "view"), &manifest->view, here)) ||
        !(list = cJSON_AddArrayToObject(root, "history")))
        return false;
    for (size_t i = 0; i < manifest->history.count; i++)
        if (!cJSON_AddItemToArray(list, cJSON_CreateString(manifest->history.items[i])))
            return false;
    return true;
}

enum hslab_status hslab_manifest_text(struct hslab_pool *pool, const char **text,
                                      const struct hslab_manifest *manifest,
                                      struct hslab_error *err)
{
    char here[PATH_MAX];
    if (!getcwd(here, sizeof here))
        return hslab_fail_errno(err, "current directory");
    cJSON *root = cJSON_CreateObject();
    char *printed = write_manifest(root, manifest, here) ? cJSON_PrintUnformatted(root) : NULL;
    cJSON_Delete(root);
    *text = printed;
    if (!printed)
        return hslab_fail(err, "out of memory");
    return hslab_defer(pool, cJSON_free, printed, err);
}

enum hslab_status hslab_manifest_embedded(struct hslab_pool *pool, struct hslab_manifest *manifest,
                                          struct hslab_file *file, struct hslab_error *err)
{
    const char *text;
    hid_t id;
    *manifest = (struct hslab_manifest){0};
    if (!hslab_file_is_hdf5(file))
        return HSLAB_OK;
    if (hslab_file_hdf5(file, &id, err) ||
        hslab_h5_text(pool, &text, id, "/", "hslab", file->name, err))
        return HSLAB_FAILED;
    if (text && hslab_manifest_parse(pool, manifest, text, err))
        return hslab_fail_within(err, "%s", file->name);
    return HSLAB_OK;
}
