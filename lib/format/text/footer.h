/*
 * What a spreadsheet leaves after the rows: a line of totals, and lines of separators alone. Either
 * could also be data. See hslab-formats(5).
 */
#pragma once

#include "format/text/types.h"

/*
 * Decide where the rows end, or fail if the file and the options leave it open. The body has been
 * surveyed without any lines of separators at its end. If its end has to move, *moved is set, and
 * it needs another survey. Not collective, but every rank decides alike.
 */
HSLAB_NODISCARD enum hslab_status hslab_settle_footer(struct hslab_surveyed_text *text,
                                                      const struct hslab_text_options *options,
                                                      bool *moved, struct hslab_error *err);
