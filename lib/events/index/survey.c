#include "events/index/survey.h"

#include <stdlib.h>

#include "events/readers/catalogue.h"
#include "events/runs.h"
#include "par/collective.h"

#define EXTENTS_PER_WRITE ((size_t)4096)
#define EXTENTS_PER_PAGE_DROP (16 * EXTENTS_PER_WRITE)
#define LISTED_KEYS_PER_READ ((size_t)256)
#define MOST_CACHED_MENTIONS ((size_t)1 << 22)

/*
 * What the first pass learns about a part. It is all 64-bit words, which are 0 on every rank but
 * one, so that a sum over the ranks shares it. It starts with a key, by which it is sorted.
 */
struct part_summary {
    struct hslab_extent first, last; /* its first and last runs, with source rows */
    size_t run_count;
    size_t has_event_rows; /* 0 or 1 */
    size_t out_of_order;   /* 0 or 1; a gap between runs counts too */
    /* Where its extents go in the scratch file, which has room for one extent for each row. */
    size_t offset;
};

struct cached_mention {
    struct hslab_event_key key;
    uint32_t source_plus_one; /* 0 in an unused slot */
    uint32_t code;
};

struct survey {
    struct hslab_event_index *index;
    struct hslab_unsorted_runs *unsorted;
    size_t total_rows; /* in all the products, wanted or not */

    struct part_summary *summaries; /* of all the parts, product by product */
    size_t summary_count;
    size_t *first_summary;    /* for each product in events->products */
    uint32_t *wanted_numbers; /* for each product in events->products: its number in the index */

    /* The part that is being visited. */
    uint32_t source;
    uint32_t code;    /* the product member of the struct hslab_row_run that it yields */
    size_t first_row; /* where it starts in its product */
    struct part_summary *summary;
    struct hslab_extent *unwritten;
    size_t unwritten_count;

    /* Most products have the same events, so a hash table keeps mentions from being repeated. */
    struct cached_mention *cache;
    size_t cache_mask; /* its size, which is a power of two, minus 1 */
};

enum pass { FIRST_PASS, SECOND_PASS };

static struct hslab_range source_rows(const struct survey *survey, struct hslab_range part_rows)
{
    return (struct hslab_range){.begin = survey->first_row + part_rows.begin,
                                .end = survey->first_row + part_rows.end};
}

/* The visitor of the second pass. */
static enum hslab_status keep_for_sorting(void *context, struct hslab_extent run,
                                          struct hslab_error *err)
{
    struct survey *survey = context;
    const struct hslab_keyed_run kept = {
        .key = run.key,
        .run.source = survey->source,
        .run.product = survey->code,
        .run.rows = source_rows(survey, run.rows),
    };
    return hslab_unsorted_runs_add(survey->unsorted, &kept, err);
}

/* Consecutive events of a subrun get consecutive slots, so they do not evict one another. */
static size_t hash_key(const struct hslab_event_key *key)
{
    const size_t subrun_hash =
        ((size_t)key->parts[0] * 1000003 + (size_t)key->parts[1]) * 2654435761;
    return subrun_hash + (size_t)key->parts[2];
}

/* Record that the current source has an event, unless the cache shows that as much is known. */
static enum hslab_status mention_event(struct survey *survey, const struct hslab_event_key *key,
                                       struct hslab_error *err)
{
    struct cached_mention *cached = &survey->cache[hash_key(key) & survey->cache_mask];
    if (cached->source_plus_one == survey->source + 1 && cached->code >= survey->code &&
        hslab_event_key_compare(&cached->key, key) == 0)
        return HSLAB_OK;

    *cached = (struct cached_mention){
        .key = *key,
        .source_plus_one = survey->source + 1,
        .code = survey->code,
    };
    hslab_event_source_meet(&survey->index->events->sources[survey->source], key);
    const struct hslab_extent no_rows = {.key = *key};
    return keep_for_sorting(survey, no_rows, err);
}

/* Write the current part's latest runs, if they may still serve as extents. */
static enum hslab_status write_extents(struct survey *survey, struct hslab_error *err)
{
    const struct part_summary *summary = survey->summary;
    const size_t n = survey->unwritten_count;
    survey->unwritten_count = 0;
    if (summary->run_count % EXTENTS_PER_PAGE_DROP < n)
        hslab_files_drop_pages();

    const bool wanted = survey->code == hslab_mention_code(survey->index, HSLAB_EVENT_HAS_ROWS);
    if (!wanted || summary->out_of_order)
        return HSLAB_OK;
    const size_t offset = summary->offset + (summary->run_count - n) * sizeof *survey->unwritten;
    return hslab_shared_write(survey->index->spill.file, offset, survey->unwritten,
                              n * sizeof *survey->unwritten, err);
}

/* The visitor of the first pass. */
static enum hslab_status summarise_run(void *context, struct hslab_extent run,
                                       struct hslab_error *err)
{
    struct survey *survey = context;
    struct part_summary *summary = survey->summary;
    run.rows = source_rows(survey, run.rows);

