/*
 * A point's depth is minus its potential. A tree gives every point's depth to second order, with a
 * strict bound on the error. Points that cannot be the deepest drop out, the remaining candidates
 * are evaluated again more finely, and the last few are summed directly. So the answer is that of
 * the direct sum, at about the cost of one pass of a tree code.
 *
 * Inside the softening length the potential is nearly flat, so the tree rules out few candidates.
 * But it is smooth there too, and a Taylor series about one candidate rules out a crowd around it.
 */
#include "particle/groups/potential.h"

#include <math.h>

#include "kernel/kernel.h"
#include "par/threads.h"
#include "particle/groups/expansion.h"

#define MOST_WITHOUT_TREE 2048           /* members of a halo that is only summed directly */
#define MOST_IN_LEAF (HSLAB_TARGETS / 2) /* members of a node that is not split */

/* A node acts as one body if its radius over its distance is below the pass's opening angle. */
#define FIRST_ANGLE 0.5
#define ANGLE_RATIO 2.5 /* between one pass and the next */
#define MOST_PASSES 4
#define MOST_EXPANSIONS 16 /* after each pass */

#define ROUNDING 1e-12     /* the relative error that is allowed for in every depth */
#define NO_ID (-1)         /* of a body that is not a single member */
#define CANCELLATION 1e-14 /* the same, of a term that is added to a depth and taken away again */

/* The nodes are stored depth first, so a node's first child follows it. */
struct node {
    struct hslab_source_mass body; /* its members as one: their mass, centre and second moments */
    double radius;                 /* from that centre to the farthest member */
    double third_moment;           /* the sum of m r^3, which bounds the error of using body */
    size_t begin, end;             /* its members */
    size_t second_child;           /* or 0 for a leaf */
};

/* A member that may still be the deepest. Its true depth is within error of depth. */
struct candidate {
    size_t member;
    double depth;
    double error;
};

struct tree {
    struct hslab_pool *pool;
    const double *points, *masses;     /* as they were given */
    struct hslab_source_mass *members; /* in the tree's order; id is the index in the input */
    size_t member_count;
    struct node *nodes; /* or NULL if the halo is too small for a tree */
    size_t node_count;
    struct candidate *candidates; /* in the tree's order, so consecutive ones are close in space */
    size_t candidate_count;
    double softening; /* the square of that length */
    size_t threads;
    double angle; /* the opening angle of the current pass; 0 gives the direct sum */
};

/* As many candidates as the kernel evaluates at once. */
struct few {
    struct hslab_targets targets;
    struct candidate *candidates;
    size_t count;
    struct hslab_bounds box; /* around them */
    double depths[HSLAB_TARGETS];
};

/* Fill in a node, which is zero but for its range of members. */
static void measure_node(struct node *node, const struct hslab_source_mass *members)
{
    static const size_t moment_axes[6][2] = {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}};
    const struct hslab_source_mass *first = members + node->begin;
    const struct hslab_source_mass *end = members + node->end;
    struct hslab_source_mass *body = &node->body;
    body->id = NO_ID;

    /* Summing offsets from the first member loses fewer digits than summing positions. */
    double weighted_offset[3] = {0};
    for (const struct hslab_source_mass *member = first; member < end; member++) {
        for (size_t axis = 0; axis < 3; axis++)
            weighted_offset[axis] += member->mass * (member->x[axis] - first->x[axis]);
        body->mass += member->mass;
    }
    for (size_t axis = 0; axis < 3; axis++) {
        const double offset = body->mass > 0 ? weighted_offset[axis] / body->mass : 0;
        body->x[axis] = first->x[axis] + offset;
    }

    for (const struct hslab_source_mass *member = first; member < end; member++) {
        const double offset[3] = {member->x[0] - body->x[0], member->x[1] - body->x[1],
                                  member->x[2] - body->x[2]};
        const double r =
            sqrt(offset[0] * offset[0] + offset[1] * offset[1] + offset[2] * offset[2]);
        node->radius = r > node->radius ? r : node->radius;
        node->third_moment += member->mass * r * r * r;
        for (size_t k = 0; k < HSLAB_LENGTH(moment_axes); k++)
            body->moments[k] +=
                member->mass * offset[moment_axes[k][0]] * offset[moment_axes[k][1]];
    }
}

