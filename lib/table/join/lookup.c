/*
 * The left rows are read a slab at a time, and a slab is cut into pieces, which are the items of
 * the threads' loops. A first pass finds their matches, since the size of the result has to be
 * known before it is written. The matches are kept for the second if there is room.
 */
#include "table/join/lookup.h"

#include "kernel/move.h"
#include "par/collective.h"
#include "par/threads.h"
#include "table/join/index.h"

#define SLAB_SHARE 4                     /* a slab may take one part in this many of the memory */
#define SLAB_ROWS ((size_t)1 << 18)      /* enough for large writes */
#define PIECES_FOR_A_THREAD 4            /* in a slab, if that makes it larger */
#define PIECE_BYTES (128 * HSLAB_KIB)    /* of what a thread works on at a time, in its cache */
#define WIDE_SLAB_BYTES (64 * HSLAB_MIB) /* that wide rows need for large writes */

/* How many rows of the result one piece gives. */
struct yield {
    size_t rows;
    bool one_each; /* every left row gives exactly one */
};

struct lookup {
    const struct hslab_join_plan *plan;
    const struct hslab_world *world;
    size_t threads, piece_rows, slab_rows;
    struct hslab_range mine; /* of the left rows */
    size_t next_row;         /* of the result, that this rank gives next */

    struct hslab_join_index index;
    char *records; /* each right row's added columns together, and then the fill's */
    size_t record_bytes;
    size_t *offsets; /* of each added column in a record */

    /* For all this rank's rows if keeps_matches is set, and otherwise for one slab. */
    bool keeps_matches;
    struct hslab_match_list *all_matches;
    struct yield *all_yields;

    /* The current slab. */
    struct hslab_range slab;
    struct hslab_key_values keys;
    struct hslab_match_list *matches; /* by row */
    struct yield *yields;             /* by piece */
    size_t *starts;                   /* each piece's first row among those that the slab gives */
    bool one_each;
    struct hslab_rows *columns; /* as read, for each column of the result */

    /* Some of the rows that the slab gives, as they are made. */
    struct hslab_range window;
    char **made; /* for each column of the result */
    struct hslab_sink sink;
    bool overlaps; /* a thread puts the left columns while the others make the added ones */

    char **scratch; /* for each thread: room for a piece's words or records */
};

static size_t count_pieces(const struct lookup *lookup, struct hslab_range range)
{
    return hslab_ceil_div(range.end - range.begin, lookup->piece_rows);
}

/* One piece of a range, counted from the start of the range. */
static struct hslab_range piece_of(const struct lookup *lookup, struct hslab_range range,
                                   size_t piece)
{
    const size_t begin = piece * lookup->piece_rows;
    const size_t end = hslab_min(begin + lookup->piece_rows, range.end - range.begin);
    return (struct hslab_range){.begin = begin, .end = end};
}

/* Copying the right table's columns into records, so that one access finds a whole row. */

static enum hslab_status pack_piece(void *context, size_t piece, size_t thread,
                                    struct hslab_error *err)
{
    (void)thread;
    (void)err;
    const struct lookup *lookup = context;
    const struct hslab_table *added = lookup->plan->added;
    const struct hslab_range rows = piece_of(lookup, lookup->slab, piece);
    char *records = lookup->records + (lookup->slab.begin + rows.begin) * lookup->record_bytes;
    for (size_t c = 0; c < added->column_count; c++) {
        const size_t bytes = hslab_column_bytes(&added->columns[c]);
        const char *values = (const char *)lookup->columns[c].values + rows.begin * bytes;
        hslab_copy_strided(records + lookup->offsets[c], lookup->record_bytes, values, bytes,
                           rows.end - rows.begin, bytes);
    }
    return HSLAB_OK;
}

