#include "events/index/renumber.h"

#include "events/index/evidence.h"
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

/* The number in the first or the second of a pointer's columns. */
static int64_t number_for(const struct hslab_pointer *pointer, size_t which,
                          struct hslab_pointed_rows moved)
{
    switch (pointer->kind) {
    case HSLAB_LAST_ROWS:
        return moved.end - 1;
    case HSLAB_ENDS:
        return moved.end;
    case HSLAB_FIRST_AND_LAST_ROWS:
        return which == 0 ? moved.begin : moved.end - 1;
    case HSLAB_STARTS_AND_COUNTS:
        return which == 0 ? moved.begin : moved.end - moved.begin;
    default:
        return which == 0 ? moved.begin : moved.end;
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
    if (HSLAB_BULK(&local, moved, n, err) ||
        hslab_table_read(&renumbering->unchanged, before, first, n, &renumbering->rows, err))
        return HSLAB_FAILED;

    /* The components of a vector are single rows, or else the two numbers of one range. */
    const bool is_range = before->components > 1 && role->pointer->kind != HSLAB_SINGLE_ROWS;
    const size_t size = renumbering->indexed->rows.columns[c].type.size;
    const char *in = renumbering->rows.values;
    for (size_t k = 0; k < before->components; k++) {
        const struct hslab_pointer pointer = hslab_pointer_component(role->pointer, k);
        const size_t which = is_range ? k : role->which;
        unsigned signs = 0;
        if (hslab_move_pointer(&pointer, renumbering->indexed, role->target, first, n, moved,
                               &signs, err))
            return HSLAB_FAILED;

        for (size_t row = 0; row < n; row++) {
            const size_t i = row * before->components + k;
            int64_t number = (int64_t)hslab_load_integer(before->type, in + i * before->type.size);
            if (moved[row].begin >= 0)
                number = number_for(&pointer, which, moved[row]) + pointer.base;
            else if (number > 0 && size > before->type.size)
                number = -1; /* its mark for no row could now be a row */
            memcpy(out + i * size, &number, size);
        }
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

/* The product in the index, or NULL if it is not wanted. */
static struct hslab_indexed_product *find_indexed(struct hslab_event_index *index,
                                                  const struct hslab_product *product)
{
    if (!product->wanted)
        return NULL;
    return &index->products[hslab_index_find_product(index, product->name)];
}

/* Collective. */
static enum hslab_status try_pointer(struct hslab_event_index *index,
                                     const struct hslab_pointer *pointer,
                                     enum hslab_verdict *verdict, struct hslab_error *err)
{
    *verdict = HSLAB_NO_POINTER;
    struct hslab_indexed_product *holder = find_indexed(index, pointer->holder);
    struct hslab_indexed_product *target = find_indexed(index, pointer->target);
    if (!holder || !target || !is_open(pointer, holder))
        return HSLAB_OK;
    if (hslab_judge_pointer(pointer, holder, target, verdict, err))
        return HSLAB_FAILED;
    if (*verdict != HSLAB_TRUE_POINTER)
        return HSLAB_OK;
    return hslab_agree(index->events->world, accept_pointer(pointer, holder, target, err), err);
}

/* Whether any reading of a pointer's first column has been borne out. */
static bool is_explained(const struct hslab_events *events, const enum hslab_verdict *verdicts,
                         const struct hslab_pointer *pointer)
{
    for (size_t i = 0; i < events->pointer_count; i++) {
        if (verdicts[i] != HSLAB_TRUE_POINTER && verdicts[i] != HSLAB_COUNTS_WITHIN_EVENTS)
            continue;
        if (hslab_pointer_uses(&events->pointers[i], pointer->holder, pointer->columns[0].name))
            return true;
    }
    return false;
}

static enum hslab_status ask_about(const struct hslab_pointer *pointer, struct hslab_error *err)
{
    const char *name = pointer->holder->name;
    const char *column = pointer->columns[0].name;
    const char *target = pointer->target->name;
    const bool has_two = count_changing_columns(pointer) == 2;
    return hslab_fail(err,
                      "%s: '%s' may count the rows of %s from the start of its file; if so, use "
                      "--pointer %s:%s=%s, and if not, --pointer %s:%s%s%s=none",
                      name, column, target, name, column, target, name, column, has_two ? "," : "",
                      has_two ? pointer->columns[1].name : "");
}

static enum hslab_status refuse_doubts(const struct hslab_events *events,
                                       const enum hslab_verdict *verdicts, struct hslab_error *err)
{
    for (size_t i = 0; i < events->pointer_count; i++) {
        const struct hslab_pointer *pointer = &events->pointers[i];
        if (verdicts[i] == HSLAB_DOUBTFUL_POINTER && !is_explained(events, verdicts, pointer))
            return ask_about(pointer, err);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_renumber_pointers(struct hslab_event_index *index, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_events *events = index->events;
    enum hslab_verdict *verdicts;
    if (hslab_agree(events->world, HSLAB_NEW(&local, verdicts, events->pointer_count, err), err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < events->pointer_count; i++)
        if (try_pointer(index, &events->pointers[i], &verdicts[i], err))
            return HSLAB_FAILED;

    enum hslab_status status = refuse_doubts(events, verdicts, err);
    for (size_t p = 0; p < index->product_count; p++) {
        struct hslab_indexed_product *indexed = &index->products[p];
        for (size_t c = 0; c < indexed->rows.column_count && status == HSLAB_OK; c++)
            if (holds_regions(indexed, c) && !start_renumbering(indexed, err))
                status = HSLAB_FAILED;
    }
    return hslab_agree(events->world, status, err);
}
