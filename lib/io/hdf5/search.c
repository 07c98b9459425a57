#include "io/hdf5/search.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "io/file.h"

#define ORIGIN "${ORIGIN}" /* at the start of $HDF5_VDS_PREFIX, the parent's directory */

struct search {
    const char *parent;
    const char *name;         /* relative */
    char candidate[PATH_MAX]; /* the last that was tried */
};

/* Try the name in a directory, which is given by its length. With 0, it is the current one. */
static bool is_in(struct search *search, const char *directory, size_t length)
{
    const char *slash = length > 0 && directory[length - 1] != '/' ? "/" : "";
    const int written = snprintf(search->candidate, sizeof search->candidate, "%.*s%s%s",
                                 (int)length, directory, slash, search->name);
    return written < PATH_MAX && access(search->candidate, F_OK) == 0;
}

static size_t directory_length(const char *path)
{
    return (size_t)(hslab_base_name(path) - path);
}

static bool is_under_prefix(struct search *search, enum hslab_link_kind kind)
{
    const char *list = getenv(kind == HSLAB_VIRTUAL_SOURCE ? "HDF5_VDS_PREFIX" : "HDF5_EXT_PREFIX");
    if (!list)
        return false;
    for (const char *next = list; *next != '\0'; next += strspn(next, ":")) {
        const size_t length = strcspn(next, ":");
        if (length > 0 && is_in(search, next, length))
            return true;
        next += length;
    }
    if (kind != HSLAB_VIRTUAL_SOURCE || !hslab_starts_with(list, ORIGIN))
        return false;

    char directory[PATH_MAX];
    const int parent_length = (int)directory_length(search->parent);
    snprintf(directory, sizeof directory, "%.*s./%s", parent_length, search->parent,
             list + strlen(ORIGIN));
    return is_in(search, directory, strlen(directory));
}

static bool is_anywhere(struct search *search, enum hslab_link_kind kind)
{
    if (is_under_prefix(search, kind))
        return true;
    if (is_in(search, search->parent, directory_length(search->parent)) || is_in(search, "", 0))
        return true;
    char resolved[PATH_MAX];
    if (!realpath(search->parent, resolved))
        return false;
    return is_in(search, resolved, directory_length(resolved));
}

enum hslab_status hslab_search_linked_file(struct hslab_pool *pool, const char **found,
                                           enum hslab_link_kind kind, const char *parent,
                                           const char *written, struct hslab_error *err)
{
    if (kind == HSLAB_VIRTUAL_SOURCE && strcmp(written, ".") == 0)
        return HSLAB_FORMAT(pool, *found, err, "%s", parent);

    struct search search = {.parent = parent, .name = written};
    if (written[0] == '/') {
        if (access(written, F_OK) == 0)
            return HSLAB_FORMAT(pool, *found, err, "%s", written);
        search.name = hslab_base_name(written);
    }
    *found = NULL;
    if (!is_anywhere(&search, kind))
        return HSLAB_OK;
    return HSLAB_FORMAT(pool, *found, err, "%s", search.candidate);
}
