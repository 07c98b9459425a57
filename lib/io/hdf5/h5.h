/* HDF5's calls in the library's terms. Each where is the file's name, for messages. */
#pragma once

#include <hdf5.h>

#include "base/names.h"
#include "base/type.h"

/*
 * Stop HDF5 from printing errors and from working at exit, where it crashes after a failed close.
 * Its failed reads, writes and closes are noted instead, whatever call meets them; see error.h.
 */
void hslab_h5_start(void);

/* Give the name by which those notes call the file that is being written. */
void hslab_h5_writing(const char *name);

/* Set err from HDF5's error stack. object may be NULL. */
void hslab_h5_error(struct hslab_error *err, const char *where, const char *object);
#define hslab_fail_h5(err, where, object) (hslab_h5_error(err, where, object), HSLAB_FAILED)

/* An identifier of any kind that is closed when it goes out of scope. It may be invalid. */
void hslab_h5_close(const hid_t *id);
#define HSLAB_H5 __attribute__((cleanup(hslab_h5_close), unused)) const hid_t

/* A new HDF5 type for values in memory. */
hid_t hslab_h5_type(struct hslab_type type);

/* H5I_GROUP, H5I_DATASET or, where there is no such object, H5I_BADID. */
H5I_type_t hslab_h5_object_type(hid_t location, const char *path);

/* The names in a group, in order of creation where the file records it, else of name. */
HSLAB_NODISCARD enum hslab_status hslab_h5_members(struct hslab_pool *pool,
                                                   struct hslab_names *names, hid_t file,
                                                   const char *group, const char *where,
                                                   struct hslab_error *err);

/*
 * Read a numeric attribute. Returns its length, or 0 if it is absent, unreadable or over capacity.
 */
size_t hslab_h5_numbers(hid_t location, const char *object, const char *name, double *values,
                        size_t capacity);

/* Read a string attribute. *text is NULL if there is none. */
HSLAB_NODISCARD enum hslab_status hslab_h5_text(struct hslab_pool *pool, const char **text,
                                                hid_t location, const char *object,
                                                const char *name, const char *where,
                                                struct hslab_error *err);

/*
 * Copy the attributes that to lacks, except hslab's own, references, which would dangle, and those
 * that describe packing, if the values have been unpacked.
 */
HSLAB_NODISCARD enum hslab_status hslab_h5_copy_attributes(hid_t to, hid_t from, bool unpacked,
                                                           const char *where,
                                                           struct hslab_error *err);

/*
 * HDF5 gives / and a lone . a meaning in names. They are stored as %2F and %2E, and a % that would
 * read as one of these, or as %25, is stored as %25. NULL on failure.
 */
HSLAB_NODISCARD const char *hslab_h5_escape(struct hslab_pool *pool, const char *name,
                                            struct hslab_error *err);
HSLAB_NODISCARD const char *hslab_h5_unescape(struct hslab_pool *pool, const char *name,
                                              struct hslab_error *err);

/* group/name, with one slash between. NULL on failure. */
HSLAB_NODISCARD const char *hslab_h5_join(struct hslab_pool *pool, const char *group,
                                          const char *name, struct hslab_error *err);

/* The same, escaping the name. */
HSLAB_NODISCARD const char *hslab_h5_member_path(struct hslab_pool *pool, const char *group,
                                                 const char *name, struct hslab_error *err);

/*
 * Properties for a new object with no time stamps, so that the same content gives the same bytes.
 */
hid_t hslab_h5_creation_properties(hid_t kind);

bool hslab_h5_has_attributes(hid_t location, const char *path);

/* Read or write n elements of a dataset with one axis. Returns false on failure. */
bool hslab_h5_transfer(hid_t dataset, hid_t type, size_t first, size_t n, void *data, bool writes);
