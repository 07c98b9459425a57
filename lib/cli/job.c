#include "cli/job.h"

#include <stdarg.h>

#include "cli/export.h"
#include "cli/pipe.h"
#include "cli/redirection.h"
#include "format/healpix/list.h"
#include "format/operands.h"
#include "io/operand.h"
#include "io/stored/cache.h"
#include "par/host/limits.h"
#include "par/threads.h"
#include "pipe/guard/in_use.h"
#include "pipe/handover.h"
#include "pipe/scratch.h"
#include "pipe/sources.h"
#include "pipe/standard_input.h"

/* A pipe hands over one scratch file. Each mark holds a descriptor, so a long list gets no more. */
#define MOST_MARKED 16

static bool names_standard_input(const struct hslab_manifest *manifest)
{
    for (size_t i = 0; i < manifest->source_count; i++)
        if (hslab_is_standard_input(manifest->sources[i].name))
            return true;
    return false;
}

/* Record the file that standard input comes from, if any, so that no stage replaces it. */
static enum hslab_status record_redirection(struct hslab_job *job, struct hslab_manifest *manifest,
                                            struct hslab_error *err)
{
    const char *path = NULL;
    if (job->world->rank == 0 && hslab_find_input_file(job->pool, &path, err))
        return HSLAB_FAILED;
    if (!path)
        return HSLAB_OK;
    return hslab_names_add(job->pool, &manifest->saved_in, path, err);
}

/* The same for text. If that comes through a pipe, record that its source is unknown. */
static enum hslab_status record_source_of_text(struct hslab_job *job,
                                               struct hslab_manifest *manifest,
                                               struct hslab_error *err)
{
    const size_t known = manifest->saved_in.count;
    if (record_redirection(job, manifest, err))
        return HSLAB_FAILED;
    if (job->world->rank != 0 || manifest->saved_in.count > known)
        return HSLAB_OK;
    return hslab_note_piped_text(job->pool, manifest, err);
}

/* Describe the input that some operands name. Collective. */
static enum hslab_status find_operands(struct hslab_job *job, struct hslab_manifest *manifest,
                                       struct hslab_names operands, const struct hslab_view *view,
                                       struct hslab_error *err)
{
    if (hslab_find_operands(job->pool, job->world, manifest, operands, view, err))
        return HSLAB_FAILED;
    if (!names_standard_input(manifest))
        return HSLAB_OK;
    return hslab_agree(job->world, record_source_of_text(job, manifest, err), err);
}

/* Collective. */
static enum hslab_status receive_manifest(struct hslab_job *job, struct hslab_manifest *manifest,
                                          struct hslab_error *err)
{
    if (hslab_pipe_receive(job->pool, manifest, job->world, job->request->shared.keep, err))
        return HSLAB_FAILED;
    return hslab_agree(job->world, record_redirection(job, manifest, err), err);
}

/* Describe the job's input: the manifest on standard input, or the operands. Collective. */
static enum hslab_status find_input(struct hslab_job *job, struct hslab_error *err)
{
    const struct hslab_shared_settings *shared = &job->request->shared;
    struct hslab_manifest *manifest = &job->input.manifest;
    if (job->operands.count == 0 && !shared->list)
        return receive_manifest(job, manifest, err);

    if (find_operands(job, manifest, job->operands, &shared->view, err))
        return HSLAB_FAILED;
    if (!shared->list)
        return HSLAB_OK;
    if (hslab_job_watch(job, &shared->list, 1, err))
        return HSLAB_FAILED;
    return hslab_add_map_list(job->pool, job->world, manifest, shared->list, err);
}

/* Keep hslab clean from the scratch files that the job reads. */
static enum hslab_status mark_scratch(struct hslab_job *job, const struct hslab_manifest *manifest,
                                      struct hslab_error *err)
{
    if (job->world->rank != 0)
        return HSLAB_OK;
    size_t marked = 0;
    for (size_t i = 0; i < manifest->source_count && marked < MOST_MARKED; i++) {
        const char *name = manifest->sources[i].name;
        if (!hslab_has_scratch_name(name))
            continue;
        if (hslab_mark_in_use(job->pool, name, err))
            return HSLAB_FAILED;
        marked++;
    }
    return HSLAB_OK;
}

