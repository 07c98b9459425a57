#include "pipe/sources.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/random.h"

enum hslab_status hslab_source_stamp(struct hslab_pool *pool, struct hslab_source *source,
                                     struct hslab_error *err)
{
    struct stat info;
    if (stat(source->name, &info) != 0)
        return hslab_fail_errno(err, source->name);
    const char *stamp;
    if (HSLAB_FORMAT(pool, stamp, err, "%jd@%jd.%09ld", (intmax_t)info.st_size,
                     (intmax_t)info.st_mtim.tv_sec, info.st_mtim.tv_nsec))
        return HSLAB_FAILED;
    if (source->stamp && strcmp(source->stamp, stamp) != 0)
        return hslab_fail(err, "%s: changed since the manifest was written", source->name);
    source->stamp = stamp;
    return HSLAB_OK;
}

enum hslab_status hslab_sources_open(struct hslab_pool *pool, struct hslab_manifest *manifest,
                                     struct hslab_error *err)
{
    if (manifest->source_count == 0)
        return hslab_fail(err, "broken manifest: it names no source");
    for (size_t i = 0; i < manifest->source_count; i++) {
        struct hslab_source *source = &manifest->sources[i];
        if (hslab_source_stamp(pool, source, err))
            return HSLAB_FAILED;
        if (!source->file && hslab_file_open(pool, &source->file, source->name, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_dependencies_stamp(struct hslab_pool *pool, struct hslab_manifest *manifest,
                                           struct hslab_error *err)
{
    if (manifest->dependencies.count == 0)
        return HSLAB_OK;

    /* A missing file is an error only for whoever needs its data, or if it used to be there. */
    const char *first_missing = NULL;
    uint64_t hash = 0;
    for (size_t i = 0; i < manifest->dependencies.count; i++) {
        const char *name = manifest->dependencies.items[i];
        struct stat info = {0};
        const bool missing = stat(name, &info) != 0;
        if (missing && !first_missing)
            first_missing = name;
        hash = hslab_random(hash, (uint64_t)info.st_size);
        hash = hslab_random(hash, (uint64_t)info.st_mtim.tv_sec);
        hash = hslab_random(hash, (uint64_t)info.st_mtim.tv_nsec);
    }

    const char *stamp;
    if (HSLAB_FORMAT(pool, stamp, err, "%016" PRIx64, hash))
        return HSLAB_FAILED;
    if (manifest->dependency_stamp && strcmp(manifest->dependency_stamp, stamp) != 0) {
        if (first_missing)
            return hslab_fail(err, "%s: %s", first_missing, strerror(ENOENT));
        return hslab_fail(err, "%s: one of its files has changed since the manifest was written",
                          manifest->sources[0].name);
    }
    manifest->dependency_stamp = stamp;
    return HSLAB_OK;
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
