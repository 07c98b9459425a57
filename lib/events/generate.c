#include "events/generate.h"

#include "base/random.h"
#include "par/collective.h"
#include "table/write.h"

enum { RUN, SUBRUN, EVENT, ENERGY, COLUMNS };

/* Each four events have six hits: the event of each, and how many come before each event. */
static const size_t hit_events[] = {1, 2, 2, 3, 3, 3}, hits_before[] = {0, 0, 1, 3};

struct recipe {
    const char *group;
    size_t subrun;
    bool hits;
};

static enum hslab_status draw(struct hslab_table *table, size_t index, size_t first, size_t n,
                              void *buffer, const void **values, struct hslab_error *err)
{
    (void)values, (void)err;
    const struct recipe *recipe = table->reader;
    const uint64_t stream = hslab_random(recipe->subrun, recipe->hits);
    for (size_t i = 0, row = first; i < n; i++, row++) {
        const size_t keys[] = {1, recipe->subrun,
                               recipe->hits ? row / 6 * 4 + hit_events[row % 6] : row};
        if (index == ENERGY)
            ((float *)buffer)[i] = (float)-log(1 - hslab_random_uniform(stream, row));
        else
            ((uint32_t *)buffer)[i] = (uint32_t)keys[index];
    }
    return HSLAB_OK;
}

static enum hslab_status declare(struct hslab_output *out, struct hslab_table *table,
                                 struct hslab_error *err)
{
    static const char *const names[COLUMNS] = {"run", "subrun", "evt", "energy"};
    const struct recipe *recipe = table->reader;
    for (size_t c = 0; c < COLUMNS; c++)
        if (hslab_table_add(
                table,
                hslab_column(names[c],
                             (struct hslab_type){c == ENERGY ? HSLAB_FLOAT : HSLAB_UINT, 4}, 1),
                err))
            return HSLAB_FAILED;
    return hslab_table_choose(table, NULL, err) ||
           hslab_declare_columns(out->skeleton, recipe->group, table->chosen, COLUMNS, table->rows,
                                 err);
}

static enum hslab_status write_share(struct hslab_output *out, struct hslab_table *table,
                                     size_t dataset, struct hslab_error *err)
{
    const struct hslab_range mine = hslab_my_share(out->world, table->rows);
    return hslab_table_copy(out->skeleton, dataset, mine.begin, table, mine, err);
}

enum hslab_status hslab_generate_events(struct hslab_output *out, size_t count, size_t subrun,
                                        struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct recipe recipes[] = {{"/spill", subrun, false}, {"/rec.hits", subrun, true}};
    struct hslab_table spill = {
        .pool = &local, .name = out->name, .rows = count, .read = draw, .reader = &recipes[0]};
    struct hslab_table hits = spill;
    hits.rows = count / 4 * 6 + hits_before[count % 4];
    hits.reader = &recipes[1];
    if (count > UINT32_MAX || subrun > UINT32_MAX)
        return hslab_misuse(err, "events and subruns are numbered below 2^32");
    return hslab_agree(out->world,
                       hslab_output_begin(out, HSLAB_EVENTS, "groups", err) ||
                           declare(out, &spill, err) || declare(out, &hits, err),
                       err) ||
           hslab_skeleton_fill(out->skeleton, err) ||
           hslab_agree(out->world,
                       write_share(out, &spill, 0, err) || write_share(out, &hits, COLUMNS, err),
                       err);
}
