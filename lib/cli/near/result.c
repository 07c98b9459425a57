#include "cli/near/result.h"

#include "cli/redirection.h"
#include "format/native/pairs.h"
#include "format/native/table_write.h"
#include "particle/near/referring.h"
#include "pipe/scratch.h"

/* Whether the result goes to the next stage only, and the input will still be there for it. */
static bool can_refer_to_input(const struct hslab_job *job)
{
    const struct hslab_manifest *manifest = &job->input.manifest;
    if (job->input.mesh || manifest->kind != HSLAB_TABLE || job->request->shared.output ||
        hslab_output_is_file())
        return false;
    for (size_t i = 0; i < manifest->source_count; i++) {
        if (hslab_has_scratch_name(manifest->sources[i].name))
            return false;
    }
    return true;
}

enum hslab_status hslab_set_near_result(struct hslab_job *job, struct hslab_near *near,
                                        struct hslab_error *err)
{
    bool suits;
    if (hslab_near_suits_short_form(near, &suits, err))
        return HSLAB_FAILED;
    if (!suits || !can_refer_to_input(job)) {
        job->result = hslab_table_result(&near->table);
        return HSLAB_OK;
    }

    struct hslab_pairs_and_base *pairs;
    if (HSLAB_NEW(job->pool, pairs, 1, err))
        return HSLAB_FAILED;
    *pairs = (struct hslab_pairs_and_base){.near = near, .base = &job->input.manifest};
    job->result = hslab_short_pairs_result(pairs);
    return HSLAB_OK;
}
