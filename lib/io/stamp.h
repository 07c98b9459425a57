/*
 * A stamp tells one state of a file from another: by its size, its time of last change and, since
 * some file systems keep only whole seconds, its inode.
 *
 * Stamps are always taken from an open descriptor. On NFS, stat() can be a minute out of date until
 * the file has been opened.
 */
#pragma once

#include <sys/stat.h>

#include "base/pool.h"

/* Who took a stamp. Another node may have its own copy of the file, or number inodes otherwise. */
enum hslab_stamper { HSLAB_THIS_RANK, HSLAB_THIS_NODE, HSLAB_ANY_NODE };

struct hslab_stamp {
    bool exists; /* if not, the numbers are 0 */
    enum hslab_stamper stamper;
    uint64_t size, inode;
    int64_t seconds, nanoseconds;
};

/* The stamp of a file for which fstat() has just given info. */
struct hslab_stamp hslab_stamp_of(const struct stat *info);

/*
 * Open a file for reading, without waiting if it is a named pipe, and without trusting NFS's memory
 * that the name was missing. Returns as open() does.
 */
int hslab_open_for_reading(const char *name);

/* Stamp the named file. If that fails, the stamp says that it does not exist, and errno why. */
struct hslab_stamp hslab_stamp_file(const char *name);

/*
 * Where times are whole seconds, a file could be rewritten within the second of its stamp and keep
 * that stamp. If that second is not over, wait until it is. Call this before reading the file.
 */
void hslab_stamp_settle(const struct hslab_stamp *stamp);

/* Fail unless the stamp that the named file has now is one that was taken of it earlier. */
HSLAB_NODISCARD enum hslab_status hslab_stamp_check(const char *name,
                                                    const struct hslab_stamp *earlier,
                                                    const struct hslab_stamp *now,
                                                    struct hslab_error *err);

struct hslab_stamped_name {
    const char *name;
    struct hslab_stamp stamp;
};

/* A list of stamped files. Zero it to start. */
struct hslab_stamps {
    struct hslab_stamped_name *items;
    size_t count;
};

/* Append a file. The name is not copied. */
HSLAB_NODISCARD enum hslab_status hslab_stamps_add(struct hslab_pool *pool,
                                                   struct hslab_stamps *stamps, const char *name,
                                                   struct hslab_stamp stamp,
                                                   struct hslab_error *err);

/*
 * Until pool is released, have hslab_file_open() refuse any of these files that does not match its
 * stamp. So all ranks read the same state of a file, whichever reader opens it, and whenever.
 */
HSLAB_NODISCARD enum hslab_status hslab_stamps_expect(struct hslab_pool *pool,
                                                      const struct hslab_stamps *stamps,
                                                      struct hslab_error *err);

/* The stamp that the named file is expected to have, or NULL. */
const struct hslab_stamp *hslab_expected_stamp(const char *name);
