/*
 * Opening a table that is in parts: the operands, or the files of a snapshot.
 *
 *   1. The ranks list the parts (list.h), and share them out in order.
 *   2. Each examines its own with the format's open_part(), and packs what it finds.
 *   3. Every rank unpacks the descriptions of all the parts (descriptions.h), and merges them.
 *   4. A rank that comes to read the rows of a part opens it then (deferred.h).
 *
 * So the table is the same on any number of ranks, and so is any error: that of the first part.
 */
#pragma once

#include "format/format.h"

/*
 * Fill in a table, which has only its pool and name, for a tool that reads some kinds of data. The
 * files that operands stand for become the manifest's dependencies, and are added to stamps.
 * Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_open_parts(
    const struct hslab_world *world, struct hslab_table *table, struct hslab_manifest *manifest,
    const struct hslab_format *format, unsigned kinds, struct hslab_stamps *stamps,
    struct hslab_error *err);
