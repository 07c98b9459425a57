#include "events/index/surveyor.h"

#include "events/runs.h"
#include "par/threads.h"

#define EXTENTS_PER_WRITE ((size_t)4096)
#define EXTENTS_PER_PAGE_DROP (16 * EXTENTS_PER_WRITE)
#define MOST_CACHED_MENTIONS ((size_t)1 << 22)

#define FEWEST_PART_ROWS ((size_t)4096) /* smaller parts are better joined into one write */
#define TASK_ROWS ((size_t)1 << 17)     /* a task is the fewest consecutive parts with as many */
#define TASKS_PER_THREAD 8
#define ROW_BYTES 128 /* the most that a row takes: its key as fetched, cached and mentioned */

struct hslab_cached_mention {
    struct hslab_event_key key;
    uint32_t source_plus_one; /* 0 in an unused slot */
    uint32_t code;
};

/* A call of survey_part(). */
struct visit {
    struct hslab_surveyor *surveyor;
    uint32_t source;
    uint32_t code;    /* of the part's mentions */
    bool wanted;      /* whether its product is */
    size_t first_row; /* where the part starts in its product */
    struct hslab_part_summary summary;
    size_t unwritten_count;
};

enum hslab_status hslab_surveyor_start(struct hslab_surveyor *surveyor, size_t longest_part,
                                       size_t memory, struct hslab_error *err)
{
    /* No part has more events than rows, so a larger cache would be of little use. */
    const size_t limit = hslab_min(MOST_CACHED_MENTIONS, memory / 2 / sizeof *surveyor->cache);
    size_t cache_size = 1;
    while (cache_size < hslab_min(longest_part, limit))
        cache_size *= 2;
    surveyor->cache_mask = cache_size - 1;
    return HSLAB_NEW(surveyor->pool, surveyor->cache, cache_size, err) ||
           HSLAB_BULK(surveyor->pool, surveyor->unwritten, EXTENTS_PER_WRITE, err);
}

/* Consecutive events of a subrun get consecutive slots, so they do not evict one another. */
static size_t hash_key(const struct hslab_event_key *key)
{
    const size_t subrun_hash =
        ((size_t)key->parts[0] * 1000003 + (size_t)key->parts[1]) * 2654435761;
    return subrun_hash + (size_t)key->parts[2];
}

static enum hslab_status add_mention(struct hslab_surveyor *surveyor,
                                     const struct hslab_keyed_run *mention, struct hslab_error *err)
{
    if (surveyor->unsorted) {
        struct hslab_event_source *sources = surveyor->index->events->sources;
        hslab_event_source_meet(&sources[mention->run.source], &mention->key);
        return hslab_unsorted_runs_add(surveyor->unsorted, mention, err);
    }
    if (HSLAB_GROW(surveyor->pool, surveyor->waiting, surveyor->waiting_count, err))
        return HSLAB_FAILED;
    surveyor->waiting[surveyor->waiting_count++] = *mention;
    return HSLAB_OK;
}

inline enum hslab_status hslab_surveyor_mention(struct hslab_surveyor *surveyor, uint32_t source,
                                                uint32_t code, const struct hslab_event_key *key,
                                                struct hslab_error *err)
{
    struct hslab_cached_mention *cached = &surveyor->cache[hash_key(key) & surveyor->cache_mask];
    if (cached->source_plus_one == source + 1 && cached->code >= code &&
        hslab_event_key_compare(&cached->key, key) == 0)
        return HSLAB_OK;

    *cached =
        (struct hslab_cached_mention){.key = *key, .source_plus_one = source + 1, .code = code};
    const struct hslab_keyed_run mention = {.key = *key,
                                            .run = {.source = source, .product = code}};
    return add_mention(surveyor, &mention, err);
}

/* Write the part's latest runs, if they may still serve as extents. */
static enum hslab_status write_extents(struct visit *visit, struct hslab_error *err)
{
    const struct hslab_surveyor *surveyor = visit->surveyor;
    const struct hslab_part_summary *summary = &visit->summary;
    const bool in_task = !surveyor->unsorted;
    const size_t n = visit->unwritten_count;
    visit->unwritten_count = 0;
    if (!in_task && summary->run_count % EXTENTS_PER_PAGE_DROP < n)
        hslab_files_drop_pages();
    if (!visit->wanted || summary->out_of_order)
        return HSLAB_OK;

    struct hslab_shared_file *file = surveyor->index->spill.file;
    const size_t size = sizeof *surveyor->unwritten;
    const size_t offset = summary->offset + (summary->run_count - n) * size;
    if (in_task)
        return hslab_shared_write_now(file, offset, surveyor->unwritten, n * size, err);
    return hslab_shared_write(file, offset, surveyor->unwritten, n * size, err);
}

