#include "spectra/pairs/schedule.h"

static bool receives_at(size_t gangs, size_t gang, size_t step)
{
    const bool would_meet_twice = 2 * step == gangs;
    return !would_meet_twice || gang < gangs / 2;
}

struct hslab_gang_step hslab_schedule_step(size_t gangs, size_t gang, size_t number)
{
    const size_t host = (gang + number) % gangs;
    return (struct hslab_gang_step){
        .number = number,
        .receives = receives_at(gangs, gang, number),
        .visitor = (gang + gangs - number) % gangs,
        .sends = receives_at(gangs, host, number),
        .host = host,
    };
}

size_t hslab_gang_of_pair(const size_t *first_set, size_t gangs, struct hslab_pair pair)
{
    const size_t lower = hslab_find_interval(first_set, gangs, pair.first);
    const size_t upper = hslab_find_interval(first_set, gangs, pair.second);
    const bool lower_visits = 2 * (upper - lower) < gangs;
    return lower_visits ? upper : lower;
}

enum hslab_status hslab_share_sets(struct hslab_pool *pool, size_t **first_set, size_t sets,
                                   size_t gangs, struct hslab_error *err)
{
    if (HSLAB_NEW(pool, *first_set, hslab_saturating_sum(gangs, 1), err))
        return HSLAB_FAILED;
    for (size_t g = 0; g < gangs; g++)
        (*first_set)[g + 1] = hslab_share(sets, g, gangs).end;
    return HSLAB_OK;
}

size_t hslab_pairs_in_step(const size_t *first_set, size_t gang, const struct hslab_gang_step *step)
{
    if (!step->receives)
        return 0;
    const size_t own_sets = first_set[gang + 1] - first_set[gang];
    if (step->number == 0)
        return hslab_pair_count(own_sets);
    return own_sets * (first_set[step->visitor + 1] - first_set[step->visitor]);
}

enum hslab_status hslab_schedule(struct hslab_pool *pool, struct hslab_pair **pairs, size_t *count,
                                 const size_t *first_set, size_t gangs, size_t gang,
                                 struct hslab_error *err)
{
    const size_t own_sets = first_set[gang + 1] - first_set[gang];
    const size_t all_sets = first_set[gangs];
    *count = 0;
    if (HSLAB_BULK(pool, *pairs, own_sets * all_sets, err))
        return HSLAB_FAILED;

    for (size_t number = 0; number < hslab_schedule_steps(gangs); number++) {
        const struct hslab_gang_step step = hslab_schedule_step(gangs, gang, number);
        if (!step.receives)
            continue;
        for (size_t own = first_set[gang]; own < first_set[gang + 1]; own++) {
            const size_t first_other = number == 0 ? own : first_set[step.visitor];
            for (size_t other = first_other; other < first_set[step.visitor + 1]; other++) {
                (*pairs)[(*count)++] = (struct hslab_pair){
                    .first = hslab_min(own, other),
                    .second = hslab_max(own, other),
                };
            }
        }
    }
    return HSLAB_OK;
}
