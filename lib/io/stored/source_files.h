/*
 * The files in which virtual datasets have their sources. The columns of a table usually have the
 * same ones, so each file is looked for once, and shared by all the virtual datasets that are open.
 */
#pragma once

#include "io/file.h"

struct hslab_source_file {
    const char *parent, *written_name; /* the file that names it, and how */
    struct hslab_file *file;           /* NULL if there is no such file */
    size_t users;
    bool was_examined;         /* some source in it has been */
    struct hslab_names plain;  /* see hslab_source_file_is_plain() */
    struct hslab_names groups; /* those that have been searched for plain datasets */
};

/* Keep the source files until pool is released. Call this before the functions below. */
HSLAB_NODISCARD enum hslab_status hslab_source_files_keep(struct hslab_pool *pool,
                                                          struct hslab_error *err);

/* The file that another, called parent, knows by a name. NULL on failure. */
HSLAB_NODISCARD struct hslab_source_file *hslab_source_file_find(const char *parent,
                                                                 const char *written_name,
                                                                 struct hslab_error *err);

/* Have a file that exists mapped until pool is released. */
HSLAB_NODISCARD enum hslab_status hslab_source_file_use(struct hslab_pool *pool,
                                                        struct hslab_source_file *source,
                                                        struct hslab_error *err);

/*
 * Whether a file that exists is known to have a dataset at a path that leads to no further file.
 * When a second dataset is asked about, its whole group is searched, so that the file need not be
 * opened again for each column.
 */
HSLAB_NODISCARD enum hslab_status hslab_source_file_is_plain(struct hslab_source_file *source,
                                                             const char *path, bool *is_plain,
                                                             struct hslab_error *err);
