#include "cli/job.h"

#include <stdarg.h>

#include "cli/export.h"
#include "cli/pipe.h"
#include "format/healpix/list.h"
#include "format/operands.h"
#include "par/host/limits.h"
#include "pipe/handover.h"
#include "pipe/scratch.h"

/* Describe the job's input: the manifest on standard input, or the operands. Collective. */
static enum hslab_status find_input(struct hslab_job *job, struct hslab_error *err)
{
    const struct hslab_shared_settings *shared = &job->request->shared;
    struct hslab_manifest *manifest = &job->input.manifest;
    if (job->operands.count == 0 && !shared->list)
        return hslab_pipe_receive(job->pool, manifest, job->world, shared->keep, err);

    enum hslab_status status =
        hslab_manifest_from_operands(job->pool, manifest, job->operands, &shared->view, err);
    if (status == HSLAB_OK && shared->list)
        status = hslab_read_map_list(job->pool, manifest, shared->list, err);
    return hslab_agree(job->world, status, err);
}

/* Collective. */
static enum hslab_status open_input(struct hslab_job *job, struct hslab_error *err)
{
    const struct hslab_request *request = job->request;
    if (find_input(job, err))
        return HSLAB_FAILED;
    const enum hslab_status status = hslab_manifest_add_stage(
        job->pool, &job->input.manifest, &request->shared.view, request->shared.path, err);
    if (hslab_agree(job->world, status, err))
        return HSLAB_FAILED;
    return hslab_input_open(job->pool, job->world, &job->input, request->command->reads, err);
}

/* Claim the name after -o, or else that of a new scratch file. Collective. */
static enum hslab_status open_output(struct hslab_job *job, struct hslab_error *err)
{
    const struct hslab_shared_settings *shared = &job->request->shared;
    if (hslab_output_create(job->pool, &job->output, job->world, shared->output, err))
        return HSLAB_FAILED;
    job->output->sync = shared->sync;
    job->output->manifest.history = job->input.manifest.history;
    const enum hslab_status status = hslab_output_protect(job->output, &job->input.manifest, err);
    return hslab_agree(job->world, status, err);
}

/* The output is claimed first, so that a bad name shows before the work is done. Collective. */
static enum hslab_status run_and_save(struct hslab_job *job, struct hslab_error *err)
{
    if (open_output(job, err))
        return HSLAB_FAILED;
    if (job->request->command->run(job, err))
        return HSLAB_FAILED;
    if (job->result.write(job->output, job->result.data, err))
        return HSLAB_FAILED;
    return hslab_output_commit(job->output, err);
}

/* Print the input's manifest, and with -o save it too. Collective. */
static enum hslab_status pass_on(struct hslab_job *job, struct hslab_error *err)
{
    struct hslab_manifest *manifest = &job->input.manifest;
    const char *saved = job->request->shared.output;
    if (saved) {
        manifest->scratch = false; /* the files that a saved manifest names have to stay */
        if (open_output(job, err))
            return HSLAB_FAILED;
        if (hslab_manifest_save(job->output, manifest, err))
            return HSLAB_FAILED;
        for (size_t i = 0; i < manifest->source_count; i++)
            hslab_keep_scratch(manifest->sources[i].name);
    }
    return hslab_pipe_send(job->pool, job->world, manifest, saved, err);
}

/* Collective. */
static enum hslab_status deliver(struct hslab_job *job, struct hslab_error *err)
{
    const struct hslab_request *request = job->request;
    const enum hslab_delivery delivery = hslab_request_delivery(request);
    if (delivery == HSLAB_PASSES)
        return pass_on(job, err);
    if (delivery == HSLAB_WRITES) {
        if (run_and_save(job, err))
            return HSLAB_FAILED;
        return hslab_pipe_send(job->pool, job->world, &job->output->manifest, NULL, err);
    }
    if (!request->shared.output)
        return request->command->run(job, err);
    if (delivery == HSLAB_DRAWS)
        return run_and_save(job, err);
    return hslab_misuse(err, "this only prints, and takes no -o");
}

