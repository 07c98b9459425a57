/*
 * A mesh is a box of space that is divided into cells, with a value of each field in each cell.
 *
 * Levels. Level 0 divides the whole domain into cells, and each further level divides the cells of
 * the level before by a whole ratio along each axis. A cell is named by its level and three
 * integers, which count that level's cells from the domain's lower corner.
 *
 * Space. Most meshes have even Cartesian cells, and one ratio for all axes. But an axis can be
 * uneven (space/axis.h), and the axes can be those of a cylinder or a sphere (space/system.h). A
 * tool is given such a mesh only if it says that it can work on it; see cli/command.h.
 *
 * Blocks. Values exist in blocks: boxes of cells on one level. The blocks of level 0 cover the
 * domain, and those of finer levels cover parts of it. A leaf is a cell that no finer block covers.
 * An array is the simplest mesh: it has one level, which is cut into blocks of one shape.
 *
 *     level 1           +-+-+-+-+
 *                       | block |
 *     level 0   +---+---+---+---+---+---+
 *               |   block   |   block   |
 *
 * Fields. The structure holds no values. Every rank has the whole list of blocks, and asks for one
 * field of one block at a time with hslab_mesh_read(). A stored field then comes from a file, and a
 * computed field from its producer. A mesh that an algorithm returns has only computed fields, so
 * the work is done when they are read or written; see result.h.
 *
 * A mesh that has been opened as an input also has a selection (select/selection.h), and a table
 * that shows the selected cells as rows (rows.h).
 *
 * This header brings in three others: geometry.h says where cells are in space, search.h finds
 * blocks by place, and read.h gives their values.
 */
#pragma once

#include "mesh/box.h"
#include "mesh/space/axis.h"
#include "par/links.h"
#include "table/table.h"

#define HSLAB_MAX_LEVELS 52
#define HSLAB_MAX_CELLS ((int64_t)1 << 52) /* along an axis, so that indices are exact doubles */
#define HSLAB_MAX_VOLUME ((size_t)PTRDIFF_MAX / 16) /* cells in level 0 or a block */
#define HSLAB_MAX_BLOCKS ((size_t)1 << 26)
#define HSLAB_MAX_GHOST_WIDTH ((size_t)1 << 20)

/* The name of the field of a partial mesh that is 1 in the cells that were selected, else 0. */
#define HSLAB_STORED_MASK "(selected)"

/* And of one that a partial mesh may have, which is 1 in the ghost cells from a coarser level. */
#define HSLAB_INTERPOLATED_MASK "(interpolated)"

/* Ends the name of the second field of an interlaced pair; see particle/deposit/deposit.h. */
#define HSLAB_SHIFTED "_shifted"

/* As a field's lower_faces: its values sit neither at the centres nor all on the same faces. */
#define HSLAB_NO_ONE_PLACE 8U

/* Indices into a mesh's units. */
enum { HSLAB_LENGTH_UNIT, HSLAB_DENSITY_UNIT, HSLAB_TIME_UNIT, HSLAB_UNITS };

/* What the three axes stand for. Angles are in radians. */
enum hslab_geometry {
    HSLAB_CARTESIAN,   /* x, y, z, or the coordinates of an array */
    HSLAB_CYLINDRICAL, /* r, z, phi */
    HSLAB_POLAR,       /* r, phi, z: a cylinder too */
    HSLAB_SPHERICAL,   /* r, theta, phi */
    HSLAB_RELATIVISTIC /* x1, x2, x3, with a metric that is not known: no volumes or distances */
};

struct hslab_block {
    struct hslab_box box; /* in cells of its level, without ghosts */
    size_t level;
    const char *file; /* that stores its values; NULL in all blocks if the mesh is one file */
    bool averaged;    /* its stored fields are the means, by volume, of the blocks that cover it */
};

struct hslab_level {
    int64_t cells[3];         /* across the whole domain */
    struct hslab_links links; /* a search tree of the level's blocks, from hslab_mesh_index() */
};

