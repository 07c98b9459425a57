#include "events/index/evidence.h"

#include "events/index/moves.h"
#include "events/index/repeats.h"
#include "events/naming.h"
#include "par/collective.h"

/* Whether ranges, of which the first is that of a row of the holder, leave no rows between them. */
static bool leave_no_gaps(const struct hslab_pointed_rows *moved, size_t n, size_t first_row)
{
    for (size_t i = 1; i < n; i++)
        if (moved[i].begin != moved[i - 1].end)
            return false;
    return first_row > 0 || moved[0].begin == 0;
}

/* Go through this rank's share of a pointer's rows, until they show that it is none. */
static enum hslab_status examine_my_rows(const struct hslab_pointer *pointer,
                                         struct hslab_indexed_product *holder,
                                         struct hslab_indexed_product *target, unsigned *signs,
                                         struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_range mine = hslab_my_share(holder->index->events->world, holder->rows.rows);
    struct hslab_pointed_rows *moved;
    if (HSLAB_BULK(&local, moved, HSLAB_BATCH + 1, err))
        return HSLAB_FAILED;

    for (size_t row = mine.begin; row < mine.end; row += HSLAB_BATCH) {
        const size_t first = row > 0 ? row - 1 : 0; /* the batches overlap */
        const size_t n = hslab_min(row + HSLAB_BATCH, mine.end) - first;
        if (hslab_move_pointer(pointer, holder, target, first, n, moved, signs, err))
            return HSLAB_FAILED;
        if (*signs & HSLAB_POINTS_ASTRAY)
            return HSLAB_OK;
        if (!hslab_ranges_follow_on(pointer))
            continue;
        const bool is_last = first + n == holder->rows.rows;
        const bool ends_early = is_last && (size_t)moved[n - 1].end != target->rows.rows;
        if (!leave_no_gaps(moved, n, first) || (ends_early && pointer->kind == HSLAB_STARTS))
            *signs |= HSLAB_POINTS_TO_LOST;
    }
    return HSLAB_OK;
}

/* Give every rank the signs that any has found. Collective. */
static unsigned unite_signs(const struct hslab_world *world, unsigned signs)
{
    size_t found[HSLAB_SIGNS];
    for (size_t bit = 0; bit < HSLAB_LENGTH(found); bit++)
        found[bit] = signs >> bit & 1;
    hslab_all_reduce(world, found, HSLAB_LENGTH(found), HSLAB_MAX);
    for (size_t bit = 0; bit < HSLAB_LENGTH(found); bit++)
        signs |= (unsigned)found[bit] << bit;
    return signs;
}

/* Collective. */
static enum hslab_status find_signs(const struct hslab_pointer *pointer,
                                    struct hslab_indexed_product *holder,
                                    struct hslab_indexed_product *target, unsigned *signs,
                                    struct hslab_error *err)
{
    const struct hslab_world *world = holder->index->events->world;
    enum hslab_status status = HSLAB_OK;
    *signs = 0;
    for (size_t k = 0; k < pointer->columns[0].components && status == HSLAB_OK; k++) {
        const struct hslab_pointer component = hslab_pointer_component(pointer, k);
        status = examine_my_rows(&component, holder, target, signs, err);
    }
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    *signs = unite_signs(world, *signs);
    return HSLAB_OK;
}

/* Fail if a pointer is true, and points to rows that the result lacks. */
static enum hslab_status refuse_losses(const struct hslab_pointer *pointer,
                                       const struct hslab_indexed_product *target, unsigned signs,
                                       struct hslab_error *err)
{
    const char *name = pointer->holder->name;
    const char *column = pointer->columns[0].name;
    const char *target_name = pointer->target->name;
    if (pointer->certain && (signs & HSLAB_POINTS_ASTRAY))
        return hslab_fail(err, "%s: '%s' points to rows that %s lacks, or has for another event",
                          name, column, target_name);
    if (!(signs & HSLAB_POINTS_TO_LOST))
        return HSLAB_OK;
    if (signs & (HSLAB_POINTS_ASTRAY | HSLAB_ASTRAY_IN_A_SET | HSLAB_POINTS_TO_OTHER_EVENT))
        return HSLAB_OK;

    const bool is_skim = hslab_events_are_cut(target->index->events);
    if (is_skim && (pointer->holder->whole != pointer->target->whole || pointer->declared))
        return hslab_fail(err, "%s: '%s' points into %s; name both%s with --whole", name, column,
                          target_name, pointer->declared ? "" : " or neither");

