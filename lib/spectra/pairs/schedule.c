#include "spectra/pairs/schedule.h"

enum hslab_status hslab_schedule(struct hslab_pool *pool, struct hslab_pair **pairs, size_t *count,
                                 const size_t *first_set, size_t gangs, size_t gang,
                                 struct hslab_error *err)
{
    *count = 0;
    if (HSLAB_BULK(pool, *pairs, (first_set[gang + 1] - first_set[gang]) * first_set[gangs], err))
        return HSLAB_FAILED;
    for (size_t step = 0, visitor;
         step < hslab_schedule_steps(gangs) && hslab_visitor(gangs, gang, step, &visitor); step++)
        for (size_t own = first_set[gang]; own < first_set[gang + 1]; own++)
            for (size_t other = step ? first_set[visitor] : own; other < first_set[visitor + 1];
                 other++)
                (*pairs)[(*count)++] =
                    (struct hslab_pair){hslab_min(own, other), hslab_max(own, other)};
    return HSLAB_OK;
}
