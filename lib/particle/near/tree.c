#include "particle/near/tree.h"

#include "base/random.h"
#include "par/threads.h"

#define LEAF_PARTICLES ((size_t)24) /* at most */
#define TASKS_PER_THREAD ((size_t)4)

struct node {
    struct hslab_bounds box;
    size_t least_row; /* so that a crowd at one distance need not all be looked at */
};

/* A node, and its particles. */
struct branch {
    size_t node;
    size_t level;
    struct hslab_range particles;
};

static struct branch half_of(struct branch branch, size_t side)
{
    const size_t middle = (branch.particles.begin + branch.particles.end) / 2;
    struct branch half = {2 * branch.node + side, branch.level + 1, branch.particles};
    if (side == 0)
        half.particles.end = middle;
    else
        half.particles.begin = middle;
    return half;
}

static struct branch root_of(const struct hslab_tree *tree)
{
    return (struct branch){.node = 1, .particles.end = tree->count};
}

static bool comes_before(const struct hslab_tree_particle *a, const struct hslab_tree_particle *b,
                         size_t axis)
{
    return (a->x[axis] < b->x[axis]) | ((a->x[axis] == b->x[axis]) & (a->row < b->row));
}

static void swap_particles(struct hslab_tree_particle *a, struct hslab_tree_particle *b)
{
    const struct hslab_tree_particle first = *a;
    *a = *b;
    *b = first;
}

/* Quickselect: put the particles that belong before middle, along an axis, before it. */
static void split_at(struct hslab_tree_particle *particles, struct hslab_range range, size_t middle,
                     size_t axis)
{
    while (range.end - range.begin > 1) {
        const size_t last = range.end - 1;
        const size_t chosen =
            range.begin + hslab_random(range.begin, last) % (range.end - range.begin);
        swap_particles(&particles[chosen], &particles[last]);
        const struct hslab_tree_particle pivot = particles[last];

        /* Swapping every particle is quicker than a branch that cannot be predicted. */
        size_t below = range.begin;
        for (size_t i = range.begin; i < last; i++) {
            const bool is_below = comes_before(&particles[i], &pivot, axis);
            swap_particles(&particles[i], &particles[below]);
            below += is_below ? 1 : 0;
        }
        swap_particles(&particles[below], &particles[last]);

        if (below == middle)
            return;
        if (below < middle)
            range.begin = below + 1;
        else
            range.end = below;
    }
}

static struct node enclose(const struct hslab_tree_particle *particles, struct hslab_range range)
{
    struct node node = {
        .box = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}},
        .least_row = HSLAB_NO_PARTICLE,
    };
    for (size_t i = range.begin; i < range.end; i++) {
        for (size_t axis = 0; axis < 3; axis++) {
            const double x = particles[i].x[axis];
            node.box.low[axis] = x < node.box.low[axis] ? x : node.box.low[axis];
            node.box.high[axis] = x > node.box.high[axis] ? x : node.box.high[axis];
        }
        node.least_row = hslab_min(node.least_row, particles[i].row);
    }
    return node;
}

/* Make the nodes of a branch, down to a level. */
static void build_branch(const struct hslab_tree *tree, struct branch branch, size_t last_level)
{
    struct node *node = (struct node *)tree->nodes.data + branch.node;
    *node = enclose(tree->particles.data, branch.particles);
    if (branch.level == tree->depth)
        return;

    const struct hslab_bounds *box = &node->box;
    size_t widest = 0;
    for (size_t axis = 1; axis < 3; axis++) {
        if (box->high[axis] - box->low[axis] > box->high[widest] - box->low[widest])
            widest = axis;
    }
    split_at(tree->particles.data, branch.particles, half_of(branch, 0).particles.end, widest);
    if (branch.level == last_level)
        return;
    build_branch(tree, half_of(branch, 0), last_level);
    build_branch(tree, half_of(branch, 1), last_level);
}

/* Some levels of a tree, whose branches are built at once. */
struct levels {
    const struct hslab_tree *tree;
    size_t first, last;
};

