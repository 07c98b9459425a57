#include "events/index/survey.h"

#include <stdlib.h>

#include "events/index/surveyor.h"
#include "events/readers/catalogue.h"
#include "events/runs.h"
#include "par/collective.h"

#define LISTED_KEYS_PER_READ ((size_t)256)

struct survey {
    struct hslab_event_index *index;
    struct hslab_unsorted_runs *unsorted;
    size_t total_rows; /* in all the products, wanted or not */

    struct hslab_part_summary *summaries; /* of all the parts, product by product */
    size_t summary_count;
    size_t *first_summary;    /* for each product in events->products */
    uint32_t *wanted_numbers; /* for each product in events->products: its number in the index */

    struct hslab_surveyor surveyor;
    struct hslab_survey_crew *crew;

    /* The part that is being visited. */
    uint32_t source;
    uint32_t product; /* its number in the index */
    size_t first_row; /* where the part starts in its product */
};

enum pass { FIRST_PASS, SECOND_PASS };

/* The visitor of the second pass. */
static enum hslab_status keep_for_sorting(void *context, struct hslab_extent run,
                                          struct hslab_error *err)
{
    struct survey *survey = context;
    const struct hslab_keyed_run kept = {
        .key = run.key,
        .run.source = survey->source,
        .run.product = survey->product,
        .run.rows = {survey->first_row + run.rows.begin, survey->first_row + run.rows.end},
    };
    return hslab_unsorted_runs_add(survey->unsorted, &kept, err);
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
    const uint32_t code = hslab_mention_code(survey->index, HSLAB_EVENT_IS_LISTED);
    for (size_t first = 0; first < list->shape[0]; first += LISTED_KEYS_PER_READ) {
        const size_t n = hslab_min(list->shape[0] - first, LISTED_KEYS_PER_READ);
        if (hslab_dataset_rows(list, first, n, keys, err))
            return HSLAB_FAILED;

        for (size_t i = 0; i < n; i++) {
            if (!hslab_events_keep(survey->index->events, &keys[i]))
                continue;
            if (hslab_surveyor_mention(&survey->surveyor, survey->source, code, &keys[i], err))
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
    if (pass == FIRST_PASS)
        return hslab_survey_crew_add(survey->crew, product, part,
                                     &survey->summaries[survey->first_summary[p] + i], err);

    const uint32_t number = survey->wanted_numbers[p];
    if (!product->wanted || index->products[number].segments)
        return HSLAB_OK; /* nothing to sort */
    const struct hslab_extent_visitor visitor = {.visit = keep_for_sorting, .context = survey};
    survey->product = number;
    survey->first_row = part->rows.begin;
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
    return hslab_survey_crew_finish(survey->crew, err);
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
static bool parts_are_in_order(const struct hslab_part_summary *parts, size_t count)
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
                                       struct hslab_part_summary *parts, struct hslab_error *err)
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

    survey->surveyor =
        (struct hslab_surveyor){.pool = pool, .index = survey->index, .unsorted = survey->unsorted};
    const size_t my_rows = survey->total_rows / survey->index->spill.world->size;
    return hslab_surveyor_start(&survey->surveyor, longest_part, memory, err) ||
           hslab_survey_crew_start(pool, &survey->crew, &survey->surveyor, my_rows, memory / 2,
                                   err);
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
