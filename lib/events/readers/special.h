/* Reading the columns that are neither numbers nor text of a fixed length; see ../form.h. */
#pragma once

#include "events/events.h"

/* An open dataset, or one member of its records. */
struct hslab_stored_column {
    hid_t object;
    hid_t type;       /* of the dataset or the member, with any axes of an array type */
    const char *name; /* of the column */
};

/* Whether a described dataset can be special. This saves asking HDF5 for the types of the rest. */
bool hslab_may_be_special(const struct hslab_dataset *dataset);

/*
 * If a column is special, add it to a form, and make *dataset give what its kind has in memory.
 * When events->seeking is set, only text and references count. form->storage has to be set.
 */
HSLAB_NODISCARD enum hslab_status hslab_open_special(
    struct hslab_pool *pool, struct hslab_form *form, struct hslab_dataset **dataset,
    const struct hslab_events *events, struct hslab_stored_column column, struct hslab_error *err);

/* Set the target and, if it will be read as a table, the longest text of a part's special columns.
 */
HSLAB_NODISCARD enum hslab_status hslab_measure_specials(const struct hslab_events *events,
                                                         struct hslab_part *part, bool as_table,
                                                         struct hslab_error *err);

/* Make a part's text and references ordinary text, which is padded to the longest. */
HSLAB_NODISCARD enum hslab_status hslab_pad_special_text(const struct hslab_events *events,
                                                         struct hslab_part *part,
                                                         struct hslab_error *err);
