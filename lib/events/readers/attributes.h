/*
 * Reading extents that are stored as the attributes of a group, one for each key, as they are in
 * the per-product layout with --extents attributes.
 */
#pragma once

#include "events/events.h"

/* Whether to check that each attribute's region reference agrees with its integer extent. */
enum hslab_reference_checking { HSLAB_IGNORE_REFERENCES, HSLAB_CHECK_REFERENCES };

/* Visit, in order of key, the extents of a part, as a source's visit_extents() does. */
HSLAB_NODISCARD enum hslab_status hslab_visit_attribute_extents(
    const struct hslab_events *events, const struct hslab_part *part,
    enum hslab_reference_checking checking, struct hslab_extent_visitor visitor,
    struct hslab_error *err);
