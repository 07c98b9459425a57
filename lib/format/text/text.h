/* Tables as text. See hslab-formats(5). */
#pragma once

#include "format/format.h"

extern const struct hslab_format hslab_text_format;

/* Read a file as text into a table that has only its pool and name. Not collective. */
HSLAB_NODISCARD enum hslab_status hslab_text_open_file(struct hslab_table *table,
                                                       struct hslab_file *file,
                                                       struct hslab_error *err);
