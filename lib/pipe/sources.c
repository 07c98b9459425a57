#include "pipe/sources.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/random.h"

enum hslab_status hslab_source_stamp(struct hslab_pool *pool, struct hslab_source *source,
                                     struct hslab_error *err)
{
    struct stat status;
    const char *stamp;
    if (stat(source->name, &status))
        return hslab_fail_errno(err, source->name);
    if (HSLAB_FORMAT(pool, stamp, err, "%jd@%jd.%09ld", (intmax_t)status.st_size,
                     (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec))
        return HSLAB_FAILED;
    if (source->stamp && strcmp(source->stamp, stamp) != 0)
        return hslab_fail(err, "%s: changed since the manifest was written", source->name);
    source->stamp = stamp;
    return HSLAB_OK;
}

enum hslab_status hslab_sources_open(struct hslab_pool *pool, struct hslab_manifest *manifest,
                                     struct hslab_error *err)
{
    if (!manifest->source_count)
        return hslab_fail(err, "broken manifest: it names no source");
    for (size_t i = 0; i < manifest->source_count; i++) {
        struct hslab_source *source = &manifest->sources[i];
        if (hslab_source_stamp(pool, source, err) ||
            (!source->file && hslab_file_open(pool, &source->file, source->name, err)))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_dependencies_stamp(struct hslab_pool *pool, struct hslab_manifest *manifest,
                                           struct hslab_error *err)
{
    const char *stamp, *missing = NULL;
    uint64_t hash = 0;
    if (!manifest->dependencies.count)
        return HSLAB_OK;
    /* A missing file is an error only for whoever needs its data, or if it used to be there. */
    for (size_t i = 0; i < manifest->dependencies.count; i++) {
        struct stat status = {0};
        if (stat(manifest->dependencies.items[i], &status) && !missing)
            missing = manifest->dependencies.items[i];
        hash = hslab_random(hash, (uint64_t)status.st_size);
        hash = hslab_random(hash, (uint64_t)status.st_mtim.tv_sec);
        hash = hslab_random(hash, (uint64_t)status.st_mtim.tv_nsec);
    }
    if (HSLAB_FORMAT(pool, stamp, err, "%016" PRIx64, hash))
        return HSLAB_FAILED;
    if (manifest->dependency_stamp && strcmp(manifest->dependency_stamp, stamp) != 0)
        return missing
                   ? hslab_fail(err, "%s: %s", missing, strerror(ENOENT))
                   : hslab_fail(err,
                                "%s: one of its files has changed since the manifest was written",
                                manifest->sources[0].name);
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
    struct stat first, second;
    return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}