/* A task. */
static enum hslab_status build_one(void *context, size_t item, size_t thread,
                                   struct hslab_error *err)
{
    (void)thread;
    (void)err;
    const struct levels *levels = context;
    struct branch branch = root_of(levels->tree);
    for (size_t bit = levels->first; bit-- > 0;)
        branch = half_of(branch, (item >> bit) & 1);
    build_branch(levels->tree, branch, levels->last);
    return HSLAB_OK;
}

enum hslab_status hslab_tree_build(struct hslab_pool *pool, struct hslab_tree *tree, size_t threads,
                                   size_t memory, struct hslab_error *err)
{
    tree->depth = 0;
    while (tree->count > LEAF_PARTICLES << tree->depth)
        tree->depth++;
    if (hslab_paged_create(pool, &tree->nodes, (2 * sizeof(struct node)) << tree->depth, memory,
                           err))
        return HSLAB_FAILED;

    /* Go one level at a time until there are enough branches for all the threads. */
    struct levels levels = {.tree = tree};
    while (levels.first <= tree->depth) {
        const size_t branches = (size_t)1 << levels.first;
        levels.last = branches < TASKS_PER_THREAD * threads ? levels.first : tree->depth;
        if (hslab_parallel_for(threads, branches, build_one, &levels, err))
            return HSLAB_FAILED;
        levels.first = levels.last + 1;
    }
    return HSLAB_OK;
}

struct hslab_bounds hslab_tree_bounds(const struct hslab_tree *tree)
{
    const struct node *nodes = tree->nodes.data;
    return nodes[1].box;
}

static inline bool is_nearer(struct hslab_candidate a, struct hslab_candidate b)
{
    return a.square < b.square || (a.square == b.square && a.row < b.row);
}

void hslab_offer_candidate(struct hslab_candidate *heap, size_t k, struct hslab_candidate candidate)
{
    if (!is_nearer(candidate, heap[0]))
        return;
    size_t place = 0;
    for (size_t child = 1; child < k; child = 2 * place + 1) {
        if (child + 1 < k && is_nearer(heap[child], heap[child + 1]))
            child++;
        if (!is_nearer(candidate, heap[child]))
            break;
        heap[place] = heap[child];
        place = child;
    }
    heap[place] = candidate;
}

struct query {
    const struct hslab_tree *tree;
    const double *centre;
    struct hslab_candidate *heap;
    size_t k;
};

/* None of the particles of a branch is nearer than this. */
static struct hslab_candidate best_case(const struct query *query, struct branch branch)
{
    const struct node *node = (const struct node *)query->tree->nodes.data + branch.node;
    const double square = hslab_squared_gap(&query->tree->space, &node->box, query->centre);
    return (struct hslab_candidate){.square = square, .row = node->least_row};
}

static void search_leaf(const struct query *query, struct hslab_range range)
{
    const struct hslab_tree_particle *particles = query->tree->particles.data;
    for (size_t i = range.begin; i < range.end; i++) {
        const double square =
            hslab_squared_distance(&query->tree->space, particles[i].x, query->centre);
        if (square <= query->heap[0].square)
            hslab_offer_candidate(query->heap, query->k,
                                  (struct hslab_candidate){square, particles[i].row});
    }
}

static void search_branch(const struct query *query, struct branch branch)
{
    if (branch.level == query->tree->depth) {
        search_leaf(query, branch.particles);
        return;
    }

    const struct branch halves[] = {half_of(branch, 0), half_of(branch, 1)};
    const struct hslab_candidate bests[] = {best_case(query, halves[0]),
                                            best_case(query, halves[1])};
    const size_t nearer = is_nearer(bests[1], bests[0]) ? 1 : 0;
    if (is_nearer(bests[nearer], query->heap[0]))
        search_branch(query, halves[nearer]);
    if (is_nearer(bests[1 - nearer], query->heap[0]))
        search_branch(query, halves[1 - nearer]);
}

void hslab_tree_search(const struct hslab_tree *tree, const double *centre,
                       struct hslab_candidate *heap, size_t k)
{
    const struct query query = {.tree = tree, .centre = centre, .heap = heap, .k = k};
    search_branch(&query, root_of(tree));
}
