/*
 * Checking that region references lead to the same rows as the integer extents beside them; see
 * ../layouts/references.h. hslab reads by the integers, but other programs may use the references.
 */
#pragma once

#include "events/layouts/references.h"

/* Check one record of a part. location is any open object in the file that the record came from. */
HSLAB_NODISCARD enum hslab_status hslab_check_reference(const struct hslab_part *part,
                                                        hid_t location,
                                                        const struct hslab_reference_record *record,
                                                        struct hslab_error *err);

/* Check the whole dataset of references that lies beside a part's dataset of extents. */
HSLAB_NODISCARD enum hslab_status hslab_check_references(const struct hslab_part *part,
                                                         struct hslab_dataset *extents,
                                                         struct hslab_error *err);
