/*
 * HDF5's references as text. "/hits 15:27 40:41" refers to rows 15 to 26, and to row 40, of the
 * dataset /hits. A block that does not take whole rows has its ranges along the other axes too, as
 * in "/image 3:5,0:2". A reference to an object is only its path, and a null reference is "".
 * Unlike the stored reference, the text means the same in another file.
 */
#pragma once

#include "io/hdf5/h5.h"

#define HSLAB_LONGEST_OBJECT_PATH 4096

/*
 * The text of a region reference that was read from file, or from an object in it. The text is in
 * pool. It is NULL on failure.
 */
HSLAB_NODISCARD char *hslab_reference_text(struct hslab_pool *pool, hid_t file,
                                           const void *reference, const char *where,
                                           struct hslab_error *err);

/* The same for a reference to an object. */
HSLAB_NODISCARD char *hslab_object_reference_text(struct hslab_pool *pool, hid_t file,
                                                  const void *reference, const char *where,
                                                  struct hslab_error *err);

/* The length of the path with which the text of a region reference starts. */
size_t hslab_reference_path_length(const char *text);

/* One block of a region. */
struct hslab_region_block {
    struct hslab_range rows;
    const char *other_axes; /* such as ",0:2", in the text of the reference */
    int other_axes_length;  /* 0 if it takes whole rows */
};

/*
 * Parse the next block and advance *text, which starts just after the dataset's path. Returns false
 * if there is no further block.
 */
bool hslab_reference_next(const char **text, struct hslab_region_block *block);

/* Make the reference that a text stands for, in a file. Both return false on failure. */
bool hslab_reference_create(hid_t file, const char *text, void *reference);
bool hslab_object_reference_create(hid_t file, const char *path, void *reference);
