/*
 * Putting a finished file in the place of an older one, so that a crash of the node leaves one of
 * the two whole, and so that no companions stay that nothing refers to. For one rank.
 */
#pragma once

#include "base/error.h"

struct hslab_replacement {
    const char *name;       /* for messages */
    const char *temporary;  /* the finished file */
    const char *path;       /* where it goes */
    const char *companions; /* its directory of companions, or NULL */
    bool synced;            /* its writers have waited until their data was on the disk */
    bool done;              /* set once it has been renamed, which a later failure does not undo */
};

/* Rename the file, and remove the companions of any that it replaces. */
HSLAB_NODISCARD enum hslab_status hslab_replace(struct hslab_replacement *replacement,
                                                struct hslab_error *err);
