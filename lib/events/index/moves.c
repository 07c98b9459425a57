#include "events/index/moves.h"

#include <stdio.h>
#include <stdlib.h>

#include "io/hdf5/reference.h"

/* Consecutive source rows, and the sorted row of the first. */
struct hslab_move {
    size_t source_row;
    size_t row;
    size_t count;
};

static enum hslab_status add_move(void *context, struct hslab_stretch stretch, size_t n,
                                  struct hslab_error *err)
{
    struct hslab_indexed_product *indexed = context;
    if (HSLAB_GROW(indexed->index->pool, indexed->moves, indexed->move_count, err))
        return HSLAB_FAILED;
    indexed->moves[indexed->move_count++] = (struct hslab_move){stretch.source_row, stretch.row, n};
    return HSLAB_OK;
}

static int compare_source_rows(const void *a, const void *b)
{
    const size_t row_a = ((const struct hslab_move *)a)->source_row;
    const size_t row_b = ((const struct hslab_move *)b)->source_row;
    if (row_a == row_b)
        return 0;
    return row_a < row_b ? -1 : 1;
}

static enum hslab_status load_moves(struct hslab_indexed_product *indexed, struct hslab_error *err)
{
    if (indexed->moves || indexed->rows.rows == 0)
        return HSLAB_OK;
    if (hslab_visit_stretches(indexed, 0, indexed->rows.rows, add_move, indexed, err))
        return HSLAB_FAILED;
    qsort(indexed->moves, indexed->move_count, sizeof *indexed->moves, compare_source_rows);
    return HSLAB_OK;
}

/* The sorted rows of a source row and of those that still follow it; none if it is left out. */
static struct hslab_range find_row(const struct hslab_indexed_product *indexed, size_t source_row)
{
    const struct hslab_move *low = indexed->moves;
    for (size_t count = indexed->move_count; count > 1; count -= count / 2)
        if (low[count / 2].source_row <= source_row)
            low += count / 2;
    if (!low || source_row < low->source_row || source_row - low->source_row >= low->count)
        return (struct hslab_range){0};
    return (struct hslab_range){low->row + (source_row - low->source_row), low->row + low->count};
}

/* Goes through a product's extents by key. To start, set cursor.indexed and zero the rest. */
struct key_cursor {
    struct hslab_extent_cursor cursor;
    bool has_started;
    struct hslab_extent current; /* the first that is not below the last key; or an end mark */
};

static enum hslab_status step(struct key_cursor *keys, struct hslab_error *err)
{
    const struct hslab_indexed_product *indexed = keys->cursor.indexed;
    if (keys->cursor.next < indexed->extents.rows)
        return hslab_extent_next(&keys->cursor, &keys->current, err);
    const size_t end = indexed->rows.rows;
    keys->current = (struct hslab_extent){.key = HSLAB_HIGHEST_KEY, .rows = {end, end}};
    return HSLAB_OK;
}

