#include "table/read/team.h"

#include "par/threads.h"
#include "table/expr/copy.h"
#include "table/expr/node.h"
#include "table/read/stored.h"

#define FEWEST_ROWS ((size_t)1 << 17) /* that are worth a thread */
#define STEP_BYTES (2 * HSLAB_MIB)    /* that a step fetches for each thread */
#define MOST_BATCHES ((size_t)32)     /* in a step, for each thread */
#define TASKS_PER_THREAD 8
#define MAPPED_FACTOR 8 /* steps are this much longer while the values need no copying */

/* Some rows, and what has been fetched of them. */
struct batch {
    struct hslab_range rows;
    struct hslab_rows *stored; /* for each of the team's stored columns */
    bool wanted;               /* false once it is known that no row passes */
};

/* What belongs to one thread. */
struct member {
    const struct hslab_team *team;
    const struct batch *batch; /* the one that table shows */
    struct hslab_table table;
    struct hslab_scan scan;
};

struct hslab_team {
    struct hslab_pool *pool;
    struct hslab_table *table;
    struct member *members;
    size_t threads;
    bool own_readers; /* each member has a reader, so nothing is fetched */

    /* The nodes of the filter and of the defined columns, each after its arguments. */
    struct hslab_node **nodes;
    size_t node_count;

    /* The whole columns that have to be fetched. The filter needs only the first few. */
    struct hslab_column *stored;
    size_t stored_count, filter_count;
    size_t *places; /* by slot_of() a column: its place in stored plus one, or 0 */

    /* The current step. */
    struct batch *batches;
    size_t batch_count;
    size_t usual_batches;       /* the most in a step that copies values */
    bool copied;                /* whether the last step did so, or there has been none */
    size_t task_batches;        /* how many make one task */
    bool most_pass;             /* whether most batches of the last step had rows that pass */
    hslab_batch_visitor *visit; /* or NULL, just to find which batches are wanted */
    void *context;
};

size_t hslab_team_size(const struct hslab_world *world, size_t rows)
{
    return hslab_threads_for(world, rows, FEWEST_ROWS);
}

/* Finding what has to be fetched. */

static size_t slot_of(const struct hslab_team *team, size_t index)
{
    return index == HSLAB_ROW_INDEX ? team->table->column_count : index;
}

static enum hslab_status list_stored(struct hslab_team *team, struct hslab_column column,
                                     struct hslab_error *err)
{
    size_t *place = &team->places[slot_of(team, column.index)];
    if (*place != 0)
        return HSLAB_OK;
    if (column.stored_components > 0) {
        column.components = column.stored_components;
        column.stored_components = 0;
    }
    if (HSLAB_GROW(team->pool, team->stored, team->stored_count, err))
        return HSLAB_FAILED;
    team->stored[team->stored_count++] = column;
    *place = team->stored_count;
    return HSLAB_OK;
}

/* The place of a node in team->nodes, or team->node_count. */
static size_t place_of_node(const struct hslab_team *team, const struct hslab_node *node)
{
    size_t place = 0;
    while (place < team->node_count && team->nodes[place] != node)
        place++;
    return place;
}

/* List a node, which may be NULL, and all that it needs. */
static enum hslab_status list_node(struct hslab_team *team, struct hslab_node *node,
                                   struct hslab_error *err)
{
    if (!node || place_of_node(team, node) < team->node_count)
        return HSLAB_OK;
    for (size_t i = 0; i < HSLAB_MOST_ARGUMENTS; i++)
        if (list_node(team, node->in[i], err))
            return HSLAB_FAILED;
    if (node->code == HSLAB_COLUMN_NODE && list_stored(team, node->column, err))
        return HSLAB_FAILED;

    team->nodes =
        hslab_grow(team->pool, team->nodes, team->node_count, sizeof(struct hslab_node *), err);
    if (!team->nodes)
        return HSLAB_FAILED;
    team->nodes[team->node_count++] = node;
    return HSLAB_OK;
}

