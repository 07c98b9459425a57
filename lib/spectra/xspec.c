#include "spectra/xspec.h"

#include "format/sky/spectra_write.h"

const size_t *hslab_share_sets(struct hslab_pool *pool, size_t sets, size_t gangs,
                               struct hslab_error *err)
{
    size_t *first_set;
    if (HSLAB_NEW(pool, first_set, hslab_saturating_sum(gangs, 1), err))
        return NULL;
    for (size_t g = 0; g < gangs; g++)
        first_set[g + 1] = hslab_share(sets, g, gangs).end;
    return first_set;
}

enum hslab_status hslab_xspec(struct hslab_output *out, struct hslab_sky *sky,
                              const struct hslab_analysis_params *params,
                              enum hslab_spectra_choice choice, size_t memory,
                              struct hslab_error *err)
{
    const struct hslab_world *world = out->world;
    struct hslab_spectra_writer writer = {out, sky,
                                          hslab_choose_spectra(choice, sky->sets, sky->count)};
    struct hslab_gang gang;
    const size_t *first_set;
    if (hslab_agree(world, hslab_output_protect_file(out, params->mask, err), err) ||
        hslab_sky_harmonics(sky, &gang, world, params, memory, err) ||
        hslab_agree(world,
                    HSLAB_CHECK_POINTER(
                        first_set = hslab_share_sets(sky->pool, sky->count, gang.count, err)),
                    err))
        return HSLAB_FAILED;
    const struct hslab_pair_job job = {&gang,     first_set,           sky->sets,
                                       sky->lmax, sky->mmax,           writer.spectra,
                                       memory,    hslab_spectra_write, &writer};
    writer.length = sky->lmax + 1;
    return hslab_spectra_begin(&writer, &gang, err) || hslab_all_pairs(&job, err) ||
           hslab_spectra_end(&writer, err);
}
