/* hslab h5layout: convert, verify, compare and measure event files in eight layouts. */
#include "cli/events/experiment.h"
#include "cli/main.h"
#include "events/diff.h"
#include "events/index/build.h"
#include "events/index/flaws.h"
#include "events/layouts/write.h"
#include "events/readers/verify.h"
#include "events/skim.h"
#include "format/events/bench.h"
#include "format/events/load.h"
#include "format/operands.h"

enum { CONVERT, VERIFY, DIFF, BENCH };

#define MAX_COMPRESSION 9

struct settings {
    struct hslab_layout_params params;
    struct hslab_mentions sequences;
    const char *sequence_counts;
    const char *keys;
    const char *products;
    struct hslab_mentions events;
    const char *events_from;
    const char *whole;
    struct hslab_mentions follows;
    struct hslab_mentions pointers;
    enum hslab_repeats repeats;
};

static const struct settings defaults = {.params.layout = HSLAB_NO_LAYOUT,
                                         .repeats = HSLAB_JUDGE_REPEATS};

static const struct hslab_option options[] = {
    {"to", HSLAB_OPTION_CHOICE, HSLAB_LAYOUT_CHOICES, HSLAB_SETTING(params.layout),
     "the layout to write", .verbs = "convert|bench"},
    {"writers", HSLAB_OPTION_POSITIVE, "N", HSLAB_SETTING(params.shards),
     "sharded: how many shards (1)", .verbs = "convert|bench"},
    {"extents", HSLAB_OPTION_CHOICE, "references|attributes", HSLAB_SETTING(params.extents),
     "per-product: how they are stored (references)", .verbs = "convert|bench"},
    {"sequence", HSLAB_OPTION_EACH, "NAME=A,B", HSLAB_SETTING(sequences),
     "group these products (by module)", .verbs = "convert|bench"},
    {"sequences", HSLAB_OPTION_TEXT, "N,...", HSLAB_SETTING(sequence_counts),
     "bench: time generators that feed N writers", .verbs = "bench"},
    {"process", HSLAB_OPTION_TEXT, "NAME", HSLAB_SETTING(params.process),
     "the name of the process to record", .verbs = "convert|bench"},
    {"compress", HSLAB_OPTION_COUNT, "LEVEL", HSLAB_SETTING(params.compression),
     "deflate, from 1 to 9 (0: none)", .verbs = "convert|bench"},
    {"keys", HSLAB_OPTION_TEXT, "A,B,C", HSLAB_SETTING(keys),
     "the one to three columns of an event's key"},
    {"products", HSLAB_OPTION_TEXT, "A,B", HSLAB_SETTING(products),
     "take only these products or modules"},
    {"events", HSLAB_OPTION_EACH, "KEYS", HSLAB_SETTING(events),
     "take only RUN[:SUBRUN[:EVENT]], or a range A-B", .verbs = "convert|diff|bench"},
    {"events-from", HSLAB_OPTION_TEXT, "TABLE", HSLAB_SETTING(events_from),
     "take only the events whose keys are in this table", .verbs = "convert|diff|bench"},
    {"whole", HSLAB_OPTION_TEXT, "A,B", HSLAB_SETTING(whole),
     "keep all the rows of these products in a skim"},
    {"follow", HSLAB_OPTION_EACH, "TABLE=LEADER", HSLAB_SETTING(follows),
     "a table with no keys has the rows of this one"},
    {"pointer", HSLAB_OPTION_EACH, "TABLE:COLUMN=TARGET", HSLAB_SETTING(pointers),
     "a column has row numbers of this table, or of none"},
    {"repeated", HSLAB_OPTION_CHOICE, "once|each", HSLAB_SETTING(repeats),
     "how to keep rows of a subrun, run or file that inputs repeat"},
    {0},
};

static enum hslab_status check_options(const struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    const struct hslab_layout_params *params = &settings->params;
    if (settings->sequence_counts) {
        if (hslab_job_refuse(job, "sequence|extents|process", "is not for bench --sequences", err))
            return HSLAB_FAILED;
    } else if (job->request->verb == CONVERT) {
        if (params->layout == HSLAB_NO_LAYOUT)
            return hslab_misuse(err, "--to is required");
        const bool stray_writers = params->shards > 0 && params->layout != HSLAB_SHARDED;
        const bool stray_extents =
            params->extents == HSLAB_EXTENTS_IN_ATTRIBUTES && params->layout != HSLAB_PER_PRODUCT;
        if (stray_writers || stray_extents)
            return hslab_misuse(err, "--writers is for sharded, and --extents for per-product");
    } else if (params->layout != HSLAB_NO_LAYOUT) {
        return hslab_misuse(err, "--to is for convert, and for bench with --sequences");
    }

    if (params->compression > MAX_COMPRESSION || params->shards > HSLAB_MAX_SHARDS)
        return hslab_misuse(err, "--compress can be at most %d, and --writers %d", MAX_COMPRESSION,
                            HSLAB_MAX_SHARDS);
    return HSLAB_OK;
}

