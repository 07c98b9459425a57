/* Where the blocks of a FLASH file are. */
#pragma once

#include "format/flash/parameters.h"

/*
 * Start a mesh, which already has its facts, and give it its domain, levels and blocks. The first
 * *stored_count blocks are those of the file, in order. Parents are marked as averaged.
 */
HSLAB_NODISCARD enum hslab_status hslab_flash_read_tree(struct hslab_mesh *mesh,
                                                        size_t *stored_count,
                                                        const struct hslab_flash_run *run,
                                                        struct hslab_file *file,
                                                        struct hslab_error *err);
