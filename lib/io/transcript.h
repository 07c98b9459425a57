/*
 * A transcript has copies of the text files that one rank has read, such as the index of a mesh. It
 * lets the other ranks run the same reader without going to the file system.
 */
#pragma once

#include "io/stamp.h"

struct hslab_file_copy {
    const char *name;
    const char *data; /* stamp.size bytes */
    struct hslab_stamp stamp;
};

struct hslab_transcript {
    struct hslab_pool *pool;
    struct hslab_file_copy *copies;
    size_t count;
};

/*
 * Put a transcript in use until its pool is released. Meanwhile hslab_file_text() adds each file to
 * it, and hslab_file_map() takes a file from it if it can. Only one can be in use at a time.
 */
HSLAB_NODISCARD enum hslab_status hslab_transcript_use(struct hslab_transcript *transcript,
                                                       struct hslab_error *err);

/* The copy of the named file in the transcript that is in use, or NULL. */
const struct hslab_file_copy *hslab_transcript_find(const char *name);

/* Add a file to the transcript, if one is in use and lacks it. Name and data are copied. */
HSLAB_NODISCARD enum hslab_status hslab_transcript_add(struct hslab_file_copy file,
                                                       struct hslab_error *err);
