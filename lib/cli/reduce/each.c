#include "cli/reduce/each.h"

#include <math.h>

#include "format/parts/list.h"
#include "io/operand.h"
#include "pipe/sources.h"
#include "pipe/standard_input.h"

struct loop {
    struct hslab_job *job;
    struct hslab_each *each;
    hslab_operand_task *task;
    void *context;
    const char **typed;         /* the operands to open, or NULL if a manifest has the sources */
    size_t *sources;            /* for each operand that counts, its number among them all */
    struct hslab_packer found;  /* of each operand: its time, and the files that were read for it */
    struct hslab_packer packed; /* by the tasks */
};

/* Give each operand its title. */
static enum hslab_status list_operands(struct loop *loop, struct hslab_error *err)
{
    const struct hslab_job *job = loop->job;
    const struct hslab_manifest *manifest = &job->input.manifest;
    const bool has_manifest = manifest->source_count > 0;
    const size_t count = has_manifest ? manifest->source_count : job->operands.count;
    if (count == 0)
        return hslab_fail(err, "broken manifest: it names no source");
    if (HSLAB_NEW(job->pool, loop->each, 1, err) ||
        HSLAB_NEW(job->pool, loop->each->operands, count, err) ||
        HSLAB_NEW(job->pool, loop->sources, count, err))
        return HSLAB_FAILED;
    if (!has_manifest && HSLAB_NEW(job->pool, loop->typed, count, err))
        return HSLAB_FAILED;
    loop->each->count = count;

    for (size_t i = 0; i < count; i++) {
        const char *title = count == job->operands.count
                                ? job->operands.items[i]
                                : hslab_source_title(job->pool, &manifest->sources[i], err);
        if (!title)
            return HSLAB_FAILED;
        loop->each->operands[i].title = title;
        if (loop->typed)
            loop->typed[i] = title;
    }
    return HSLAB_OK;
}

/* Only rank 0 has standard input, so it is copied before the ranks part. Collective. */
static enum hslab_status copy_standard_input(struct loop *loop, struct hslab_error *err)
{
    bool copied = false;
    for (size_t i = 0; loop->typed && i < loop->each->count; i++) {
        if (strcmp(loop->typed[i], "-") != 0)
            continue;
        if (copied)
            return hslab_misuse(err, "- is standard input, which can be read only once");
        if (hslab_copy_standard_input(loop->job->pool, loop->job->world, &loop->typed[i], err))
            return HSLAB_FAILED;
        copied = true;
    }
    return HSLAB_OK;
}

/* Pack the identity of the snapshot that an operand is one file of, or else NULL. */
static enum hslab_status pack_identity(const struct loop *loop, size_t i,
                                       struct hslab_packer *packer, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_shared_settings *shared = &loop->job->request->shared;
    const struct hslab_manifest *manifest = &loop->job->input.manifest;
    struct hslab_view view = {0};
    struct hslab_source source = {0};
    if (!loop->typed)
        source = manifest->sources[i];
    else if (hslab_split_operand(&local, loop->typed[i], &source.name, &source.path, err))
        return HSLAB_FAILED;
    if (!source.path)
        source.path = shared->path;
    if (hslab_view_update(&local, &view, &manifest->view, err) ||
        hslab_view_update(&local, &view, &shared->view, err))
        return HSLAB_FAILED;

    /* Whatever is wrong with an operand is reported when it is opened. */
    const char *identity = NULL;
    struct hslab_error ignored;
    if (source.path && hslab_family_identity(&local, &identity, source, &view, &ignored))
        identity = NULL;
    hslab_pack_text(packer, identity);
    return HSLAB_OK;
}

static enum hslab_status keep_first_files(struct loop *loop, struct hslab_unpacker *identities,
                                          struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_each *each = loop->each;
    struct hslab_name_index seen = {0};
    size_t kept = 0;
    for (size_t i = 0; i < each->count; i++) {
        const char *identity = hslab_unpack_text(identities);
        if (identity && hslab_name_index_find(&seen, identity) != HSLAB_NO_NAME)
            continue;
        if (identity && hslab_name_index_add(&local, &seen, identity, err))
            return HSLAB_FAILED;
        each->operands[kept] = each->operands[i];
        loop->sources[kept++] = i;
    }
    each->count = kept;
    return HSLAB_OK;
}

/* Any file of a snapshot stands for all, so only the first that is named counts. Collective. */
static enum hslab_status drop_further_files(struct loop *loop, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = loop->job->world;
    const struct hslab_range mine = hslab_my_share(world, loop->each->count);
    struct hslab_packer packer = {.pool = &local};
    enum hslab_status status = HSLAB_OK;
    for (size_t i = mine.begin; i < mine.end && status == HSLAB_OK; i++)
        status = pack_identity(loop, i, &packer, err);
    struct hslab_unpacker identities;
    if (hslab_pack_gather(&local, world, status, &packer, &identities, err))
        return HSLAB_FAILED;
    return hslab_agree(world, keep_first_files(loop, &identities, err), err);
}

