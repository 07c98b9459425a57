#include "io/stored/pieces.h"

/* The arguments of hslab_visit_pieces(), and the piece that is being put together. */
struct walk {
    const struct hslab_hyperslab *slab;
    const struct hslab_stored_selection *target, *source;
    struct hslab_piece_visitor visitor;
    size_t source_axis[HSLAB_MAX_RANK]; /* that is paired with each of the target's, if any */
    struct hslab_piece piece;
};

/* Which of a slab's steps along an axis are within the bounds of a comb. */
static struct hslab_range steps_within(const struct hslab_hyperslab *slab, size_t axis,
                                       const struct hslab_comb *comb)
{
    const struct hslab_comb steps = {.start = slab->start[axis],
                                     .stride = slab->step[axis],
                                     .block = 1,
                                     .length = slab->count[axis]};
    return (struct hslab_range){.begin = hslab_comb_count_below(&steps, comb->start),
                                .end = hslab_comb_count_below(&steps, hslab_comb_end(comb))};
}

bool hslab_slab_meets(const struct hslab_hyperslab *slab,
                      const struct hslab_stored_selection *selection)
{
    for (size_t axis = 0; axis < selection->rank; axis++) {
        const struct hslab_range steps = steps_within(slab, axis, &selection->axes[axis]);
        if (steps.begin >= steps.end)
            return false;
    }
    return true;
}

/*
 * Usually the two selections have the same shape, but for axes of length 1, and each axis can be
 * taken on its own. Returns false if they do not.
 */
static bool pair_axes(struct walk *walk)
{
    const struct hslab_stored_selection *source = walk->source;
    if (walk->target->runs || source->runs)
        return false;
    size_t next = 0;
    for (size_t axis = 0; axis < walk->target->rank; axis++) {
        const size_t length = walk->target->axes[axis].length;
        walk->source_axis[axis] = HSLAB_NO_AXIS;
        if (length == 1)
            continue;
        while (next < source->rank && source->axes[next].length == 1)
            next++;
        if (next == source->rank || source->axes[next].length != length)
            return false;
        walk->source_axis[axis] = next++;
    }
    return true;
}

/* Steps of the slab along one axis, and the source's indices for them. Both are evenly spaced. */
struct segment {
    size_t count;
    size_t first, step;
    size_t source_first, source_step;
};

/* Add a step and its index to a segment. Returns false if they do not continue it. */
static bool extend(struct segment *segment, size_t step, size_t index)
{
    if (segment->count == 0) {
        *segment =
            (struct segment){.first = step, .step = 1, .source_first = index, .source_step = 1};
    } else if (segment->count == 1) {
        segment->step = step - segment->first;
        segment->source_step = index - segment->source_first;
    }
    if (step != segment->first + segment->count * segment->step)
        return false;
    if (index != segment->source_first + segment->count * segment->source_step)
        return false;
    segment->count++;
    return true;
}

/* Take the longest segment from the start of a range of steps. Its count is 0 if there is none. */
static struct segment take_segment(const struct walk *walk, size_t axis, struct hslab_range *steps)
{
    static const struct hslab_comb unpaired = {.stride = 1, .block = 1, .length = 1};
    const size_t source_axis = walk->source_axis[axis];
    const struct hslab_comb *target = &walk->target->axes[axis];
    const struct hslab_comb *source =
        source_axis == HSLAB_NO_AXIS ? &unpaired : &walk->source->axes[source_axis];
    const bool all_even =
        hslab_comb_is_solid(target) && (hslab_comb_is_solid(source) || source->block == 1);

    struct segment segment = {0};
    for (; steps->begin < steps->end; steps->begin++) {
        if (all_even && segment.count == 2) {
            segment.count += steps->end - steps->begin;
            steps->begin = steps->end;
            break;
        }
        const size_t index = walk->slab->start[axis] + steps->begin * walk->slab->step[axis];
        const size_t k = hslab_comb_find(target, index);
        if (k == HSLAB_NOT_SELECTED)
            continue;
        if (!extend(&segment, steps->begin, hslab_comb_index(source, k)))
            break;
    }
    return segment;
}

