/* An input file. It is mapped into memory as a whole, and opened by HDF5, each on demand. */
#pragma once

#include "io/hdf5/h5.h"
#include "io/hdf5/handles.h"
#include "io/meaning.h"
#include "io/stamp.h"

#define HSLAB_HDF5_SIGNATURE "\211HDF\r\n\032\n"
#define HSLAB_BYTE_ORDER_MARK "\xef\xbb\xbf"

struct hslab_file {
    const char *name;
    const char *data; /* the whole content, or NULL until it is mapped; pages are read as touched */
    size_t size;      /* in bytes; known once the file has a stamp */
    struct hslab_stamp stamp;
    struct hslab_names linked; /* in order of name; see hslab_file_add_linked() */
    bool links_examined;       /* some rank has already followed its links, and found no fault */

    /* Private. */
    struct hslab_pool *pool;
    bool lasts;                       /* it was mapped while few files were */
    bool is_copy;                     /* its data is not a mapping, but came from a transcript */
    hid_t id;                         /* use hslab_file_hdf5() */
    struct hslab_file *older, *newer; /* the neighbours in the list of mapped files */
};

/* Map a regular file until pool is released. This holds no file descriptor. */
HSLAB_NODISCARD enum hslab_status hslab_file_open(struct hslab_pool *pool, struct hslab_file **file,
                                                  const char *name, struct hslab_error *err);

/*
 * Describe a file without touching it, since this rank may never need it. If stamp is not NULL, the
 * file has to match that whenever it is mapped.
 */
HSLAB_NODISCARD enum hslab_status hslab_file_declare(struct hslab_pool *pool,
                                                     struct hslab_file **file, const char *name,
                                                     const struct hslab_stamp *stamp,
                                                     struct hslab_error *err);

/* Set file->data, unless it is set. The functions below that need the content call this. */
HSLAB_NODISCARD enum hslab_status hslab_file_map(struct hslab_file *file, struct hslab_error *err);

/*
 * The first few hundred files that a process maps last: they stay mapped until their pools are
 * released. This tells whether a file does, or would if it were mapped now.
 */
bool hslab_file_will_last(const struct hslab_file *file);

/* Unless it lasts, close and unmap a file into which nothing points. It can be mapped again. */
void hslab_file_unmap_if_many(struct hslab_file *file);

/*
 * Give back what looking into a file has taken: HDF5's memory for it, and the pages that were
 * touched. Nothing may point into the file. It is opened again if it is needed.
 */
void hslab_file_put_aside(struct hslab_file *file);

/* Fail unless a descriptor that a library has opened by name is of the file that was mapped. */
HSLAB_NODISCARD enum hslab_status hslab_file_check(const struct hslab_file *file, int descriptor,
                                                   struct hslab_error *err);

/* Record that a link or a virtual dataset in a file leads to the named one. Repeats are ignored. */
HSLAB_NODISCARD enum hslab_status hslab_file_add_linked(struct hslab_file *file, const char *name,
                                                        struct hslab_error *err);

/*
 * Pages that have been touched count as this process's memory. Give back those of one file, or of
 * every large file. The content stays valid, and is read again if it is needed.
 */
void hslab_file_drop_pages(const struct hslab_file *file);
void hslab_files_drop_pages(void);

/* The same for the pages of bytes [begin, end) of a mapped file. Any thread may call. */
void hslab_file_drop_range(const struct hslab_file *file, size_t begin, size_t end);

/* If the file cannot be mapped, these record a fault and return false; see base/error.h. */
bool hslab_file_starts_with(const struct hslab_file *file, const char *magic);
bool hslab_file_is_hdf5(const struct hslab_file *file);

/*
 * Get the file's HDF5 identifier, which the caller must not close. It is valid only until another
 * file or dataset is opened through this layer; see hdf5/handles.h.
 */
HSLAB_NODISCARD enum hslab_status hslab_file_hdf5(struct hslab_file *file, hid_t *id,
                                                  struct hslab_error *err);

/* Copy the file into a string, without any byte order mark. A file with a NUL in it is refused. */
HSLAB_NODISCARD enum hslab_status hslab_file_text(struct hslab_pool *pool, char **text,
                                                  const struct hslab_file *file,
                                                  struct hslab_error *err);

/* The part of path after its last slash. */
const char *hslab_base_name(const char *path);

/* The path of the file called name in the same directory as path. NULL on failure. */
HSLAB_NODISCARD const char *hslab_sibling_path(struct hslab_pool *pool, const char *path,
                                               const char *name, struct hslab_error *err);

/* Fail, saying that an HDF5 file has no object at path, and which similar names it has there. */
HSLAB_NODISCARD enum hslab_status hslab_fail_no_object(struct hslab_file *file, const char *path,
                                                       struct hslab_error *err);
