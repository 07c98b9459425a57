#include "cli/main.h"

#include <malloc.h>

#include <stdarg.h>

#include "cli/common.h"
#include "cli/memory.h"
#include "cli/pipe.h"
#include "cli/progress.h"
#include "cli/signals.h"
#include "format/healpix/list.h"
#include "par/collective.h"
#include "pipe/scratch.h"
#include "table/view.h"

enum { EXIT_FAULT = 1, EXIT_USAGE };

/* One run of a command. */
struct run {
    const struct hslab_command *command;
    struct hslab_job job;
    struct hslab_names operands;
    const char *line;
    bool input_waits; /* a manifest is due on standard input, and has not been read */
};

static enum hslab_status take_verb(struct run *run, struct hslab_error *err)
{
    const char *verbs = run->command->verbs;
    if (verbs && !run->operands.count)
        return hslab_misuse(err, "start with %s", verbs);
    if (verbs && !hslab_parse_choice(verbs, run->operands.items[0], &run->job.verb))
        return hslab_misuse(err, "start with %s, not '%s'", verbs, run->operands.items[0]);
    if (verbs) {
        run->operands.items++;
        run->operands.count--;
    }
    run->job.operands = run->operands;
    if (run->operands.count && !run->command->reads && !run->command->operands)
        return hslab_misuse(err, "unexpected operand '%s'", run->operands.items[0]);
    return HSLAB_OK;
}

static enum hslab_result result_of(const struct run *run)
{
    const struct hslab_command *command = run->command;
    if (command->only_prints && *command->only_prints)
        return HSLAB_PRINTS;
    return command->verb_results ? command->verb_results[run->job.verb] : command->result;
}

static enum hslab_status parse(struct run *run, int argc, char **argv, struct hslab_error *err)
{
    struct hslab_pool *pool = run->job.pool;
    const enum hslab_status status =
        hslab_parse_options(pool, hslab_option_tables_of(run->command), argc, argv, &run->operands,
                            &run->job.given, err);
    if (hslab_common.help || hslab_common.version)
        return HSLAB_OK;
    run->input_waits = run->command->reads && !hslab_common.list &&
                       run->operands.count == (run->command->verbs != NULL);
    return status || take_verb(run, err) || hslab_common_steps(pool, err) ||
           HSLAB_CHECK_POINTER(run->line =
                                   hslab_command_line(pool, run->job.tool, argc, argv, err));
}

/* Collective. */
static enum hslab_status open_input(struct run *run, struct hslab_error *err)
{
    struct hslab_job *job = &run->job;
    struct hslab_manifest *manifest = &job->input.manifest;
    const bool piped = run->input_waits;
    run->input_waits = false;
    if (piped ? hslab_pipe_receive(job->pool, manifest, job->world, hslab_common.keep, err)
              : hslab_agree(
                    job->world,
                    hslab_input_name(job->pool, manifest, run->operands, job->view.dtype, err) ||
                        (hslab_common.list &&
                         hslab_read_map_list(job->pool, manifest, hslab_common.list, err)),
                    err))
        return HSLAB_FAILED;

    for (size_t i = 0; hslab_common.path && i < manifest->source_count; i++)
        if (!manifest->sources[i].path)
            manifest->sources[i].path = hslab_common.path;
    /* These change which files the reader depends on. */
    if (hslab_common.path || job->view.only_named)
        manifest->dependency_stamp = NULL;
    return hslab_agree(
        job->world,
        hslab_view_extend(job->pool, &manifest->view, &job->view, hslab_common.path, err) ||
            hslab_input_open(job->pool, &job->input, run->command->reads, err),
        err);
}

enum hslab_status hslab_job_open(struct hslab_job *job, struct hslab_input *input,
                                 const char *operand, unsigned kinds, struct hslab_error *err)
{
    *input = (struct hslab_input){0};
    return hslab_agree(
        job->world,
        hslab_input_name(job->pool, &input->manifest, (struct hslab_names){&operand, 1}, false,
                         err) ||
            hslab_input_open(job->pool, input, kinds, err) ||
            (job->output && hslab_output_protect(job->output, &input->manifest, err)),
        err);
}

const char *hslab_job_given(const struct hslab_job *job, const char *names)
{
    unsigned place;
    for (size_t i = 0; i < job->given.count; i++)
        if (hslab_parse_choice(names, job->given.items[i], &place))
            return job->given.items[i];
    return NULL;
}

enum hslab_status hslab_job_refuse(const struct hslab_job *job, const char *names,
                                   const char *reason, struct hslab_error *err)
{
    const char *name = hslab_job_given(job, names);
    return name && hslab_misuse(err, "--%s %s", name, reason);
}

void hslab_job_note(const struct hslab_job *job, const char *format, ...)
{
    char text[256];
    va_list arguments;
    if (job->world->rank || hslab_common.quiet)
        return;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    hslab_progress_clear();
    fprintf(stderr, "%s: %s\n", job->tool, text);
}

