/*
 * The file has a bounding box, a level and a type for each block. A block's place is its lower
 * corner, rounded to a whole number of its level's blocks. Plotfiles have the corners in float32,
 * which is too coarse for deep levels; there a place follows from the parent's list of children.
 */
#include "format/flash/tree.h"

#include "format/numbers.h"
#include "mesh/space/parents.h"
#include "mesh/space/system.h"

#define LEAF 1          /* the node type */
#define MISPLACED 0.125 /* of a block's width: how far a corner may be from where it belongs */

struct tree {
    struct hslab_mesh *mesh;
    struct hslab_file *file;
    size_t dimensions;
    size_t count;
    int64_t shape[3];             /* of every block */
    struct hslab_numbers corners; /* by block, then by axis: low and high */
    struct hslab_numbers levels;  /* from 1 */
    struct hslab_numbers types;
};

static const double *corners_of(const struct tree *tree, size_t block, size_t axis)
{
    return tree->corners.values + block * tree->corners.per_row + 2 * axis;
}

static enum hslab_status refuse_damage(const struct tree *tree, const char *what,
                                       struct hslab_error *err)
{
    return hslab_fail(err, "%s: its %s are damaged", tree->mesh->name, what);
}

static enum hslab_status load(struct hslab_pool *pool, struct tree *tree, struct hslab_error *err)
{
    if (hslab_load_numbers(pool, &tree->levels, tree->file, HSLAB_FLASH_LEVELS, HSLAB_ANY, err))
        return HSLAB_FAILED;
    tree->count = tree->levels.rows;
    if (hslab_load_numbers(pool, &tree->types, tree->file, "/node type", tree->count, err) ||
        hslab_load_numbers(pool, &tree->corners, tree->file, "/bounding box", tree->count, err))
        return HSLAB_FAILED;
    if (tree->count == 0 || tree->levels.per_row != 1 || tree->types.per_row != 1 ||
        tree->corners.per_row < 2 * tree->dimensions)
        return refuse_damage(tree, "lists of blocks", err);
    if (hslab_flash_number(&tree->mesh->facts, "globalnumblocks") > (double)tree->count)
        return hslab_fail(err,
                          "%s: is one piece of a split FLASH output, which hslab does not read",
                          tree->mesh->name);

    for (size_t b = 0; b < tree->count; b++) {
        if (!hslab_is_whole_between(tree->levels.values[b], 1, HSLAB_MAX_LEVELS))
            return refuse_damage(tree, "refine levels", err);
    }
    static const char *const sides[] = {"nxb", "nyb", "nzb"};
    for (size_t axis = 0; axis < 3; axis++) {
        const double side =
            axis < tree->dimensions ? hslab_flash_number(&tree->mesh->facts, sides[axis]) : 1;
        if (!hslab_is_whole_between(side, 1, INT32_MAX))
            return refuse_damage(tree, "nxb, nyb or nzb", err);
        tree->shape[axis] = (int64_t)side;
    }
    return HSLAB_OK;
}

/* The range of the blocks along an axis, and the width of a block of the first level. */
struct extent {
    double left, right;
    double root_width;
};

static struct extent measure(const struct tree *tree, size_t axis)
{
    struct extent extent = {.left = INFINITY, .right = -INFINITY};
    size_t coarsest = 0;
    for (size_t b = 0; b < tree->count; b++) {
        extent.left = fmin(extent.left, corners_of(tree, b, axis)[0]);
        extent.right = fmax(extent.right, corners_of(tree, b, axis)[1]);
        if (tree->levels.values[b] < tree->levels.values[coarsest])
            coarsest = b;
    }
    const double *corners = corners_of(tree, coarsest, axis);
    extent.root_width = ldexp(corners[1] - corners[0], (int)tree->levels.values[coarsest] - 1);
    return extent;
}

/*
 * The parameters have the domain more exactly than a plotfile's corners do. But they give angles in
 * degrees, and a restart can change them, so they are taken only where they agree with the corners.
 */
static void sharpen(struct extent *extent, double left, double right)
{
    const double rounding = 2 * FLT_EPSILON * fmax(fabs(extent->left), fabs(extent->right));
    const double factors[] = {1, M_PI / 180};
    for (size_t i = 0; i < HSLAB_LENGTH(factors); i++) {
        if (fabs(left * factors[i] - extent->left) <= rounding &&
            fabs(right * factors[i] - extent->right) <= rounding) {
            extent->left = left * factors[i];
            extent->right = right * factors[i];
            return;
        }
    }
}

static enum hslab_status start_mesh(const struct tree *tree, const struct hslab_flash_run *run,
                                    struct hslab_error *err)
{
    struct hslab_mesh *mesh = tree->mesh;
    struct extent extents[3];
    size_t cells[3];
    for (size_t axis = 0; axis < tree->dimensions; axis++) {
        struct extent *extent = &extents[axis];
        *extent = measure(tree, axis);
        sharpen(extent, run->left[axis], run->right[axis]);
        const double roots = rint((extent->right - extent->left) / extent->root_width);
        if (!hslab_is_whole_between(roots, 1, (double)tree->count))
            return refuse_damage(tree, "bounding boxes", err);
        cells[axis] = hslab_saturating_product((size_t)roots, (size_t)tree->shape[axis]);
    }

    const bool x_fastest = true;
    if (hslab_mesh_start(mesh, tree->dimensions, cells, x_fastest, err))
        return HSLAB_FAILED;
    for (size_t axis = 0; axis < tree->dimensions; axis++) {
        mesh->left[axis] = extents[axis].left;
        mesh->right[axis] = extents[axis].right;
        mesh->periodic[axis] = run->periodic[axis];
    }
    hslab_mesh_set_geometry(mesh, run->geometry);
    return HSLAB_OK;
}

