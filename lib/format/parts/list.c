#include "format/parts/list.h"

#include <limits.h>
#include <stdlib.h>

#include "format/recognise.h"

static enum hslab_status add_part(struct hslab_pool *pool, struct hslab_part_list *list,
                                  struct hslab_listed_part part, struct hslab_error *err)
{
    if (HSLAB_GROW(pool, list->parts, list->count, err))
        return HSLAB_FAILED;
    list->parts[list->count++] = part;
    return HSLAB_OK;
}

/* A text for some siblings that is the same however their directory is spelled. NULL on failure. */
static const char *identify(struct hslab_pool *pool, const struct hslab_siblings *siblings,
                            const char *path, struct hslab_error *err)
{
    const char *directory = hslab_sibling_path(pool, siblings->prefix, ".", err);
    if (!directory)
        return NULL;
    char resolved[PATH_MAX];
    if (realpath(directory, resolved))
        directory = resolved;
    return hslab_format(pool, err, "%s/%s*%s:%s", directory, hslab_base_name(siblings->prefix),
                        siblings->suffix, path ? path : "");
}

enum hslab_status hslab_family_identity(struct hslab_pool *pool, const char **identity,
                                        struct hslab_source source, const struct hslab_view *view,
                                        struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_manifest manifest = {.sources = &source, .source_count = 1, .view = *view};
    const struct hslab_format *format;
    struct hslab_names history;
    struct hslab_siblings siblings = {0};
    *identity = NULL;
    if (hslab_file_open(&local, &source.file, source.name, err) ||
        hslab_recognise_source(&local, &format, &history, &manifest, 0, HSLAB_READS(HSLAB_TABLE),
                               err))
        return HSLAB_FAILED;
    if (format->find_siblings && format->find_siblings(&local, &siblings, &source, view, err))
        return HSLAB_FAILED;
    if (siblings.count == 0)
        return HSLAB_OK;
    *identity = identify(pool, &siblings, source.path, err);
    return HSLAB_CHECK_POINTER(*identity);
}

/* Pack the format of an operand, and the numbered files that it stands for. */
static enum hslab_status pack_operand(const struct hslab_manifest *manifest, size_t operand,
                                      const struct hslab_format *format,
                                      struct hslab_packer *packer, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_source *source = &manifest->sources[operand];
    struct hslab_siblings siblings = {0};
    if (format->find_siblings) {
        if (hslab_file_map(source->file, err) ||
            format->find_siblings(&local, &siblings, source, &manifest->view, err))
            return HSLAB_FAILED;
    }
    hslab_pack_format(packer, format);
    HSLAB_PACK(packer, siblings.count);
    if (siblings.count == 0)
        return HSLAB_OK;

    const char *identity = identify(&local, &siblings, source->path, err);
    if (!identity)
        return HSLAB_FAILED;
    hslab_pack_text(packer, siblings.prefix);
    hslab_pack_text(packer, siblings.suffix);
    hslab_pack_text(packer, siblings.hint);
    hslab_pack_text(packer, identity);
    return HSLAB_OK;
}

/* List a copy of a family, and its files. */
static enum hslab_status add_family(struct hslab_pool *pool, struct hslab_part_list *list,
                                    const struct hslab_family *found, const char *path,
                                    struct hslab_error *err)
{
    struct hslab_family *family;
    if (HSLAB_NEW(pool, family, 1, err))
        return HSLAB_FAILED;
    *family = *found;
    list->families = hslab_grow(pool, list->families, list->family_count, sizeof(void *), err);
    if (!list->families)
        return HSLAB_FAILED;
    list->families[list->family_count++] = family;
    if (hslab_name_index_add(pool, &list->identities, family->identity, err))
        return HSLAB_FAILED;

