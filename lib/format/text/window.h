/* Reading the rows of a text table that has been surveyed, in little memory and in any order. */
#pragma once

#include "format/text/types.h"

/*
 * Give a table its reader. The table's columns must be the first columns of the text, and text must
 * last as long as the table. world decides how many threads the reader uses. Not collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_text_attach_reader(struct hslab_table *table,
                                                           const struct hslab_surveyed_text *text,
                                                           const struct hslab_world *world,
                                                           struct hslab_error *err);
