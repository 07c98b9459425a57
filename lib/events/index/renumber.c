#include "events/index/renumber.h"

#include "events/index/moves.h"

/* What a column of a product's rows is to a pointer. */
struct role {
    const struct hslab_pointer *pointer; /* or NULL */
    struct hslab_indexed_product *target;
    size_t which; /* of the pointer's columns */
};

/* The reader of a product's rows that have pointers or references. */
struct renumbering {
    struct hslab_indexed_product *indexed;
    struct hslab_table unchanged; /* the same rows, with the numbers of their own files */
    struct role *roles;           /* for each column */
    struct hslab_rows rows;
};

static int64_t number_for(const struct role *role, struct hslab_pointed_rows moved)
{
    switch (role->pointer->kind) {
    case HSLAB_LAST_ROWS:
        return moved.end - 1;
    case HSLAB_ENDS:
        return moved.end;
    case HSLAB_FIRST_AND_LAST_ROWS:
        return role->which == 0 ? moved.begin : moved.end - 1;
    default:
        return role->which == 0 ? moved.begin : moved.end;
    }
}

/* Fill out with a batch of a pointer's column. */
static enum hslab_status renumber_batch(struct renumbering *renumbering, size_t c, size_t first,
                                        size_t n, char *out, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct role *role = &renumbering->roles[c];
    const struct hslab_column *before = &renumbering->unchanged.columns[c];
    struct hslab_pointed_rows *moved;
    unsigned signs = 0;
    if (HSLAB_BULK(&local, moved, n, err) ||
        hslab_move_pointer(role->pointer, renumbering->indexed, role->target, first, n, moved,
                           &signs, err) ||
        hslab_table_read(&renumbering->unchanged, before, first, n, &renumbering->rows, err))
        return HSLAB_FAILED;

    /* A column with two components has a start and a count. */
    const size_t size = renumbering->indexed->rows.columns[c].type.size;
    const char *in = renumbering->rows.values;
    for (size_t i = 0; i < n * before->components; i++) {
        const struct hslab_pointed_rows row = moved[i / before->components];
        int64_t number = (int64_t)hslab_load_integer(before->type, in + i * before->type.size);
        if (i % before->components == 0 && row.begin >= 0)
            number = number_for(role, row);
        else if (row.begin < 0 && number > 0 && size > before->type.size)
            number = -1; /* its mark for no row could now be a row */
        memcpy(out + i * size, &number, size);
    }
    return HSLAB_OK;
}

/* A read of a column of references. */
struct reference_request {
    struct hslab_event_index *index;
    size_t first;
    size_t components;
    char *texts;
};

static enum hslab_status move_references(void *context, const struct hslab_part *part,
                                         struct hslab_stretch stretch, size_t n,
                                         struct hslab_error *err)
{
    const struct reference_request *request = context;
    struct hslab_pool *heap = request->index->events->heap->pool;
    const size_t begin = (stretch.row - request->first) * request->components;
    for (size_t i = begin; i < begin + n * request->components; i++) {
        const char *moved;
        if (hslab_move_reference(heap, &moved, hslab_text_at(request->texts, i), request->index,
                                 part, err))
            return HSLAB_FAILED;
        memcpy(request->texts + i * sizeof moved, (const void *)&moved, sizeof moved);
    }
    return HSLAB_OK;
}

static bool holds_regions(const struct hslab_indexed_product *indexed, size_t c)
{
    const struct hslab_special *special =
        hslab_form_special(&indexed->product->form, indexed->rows.columns[c].name);
    return special && special->kind == HSLAB_REGION_REFERENCES;
}

static enum hslab_status read_renumbered(struct hslab_table *table, size_t c, size_t first,
                                         size_t n, void *buffer, const void **values,
                                         struct hslab_error *err)
{
    struct renumbering *renumbering = table->reader;
    struct hslab_indexed_product *indexed = renumbering->indexed;
    const size_t width = hslab_column_bytes(&table->columns[c]);
    if (renumbering->roles[c].pointer) {
        for (size_t done = 0; done < n; done += HSLAB_BATCH) {
            const size_t count = hslab_min(n - done, HSLAB_BATCH);
            char *out = (char *)buffer + done * width;
            if (renumber_batch(renumbering, c, first + done, count, out, err))
                return HSLAB_FAILED;
        }
        return HSLAB_OK;
    }

    struct hslab_table *unchanged = &renumbering->unchanged;
    if (unchanged->read(unchanged, c, first, n, buffer, values, err))
        return HSLAB_FAILED;
    if (!holds_regions(indexed, c))
        return HSLAB_OK;
    struct reference_request request = {
        .index = indexed->index,
        .first = first,
        .components = table->columns[c].components,
        .texts = buffer, /* HDF5 has read them into it */
    };
    return hslab_visit_part_rows(indexed, first, n, move_references, &request, err);
}

/* Give a product's rows the reader above, unless they have it. Returns NULL on failure. */
static struct renumbering *start_renumbering(struct hslab_indexed_product *indexed,
                                             struct hslab_error *err)
{
    struct hslab_table *rows = &indexed->rows;
    if (rows->read == read_renumbered)
        return rows->reader;
    struct renumbering *renumbering;
    if (HSLAB_NEW(rows->pool, renumbering, 1, err) ||
        HSLAB_NEW(rows->pool, renumbering->roles, rows->column_count, err) ||
        hslab_table_clone(&renumbering->unchanged, rows, err))
        return NULL;
    renumbering->indexed = indexed;
    renumbering->rows.pool = rows->pool;
    rows->read = read_renumbered;
    rows->reader = renumbering;
    return renumbering;
}