static enum hslab_status summarise_run(void *context, struct hslab_extent run,
                                       struct hslab_error *err)
{
    struct visit *visit = context;
    struct hslab_part_summary *summary = &visit->summary;
    run.rows.begin += visit->first_row;
    run.rows.end += visit->first_row;

    if (summary->run_count == 0)
        summary->first = run;
    else if (run.rows.begin != summary->last.rows.end ||
             hslab_event_key_compare(&run.key, &summary->last.key) <= 0)
        summary->out_of_order = true;
    summary->last = run;
    summary->run_count++;
    visit->surveyor->unwritten[visit->unwritten_count++] = run;

    if (hslab_key_has_event(&run.key)) {
        summary->has_event_rows = true;
        if (hslab_surveyor_mention(visit->surveyor, visit->source, visit->code, &run.key, err))
            return HSLAB_FAILED;
    }
    if (visit->unwritten_count == EXTENTS_PER_WRITE)
        return write_extents(visit, err);
    return HSLAB_OK;
}

static enum hslab_status survey_part(struct hslab_surveyor *surveyor, struct hslab_product *product,
                                     const struct hslab_part *part,
                                     struct hslab_part_summary *summary, struct hslab_error *err)
{
    const struct hslab_event_index *index = surveyor->index;
    struct visit visit = {
        .surveyor = surveyor,
        .source = (uint32_t)(part->source - index->events->sources),
        .code = hslab_mention_code(index,
                                   product->wanted ? HSLAB_EVENT_HAS_ROWS : HSLAB_EVENT_IS_LISTED),
        .wanted = product->wanted,
        .first_row = part->rows.begin,
        .summary = *summary,
    };
    const struct hslab_extent_visitor visitor = {.visit = summarise_run, .context = &visit};
    if (hslab_visit_runs(index->events, product, part, visitor, err))
        return HSLAB_FAILED;
    *summary = visit.summary;
    return write_extents(&visit, err);
}

/* The crew. */

/* A part that has been put off. */
struct job {
    const struct hslab_product *product;
    const struct hslab_part *part;
    struct hslab_part_summary *summary;
    const char *keys[HSLAB_KEY_PARTS]; /* the values of its key columns */
};

struct hslab_survey_crew {
    struct hslab_surveyor *chief;
    struct hslab_surveyor *surveyors; /* by thread */
    size_t threads;
    size_t most_rows; /* in the jobs so far, and also in the next */

    /* The jobs so far. */
    struct hslab_pool *pool;
    struct job *jobs;
    size_t job_count;
    size_t *task_ends; /* in jobs */
    size_t task_count;
    size_t rows, rows_in_tasks;
};

enum hslab_status hslab_survey_crew_start(struct hslab_pool *pool,
                                          struct hslab_survey_crew **started,
                                          struct hslab_surveyor *chief, size_t rows, size_t memory,
                                          struct hslab_error *err)
{
    struct hslab_survey_crew *crew;
    if (HSLAB_NEW(pool, crew, 1, err))
        return HSLAB_FAILED;
    *started = crew;
    crew->chief = chief;
    const struct hslab_spill *spill = &chief->index->spill;
    const size_t worth = hslab_min(rows, memory / ROW_BYTES / 2) / TASK_ROWS;
    crew->threads = hslab_min(hslab_thread_count(spill->world), worth);
    if (crew->threads <= 1 || hslab_shared_uses_mpi(spill->file))
        return HSLAB_OK;

