#include "io/stored/source_files.h"

#include <search.h>

#include "io/hdf5/search.h"

#define LARGEST_SEARCHED_GROUP 256

/*
 * The list is process-wide, since a virtual dataset knows of no other. It is emptied when the last
 * one is closed, so nothing is left between jobs.
 */
static struct {
    void *tree; /* for tsearch() */
    struct hslab_pool memory;
    size_t keepers;
} known;

static void leave_in_pool(void *source)
{
    (void)source;
}

static void stop_keeping(void *unused)
{
    (void)unused;
    known.keepers--;
    if (known.keepers > 0)
        return;
    tdestroy(known.tree, leave_in_pool);
    known.tree = NULL;
    hslab_pool_release(&known.memory);
}

enum hslab_status hslab_source_files_keep(struct hslab_pool *pool, struct hslab_error *err)
{
    known.keepers++;
    return hslab_defer(pool, stop_keeping, NULL, err);
}

static int compare_files(const void *first, const void *second)
{
    const struct hslab_source_file *a = first;
    const struct hslab_source_file *b = second;
    const int order = strcmp(a->written_name, b->written_name);
    return order != 0 ? order : strcmp(a->parent, b->parent);
}

struct hslab_source_file *hslab_source_file_find(const char *parent, const char *written_name,
                                                 struct hslab_error *err)
{
    const struct hslab_source_file key = {.parent = parent, .written_name = written_name};
    void *const *found = tfind(&key, &known.tree, compare_files);
    if (found)
        return *found;

    struct hslab_pool *pool = &known.memory;
    struct hslab_source_file *source;
    const char *name;
    if (HSLAB_NEW(pool, source, 1, err) || HSLAB_FORMAT(pool, source->parent, err, "%s", parent) ||
        HSLAB_FORMAT(pool, source->written_name, err, "%s", written_name))
        return NULL;
    if (hslab_search_linked_file(pool, &name, HSLAB_VIRTUAL_SOURCE, parent, written_name, err))
        return NULL;
    if (name && hslab_file_declare(pool, &source->file, name, NULL, err))
        return NULL;
    if (!tsearch(source, &known.tree, compare_files)) {
        hslab_error_set(err, HSLAB_FAULT, "out of memory: cannot list the sources");
        return NULL;
    }
    return source;
}

static void stop_using(void *object)
{
    struct hslab_source_file *source = object;
    source->users--;
    if (source->users == 0)
        hslab_file_unmap_if_many(source->file);
}

enum hslab_status hslab_source_file_use(struct hslab_pool *pool, struct hslab_source_file *source,
                                        struct hslab_error *err)
{
    source->users++;
    return hslab_defer(pool, stop_using, source, err) || hslab_file_map(source->file, err);
}

static bool is_plain_dataset(hid_t file, const char *path)
{
    H5L_info_t link;
    if (H5Lget_info(file, path, &link, H5P_DEFAULT) < 0 || link.type != H5L_TYPE_HARD)
        return false;
    HSLAB_H5 object = H5Oopen(file, path, H5P_DEFAULT);
    if (H5Iget_type(object) != H5I_DATASET)
        return false;
    HSLAB_H5 creation = H5Dget_create_plist(object);
    const H5D_layout_t layout = H5Pget_layout(creation);
    if (layout == H5D_CONTIGUOUS)
        return H5Pget_external_count(creation) == 0;
    return layout == H5D_CHUNKED || layout == H5D_COMPACT;
}

/* Note the plain datasets of a group, which is given as it starts their paths: "a/b/" or "". */
static enum hslab_status search_group(struct hslab_source_file *source, const char *group,
                                      struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    hid_t id;
    struct hslab_names members;
    const char *location = group[0] != '\0' ? group : "/";
    if (hslab_names_add(&known.memory, &source->groups, group, err) ||
        hslab_source_file_use(&local, source, err) || hslab_file_hdf5(source->file, &id, err))
        return HSLAB_FAILED;
    if (hslab_h5_members(&local, &members, id, location, source->file->name, err))
        return HSLAB_FAILED;
    if (members.count > LARGEST_SEARCHED_GROUP)
        return HSLAB_OK;

    for (size_t m = 0; m < members.count; m++) {
        const char *path = hslab_format(&local, err, "%s%s", group, members.items[m]);
        if (!path)
            return HSLAB_FAILED;
        if (is_plain_dataset(id, path) && hslab_names_add(&known.memory, &source->plain, path, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static bool is_listed(struct hslab_names names, const char *name)
{
    return HSLAB_INDEX_OF(name, names.items, names.count) < names.count;
}

enum hslab_status hslab_source_file_is_plain(struct hslab_source_file *source, const char *path,
                                             bool *is_plain, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    *is_plain = false;
    if (!source->was_examined) {
        source->was_examined = true;
        return HSLAB_OK;
    }
    const char *group = hslab_sibling_path(&local, path, "", err);
    if (!group)
        return HSLAB_FAILED;
    if (!is_listed(source->groups, group) && search_group(source, group, err))
        return HSLAB_FAILED;
    *is_plain = is_listed(source->plain, path);
    return HSLAB_OK;
}
