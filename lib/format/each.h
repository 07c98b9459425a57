/* Several operands as one table, for formats whose reader opens one file at a time. */
#pragma once

#include "format/format.h"

/* Open each source by itself, and concatenate their rows. Columns go by name, and widen as needed.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_open_each(struct hslab_table *table,
                                                        struct hslab_manifest *manifest,
                                                        hslab_table_opener *open,
                                                        struct hslab_error *err);
