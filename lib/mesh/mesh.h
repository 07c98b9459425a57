/*
 * A mesh: blocks of cells, each an integer box on a level. Every rank holds the whole list of
 * blocks, and reads the values of any block when it needs them.
 */
#pragma once

#include <float.h>
#include <math.h>

#include "mesh/box.h"
#include "par/links.h"
#include "table/table.h"

#define HSLAB_MAX_LEVELS 52

/* Along an axis, so that indices are exact as doubles. */
#define HSLAB_MAX_CELLS ((int64_t)1 << 52)

#define HSLAB_MAX_BLOCKS ((size_t)1 << 26)
#define HSLAB_MAX_GHOST_WIDTH ((size_t)1 << 20)

/* The field of a partial mesh that is 1 in the cells that it has. */
#define HSLAB_STORED_MASK "(selected)"

enum { HSLAB_LENGTH_UNIT, HSLAB_DENSITY_UNIT, HSLAB_TIME_UNIT, HSLAB_UNITS };

struct hslab_block {
    struct hslab_box box;
    size_t level;
    const char *file; /* that has its values; NULL for all blocks if that is the mesh's own */
};

struct hslab_level {
    int64_t cells[3]; /* across the whole domain */
    struct hslab_links links;
};

/* How a field was made from particles. */
struct hslab_deposit_note {
    size_t reach; /* the nodes that one reaches along an axis, or 0 if it was not */
    double shot_noise;
};

#define HSLAB_SHIFTED "_shifted" /* ends the name of the second field of an interlaced pair */

struct hslab_field {
    const char *name;
    struct hslab_type type;
    struct hslab_origin origin; /* what has its attributes */

    /* A computed field has a column of the mesh's table, or is a mask with tests; see cursor.h. */
    const struct hslab_column *column;
    unsigned tests;

    /* A field that a tool adds is only ever saved, and fills a patch over a piece; see save.h. */
    enum hslab_status (*make)(void *context, size_t piece, const struct hslab_patch *patch,
                              struct hslab_error *err);
    void *context;

    struct hslab_deposit_note deposit; /* to write; see deposit_note.h */

    /* Private: blocks that had to be decoded. */
    struct hslab_pool *cache;
    struct hslab_decoded *decoded;
    size_t cached_bytes;
};

/* Where a reader keeps a block's values: in the mesh's order of axes, over box. */
struct hslab_storage {
    struct hslab_dataset *dataset;
    struct hslab_box box;
    bool flat; /* the dataset has one axis, and box's cells are a stretch of it from offset */
    size_t offset;
};

struct hslab_mesh {
    struct hslab_pool *pool;
    const char *name; /* for messages */
    size_t dimensions;
    double left[3], right[3];
    bool periodic[3];
    size_t axes[3];     /* from the slowest in storage to the fastest */
    size_t ghost_width; /* ghost cells stored around each block */
    bool partial;       /* saved from a selection, so that its levels have holes */

    /* Only for people. Each is 0 where it is not known. */
    double units[HSLAB_UNITS]; /* in cgs */
    char labels[4];            /* the letter that each axis had before a projection */
    size_t particles;

    struct hslab_level levels[HSLAB_MAX_LEVELS];
    size_t level_count;
    struct hslab_block *blocks;
    size_t block_count;
    int64_t tile[3]; /* in an array, the shape of its blocks, which are in C order; else 0 */
    struct hslab_field *fields;
    size_t field_count;
    size_t *chosen, chosen_count; /* the fields that tools carry along */
    size_t cache_bytes; /* how much of each field to keep decoded, besides the latest block */

    enum hslab_status (*locate)(struct hslab_mesh *mesh, size_t field, size_t block,
                                struct hslab_storage *storage, struct hslab_error *err);
    void *reader;

    struct hslab_selection *selection;
    struct hslab_table *table;            /* its cells as rows */
    const struct hslab_derived **derived; /* by column of that */
    struct hslab_cursor *cursor;          /* for computed fields */
};

/* For readers: start a mesh of one level over a domain of unit cells, with no blocks yet. */
HSLAB_NODISCARD enum hslab_status hslab_mesh_start(struct hslab_mesh *mesh, size_t dimensions,
                                                   const size_t *cells, bool x_fastest,
                                                   struct hslab_error *err);

/* For readers: add a level that divides the cells of the last by ratio. */
HSLAB_NODISCARD enum hslab_status hslab_mesh_refine(struct hslab_mesh *mesh, int64_t ratio,
                                                    struct hslab_error *err);

HSLAB_NODISCARD enum hslab_status hslab_mesh_add_field(struct hslab_mesh *mesh, const char *name,
                                                       struct hslab_type type,
                                                       struct hslab_origin origin,
                                                       struct hslab_error *err);

/* Forget the levels above one. Their blocks stay in the list, but no search finds them. */
HSLAB_NODISCARD enum hslab_status hslab_mesh_limit_levels(struct hslab_mesh *mesh, size_t finest,
                                                          struct hslab_error *err);

/* Fail if the mesh is partial, saying what cannot be done. */
HSLAB_NODISCARD enum hslab_status hslab_mesh_need_whole(const struct hslab_mesh *mesh,
                                                        const char *purpose,
                                                        struct hslab_error *err);

/* Append blocks of at most shape cells that cover box, in C order. */
HSLAB_NODISCARD enum hslab_status hslab_mesh_tile(struct hslab_mesh *mesh, size_t level,
                                                  const struct hslab_box *box, const size_t *shape,
                                                  struct hslab_error *err);

