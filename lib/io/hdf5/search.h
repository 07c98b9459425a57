/* Finding the file that an external link or a virtual dataset names, where HDF5 would find it. */
#pragma once

#include "base/pool.h"

enum hslab_link_kind { HSLAB_EXTERNAL_LINK, HSLAB_VIRTUAL_SOURCE };

/*
 * Set *found to the name, from the current directory, of the file that the file called parent
 * knows as written, or to NULL if there is none. An absolute name is tried as it is, and then only
 * its last part counts. The places to look are, in order:
 *
 *   1. the directories in $HDF5_EXT_PREFIX, or for a source in $HDF5_VDS_PREFIX;
 *   2. the parent's directory;
 *   3. the current directory;
 *   4. if the parent is a symbolic link, the directory of the file that it leads to.
 */
HSLAB_NODISCARD enum hslab_status hslab_search_linked_file(struct hslab_pool *pool,
                                                           const char **found,
                                                           enum hslab_link_kind kind,
                                                           const char *parent, const char *written,
                                                           struct hslab_error *err);