/*
 * What computes a field. It has either fill() or lend(), and neither is collective. The numbers of
 * the field and the block are those of the mesh that has the field.
 */
struct hslab_producer {
    /*
     * Fill a patch, which is contiguous in the mesh's order of axes, and covers exactly the block
     * and its ghost cells.
     */
    enum hslab_status (*fill)(void *context, size_t field, size_t block,
                              const struct hslab_patch *patch, struct hslab_error *err);

    /* For values that are in memory already: set *patch to a patch that covers those cells. */
    void (*lend)(void *context, size_t field, size_t block, struct hslab_patch *patch);

    /*
     * If not NULL, the work that all ranks must do together before any block of the field can be
     * computed; see hslab_mesh_prepare_field(). Collective.
     */
    enum hslab_status (*prepare)(void *context, size_t field, struct hslab_error *err);

    void *context;
};

/* How a field was deposited from particles, which a power spectrum needs to know. */
struct hslab_deposit_note {
    double cells; /* in the grid that the note holds for; 0 if the field has no note */
    size_t reach; /* how many nodes a particle reaches along an axis; 0 if that is not known */
    double shot_noise;
    double squares; /* the sum of the squares of the weights, or NaN if that is not known */
};

struct hslab_field {
    const char *name;
    struct hslab_type type;
    struct hslab_meaning meaning;
    struct hslab_producer producer; /* all zero for a stored field */
    struct hslab_deposit_note deposit;

    /* Where in a cell its values sit: at the centre, but on the lower face if bit `axis` is set. */
    unsigned lower_faces;
    bool can_be_centred; /* it has no one place, but is an expression of fields that each have */
    bool lacks_ghosts;   /* its values in the mesh's ghost cells mean nothing */

    /* What the fields of computed.h are computed from: a column, or for a mask its tests. */
    const struct hslab_column *column;
    unsigned tests;

    /* Private to read.c. */
    bool prepared;
    struct hslab_block_cache *cache;
};

static inline bool hslab_field_is_on_faces(const struct hslab_field *field, size_t axis)
{
    return (field->lower_faces >> axis) & 1;
}

/* Where a file keeps one field of one block. The values are in the mesh's order of axes. */
struct hslab_storage {
    struct hslab_dataset *dataset;
    struct hslab_box box; /* the cells that the dataset holds: at least the block and its ghosts */
    bool flat;            /* those cells are a stretch of it: part of its one axis, or whole axes */
    size_t offset;        /* the value at which that stretch starts */
};

struct hslab_mesh {
    struct hslab_pool *pool;
    const char *name; /* for messages */

    /* The domain. */
    size_t dimensions;        /* 1 to 3 */
    double left[3], right[3]; /* its lower and upper corners */
    bool periodic[3];
    enum hslab_geometry geometry;
    struct hslab_mesh_axis axis[3];

    /* The levels and the blocks. */
    struct hslab_level levels[HSLAB_MAX_LEVELS];
    size_t level_count;
    struct hslab_block *blocks;
    size_t block_count;
    int64_t tile[3];    /* in an array, the shape of the blocks, which are in C order; else 0 */
    size_t axes[3];     /* the order of a block's values, from the slowest axis to the fastest */
    size_t ghost_width; /* how many layers of its neighbours' cells each block has around it */
    bool default_walls; /* its ghost cells beyond the walls follow no rule that the user gave */
    bool partial;       /* it was made from a selection, so its levels may have holes */

    /* In a partial mesh: a box of level 0 around that selection, perhaps through a periodic wall.
     */
    struct hslab_box selected_box; /* empty if it is not known */

    /* The fields. */
    struct hslab_field *fields;
    size_t field_count;
    size_t *chosen; /* the numbers of the fields that tools work on and carry along */
    size_t chosen_count;
    size_t cache_bytes; /* how much of each field may be cached, besides its latest block */

    struct hslab_facts facts;