/* Give a part a copy of the job's manifest, with just one source. */
static enum hslab_status copy_manifest(struct hslab_job *part, const struct hslab_manifest *whole,
                                       size_t i, struct hslab_error *err)
{
    struct hslab_manifest *manifest = &part->input.manifest;
    *manifest = (struct hslab_manifest){.kind = whole->kind, .format = whole->format};
    if (whole->source_count == 1)
        manifest->dependency_stamp = whole->dependency_stamp;

    struct hslab_source source = whole->sources[i];
    source.file = NULL;
    return hslab_manifest_add_source(part->pool, manifest, source, err) ||
           hslab_view_update(part->pool, &manifest->view, &whole->view, err);
}

/* Pack an operand's time and, if there is an output, the files that it must not replace. */
static void pack_found(struct loop *loop, const struct hslab_input *input)
{
    const struct hslab_constant *constant = hslab_find_constant(&input->table->facts, "time");
    const double time = constant && !constant->conflict ? constant->value : NAN;
    HSLAB_PACK(&loop->found, time);
    if (!loop->job->output)
        return;

    hslab_pack_text(&loop->found, input->manifest.earlier_inputs);
    hslab_pack_names(&loop->found, input->manifest.saved_in);
    HSLAB_PACK(&loop->found, input->stamps.count);
    for (size_t i = 0; i < input->stamps.count; i++) {
        hslab_pack_text(&loop->found, input->stamps.items[i].name);
        HSLAB_PACK(&loop->found, input->stamps.items[i].stamp);
    }
}

/* Unpack those files, and have rank 0 protect them. */
static enum hslab_status protect_found(const struct hslab_job *job, struct hslab_unpacker *found,
                                       struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_manifest manifest = {.earlier_inputs = hslab_unpack_text(found)};
    if (hslab_unpack_names(&local, found, &manifest.saved_in, err))
        return HSLAB_FAILED;

    struct hslab_stamps stamps = {0};
    size_t count;
    HSLAB_UNPACK(found, count);
    for (size_t i = 0; i < count; i++) {
        const char *name = hslab_unpack_text(found);
        const struct hslab_stamp stamp = hslab_unpack_stamp(found, job->world, false);
        if (hslab_stamps_add(&local, &stamps, name, stamp, err))
            return HSLAB_FAILED;
    }
    if (job->world->rank != 0)
        return HSLAB_OK;
    return hslab_protect_input(&job->output->guard, &manifest, &stamps, err);
}

/* Collective over the gang. */
static enum hslab_status work_on_operand(struct loop *loop, size_t i, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_job *job = loop->job;
    const struct hslab_world *gang = &loop->each->gang;
    struct hslab_job part = {
        .pool = &local,
        .world = gang,
        .request = job->request,
        .settings = job->settings,
        .memory = job->memory,
    };
    if (loop->typed)
        part.operands = (struct hslab_names){.items = &loop->typed[i], .count = 1};
    else if (hslab_agree(gang, copy_manifest(&part, &job->input.manifest, i, err), err))
        return HSLAB_FAILED;
    if (hslab_job_open_input(&part, err))
        return HSLAB_FAILED;

    struct hslab_packer unused = {.pool = &local};
    if (loop->task(loop->context, &part, gang->rank == 0 ? &loop->packed : &unused, err))
        return HSLAB_FAILED;
    if (gang->rank == 0)
        pack_found(loop, &part.input);
    return hslab_input_check(gang, &part.input, err);
}

static enum hslab_status unpack_found(const struct loop *loop, struct hslab_unpacker *found,
                                      struct hslab_error *err)
{
    struct hslab_each *each = loop->each;
    for (size_t i = 0; i < each->count; i++) {
        HSLAB_UNPACK(found, each->operands[i].time);
        if (!isnan(each->operands[i].time))
            each->has_times = true;
        if (loop->job->output && protect_found(loop->job, found, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_job_each(struct hslab_job *job, struct hslab_each **started,
                                 hslab_operand_task *task, void *context, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = job->world;
    struct loop loop = {
        .job = job,
        .task = task,
        .context = context,
        .found.pool = &local,
        .packed.pool = &local,
    };
    if (hslab_agree(world, list_operands(&loop, err), err))
        return HSLAB_FAILED;
    if (copy_standard_input(&loop, err))
        return HSLAB_FAILED;
    if (drop_further_files(&loop, err))
        return HSLAB_FAILED;

    struct hslab_each *each = loop.each;
    const size_t gangs = hslab_min(each->count, world->size);
    HSLAB_ASSUME(gangs > 0);
    size_t gang;
    if (hslab_world_split(job->pool, world, gangs, &each->gang, &gang, err))
        return HSLAB_FAILED;
    each->mine = hslab_share(each->count, gang, gangs);
    const size_t own_count = each->mine.end - each->mine.begin;
    if (own_count > 1)
        each->gang.progress = NULL; /* the progress that is shown is through the operands */
    *started = each;

    enum hslab_status status = HSLAB_OK;
    for (size_t done = 0; done < own_count && status == HSLAB_OK; done++) {
        hslab_report_progress(world, "reading", done, own_count);
        status = work_on_operand(&loop, loop.sources[each->mine.begin + done], err);
    }

    struct hslab_unpacker found;
    if (hslab_pack_gather(&local, world, status, &loop.found, &found, err))
        return HSLAB_FAILED;
    status = unpack_found(&loop, &found, err);
    return hslab_pack_gather(job->pool, world, status, &loop.packed, &each->packed, err);
}
