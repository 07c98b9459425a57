/*
 * The runs of a user's table whose keys come from another table of its file; see owners.h. The
 * functions here visit all the runs of a part, of which some may be empty. Each takes the keys of
 * all the rows of the other table, which the caller has found.
 */
#pragma once

#include "events/relations/pointers.h"

/* A part of another product in the same file, and the key of each of its rows. */
struct hslab_lender {
    struct hslab_product *product;
    const struct hslab_part *part;
    const struct hslab_event_key *keys;
};

/*
 * The lender's pointer points to the part's rows. Those that nothing points to belong to the file.
 * A pointer that is not certain has to cover them all, once: if it does not, *fits is false and
 * nothing is visited.
 */
HSLAB_NODISCARD enum hslab_status hslab_visit_pointed_rows(const struct hslab_part *part,
                                                           const struct hslab_pointer *pointer,
                                                           struct hslab_lender lender, bool *fits,
                                                           struct hslab_extent_visitor visitor,
                                                           struct hslab_error *err);

/* The lender's column product->relations.references refers to the part's rows. */
HSLAB_NODISCARD enum hslab_status hslab_visit_referred_rows(
    struct hslab_events *events, const struct hslab_product *product, const struct hslab_part *part,
    struct hslab_lender lender, struct hslab_extent_visitor visitor, struct hslab_error *err);

/*
 * Each row of the part points to one of the lender's, or to none, and then belongs to the file.
 * *fits is false if some row points beyond them.
 */
HSLAB_NODISCARD enum hslab_status hslab_visit_pointing_rows(const struct hslab_part *part,
                                                            const struct hslab_pointer *pointer,
                                                            struct hslab_lender lender, bool *fits,
                                                            struct hslab_extent_visitor visitor,
                                                            struct hslab_error *err);

/* The part has the event's number, and takes what its keys lack from the file's known events. */
HSLAB_NODISCARD enum hslab_status hslab_visit_completed_keys(
    const struct hslab_events *events, struct hslab_product *product, const struct hslab_part *part,
    struct hslab_key_set known, struct hslab_extent_visitor visitor, struct hslab_error *err);
