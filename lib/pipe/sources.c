#include "pipe/sources.h"

#include <inttypes.h>

#include "base/random.h"
#include "pipe/standard_input.h"

/* Precedes the part of a stamp's text that tells of inodes. Format version 1 has no such part. */
#define INODE_MARK '#'

/* Whether the text in a manifest is of the same state as the text that was just made. */
static bool texts_match(const char *recorded, const char *now)
{
    if (!hslab_starts_with(now, recorded))
        return false;
    const char next = now[strlen(recorded)];
    return next == '\0' || next == INODE_MARK;
}

static enum hslab_status set_stamp_text(struct hslab_pool *pool, struct hslab_source *source,
                                        const struct hslab_stamp *stamp, struct hslab_error *err)
{
    const char *text;
    if (HSLAB_FORMAT(pool, text, err, "%" PRIu64 "@%" PRId64 ".%09" PRId64 "%c%" PRIu64,
                     stamp->size, stamp->seconds, stamp->nanoseconds, INODE_MARK, stamp->inode))
        return HSLAB_FAILED;
    if (source->stamp && !texts_match(source->stamp, text))
        return hslab_fail(err, "%s: changed since the manifest was written", source->name);
    source->stamp = text;
    return HSLAB_OK;
}

enum hslab_status hslab_source_stamp(struct hslab_pool *pool, struct hslab_source *source,
                                     struct hslab_error *err)
{
    const struct hslab_stamp stamp = hslab_stamp_file(source->name);
    if (!stamp.exists)
        return hslab_fail_errno(err, source->name);
    return set_stamp_text(pool, source, &stamp, err);
}

struct hslab_stamp hslab_unpack_stamp(struct hslab_unpacker *unpacker,
                                      const struct hslab_world *world, bool packed_here)
{
    struct hslab_stamp stamp;
    HSLAB_UNPACK(unpacker, stamp);
    if (!packed_here)
        stamp.stamper = world->one_node ? HSLAB_THIS_NODE : HSLAB_ANY_NODE;
    return stamp;
}

/* Open a source of this rank's share, unless that is done, and pack its stamp. */
static enum hslab_status pack_source_stamp(struct hslab_pool *pool, struct hslab_source *source,
                                           struct hslab_packer *packer, struct hslab_error *err)
{
    if (!source->file) {
        if (hslab_file_open(pool, &source->file, source->name, err))
            return HSLAB_FAILED;
        hslab_file_unmap_if_many(source->file);
    }
    if (!source->stamp)
        hslab_stamp_settle(&source->file->stamp);
    HSLAB_PACK(packer, source->file->stamp);
    return set_stamp_text(pool, source, &source->file->stamp, err);
}

/* Give a source the stamp that another rank has taken. */
static enum hslab_status adopt_stamp(struct hslab_pool *pool, struct hslab_source *source,
                                     const struct hslab_stamp *stamp, struct hslab_error *err)
{
    if (set_stamp_text(pool, source, stamp, err))
        return HSLAB_FAILED;
    if (source->file)
        return hslab_stamp_check(source->name, stamp, &source->file->stamp, err);
    return hslab_file_declare(pool, &source->file, source->name, stamp, err);
}

enum hslab_status hslab_sources_stamp(struct hslab_pool *pool, const struct hslab_world *world,
                                      struct hslab_manifest *manifest, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    if (manifest->source_count == 0)
        return hslab_fail(err, "broken manifest: it names no source");

    const struct hslab_range mine = hslab_my_share(world, manifest->source_count);
    struct hslab_packer packer = {.pool = &local};
    enum hslab_status status = HSLAB_OK;
    for (size_t i = mine.begin; i < mine.end && status == HSLAB_OK; i++)
        status = pack_source_stamp(pool, &manifest->sources[i], &packer, err);
    struct hslab_unpacker all;
    if (hslab_pack_gather(&local, world, status, &packer, &all, err))
        return HSLAB_FAILED;

    for (size_t i = 0; i < manifest->source_count && status == HSLAB_OK; i++) {
        const bool is_mine = i >= mine.begin && i < mine.end;
        const struct hslab_stamp stamp = hslab_unpack_stamp(&all, world, is_mine);
        if (!is_mine)
            status = adopt_stamp(pool, &manifest->sources[i], &stamp, err);
    }
    return hslab_agree(world, status, err);
}

enum hslab_status hslab_stamp_files(struct hslab_pool *pool, const struct hslab_world *world,
                                    const char *const *names, size_t count,
                                    struct hslab_stamps *stamps, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    if (count == 0)
        return HSLAB_OK;

    const struct hslab_range mine = hslab_my_share(world, count);
    struct hslab_packer packer = {.pool = &local};
    for (size_t i = mine.begin; i < mine.end; i++) {
        const struct hslab_stamp stamp = hslab_stamp_file(names[i]);
        HSLAB_PACK(&packer, stamp);
    }
    struct hslab_unpacker all;
    if (hslab_pack_gather(&local, world, HSLAB_OK, &packer, &all, err))
        return HSLAB_FAILED;

    enum hslab_status status = HSLAB_OK;
    for (size_t i = 0; i < count && status == HSLAB_OK; i++) {
        const bool is_mine = i >= mine.begin && i < mine.end;
        const struct hslab_stamp stamp = hslab_unpack_stamp(&all, world, is_mine);
        status = hslab_stamps_add(pool, stamps, names[i], stamp, err);
    }
    return hslab_agree(world, status, err);
}

