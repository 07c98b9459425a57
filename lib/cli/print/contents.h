/* What an HDF5 file holds, and the operand that names each part of it. */
#pragma once

#include "format/open.h"

/*
 * Whether an input is one group, or the whole, of an HDF5 file that hslab did not write, with no
 * options that say how to see it.
 */
bool hslab_has_contents(const struct hslab_manifest *manifest);

/*
 * For such an input: print a line for each object in the group, at any depth, and then the time and
 * the box of the first table that has them. Not collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_print_contents(const struct hslab_manifest *manifest,
                                                       struct hslab_error *err);
