#include "events/generate.h"

#include "base/random.h"
#include "events/layouts/bundle.h"
#include "par/collective.h"

enum { RUN, SUBRUN, EVENT, ENERGY, COLUMNS };

/* Each four events have six hits: the event of each, and how many come before each event. */
static const size_t hit_events[] = {1, 2, 2, 3, 3, 3}, hits_before[] = {0, 0, 1, 3};

struct recipe {
    struct hslab_table table;
    size_t subrun, number;
    size_t copies; /* of each hit, or 0 for a row for each event */
};

static enum hslab_status draw(struct hslab_table *table, size_t index, size_t first, size_t n,
                              void *buffer, const void **values, struct hslab_error *err)
{
    (void)values, (void)err;
    const struct recipe *recipe = table->reader;
    const uint64_t stream = hslab_random(recipe->subrun, recipe->number);
    for (size_t i = 0, row = first; i < n; i++, row++) {
        const size_t hit = row / hslab_max(recipe->copies, 1);
        const size_t keys[] = {1, recipe->subrun,
                               recipe->copies ? hit / 6 * 4 + hit_events[hit % 6] : row};
        if (index == ENERGY)
            ((float *)buffer)[i] = (float)-log(1 - hslab_random_uniform(stream, row));
        else
            ((uint32_t *)buffer)[i] = (uint32_t)keys[index];
    }
    return HSLAB_OK;
}

static enum hslab_status add_product(struct hslab_bundle *bundle, const char *group, size_t events,
                                     struct recipe recipe, struct hslab_error *err)
{
    static const char *const names[COLUMNS] = {"run", "subrun", "evt", "energy"};
    const size_t rows =
        recipe.copies ? (events / 4 * 6 + hits_before[events % 4]) * recipe.copies : events;
    struct recipe *kept;
    if (!group || HSLAB_NEW(bundle->pool, kept, 1, err))
        return HSLAB_FAILED;
    *kept = recipe;
    kept->table = (struct hslab_table){bundle->pool, group, rows, .read = draw, .reader = kept};
    for (size_t c = 0; c < COLUMNS; c++)
        if (hslab_table_add(
                &kept->table,
                hslab_column(names[c], HSLAB_TYPE(c == ENERGY ? HSLAB_FLOAT : HSLAB_UINT, 4), 1),
                err))
            return HSLAB_FAILED;
    return hslab_table_choose(&kept->table, NULL, err) ||
           hslab_bundle_add(bundle, group, &kept->table, (struct hslab_range){0, rows}, err);
}

static enum hslab_status declare(struct hslab_output *out, struct hslab_bundle *bundle,
                                 const struct hslab_event_recipe *r, struct hslab_error *err)
{
    if (hslab_output_begin(out, HSLAB_EVENTS, "groups", err))
        return HSLAB_FAILED;
    bundle->skeleton = out->skeleton;
    if (add_product(bundle, "/spill", r->events, (struct recipe){.subrun = r->subrun}, err) ||
        add_product(bundle, "/rec.hits", r->events, (struct recipe){.subrun = r->subrun, 1, 1},
                    err))
        return HSLAB_FAILED;
    for (size_t s = 0; s < r->sequences; s++)
        for (size_t t = 0; t < r->tables; t++)
            if (add_product(
                    bundle, hslab_format(bundle->pool, err, "/sequence%zu.product%zu", s, t),
                    r->events, (struct recipe){.subrun = r->subrun, bundle->count, 1 + t % 4 * 5},
                    err))
                return HSLAB_FAILED;
    return HSLAB_OK;
}

enum hslab_status hslab_generate_events(struct hslab_output *out,
                                        const struct hslab_event_recipe *recipe,
                                        struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_bundle bundle = {&local, out->world};
    if (recipe->events > UINT32_MAX || recipe->subrun > UINT32_MAX)
        return hslab_misuse(err, "events and subruns are numbered below 2^32");
    return hslab_agree(out->world, declare(out, &bundle, recipe, err), err) ||
           hslab_bundle_write(&bundle, err);
}
