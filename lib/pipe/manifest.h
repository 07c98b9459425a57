/*
 * Manifests: what one stage tells the next, and what a file says of itself. See hslab-formats(5).
 */
#pragma once

#include "io/file.h"

#define HSLAB_FORMAT_VERSION 1
#define HSLAB_MANIFEST_LIMIT (32 * HSLAB_KIB)

enum hslab_kind { HSLAB_MESH, HSLAB_TABLE, HSLAB_SKY, HSLAB_SPECTRA, HSLAB_EVENTS, HSLAB_KINDS };

extern const char *const hslab_kind_names[HSLAB_KINDS];

struct hslab_source {
    const char *name;
    const char *path;        /* of an object inside the file, or NULL */
    const char *stamp;       /* size and time of last change */
    struct hslab_file *file; /* once opened */

    const char *label, *mask, *beam; /* what a list of maps adds, or NULL */
};

/* An option that adds to those before it, such as a selection. name has no dashes. */
struct hslab_step {
    const char *name, *value;
};

/* How to see the sources. Each string is the text of the option of that name, or NULL. */
struct hslab_view {
    const char *fields;
    const char *block;
    const char *domain;
    const char *periodic;
    const char *center;
    const char *box_size;
    bool ghosts; /* cat's --ghosts, which is never written into a manifest */

    /* The options that belong to formats, each at most once; see format/format.h. */
    struct hslab_step *options;
    size_t option_count;

    /* The options that add to those before them, in the order in which they take effect. */
    struct hslab_step *steps;
    size_t step_count;
};

struct hslab_manifest {
    enum hslab_kind kind;
    const char *format; /* the reader's name */
    struct hslab_source *sources;
    size_t source_count;
    struct hslab_view view;
    struct hslab_names history;
    bool scratch; /* whoever reads this from a pipe deletes the sources */

    /* Files besides the sources that the reader depends on, and the stamp they had together. */
    struct hslab_names dependencies;
    const char *dependency_stamp;

    struct hslab_names saved_in; /* the files that this manifest was read from */

    /* If not NULL, the scratch file that holds the real manifest, which was too long for a pipe. */
    const char *continued;

    /* Only inside a file: the name under which it is scratch, and its directory of companions. */
    const char *scratch_name, *companions;
};

HSLAB_NODISCARD enum hslab_status hslab_manifest_add_source(struct hslab_pool *pool,
                                                            struct hslab_manifest *manifest,
                                                            struct hslab_source source,
                                                            struct hslab_error *err);

HSLAB_NODISCARD enum hslab_status hslab_view_add_step(struct hslab_pool *pool,
                                                      struct hslab_view *view,
                                                      struct hslab_step step,
                                                      struct hslab_error *err);

/* Set a format's option, replacing any value that it had. The strings are not copied. */
HSLAB_NODISCARD enum hslab_status hslab_view_set_option(struct hslab_pool *pool,
                                                        struct hslab_view *view, const char *name,
                                                        const char *value, struct hslab_error *err);

/* The text of a format's option, "true" if it takes no value, or NULL if it was not given. */
const char *hslab_view_option(const struct hslab_view *view, const char *name);

/* Whether a view has a step of this name. */
bool hslab_view_has(const struct hslab_view *view, const char *name);

bool hslab_view_is_empty(const struct hslab_view *view);

/* Replace the members of view by those that changes has, and append its steps. */
HSLAB_NODISCARD enum hslab_status hslab_view_update(struct hslab_pool *pool,
                                                    struct hslab_view *view,
                                                    const struct hslab_view *changes,
                                                    struct hslab_error *err);

/* Parse strictly: anything after the object is an error. */
HSLAB_NODISCARD enum hslab_status hslab_manifest_parse(struct hslab_pool *pool,
                                                       struct hslab_manifest *manifest,
                                                       const char *text, struct hslab_error *err);

/* One line of JSON, with absolute file names. */
HSLAB_NODISCARD enum hslab_status hslab_manifest_text(struct hslab_pool *pool, const char **text,
                                                      const struct hslab_manifest *manifest,
                                                      struct hslab_error *err);

/* Read the manifest that a file of hslab's carries. For any other file, format is NULL. */
HSLAB_NODISCARD enum hslab_status hslab_manifest_embedded(struct hslab_pool *pool,
                                                          struct hslab_manifest *manifest,
                                                          struct hslab_file *file,
                                                          struct hslab_error *err);
