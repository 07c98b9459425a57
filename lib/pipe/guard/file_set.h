/*
 * The files that the stages of a pipe have read, in a form that stays small enough for a manifest
 * however many they are. It is a Bloom filter of their stamps, so it holds whatever a file is
 * called. A file that was added is always found. One that was not is found only if it is no newer
 * than the newest member, and then by chance: one time in 100,000 with 1,000 members, and one time
 * in 25 with 10,000.
 */
#pragma once

#include "io/stamp.h"

#define HSLAB_FILE_SET_BITS 65536

/* Zero it to start. */
struct hslab_file_set {
    size_t bits_set;
    bool has_unknown; /* text came through a pipe, and may have been made from any file */
    int64_t newest;   /* the latest time of last change among the members, in seconds */
    uint8_t bits[HSLAB_FILE_SET_BITS / 8];
};

/* A stamp of a file that does not exist is ignored. */
void hslab_file_set_add(struct hslab_file_set *set, const struct hslab_stamp *stamp);

bool hslab_file_set_has(const struct hslab_file_set *set, const struct hslab_stamp *stamp);

/* Whether the set has so many members that it may well find a file that is not one. */
bool hslab_file_set_is_crowded(const struct hslab_file_set *set);

/* The set as text: 16 characters for each member, and 16 KiB at most. NULL for an empty set. */
HSLAB_NODISCARD enum hslab_status hslab_file_set_text(struct hslab_pool *pool, const char **text,
                                                      const struct hslab_file_set *set,
                                                      struct hslab_error *err);

/* Add the members of a set that is given as such text, which may be NULL. */
HSLAB_NODISCARD enum hslab_status hslab_file_set_parse(struct hslab_file_set *set, const char *text,
                                                       struct hslab_error *err);