/*
 * Halve the box of some members across its longest side, and put those in the lower half first.
 * Returns where the upper half starts, or begin if all the members are at one place.
 */
static size_t halve_members(struct hslab_source_mass *members, size_t begin, size_t end)
{
    double longest = 0;
    double plane = 0;
    size_t split_axis = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        double low = INFINITY;
        double high = -INFINITY;
        for (size_t i = begin; i < end; i++) {
            const double x = members[i].x[axis];
            low = x < low ? x : low;
            high = x > high ? x : high;
        }
        if (high - low > longest) {
            longest = high - low;
            plane = fmax(low + longest / 2, nextafter(low, INFINITY)); /* no half is empty */
            split_axis = axis;
        }
    }
    if (longest == 0)
        return begin;

    size_t middle = begin;
    for (size_t i = begin; i < end; i++) {
        if (members[i].x[split_axis] < plane) {
            const struct hslab_source_mass displaced = members[middle];
            members[middle] = members[i];
            members[i] = displaced;
            middle++;
        }
    }
    return middle;
}

/*
 * Which of two members at one place wins. With softening they attract each other, so the lighter
 * one is deeper. Otherwise they tie, and the first wins.
 */
static bool beats(const struct hslab_source_mass *a, const struct hslab_source_mass *b,
                  bool softened)
{
    if (softened && a->mass != b->mass)
        return a->mass < b->mass;
    return a->id < b->id;
}

/*
 * Reduce a node whose members are all at one place to two: the only member that can be the deepest,
 * and one body for all the others. That keeps such a pile from taking quadratic time.
 */
static void merge_coincident(struct tree *tree, struct node *node)
{
    struct hslab_source_mass *members = tree->members + node->begin;
    struct hslab_source_mass best = members[0];
    double other_mass = 0;
    for (size_t i = 1; i < node->end - node->begin; i++) {
        if (beats(&members[i], &best, tree->softening > 0)) {
            other_mass += best.mass;
            best = members[i];
        } else {
            other_mass += members[i].mass;
        }
    }

    members[0] = best;
    members[1] = best;
    members[1].mass = other_mass;
    members[1].id = NO_ID;
    node->end = node->begin + 2;
}

static void add_candidates(struct tree *tree, size_t begin, size_t end)
{
    for (size_t i = begin; i < end; i++)
        tree->candidates[tree->candidate_count++] =
            (struct candidate){.member = i, .error = INFINITY};
}

/* Append the subtree of a range of members, and their candidates. */
static enum hslab_status build_subtree(struct tree *tree, size_t begin, size_t end,
                                       struct hslab_error *err)
{
    const size_t index = tree->node_count;
    if (HSLAB_GROW(tree->pool, tree->nodes, index, err))
        return HSLAB_FAILED;
    tree->node_count++;
    tree->nodes[index] = (struct node){.begin = begin, .end = end};
    measure_node(&tree->nodes[index], tree->members);
    if (end - begin <= MOST_IN_LEAF) {
        add_candidates(tree, begin, end);
        return HSLAB_OK;
    }

    const size_t middle = halve_members(tree->members, begin, end);
    if (middle == begin) {
        merge_coincident(tree, &tree->nodes[index]);
        add_candidates(tree, begin, begin + 1);
        return HSLAB_OK;
    }
    if (middle == end) { /* the box is so long that its middle overflows */
        add_candidates(tree, begin, end);
        return HSLAB_OK;
    }

    if (build_subtree(tree, begin, middle, err))
        return HSLAB_FAILED;
    tree->nodes[index].second_child = tree->node_count;
    return build_subtree(tree, middle, end, err);
}

static double squared_distance_to_box(const double *x, const struct hslab_bounds *box)
{
    double square = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        const double below = box->low[axis] - x[axis];
        const double above = x[axis] - box->high[axis];
        if (below > 0)
            square += below * below;
        else if (above > 0)
            square += above * above;
    }
    return square;
}

/* The depth that a member's own mass adds at its own place, if the potential is softened. */
static double own_depth(const struct tree *tree, size_t member)
{
    return tree->members[member].mass / sqrt(tree->softening);
}

/*
 * With softening, a node can act as one body on its own members. Take away what each such target
 * has added to its own depth. Returns a bound on the rounding error of that.
 */
