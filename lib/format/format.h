/*
 * What hslab has to know about a file format: how to recognise it, which options it takes, and how
 * to open it. Each format defines one struct hslab_format, and has one line in format/list.h.
 */
#pragma once

#include "mesh/mesh.h"
#include "pipe/sources.h"

/* A set of kinds of data is a union of these bits. Meshes and spectra can be read as rows too. */
#define HSLAB_READS(kind) (1U << (kind))
#define HSLAB_READS_ROWS \
    (HSLAB_READS(HSLAB_MESH) | HSLAB_READS(HSLAB_TABLE) | HSLAB_READS(HSLAB_SPECTRA))
#define HSLAB_READS_ANY (HSLAB_READS(HSLAB_KINDS) - 1)

/*
 * A further bit, for a tool that does not need its cells to be in space. An array with coordinates
 * is then opened as the array that it is, and not as a mesh; see array/array.h.
 */
#define HSLAB_READS_ARRAYS HSLAB_READS(HSLAB_KINDS)

/* What a format is shown when it is asked whether a file is its own. */
struct hslab_evidence {
    struct hslab_file *file;
    const struct hslab_view *view; /* has the options that the user gave */
    const char *path;              /* the PATH of FILE:/PATH, or NULL */
    const char *written;           /* the format that hslab recorded in the file, or "" */
    hid_t id;                      /* the open file if it is HDF5, else negative */
    H5I_type_t object;             /* the HDF5 object at path, or the root if path is NULL */
    unsigned kinds;                /* the kinds of data that the tool reads */
};

/*
 * How sure a format is that a file is its own, from least to most. Every format is asked, and the
 * surest reads the file. If two are equally sure, the file is refused.
 */
enum hslab_match {
    HSLAB_NO_MATCH,
    HSLAB_MATCH_GENERIC,   /* it reads any file of this sort: any text, any HDF5 group */
    HSLAB_MATCH_LIKELY,    /* the file has the names or keywords that the format uses */
    HSLAB_MATCH_SIGNATURE, /* the file has the format's magic bytes or marker attribute */
    HSLAB_MATCH_WRITTEN,   /* hslab wrote the file, and recorded this format in it */
    HSLAB_MATCH_REQUESTED  /* the user gave an option that asks for this format */
};

/* The heading under which --help lists a format's option. */
enum hslab_option_topic { HSLAB_ABOUT_TABLES, HSLAB_ABOUT_TEXT, HSLAB_ABOUT_RAW };

/*
 * An option that only some formats take, such as --dtype. Every tool that can read one of those
 * formats accepts it, and manifests carry it. A reader gets its text from hslab_view_option().
 */
struct hslab_format_option {
    const char *name;  /* without the dashes */
    const char *value; /* what --help calls the value, or NULL if the option takes none */
    const char *help;
    enum hslab_option_topic topic;
    /* The error when the file is of a format that lacks the option. NULL if that does no harm. */
    const char *refusal;
    bool changes_chunks; /* so it cannot follow --chunk in a pipe */
    bool changes_files;  /* the reader depends on other files with it than without it */
    bool narrows;        /* a later use adds to an earlier one; see HSLAB_NARROWED_BY */
    bool any_content;    /* the file may hold any bytes, even some that look like a manifest */
};

/* The text of an option that narrows is that of all its uses, with this between them. */
#define HSLAB_NARROWED_BY " within "

/*
 * Readers fill in a table or a mesh that already has its pool and name, and list in the manifest
 * the further files that it depends on. They read no bulk data, and are not collective. Every rank
 * calls them, with all the sources mapped.
 */
typedef enum hslab_status hslab_table_opener(struct hslab_table *table,
                                             struct hslab_manifest *manifest,
                                             struct hslab_error *err);
typedef enum hslab_status hslab_mesh_opener(struct hslab_mesh *mesh,
                                            struct hslab_manifest *manifest,
                                            struct hslab_error *err);

/* The numbered files that an operand is one of. File K is called prefix, K, suffix. */
struct hslab_siblings {
    size_t count; /* 0 if the operand stands alone */
    const char *prefix, *suffix;
    const char *hint; /* for the error when one is missing: how to do without it, or NULL */
};