static enum hslab_status list_needs(struct hslab_team *team, const struct hslab_column *columns,
                                    size_t count, struct hslab_error *err)
{
    if (HSLAB_NEW(team->pool, team->places, team->table->column_count + 1, err) ||
        list_node(team, team->table->filter, err))
        return HSLAB_FAILED;
    team->filter_count = team->stored_count;

    for (size_t c = 0; c < count; c++) {
        const enum hslab_status status = columns[c].expression
                                             ? list_node(team, columns[c].expression, err)
                                             : list_stored(team, columns[c], err);
        if (status)
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* The threads' tables. */

static enum hslab_status read_fetched(struct hslab_table *table, size_t index, size_t first,
                                      size_t n, void *buffer, const void **values,
                                      struct hslab_error *err)
{
    (void)n;
    (void)buffer;
    (void)err;
    const struct member *member = table->reader;
    const struct hslab_team *team = member->team;
    const size_t place = team->places[slot_of(team, index)] - 1;
    const size_t skipped = first - member->batch->rows.begin;
    const char *fetched = member->batch->stored[place].values;
    *values = fetched + skipped * hslab_column_bytes(&team->stored[place]);
    return HSLAB_OK;
}

static enum hslab_status start_member(struct hslab_team *team, size_t thread,
                                      struct hslab_error *err)
{
    struct member *member = &team->members[thread];
    struct hslab_table *table = &member->table;
    struct hslab_pool *pool = hslab_subpool(team->pool, err);
    if (!pool)
        return HSLAB_FAILED;
    member->team = team;
    member->scan.table = table;
    *table = *team->table;
    table->pool = pool;
    const bool shares_nodes = thread == 0 || team->node_count == 0;
    if (!shares_nodes && hslab_table_copy_for_thread(pool, table, team->table, err))
        return HSLAB_FAILED;

    table->piece_end = NULL;
    if (team->own_readers)
        return table->copier->copy(pool, &table->reader, team->table, err);
    table->read = read_fetched;
    table->reader = member;
    if (table->numbered_read)
        table->numbered_read = read_fetched;
    return HSLAB_OK;
}

static size_t stored_row_bytes(const struct hslab_team *team)
{
    return hslab_max(hslab_row_bytes(team->stored, team->stored_count), 1);
}

static enum hslab_status allocate_batches(struct hslab_team *team, struct hslab_error *err)
{
    const size_t wanted = hslab_ceil_div(STEP_BYTES / HSLAB_BATCH, stored_row_bytes(team));
    team->usual_batches = team->threads * hslab_min(wanted, MOST_BATCHES);
    team->copied = !team->own_readers;
    const size_t most_batches = MAPPED_FACTOR * team->usual_batches;
    if (HSLAB_NEW(team->pool, team->batches, most_batches, err))
        return HSLAB_FAILED;

    for (size_t b = 0; b < most_batches && !team->own_readers; b++) {
        struct batch *batch = &team->batches[b];
        if (HSLAB_NEW(team->pool, batch->stored, team->stored_count, err))
            return HSLAB_FAILED;
        for (size_t c = 0; c < team->stored_count; c++)
            batch->stored[c].pool = team->pool;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_team_start(struct hslab_pool *pool, struct hslab_team **started,
                                   struct hslab_table *table, const struct hslab_column *columns,
                                   size_t count, size_t threads, struct hslab_error *err)
{
    struct hslab_team *team;
    if (HSLAB_NEW(pool, team, 1, err) || HSLAB_NEW(pool, team->members, threads, err))
        return HSLAB_FAILED;
    *started = team;
    team->pool = pool;
    team->table = table;
    team->threads = threads;
    if (threads == 1)
        return HSLAB_OK;

    if (list_needs(team, columns, count, err))
        return HSLAB_FAILED;
    const struct hslab_reader_copier *copier = table->copier;
    if (copier && copier->read == table->read)
        team->own_readers = copier->suits(table, team->stored, team->stored_count);
    if (allocate_batches(team, err))
        return HSLAB_FAILED;
    for (size_t thread = 0; thread < threads; thread++)
        if (start_member(team, thread, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

const struct hslab_table *hslab_team_table(const struct hslab_team *team, size_t thread)
{
    return thread == 0 ? team->table : &team->members[thread].table;
}

/* Steps. */

static void cut_batches(struct hslab_team *team, struct hslab_range *left, size_t batch_rows)
{
    const size_t most_rows = hslab_min(batch_rows, hslab_batch_rows(stored_row_bytes(team)));
    const size_t most_batches = team->usual_batches * (team->copied ? 1 : MAPPED_FACTOR);
    team->batch_count = 0;
    while (team->batch_count < most_batches && left->begin < left->end) {
        struct batch *batch = &team->batches[team->batch_count++];
        batch->rows = hslab_scan_cut(team->table, left, most_rows);
        batch->wanted = true;
    }
    const size_t most_tasks = team->threads * TASKS_PER_THREAD;
    team->task_batches = hslab_max(hslab_ceil_div(team->batch_count, most_tasks), 1);
    team->copied = false;
}

/* Fetch a range of the stored columns for each batch that is wanted. */
static enum hslab_status fetch(struct hslab_team *team, size_t begin, size_t end,
                               struct hslab_error *err)
{
    for (size_t b = 0; b < team->batch_count; b++) {
        const struct batch *batch = &team->batches[b];
        const size_t n = batch->rows.end - batch->rows.begin;
        for (size_t c = begin; c < end && batch->wanted; c++) {
            if (hslab_table_read_stored(team->table, &team->stored[c], batch->rows.begin, n,
                                        &batch->stored[c], err))
                return HSLAB_FAILED;
            if (batch->stored[c].values == batch->stored[c].stored.data)
                team->copied = true;
        }
    }
    return HSLAB_OK;
}

/* A task: filter some consecutive batches, and visit them if the team has a visitor. */
static enum hslab_status scan_batches(void *context, size_t task, size_t thread,
                                      struct hslab_error *err)
{
    const struct hslab_team *team = context;
    struct member *member = &team->members[thread];
    const size_t end = hslab_min((task + 1) * team->task_batches, team->batch_count);
    for (size_t b = task * team->task_batches; b < end; b++) {
        struct batch *batch = &team->batches[b];
        if (!batch->wanted)
            continue;
        member->batch = batch;
        member->scan.left = batch->rows;
        if (hslab_scan_next(&member->scan, err))
            return HSLAB_FAILED;
        batch->wanted = member->scan.count > 0;
        if (batch->wanted && team->visit && team->visit(team->context, &member->scan, thread, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static size_t count_wanted(const struct hslab_team *team)
{
    size_t count = 0;
    for (size_t b = 0; b < team->batch_count; b++)
        count += team->batches[b].wanted ? 1 : 0;
    return count;
}

static enum hslab_status run_tasks(struct hslab_team *team, hslab_batch_visitor *visit,
                                   struct hslab_error *err)
{
    team->visit = visit;
    const size_t tasks = hslab_ceil_div(team->batch_count, team->task_batches);
    return hslab_parallel_for(team->threads, tasks, scan_batches, team, err);
}

/* One thread reads the table itself, a batch at a time. */
static enum hslab_status step_alone(struct hslab_team *team, struct hslab_range *left,
                                    size_t batch_rows, hslab_batch_visitor *visit,
                                    struct hslab_error *err)
{
    struct hslab_scan *scan = &team->members[0].scan;
    scan->table = team->table;
    scan->left = *left;
    scan->most_rows = batch_rows;
    if (hslab_scan_next(scan, err))
        return HSLAB_FAILED;
    *left = scan->left;
    return scan->count > 0 ? visit(team->context, scan, 0, err) : HSLAB_OK;
}

enum hslab_status hslab_team_step(struct hslab_team *team, struct hslab_range *left,
                                  size_t batch_rows, hslab_batch_visitor *visit, void *context,
                                  struct hslab_error *err)
{
    team->context = context;
    if (team->threads == 1)
        return step_alone(team, left, batch_rows, visit, err);
    cut_batches(team, left, batch_rows);
    if (team->own_readers)
        return run_tasks(team, visit, err);

    /* While the filter rules out many whole batches, it runs first, to spare fetching them. */
    size_t fetched = 0;
    if (team->table->filter && !team->most_pass && team->filter_count < team->stored_count) {
        fetched = team->filter_count;
        if (fetch(team, 0, fetched, err) || run_tasks(team, NULL, err))
            return HSLAB_FAILED;
    }
    if (fetch(team, fetched, team->stored_count, err) || run_tasks(team, visit, err))
        return HSLAB_FAILED;
    const size_t wanted = count_wanted(team);
    team->most_pass = 2 * wanted > team->batch_count;
    if (wanted == 0)
        team->copied = true; /* nothing is known of the columns that were spared */
    return HSLAB_OK;
}
