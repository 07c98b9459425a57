/*
 * The files behind a manifest: opening them, and noticing that they have changed. A stamp is a
 * short text made from a file's size and its time of last change, which the manifest carries.
 */
#pragma once

#include "pipe/manifest.h"

/* Set source->stamp, or fail if it has one that the file no longer matches. */
HSLAB_NODISCARD enum hslab_status hslab_source_stamp(struct hslab_pool *pool,
                                                     struct hslab_source *source,
                                                     struct hslab_error *err);

/* Stamp and open every source. */
HSLAB_NODISCARD enum hslab_status hslab_sources_open(struct hslab_pool *pool,
                                                     struct hslab_manifest *manifest,
                                                     struct hslab_error *err);

/* Set or check the one stamp of all the dependencies, once a reader has listed them. */
HSLAB_NODISCARD enum hslab_status hslab_dependencies_stamp(struct hslab_pool *pool,
                                                           struct hslab_manifest *manifest,
                                                           struct hslab_error *err);

/* For formats whose files do not combine: fail if there is more than one source. */
HSLAB_NODISCARD enum hslab_status hslab_sources_single(const struct hslab_manifest *manifest,
                                                       struct hslab_error *err);

/* Whether two names reach one existing file. */
bool hslab_same_file(const char *a, const char *b);