    const struct hslab_siblings *siblings = &family->siblings;
    for (size_t k = 0; k < siblings->count; k++) {
        struct hslab_listed_part part = {.format = family->format, .family = family};
        part.source.path = path;
        part.source.name =
            hslab_format(pool, err, "%s%zu%s", siblings->prefix, k, siblings->suffix);
        if (!part.source.name || add_part(pool, list, part, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Let the part that is an operand use the operand's file, which may be open already. */
static void lend_file(struct hslab_part_list *list, const struct hslab_family *family,
                      const struct hslab_source *operand)
{
    if (!hslab_starts_with(operand->name, family->siblings.prefix))
        return;
    const size_t k = strtoul(operand->name + strlen(family->siblings.prefix), NULL, 10);
    if (k >= family->siblings.count)
        return;
    struct hslab_source *part = &list->parts[family->first + k].source;
    if (strcmp(part->name, operand->name) == 0)
        part->file = operand->file;
}

/* List the parts that an operand stands for, unless an earlier operand stands for the same. */
static enum hslab_status unpack_operand(struct hslab_pool *pool, struct hslab_part_list *list,
                                        const struct hslab_manifest *manifest, size_t operand,
                                        struct hslab_unpacker *unpacker, struct hslab_error *err)
{
    const struct hslab_source *source = &manifest->sources[operand];
    struct hslab_family found = {.operand = operand, .first = list->count};
    found.format = hslab_unpack_format(unpacker);
    HSLAB_UNPACK(unpacker, found.siblings.count);
    if (found.siblings.count == 0) {
        const struct hslab_listed_part part = {.source = *source, .format = found.format};
        return add_part(pool, list, part, err);
    }
    found.siblings.prefix = hslab_unpack_text(unpacker);
    found.siblings.suffix = hslab_unpack_text(unpacker);
    found.siblings.hint = hslab_unpack_text(unpacker);
    found.identity = hslab_unpack_text(unpacker);

    size_t f = hslab_name_index_find(&list->identities, found.identity);
    if (f == HSLAB_NO_NAME) {
        f = list->family_count;
        if (add_family(pool, list, &found, source->path, err))
            return HSLAB_FAILED;
    }
    const struct hslab_family *family = list->families[f];
    if (family->siblings.count != found.siblings.count)
        return hslab_fail(err, "%s: is one of %zu files, but %s is one of %zu", source->name,
                          found.siblings.count, manifest->sources[family->operand].name,
                          family->siblings.count);
    lend_file(list, family, source);
    return HSLAB_OK;
}

/* A format of numbered files checks the whole table against their headers, so it stays alone. */
static enum hslab_status check_mixture(const struct hslab_manifest *manifest, size_t operand,
                                       const struct hslab_format *own,
                                       const struct hslab_format *format, struct hslab_error *err)
{
    if (own->find_siblings == format->find_siblings)
        return HSLAB_OK;
    return hslab_fail(err, "%s: cannot be read together with %s, whose format is %s, not %s",
                      manifest->sources[operand].name, manifest->sources[0].name, format->name,
                      own->name);
}

enum hslab_status hslab_list_parts(struct hslab_pool *pool, const struct hslab_world *world,
                                   struct hslab_part_list *list,
                                   const struct hslab_manifest *manifest,
                                   const struct hslab_format *format, unsigned kinds,
                                   struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_range mine = hslab_my_share(world, manifest->source_count);
    struct hslab_packer packer = {.pool = &local};
    enum hslab_status status = HSLAB_OK;
    for (size_t i = mine.begin; i < mine.end && status == HSLAB_OK; i++) {
        const struct hslab_format *own;
        status = hslab_recognise_further(&own, manifest, i, format, kinds, err) ||
                 check_mixture(manifest, i, own, format, err) ||
                 pack_operand(manifest, i, own, &packer, err);
        hslab_file_unmap_if_many(manifest->sources[i].file);
    }
    struct hslab_unpacker all;
    if (hslab_pack_gather(pool, world, status, &packer, &all, err))
        return HSLAB_FAILED;

    *list = (struct hslab_part_list){0};
    for (size_t i = 0; i < manifest->source_count && status == HSLAB_OK; i++)
        status = unpack_operand(pool, list, manifest, i, &all, err);
    return hslab_agree(world, status, err);
}
