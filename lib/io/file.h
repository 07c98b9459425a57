/* An input file: mapped into memory, and opened by HDF5 on demand. */
#pragma once

#include "io/hdf5/h5.h"

#define HSLAB_HDF5_SIGNATURE "\211HDF\r\n\032\n"
#define HSLAB_BYTE_ORDER_MARK "\xef\xbb\xbf"

struct hslab_file {
    const char *name;
    const char *data; /* all of it; pages are read as they are touched */
    size_t size;
    hid_t id;                         /* private: use hslab_file_hdf5() */
    struct hslab_file *older, **link; /* private: in the list of those that are mapped */
};

/* An object in an input file. Without a file it is none. */
struct hslab_origin {
    struct hslab_file *file;
    const char *path;
    bool masked; /* its values have been unpacked, and NaN stands for a missing one */
};

HSLAB_NODISCARD enum hslab_status hslab_file_open(struct hslab_pool *pool, struct hslab_file **file,
                                                  const char *name, struct hslab_error *err);

/* Let go of the pages of a mapping, or of all large ones, which count as this process's memory. */
void hslab_file_drop_pages(const struct hslab_file *file);
void hslab_files_drop_pages(void);

bool hslab_file_starts_with(const struct hslab_file *file, const char *magic);
bool hslab_file_is_hdf5(const struct hslab_file *file);

/*
 * The file's HDF5 identifier, borrowed until another file or dataset is opened through this layer.
 */
HSLAB_NODISCARD enum hslab_status hslab_file_hdf5(struct hslab_file *file, hid_t *id,
                                                  struct hslab_error *err);

/* A copy of the file as a string. Refuses what cannot be UTF-8 text. */
HSLAB_NODISCARD enum hslab_status hslab_file_text(struct hslab_pool *pool, char **text,
                                                  const struct hslab_file *file,
                                                  struct hslab_error *err);

/*
 * An input can be thousands of files, so only the latest identifiers stay open. Holding one may
 * close an older one and set its variable to H5I_INVALID_HID. Drop it before the variable goes.
 */
void hslab_handle_hold(hid_t *id);
void hslab_handle_drop(void *id);

/* The part of path after its last slash, and the file name in the same directory as path. */
const char *hslab_base_name(const char *path);
HSLAB_NODISCARD const char *hslab_sibling_path(struct hslab_pool *pool, const char *path,
                                               const char *name, struct hslab_error *err);

/* Fail, saying that an HDF5 file has no object at path, and what it has nearby. */
HSLAB_NODISCARD enum hslab_status hslab_fail_no_object(struct hslab_file *file, const char *path,
                                                       struct hslab_error *err);