/* Read the current slab of a table's chosen columns. */
static enum hslab_status read_slab(struct lookup *lookup, struct hslab_table *table,
                                   struct hslab_error *err)
{
    const struct hslab_range slab = lookup->slab;
    for (size_t c = 0; c < table->chosen_count; c++) {
        if (hslab_table_read(table, &table->chosen[c], slab.begin, slab.end - slab.begin,
                             &lookup->columns[c], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status pack_records(struct hslab_pool *pool, struct lookup *lookup,
                                      struct hslab_error *err)
{
    struct hslab_table *added = lookup->plan->added;
    if (lookup->record_bytes == 0)
        return HSLAB_OK;
    if (HSLAB_BULK(pool, lookup->records, (added->rows + 1) * lookup->record_bytes, err))
        return HSLAB_FAILED;

    for (size_t first = 0; first < added->rows; first += lookup->slab_rows) {
        lookup->slab.begin = first;
        lookup->slab.end = hslab_min(first + lookup->slab_rows, added->rows);
        const size_t pieces = count_pieces(lookup, lookup->slab);
        if (read_slab(lookup, added, err) ||
            hslab_parallel_for(lookup->threads, pieces, pack_piece, lookup, err))
            return HSLAB_FAILED;
    }

    char *fill = lookup->records + added->rows * lookup->record_bytes;
    for (size_t c = 0; lookup->plan->fills && c < added->column_count; c++)
        memcpy(fill + lookup->offsets[c], lookup->plan->fills[c],
               hslab_column_bytes(&added->columns[c]));
    return HSLAB_OK;
}

/* Finding the matches of a slab. */

static enum hslab_status match_piece(void *context, size_t piece, size_t thread,
                                     struct hslab_error *err)
{
    (void)err;
    const struct lookup *lookup = context;
    const struct hslab_range rows = piece_of(lookup, lookup->slab, piece);
    const size_t n = rows.end - rows.begin;
    struct hslab_match_list *matches = lookup->matches + rows.begin;
    hslab_join_index_search(&lookup->index, &lookup->keys, rows.begin, n,
                            (uint64_t *)lookup->scratch[thread], matches);

    const enum hslab_join_kind kind = lookup->plan->kind;
    size_t total = 0;
    size_t most = 0;
    for (size_t i = 0; i < n; i++) {
        const size_t given = hslab_join_rows(kind, matches[i].count);
        total += given;
        most = hslab_max(most, given);
    }
    lookup->yields[piece] = (struct yield){.rows = total, .one_each = total == n && most == 1};
    return HSLAB_OK;
}

/* Move to the slab that starts at a row, and find its matches unless they are known. */
static enum hslab_status match_slab(struct lookup *lookup, size_t first, bool known,
                                    struct hslab_error *err)
{
    const size_t n = hslab_min(lookup->mine.end - first, lookup->slab_rows);
    const size_t kept_before = lookup->keeps_matches ? first - lookup->mine.begin : 0;
    lookup->slab = (struct hslab_range){.begin = first, .end = first + n};
    lookup->matches = lookup->all_matches + kept_before;
    lookup->yields = lookup->all_yields + kept_before / lookup->piece_rows;

    const size_t pieces = count_pieces(lookup, lookup->slab);
    if (!known) {
        if (hslab_key_values_read(&lookup->keys, lookup->plan->left, first, n, err) ||
            hslab_parallel_for(lookup->threads, pieces, match_piece, lookup, err))
            return HSLAB_FAILED;
    }

    lookup->one_each = true;
    for (size_t piece = 0; piece < pieces; piece++) {
        lookup->starts[piece + 1] = lookup->starts[piece] + lookup->yields[piece].rows;
        lookup->one_each = lookup->one_each && lookup->yields[piece].one_each;
    }
    return HSLAB_OK;
}

/* How many rows of the result the current slab gives. */
static size_t slab_yield(const struct lookup *lookup)
{
    return lookup->starts[count_pieces(lookup, lookup->slab)];
}

/* Making the rows of the result. */

/* List the rows of the slab, and the records, for n of the rows that it gives from first on. */
static void list_pairs(const struct lookup *lookup, size_t first, size_t n, uint32_t *lefts,
                       uint32_t *rights)
{
    const enum hslab_join_kind kind = lookup->plan->kind;
    const uint32_t fill = (uint32_t)lookup->plan->right->rows;
    const size_t pieces = count_pieces(lookup, lookup->slab);
    const size_t piece = hslab_find_interval(lookup->starts, pieces, first);

    size_t skipped = first - lookup->starts[piece];
    size_t done = 0;
    for (size_t row = piece * lookup->piece_rows; done < n; row++) {
        const struct hslab_match_list list = lookup->matches[row];
        const size_t given = hslab_join_rows(kind, list.count);
        for (size_t i = skipped; i < given && done < n; i++) {
            lefts[done] = (uint32_t)row;
            rights[done] = list.count > 0 ? hslab_matching_row(&lookup->index, list, i) : fill;
            done++;
        }
        skipped -= hslab_min(skipped, given);
    }
}

/* Make one piece of the window. If each left row gives one row, the left columns need no copy. */
static void make_piece(const struct lookup *lookup, size_t piece, char *records)
{
    const struct hslab_table *result = lookup->plan->result;
    const size_t left_count = lookup->plan->left->chosen_count;
    const struct hslab_range rows = piece_of(lookup, lookup->window, piece);
    const size_t n = rows.end - rows.begin;
    uint32_t lefts[HSLAB_KEYS_AT_ONCE];
    uint32_t rights[HSLAB_KEYS_AT_ONCE];
    list_pairs(lookup, lookup->window.begin + rows.begin, n, lefts, rights);
    if (lookup->record_bytes > 0)
        hslab_gather(records, lookup->records, rights, n, lookup->record_bytes);

    for (size_t c = lookup->one_each ? left_count : 0; c < result->column_count; c++) {
        const size_t bytes = hslab_column_bytes(&result->columns[c]);
        char *out = lookup->made[c] + rows.begin * bytes;
        if (c < left_count)
            hslab_gather(out, lookup->columns[c].values, lefts, n, bytes);
        else
            hslab_copy_strided(out, bytes, records + lookup->offsets[c - left_count],
                               lookup->record_bytes, n, bytes);
    }
}

/* Give the sink some columns of the window. */
static enum hslab_status put_columns(const struct lookup *lookup, size_t first, size_t end,
                                     struct hslab_error *err)
{
    const size_t left_count = lookup->plan->left->chosen_count;
    const size_t n = lookup->window.end - lookup->window.begin;
    for (size_t c = first; c < end; c++) {
        const bool as_read = lookup->one_each && c < left_count;
        const void *values = as_read ? lookup->columns[c].values : lookup->made[c];
        if (lookup->sink.put(lookup->sink.context, c, lookup->next_row, n, values, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status work_on_window(void *context, size_t item, size_t thread,
                                        struct hslab_error *err)
{
    const struct lookup *lookup = context;
    if (lookup->overlaps && item == 0)
        return put_columns(lookup, 0, lookup->plan->left->chosen_count, err);
    make_piece(lookup, lookup->overlaps ? item - 1 : item, lookup->scratch[thread]);
    return HSLAB_OK;
}

/* Give the sink the rows of the current slab, as many at a time as a slab has. */
static enum hslab_status put_slab(struct lookup *lookup, struct hslab_error *err)
{
    const size_t total = slab_yield(lookup);
    if (total > 0 && read_slab(lookup, lookup->plan->left, err))
        return HSLAB_FAILED;

    /* Under a launcher the sink may call MPI, which a thread must not. */
    lookup->overlaps = lookup->one_each && !lookup->world->transport;
    const size_t already_put = lookup->overlaps ? lookup->plan->left->chosen_count : 0;
    for (size_t first = 0; first < total; first += lookup->slab_rows) {
        const size_t n = hslab_min(total - first, lookup->slab_rows);
        lookup->window = (struct hslab_range){.begin = first, .end = first + n};
        const size_t pieces = count_pieces(lookup, lookup->window);
        const size_t items = pieces + (lookup->overlaps ? 1 : 0);
        const size_t threads = hslab_min(lookup->threads, pieces);
        if (hslab_parallel_for(threads, items, work_on_window, lookup, err) ||
            put_columns(lookup, already_put, lookup->plan->result->column_count, err))
            return HSLAB_FAILED;
        lookup->next_row += n;
    }
    return HSLAB_OK;
}

static enum hslab_status put_share(struct lookup *lookup, struct hslab_error *err)
{
    const struct hslab_range mine = lookup->mine;
    for (size_t first = mine.begin; first < mine.end; first += lookup->slab_rows) {
        if (match_slab(lookup, first, lookup->keeps_matches, err) || put_slab(lookup, err))
            return HSLAB_FAILED;
        if (!lookup->keeps_matches)
            hslab_files_drop_pages();
        hslab_report_progress(lookup->world, "joining", first - mine.begin, mine.end - mine.begin);
    }
    return HSLAB_OK;
}

/* The result's stream(). Collective. */
static enum hslab_status stream_joined(struct hslab_table *result, struct hslab_sink sink,
                                       struct hslab_error *err)
{
    struct lookup *lookup = result->reader;
    lookup->sink = sink;
    return hslab_agree(lookup->world, put_share(lookup, err), err);
}

/* Starting. */

static size_t right_table_bytes(const struct hslab_join_plan *plan)
{
    const size_t record_bytes = hslab_row_bytes(plan->added->columns, plan->added->column_count);
    return hslab_saturating_product(plan->right->rows,
                                    hslab_join_index_row_bytes(&plan->keys) + record_bytes);
}

bool hslab_lookup_fits(const struct hslab_join_plan *plan, size_t memory)
{
    return plan->right->rows <= HSLAB_MOST_INDEXED_ROWS &&
           right_table_bytes(plan) <= memory - memory / SLAB_SHARE;
}

/* The bytes that a thread needs for each row of a piece. */
static size_t scratch_row_bytes(const struct lookup *lookup)
{
    return hslab_max(lookup->record_bytes, lookup->plan->keys.words * sizeof(uint64_t));
}

static void choose_sizes(struct lookup *lookup, size_t memory)
{
    const struct hslab_join_plan *plan = lookup->plan;
    const struct hslab_table *result = plan->result;
    const size_t own_rows = lookup->mine.end - lookup->mine.begin;
    const size_t threads = hslab_thread_count(lookup->world);

    /* A row is there as it is read and as it is made, beside its key and its matches. */
    const size_t row_bytes = 2 * hslab_row_bytes(result->columns, result->column_count) +
                             hslab_join_keys_bytes(&plan->keys, HSLAB_LEFT) +
                             scratch_row_bytes(lookup) + sizeof *lookup->matches;
    const size_t most_rows = hslab_max(memory / SLAB_SHARE / row_bytes, 1);
    const size_t cached_rows = hslab_ceil_div(PIECE_BYTES, scratch_row_bytes(lookup));
    const size_t writable_rows = hslab_min(hslab_ceil_div(WIDE_SLAB_BYTES, row_bytes), SLAB_ROWS);
    const size_t piece_rows =
        hslab_min(hslab_min(cached_rows, HSLAB_KEYS_AT_ONCE), hslab_min(writable_rows, most_rows));
    HSLAB_ASSUME(piece_rows > 0);
    const size_t wanted_rows = hslab_max(writable_rows, PIECES_FOR_A_THREAD * threads * piece_rows);
    const size_t pieces = hslab_min(wanted_rows, most_rows) / piece_rows;

    lookup->piece_rows = piece_rows;
    lookup->slab_rows = pieces * piece_rows;
    lookup->threads = hslab_min(threads, pieces);
    const size_t spare = memory - memory / SLAB_SHARE - right_table_bytes(plan);
    lookup->keeps_matches = own_rows <= spare / (sizeof *lookup->matches + 1);
}

static enum hslab_status allocate(struct hslab_pool *pool, struct lookup *lookup,
                                  struct hslab_error *err)
{
    const struct hslab_table *result = lookup->plan->result;
    const size_t own_rows = lookup->mine.end - lookup->mine.begin;
    const size_t matched_rows = lookup->keeps_matches ? own_rows : lookup->slab_rows;
    if (HSLAB_BULK(pool, lookup->all_matches, matched_rows, err) ||
        HSLAB_NEW(pool, lookup->all_yields, matched_rows / lookup->piece_rows + 1, err) ||
        HSLAB_NEW(pool, lookup->starts, lookup->slab_rows / lookup->piece_rows + 1, err))
        return HSLAB_FAILED;

    if (HSLAB_NEW(pool, lookup->columns, result->column_count, err) ||
        HSLAB_NEW(pool, lookup->made, result->column_count, err) ||
        HSLAB_NEW(pool, lookup->scratch, lookup->threads, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < result->column_count; c++) {
        lookup->columns[c].pool = pool;
        const size_t bytes = lookup->slab_rows * hslab_column_bytes(&result->columns[c]);
        if (HSLAB_BULK(pool, lookup->made[c], bytes, err))
            return HSLAB_FAILED;
    }
    const size_t scratch_bytes = lookup->piece_rows * scratch_row_bytes(lookup);
    for (size_t t = 0; t < lookup->threads; t++)
        if (HSLAB_BULK(pool, lookup->scratch[t], scratch_bytes, err))
            return HSLAB_FAILED;
    return hslab_key_values_start(pool, &lookup->keys, &lookup->plan->keys, HSLAB_LEFT, err);
}

/* Index the right table. NULL on failure. */
static struct lookup *start_lookup(struct hslab_pool *pool, const struct hslab_join_plan *plan,
                                   const struct hslab_world *world, struct hslab_error *err)
{
    const struct hslab_table *added = plan->added;
    struct lookup *lookup;
    if (HSLAB_NEW(pool, lookup, 1, err) ||
        HSLAB_NEW(pool, lookup->offsets, added->column_count, err))
        return NULL;
    lookup->plan = plan;
    lookup->world = world;
    lookup->mine = hslab_table_share(world, plan->left);
    for (size_t c = 0; c < added->column_count; c++) {
        lookup->offsets[c] = lookup->record_bytes;
        lookup->record_bytes += hslab_column_bytes(&added->columns[c]);
    }
    if (hslab_join_index_build(pool, &lookup->index, plan->right, &plan->keys,
                               hslab_thread_count(world), err))
        return NULL;
    return lookup;
}

/* Load the right rows, and count the rows that this rank gives. */
static enum hslab_status prepare(struct hslab_pool *pool, struct lookup *lookup, size_t memory,
                                 size_t *count, struct hslab_error *err)
{
    choose_sizes(lookup, memory);
    if (allocate(pool, lookup, err) || pack_records(pool, lookup, err))
        return HSLAB_FAILED;

    const struct hslab_range mine = lookup->mine;
    for (size_t first = mine.begin; first < mine.end; first += lookup->slab_rows) {
        if (match_slab(lookup, first, false, err))
            return HSLAB_FAILED;
        *count += slab_yield(lookup);
        if (!lookup->keeps_matches)
            hslab_files_drop_pages();
        hslab_report_progress(lookup->world, "matching", first - mine.begin, mine.end - mine.begin);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_join_by_lookup(struct hslab_pool *pool, struct hslab_join_plan *plan,
                                       const struct hslab_world *world, size_t memory, bool *joined,
                                       struct hslab_error *err)
{
    struct hslab_pool *own_pool = hslab_subpool(pool, err);
    struct lookup *lookup = own_pool ? start_lookup(own_pool, plan, world, err) : NULL;
    if (hslab_agree(world, HSLAB_CHECK_POINTER(lookup), err))
        return HSLAB_FAILED;
    *joined = lookup->index.usable; /* every rank has the same index */
    if (!*joined) {
        hslab_pool_release(own_pool);
        return HSLAB_OK;
    }

    size_t count = 0;
    if (hslab_agree(world, prepare(own_pool, lookup, memory, &count, err), err))
        return HSLAB_FAILED;
    lookup->next_row = hslab_rank_range(world, count, &plan->result->rows).begin;
    plan->result->stream = stream_joined;
    plan->result->reader = lookup;
    return HSLAB_OK;
}
