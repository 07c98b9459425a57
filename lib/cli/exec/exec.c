#include "cli/exec/exec.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/exec/adopt.h"
#include "cli/exec/program.h"
#include "cli/saving/as_it_is.h"
#include "events/index/build.h"
#include "events/layouts/write.h"
#include "format/events/load.h"
#include "pipe/scratch.h"

/* What the placeholders stand for. Each is NULL if the command does not have it. */
struct paths {
    const char *in, *out;
};

bool hslab_exec_mentions(const struct hslab_request *request, const char *placeholder)
{
    for (size_t i = 0; i < request->program.count; i++) {
        if (strstr(request->program.items[i], placeholder))
            return true;
    }
    return false;
}

/* Make a result of input that is events: one file, with all their products. Collective. */
static enum hslab_status merge_events(struct hslab_job *job, struct hslab_result *result,
                                      struct hslab_error *err)
{
    struct hslab_events *events = NULL;
    struct hslab_event_set *set = NULL;
    const enum hslab_status status = HSLAB_NEW(job->pool, events, 1, err) ||
                                     HSLAB_NEW(job->pool, set, 1, err) ||
                                     HSLAB_NEW(job->pool, set->index, 1, err);
    if (hslab_agree(job->world, status, err))
        return HSLAB_FAILED;
    const struct hslab_manifest *manifest = &job->input.manifest;
    *events = (struct hslab_events){
        .pool = job->pool,
        .world = job->world,
        .operands = manifest->sources,
        .source_count = manifest->source_count,
        .repeats = HSLAB_JUDGE_REPEATS,
    };
    if (hslab_events_load(events, err))
        return HSLAB_FAILED;
    if (hslab_input_watch(job->pool, job->world, &job->input, events->companion_paths, err))
        return HSLAB_FAILED;

    set->params = (struct hslab_layout_params){.layout = HSLAB_FLAT, .shards = 1};
    *result = hslab_events_result(set);
    return hslab_index_events(job->pool, set->index, job->world, events, job->memory, err);
}

/* Write the input as a scratch file, which is deleted when the job ends. Collective. */
static enum hslab_status save_input(struct hslab_job *job, const char **path,
                                    struct hslab_error *err)
{
    struct hslab_result result;
    struct hslab_output *saved;
    if (job->input.manifest.kind == HSLAB_EVENTS
            ? merge_events(job, &result, err)
            : hslab_result_as_it_is(job, &result, &job->input, NULL, err))
        return HSLAB_FAILED;
    if (hslab_output_create(job->pool, &saved, job->world, NULL, err))
        return HSLAB_FAILED;
    saved->manifest.history = job->input.manifest.history;
    if (result.write(saved, result.data, err))
        return HSLAB_FAILED;
    *path = saved->path;
    return hslab_output_commit(saved, err);
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *place)
{
    (void)info;
    (void)type;
    (void)place;
    remove(path);
    return 0;
}

