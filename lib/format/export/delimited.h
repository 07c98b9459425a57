/* Writing a table as CSV or TSV: a line of names, and a line for each row. */
#pragma once

#include "format/export/cell_text.h"
#include "pipe/output.h"
#include "table/table.h"

/*
 * Write the chosen columns of a table that is not streamed as the whole of an output, without
 * committing it. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_write_delimited(struct hslab_output *out,
                                                        struct hslab_table *table,
                                                        enum hslab_text_style style,
                                                        struct hslab_error *err);
