/*
 * Which snapshots the operands stand for. The files of one that is split are called NAME.K.hdf5 or
 * NAME.K, for K from 0 up, and each one's header says how many there are.
 */
#pragma once

#include "pipe/manifest.h"

/* One table of one snapshot. */
struct hslab_snapshot {
    const struct hslab_source *source; /* the first operand that names it */
    size_t files;

    /* If it is split: where the number K lies in the name of source. */
    size_t number_begin, number_end;
};

struct hslab_snapshots {
    struct hslab_snapshot *items;
    size_t count;
};

/*
 * Describe the snapshot of one operand, from its header. If only_named is true, a file of a set
 * need not be called as its header implies.
 */
HSLAB_NODISCARD enum hslab_status hslab_snapshot_of(struct hslab_snapshot *snapshot,
                                                    const struct hslab_source *source,
                                                    bool only_named, struct hslab_error *err);

/* List those of all the operands in order, with each that is split only once. */
HSLAB_NODISCARD enum hslab_status hslab_list_snapshots(struct hslab_pool *pool,
                                                       struct hslab_snapshots *snapshots,
                                                       const struct hslab_manifest *manifest,
                                                       bool only_named, struct hslab_error *err);

/* Fail, saying that no file of a snapshot has the table that was named, and what it has instead. */
HSLAB_NODISCARD enum hslab_status hslab_snapshot_fail_empty(const struct hslab_snapshot *snapshot,
                                                            struct hslab_error *err);
