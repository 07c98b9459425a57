#include "cli/main.h"

#include <malloc.h>
#include <stdlib.h>

#include "cli/help.h"
#include "cli/pipe.h"
#include "cli/signals.h"
#include "pipe/scratch.h"

enum { EXIT_DIFFERENT = 1, EXIT_FAULT = 1, EXIT_USAGE = 2 };

/* One run of a program. */
struct process {
    struct hslab_pool pool;
    struct hslab_world world;
    struct hslab_request request;
    bool job_started;
    bool differs;
};

/* Collective. */
static enum hslab_status start_world(struct process *process, struct hslab_error *err)
{
    hslab_signals_hold();
    const enum hslab_status status = hslab_world_start(&process->world, err);
    /* This comes after MPI has started, since MPI installs handlers of its own. */
    hslab_signals_handle(process->request.tool, process->world.rank);
    return status;
}

/* Answer --help or --version. Collective. */
static enum hslab_status print_about(const struct process *process, struct hslab_error *err)
{
    if (process->world.rank == 0) {
        if (process->request.shared.help)
            hslab_print_help(&process->request);
        else
            puts("hslab " HSLAB_VERSION);
    }
    return hslab_agree(&process->world, hslab_flush(err), err);
}

/* Collective. */
static enum hslab_status run(struct process *process, int argc, char **argv,
                             struct hslab_error *err)
{
    struct hslab_request *request = &process->request;
    if (start_world(process, err))
        return HSLAB_FAILED;
    if (hslab_world_check_command(&process->world, request->tool, argc, argv, err))
        return HSLAB_FAILED;
    const enum hslab_status status = hslab_request_parse(&process->pool, request, argc, argv, err);
    if (hslab_agree(&process->world, status, err))
        return HSLAB_FAILED;
    if (request->shared.help || request->shared.version)
        return print_about(process, err);

    process->job_started = true;
    return hslab_job_run(request, &process->world, request->operands, &process->differs, err);
}

static void report_error(const struct process *process, struct hslab_error *err)
{
    hslab_fault_noted(err);
    hslab_signals_silence();
    if (process->world.rank == 0 && err->cause != HSLAB_READER_GONE)
        fprintf(stderr, "%s: %s\n", process->request.tool, err->text);
}

/*
 * The scratch files that the stage before hands over are this stage's to delete, even if its
 * command line was wrong and no job ran. Collective.
 */
static void discard_input(struct process *process)
{
    struct hslab_manifest manifest;
    struct hslab_error ignored;
    const enum hslab_status status = hslab_pipe_receive(&process->pool, &manifest, &process->world,
                                                        process->request.shared.keep, &ignored);
    (void)status; /* the wrong usage is the error that the user hears of */
    hslab_barrier(&process->world);
    hslab_delete_listed_files();
}

static int failure_status(const struct process *process, enum hslab_cause cause)
{
    if (cause == HSLAB_USAGE)
        return EXIT_USAGE;
    /* For a tool that works like diff, status 1 would mean that the inputs differ. */
    if (hslab_request_delivery(&process->request) == HSLAB_DIFFS)
        return EXIT_USAGE;
    return EXIT_FAULT;
}

int hslab_main(const struct hslab_command *command, int argc, char **argv)
{
    struct hslab_request request;
    hslab_request_start(&request, command);
    return hslab_main_for(&request, argc, argv);
}

int hslab_main_for(const struct hslab_request *request, int argc, char **argv)
{
    struct process process = {.request = *request};
    hslab_faults_watch();
    hslab_h5_start();
    /* Reuse freed memory: fresh pages cost more than most of the work that is done in them. */
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);

    struct hslab_error err = {0};
    const bool failed = run(&process, argc, argv, &err) != HSLAB_OK;
    int exit_status = process.differs ? EXIT_DIFFERENT : EXIT_SUCCESS;
    if (failed) {
        report_error(&process, &err);
        exit_status = failure_status(&process, err.cause);
        if (err.cause == HSLAB_USAGE && !process.job_started &&
            process.request.reads_standard_input)
            discard_input(&process);
    }

    hslab_pool_release(&process.pool);
    hslab_barrier(&process.world); /* no rank exits before rank 0 has printed the error */
    hslab_world_stop(&process.world);
    if (failed && err.cause == HSLAB_READER_GONE && process.world.size == 1)
        hslab_signals_broken_pipe();
    return exit_status;
}