/* Collective. */
static enum hslab_status work(struct hslab_job *job, struct hslab_world *world,
                              struct hslab_error *err)
{
    const struct hslab_request *request = job->request;
    if (request->command->reads) {
        const enum hslab_status opened = open_input(job, err);
        if (opened != HSLAB_OK && request->command->run_unopened)
            return request->command->run_unopened(job, err);
        if (opened != HSLAB_OK)
            return HSLAB_FAILED;
    }
    const enum hslab_status status =
        hslab_names_add(job->pool, &job->input.manifest.history, request->line, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    /* This comes after opening, since ulimit -v counts mapped inputs. All ranks plan alike. */
    job->memory = request->shared.memory;
    if (job->memory == 0 && (request->command->takes & HSLAB_TAKES_MEMORY)) {
        job->memory = hslab_default_memory(world->node_size);
        hslab_all_reduce(world, &job->memory, 1, HSLAB_MIN);
    }

    if (world->rank == 0 && !request->shared.quiet) {
        hslab_progress_start(&job->progress, request->tool);
        world->progress = hslab_progress_show;
        world->progress_context = &job->progress;
    }
    if (deliver(job, err))
        return HSLAB_FAILED;
    return hslab_agree(world, hslab_flush(err), err);
}

enum hslab_status hslab_job_run(const struct hslab_request *request, struct hslab_world *world,
                                struct hslab_names operands, bool *differs, struct hslab_error *err)
{
    struct hslab_pool pool = {0};
    struct hslab_job job = {
        .pool = &pool,
        .world = world,
        .request = request,
        .settings = request->settings,
        .operands = operands,
    };
    const enum hslab_status status = work(&job, world, err);
    if (status)
        hslab_fault_noted(err); /* a failed read or allocation is the cause of whatever followed */
    *differs = job.differs;

    hslab_progress_clear(&job.progress);
    world->progress = NULL;
    world->progress_context = NULL;
    hslab_pool_release(&pool);
    hslab_barrier(world); /* no rank uses the files any more */
    hslab_delete_listed_files();
    hslab_faults_watch(); /* forget this job's fault, which would fail the next job too */
    return status;
}

enum hslab_status hslab_job_open(struct hslab_job *job, struct hslab_input *input,
                                 const char *operand, unsigned kinds, struct hslab_error *err)
{
    const struct hslab_names operands = {.items = &operand, .count = 1};
    const struct hslab_view no_options = {0};
    *input = (struct hslab_input){0};
    enum hslab_status status =
        hslab_manifest_from_operands(job->pool, &input->manifest, operands, &no_options, err);
    if (hslab_agree(job->world, status, err))
        return HSLAB_FAILED;
    if (hslab_input_open(job->pool, job->world, input, kinds, err))
        return HSLAB_FAILED;
    if (job->output)
        status = hslab_output_protect(job->output, &input->manifest, err);
    return hslab_agree(job->world, status, err);
}

enum hslab_status hslab_job_protect(const struct hslab_job *job, const char *name,
                                    struct hslab_error *err)
{
    if (!job->output)
        return HSLAB_OK;
    return hslab_output_protect_file(job->output, name, err);
}

enum hslab_status hslab_job_expect(const struct hslab_job *job, enum hslab_content content,
                                   struct hslab_error *err)
{
    return hslab_check_result_name(job->request->shared.output, content, err);
}

const char *hslab_job_output_name(const struct hslab_job *job)
{
    return job->output ? job->output->name : NULL;
}

const char *hslab_job_given(const struct hslab_job *job, const char *names)
{
    return hslab_request_given(job->request, names);
}

enum hslab_status hslab_job_refuse(const struct hslab_job *job, const char *names,
                                   const char *reason, struct hslab_error *err)
{
    const char *name = hslab_job_given(job, names);
    if (name)
        return hslab_misuse(err, "--%s %s", name, reason);
    return HSLAB_OK;
}

void hslab_job_note(struct hslab_job *job, const char *format, ...)
{
    if (job->world->rank != 0)
        return;
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    hslab_progress_clear(&job->progress);
    fprintf(stderr, "%s: %s\n", job->request->tool, text);
}