static uint64_t hash_size_and_time(uint64_t hash, const struct hslab_stamp *stamp)
{
    hash = hslab_random(hash, stamp->size);
    hash = hslab_random(hash, (uint64_t)stamp->seconds);
    return hslab_random(hash, (uint64_t)stamp->nanoseconds);
}

/*
 * The text has two hashes. The first is of the sizes and times of the files that the reader listed,
 * in order. The second adds inodes and the linked files. It is a sum, because the order of those
 * can depend on the current directory.
 */
static const char *dependency_text(struct hslab_pool *pool, const struct hslab_stamps *stamps,
                                   size_t listed, struct hslab_error *err)
{
    uint64_t in_order = 0;
    for (size_t i = 0; i < listed; i++)
        in_order = hash_size_and_time(in_order, &stamps->items[i].stamp);

    uint64_t sum = 0;
    for (size_t i = 0; i < stamps->count; i++) {
        const struct hslab_stamp *stamp = &stamps->items[i].stamp;
        const char *name = hslab_base_name(stamps->items[i].name);
        sum += hash_size_and_time(hslab_hash_bytes(stamp->inode, name, strlen(name)), stamp);
    }
    return hslab_format(pool, err, "%016" PRIx64 "%c%016" PRIx64, in_order, INODE_MARK, sum);
}

static enum hslab_status set_dependency_text(struct hslab_pool *pool,
                                             struct hslab_manifest *manifest,
                                             const struct hslab_stamps *stamps, size_t listed,
                                             struct hslab_error *err)
{
    const char *text = dependency_text(pool, stamps, listed, err);
    if (!text)
        return HSLAB_FAILED;
    if (!manifest->dependency_stamp || texts_match(manifest->dependency_stamp, text)) {
        manifest->dependency_stamp = text;
        return HSLAB_OK;
    }

    /* A missing file is an error only for whoever needs its data, or if it used to be there. */
    for (size_t i = 0; i < stamps->count; i++)
        if (!stamps->items[i].stamp.exists)
            return hslab_fail(err, "%s: %s", stamps->items[i].name, strerror(ENOENT));
    return hslab_fail(err, "%s: one of its files has changed since the manifest was written",
                      manifest->sources[0].name);
}

enum hslab_status hslab_dependencies_stamp(struct hslab_pool *pool, const struct hslab_world *world,
                                           struct hslab_manifest *manifest,
                                           struct hslab_names linked, struct hslab_stamps *stamps,
                                           struct hslab_error *err)
{
    struct hslab_names *names = &manifest->dependencies;
    const size_t listed = names->count;
    enum hslab_status status = HSLAB_OK;
    for (size_t i = 0; i < linked.count && status == HSLAB_OK; i++)
        status = hslab_names_add(pool, names, linked.items[i], err);

    /* Ranks that read different copies of an index could have listed different files. */
    const bool same_count = hslab_all_equal(world, listed);
    if (status == HSLAB_OK && !same_count)
        status = hslab_fail(err, "%s: its files are not the same on every rank",
                            manifest->sources[0].name);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    if (names->count == 0)
        return HSLAB_OK;

    const size_t known = stamps->count;
    if (hslab_stamp_files(pool, world, &names->items[known], names->count - known, stamps, err))
        return HSLAB_FAILED;
    return hslab_agree(world, set_dependency_text(pool, manifest, stamps, listed, err), err);
}

enum hslab_status hslab_dependencies_forget_links(struct hslab_pool *pool,
                                                  struct hslab_manifest *manifest,
                                                  struct hslab_error *err)
{
    const char *text = manifest->dependency_stamp;
    const char *mark = text ? strchr(text, INODE_MARK) : NULL;
    if (!mark)
        return HSLAB_OK;
    return HSLAB_FORMAT(pool, manifest->dependency_stamp, err, "%.*s", (int)(mark - text), text);
}

enum hslab_status hslab_stamps_recheck(const struct hslab_stamps *stamps, struct hslab_error *err)
{
    for (size_t i = 0; i < stamps->count; i++) {
        const struct hslab_stamped_name *file = &stamps->items[i];
        if (file->stamp.stamper != HSLAB_THIS_RANK)
            continue;
        const struct hslab_stamp now = hslab_stamp_file(file->name);
        if (now.exists && hslab_stamp_check(file->name, &file->stamp, &now, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

const char *hslab_source_title(struct hslab_pool *pool, const struct hslab_source *source,
                               struct hslab_error *err)
{
    if (hslab_is_standard_input(source->name))
        return HSLAB_STANDARD_INPUT;
    if (!source->path)
        return source->name;
    return hslab_format(pool, err, "%s:%s", source->name, source->path);
}

enum hslab_status hslab_sources_single(const struct hslab_manifest *manifest,
                                       struct hslab_error *err)
{
    if (manifest->source_count == 1)
        return HSLAB_OK;
    return hslab_fail(err, "%s: cannot be read together with %s, whose format is %s",
                      manifest->sources[1].name, manifest->sources[0].name, manifest->format);
}

bool hslab_same_file(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    if (stat(a, &first) != 0 || stat(b, &second) != 0)
        return false;
    return first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}
