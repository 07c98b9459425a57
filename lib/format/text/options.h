/* The options that settle how a text table is read. */
#pragma once

#include "format/format.h"
#include "format/lines/layout.h"

/* Ends with NULL. */
extern const struct hslab_format_option *const hslab_text_format_options[];

HSLAB_NODISCARD enum hslab_status hslab_text_options_parse(struct hslab_text_options *options,
                                                           const struct hslab_view *view,
                                                           struct hslab_error *err);

/* Add to a table's facts each thing that was inferred, since no option gave it. */
HSLAB_NODISCARD enum hslab_status hslab_text_note_inferences(
    struct hslab_table *table, const struct hslab_text_layout *layout, char decimal_mark,
    const struct hslab_text_options *options, struct hslab_error *err);