    /* Row numbers that count within each event also seem to point to rows that are lost. */
    if (pointer->certain || (target->has_repeats && (signs & HSLAB_EXCEEDS_ITS_EVENT)))
        return hslab_fail(err,
                          "%s: '%s' points into %s, whose rows it could not follow; leave one of "
                          "them out with --products",
                          name, column, target_name);
    return HSLAB_OK;
}

/* Judge a pointer of which some rows point to rows of other events, or to rows that are lost. */
static enum hslab_verdict judge_strays(const struct hslab_pointer *pointer, unsigned signs)
{
    if (pointer->kind != HSLAB_SINGLE_ROWS || !pointer->names_target || pointer->base != 0)
        return HSLAB_NO_POINTER;
    if (!(signs & HSLAB_EXCEEDS_ITS_EVENT))
        return HSLAB_COUNTS_WITHIN_EVENTS;
    return signs & HSLAB_NUMBER_CHANGES ? HSLAB_DOUBTFUL_POINTER : HSLAB_NO_POINTER;
}

static enum hslab_verdict judge_signs(const struct hslab_pointer *pointer, unsigned signs)
{
    if (signs & (HSLAB_POINTS_ASTRAY | HSLAB_ASTRAY_IN_A_SET))
        return HSLAB_NO_POINTER;
    if (signs & (HSLAB_POINTS_TO_OTHER_EVENT | HSLAB_POINTS_TO_LOST))
        return judge_strays(pointer, signs);
    if (pointer->certain || (signs & HSLAB_EXCEEDS_ITS_EVENT))
        return HSLAB_TRUE_POINTER;
    if (!(signs & HSLAB_POINTS_TO_ROWS))
        return HSLAB_NO_POINTER;

    /* The numbers would also do within each event, as they would if each file had one event. */
    if (pointer->kind == HSLAB_SINGLE_ROWS && pointer->base != 0)
        return HSLAB_NO_POINTER;
    const struct hslab_product *target = pointer->target;
    const bool may_count_within_events = hslab_has_event_column(&pointer->holder->keys) &&
                                         hslab_has_event_column(&target->keys) &&
                                         !hslab_names_an_event_list(target->name);
    if (may_count_within_events && (signs & HSLAB_NUMBER_CHANGES) && !pointer->confirmed)
        return HSLAB_DOUBTFUL_POINTER;
    return HSLAB_TRUE_POINTER;
}

/* Whether every file has the same rows, as of a geometry, so that numbers fit the first copy. */
static bool has_only_copies(const struct hslab_indexed_product *target)
{
    const struct hslab_product *product = target->product;
    const size_t first = (size_t)(hslab_part_of_row(product, 0) - product->parts);
    for (size_t i = 0; i < product->part_count; i++)
        if (product->parts[i].table->rows > 0 && target->originals[i] != first)
            return false;
    return true;
}

enum hslab_status hslab_judge_pointer(const struct hslab_pointer *pointer,
                                      struct hslab_indexed_product *holder,
                                      struct hslab_indexed_product *target,
                                      enum hslab_verdict *verdict, struct hslab_error *err)
{
    *verdict = HSLAB_NO_POINTER;
    const bool has_cut_all = target->rows.rows == 0 && target->product->table.rows > 0;
    const bool to_file_rows = hslab_points_into_file_rows(pointer, target);
    if (!target->has_event_rows && !has_cut_all && !to_file_rows && !pointer->certain)
        return HSLAB_OK;
    if (to_file_rows || target->has_repeats) {
        if (hslab_find_original_parts(target, err))
            return HSLAB_FAILED;
    }
    if (to_file_rows && has_only_copies(target))
        return HSLAB_OK;

    unsigned signs;
    if (find_signs(pointer, holder, target, &signs, err))
        return HSLAB_FAILED;
    if (has_cut_all && signs == 0)
        signs = HSLAB_POINTS_TO_ROWS; /* its empty ranges now have to be at row 0 */
    *verdict = judge_signs(pointer, signs);

    /* A bare start and stop may fit a table of the file by chance. */
    const bool is_bare = to_file_rows && !pointer->names_target && !pointer->confirmed;
    if (is_bare && *verdict == HSLAB_TRUE_POINTER)
        *verdict = signs & HSLAB_NUMBER_CHANGES ? HSLAB_DOUBTFUL_POINTER : HSLAB_NO_POINTER;
    return hslab_agree(holder->index->events->world, refuse_losses(pointer, target, signs, err),
                       err);
}
