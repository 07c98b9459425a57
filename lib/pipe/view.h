/*
 * A view is the options that say how to see an input: which fields, which region, how to read a raw
 * file. A tool such as chunk only adds to the view in the manifest and passes it on. The view
 * takes effect when a later tool opens the sources. Options are kept as the text that the user
 * typed.
 */
#pragma once

#include "base/names.h"

/* An option and its text. name has no dashes. */
struct hslab_step {
    const char *name, *value;
};

struct hslab_view {
    /* The settings. Each is the text of the option of that name, or NULL. */
    const char *fields;
    const char *block;
    const char *domain;
    const char *periodic;
    const char *center;
    const char *box_size;
    const char *position;

    bool ghosts; /* cat's --ghosts, which is never written into a manifest */

    /*
     * If not NULL, the job's command line, and the job uses no column of text but those that the
     * line or the view names. It is never written into a manifest either.
     */
    const char *naming_line;

    /*
     * The options of the job's command line that have text or are flags. They say which of a file's
     * variables the job uses, and are never written into a manifest.
     */
    struct hslab_step *given;
    size_t given_count;

    /* The options that belong to formats, each at most once; see format/format.h. */
    struct hslab_step *options;
    size_t option_count;

    /* The options that add to those before them, such as --where, in the order of their effect. */
    struct hslab_step *steps;
    size_t step_count;
};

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

/* Whether a view has nothing that a manifest would carry. */
bool hslab_view_is_empty(const struct hslab_view *view);

/* Replace the settings and options of view by those that changes has, and append its steps. */
HSLAB_NODISCARD enum hslab_status hslab_view_update(struct hslab_pool *pool,
                                                    struct hslab_view *view,
                                                    const struct hslab_view *changes,
                                                    struct hslab_error *err);

/* An optional string in a structure, with its key in a manifest. Lists end with a NULL name. */
struct hslab_text_member {
    const char *name;
    size_t offset; /* of a const char * in the structure */
    bool is_file;  /* manifests hold the name of a file as an absolute path */
};

const char *hslab_member_text(const void *structure, const struct hslab_text_member *member);
void hslab_member_set_text(void *structure, const struct hslab_text_member *member,
                           const char *text);

/* The settings of struct hslab_view, in the order in which manifests list them. */
extern const struct hslab_text_member hslab_view_settings[];