/* Give copy the geometry of a mesh's level 0, as an array in blocks of another shape. */
HSLAB_NODISCARD enum hslab_status hslab_mesh_retile(struct hslab_pool *pool,
                                                    struct hslab_mesh *copy,
                                                    const struct hslab_mesh *mesh,
                                                    const size_t *shape, struct hslab_error *err);

/*
 * Make a finished mesh searchable. Checks what all algorithms assume: blocks lie in the domain and
 * do not overlap on a level, finer blocks cover whole coarser cells and, unless the mesh is
 * partial, they nest and level 0 covers the domain.
 */
HSLAB_NODISCARD enum hslab_status hslab_mesh_index(struct hslab_mesh *mesh,
                                                   struct hslab_error *err);

struct hslab_box hslab_mesh_domain(const struct hslab_mesh *mesh, size_t level);

/* How many cells of a finer level span one of a coarser. */
static inline int64_t hslab_mesh_scale(const struct hslab_mesh *mesh, size_t coarse, size_t fine)
{
    return coarse == fine ? 1 : mesh->levels[fine].cells[0] / mesh->levels[coarse].cells[0];
}

/* How many cells of level span one of the level before. */
static inline int64_t hslab_mesh_ratio(const struct hslab_mesh *mesh, size_t level)
{
    return hslab_mesh_scale(mesh, level - 1, level);
}

/*
 * The cells of the next coarser level under a box of level, and those of the next finer over one.
 */
struct hslab_box hslab_mesh_coarser(const struct hslab_mesh *mesh, size_t level,
                                    const struct hslab_box *box);
struct hslab_box hslab_mesh_finer(const struct hslab_mesh *mesh, size_t level,
                                  const struct hslab_box *box);

static inline double hslab_mesh_width(const struct hslab_mesh *mesh, size_t level, size_t axis)
{
    return (mesh->right[axis] - mesh->left[axis]) / (double)mesh->levels[level].cells[axis];
}

static inline double hslab_mesh_centre(const struct hslab_mesh *mesh, size_t level, size_t axis,
                                       int64_t cell)
{
    return mesh->left[axis] + ((double)cell + 0.5) * hslab_mesh_width(mesh, level, axis);
}

/* Where a cell's lower face is. The last one is exactly the wall. */
static inline double hslab_mesh_face(const struct hslab_mesh *mesh, size_t level, size_t axis,
                                     int64_t cell)
{
    return cell == mesh->levels[level].cells[axis]
               ? mesh->right[axis]
               : mesh->left[axis] + (double)cell * hslab_mesh_width(mesh, level, axis);
}

static inline char hslab_mesh_label(const struct hslab_mesh *mesh, size_t axis)
{
    return (mesh->labels[axis] ? mesh->labels : "xyz")[axis];
}

/*
 * A coordinate in cells of a level, less shift. A result within rounding of a whole number is that
 * number: 0.29 is a face of a grid of 100, though 0.29 * 100 is just under 29.
 */
static inline double hslab_mesh_in_cells(const struct hslab_mesh *mesh, size_t level, size_t axis,
                                         double x, double shift)
{
    const double left = mesh->left[axis];
    const double scale = (double)mesh->levels[level].cells[axis] / (mesh->right[axis] - left);
    const double cells = (x - left) * scale - shift, whole = rint(cells);
    return fabs(cells - whole) <= 2 * DBL_EPSILON * (fabs(x) + fabs(left)) * scale ? whole : cells;
}

/*
 * Turn *x into cells of the finest level, wrapped into the domain, and give the cell that holds it,
 * if one does. A face belongs to the upper cell, except at an upper wall.
 */
static inline bool hslab_mesh_wrap(const struct hslab_mesh *mesh, size_t axis, double *x,
                                   int64_t *cell)
{
    const double cells = (double)mesh->levels[mesh->level_count - 1].cells[axis];
    double u = hslab_mesh_in_cells(mesh, mesh->level_count - 1, axis, *x, 0);
    if (mesh->periodic[axis] && !(u >= 0 && u < cells)) {
        u = fmod(u, cells);
        u += u < 0 ? cells : 0;
    }
    if (!(u >= 0 && u <= cells && cells > 0))
        return false;
    *x = u;
    *cell = (int64_t)u - (u == cells);
    return true;
}

/* A search for the blocks of a level that overlap a box. */
struct hslab_block_search {
    const struct hslab_mesh *mesh;
    struct hslab_link_search links;
    struct hslab_box tiles; /* in an array: the blocks' own indices along each axis */
    int64_t tile[3];
};

void hslab_mesh_search(struct hslab_block_search *search, const struct hslab_mesh *mesh,
                       size_t level, const struct hslab_box *box);
bool hslab_mesh_next(struct hslab_block_search *search, size_t *block);

/* The finest block that covers a cell of the finest level, or the number of blocks. */
size_t hslab_mesh_block_at(const struct hslab_mesh *mesh, const int64_t *cell);

/*
 * A patch of a field that covers at least a block and its halo. It is read-only, and lasts until
 * the next call for that field.
 */
HSLAB_NODISCARD enum hslab_status hslab_mesh_read(struct hslab_mesh *mesh, size_t field,
                                                  size_t block, struct hslab_patch *patch,
                                                  struct hslab_error *err);

/* Let decoded blocks of the chosen fields take up to about bytes, for tools that revisit blocks. */
void hslab_mesh_allow_cache(struct hslab_mesh *mesh, size_t bytes);
