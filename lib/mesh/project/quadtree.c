#include "mesh/project/quadtree.h"

struct hslab_tile {
    double (*sums)[HSLAB_TILE][HSLAB_TILE]; /* by channel; NULL while they are all 0 */
    struct hslab_tile *children;            /* all of them, in C order, or NULL */
};

enum direction { TO_PATCH, TO_TREE };

/* How many columns of the level fine span one of the level coarse, along a side. */
static int64_t scale(const struct hslab_quadtree *tree, size_t side, size_t coarse, size_t fine)
{
    return hslab_mesh_scale_along(tree->mesh, coarse, fine, tree->across[side]);
}

static size_t roots_along(const struct hslab_quadtree *tree, size_t side)
{
    return hslab_box_extent(&tree->region, tree->across[side]) / HSLAB_TILE;
}

enum hslab_status hslab_quadtree_start(struct hslab_quadtree *tree, const struct hslab_box *box,
                                       struct hslab_error *err)
{
    for (size_t side = 0; side < 2; side++) {
        const size_t axis = tree->across[side];
        tree->region.low[axis] = box->low[axis] / HSLAB_TILE * HSLAB_TILE;
        tree->region.high[axis] = (int64_t)hslab_round_up((size_t)box->high[axis], HSLAB_TILE);
    }
    const size_t count = hslab_saturating_product(roots_along(tree, 0), roots_along(tree, 1));
    return HSLAB_NEW(tree->pool, tree->roots, count, err);
}

/* The root under a cell of a level. */
static struct hslab_tile *find_root(const struct hslab_quadtree *tree, size_t level,
                                    const int64_t *cell)
{
    size_t index[2];
    for (size_t side = 0; side < 2; side++) {
        const size_t axis = tree->across[side];
        const int64_t column = cell[axis] / scale(tree, side, 0, level);
        index[side] = (size_t)(column - tree->region.low[axis]) / HSLAB_TILE;
    }
    return &tree->roots[index[0] * roots_along(tree, 1) + index[1]];
}

/* The tile of a level that has a cell's column, which is made if need be. NULL on failure. */
static struct hslab_tile *find_tile(struct hslab_quadtree *tree, size_t level, const int64_t *cell,
                                    struct hslab_error *err)
{
    struct hslab_tile *tile = find_root(tree, level, cell);
    for (size_t child_level = 1; child_level <= level; child_level++) {
        size_t counts[2]; /* of the tile's children along each side */
        size_t index[2];  /* of the child under the cell */
        for (size_t side = 0; side < 2; side++) {
            const int64_t column = cell[tree->across[side]] / scale(tree, side, child_level, level);
            counts[side] = (size_t)scale(tree, side, child_level - 1, child_level);
            HSLAB_ASSUME(counts[side] > 0);
            index[side] = (size_t)column / HSLAB_TILE % counts[side];
        }

        if (!tile->children) {
            const size_t count = hslab_saturating_product(counts[0], counts[1]);
            if (HSLAB_NEW(tree->pool, tile->children, count, err))
                return NULL;
        }
        tile = &tile->children[index[0] * counts[1] + index[1]];
    }
    return tile;
}

/*
 * Step cell, which starts at box->low, to the box's first column in the next tile that the box
 * overlaps. Returns false if there is none.
 */
static bool next_tile(const struct hslab_quadtree *tree, const struct hslab_box *box, int64_t *cell)
{
    const size_t slow = tree->across[0];
    const size_t fast = tree->across[1];
    cell[fast] += HSLAB_TILE - cell[fast] % HSLAB_TILE;
    if (cell[fast] < box->high[fast])
        return true;
    cell[fast] = box->low[fast];
    cell[slow] += HSLAB_TILE - cell[slow] % HSLAB_TILE;
    return cell[slow] < box->high[slow];
}

enum hslab_status hslab_quadtree_refine(struct hslab_quadtree *tree, size_t level,
                                        struct hslab_box box, struct hslab_error *err)
{
    if (level == 0)
        return HSLAB_OK; /* the roots exist from the start */

    struct hslab_box region = box;
    for (size_t side = 0; side < 2; side++) {
        const size_t axis = tree->across[side];
        region.low[axis] = tree->region.low[axis] * scale(tree, side, 0, level);
        region.high[axis] = tree->region.high[axis] * scale(tree, side, 0, level);
    }
    box = hslab_box_intersect(&box, &region);
    if (hslab_box_volume(&box) == 0)
        return HSLAB_OK;

    int64_t cell[3] = {box.low[0], box.low[1], box.low[2]};
    do {
        if (!find_tile(tree, level, cell, err))
            return HSLAB_FAILED;
    } while (next_tile(tree, &box, cell));
    return HSLAB_OK;
}

/* Copy the columns that a tile and a patch have in common. cell is the first of them. */
static void copy_tile(const struct hslab_quadtree *tree, struct hslab_tile *tile,
                      const struct hslab_patch *patch, const int64_t *cell,
                      enum direction direction)
{
    size_t first[2]; /* within the tile */
    size_t counts[2];
    for (size_t side = 0; side < 2; side++) {
        const size_t axis = tree->across[side];
        const size_t left_in_patch = (size_t)(patch->box.high[axis] - cell[axis]);
        first[side] = (size_t)cell[axis] % HSLAB_TILE;
        counts[side] = hslab_min(HSLAB_TILE - first[side], left_in_patch);
    }