static enum hslab_status start_at_key(struct key_cursor *keys, const struct hslab_event_key *key,
                                      struct hslab_error *err)
{
    size_t low = 0;
    size_t high = keys->cursor.indexed->extents.rows;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        struct hslab_extent extent;
        if (hslab_index_read_extents(keys->cursor.indexed, middle, 1, &extent, err))
            return HSLAB_FAILED;
        if (hslab_event_key_compare(&extent.key, key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    keys->cursor.next = low;
    keys->has_started = true;
    return step(keys, err);
}

/* Give the rows of a key or, if it has none, the place where they would be. Keys must not fall. */
static enum hslab_status rows_of_key(struct key_cursor *keys, const struct hslab_event_key *key,
                                     struct hslab_range *rows, struct hslab_error *err)
{
    if (!keys->has_started && start_at_key(keys, key, err))
        return HSLAB_FAILED;
    while (hslab_event_key_compare(&keys->current.key, key) < 0)
        if (step(keys, err))
            return HSLAB_FAILED;
    *rows = keys->current.rows;
    if (hslab_event_key_compare(&keys->current.key, key) != 0)
        rows->end = rows->begin;
    return HSLAB_OK;
}

/* A call of hslab_move_pointer(). */
struct mover {
    const struct hslab_pointer *pointer;
    struct hslab_indexed_product *holder, *target;
    size_t first;
    struct hslab_pointed_rows *moved;
    unsigned *signs;

    struct hslab_extent_cursor own_extents;
    struct hslab_extent own; /* that has the current row */
    struct key_cursor target_extents;
    size_t event_rows; /* that the target has in the current row's event; 0 if there is none */
};

/* The target's part in a source or else, where files are united, in its only partner. Or NULL. */
static const struct hslab_part *find_target_part(const struct hslab_indexed_product *target,
                                                 const struct hslab_event_source *source)
{
    const struct hslab_product *product = target->product;
    const struct hslab_event_source *sources = target->index->events->sources;
    const struct hslab_part *found = hslab_part_of_source(product, source);
    if (found || !target->index->kinship.sources[source - sources].shares_events)
        return found;
    for (size_t i = 0; i < product->part_count; i++) {
        const size_t other = (size_t)(product->parts[i].source - sources);
        const size_t own = (size_t)(source - sources);
        if (hslab_kinship_relation(&target->index->kinship, own, other) != HSLAB_SAME_EVENTS)
            continue;
        if (found)
            return NULL;
        found = &product->parts[i];
    }
    return found;
}

static bool is_within(size_t row, struct hslab_range rows)
{
    return row >= rows.begin && row < rows.end;
}

/* An empty range stays after the row that was before it, if that is of the same event. */
static size_t place_empty_range(const struct hslab_indexed_product *target, struct hslab_range part,
                                size_t source_row, struct hslab_range allowed)
{
    if (source_row > part.begin) {
        const struct hslab_range before = find_row(target, source_row - 1);
        if (before.begin < before.end && is_within(before.begin, allowed))
            return before.begin + 1;
    }
    const struct hslab_range after = find_row(target, source_row);
    if (source_row < part.end && after.begin < after.end && is_within(after.begin, allowed))
        return after.begin;
    return allowed.begin;
}

/* Move what one row points to in a part of the target. It has to end up among the allowed rows. */
static unsigned move_range(const struct mover *mover, struct hslab_range part,
                           struct hslab_range allowed, struct hslab_pointed_rows *pointed)
{
    if (pointed->begin < 0)
        return hslab_ranges_follow_on(mover->pointer) ? HSLAB_POINTS_ASTRAY : 0;
    if (pointed->end < pointed->begin || (size_t)pointed->end > part.end - part.begin)
        return HSLAB_POINTS_ASTRAY;
    if (pointed->end == 0 && mover->pointer->zeros_mean_none)
        return 0;

    const size_t begin = part.begin + (size_t)pointed->begin;
    const size_t count = (size_t)(pointed->end - pointed->begin);
    if (count == 0) {
        pointed->begin = (int64_t)place_empty_range(mover->target, part, begin, allowed);
        pointed->end = pointed->begin;
        return 0;
    }

    const struct hslab_range first = find_row(mover->target, begin);
    const struct hslab_range last = find_row(mover->target, begin + count - 1);
    if (first.begin == first.end || last.begin == last.end)
        return HSLAB_POINTS_TO_LOST;
    if (last.begin + 1 != first.begin + count)
        return HSLAB_POINTS_ASTRAY;
    *pointed = (struct hslab_pointed_rows){(int64_t)first.begin, (int64_t)last.begin + 1};
    if (is_within(first.begin, allowed) && is_within(last.begin, allowed))
        return HSLAB_POINTS_TO_ROWS;

    const struct hslab_pointer *pointer = mover->pointer;
    const bool names_one_row = pointer->kind == HSLAB_SINGLE_ROWS && pointer->names_target;
    return names_one_row ? HSLAB_POINTS_TO_OTHER_EVENT : HSLAB_POINTS_ASTRAY;
}

/* Give the further signs of a row that pointed to before, and to which move_range() gave a sign. */
static unsigned compare_with_event(const struct mover *mover, struct hslab_pointed_rows before,
                                   struct hslab_pointed_rows after, unsigned sign)
{
    if (before.begin < 0 || before.end <= before.begin)
        return 0;
    const int64_t event_rows = (int64_t)mover->event_rows;
    unsigned signs = 0;

    /* Within an event, the numbers may count from 1. */
    const int64_t highest = sign == HSLAB_POINTS_TO_ROWS ? before.end : before.end - 1;
    if (highest > event_rows)
        signs |= HSLAB_EXCEEDS_ITS_EVENT;

    const bool is_whole_event =
        mover->pointer->kind != HSLAB_SINGLE_ROWS && before.end - before.begin == event_rows;
    if (!is_whole_event && (sign == HSLAB_POINTS_TO_LOST || after.begin != before.begin))
        signs |= HSLAB_NUMBER_CHANGES;
    return signs;
}

/* Give the target's rows to which a sorted row of the holder may point. */
static enum hslab_status find_allowed(struct mover *mover, size_t row, struct hslab_range *allowed,
                                      struct hslab_error *err)
{
    if (row >= mover->own.rows.end && hslab_extent_next(&mover->own_extents, &mover->own, err))
        return HSLAB_FAILED;
    mover->event_rows = 0;
    const bool may_cross = mover->pointer->declared && mover->pointer->kind == HSLAB_SINGLE_ROWS;
    if (may_cross || hslab_points_into_file_rows(mover->pointer, mover->target)) {
        *allowed = (struct hslab_range){.end = mover->target->rows.rows};
        return HSLAB_OK;
    }
    if (hslab_key_has_event(&mover->own.key)) {
        if (rows_of_key(&mover->target_extents, &mover->own.key, allowed, err))
            return HSLAB_FAILED;
        mover->event_rows = allowed->end - allowed->begin;
        return HSLAB_OK;
    }

    /* With no event to check against, only a plain name will do. */
    const bool is_plain = mover->pointer->names_rows && mover->target->has_event_rows;
    *allowed = (struct hslab_range){0};
    if (mover->pointer->certain || is_plain)
        allowed->end = mover->target->rows.rows;
    return HSLAB_OK;
}

/* Move the pointers of n rows that are in one part. */
static enum hslab_status move_piece(void *context, const struct hslab_part *part,
                                    struct hslab_stretch stretch, size_t n, struct hslab_error *err)
{
    struct mover *mover = context;
    const struct hslab_part *target = find_target_part(mover->target, part->source);
    const struct hslab_part *target_parts = mover->target->product->parts;
    if (target && mover->target->originals)
        target = &target_parts[mover->target->originals[target - target_parts]];
    const struct hslab_range target_rows = target ? target->rows : (struct hslab_range){0};
    const size_t begin = stretch.source_row - part->rows.begin;
    struct hslab_pointed_rows *pointed = &mover->moved[stretch.row - mover->first];
    if (hslab_read_pointer(mover->pointer, part, (struct hslab_range){begin, begin + n},
                           target_rows.end - target_rows.begin, pointed, err))
        return HSLAB_FAILED;

    for (size_t i = 0; i < n; i++) {
        struct hslab_range allowed;
        if (find_allowed(mover, stretch.row + i, &allowed, err))
            return HSLAB_FAILED;
        const struct hslab_pointed_rows before = pointed[i];
        const unsigned sign = move_range(mover, target_rows, allowed, &pointed[i]);
        *mover->signs |= compare_with_event(mover, before, pointed[i], sign);
        const bool is_old = part->source->layout != HSLAB_NO_LAYOUT && !mover->pointer->declared;
        *mover->signs |= sign == HSLAB_POINTS_ASTRAY && is_old ? HSLAB_ASTRAY_IN_A_SET : sign;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_move_pointer(const struct hslab_pointer *pointer,
                                     struct hslab_indexed_product *holder,
                                     struct hslab_indexed_product *target, size_t first, size_t n,
                                     struct hslab_pointed_rows *moved, unsigned *signs,
                                     struct hslab_error *err)
{
    struct mover mover = {
        .pointer = pointer,
        .holder = holder,
        .target = target,
        .first = first,
        .moved = moved,
        .signs = signs,
        .own_extents.indexed = holder,
        .target_extents.cursor.indexed = target,
    };
    return load_moves(target, err) || hslab_extent_seek(&mover.own_extents, first, err) ||
           hslab_visit_part_rows(holder, first, n, move_piece, &mover, err);
}

/* Append the blocks that one block of a region has become. */
static bool print_moved_block(struct hslab_packer *text, const struct hslab_indexed_product *target,
                              size_t first_row, struct hslab_region_block block)
{
    size_t row = first_row + block.rows.begin;
    const size_t end = first_row + block.rows.end;
    while (row < end) {
        const struct hslab_range moved = find_row(target, row);
        const size_t count = hslab_min(moved.end - moved.begin, end - row);
        if (count == 0)
            return false;
        char range[48];
        const int length =
            snprintf(range, sizeof range, " %zu:%zu", moved.begin, moved.begin + count);
        hslab_pack(text, range, (size_t)length);
        hslab_pack(text, block.other_axes, (size_t)block.other_axes_length);
        row += count;
    }
    return true;
}

enum hslab_status hslab_move_reference(struct hslab_pool *pool, const char **moved,
                                       const char *text, struct hslab_event_index *index,
                                       const struct hslab_part *part, struct hslab_error *err)
{
    *moved = text;
    const struct hslab_product *product = hslab_product_at(index->events, text);
    if (!product || !product->wanted || product->form.storage == HSLAB_SCALAR)
        return HSLAB_OK;
    struct hslab_indexed_product *target =
        &index->products[hslab_index_find_product(index, product->name)];
    if (load_moves(target, err))
        return HSLAB_FAILED;

    const struct hslab_part *target_part = hslab_part_of_source(product, part->source);
    const size_t length = hslab_reference_path_length(text);
    struct hslab_packer packer = {.pool = pool};
    hslab_pack(&packer, text, length);
    const char *rest = text + length;
    struct hslab_region_block block;
    while (hslab_reference_next(&rest, &block)) {
        if (block.rows.begin == block.rows.end)
            continue;
        const bool exists = target_part && block.rows.end <= target_part->table->rows;
        if (!exists || !print_moved_block(&packer, target, target_part->rows.begin, block))
            return hslab_fail(err, "%s refers to %s, which is left out; keep it with --whole %s",
                              part->table->name, text, product->name);
    }
    hslab_pack(&packer, "", 1);
    *moved = packer.data;
    return hslab_pack_status(&packer, err);
}