static enum hslab_status list_values(struct hslab_pool *pool, struct hslab_names *values,
                                     struct hslab_mentions mentions, struct hslab_error *err)
{
    for (size_t i = 0; i < mentions.count; i++)
        if (hslab_names_add(pool, values, mentions.items[i].value, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

/* Give events the options that say which of them to take. */
static enum hslab_status select_events(struct hslab_events *events, const struct settings *settings,
                                       struct hslab_error *err)
{
    struct hslab_view view = {0};
    for (size_t i = 0; i < settings->events.count; i++) {
        const char *range = settings->events.items[i].value;
        if (hslab_add_format_option(events->pool, &view, "events", range, err))
            return HSLAB_FAILED;
    }
    events->event_range = hslab_view_option(&view, "events");
    events->key_list = settings->keys;
    events->product_list = settings->products;
    events->whole_list = settings->whole;
    events->repeats = settings->repeats;
    return list_values(events->pool, &events->follows, settings->follows, err) ||
           list_values(events->pool, &events->declared_pointers, settings->pointers, err);
}

/* Open the table of --events-from, unless it is open, and keep only its events. Collective. */
static enum hslab_status skim(struct hslab_job *job, struct hslab_events *events,
                              struct hslab_input *table, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    if (!settings->events_from)
        return HSLAB_OK;
    if (!table->table &&
        hslab_job_open(job, table, settings->events_from, HSLAB_READS(HSLAB_TABLE), err))
        return HSLAB_FAILED;
    return hslab_skim_events(events, table->table, err);
}

/*
 * Load count operands, from the one numbered first, as one set, and index it. skim_table is zeroed
 * before the job's first call. Collective.
 */
static enum hslab_status index_operands(struct hslab_job *job, struct hslab_event_index **index,
                                        size_t first, size_t count, struct hslab_input *skim_table,
                                        struct hslab_error *err)
{
    struct hslab_events *events = NULL;
    const enum hslab_status status =
        HSLAB_NEW(job->pool, *index, 1, err) || HSLAB_NEW(job->pool, events, 1, err);
    if (hslab_agree(job->world, status, err))
        return HSLAB_FAILED;
    *events = (struct hslab_events){
        .pool = job->pool,
        .world = job->world,
        .operands = &job->input.manifest.sources[first],
        .source_count = count,
    };
    if (hslab_agree(job->world, select_events(events, job->settings, err), err))
        return HSLAB_FAILED;
    if (hslab_events_load(events, err))
        return HSLAB_FAILED;
    if (hslab_input_watch(job->pool, job->world, &job->input, events->companion_paths, err))
        return HSLAB_FAILED;
    if (skim(job, events, skim_table, err))
        return HSLAB_FAILED;
    return hslab_index_events(job->pool, *index, job->world, events, job->memory, err);
}

/* The same for all the operands. Collective. */
static enum hslab_status index_all(struct hslab_job *job, struct hslab_event_index **index,
                                   struct hslab_error *err)
{
    struct hslab_input skim_table = {0};
    return index_operands(job, index, 0, job->input.manifest.source_count, &skim_table, err);
}

/* Gather the options that say how to write a set. */
static enum hslab_status get_params(struct hslab_job *job, struct hslab_layout_params *params,
                                    size_t default_shards, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    *params = settings->params;
    if (params->shards == 0)
        params->shards = default_shards;
    return list_values(job->pool, &params->sequences, settings->sequences, err);
}

/* Tell of signs that an input is broken, which lose nothing in a merge. Collective. */
static enum hslab_status note_flaws(struct hslab_job *job, const struct hslab_event_index *index,
                                    struct hslab_error *err)
{
    const char *flaws[3];
    if (hslab_find_missing_table(job->pool, &flaws[0], index, err))
        return HSLAB_FAILED;
    const enum hslab_status status =
        hslab_find_event_listed_twice(job->pool, &flaws[1], index, err) ||
        hslab_find_region_attribute(job->pool, &flaws[2], index, err);
    if (hslab_agree(job->world, status, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < HSLAB_LENGTH(flaws); i++)
        if (flaws[i])
            hslab_job_note(job, "%s", flaws[i]);
    return HSLAB_OK;
}

static enum hslab_status convert(struct hslab_job *job, struct hslab_error *err)
{
    if (hslab_job_expect(job, HSLAB_RESULT_OTHER, err))
        return HSLAB_FAILED;
    struct hslab_event_set *set;
    const enum hslab_status status =
        HSLAB_NEW(job->pool, set, 1, err) || get_params(job, &set->params, 1, err);
    if (hslab_agree(job->world, status, err))
        return HSLAB_FAILED;
    if (index_all(job, &set->index, err))
        return HSLAB_FAILED;
    if (note_flaws(job, set->index, err))
        return HSLAB_FAILED;

    job->result = hslab_events_result(set);
    return HSLAB_OK;
}

static enum hslab_status verify(struct hslab_job *job, struct hslab_error *err)
{
    struct hslab_event_index *index;
    if (index_all(job, &index, err))
        return HSLAB_FAILED;
    if (hslab_verify_events(job->world, index, err))
        return HSLAB_FAILED;
    if (note_flaws(job, index, err))
        return HSLAB_FAILED;

    if (job->world->rank == 0)
        printf("%zu events agree with their index\n", index->keys.rows);
    return HSLAB_OK;
}

/* Compare the first operand with all the others together. */
static enum hslab_status diff(struct hslab_job *job, struct hslab_error *err)
{
    const size_t operands = job->input.manifest.source_count;
    if (operands < 2)
        return hslab_misuse(err, "diff compares a set with another, or with several files");

    struct hslab_event_index *first;
    struct hslab_event_index *others;
    struct hslab_input skim_table = {0};
    if (index_operands(job, &first, 0, 1, &skim_table, err))
        return HSLAB_FAILED;
    if (index_operands(job, &others, 1, operands - 1, &skim_table, err))
        return HSLAB_FAILED;
    struct hslab_span lines;
    if (hslab_diff_events(job->pool, &lines, job->world, first, others, err))
        return HSLAB_FAILED;

    job->differs = lines.bytes > 0;
    if (job->world->rank == 0)
        fwrite(lines.data, 1, lines.bytes, stdout);
    return HSLAB_OK;
}

/* Time the layouts or, with --sequences, a program that writes them. Collective. */
static enum hslab_status measure(struct hslab_job *job, const char **text,
                                 struct hslab_event_index *index,
                                 const struct hslab_layout_params *params, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    if (!settings->sequence_counts)
        return hslab_bench_layouts(job->pool, text, job->world, index, params, err);
    const struct hslab_experiment experiment = {
        .index = index,
        .sequence_counts = settings->sequence_counts,
        .layout = params->layout,
        .shards = settings->params.shards,
        .compression = params->compression,
        .memory = job->memory,
    };
    return hslab_run_experiment(job->pool, text, job->world, &experiment, err);
}

static enum hslab_status bench(struct hslab_job *job, struct hslab_error *err)
{
    if (hslab_job_expect(job, HSLAB_RESULT_REPORT, err))
        return HSLAB_FAILED;
    struct hslab_layout_params params;
    struct hslab_span *bytes;
    const enum hslab_status status =
        HSLAB_NEW(job->pool, bytes, 1, err) || get_params(job, &params, job->world->size, err);
    if (hslab_agree(job->world, status, err))
        return HSLAB_FAILED;

    struct hslab_event_index *index;
    if (index_all(job, &index, err))
        return HSLAB_FAILED;
    const char *text;
    if (measure(job, &text, index, &params, err))
        return HSLAB_FAILED;

    if (job->request->shared.output) {
        *bytes = (struct hslab_span){.data = (void *)text, .bytes = strlen(text)};
        job->result = hslab_bytes_result(bytes);
    } else if (job->world->rank == 0) {
        fputs(text, stdout);
    }
    return HSLAB_OK;
}

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    if (check_options(job, err))
        return HSLAB_FAILED;
    switch (job->request->verb) {
    case CONVERT:
        return convert(job, err);
    case VERIFY:
        return verify(job, err);
    case DIFF:
        return diff(job, err);
    default:
        return bench(job, err);
    }
}

static enum hslab_delivery choose_delivery(const struct hslab_request *request)
{
    static const enum hslab_delivery by_verb[] = {
        [CONVERT] = HSLAB_WRITES,
        [VERIFY] = HSLAB_PRINTS,
        [DIFF] = HSLAB_DIFFS,
        [BENCH] = HSLAB_DRAWS,
    };
    return by_verb[request->verb];
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "h5layout",
        .summary = "Merge or skim event files with convert; or verify, compare or time them.",
        .example = "for s in 1 2 3; do hslab gen events --seed $s -o subrun$s.h5; done\n"
                   "hslab h5layout convert --to flat subrun*.h5 -o run.h5",
        .verbs = "convert|verify|diff|bench",
        .choose_delivery = choose_delivery,
        .reads = HSLAB_READS(HSLAB_EVENTS),
        .delivery = HSLAB_WRITES,
        .lacks = "path",
        .takes = HSLAB_TAKES_MEMORY,
        .options = options,
        HSLAB_DEFAULT_SETTINGS(defaults),
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