static double remove_own_depths(const struct tree *tree, const struct node *node, struct few *few)
{
    const size_t n = few->count;
    if (few->candidates[0].member >= node->end || few->candidates[n - 1].member < node->begin)
        return 0;

    double largest = 0;
    for (size_t i = 0; i < n; i++) {
        const size_t member = few->candidates[i].member;
        if (member < node->begin || member >= node->end)
            continue;
        few->depths[i] -= own_depth(tree, member);
        largest = fmax(largest, own_depth(tree, member));
    }
    return CANCELLATION * largest;
}

/* Add what a node contributes to the depths of a few candidates. Returns an error bound. */
static double add_node(const struct tree *tree, size_t index, struct few *few)
{
    const struct node *node = &tree->nodes[index];
    if (node->body.mass == 0)
        return 0;

    const double square = squared_distance_to_box(node->body.x, &few->box) + tree->softening;
    if (node->radius * node->radius < tree->angle * tree->angle * square) {
        const double distance = sqrt(square);
        hslab_kernels->attract(few->depths, &few->targets, &node->body, 1, true);
        const double rounding = remove_own_depths(tree, node, few);
        return rounding +
               node->third_moment / (distance * distance * distance * (distance - node->radius));
    }
    if (node->second_child == 0) {
        hslab_kernels->attract(few->depths, &few->targets, tree->members + node->begin,
                               node->end - node->begin, false);
        return 0;
    }
    const double error = add_node(tree, index + 1, few);
    return error + add_node(tree, node->second_child, few);
}

static struct hslab_bounds box_around(const struct tree *tree, const struct candidate *candidates,
                                      size_t n)
{
    struct hslab_bounds box = {
        .low = {INFINITY, INFINITY, INFINITY},
        .high = {-INFINITY, -INFINITY, -INFINITY},
    };
    for (size_t i = 0; i < n; i++) {
        for (size_t axis = 0; axis < 3; axis++) {
            const double x = tree->members[candidates[i].member].x[axis];
            box.low[axis] = x < box.low[axis] ? x : box.low[axis];
            box.high[axis] = x > box.high[axis] ? x : box.high[axis];
        }
    }
    return box;
}

/* Give a candidate a depth whose error, apart from rounding, is known, if that improves on its own.
 */
static void refine(struct candidate *candidate, double depth, double error)
{
    error += ROUNDING * fabs(depth);
    if (error > candidate->error)
        return;
    candidate->depth = depth;
    candidate->error = error;
}

/* Whether no sum could tell more about some candidates. */
static bool are_exact(const struct candidate *candidates, size_t n)
{
    for (size_t i = 0; i < n; i++)
        if (candidates[i].error > (ROUNDING + 2 * CANCELLATION) * candidates[i].depth)
            return false;
    return true;
}

/* A task: evaluate a few candidates, repeating them to fill the kernel's width. */
static enum hslab_status evaluate_few(void *context, size_t item, size_t thread,
                                      struct hslab_error *err)
{
    (void)thread;
    (void)err;
    const struct tree *tree = context;
    const size_t first = item * HSLAB_TARGETS;
    struct few few = {
        .targets.softening = tree->softening,
        .candidates = tree->candidates + first,
        .count = hslab_min(tree->candidate_count - first, HSLAB_TARGETS),
    };
    if (are_exact(few.candidates, few.count))
        return HSLAB_OK;
    for (size_t i = 0; i < HSLAB_TARGETS; i++) {
        const size_t member = few.candidates[i % few.count].member;
        few.targets.self[i] = tree->members[member].id;
        for (size_t axis = 0; axis < 3; axis++)
            few.targets.x[axis][i] = tree->members[member].x[axis];
    }

    double error = 0;
    if (tree->nodes) {
        few.box = box_around(tree, few.candidates, few.count);
        error = add_node(tree, 0, &few);
    } else {
        hslab_kernels->attract(few.depths, &few.targets, tree->members, tree->member_count, false);
    }
    for (size_t i = 0; i < few.count; i++)
        refine(&few.candidates[i], few.depths[i], error);
    return HSLAB_OK;
}

