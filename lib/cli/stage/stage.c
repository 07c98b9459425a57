#include "cli/stage/stage.h"

#include "cli/main.h"

enum { MOST_OPTIONS = 32 };

/* A job reaches the definition through its settings, as a tool's run() reaches its own. */
struct settings {
    const struct hslab_stage_definition *definition;
    const char *values[MOST_OPTIONS];
    bool bare;
    const char *prefix;
};

/* All that a request points to. It must not move. */
struct tool {
    struct settings defaults;
    struct hslab_option options[MOST_OPTIONS + 3];
    struct hslab_command command;
    struct hslab_request request;
};

static size_t count_options(const struct hslab_stage_definition *definition)
{
    size_t count = 0;
    while (definition->options && definition->options[count].name)
        count++;
    return count;
}

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    const struct hslab_stage_definition *definition = settings->definition;
    if (count_options(definition) > MOST_OPTIONS)
        return hslab_misuse(err, "a stage can have at most %d options", MOST_OPTIONS);

    struct hslab_stage_state *state;
    if (hslab_agree(job->world, HSLAB_NEW(job->pool, state, 1, err), err))
        return HSLAB_FAILED;
    *state = (struct hslab_stage_state){
        .stage = {.pool = job->pool, .world = job->world, .context = definition->context},
        .job = job,
        .definition = definition,
        .values = settings->values,
        .bare = settings->bare,
        .prefix = settings->prefix,
        .memory_left = job->memory / 2,
        .batch.pool = job->pool,
    };

    hslab_error_set(err, HSLAB_FAULT, "the stage failed"); /* unless it says why */
    if (hslab_agree(job->world, definition->run(&state->stage, err), err))
        return HSLAB_FAILED;
    if (definition->writes && !job->result.write)
        return hslab_misuse(err, "the stage has added no column or field to write");
    return HSLAB_OK;
}

static void list_options(struct hslab_option *options,
                         const struct hslab_stage_definition *definition)
{
    const size_t count = hslab_min(count_options(definition), MOST_OPTIONS);
    for (size_t i = 0; i < count; i++) {
        const struct hslab_stage_option *option = &definition->options[i];
        options[i] = (struct hslab_option){
            .name = option->name,
            .type = HSLAB_OPTION_TEXT,
            .value = option->value,
            .offset = HSLAB_SETTING(values) + i * sizeof(const char *),
            .help = option->help ? option->help : "",
        };
    }
    if (definition->writes && definition->input != HSLAB_STAGE_NOTHING) {
        options[count] = (struct hslab_option)HSLAB_BARE_OPTION(bare);
        options[count + 1] = (struct hslab_option)HSLAB_PREFIX_OPTION(prefix);
    }
}

static void make_tool(struct tool *tool, const struct hslab_stage_definition *definition)
{
    static const unsigned kinds[] = {
        [HSLAB_STAGE_ROWS] = HSLAB_READS_ROWS,
        [HSLAB_STAGE_PIECES] = HSLAB_READS(HSLAB_MESH),
        [HSLAB_STAGE_NOTHING] = 0,
    };
    *tool = (struct tool){.defaults.definition = definition};
    list_options(tool->options, definition);
    tool->command = (struct hslab_command){
        .name = definition->name,
        .summary = definition->summary ? definition->summary : "",
        .reads = kinds[definition->input],
        .traits = definition->input == HSLAB_STAGE_ROWS ? HSLAB_ANY_TRAITS : 0,
        .delivery = definition->writes ? HSLAB_WRITES : HSLAB_PRINTS,
        .takes = HSLAB_TAKES_MEMORY,
        .options = tool->options,
        HSLAB_DEFAULT_SETTINGS(tool->defaults),
        .run = run,
    };
    hslab_request_start(&tool->request, &tool->command);
    snprintf(tool->request.tool, sizeof tool->request.tool, "%s", definition->name);
}

int hslab_stage_main(const struct hslab_stage_definition *definition, int argc, char **argv)
{
    struct tool tool;
    make_tool(&tool, definition);
    return hslab_main_for(&tool.request, argc, argv);
}

enum hslab_status hslab_stage_run(const struct hslab_stage_definition *definition,
                                  const struct hslab_world *world, int argc, char **argv,
                                  struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct tool tool;
    make_tool(&tool, definition);
    struct hslab_request *request = &tool.request;
    enum hslab_status status = hslab_request_parse(&local, request, argc, argv, err);
    if (status == HSLAB_OK && (request->shared.help || request->shared.version))
        status = hslab_misuse(err, "--help and --version are for hslab_stage_main()");
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    struct hslab_world with_progress = *world;
    bool differs;
    hslab_faults_watch();
    hslab_h5_start();
    status = hslab_job_run(request, &with_progress, request->operands, &differs, err);
    hslab_faults_ignore();
    return status;
}

const char *hslab_stage_option(const struct hslab_stage *stage, const char *name)
{
    const struct hslab_stage_state *state = hslab_state_of(stage);
    const size_t count = count_options(state->definition);
    const size_t i = HSLAB_INDEX_OF(name, state->definition->options, count);
    return i < count ? state->values[i] : NULL;
}
