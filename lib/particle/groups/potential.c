/*
 * A tree gives every point's depth to second order, with a strict bound on the error. Points that
 * cannot be the deepest drop out, the rest are done again more finely, and the last are summed
 * directly. So the answer is that of the direct sum, at about the cost of one pass of a tree code.
 */
#include "particle/groups/potential.h"

#include <math.h>

#include "kernel/kernel.h"

#define WIDEST_ANGLE 0.5 /* a clump's radius over its distance, in the first pass */
#define DIRECT 2048      /* points that are summed directly at once */
#define ROUNDING 1e-12

struct node {
    struct hslab_source_mass clump;
    double radius, third;      /* its farthest member, and the sum of |m| r^3 */
    size_t begin, end, second; /* its members, and its second child or 0; the first follows it */
};

struct candidate {
    size_t member;
    double depth, error;
};

struct tree {
    struct hslab_pool *pool;
    struct hslab_source_mass *members;
    struct node *nodes;
    size_t node_count;
    struct hslab_targets targets;
    struct candidate *candidates; /* in the order of the tree */
    size_t count;
};

static void describe(struct node *node, const struct hslab_source_mass *members)
{
    static const size_t pairs[6][2] = {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}};
    const struct hslab_source_mass *first = members + node->begin, *end = members + node->end;
    struct hslab_source_mass *c = &node->clump;
    double offset[3] = {0};
    c->id = -1;
    for (const struct hslab_source_mass *m = first; m < end; c->mass += m++->mass)
        for (size_t a = 0; a < 3; a++)
            offset[a] += m->mass * (m->x[a] - first->x[a]);
    for (size_t a = 0; a < 3; a++)
        c->x[a] = first->x[a] + (c->mass > 0 ? offset[a] / c->mass : 0);
    for (const struct hslab_source_mass *m = first; m < end; m++) {
        const double s[] = {m->x[0] - c->x[0], m->x[1] - c->x[1], m->x[2] - c->x[2]};
        const double r = sqrt(s[0] * s[0] + s[1] * s[1] + s[2] * s[2]);
        node->radius = r > node->radius ? r : node->radius;
        node->third += m->mass * r * r * r;
        for (size_t k = 0; k < 6; k++)
            c->moments[k] += m->mass * s[pairs[k][0]] * s[pairs[k][1]];
    }
}

/* Halve the members' box across its longest side. Returns where the upper half starts, or begin. */
static size_t halve(struct hslab_source_mass *members, size_t begin, size_t end)
{
    double widest = 0, plane = 0;
    size_t axis = 0, middle = begin;
    for (size_t a = 0; a < 3; a++) {
        double low = INFINITY, high = -INFINITY;
        for (size_t i = begin; i < end; i++) {
            low = members[i].x[a] < low ? members[i].x[a] : low;
            high = members[i].x[a] > high ? members[i].x[a] : high;
        }
        if (high - low > widest) {
            widest = high - low;
            plane = fmax(low + widest / 2, nextafter(low, INFINITY));
            axis = a;
        }
    }
    for (size_t i = begin; widest > 0 && i < end; i++)
        if (members[i].x[axis] < plane) {
            const struct hslab_source_mass kept = members[middle];
            members[middle++] = members[i];
            members[i] = kept;
        }
    return middle;
}

/* Of members at one place, only the lightest can be the deepest, and the rest act as one. */
static void merge_pile(struct tree *t, struct node *node)
{
    struct hslab_source_mass *members = t->members + node->begin, best = *members;
    double others = 0;
    for (size_t i = 1; i < node->end - node->begin; i++) {
        const struct hslab_source_mass m = members[i];
        const bool lighter = m.mass < best.mass && t->targets.softening > 0;
        const bool better =
            lighter || (m.id < best.id && (m.mass == best.mass || t->targets.softening == 0));
        others += better ? best.mass : m.mass;
        best = better ? m : best;
    }
    members[0] = members[1] = best;
    members[1].mass = others;
    members[1].id = -1;
    node->end = node->begin + 2;
}

static enum hslab_status build(struct tree *t, size_t begin, size_t end, struct hslab_error *err)
{
    const size_t index = t->node_count;
    if (HSLAB_GROW(t->pool, t->nodes, index, err))
        return HSLAB_FAILED;
    t->nodes[t->node_count++] = (struct node){.begin = begin, .end = end};
    describe(&t->nodes[index], t->members);
    const size_t middle = end - begin > HSLAB_TARGETS / 2 ? halve(t->members, begin, end) : end;
    if (middle == begin)
        merge_pile(t, &t->nodes[index]);
    for (size_t i = begin;
         (middle == begin || middle == end) && i < (middle == end ? end : begin + 1); i++)
        t->candidates[t->count++].member = i;
    if (middle == begin || middle == end)
        return HSLAB_OK;
    if (build(t, begin, middle, err))
        return HSLAB_FAILED;
    t->nodes[index].second = t->node_count;
    return build(t, middle, end, err);
}