/* What a format is given to open one part of a table. */
struct hslab_part_request {
    const struct hslab_source *source; /* its file is open */
    const struct hslab_view *view;
    const struct hslab_world *world; /* the ranks that open it together; see opens_together */
    size_t part_count;               /* of the whole table */
};

struct hslab_format {
    const char *name; /* as info and manifests show it */
    enum hslab_kind kind;
    enum hslab_match (*recognise)(const struct hslab_evidence *evidence);
    const struct hslab_format_option *const *options; /* ends with NULL; NULL if there are none */

    /*
     * A format has at most one of the four openers. Sky data and whole sets of events have none:
     * the tools that read them open them with options of their own.
     *
     * A reader of arrays applies the view's --index, --block, --domain and --periodic itself.
     */
    hslab_table_opener *open_table;
    hslab_mesh_opener *open_mesh;

    /*
     * Like open_table(), but collective, for a reader that shares the sources among the ranks
     * itself, and checks that they suit it. They need not be mapped.
     */
    enum hslab_status (*open_shared)(const struct hslab_world *world, struct hslab_table *table,
                                     struct hslab_manifest *manifest, struct hslab_error *err);

    /*
     * For a file whose rows refer to those of another table, its base. find_base() gives the base's
     * manifest, which is then opened and passed to open_over(). Both are called like open_table().
     */
    enum hslab_status (*find_base)(struct hslab_pool *pool, struct hslab_manifest *base,
                                   const struct hslab_manifest *manifest, struct hslab_error *err);
    enum hslab_status (*open_over)(const struct hslab_world *world, struct hslab_table *table,
                                   struct hslab_table *base, const struct hslab_manifest *manifest,
                                   struct hslab_error *err);

    /*
     * Most formats of tables have this, which applies the format's convention to one part and
     * knows of no other. It may be called on any rank, and more than once, and must give the same
     * columns, rows and facts each time. The parts are then merged; see parts/parts.h.
     */
    enum hslab_status (*open_part)(struct hslab_table *table,
                                   const struct hslab_part_request *request,
                                   struct hslab_error *err);

    /*
     * The next three are optional, beside open_part, and are not collective.
     *
     * find_siblings() is for a format in which an operand can stand for several files, which are
     * then the parts. It opens no other file. *siblings starts as zeros.
     */
    enum hslab_status (*find_siblings)(struct hslab_pool *pool, struct hslab_siblings *siblings,
                                       const struct hslab_source *source,
                                       const struct hslab_view *view, struct hslab_error *err);

    /* Is shown the descriptions of the parts that one operand stands for, and opens no file. */
    enum hslab_status (*check_siblings)(struct hslab_table *const *parts, size_t count,
                                        struct hslab_error *err);

    /* Checks the merged table, or adds to its facts. Rank 0 calls it, and then shares the facts. */
    enum hslab_status (*complete)(struct hslab_table *table, const struct hslab_manifest *manifest,
                                  struct hslab_error *err);

    /*
     * Opening has to go through the whole file, as for text. So all ranks may be asked to open a
     * part together, and open_part() is collective over request->world.
     */
    bool opens_together;

    /* Beside open_mesh: the arrays may have named axes; see join/open.h. */
    bool has_axes;

    bool has_ghost_rows; /* its tables can end in copies of rows, which --ghosts shows */

    /*
     * For a format that users name by its directory, else NULL. Given the name of an entry in a
     * directory, returns how many of its first characters name the file to open, or 0 if the entry
     * is no sign of the format. directory_sign describes such an entry, for messages.
     */
    size_t (*main_file)(const char *entry);
    const char *directory_sign;
};

/* For a recogniser: the match for a whole file in which hslab recorded the given format. */
static inline enum hslab_match hslab_match_written(const struct hslab_evidence *evidence,
                                                   const char *format)
{
    if (evidence->path || strcmp(evidence->written, format) != 0)
        return HSLAB_NO_MATCH;
    return HSLAB_MATCH_WRITTEN;
}