    if (summary->run_count == 0)
        summary->first = run;
    else if (run.rows.begin != summary->last.rows.end ||
             hslab_event_key_compare(&run.key, &summary->last.key) <= 0)
        summary->out_of_order = true;
    summary->last = run;
    summary->run_count++;
    survey->unwritten[survey->unwritten_count++] = run;

    if (hslab_key_has_event(&run.key)) {
        summary->has_event_rows = true;
        if (mention_event(survey, &run.key, err))
            return HSLAB_FAILED;
    }
    if (survey->unwritten_count == EXTENTS_PER_WRITE)
        return write_extents(survey, err);
    return HSLAB_OK;
}

/* Mention the events in the current source's own list, since some may have no rows. */
static enum hslab_status mention_listed_events(struct survey *survey,
                                               const struct hslab_event_source *source,
                                               struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_dataset *list;
    if (hslab_open_event_list(&local, &list, source, err))
        return HSLAB_FAILED;
    if (!list)
        return HSLAB_OK;

    struct hslab_event_key keys[LISTED_KEYS_PER_READ];
    survey->code = hslab_mention_code(survey->index, HSLAB_EVENT_IS_LISTED);
    for (size_t first = 0; first < list->shape[0]; first += LISTED_KEYS_PER_READ) {
        const size_t n = hslab_min(list->shape[0] - first, LISTED_KEYS_PER_READ);
        if (hslab_dataset_rows(list, first, n, keys, err))
            return HSLAB_FAILED;

        for (size_t i = 0; i < n; i++) {
            if (!hslab_events_keep(survey->index->events, &keys[i]))
                continue;
            if (mention_event(survey, &keys[i], err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}

/* Go through part i of product p. */
static enum hslab_status visit_part(struct survey *survey, enum pass pass, size_t p, size_t i,
                                    struct hslab_error *err)
{
    const struct hslab_event_index *index = survey->index;
    struct hslab_product *product = &index->events->products[p];
    const struct hslab_part *part = &product->parts[i];
    survey->first_row = part->rows.begin;

    if (pass == FIRST_PASS) {
        const struct hslab_extent_visitor visitor = {.visit = summarise_run, .context = survey};
        survey->summary = &survey->summaries[survey->first_summary[p] + i];
        survey->code = hslab_mention_code(index, product->wanted ? HSLAB_EVENT_HAS_ROWS
                                                                 : HSLAB_EVENT_IS_LISTED);
        if (hslab_visit_runs(index->events, product, part, visitor, err))
            return HSLAB_FAILED;
        return write_extents(survey, err);
    }

    const uint32_t number = survey->wanted_numbers[p];
    if (!product->wanted || index->products[number].segments)
        return HSLAB_OK; /* nothing to sort */
    const struct hslab_extent_visitor visitor = {.visit = keep_for_sorting, .context = survey};
    survey->code = number;
    return hslab_visit_runs(index->events, product, part, visitor, err);
}

/*
 * Imagine all the parts end to end, source by source, and their rows divided evenly among the
 * ranks. A part goes to the rank that has its middle row, so each rank opens few files. A source's
 * list of events goes to the rank that has the row after the source's last.
 */
static enum hslab_status visit_my_parts(struct survey *survey, enum pass pass,
                                        struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = survey->index->spill.world;
    const struct hslab_events *events = survey->index->events;
    const struct hslab_range mine = hslab_my_share(world, survey->total_rows + 1);
    size_t *next_part; /* for each product */
    if (HSLAB_NEW(&local, next_part, events->product_count, err))
        return HSLAB_FAILED;

    size_t rows_before = 0;
    for (size_t s = 0; s < events->source_count; s++) {
        struct hslab_event_source *source = &events->sources[s];
        survey->source = (uint32_t)s;

        for (size_t p = 0; p < events->product_count; p++) {
            const struct hslab_product *product = &events->products[p];
            const size_t i = next_part[p];
            if (i == product->part_count || product->parts[i].source != source)
                continue; /* the source has no part of this product */
            next_part[p]++;

            const size_t middle = rows_before + product->parts[i].table->rows / 2;
            rows_before += product->parts[i].table->rows;
            if (middle < mine.begin || middle >= mine.end)
                continue;
            hslab_report_progress(world, "indexing", middle - mine.begin, mine.end - mine.begin);
            if (visit_part(survey, pass, p, i, err))
                return HSLAB_FAILED;
        }

        const bool list_is_mine = rows_before >= mine.begin && rows_before < mine.end;
        if (pass == FIRST_PASS && list_is_mine) {
            if (mention_listed_events(survey, source, err))
                return HSLAB_FAILED;
        }
        hslab_event_source_rest(source);
    }
    return HSLAB_OK;
}

/* Give every rank all the summaries. Collective. */
static void share_summaries(struct survey *survey, const struct hslab_world *world)
{
    /* Every rank has the offsets already, and only one copy may enter the sum. */
    if (world->rank != 0) {
        for (size_t i = 0; i < survey->summary_count; i++)
            survey->summaries[i].offset = 0;
    }
    const size_t words = survey->summary_count * sizeof *survey->summaries / sizeof(size_t);
    hslab_all_reduce(world, survey->summaries, words, HSLAB_SUM);
}

/* Whether some parts, which are sorted by their first keys, are in order when put end to end. */
static bool parts_are_in_order(const struct part_summary *parts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (parts[i].out_of_order)
            return false;
        if (i > 0 && hslab_event_key_compare(&parts[i - 1].last.key, &parts[i].first.key) >= 0)
            return false;
    }
    return true;
}

/* Make each part a segment, if that puts the product in order. This reorders the summaries. */
static enum hslab_status make_segments(struct hslab_indexed_product *indexed,
                                       struct part_summary *parts, struct hslab_error *err)
{
    size_t count = 0;
    for (size_t i = 0; i < indexed->product->part_count; i++) {
        if (parts[i].has_event_rows)
            indexed->has_event_rows = true;
        if (parts[i].run_count > 0)
            parts[count++] = parts[i];
    }
    qsort(parts, count, sizeof *parts, hslab_event_key_order);
    if (!parts_are_in_order(parts, count))
        return HSLAB_OK;

    if (HSLAB_NEW(indexed->index->pool, indexed->segments, count + 1, err))
        return HSLAB_FAILED;
    size_t extents = 0;
    size_t rows = 0;
    for (size_t i = 0; i < count; i++) {
        indexed->segments[i] = (struct hslab_extent_segment){
            .first_extent = extents,
            .first_row = rows,
            .stored_row = parts[i].first.rows.begin,
            .offset = parts[i].offset,
        };
        extents += parts[i].run_count;
        rows += parts[i].last.rows.end - parts[i].first.rows.begin;
    }
    indexed->segments[count] =
        (struct hslab_extent_segment){.first_extent = extents, .first_row = rows};
    indexed->segment_count = count;
    indexed->extents.rows = extents;
    indexed->rows.rows = rows;
    return HSLAB_OK;
}

static enum hslab_status make_all_segments(struct survey *survey, struct hslab_error *err)
{
    struct hslab_event_index *index = survey->index;
    for (size_t p = 0; p < index->events->product_count; p++) {
        if (!index->events->products[p].wanted)
            continue;
        if (make_segments(&index->products[survey->wanted_numbers[p]],
                          &survey->summaries[survey->first_summary[p]], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Allocate what the survey needs, and give each part its place in the scratch file. */
static enum hslab_status start_survey(struct hslab_pool *pool, struct survey *survey, size_t memory,
                                      struct hslab_error *err)
{
    const struct hslab_events *events = survey->index->events;
    for (size_t p = 0; p < events->product_count; p++)
        survey->summary_count += events->products[p].part_count;
    if (HSLAB_NEW(pool, survey->summaries, survey->summary_count, err) ||
        HSLAB_NEW(pool, survey->first_summary, events->product_count, err) ||
        HSLAB_NEW(pool, survey->wanted_numbers, events->product_count, err))
        return HSLAB_FAILED;

    size_t next_summary = 0;
    size_t longest_part = 1;
    uint32_t wanted = 0;
    for (size_t p = 0; p < events->product_count; p++) {
        const struct hslab_product *product = &events->products[p];
        survey->first_summary[p] = next_summary;
        if (product->wanted)
            survey->wanted_numbers[p] = wanted++;

        for (size_t i = 0; i < product->part_count; i++) {
            const size_t rows = product->parts[i].table->rows;
            survey->summaries[next_summary++].offset =
                survey->total_rows * sizeof(struct hslab_extent);
            survey->total_rows += rows;
            longest_part = hslab_max(longest_part, rows);
        }
    }

    /* No part has more events than rows, so a larger cache would be of little use. */
    const size_t limit = hslab_min(MOST_CACHED_MENTIONS, memory / 2 / sizeof *survey->cache);
    size_t cache_size = 1;
    while (cache_size < hslab_min(longest_part, limit))
        cache_size *= 2;
    survey->cache_mask = cache_size - 1;
    return HSLAB_NEW(pool, survey->cache, cache_size, err) ||
           HSLAB_BULK(pool, survey->unwritten, EXTENTS_PER_WRITE, err);
}

enum hslab_status hslab_survey_sources(struct hslab_pool *pool,
                                       struct hslab_unsorted_runs *unsorted,
                                       struct hslab_event_index *index, size_t memory,
                                       struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = index->spill.world;
    struct survey survey = {.index = index, .unsorted = unsorted};

    enum hslab_status status = hslab_unsorted_runs_start(pool, unsorted, err) ||
                               start_survey(&local, &survey, memory, err) ||
                               visit_my_parts(&survey, FIRST_PASS, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    share_summaries(&survey, world);

    status = make_all_segments(&survey, err) || visit_my_parts(&survey, SECOND_PASS, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    index->keys_offset = survey.total_rows * sizeof(struct hslab_extent);
    return hslab_unsorted_runs_finish(unsorted, world, err);
}
