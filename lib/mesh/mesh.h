/*
 * A mesh: blocks of cells, each an integer box on a level. Every rank holds the whole list of
 * blocks, and reads the values of any block when it needs them.
 */
#pragma once

#include "mesh/box.h"
#include "par/links.h"
#include "store/dataset.h"
#include "store/skeleton.h"

#define HSLAB_MAX_LEVELS 52

/* Along an axis, so that indices are exact as doubles. */
#define HSLAB_MAX_CELLS ((int64_t)1 << 52)

#define HSLAB_MAX_BLOCKS ((size_t)1 << 26)
#define HSLAB_MAX_HALO ((size_t)1 << 20)

struct hslab_block {
    struct hslab_box box;
    size_t level;
};

struct hslab_level {
    int64_t cells[3]; /* across the whole domain */
    struct hslab_links links;
};

struct hslab_field {
    const char *name;
    struct hslab_type type;
    struct hslab_origin origin; /* what has its attributes */
    bool chosen;                /* whether tools carry it along */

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
    size_t axes[3]; /* from the slowest in storage to the fastest */
    size_t halo;    /* ghost cells stored around each block */

    struct hslab_level levels[HSLAB_MAX_LEVELS];
    size_t level_count;
    struct hslab_block *blocks;
    size_t block_count;
    int64_t tile[3]; /* in an array, the shape of its blocks, which are in C order; else 0 */
    struct hslab_field *fields;
    size_t field_count;
    size_t cache_bytes; /* how much of each field to keep decoded, besides the latest block */

    enum hslab_status (*locate)(struct hslab_mesh *mesh, size_t field, size_t block,
                                struct hslab_storage *storage, struct hslab_error *err);
    void *reader;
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

/* Append blocks of at most shape cells that cover box, in C order. */
HSLAB_NODISCARD enum hslab_status hslab_mesh_tile(struct hslab_mesh *mesh, size_t level,
                                                  const struct hslab_box *box, const size_t *shape,
                                                  struct hslab_error *err);

/*
 * Make a finished mesh searchable. Checks what all algorithms assume: blocks lie in the domain and
 * do not overlap on a level, level 0 covers the domain, and finer blocks cover whole coarser cells.
 */
HSLAB_NODISCARD enum hslab_status hslab_mesh_index(struct hslab_mesh *mesh,
                                                   struct hslab_error *err);

struct hslab_box hslab_mesh_domain(const struct hslab_mesh *mesh, size_t level);

/* How many cells of level span one of the level before. */
static inline int64_t hslab_mesh_ratio(const struct hslab_mesh *mesh, size_t level)
{
    return mesh->levels[level].cells[0] / mesh->levels[level - 1].cells[0];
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

/* The finest block that covers a cell of the finest level. */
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
