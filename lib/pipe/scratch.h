/*
 * Everything that hslab deletes, and the list of files to delete when a job ends or is stopped.
 * There are three sorts:
 *
 *   .hslab-partial-TOKEN   a temporary file: an unfinished output, or data spilled from memory
 *   hslab-scratch-TOKEN    a scratch file: an output without -o, which the next stage consumes
 *   NAME.TOKEN/shard-*     companions: the further files of the event set whose main file is NAME
 */
#pragma once

#include "pipe/manifest.h"

#define HSLAB_SCRATCH_PREFIX "hslab-scratch-"
#define HSLAB_PARTIAL_PREFIX ".hslab-partial-"
#define HSLAB_COMPANION_PREFIX "shard-" /* of every file in a directory of companions */

/* Precedes the name of a scratch FITS file in its first header, where others have a manifest. */
#define HSLAB_FITS_SCRATCH "HSLABTMP= '"

/* Where scratch files go: $HSLAB_SCRATCH, or ".". */
const char *hslab_scratch_directory(void);

/* Sixteen random hexadecimal digits, which make a name new. NULL on failure. */
HSLAB_NODISCARD const char *hslab_token(struct hslab_pool *pool, struct hslab_error *err);
bool hslab_is_token(const char *text);

/* Put a file, or a directory of companions, on the list, or take it off. */
HSLAB_NODISCARD enum hslab_status hslab_delete_on_exit(const char *path, struct hslab_error *err);
void hslab_cancel_deletion(const char *path);

/* Delete a file or a directory of companions. Returns false on failure. Safe in a handler. */
bool hslab_remove(const char *path);

/*
 * Delete everything on the list, but leave it listed. This is for a signal handler, which calls it
 * a second time for the files that other ranks have made meanwhile.
 */
void hslab_delete_listed_files(void);

/* For the end of a job: delete everything on the list and empty it. Safe in a signal handler. */
void hslab_delete_and_unlist_files(void);

/* Whether a file's name and its own manifest both say that it is hslab's scratch. */
bool hslab_is_scratch(const char *path);

/* If path is a scratch file, put it and its companions on the list. Otherwise do nothing. */
HSLAB_NODISCARD enum hslab_status hslab_delete_scratch_on_exit(const char *path,
                                                               struct hslab_error *err);

/* Take a scratch file and its companions off the list. */
void hslab_keep_scratch(const char *path);

/* The directory of companions that was written for the file at path, or NULL if it has none. */
const char *hslab_companions_of(struct hslab_pool *pool, const char *path);
