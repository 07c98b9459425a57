/*
 * The framing of Gadget-2's binary files. A record is a length of 4 bytes, the data, and the length
 * again. The first record is the header, and each further one is a block of values. In format 2,
 * every such record follows a short one that has its label. Either byte order is read.
 */
#pragma once

#include "io/file.h"

#define HSLAB_GADGET_TYPES 6

/* The first bytes of the header, on which the variants of the format agree. */
struct hslab_gadget_header {
    uint32_t counts[HSLAB_GADGET_TYPES]; /* in this file */
    double masses[HSLAB_GADGET_TYPES];   /* 0 for a type whose masses are in a block */
    double time, redshift;
    int32_t has_star_formation, has_feedback;
    uint32_t totals[HSLAB_GADGET_TYPES]; /* their low words */
    int32_t has_cooling, file_count;
    double box_size, omega_matter, omega_lambda, hubble;
};

/* A place in a file, between two records. */
struct hslab_gadget_cursor {
    const struct hslab_file *file;
    bool swapped;  /* the file is big-endian */
    bool labelled; /* it is in format 2 */
    size_t offset;
};

struct hslab_gadget_record {
    char label[5]; /* without its blanks; empty in format 1 */
    size_t offset; /* of the data in the file */
    size_t bytes;
};

bool hslab_is_gadget_binary(const struct hslab_file *file);

/* Read the header of a file for which that is true, and leave the cursor at the first block. */
HSLAB_NODISCARD enum hslab_status hslab_gadget_read_header(struct hslab_gadget_cursor *cursor,
                                                           struct hslab_gadget_header *header,
                                                           const struct hslab_file *file,
                                                           struct hslab_error *err);

/*
 * Move past the next block, checking that the file has all of it. Lengths are stored modulo 4 GiB,
 * so the caller says how many bytes it has at least, if it is not empty.
 */
HSLAB_NODISCARD enum hslab_status hslab_gadget_next_record(struct hslab_gadget_cursor *cursor,
                                                           struct hslab_gadget_record *record,
                                                           size_t least, struct hslab_error *err);

/* Copy count values of size bytes each from an offset, in the machine's byte order. */
void hslab_gadget_load(const struct hslab_gadget_cursor *cursor, void *out, size_t offset,
                       size_t count, size_t size);
