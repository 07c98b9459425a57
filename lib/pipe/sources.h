/*
 * The files behind a manifest, and noticing that they have changed: since the manifest was written,
 * or while they are read. A manifest carries each source's stamp (see io/stamp.h) as a short text,
 * and one more for all its dependencies together.
 *
 * Each file is stamped by one rank, which tells the others, so the work of the file system does not
 * grow with the number of ranks.
 */
#pragma once

#include "par/pack.h"
#include "pipe/manifest.h"

/* Set source->stamp from the file as it is now, or fail if it has one that no longer matches. */
HSLAB_NODISCARD enum hslab_status hslab_source_stamp(struct hslab_pool *pool,
                                                     struct hslab_source *source,
                                                     struct hslab_error *err);

/*
 * The same for every source. Each also gets its file, which may be mapped on the rank that has it
 * in hslab_my_share(), and is only declared on the others. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_sources_stamp(struct hslab_pool *pool,
                                                      const struct hslab_world *world,
                                                      struct hslab_manifest *manifest,
                                                      struct hslab_error *err);

/*
 * Set or check the stamp of the dependencies, once a reader has listed them, and add to them the
 * files in linked. stamps may have the first of them already, and is given the rest. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_dependencies_stamp(
    struct hslab_pool *pool, const struct hslab_world *world, struct hslab_manifest *manifest,
    struct hslab_names linked, struct hslab_stamps *stamps, struct hslab_error *err);

/*
 * For a manifest that is about to get another reader, which may follow other links: keep only the
 * part of the stamp of its dependencies that does not tell of linked files.
 */
HSLAB_NODISCARD enum hslab_status hslab_dependencies_forget_links(struct hslab_pool *pool,
                                                                  struct hslab_manifest *manifest,
                                                                  struct hslab_error *err);

/* Append the stamps of count files. A missing file is no error. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_stamp_files(struct hslab_pool *pool,
                                                    const struct hslab_world *world,
                                                    const char *const *names, size_t count,
                                                    struct hslab_stamps *stamps,
                                                    struct hslab_error *err);

/* Unpack a stamp that was packed with HSLAB_PACK(), here or on another rank of the world. */
struct hslab_stamp hslab_unpack_stamp(struct hslab_unpacker *unpacker,
                                      const struct hslab_world *world, bool packed_here);

/* Fail if a file that this rank stamped has changed since. One that is gone was read as it was. */
HSLAB_NODISCARD enum hslab_status hslab_stamps_recheck(const struct hslab_stamps *stamps,
                                                       struct hslab_error *err);

/* What messages call a source: FILE, or FILE:/PATH. NULL on failure. */
HSLAB_NODISCARD const char *hslab_source_title(struct hslab_pool *pool,
                                               const struct hslab_source *source,
                                               struct hslab_error *err);

/* For formats whose files do not combine: fail if there is more than one source. */
HSLAB_NODISCARD enum hslab_status hslab_sources_single(const struct hslab_manifest *manifest,
                                                       struct hslab_error *err);

/* Whether two names reach one existing file. */
bool hslab_same_file(const char *a, const char *b);