static bool uses_only_named_text(const struct hslab_request *request)
{
    const struct hslab_command *command = request->command;
    if (command->keeps_text_with && hslab_request_given(request, command->keeps_text_with))
        return false;
    return command->drops_text || hslab_request_delivery(request) == HSLAB_PASSES;
}

/* A tool is given an unusual mesh only if it says that it is right on one. Collective. */
static enum hslab_status open_suitable(struct hslab_job *job, struct hslab_input *input,
                                       unsigned kinds, struct hslab_error *err)
{
    if (hslab_input_open(job->pool, job->world, input, kinds, err))
        return HSLAB_FAILED;
    if (!input->mesh)
        return HSLAB_OK;
    const unsigned traits = job->request->command->traits;
    return hslab_agree(job->world, hslab_mesh_allow_traits(input->mesh, traits, "this tool", err),
                       err);
}

enum hslab_status hslab_job_open_input(struct hslab_job *job, struct hslab_error *err)
{
    const struct hslab_request *request = job->request;
    struct hslab_manifest *manifest = &job->input.manifest;
    if (manifest->source_count == 0 && find_input(job, err))
        return HSLAB_FAILED;
    const struct hslab_shared_settings *shared = &request->shared;
    struct hslab_names extras = {0};
    const enum hslab_status status =
        mark_scratch(job, manifest, err) ||
        hslab_manifest_add_stage(job->pool, manifest, &shared->view, shared->path, err) ||
        hslab_list_masks_and_beams(job->pool, &extras, manifest, err);
    if (hslab_agree(job->world, status, err))
        return HSLAB_FAILED;
    if (extras.count > 0 && hslab_job_watch(job, extras.items, extras.count, err))
        return HSLAB_FAILED;

    struct hslab_view *view = &job->input.manifest.view;
    if (view->fields || uses_only_named_text(request))
        view->naming_line = request->line;
    const struct hslab_command *command = request->command;
    const unsigned kinds = command->choose_reads ? command->choose_reads(request) : command->reads;
    return open_suitable(job, &job->input, kinds, err);
}

/* Open the input, unless run() is going to open the operands one by one. Collective. */
static enum hslab_status prepare_input(struct hslab_job *job, struct hslab_error *err)
{
    const char *option = job->request->command->opens_operands_with;
    if (option && hslab_job_given(job, option)) {
        if (job->operands.count > 1)
            return HSLAB_OK;
        return find_input(job, err); /* a manifest can stand for several operands */
    }

    if (hslab_job_open_input(job, err) == HSLAB_OK)
        return HSLAB_OK;
    if (!option || !strstr(err->text, "cannot be read together"))
        return HSLAB_FAILED;
    const struct hslab_error cause = *err;
    return hslab_fail(err, "%s; give --%s", cause.text, option);
}

