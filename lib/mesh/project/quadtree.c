#include "mesh/project/quadtree.h"

struct hslab_tile {
    double (*sums)[HSLAB_TILE][HSLAB_TILE]; /* NULL while they are all 0 */
    struct hslab_tile *children;            /* all of them, in C order, or NULL */
};

/* How many cells of fine span one of coarse, along one of the tree's two axes. */
static int64_t scale(const struct hslab_quadtree *tree, size_t side, size_t coarse, size_t fine)
{
    return tree->across[side] < tree->mesh->dimensions ? hslab_mesh_scale(tree->mesh, coarse, fine)
                                                       : 1;
}

static size_t root_count(const struct hslab_quadtree *tree, size_t side)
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
    return HSLAB_NEW(tree->pool, tree->roots,
                     hslab_saturating_product(root_count(tree, 0), root_count(tree, 1)), err);
}

/* The tile with a column of a level, made if need be. NULL on failure. */
static struct hslab_tile *reach(struct hslab_quadtree *tree, size_t level, const int64_t *cell,
                                struct hslab_error *err)
{
    struct hslab_tile *tile = NULL;
    for (size_t l = 0; l <= level; l++) {
        size_t place[2], count[2];
        for (size_t side = 0; side < 2; side++) {
            const size_t axis = tree->across[side];
            const int64_t at = cell[axis] / scale(tree, side, l, level);
            count[side] = l ? (size_t)scale(tree, side, l - 1, l) : root_count(tree, side);
            HSLAB_ASSUME(count[side] > 0);
            place[side] =
                (size_t)(at - (l ? 0 : tree->region.low[axis])) / HSLAB_TILE % count[side];
        }
        if (l && !tile->children &&
            HSLAB_NEW(tree->pool, tile->children, hslab_saturating_product(count[0], count[1]),
                      err))
            return NULL;
        tile = (l ? tile->children : tree->roots) + place[0] * count[1] + place[1];
    }
    return tile;
}

/* Step cell, which starts at box->low, to the box's first column in the next tile. */
static bool next_tile(const struct hslab_quadtree *tree, const struct hslab_box *box, int64_t *cell)
{
    for (size_t side = 2; side--;) {
        const size_t axis = tree->across[side];
        cell[axis] += HSLAB_TILE - cell[axis] % HSLAB_TILE;
        if (cell[axis] < box->high[axis])
            return true;
        cell[axis] = box->low[axis];
    }
    return false;
}

