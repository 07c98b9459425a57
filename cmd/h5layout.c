/* hslab h5layout: convert, verify, compare and measure event files in eight layouts. */
#include "cli/main.h"
#include "events/diff.h"
#include "format/events/bench.h"

enum { CONVERT, VERIFY, DIFF, BENCH };

struct settings {
    struct hslab_layout_params params;
    struct hslab_events model;
    struct hslab_mentions sequences;
};

static const struct settings defaults = {.params = {HSLAB_FOREIGN}};

static const struct hslab_option options[] = {
    {"to", HSLAB_OPTION_CHOICE, HSLAB_LAYOUT_CHOICES, HSLAB_SETTING(params.layout),
     "the layout to write"},
    {"writers", HSLAB_OPTION_POSITIVE, "N", HSLAB_SETTING(params.writers),
     "sharded: how many shards (1)"},
    {"extents", HSLAB_OPTION_CHOICE, "references|attributes", HSLAB_SETTING(params.extents),
     "per-product: how they are stored (references)"},
    {"sequence", HSLAB_OPTION_EACH, "NAME=A,B", HSLAB_SETTING(sequences),
     "group these products (by module)"},
    {"process", HSLAB_OPTION_TEXT, "NAME", HSLAB_SETTING(params.process),
     "the name of the process to record"},
    {"compress", HSLAB_OPTION_COUNT, "LEVEL", HSLAB_SETTING(params.level),
     "deflate, from 1 to 9 (0: none)"},
    {"keys", HSLAB_OPTION_TEXT, "A,B,C", HSLAB_SETTING(model.key_list),
     "the one to three columns of an event's key"},
    {"products", HSLAB_OPTION_TEXT, "A,B", HSLAB_SETTING(model.product_list),
     "take only these products or modules"},
    {"events", HSLAB_OPTION_TEXT, "KEYS", HSLAB_SETTING(model.event_range),
     "take only RUN[:SUBRUN[:EVENT]], or a range A-B"},
    {0},
};

static enum hslab_status check_options(struct hslab_job *job, struct hslab_layout_params *params,
                                       struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    if ((job->request->verb == CONVERT) == (params->layout == HSLAB_FOREIGN))
        return hslab_misuse(err, job->request->verb == CONVERT ? "--to is required"
                                                               : "--to is for convert");
    if (job->request->verb == CONVERT && ((params->writers && params->layout != HSLAB_SHARDED) ||
                                          (params->extents && params->layout != HSLAB_PER_PRODUCT)))
        return hslab_misuse(err, "--writers is for sharded, and --extents for per-product");
    if (params->level > 9 || params->writers > HSLAB_MAX_SHARDS)
        return hslab_misuse(err, "--compress can be at most 9, and --writers %d", HSLAB_MAX_SHARDS);
    if (job->request->verb == VERIFY && settings->model.event_range)
        return hslab_misuse(err, "verify takes no --events");
    if (job->request->verb == DIFF && job->input.manifest.source_count < 2)
        return hslab_misuse(err, "diff compares a set with another, or with several files");
    params->writers = params->writers               ? params->writers
                      : job->request->verb == BENCH ? job->world->size
                                                    : 1;
    for (size_t i = 0; i < settings->sequences.count; i++)
        if (hslab_names_add(job->pool, &params->sequences, settings->sequences.items[i].value, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

static enum hslab_status load(struct hslab_job *job, struct hslab_events **events, size_t first,
                              size_t count, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    if (HSLAB_NEW(job->pool, *events, 1, err))
        return HSLAB_FAILED;
    **events = (struct hslab_events){job->pool,
                                     job->input.manifest.sources + first,
                                     count,
                                     settings->model.key_list,
                                     settings->model.product_list,
                                     settings->model.event_range};
    return hslab_events_load(*events, err) ||
           (job->output &&
            hslab_output_protect(job->output,
                                 &(struct hslab_manifest){.dependencies = (*events)->files}, err));
}

/* Collective. */
static enum hslab_status report(struct hslab_job *job, const struct hslab_layout_params *params,
                                struct hslab_event_index *sets, struct hslab_error *err)
{
    struct hslab_span lines = {0};
    const char *text = NULL;
    if (job->request->verb == VERIFY ? hslab_verify_events(job->world, sets, err)
        : job->request->verb == DIFF
            ? hslab_diff_events(job->pool, job->world, sets, &lines, err)
            : hslab_bench_layouts(job->pool, job->world, sets, *params, &text, err) ||
                  hslab_broadcast_text(job->pool, job->world, &text, err))
        return HSLAB_FAILED;
    job->differs = lines.bytes;
    lines = text ? (struct hslab_span){(void *)text, strlen(text)} : lines;
    if (job->output)
        return hslab_output_put(job->output, lines.data, lines.bytes, err);
    if (!job->world->rank && job->request->verb == VERIFY)
        printf("%zu events agree with their index\n", sets->keys.rows);
    else if (!job->world->rank)
        fwrite(lines.data, 1, lines.bytes, stdout);
    return HSLAB_OK;
}

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    struct hslab_layout_params params = settings->params;
    const size_t count = job->request->verb == DIFF ? 2 : 1;
    struct hslab_event_index *sets = NULL;
    struct hslab_events *events = NULL;
    if (hslab_agree(job->world,
                    check_options(job, &params, err) || HSLAB_NEW(job->pool, sets, count, err),
                    err))
        return HSLAB_FAILED;
    for (size_t s = 0; s < count; s++)
        if (hslab_agree(job->world,
                        load(job, &events, s,
                             s + 1 < count ? 1 : job->input.manifest.source_count - s, err),
                        err) ||
            hslab_index_events(job->pool, &sets[s], job->world, events, job->memory, err))
            return HSLAB_FAILED;
    return job->request->verb == CONVERT ? hslab_write_events(job->output, sets, &params, err)
                                         : report(job, &params, sets, err);
}

static enum hslab_delivery choose_delivery(const struct hslab_request *request)
{
    static const enum hslab_delivery by_verb[] = {[CONVERT] = HSLAB_WRITES,
                                                  [VERIFY] = HSLAB_PRINTS,
                                                  [DIFF] = HSLAB_DIFFS,
                                                  [BENCH] = HSLAB_DRAWS};
    return by_verb[request->verb];
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "h5layout",
        .summary = "Convert, verify, compare and measure event files in eight layouts.",
        .example =
            "mpiexec -n 4 hslab h5layout convert --to sharded --writers 3 sample_*.h5 -o run.h5",
        .verbs = "convert|verify|diff|bench",
        .choose_delivery = choose_delivery,
        .reads = HSLAB_READS(HSLAB_EVENTS),
        .delivery = HSLAB_WRITES,
        .takes = HSLAB_TAKES_MEMORY,
        .options = options,
        HSLAB_DEFAULT_SETTINGS(defaults),
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