/* Fail if an input has changed while the job was reading it. Collective. */
static enum hslab_status check_inputs(const struct hslab_job *job, struct hslab_error *err)
{
    if (hslab_input_check(job->world, &job->input, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < job->further_count; i++)
        if (hslab_input_check(job->world, &job->further[i], err))
            return HSLAB_FAILED;
    return hslab_agree(job->world, hslab_stamps_recheck(&job->watched, err), err);
}

/* A tool that draws or reports checks the name itself. */
static enum hslab_status check_name(const struct hslab_job *job, struct hslab_error *err)
{
    const enum hslab_delivery delivery = hslab_request_delivery(job->request);
    if (delivery == HSLAB_PASSES)
        return hslab_job_expect(job, HSLAB_RESULT_MANIFEST, err);
    if (delivery == HSLAB_WRITES)
        return hslab_check_data_name(job->request->shared.output, err);
    return HSLAB_OK;
}

/* Protect some files, from number first on, from any output. Only rank 0 looks. */
static enum hslab_status protect_stamps(const struct hslab_job *job,
                                        const struct hslab_stamps *stamps, size_t first,
                                        struct hslab_error *err)
{
    if (!job->output || job->world->rank != 0)
        return HSLAB_OK;
    for (size_t i = first; i < stamps->count; i++)
        if (hslab_protect_stamped(&job->output->guard, &stamps->items[i], err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

/* For rank 0: fail if the output's name is unsuitable, or is that of a file that has to stay. */
static enum hslab_status check_output(const struct hslab_job *job, struct hslab_error *err)
{
    struct hslab_output *out = job->output;
    const struct hslab_input *input = &job->input;
    if (hslab_protect_input(&out->guard, &input->manifest, &input->stamps, err) ||
        protect_stamps(job, &job->watched, 0, err))
        return HSLAB_FAILED;

    if (check_name(job, err))
        return HSLAB_FAILED;
    if (out->force)
        return HSLAB_OK;
    return hslab_protect_foreign(out->path, out->name, err) ||
           hslab_protect_unknown(&out->guard, err);
}

/* Claim the name after -o, or else that of a new scratch file. Collective. */
static enum hslab_status open_output(struct hslab_job *job, struct hslab_error *err)
{
    const struct hslab_shared_settings *shared = &job->request->shared;
    if (hslab_output_create(job->pool, &job->output, job->world, shared->output, err))
        return HSLAB_FAILED;
    if (shared->sync)
        job->output->sync = true;
    job->output->force = shared->force;
    job->output->manifest.history = job->input.manifest.history;

    enum hslab_status status = HSLAB_OK;
    if (job->world->rank == 0)
        status = check_output(job, err);
    return hslab_agree(job->world, status, err);
}

/* Collective. */
static enum hslab_status write_result(struct hslab_job *job, struct hslab_error *err)
{
    if (hslab_request_delivery(job->request) == HSLAB_DRAWS)
        return job->result.write(job->output, job->result.data, err);
    return hslab_export(job->output, job->result, err);
}

/* The output is claimed first, so that a bad name shows before the work is done. Collective. */
static enum hslab_status run_and_save(struct hslab_job *job, struct hslab_error *err)
{
    if (open_output(job, err))
        return HSLAB_FAILED;
    const size_t known = job->input.stamps.count;
    if (job->request->command->run(job, err))
        return HSLAB_FAILED;
    /* run() may have added files to the input. */
    if (hslab_agree(job->world, protect_stamps(job, &job->input.stamps, known, err), err))
        return HSLAB_FAILED;
    if (write_result(job, err))
        return HSLAB_FAILED;
    if (check_inputs(job, err))
        return HSLAB_FAILED;
    return hslab_output_commit(job->output, err);
}

/* Collective. */
static enum hslab_status run_and_print(struct hslab_job *job, struct hslab_error *err)
{
    if (job->request->command->run(job, err))
        return HSLAB_FAILED;
    return check_inputs(job, err);
}

/* Save the input's manifest under the name after -o. The files that it names stay. Collective. */
static enum hslab_status save_manifest(struct hslab_job *job, struct hslab_error *err)
{
    struct hslab_manifest *manifest = &job->input.manifest;
    if (open_output(job, err))
        return HSLAB_FAILED;
    if (hslab_manifest_keep_data(job->pool, job->world, manifest, err))
        return HSLAB_FAILED;
    if (hslab_manifest_save(job->output, manifest, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < manifest->source_count; i++)
        hslab_keep_scratch(manifest->sources[i].name);
    return HSLAB_OK;
}

/* The next stage reads the same data itself, but has to be told of the files that led to it. */
static enum hslab_status record_manifests(struct hslab_job *job, struct hslab_error *err)
{
    struct hslab_manifest *manifest = &job->input.manifest;
    struct hslab_guard guard = {.pool = job->pool};
    return hslab_protect_earlier(&guard, manifest, err) ||
           hslab_file_set_text(job->pool, &manifest->earlier_inputs, &guard.read, err);
}

/* Print the input's manifest, and with -o save it too. Collective. */
static enum hslab_status pass_on(struct hslab_job *job, struct hslab_error *err)
{
    const char *saved = job->request->shared.output;
    if (saved && save_manifest(job, err))
        return HSLAB_FAILED;

    enum hslab_status status = HSLAB_OK;
    if (job->world->rank == 0)
        status = record_manifests(job, err);
    if (hslab_agree(job->world, status, err))
        return HSLAB_FAILED;
    return hslab_pipe_send(job->pool, job->world, &job->input.manifest, saved, err);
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
        return run_and_print(job, err);
    if (delivery == HSLAB_DRAWS)
        return run_and_save(job, err);
    return hslab_misuse(err, "this only prints, and takes no -o");
}

/* Collective. */
static enum hslab_status work(struct hslab_job *job, struct hslab_world *world,
                              struct hslab_error *err)
{
    const struct hslab_request *request = job->request;
    hslab_choose_threads(request->shared.threads);
    hslab_choose_scratch_directory(world, request->shared.output);
    if (request->command->reads) {
        const enum hslab_status opened = prepare_input(job, err);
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
    hslab_chunk_cache_allow(job->memory / 4);

    if (world->rank == 0 && !request->shared.quiet) {
        hslab_progress_start(&job->progress, request->tool);
        world->progress = hslab_progress_show;
        world->progress_context = &job->progress;
    }
    if (deliver(job, err))
        return HSLAB_FAILED;
    return hslab_agree(world, hslab_flush(err), err);
}

/* If the job failed for want of a scratch file that another stage has consumed, say so. */
static void explain_missing_scratch(const struct hslab_manifest *manifest, struct hslab_error *err)
{
    for (size_t i = 0; i < manifest->source_count; i++) {
        const char *name = manifest->sources[i].name;
        if (strstr(err->text, name) && hslab_check_not_consumed(name, err))
            return;
    }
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
    if (status && world->rank == 0)
        explain_missing_scratch(&job.input.manifest, err);
    *differs = job.differs;

    hslab_progress_clear(&job.progress);
    world->progress = NULL;
    world->progress_context = NULL;
    hslab_pool_release(&pool);
    hslab_barrier(world); /* no rank uses the files any more */
    hslab_delete_and_unlist_files();
    hslab_faults_watch(); /* forget this job's fault, which would fail the next job too */
    return status;
}

enum hslab_status hslab_job_open(struct hslab_job *job, struct hslab_input *input,
                                 const char *operand, unsigned kinds, struct hslab_error *err)
{
    const struct hslab_names operands = {.items = &operand, .count = 1};
    const struct hslab_view no_options = {0};
    *input = (struct hslab_input){0};
    const bool is_piped = strcmp(operand, "-") == 0 && hslab_pipe_has_manifest(job->world);
    if (is_piped ? receive_manifest(job, &input->manifest, err)
                 : find_operands(job, &input->manifest, operands, &no_options, err))
        return HSLAB_FAILED;
    if (open_suitable(job, input, kinds, err))
        return HSLAB_FAILED;

    enum hslab_status status = mark_scratch(job, &input->manifest, err) ||
                               HSLAB_GROW(job->pool, job->further, job->further_count, err);
    if (status == HSLAB_OK)
        job->further[job->further_count++] = *input;
    if (status == HSLAB_OK && job->output && job->world->rank == 0)
        status = hslab_protect_input(&job->output->guard, &input->manifest, &input->stamps, err);
    return hslab_agree(job->world, status, err);
}

enum hslab_status hslab_job_watch(struct hslab_job *job, const char *const *names, size_t count,
                                  struct hslab_error *err)
{
    struct hslab_names files = {0};
    enum hslab_status status = HSLAB_OK;
    for (size_t i = 0; i < count && status == HSLAB_OK; i++) {
        const char *file;
        const char *path;
        if (names[i])
            status = hslab_split_operand(job->pool, names[i], &file, &path, err) ||
                     hslab_names_add(job->pool, &files, file, err);
    }
    if (hslab_agree(job->world, status, err))
        return HSLAB_FAILED;

    const size_t known = job->watched.count;
    if (hslab_stamp_files(job->pool, job->world, files.items, files.count, &job->watched, err))
        return HSLAB_FAILED;
    status = hslab_stamps_expect(job->pool, &job->watched, err) ||
             protect_stamps(job, &job->watched, known, err);
    return hslab_agree(job->world, status, err);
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