/* The program may have left anything there. Links are removed, and not followed. */
static void remove_directory(void *path)
{
    const int most_open = 16;
    nftw(path, remove_entry, most_open, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

/*
 * Choose where the program writes: in a directory of its own beside the output, so that what it
 * leaves beside its file goes too. The directory is named as the output's companions would be,
 * which is how hslab clean finds it after a kill. Collective.
 */
static enum hslab_status choose_out(struct hslab_job *job, const char **path,
                                    struct hslab_error *err)
{
    struct hslab_output lookalike = *job->output;
    if (hslab_output_add_companions(&lookalike, err))
        return HSLAB_FAILED;
    const char *directory = lookalike.companions;
    enum hslab_status status =
        HSLAB_FORMAT(job->pool, *path, err, "%s/" HSLAB_COMPANION_PREFIX "out.h5", directory);
    if (status == HSLAB_OK && job->world->rank == 0)
        status = hslab_defer(job->pool, remove_directory, (void *)directory, err);
    return hslab_agree(job->world, status, err);
}

/* The program may change its directory. */
static enum hslab_status make_absolute(struct hslab_pool *pool, const char **path,
                                       struct hslab_error *err)
{
    if (!*path || **path == '/')
        return HSLAB_OK;
    char directory[PATH_MAX];
    if (!getcwd(directory, sizeof directory))
        return hslab_fail_errno(err, "the current directory");
    return HSLAB_FORMAT(pool, *path, err, "%s/%s", directory, *path);
}

/* Append a word to a list, with the paths in the places of its placeholders. */
static enum hslab_status add_word(struct hslab_pool *pool, struct hslab_names *words,
                                  const char *rest, struct paths paths, struct hslab_error *err)
{
    const char *done = "";
    for (;;) {
        const char *in = strstr(rest, HSLAB_IN);
        const char *out = strstr(rest, HSLAB_OUT);
        if (!in && !out)
            break;
        const bool is_in = in && (!out || in < out);
        const char *place = is_in ? in : out;
        if (HSLAB_FORMAT(pool, done, err, "%s%.*s%s", done, (int)(place - rest), rest,
                         is_in ? paths.in : paths.out))
            return HSLAB_FAILED;
        rest = place + strlen(is_in ? HSLAB_IN : HSLAB_OUT);
    }
    return HSLAB_FORMAT(pool, done, err, "%s%s", done, rest) ||
           hslab_names_add(pool, words, done, err);
}

static enum hslab_status run_program(struct hslab_job *job, struct paths paths,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    if (make_absolute(&local, &paths.in, err) || make_absolute(&local, &paths.out, err))
        return HSLAB_FAILED;
    const struct hslab_names typed = job->request->program;
    struct hslab_names words = {0};
    for (size_t i = 0; i < typed.count; i++) {
        if (add_word(&local, &words, typed.items[i], paths, err))
            return HSLAB_FAILED;
    }

    /* With an output, standard output is for its manifest. */
    hslab_progress_clear(&job->progress);
    if (hslab_run_program(words, paths.out != NULL, err))
        return HSLAB_FAILED;
    if (paths.out && access(paths.out, F_OK) != 0)
        return hslab_fail(err, "%s made no file at " HSLAB_OUT, typed.items[0]);
    return HSLAB_OK;
}

/* Set job->result to what the program has written. Collective. */
static enum hslab_status take_result(struct hslab_job *job, const char *path,
                                     struct hslab_error *err)
{
    struct hslab_adoption *adoption;
    struct hslab_input *written;
    const enum hslab_status status =
        HSLAB_NEW(job->pool, adoption, 1, err) || HSLAB_NEW(job->pool, written, 1, err);
    if (hslab_agree(job->world, status, err))
        return HSLAB_FAILED;

    if (job->output->type == HSLAB_TO_HDF5) {
        bool possible;
        adoption->path = path;
        if (hslab_adoption_examine(job->pool, job->world, adoption, &possible, err))
            return HSLAB_FAILED;
        job->result = hslab_adoption_result(adoption);
        if (possible)
            return HSLAB_OK;
    }
    if (hslab_job_open(job, written, path, HSLAB_READS_ROWS | HSLAB_READS_ARRAYS, err))
        return HSLAB_FAILED;
    return hslab_result_as_it_is(job, &job->result, written, job->request->shared.output, err);
}

enum hslab_status hslab_exec(struct hslab_job *job, struct hslab_error *err)
{
    struct paths paths = {0};
    if (hslab_exec_mentions(job->request, HSLAB_IN) && save_input(job, &paths.in, err))
        return HSLAB_FAILED;
    if (job->output && choose_out(job, &paths.out, err))
        return HSLAB_FAILED;

    enum hslab_status status = HSLAB_OK;
    if (job->world->rank == 0)
        status = run_program(job, paths, err);
    if (hslab_agree(job->world, status, err))
        return HSLAB_FAILED;
    if (paths.out && take_result(job, paths.out, err))
        return hslab_fail_within(err, "what %s wrote", job->request->program.items[0]);
    return HSLAB_OK;
}
