/*
 * A job is one run of a tool: open the input, call the tool's run(), and deliver the result. All
 * its state is in struct hslab_job, so one process can run one job after another.
 */
#pragma once

#include "cli/progress.h"
#include "cli/request.h"
#include "format/open.h"
#include "pipe/result.h"

struct hslab_job {
    /* What run() is given. The pool lasts until the result has been saved. */
    struct hslab_pool *pool;
    const struct hslab_world *world;
    const struct hslab_request *request;
    const void *settings; /* the tool's struct settings, as its options left them */
    struct hslab_names operands;
    struct hslab_input input; /* open, if the tool reads one */
    size_t memory;            /* for each rank, if the tool takes --memory */

    /* What run() gives back; see enum hslab_delivery. */
    struct hslab_result result;
    bool differs;

    /* Private. */
    struct hslab_output *output;
    struct hslab_input *further; /* copies of the inputs that hslab_job_open() has opened */
    size_t further_count;
    struct hslab_stamps watched; /* by hslab_job_watch() */
    struct hslab_progress progress;
};

/*
 * Run a request on some operands, which need not be its own. Whether it succeeds or fails, the job
 * releases its memory and deletes its unfinished files and the scratch files that it was handed.
 * *differs is the tool's job->differs. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_job_run(const struct hslab_request *request,
                                                struct hslab_world *world,
                                                struct hslab_names operands, bool *differs,
                                                struct hslab_error *err);

/*
 * Open job->input, from its manifest if that has sources, and otherwise from the job's operands or
 * standard input. hslab_job_run() does this itself; see reduce/each.h for the exception.
 * Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_job_open_input(struct hslab_job *job,
                                                       struct hslab_error *err);

/* The rest is for a tool's run(). */

/* Open a further input that an option names, and protect it from the output. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_job_open(struct hslab_job *job, struct hslab_input *input,
                                                 const char *operand, unsigned kinds,
                                                 struct hslab_error *err);

/*
 * Call this before reading further files, each named as FILE or FILE:/PATH. The output may then not
 * replace them, and they have to be the same on every rank until the job ends. A name may be NULL,
 * or that of no file. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_job_watch(struct hslab_job *job, const char *const *names,
                                                  size_t count, struct hslab_error *err);

/*
 * Fail if a result of this sort cannot be written under the name after -o. A run() that works
 * before it returns calls this first, unless it makes a table or spectra, which suit every format.
 */
HSLAB_NODISCARD enum hslab_status hslab_job_expect(const struct hslab_job *job,
                                                   enum hslab_content content,
                                                   struct hslab_error *err);

/* The name after -o, or that of the scratch file. NULL for a job that only prints. */
const char *hslab_job_output_name(const struct hslab_job *job);

/* The first of some options, named as a|b|c, that was given, or NULL if none was. */
const char *hslab_job_given(const struct hslab_job *job, const char *names);

/* Fail with "--NAME REASON" if one of those options was given, since none may be ignored. */
HSLAB_NODISCARD enum hslab_status hslab_job_refuse(const struct hslab_job *job, const char *names,
                                                   const char *reason, struct hslab_error *err);

/* Tell the user of something that is no error. Only rank 0 speaks, even with --quiet. */
HSLAB_PRINTF(2, 3) void hslab_job_note(struct hslab_job *job, const char *format, ...);
