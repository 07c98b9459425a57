/*
 * Everything that hslab deletes, and the list of files to delete when a job ends or is stopped.
 * There are three sorts:
 *
 *   .hslab-partial-TOKEN   a temporary file: an unfinished output, or data spilled from memory
 *   hslab-scratch-TOKEN    a scratch file: an output without -o, which the next stage consumes
 *   NAME.TOKEN/shard-*     companions: the further files of the event set whose main file is NAME
 *
 * A scratch file that a saved manifest names becomes hslab-kept-TOKEN, which only the user deletes.
 * If other manifests may name it too, it keeps its name and is write-protected, to the same effect.
 */
#pragma once

#include "par/world.h"
#include "pipe/manifest.h"

#define HSLAB_SCRATCH_PREFIX "hslab-scratch-"
#define HSLAB_KEPT_PREFIX "hslab-kept-"
#define HSLAB_PARTIAL_PREFIX ".hslab-partial-"
#define HSLAB_COMPANION_PREFIX "shard-" /* of every file in a directory of companions */

/* Precedes the name of a scratch FITS file in its first header, where others have a manifest. */
#define HSLAB_FITS_SCRATCH "HSLABTMP= '"

/* Ends the name of a scratch file that holds text from standard input, and so has no manifest. */
#define HSLAB_STANDARD_INPUT_SUFFIX ".stdin"

/* Where scratch files and spills go: $HSLAB_SCRATCH, or what the next function chose, or ".". */
const char *hslab_scratch_directory(void);

/*
 * For the start of a job whose output has the given name, or NULL. If the current directory is
 * read-only, choose the output's directory, or with no output the node's $TMPDIR. Collective.
 */
void hslab_choose_scratch_directory(const struct hslab_world *world, const char *output);

/* Sixteen random hexadecimal digits, which make a name new. NULL on failure. */
HSLAB_NODISCARD const char *hslab_token(struct hslab_pool *pool, struct hslab_error *err);
bool hslab_is_token(const char *text);

/* Put a file, or a directory of companions, on the list, or take it off. */
HSLAB_NODISCARD enum hslab_status hslab_delete_on_exit(const char *path, struct hslab_error *err);
void hslab_cancel_deletion(const char *path);
bool hslab_is_listed(const char *path);

/* Delete a file or a directory of companions. Returns false on failure. Safe in a handler. */
bool hslab_remove(const char *path);

/*
 * Delete everything on the list, but leave it listed. This is for a signal handler, which calls it
 * a second time for the files that other ranks have made meanwhile.
 */
void hslab_delete_listed_files(void);

/* For the end of a job: delete everything on the list and empty it. Safe in a signal handler. */
void hslab_delete_and_unlist_files(void);

/* For work inside a job, or another's program: note the list, and later delete what was added. */
size_t hslab_mark_list(void);
void hslab_delete_listed_since(size_t mark);

/* Whether a file is called as scratch files are. This does not look at the file. */
bool hslab_has_scratch_name(const char *path);

/* Whether a file's name and its own manifest both say that it is scratch, and it is not kept. */
bool hslab_is_scratch(const char *path);

/* If path is a scratch file, append it and its directory of companions to paths. */
HSLAB_NODISCARD enum hslab_status hslab_list_scratch(struct hslab_pool *pool,
                                                     struct hslab_names *paths, const char *path,
                                                     struct hslab_error *err);

/* If path is a scratch file, write-protect it, so that no stage and no hslab clean deletes it. */
void hslab_preserve_scratch(const char *path);

/* Take a scratch file, or a kept one, and its companions off the list. */
void hslab_keep_scratch(const char *path);

/* The directory of companions that was written for the file at path, or NULL if it has none. */
const char *hslab_companions_of(struct hslab_pool *pool, const char *path);