/* Add a node's depth at the targets, which lie in a box. Returns a bound on the error. */
static double add_node(const struct tree *t, size_t index, const struct hslab_bounds *box,
                       double angle, double *depths)
{
    const struct node *node = &t->nodes[index];
    double square = 0;
    for (size_t a = 0; a < 3; a++) {
        const double below = box->low[a] - node->clump.x[a],
                     above = node->clump.x[a] - box->high[a];
        square += below > 0 ? below * below : above > 0 ? above * above : 0;
    }
    if (node->radius * node->radius < angle * angle * square) {
        const double distance = sqrt(square + t->targets.softening);
        hslab_kernels->attract(depths, &t->targets, &node->clump, 1, true);
        return node->third / (distance * distance * distance * (distance - node->radius));
    }
    if (!node->second) {
        hslab_kernels->attract(depths, &t->targets, t->members + node->begin,
                               node->end - node->begin, false);
        return 0;
    }
    const double error = add_node(t, index + 1, box, angle, depths);
    return error + add_node(t, node->second, box, angle, depths);
}

static void evaluate(struct tree *t, double angle, size_t members)
{
    for (size_t first = 0; first < t->count; first += HSLAB_TARGETS) {
        const size_t n = hslab_min(t->count - first, HSLAB_TARGETS);
        struct hslab_bounds box = {{INFINITY, INFINITY, INFINITY},
                                   {-INFINITY, -INFINITY, -INFINITY}};
        double depths[HSLAB_TARGETS] = {0}, error = 0;
        for (size_t i = 0; i < HSLAB_TARGETS; i++) {
            const struct hslab_source_mass *m = &t->members[t->candidates[first + i % n].member];
            t->targets.self[i] = m->id;
            for (size_t a = 0; a < 3; a++) {
                t->targets.x[a][i] = m->x[a];
                box.low[a] = m->x[a] < box.low[a] ? m->x[a] : box.low[a];
                box.high[a] = m->x[a] > box.high[a] ? m->x[a] : box.high[a];
            }
        }
        if (t->nodes)
            error = add_node(t, 0, &box, angle, depths);
        else
            hslab_kernels->attract(depths, &t->targets, t->members, members, false);
        for (size_t i = 0; i < n; i++)
            t->candidates[first + i] = (struct candidate){t->candidates[first + i].member,
                                                          depths[i], error + ROUNDING * depths[i]};
    }
}

static void drop_the_shallow(struct tree *t)
{
    double sure = 0;
    size_t kept = 0;
    for (size_t i = 0; i < t->count; i++)
        sure = fmax(sure, t->candidates[i].depth - t->candidates[i].error);
    for (size_t i = 0; i < t->count; i++)
        if (!(t->candidates[i].depth + t->candidates[i].error < sure))
            t->candidates[kept++] = t->candidates[i];
    t->count = kept;
}

enum hslab_status hslab_most_bound(size_t *deepest, const double *points, const double *masses,
                                   size_t n, double softening, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct tree t = {&local, .targets.softening = softening * softening};
    if (HSLAB_BULK(&local, t.members, n, err) || HSLAB_BULK(&local, t.candidates, n, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < n; i++) {
        t.members[i] = (struct hslab_source_mass){
            {points[3 * i], points[3 * i + 1], points[3 * i + 2]}, masses[i], (double)i};
        t.candidates[i].member = i;
    }
    t.count = n > DIRECT ? 0 : n;
    if (n > DIRECT && build(&t, 0, n, err))
        return HSLAB_FAILED;
    for (int pass = 0; t.nodes && pass < 4 && t.count > HSLAB_TARGETS; pass++) {
        evaluate(&t, WIDEST_ANGLE / pow(2.5, pass), n);
        drop_the_shallow(&t);
    }
    evaluate(&t, 0, n);
    /* Depths that differ only by rounding are a tie. */
    drop_the_shallow(&t);
    *deepest = n - 1;
    for (size_t i = 0; i < t.count; i++)
        *deepest = hslab_min(*deepest, (size_t)t.members[t.candidates[i].member].id);
    return HSLAB_OK;
}
