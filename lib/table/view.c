#include "table/view.h"

#include "par/collective.h"
#include "table/expr/expression.h"
#include "table/points.h"
#include "table/points/uncut.h"
#include "table/read/index.h"
#include "table/region.h"
#include "table/scan.h"

enum step_kind { DEFINE, WHERE, REGION, INDEX, MESH_ONLY, UNKNOWN_STEP };

static const struct {
    const char *name;
    enum step_kind kind;
} known_steps[] = {
    {"define", DEFINE},   {"where", WHERE},         {"sphere", REGION}, {"box", REGION},
    {"slice", MESH_ONLY}, {"point", MESH_ONLY},     {"ray", MESH_ONLY}, {"index", INDEX},
    {"sel", MESH_ONLY},   {"max-level", MESH_ONLY}, {"by", MESH_ONLY},  {"max-blocks", MESH_ONLY},
    {"chunk", MESH_ONLY},
};

static enum step_kind kind_of(struct hslab_step step)
{
    const size_t i = HSLAB_INDEX_OF(step.name, known_steps, HSLAB_LENGTH(known_steps));
    return i < HSLAB_LENGTH(known_steps) ? known_steps[i].kind : UNKNOWN_STEP;
}

/* A field that a stage defines is shown, even if an earlier stage listed the fields to show. */
static enum hslab_status list_defined_fields(struct hslab_pool *pool, struct hslab_view *view,
                                             const struct hslab_view *stage,
                                             struct hslab_error *err)
{
    if (!view->fields)
        return HSLAB_OK;
    for (size_t i = 0; i < stage->step_count; i++) {
        if (kind_of(stage->steps[i]) != DEFINE)
            continue;
        const char *name = hslab_defined_name(pool, stage->steps[i].value, err);
        if (!name)
            return HSLAB_FAILED;
        if (HSLAB_FORMAT(pool, view->fields, err, "%s,%s", view->fields, name))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_view_extend(struct hslab_pool *pool, struct hslab_view *view,
                                    const struct hslab_view *stage, struct hslab_error *err)
{
    for (size_t i = 0; i < view->step_count; i++)
        if (kind_of(view->steps[i]) == UNKNOWN_STEP)
            return hslab_fail(err, "the manifest has a step '%s', which this hslab does not know",
                              view->steps[i].name);
    return list_defined_fields(pool, view, stage, err) || hslab_view_update(pool, view, stage, err);
}

const char *hslab_view_mesh_option(const struct hslab_view *view, bool has_rows)
{
    for (size_t i = 0; i < view->step_count; i++) {
        const enum step_kind kind = kind_of(view->steps[i]);
        const bool works_on_rows = kind != MESH_ONLY && kind != UNKNOWN_STEP;
        if (!has_rows || !works_on_rows)
            return view->steps[i].name;
    }
    if (view->block)
        return "block";
    if (view->domain)
        return "domain";
    if (view->periodic)
        return "periodic";
    if (view->center && !has_rows)
        return "center";
    return NULL;
}

static enum hslab_status apply_step(struct hslab_table *table, struct hslab_step step,
                                    bool apply_regions, struct hslab_error *err)
{
    const enum step_kind kind = kind_of(step);
    if (kind == DEFINE)
        return hslab_table_define(table, step.value, err);
    if (kind == WHERE)
        return hslab_table_where(table, step.value, err);
    if (kind == REGION && apply_regions)
        return hslab_table_within(table, step, err);
    return HSLAB_OK;
}

/* With --ghosts, the column that marks them is shown whatever --fields lists. */
static enum hslab_status choose_columns(struct hslab_table *table, const struct hslab_view *view,
                                        struct hslab_error *err)
{
    const char *fields = view->fields;
    if (fields && view->ghosts) {
        struct hslab_names names = {0};
        if (hslab_names_split(table->pool, &names, fields, ',', err))
            return HSLAB_FAILED;
        const bool listed = HSLAB_INDEX_OF("ghost", names.items, names.count) < names.count;
        if (!listed && HSLAB_FORMAT(table->pool, fields, err, "%s,ghost", fields))
            return HSLAB_FAILED;
    }
    return hslab_table_choose(table, fields, err);
}

/* --index counts the rows that the earlier stages of a pipe have left. Collective. */
static enum hslab_status apply_index(const struct hslab_world *world, struct hslab_table *table,
                                     const char *text, struct hslab_error *err)
{
    if (hslab_agree(world, hslab_record_uncut_rows(table, err), err))
        return HSLAB_FAILED;
    if (hslab_table_apply_filter(world, table, err))
        return HSLAB_FAILED;
    return hslab_agree(world, hslab_table_index(table, text, err), err);
}

enum hslab_status hslab_table_use_view(const struct hslab_world *world, struct hslab_table *table,
                                       const struct hslab_view *view, bool apply_regions,
                                       struct hslab_error *err)
{
    table->numbered_read = table->read;
    table->position_list = view->position;
    enum hslab_status status = HSLAB_OK;
    if (view->box_size)
        status = hslab_table_set_period(table, view->box_size, err);

    for (size_t i = 0; i < view->step_count; i++) {
        const struct hslab_step step = view->steps[i];
        if (status == HSLAB_OK && apply_regions)
            status = hslab_table_offer_radius(table, view, err);
        if (status == HSLAB_OK)
            status = apply_step(table, step, apply_regions, err);
        if (kind_of(step) != INDEX || !apply_regions)
            continue;
        if (hslab_agree(world, status, err))
            return HSLAB_FAILED;
        if (apply_index(world, table, step.value, err))
            return HSLAB_FAILED;
    }

    if (status == HSLAB_OK && apply_regions)
        status = hslab_table_finish_points(table, view, err);
    if (status == HSLAB_OK)
        status = choose_columns(table, view, err);
    return hslab_agree(world, status, err);
}