/* Collective. */
static enum hslab_status open_output(struct hslab_job *job, struct hslab_error *err)
{
    if (hslab_output_create(job->pool, &job->output, job->world, hslab_common.output, err))
        return HSLAB_FAILED;
    job->output->sync = hslab_common.sync;
    job->output->manifest.history = job->input.manifest.history;
    return hslab_agree(job->world, hslab_output_protect(job->output, &job->input.manifest, err),
                       err);
}

/* Collective. */
static enum hslab_status pass_on(struct hslab_job *job, struct hslab_error *err)
{
    struct hslab_manifest *manifest = &job->input.manifest;
    if (hslab_common.output) {
        manifest->scratch = false; /* what a saved manifest names has to stay */
        if (open_output(job, err) || hslab_manifest_save(job->output, manifest, err))
            return HSLAB_FAILED;
        for (size_t i = 0; i < manifest->source_count; i++)
            hslab_keep_scratch(manifest->sources[i].name);
    }
    return hslab_pipe_send(job->pool, job->world, manifest, hslab_common.output, err);
}

/* Collective. */
static enum hslab_status work(struct run *run, struct hslab_world *world, struct hslab_error *err)
{
    const struct hslab_command *command = run->command;
    struct hslab_job *job = &run->job;
    job->view = hslab_common.view;
    job->memory = hslab_common.memory;
    if (!job->memory && command->bounded)
        job->memory = hslab_default_memory(world->node_size);
    if ((command->reads && open_input(run, err)) ||
        hslab_agree(world, hslab_names_add(job->pool, &job->input.manifest.history, run->line, err),
                    err))
        return HSLAB_FAILED;
    if (!world->rank && !hslab_common.quiet) {
        hslab_progress_start(run->job.tool);
        world->progress = hslab_progress_show;
    }
    switch (result_of(run)) {
    case HSLAB_PASSES:
        return pass_on(job, err);
    case HSLAB_WRITES:
        return open_output(job, err) || command->run(job, err) ||
               hslab_output_commit(job->output, err) ||
               hslab_pipe_send(job->pool, world, &job->output->manifest, NULL, err);
    case HSLAB_DRAWS:
        return (hslab_common.output && open_output(job, err)) || command->run(job, err) ||
               (job->output && hslab_output_commit(job->output, err));
    default:
        return (hslab_common.output && hslab_misuse(err, "this only prints, and takes no -o")) ||
               command->run(job, err);
    }
}

/* Collective. */
static enum hslab_status start(struct run *run, struct hslab_world *world, int argc, char **argv,
                               struct hslab_error *err)
{
    hslab_signals_hold();
    const enum hslab_status status = hslab_world_start(world, err);
    hslab_signals_handle(run->job.tool, world->rank); /* after MPI, which installs its own */
    if (status || hslab_agree(world, parse(run, argc, argv, err), err))
        return HSLAB_FAILED;
    if (hslab_common.help && !world->rank)
        hslab_print_help(run->command);
    else if (hslab_common.version && !world->rank)
        puts("hslab " HSLAB_VERSION);
    return (!hslab_common.help && !hslab_common.version && work(run, world, err)) ||
           hslab_agree(world, hslab_flush(err), err);
}

int hslab_main(const struct hslab_command *command, int argc, char **argv)
{
    struct hslab_pool pool = {0};
    struct hslab_world world;
    struct hslab_error err = {0}, ignored;
    struct run run = {.command = command, .job = {.pool = &pool, .world = &world}};
    snprintf(run.job.tool, sizeof run.job.tool, "hslab %s", command->name);
    hslab_faults_watch();
    hslab_h5_start();
    /* Reuse freed memory: fresh pages cost more than most of the work that is done in them. */
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);

    const bool failed = start(&run, &world, argc, argv, &err);
    hslab_progress_clear();
    if (failed) {
        hslab_fault_noted(&err);
        hslab_signals_silence();
    }
    if (failed && !world.rank && err.cause != HSLAB_READER_GONE)
        fprintf(stderr, "%s: %s\n", run.job.tool, err.text);
    /* After wrong usage, what the stage before hands over is still this one's to delete. */
    if (failed && err.cause == HSLAB_USAGE && run.input_waits)
        (void)!hslab_pipe_receive(&pool, &run.job.input.manifest, &world, hslab_common.keep,
                                  &ignored);
    hslab_pool_release(&pool);
    hslab_barrier(&world);
    hslab_delete_listed_files();
    hslab_world_stop(&world);

    if (failed && err.cause == HSLAB_READER_GONE && world.size == 1)
        hslab_signals_broken_pipe();
    return !failed                                                      ? run.job.differs
           : err.cause == HSLAB_USAGE || result_of(&run) == HSLAB_DIFFS ? EXIT_USAGE
                                                                        : EXIT_FAULT;
}
