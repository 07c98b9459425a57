#include "cli/sky/one_map.h"

#include "format/healpix/map_write.h"
#include "format/sky/open.h"

enum hslab_status hslab_job_open_set(struct hslab_job *job, struct hslab_sky *sky,
                                     struct hslab_error *err)
{
    /* These fail on every rank alike. */
    if (hslab_map_check_output(job->request->shared.output, err) ||
        hslab_job_expect(job, HSLAB_RESULT_SKY, err))
        return HSLAB_FAILED;

    if (hslab_sky_open_together(job->pool, job->world, sky, &job->input.manifest, err))
        return HSLAB_FAILED;
    if (sky->count != 1)
        return hslab_fail(err, "this takes one map, or one set of coefficients, and not %zu",
                          sky->count);
    return HSLAB_OK;
}

enum hslab_status hslab_job_open_map(struct hslab_job *job, struct hslab_map **map,
                                     const struct hslab_set *set, enum hslab_map_choice choice,
                                     struct hslab_error *err)
{
    size_t left_out = 0;
    const enum hslab_status status =
        HSLAB_NEW(job->pool, *map, 1, err) ||
        hslab_open_map(job->pool, *map, &left_out, set, choice, job->memory / 2, err);
    if (hslab_agree(job->world, status, err))
        return HSLAB_FAILED;
    if (left_out > 0 && !set->fields)
        hslab_job_note(job, "left out %zu of the columns of %s; -f chooses among them", left_out,
                       set->file);
    return HSLAB_OK;
}