/* Visit a piece for each combination of segments of this axis and the later ones. */
static enum hslab_status visit_segments(struct walk *walk, size_t axis, struct hslab_error *err)
{
    struct hslab_piece *piece = &walk->piece;
    if (axis == walk->target->rank)
        return walk->visitor.visit(walk->visitor.context, piece, err);

    struct hslab_range steps = steps_within(walk->slab, axis, &walk->target->axes[axis]);
    for (;;) {
        const struct segment segment = take_segment(walk, axis, &steps);
        if (segment.count == 0)
            return HSLAB_OK;
        piece->results.start[axis] = segment.first;
        piece->results.step[axis] = segment.step;
        piece->results.count[axis] = segment.count;
        const size_t source_axis = walk->source_axis[axis];
        if (source_axis != HSLAB_NO_AXIS) {
            piece->source.start[source_axis] = segment.source_first;
            piece->source.step[source_axis] = segment.source_step;
            piece->source.count[source_axis] = segment.count;
        }
        if (visit_segments(walk, axis + 1, err))
            return HSLAB_FAILED;
    }
}

/* Find the source's element for a step along the last axis. Returns false if it has none. */
static bool find_element(const struct walk *walk, size_t step, size_t *source_indices)
{
    const size_t last = walk->target->rank - 1;
    size_t indices[HSLAB_MAX_RANK];
    for (size_t axis = 0; axis <= last; axis++) {
        const size_t steps = axis == last ? step : walk->piece.results.start[axis];
        indices[axis] = walk->slab->start[axis] + steps * walk->slab->step[axis];
    }
    const size_t ordinal = hslab_selection_ordinal(walk->target, indices);
    if (ordinal == HSLAB_NOT_SELECTED)
        return false;
    hslab_selection_indices(walk->source, ordinal, source_indices);
    return true;
}

/* Whether the element for a step comes right after the first n of the piece, in the source. */
static bool continues_run(const struct walk *walk, size_t step, size_t n)
{
    const size_t rank = walk->source->rank;
    size_t indices[HSLAB_MAX_RANK];
    if (!find_element(walk, step, indices))
        return false;
    indices[rank - 1] -= n;
    return memcmp(indices, walk->piece.source.start, rank * sizeof *indices) == 0;
}

/* For selections of different shapes: visit each run of elements that are neighbours in both. */
static enum hslab_status visit_runs(struct walk *walk, size_t axis, struct hslab_error *err)
{
    struct hslab_piece *piece = &walk->piece;
    const struct hslab_range steps = steps_within(walk->slab, axis, &walk->target->axes[axis]);
    size_t n;
    for (size_t step = steps.begin; step < steps.end; step += n) {
        n = 1;
        piece->results.start[axis] = step;
        if (axis + 1 < walk->target->rank) {
            if (visit_runs(walk, axis + 1, err))
                return HSLAB_FAILED;
            continue;
        }

        if (!find_element(walk, step, piece->source.start))
            continue;
        while (step + n < steps.end && continues_run(walk, step + n, n))
            n++;
        piece->results.count[axis] = n;
        piece->source.count[walk->source->rank - 1] = n;
        if (walk->visitor.visit(walk->visitor.context, piece, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_visit_pieces(const struct hslab_hyperslab *slab,
                                     const struct hslab_stored_selection *target,
                                     const struct hslab_stored_selection *source,
                                     struct hslab_piece_visitor visitor, struct hslab_error *err)
{
    struct walk walk = {.slab = slab, .target = target, .source = source, .visitor = visitor};
    for (size_t axis = 0; axis < HSLAB_MAX_RANK; axis++) {
        walk.piece.source.step[axis] = 1;
        walk.piece.source.count[axis] = 1;
    }
    walk.piece.results = walk.piece.source;
    for (size_t axis = 0; axis < source->rank; axis++)
        walk.piece.source.start[axis] = source->axes[axis].start;

    return pair_axes(&walk) ? visit_segments(&walk, 0, err) : visit_runs(&walk, 0, err);
}