    char *corner = hslab_patch_at(patch, cell);
    const int64_t row_bytes = patch->stride[tree->across[0]];
    const size_t step = (size_t)patch->stride[tree->across[1]] / sizeof(double);
    for (size_t channel = 0; channel < tree->channels; channel++) {
        for (size_t i = 0; i < counts[0]; i++) {
            double *in_tree = &tile->sums[channel][first[0] + i][first[1]];
            double *in_patch = (double *)(corner + (int64_t)i * row_bytes) + channel;
            if (direction == TO_TREE) {
                for (size_t j = 0; j < counts[1]; j++)
                    in_tree[j] = in_patch[j * step];
            } else {
                for (size_t j = 0; j < counts[1]; j++)
                    in_patch[j * step] = in_tree[j];
            }
        }
    }
}

static enum hslab_status copy_patch(struct hslab_quadtree *tree, size_t level,
                                    const struct hslab_patch *patch, enum direction direction,
                                    struct hslab_error *err)
{
    int64_t cell[3] = {patch->box.low[0], patch->box.low[1], patch->box.low[2]};
    do {
        struct hslab_tile *tile = find_tile(tree, level, cell, err);
        if (!tile)
            return HSLAB_FAILED;
        if (!tile->sums && HSLAB_NEW(tree->pool, tile->sums, tree->channels, err))
            return HSLAB_FAILED;
        copy_tile(tree, tile, patch, cell, direction);
    } while (next_tile(tree, &patch->box, cell));
    return HSLAB_OK;
}

enum hslab_status hslab_quadtree_load(struct hslab_quadtree *tree, size_t level,
                                      const struct hslab_patch *patch, struct hslab_error *err)
{
    return copy_patch(tree, level, patch, TO_PATCH, err);
}

enum hslab_status hslab_quadtree_store(struct hslab_quadtree *tree, size_t level,
                                       const struct hslab_patch *patch, struct hslab_error *err)
{
    return copy_patch(tree, level, patch, TO_TREE, err);
}

/* The arguments of hslab_quadtree_visit(). */
struct walk {
    const struct hslab_quadtree *tree;
    void (*visit)(void *context, const struct hslab_leaf *leaf);
    void *context;
};

/* Start each of a child's integrals as that of the parent's column under it. */
static void inherit_integrals(const struct hslab_quadtree *tree, struct hslab_leaf *child,
                              const struct hslab_leaf *parent, const int64_t *ratios)
{
    int64_t under[2][HSLAB_TILE]; /* by side and the child's column, the parent's column */
    for (size_t side = 0; side < 2; side++)
        for (int64_t i = 0; i < HSLAB_TILE; i++)
            under[side][i] = (child->low[side] + i) / ratios[side] - parent->low[side];

    for (size_t c = 0; c < tree->channels; c++)
        for (size_t i = 0; i < HSLAB_TILE; i++)
            for (size_t j = 0; j < HSLAB_TILE; j++)
                child->integrals[c][i][j] = parent->integrals[c][under[0][i]][under[1][j]];
}

/* Add the sums of a tile, each times the length of a cell, to the integrals of its columns. */
static void add_own_level(const struct hslab_quadtree *tree, const struct hslab_tile *tile,
                          struct hslab_leaf *node)
{
    const bool even = !hslab_axis_is_uneven(&tree->mesh->axis[tree->along]);
    const double length = even ? hslab_mesh_width(tree->mesh, node->level, tree->along) : 1;
    for (size_t c = 0; c < tree->channels; c++)
        for (size_t i = 0; i < HSLAB_TILE; i++)
            for (size_t j = 0; j < HSLAB_TILE; j++)
                node->integrals[c][i][j] += tile->sums[c][i][j] * length;
}

/* Visit the leaves over a tile. node says where the tile is, and has the coarser levels' part. */
static void descend(const struct walk *walk, const struct hslab_tile *tile, struct hslab_leaf *node)
{
    const struct hslab_quadtree *tree = walk->tree;
    if (tile->sums)
        add_own_level(tree, tile, node);
    if (!tile->children) {
        walk->visit(walk->context, node);
        return;
    }

    struct hslab_leaf child;
    child.level = node->level + 1;
    const int64_t ratios[2] = {scale(tree, 0, node->level, child.level),
                               scale(tree, 1, node->level, child.level)};
    for (int64_t i = 0; i < ratios[0]; i++) {
        for (int64_t j = 0; j < ratios[1]; j++) {
            child.low[0] = node->low[0] * ratios[0] + i * HSLAB_TILE;
            child.low[1] = node->low[1] * ratios[1] + j * HSLAB_TILE;
            inherit_integrals(tree, &child, node, ratios);
            descend(walk, &tile->children[i * ratios[1] + j], &child);
        }
    }
}

void hslab_quadtree_visit(const struct hslab_quadtree *tree,
                          void (*visit)(void *context, const struct hslab_leaf *leaf),
                          void *context)
{
    const struct walk walk = {.tree = tree, .visit = visit, .context = context};
    const size_t counts[2] = {roots_along(tree, 0), roots_along(tree, 1)};
    for (size_t i = 0; i < counts[0]; i++) {
        for (size_t j = 0; j < counts[1]; j++) {
            const struct hslab_tile *root = &tree->roots[i * counts[1] + j];
            if (!root->sums && !root->children)
                continue;
            struct hslab_leaf node = {.level = 0};
            node.low[0] = tree->region.low[tree->across[0]] + (int64_t)(i * HSLAB_TILE);
            node.low[1] = tree->region.low[tree->across[1]] + (int64_t)(j * HSLAB_TILE);
            descend(&walk, root, &node);
        }
    }
}