/* How many of a pointer's columns hold row numbers. */
static size_t count_changing_columns(const struct hslab_pointer *pointer)
{
    if (pointer->kind == HSLAB_COUNTS)
        return 0;
    const bool has_two =
        pointer->kind == HSLAB_STARTS_AND_STOPS || pointer->kind == HSLAB_FIRST_AND_LAST_ROWS;
    return has_two ? 2 : 1;
}

/* Whether a pointer would change columns that no earlier one has taken. */
static bool is_open(const struct hslab_pointer *pointer, const struct hslab_indexed_product *holder)
{
    const size_t count = count_changing_columns(pointer);
    const struct renumbering *renumbering =
        holder->rows.read == read_renumbered ? holder->rows.reader : NULL;
    for (size_t i = 0; i < count; i++) {
        const size_t c = hslab_table_index_of(&holder->rows, pointer->columns[i].name);
        if (c == holder->rows.column_count || (renumbering && renumbering->roles[c].pointer))
            return false;
    }
    return count > 0 && holder->rows.rows > 0;
}

static enum hslab_status accept_pointer(const struct hslab_pointer *pointer,
                                        struct hslab_indexed_product *holder,
                                        struct hslab_indexed_product *target,
                                        struct hslab_error *err)
{
    struct renumbering *renumbering = start_renumbering(holder, err);
    if (!renumbering)
        return HSLAB_FAILED;
    for (size_t which = 0; which < count_changing_columns(pointer); which++) {
        const size_t c = hslab_table_index_of(&holder->rows, pointer->columns[which].name);
        renumbering->roles[c] = (struct role){pointer, target, which};

        struct hslab_column *column = &holder->rows.columns[c];
        const size_t bits = 8 * column->type.size - (column->type.kind == HSLAB_INT ? 1 : 0);
        if (bits < 63 && (target->rows.rows + 1) >> bits != 0)
            column->type = HSLAB_I64;
        holder->rows.chosen[c] = *column;
    }
    return HSLAB_OK;
}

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
    size_t found[4];
    for (size_t bit = 0; bit < HSLAB_LENGTH(found); bit++)
        found[bit] = signs >> bit & 1;
    hslab_all_reduce(world, found, HSLAB_LENGTH(found), HSLAB_MAX);
    for (size_t bit = 0; bit < HSLAB_LENGTH(found); bit++)
        signs |= (unsigned)found[bit] << bit;
    return signs;
}

static enum hslab_status judge_pointer(const struct hslab_pointer *pointer,
                                       struct hslab_indexed_product *holder,
                                       struct hslab_indexed_product *target, unsigned signs,
                                       struct hslab_error *err)
{
    const char *name = holder->product->name;
    const char *column = pointer->columns[0].name;
    if (pointer->certain && (signs & HSLAB_POINTS_ASTRAY))
        return hslab_fail(err, "%s: '%s' points to rows that %s lacks, or has for another event",
                          name, column, target->product->name);
    if (signs & (HSLAB_POINTS_ASTRAY | HSLAB_ASTRAY_IN_A_SET))
        return HSLAB_OK;

    /* Row numbers that count within each event also seem to point to rows that a skim has cut. */
    const bool cut_apart = hslab_events_are_cut(holder->index->events) &&
                           pointer->holder->whole != pointer->target->whole;
    if ((signs & HSLAB_POINTS_TO_LOST) && cut_apart)
        return hslab_fail(err, "%s: '%s' points into %s; name both or neither with --whole", name,
                          column, target->product->name);
    if ((signs & HSLAB_POINTS_TO_LOST) && (pointer->certain || target->has_repeats))
        return hslab_fail(err,
                          "%s: '%s' points into %s, whose rows it could not follow; leave one of "
                          "them out with --products",
                          name, column, target->product->name);
    if (signs == HSLAB_POINTS_TO_ROWS || (signs == 0 && pointer->certain))
        return accept_pointer(pointer, holder, target, err);
    return HSLAB_OK;
}

/* Collective. */
static enum hslab_status try_pointer(struct hslab_event_index *index,
                                     const struct hslab_pointer *pointer, struct hslab_error *err)
{
    const struct hslab_world *world = index->events->world;
    if (!pointer->holder->wanted || !pointer->target->wanted)
        return HSLAB_OK;
    struct hslab_indexed_product *holder =
        &index->products[hslab_index_find_product(index, pointer->holder->name)];
    struct hslab_indexed_product *target =
        &index->products[hslab_index_find_product(index, pointer->target->name)];
    const bool has_cut_all = target->rows.rows == 0 && target->product->table.rows > 0;
    if (!is_open(pointer, holder) || !(target->has_event_rows || has_cut_all || pointer->certain))
        return HSLAB_OK;

    unsigned signs = 0;
    if (hslab_agree(world, examine_my_rows(pointer, holder, target, &signs, err), err))
        return HSLAB_FAILED;
    signs = unite_signs(world, signs);
    if (has_cut_all && signs == 0)
        signs = HSLAB_POINTS_TO_ROWS; /* its empty ranges now have to be at row 0 */
    return hslab_agree(world, judge_pointer(pointer, holder, target, signs, err), err);
}

enum hslab_status hslab_renumber_pointers(struct hslab_event_index *index, struct hslab_error *err)
{
    const struct hslab_events *events = index->events;
    for (size_t i = 0; i < events->pointer_count; i++)
        if (try_pointer(index, &events->pointers[i], err))
            return HSLAB_FAILED;

    enum hslab_status status = HSLAB_OK;
    for (size_t p = 0; p < index->product_count; p++) {
        struct hslab_indexed_product *indexed = &index->products[p];
        for (size_t c = 0; c < indexed->rows.column_count && status == HSLAB_OK; c++)
            if (holds_regions(indexed, c) && !start_renumbering(indexed, err))
                status = HSLAB_FAILED;
    }
    return hslab_agree(events->world, status, err);
}