/* Find every candidate's depth and error, with an opening angle. */
static enum hslab_status evaluate_candidates(struct tree *tree, double angle,
                                             struct hslab_error *err)
{
    tree->angle = angle;
    const size_t tasks = hslab_ceil_div(tree->candidate_count, HSLAB_TARGETS);
    return hslab_parallel_for(tree->threads, tasks, evaluate_few, tree, err);
}

/* Drop the candidates that are certainly less deep than some other. */
static void drop_shallow_candidates(struct tree *tree)
{
    struct candidate *candidates = tree->candidates;
    double certain_depth = 0;
    for (size_t i = 0; i < tree->candidate_count; i++)
        certain_depth = fmax(certain_depth, candidates[i].depth - candidates[i].error);

    size_t kept = 0;
    for (size_t i = 0; i < tree->candidate_count; i++) {
        if (candidates[i].depth + candidates[i].error < certain_depth)
            continue;
        candidates[kept++] = candidates[i];
    }
    tree->candidate_count = kept;
}

/* The place of the candidate whose depth, with this share of its error added, is the greatest. */
static const double *most_promising(const struct tree *tree, double optimism)
{
    const struct candidate *best = &tree->candidates[0];
    for (size_t i = 1; i < tree->candidate_count; i++) {
        const struct candidate *candidate = &tree->candidates[i];
        if (candidate->depth + optimism * candidate->error > best->depth + optimism * best->error)
            best = candidate;
    }
    return tree->members[best->member].x;
}

/*
 * Expand the softened potential in turn about the candidate that seems the deepest, and about the
 * one that could be, which may lie in another core.
 */
static void narrow_with_expansions(struct tree *tree)
{
    const double softening = sqrt(tree->softening);
    for (int turn = 0; turn < MOST_EXPANSIONS && tree->candidate_count > HSLAB_TARGETS; turn++) {
        const struct hslab_expansion expansion =
            hslab_expand_depth(tree->points, tree->masses, tree->member_count, softening,
                               most_promising(tree, turn % 2));
        for (size_t i = 0; i < tree->candidate_count; i++) {
            const size_t member = tree->candidates[i].member;
            double error;
            const double depth = hslab_expanded_depth(&expansion, tree->members[member].x, &error);
            const double own = own_depth(tree, member);
            if (isfinite(error))
                refine(&tree->candidates[i], depth - own, error + CANCELLATION * own);
        }
        drop_shallow_candidates(tree);
    }
}

/* Build the tree, and use it to leave only a few candidates. */
static enum hslab_status narrow_with_tree(struct tree *tree, struct hslab_error *err)
{
    if (build_subtree(tree, 0, tree->member_count, err))
        return HSLAB_FAILED;
    for (int pass = 0; pass < MOST_PASSES && tree->candidate_count > HSLAB_TARGETS; pass++) {
        if (evaluate_candidates(tree, FIRST_ANGLE / pow(ANGLE_RATIO, pass), err))
            return HSLAB_FAILED;
        drop_shallow_candidates(tree);
        if (tree->softening > 0)
            narrow_with_expansions(tree);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_most_bound(size_t *deepest, const double *points, const double *masses,
                                   size_t n, double softening, size_t threads,
                                   struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct tree tree = {
        .pool = &local,
        .points = points,
        .masses = masses,
        .member_count = n,
        .softening = softening * softening,
        .threads = threads,
    };
    if (HSLAB_BULK(&local, tree.members, n, err) || HSLAB_BULK(&local, tree.candidates, n, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < n; i++) {
        tree.members[i] = (struct hslab_source_mass){
            .x = {points[3 * i], points[3 * i + 1], points[3 * i + 2]},
            .mass = masses[i],
            .id = (double)i,
        };
    }

    if (n <= MOST_WITHOUT_TREE)
        add_candidates(&tree, 0, n);
    else if (narrow_with_tree(&tree, err))
        return HSLAB_FAILED;
    if (evaluate_candidates(&tree, 0, err))
        return HSLAB_FAILED;
    drop_shallow_candidates(&tree);

    /* Those that are left differ only by rounding, which is a tie. */
    *deepest = n - 1;
    for (size_t i = 0; i < tree.candidate_count; i++) {
        const size_t id = (size_t)tree.members[tree.candidates[i].member].id;
        *deepest = hslab_min(*deepest, id);
    }
    return HSLAB_OK;
}
