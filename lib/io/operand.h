/* Users name a file as FILE, or a part of it as FILE:/PATH, in operands and in options alike. */
#pragma once

#include "base/pool.h"

/*
 * Set *name to the file, and *path to the part, with its slash, or to NULL. A file's own name can
 * contain ":/", so the text is cut at the first place that leaves an existing file. Text without
 * ":/" is not looked for on the disk.
 */
HSLAB_NODISCARD enum hslab_status hslab_split_operand(struct hslab_pool *pool, const char *operand,
                                                      const char **name, const char **path,
                                                      struct hslab_error *err);