enum hslab_status hslab_quadtree_refine(struct hslab_quadtree *tree, size_t level,
                                        struct hslab_box box, struct hslab_error *err)
{
    struct hslab_box region = box;
    for (size_t side = 0; side < 2; side++) {
        const size_t axis = tree->across[side];
        region.low[axis] = tree->region.low[axis] * scale(tree, side, 0, level);
        region.high[axis] = tree->region.high[axis] * scale(tree, side, 0, level);
    }
    box = hslab_box_intersect(&box, &region);
    int64_t cell[3] = {box.low[0], box.low[1], box.low[2]};
    for (bool more = level && hslab_box_volume(&box); more; more = next_tile(tree, &box, cell))
        if (!reach(tree, level, cell, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

static void copy_tile(const struct hslab_quadtree *tree, struct hslab_tile *tile,
                      const struct hslab_patch *patch, const int64_t *cell, bool store)
{
    const size_t u = tree->across[0], v = tree->across[1];
    const size_t i0 = (size_t)cell[u] % HSLAB_TILE, j0 = (size_t)cell[v] % HSLAB_TILE;
    const size_t rows = hslab_min(HSLAB_TILE - i0, (size_t)(patch->box.high[u] - cell[u]));
    const size_t n = hslab_min(HSLAB_TILE - j0, (size_t)(patch->box.high[v] - cell[v]));
    const size_t step = (size_t)patch->stride[v] / sizeof(double);
    for (size_t c = 0; c < tree->channels; c++)
        for (size_t i = 0; i < rows; i++) {
            double *kept = &tile->sums[c][i0 + i][j0];
            double *dense = (double *)(hslab_patch_at(patch, cell) + (int64_t)i * patch->stride[u]);
            for (size_t j = 0; store && j < n; j++)
                kept[j] = dense[j * step + c];
            for (size_t j = 0; !store && j < n; j++)
                dense[j * step + c] = kept[j];
        }
}

enum hslab_status hslab_quadtree_copy(struct hslab_quadtree *tree, size_t level,
                                      const struct hslab_patch *patch, bool store,
                                      struct hslab_error *err)
{
    int64_t cell[3] = {patch->box.low[0], patch->box.low[1], patch->box.low[2]};
    do {
        struct hslab_tile *tile = reach(tree, level, cell, err);
        if (!tile || (!tile->sums && HSLAB_NEW(tree->pool, tile->sums, tree->channels, err)))
            return HSLAB_FAILED;
        copy_tile(tree, tile, patch, cell, store);
    } while (next_tile(tree, &patch->box, cell));
    return HSLAB_OK;
}

struct walk {
    const struct hslab_quadtree *tree;
    void (*visit)(void *context, const struct hslab_leaf *leaf);
    void *context;
};

/* Start a child's integrals as those of the columns that its own lie in. */
static void inherit(const struct hslab_quadtree *tree, struct hslab_leaf *child,
                    const struct hslab_leaf *parent, const int64_t *ratios)
{
    int64_t under[2][HSLAB_TILE];
    for (size_t side = 0; side < 2; side++)
        for (int64_t i = 0; i < HSLAB_TILE; i++)
            under[side][i] = (child->low[side] + i) / ratios[side] - parent->low[side];
    for (size_t c = 0; c < tree->channels; c++)
        for (size_t i = 0; i < HSLAB_TILE; i++)
            for (size_t j = 0; j < HSLAB_TILE; j++)
                child->integrals[c][i][j] = parent->integrals[c][under[0][i]][under[1][j]];
}

static void descend(const struct walk *walk, const struct hslab_tile *tile, struct hslab_leaf *node)
{
    const struct hslab_quadtree *tree = walk->tree;
    const double length = hslab_mesh_width(tree->mesh, node->level, tree->along);
    for (size_t c = 0; tile->sums && c < tree->channels; c++)
        for (size_t i = 0; i < HSLAB_TILE; i++)
            for (size_t j = 0; j < HSLAB_TILE; j++)
                node->integrals[c][i][j] += tile->sums[c][i][j] * length;
    if (!tile->children) {
        walk->visit(walk->context, node);
        return;
    }
    struct hslab_leaf child;
    child.level = node->level + 1;
    const int64_t ratios[] = {scale(tree, 0, node->level, child.level),
                              scale(tree, 1, node->level, child.level)};
    for (int64_t k = 0; k < ratios[0] * ratios[1]; k++) {
        child.low[0] = node->low[0] * ratios[0] + k / ratios[1] * HSLAB_TILE;
        child.low[1] = node->low[1] * ratios[1] + k % ratios[1] * HSLAB_TILE;
        inherit(tree, &child, node, ratios);
        descend(walk, &tile->children[k], &child);
    }
}

void hslab_quadtree_visit(const struct hslab_quadtree *tree,
                          void (*visit)(void *context, const struct hslab_leaf *leaf),
                          void *context)
{
    const struct walk walk = {tree, visit, context};
    const size_t width = root_count(tree, 1);
    for (size_t k = 0; width && k < root_count(tree, 0) * width; k++) {
        struct hslab_leaf root = {
            .low = {tree->region.low[tree->across[0]] + (int64_t)(k / width * HSLAB_TILE),
                    tree->region.low[tree->across[1]] + (int64_t)(k % width * HSLAB_TILE)}};
        if (tree->roots[k].sums || tree->roots[k].children)
            descend(&walk, &tree->roots[k], &root);
    }
}
