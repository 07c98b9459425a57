/*
 * A manifest is the line of JSON that one stage of a pipe sends to the next. It holds no data: it
 * names the files that do, and says how to see them. The HDF5 files that hslab writes also carry a
 * manifest, which describes the file itself. hslab-formats(5) lists the keys.
 */
#pragma once

#include "io/file.h"
#include "pipe/view.h"

#define HSLAB_FORMAT_VERSION 2
#define HSLAB_MANIFEST_LIMIT (32 * HSLAB_KIB) /* a longer one goes through a scratch file */

/* The kinds of data. HSLAB_KINDS is their number. */
enum hslab_kind { HSLAB_MESH, HSLAB_TABLE, HSLAB_SKY, HSLAB_SPECTRA, HSLAB_EVENTS, HSLAB_KINDS };

extern const char *const hslab_kind_names[HSLAB_KINDS];

/* One input file, or one object in it. */
struct hslab_source {
    const char *name;
    const char *path;        /* of an object inside the file, or NULL */
    const char *stamp;       /* its size and time of last change; see sources.h */
    struct hslab_file *file; /* once opened */

    const char *label, *group, *mask, *mask_pol, *beam,
        *fields; /* what a list of maps adds, or NULL */
};

struct hslab_manifest {
    enum hslab_kind kind;
    const char *format; /* the reader's name */
    struct hslab_source *sources;
    size_t source_count;
    struct hslab_view view;
    struct hslab_names history; /* the command lines that led to this data, oldest first */
    bool scratch;               /* whoever reads this from a pipe deletes the sources */

    /* Files besides the sources that the reader depends on, and the stamp they had together. */
    struct hslab_names dependencies;
    const char *dependency_stamp;

    struct hslab_names saved_in; /* the files that this manifest was read from */

    /* The files that earlier stages read, or NULL. It is the text of guard/file_set.h. */
    const char *earlier_inputs;

    /* If not NULL, the scratch file that holds the real manifest, which was too long for a pipe. */
    const char *continued;

    /* Only in the manifest that a file carries, and otherwise NULL. See scratch.h. */
    const char *scratch_name; /* the file is scratch for as long as it has this name */
    const char *companions;   /* the name of its directory of companion files */
};

HSLAB_NODISCARD enum hslab_status hslab_manifest_add_source(struct hslab_pool *pool,
                                                            struct hslab_manifest *manifest,
                                                            struct hslab_source source,
                                                            struct hslab_error *err);

/* Parse JSON text into pool. Anything but white space after the object is an error. */
HSLAB_NODISCARD enum hslab_status hslab_manifest_parse(struct hslab_pool *pool,
                                                       struct hslab_manifest *manifest,
                                                       const char *text, struct hslab_error *err);

/* Write a manifest as one line of JSON, with absolute file names. */
HSLAB_NODISCARD enum hslab_status hslab_manifest_text(struct hslab_pool *pool, const char **text,
                                                      const struct hslab_manifest *manifest,
                                                      struct hslab_error *err);

/* Read the manifest that a file of hslab's carries. For any other file, format is NULL. */
HSLAB_NODISCARD enum hslab_status hslab_manifest_embedded(struct hslab_pool *pool,
                                                          struct hslab_manifest *manifest,
                                                          struct hslab_file *file,
                                                          struct hslab_error *err);