    crew->most_rows = memory / ROW_BYTES / 2;
    crew->pool = hslab_subpool(pool, err);
    if (!crew->pool || HSLAB_NEW(pool, crew->surveyors, crew->threads, err) ||
        HSLAB_NEW(pool, crew->task_ends, crew->threads * TASKS_PER_THREAD, err))
        return HSLAB_FAILED;
    for (size_t thread = 0; thread < crew->threads; thread++) {
        struct hslab_surveyor *surveyor = &crew->surveyors[thread];
        surveyor->index = chief->index;
        surveyor->pool = hslab_subpool(pool, err);
        if (!surveyor->pool ||
            hslab_surveyor_start(surveyor, chief->cache_mask + 1, memory / crew->threads, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status read_fetched(struct hslab_table *table, size_t k, size_t first, size_t n,
                                      void *buffer, const void **values, struct hslab_error *err)
{
    (void)n;
    (void)buffer;
    (void)err;
    const struct job *job = table->reader;
    const size_t bytes = hslab_column_bytes(&job->product->keys.columns[k]);
    *values = job->keys[k] + (first - job->part->rows.begin) * bytes;
    return HSLAB_OK;
}

/* Survey a part through a copy of its product, in which the key columns are those fetched. */
static enum hslab_status do_job(struct hslab_surveyor *surveyor, struct job *job,
                                struct hslab_error *err)
{
    struct hslab_product product = *job->product;
    product.table.read = read_fetched;
    product.table.reader = job;
    for (size_t k = 0; k < product.keys.found; k++) {
        product.keys.columns[k] = hslab_column_plain(&product.keys.columns[k]);
        product.keys.columns[k].index = k;
    }
    return survey_part(surveyor, &product, job->part, job->summary, err);
}

/* A task: do some consecutive jobs, which mostly have the same events. */
static enum hslab_status do_jobs(void *context, size_t task, size_t thread, struct hslab_error *err)
{
    const struct hslab_survey_crew *crew = context;
    const size_t begin = task > 0 ? crew->task_ends[task - 1] : 0;
    for (size_t j = begin; j < crew->task_ends[task]; j++)
        if (do_job(&crew->surveyors[thread], &crew->jobs[j], err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

static enum hslab_status pass_mentions_on(struct hslab_surveyor *from, struct hslab_surveyor *to,
                                          struct hslab_error *err)
{
    for (size_t i = 0; i < from->waiting_count; i++) {
        const struct hslab_keyed_run *mention = &from->waiting[i];
        if (hslab_surveyor_mention(to, mention->run.source, mention->run.product, &mention->key,
                                   err))
            return HSLAB_FAILED;
    }
    from->waiting_count = 0;
    return HSLAB_OK;
}

static void end_task(struct hslab_survey_crew *crew)
{
    crew->task_ends[crew->task_count++] = crew->job_count;
    crew->rows_in_tasks = crew->rows;
}

enum hslab_status hslab_survey_crew_finish(struct hslab_survey_crew *crew, struct hslab_error *err)
{
    if (crew->job_count == 0)
        return HSLAB_OK;
    if (crew->rows > crew->rows_in_tasks)
        end_task(crew);
    if (hslab_parallel_for(crew->threads, crew->task_count, do_jobs, crew, err))
        return HSLAB_FAILED;
    for (size_t thread = 0; thread < crew->threads; thread++)
        if (pass_mentions_on(&crew->surveyors[thread], crew->chief, err))
            return HSLAB_FAILED;

    hslab_files_drop_pages();
    hslab_pool_release(crew->pool);
    crew->jobs = NULL;
    crew->job_count = 0;
    crew->task_count = 0;
    crew->rows = 0;
    crew->rows_in_tasks = 0;
    return HSLAB_OK;
}

static enum hslab_status add_job(struct hslab_survey_crew *crew, struct hslab_product *product,
                                 const struct hslab_part *part, struct hslab_part_summary *summary,
                                 struct hslab_error *err)
{
    if (HSLAB_GROW(crew->pool, crew->jobs, crew->job_count, err))
        return HSLAB_FAILED;
    struct job *job = &crew->jobs[crew->job_count++];
    *job = (struct job){.product = product, .part = part, .summary = summary};
    for (size_t k = 0; k < product->keys.found; k++) {
        struct hslab_rows rows = {.pool = crew->pool};
        if (hslab_table_read(&product->table, &product->keys.columns[k], part->rows.begin,
                             part->table->rows, &rows, err))
            return HSLAB_FAILED;
        job->keys[k] = rows.values;
    }
    crew->rows += part->table->rows;
    return HSLAB_OK;
}

enum hslab_status hslab_survey_crew_add(struct hslab_survey_crew *crew,
                                        struct hslab_product *product,
                                        const struct hslab_part *part,
                                        struct hslab_part_summary *summary, struct hslab_error *err)
{
    const size_t rows = part->table->rows;
    const bool suits = crew->surveyors && rows >= FEWEST_PART_ROWS && rows <= crew->most_rows &&
                       hslab_runs_need_only_keys(crew->chief->index->events, product, part);
    if (!suits)
        return survey_part(crew->chief, product, part, summary, err);

    if (add_job(crew, product, part, summary, err))
        return HSLAB_FAILED;
    if (crew->rows - crew->rows_in_tasks >= TASK_ROWS)
        end_task(crew);
    if (crew->task_count < crew->threads * TASKS_PER_THREAD && crew->rows < crew->most_rows)
        return HSLAB_OK;
    return hslab_survey_crew_finish(crew, err);
}
