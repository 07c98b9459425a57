/* Reading a gzipped file from its start, only as far as is needed. */
#pragma once

#include "io/file.h"

#define HSLAB_GZIP_SIGNATURE "\x1f\x8b"

struct hslab_gzip;

/* The file is mapped, and has to last as long as pool. */
HSLAB_NODISCARD enum hslab_status hslab_gzip_open(struct hslab_pool *pool, struct hslab_gzip **gzip,
                                                  const struct hslab_file *file,
                                                  struct hslab_error *err);

/*
 * Copy up to *bytes of the inflated content, from an offset, and set *bytes to how many there were.
 * Going back to an earlier offset starts again from the beginning.
 */
HSLAB_NODISCARD enum hslab_status hslab_gzip_read(struct hslab_gzip *gzip, size_t offset, void *out,
                                                  size_t *bytes, struct hslab_error *err);

/* Inflate the rest, since only the checksum at the end shows that what was read is right. */
HSLAB_NODISCARD enum hslab_status hslab_gzip_verify(struct hslab_gzip *gzip,
                                                    struct hslab_error *err);
