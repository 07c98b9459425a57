/*
 * Virtual datasets, whose elements are those of other datasets. HDF5 is never asked to read one: it
 * gives fill values for any source that it fails to open, keeps all the others open, and does not
 * say which files it used.
 */
#pragma once

#include "io/stored/selection.h"
#include "io/stored/source_files.h"
#include "io/stored/stored.h"

#define HSLAB_DEEPEST_NESTING 16

/* Opens a dataset that is depth steps from the one that the user named, and leaves its id valid. */
typedef enum hslab_status hslab_stored_opener(struct hslab_pool *pool, struct hslab_stored **stored,
                                              struct hslab_file *file, const char *path,
                                              size_t depth, struct hslab_error *err);

/* A dataset from which elements are taken. It is opened and closed as needed. */
struct hslab_virtual_source {
    const char *written_name, *path; /* as the virtual dataset has them */
    struct hslab_source_file *place; /* NULL until its file has been looked for */

    /* These are known once it has been opened. */
    size_t rank, shape[HSLAB_MAX_RANK];
    bool same_type;

    struct hslab_stored *stored; /* NULL while it is closed */
    struct hslab_pool memory;    /* holds stored */
    size_t last_fetch;           /* the number of the fetch that last used it */
    struct hslab_virtual_source *next_open;
};

/* Elements of a source, and where they are in the virtual dataset. */
struct hslab_mapping {
    struct hslab_virtual_source *source;
    struct hslab_stored_selection from, to;
};

/* The reader of a virtual dataset. */
struct hslab_virtual {
    struct hslab_stored *stored;
    const char *home; /* the name of the file that it is in */
    size_t depth;
    hslab_stored_opener *open;
    struct hslab_pool memory;
    hid_t type;

    struct hslab_mapping *mappings; /* a later one hides an earlier one */
    size_t mapping_count;
    size_t *first_rows; /* by mapping, if each has rows of its own and they are in order, or NULL */
    char *fill;         /* the element that is where no mapping is, or NULL if they cover all */

    struct hslab_virtual_source *open_sources; /* a list */
    size_t open_count;
    size_t fetch_count;
};

/* virtual_open.c */

/*
 * Set the shape and the reader of a virtual dataset that is open. It fails if a source is missing,
 * and records in stored->file all the files that the sources reach.
 */
HSLAB_NODISCARD enum hslab_status hslab_virtual_open(struct hslab_pool *pool,
                                                     struct hslab_stored *stored, hid_t creation,
                                                     const char *home, size_t depth,
                                                     hslab_stored_opener *open,
                                                     struct hslab_error *err);

/* virtual_read.c */

HSLAB_NODISCARD hslab_stored_reader hslab_virtual_read;

/* virtual_sources.c */

/* Set source->place, and fail unless its file exists. */
HSLAB_NODISCARD enum hslab_status hslab_source_find(const struct hslab_virtual *virtual,
                                                    struct hslab_virtual_source *source,
                                                    struct hslab_error *err);

/* Record as inputs a source's file, which has been found, and those that it has led to. */
HSLAB_NODISCARD enum hslab_status hslab_source_record(const struct hslab_virtual *virtual,
                                                      const struct hslab_virtual_source *source,
                                                      struct hslab_error *err);

/* Make source->stored valid, until the next call of hslab_sources_trim(). */
HSLAB_NODISCARD enum hslab_status hslab_source_open(struct hslab_virtual *virtual,
                                                    struct hslab_virtual_source *source,
                                                    struct hslab_error *err);

/* Complete a mapping whose source has been opened, and fail unless the source has its elements. */
HSLAB_NODISCARD enum hslab_status hslab_mapping_check(struct hslab_virtual *virtual,
                                                      struct hslab_mapping *mapping,
                                                      struct hslab_error *err);

/* If many sources are open, close those that the current fetch has not used. */
void hslab_sources_trim(struct hslab_virtual *virtual);

void hslab_sources_close(struct hslab_virtual *virtual);

/* Say that an error is about a source of the virtual dataset. Returns HSLAB_FAILED. */
HSLAB_NODISCARD enum hslab_status hslab_fail_in_source(const struct hslab_virtual *virtual,
                                                       struct hslab_error *err);