    /* Descriptions for people. Each is 0 where it is not known. */
    double units[HSLAB_UNITS]; /* in cgs */
    char labels[4];            /* the letter that each axis had before a projection */
    size_t particles;          /* how many come with the mesh */

    /* In a mesh from a file: the format's function that finds stored fields, and its state. */
    enum hslab_status (*locate)(struct hslab_mesh *mesh, size_t field, size_t block,
                                struct hslab_storage *storage, struct hslab_error *err);
    void *reader;

    /* In a mesh that an algorithm returns; see result.h. */
    bool saves_as_array;               /* as one array for each field, and not block by block */
    const struct hslab_blocks *owners; /* which rank can read each block; NULL if any rank can */
    const char *activity;              /* what the progress line calls computing it, or NULL */

    /* Equal results, one for each thread that may compute blocks; see threads/twins.h. */
    struct hslab_mesh **twins;
    size_t twin_count; /* 0 if there are none */

    /* In a mesh that has been opened as an input. */
    struct hslab_selection *selection;
    struct hslab_table *table;            /* the selected cells, as rows */
    const struct hslab_derived **derived; /* by column of the table; NULL for a field */
    struct hslab_cursor *cursor;          /* private to computed.c */
};

/*
 * To build a mesh, zero it but for its pool and name, and call hslab_mesh_start(). Then set its
 * domain, add levels, blocks and fields, and finish with hslab_mesh_index().
 */

/*
 * Give a mesh one level, with cells[axis] cells of width 1 along each axis. Its values are in C
 * order, or in Fortran's if x_fastest is true.
 */
HSLAB_NODISCARD enum hslab_status hslab_mesh_start(struct hslab_mesh *mesh, size_t dimensions,
                                                   const size_t *cells, bool x_fastest,
                                                   struct hslab_error *err);

/* Add a level that divides the cells of the last level by ratio. */
HSLAB_NODISCARD enum hslab_status hslab_mesh_refine(struct hslab_mesh *mesh, int64_t ratio,
                                                    struct hslab_error *err);

/* The same with a ratio for each of the mesh's axes. Some of them may be 1. */
HSLAB_NODISCARD enum hslab_status hslab_mesh_refine_axes(struct hslab_mesh *mesh,
                                                         const int64_t *ratios,
                                                         struct hslab_error *err);

/* Append blocks of at most shape cells that cover a box of a level, in C order. */
HSLAB_NODISCARD enum hslab_status hslab_mesh_tile(struct hslab_mesh *mesh, size_t level,
                                                  const struct hslab_box *box, const size_t *shape,
                                                  struct hslab_error *err);

/* Add a stored field, with a copy of a name that no other field has, and choose it. */
HSLAB_NODISCARD enum hslab_status hslab_mesh_add_field(struct hslab_mesh *mesh, const char *name,
                                                       struct hslab_type type,
                                                       struct hslab_meaning meaning,
                                                       struct hslab_error *err);

/* Append a field as it is, whatever its name, without choosing it. */
HSLAB_NODISCARD enum hslab_status hslab_mesh_append_field(struct hslab_mesh *mesh,
                                                          struct hslab_field field,
                                                          struct hslab_error *err);

/* Choose the field that was appended last. Not for use after hslab_mesh_choose(). */
HSLAB_NODISCARD enum hslab_status hslab_mesh_choose_last(struct hslab_mesh *mesh,
                                                         struct hslab_error *err);

/* Forget the levels above finest. Their blocks stay in the list, but no search finds them. */
HSLAB_NODISCARD enum hslab_status hslab_mesh_limit_levels(struct hslab_mesh *mesh, size_t finest,
                                                          struct hslab_error *err);

/* Fail if the mesh is partial. purpose goes into the message, and is such as "ghosts need". */
HSLAB_NODISCARD enum hslab_status hslab_mesh_need_whole(const struct hslab_mesh *mesh,
                                                        const char *purpose,
                                                        struct hslab_error *err);

/* These come last because they need the structures above. */
#include "mesh/geometry.h"
#include "mesh/read.h"
#include "mesh/search.h"