/* List the blocks, with empty boxes, and add their levels to the mesh. */
static enum hslab_status list_blocks(const struct tree *tree, struct hslab_error *err)
{
    struct hslab_mesh *mesh = tree->mesh;
    for (size_t b = 0; b < tree->count; b++) {
        const size_t level = (size_t)tree->levels.values[b] - 1;
        while (mesh->level_count <= level) {
            if (hslab_mesh_refine(mesh, 2, err))
                return HSLAB_FAILED;
        }
        if (HSLAB_GROW(mesh->pool, mesh->blocks, mesh->block_count, err))
            return HSLAB_FAILED;
        mesh->blocks[mesh->block_count++] =
            (struct hslab_block){.level = level, .averaged = tree->types.values[b] != LEAF};
    }
    return HSLAB_OK;
}

static double block_width(const struct tree *tree, size_t level, size_t axis)
{
    return hslab_mesh_width(tree->mesh, level, axis) * (double)tree->shape[axis];
}

static bool corners_suffice(const struct tree *tree, size_t level)
{
    const struct hslab_mesh *mesh = tree->mesh;
    for (size_t axis = 0; axis < tree->dimensions; axis++) {
        const double largest = fmax(fabs(mesh->left[axis]), fabs(mesh->right[axis]));
        if (largest * tree->corners.resolution > MISPLACED * block_width(tree, level, axis))
            return level == 0;
    }
    return true;
}

static enum hslab_status place_by_corners(const struct tree *tree, size_t b,
                                          struct hslab_error *err)
{
    const struct hslab_mesh *mesh = tree->mesh;
    struct hslab_block *block = &mesh->blocks[b];
    block->box = (struct hslab_box){.high = {1, 1, 1}};
    for (size_t axis = 0; axis < tree->dimensions; axis++) {
        const double width = block_width(tree, block->level, axis);
        const double low = (corners_of(tree, b, axis)[0] - mesh->left[axis]) / width;
        const double high = (corners_of(tree, b, axis)[1] - mesh->left[axis]) / width;
        const double place = rint(low);
        if (!(fabs(low - place) <= MISPLACED && fabs(high - place - 1) <= MISPLACED))
            return hslab_fail(err, "%s: block %zu is not on the even grid of its level", mesh->name,
                              b);
        block->box.low[axis] = (int64_t)place * tree->shape[axis];
        block->box.high[axis] = block->box.low[axis] + tree->shape[axis];
    }
    return HSLAB_OK;
}

/* A block's row of gid ends with its children, x fastest, which are numbered from 1. */
static enum hslab_status place_children(const struct tree *tree, const struct hslab_numbers *gid,
                                        size_t b, struct hslab_error *err)
{
    const struct hslab_mesh *mesh = tree->mesh;
    const struct hslab_block *parent = &mesh->blocks[b];
    const size_t count = (size_t)1 << tree->dimensions;
    if (gid->per_row < count)
        return refuse_damage(tree, "lists of children", err);

    const double *children = gid->values + (b + 1) * gid->per_row - count;
    for (size_t k = 0; k < count; k++) {
        if (!hslab_is_whole_between(children[k], 1, (double)tree->count))
            return refuse_damage(tree, "lists of children", err);
        struct hslab_block *child = &mesh->blocks[(size_t)children[k] - 1];
        if (child->level != parent->level + 1)
            return refuse_damage(tree, "lists of children", err);
        for (size_t axis = 0; axis < 3; axis++) {
            const int64_t side = tree->shape[axis];
            child->box.low[axis] = 2 * parent->box.low[axis] + ((k >> axis) & 1 ? side : 0);
            child->box.high[axis] = child->box.low[axis] + side;
        }
    }
    return HSLAB_OK;
}

/* Place the blocks of one level. gid is loaded into pool when it is first needed. */
static enum hslab_status place_level(struct hslab_pool *pool, const struct tree *tree,
                                     struct hslab_numbers *gid, size_t level,
                                     struct hslab_error *err)
{
    const struct hslab_block *blocks = tree->mesh->blocks;
    if (corners_suffice(tree, level)) {
        for (size_t b = 0; b < tree->count; b++) {
            if (blocks[b].level == level && place_by_corners(tree, b, err))
                return HSLAB_FAILED;
        }
        return HSLAB_OK;
    }

    if (!gid->values && hslab_load_numbers(pool, gid, tree->file, "/gid", tree->count, err))
        return HSLAB_FAILED;
    for (size_t b = 0; b < tree->count; b++) {
        const bool is_parent = blocks[b].level == level - 1 && blocks[b].averaged;
        if (is_parent && place_children(tree, gid, b, err))
            return HSLAB_FAILED;
    }
    for (size_t b = 0; b < tree->count; b++) {
        if (blocks[b].level == level && hslab_box_volume(&blocks[b].box) == 0)
            return refuse_damage(tree, "lists of children", err);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_flash_read_tree(struct hslab_mesh *mesh, size_t *stored_count,
                                        const struct hslab_flash_run *run, struct hslab_file *file,
                                        struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct tree tree = {.mesh = mesh, .file = file, .dimensions = run->dimensions};
    if (load(&local, &tree, err) || start_mesh(&tree, run, err) || list_blocks(&tree, err))
        return HSLAB_FAILED;
    *stored_count = tree.count;

    struct hslab_numbers gid = {0};
    for (size_t level = 0; level < mesh->level_count; level++) {
        if (place_level(&local, &tree, &gid, level, err))
            return HSLAB_FAILED;
    }
    return hslab_mesh_add_parents(mesh, err);
}
