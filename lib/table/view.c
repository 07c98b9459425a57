#include "table/view.h"

#include "table/expr/expression.h"
#include "table/region.h"

enum { DEFINE, WHERE, SPHERE, BOX, FIRST_OF_MESHES };

static const char *const steps[] = {"define", "where", "sphere",    "box", "slice",      "point",
                                    "ray",    "index", "max-level", "by",  "max-blocks", "chunk"};

static size_t kind_of(struct hslab_step step)
{
    return HSLAB_INDEX_OF(step.name, steps, HSLAB_LENGTH(steps));
}

/* Chunks are found anew by each stage, so what moves them would change which had been picked. */
static enum hslab_status check_pick(const struct hslab_view *stage, const char *path,
                                    struct hslab_error *err)
{
    const char *option = stage->block                     ? "block"
                         : stage->domain                  ? "domain"
                         : stage->periodic                ? "periodic"
                         : stage->shape                   ? "shape"
                         : path                           ? "path"
                         : hslab_view_has(stage, "index") ? "index"
                                                          : NULL;
    return option &&
           hslab_misuse(err, "--%s would change the chunks; give it before --chunk", option);
}

enum hslab_status hslab_view_extend(struct hslab_pool *pool, struct hslab_view *view,
                                    const struct hslab_view *stage, const char *path,
                                    struct hslab_error *err)
{
    for (size_t i = 0; i < view->step_count; i++)
        if (kind_of(view->steps[i]) == HSLAB_LENGTH(steps))
            return hslab_fail(err, "the manifest has a step '%s', which this hslab does not know",
                              view->steps[i].name);
    if (hslab_view_has(view, "chunk") && check_pick(stage, path, err))
        return HSLAB_FAILED;
    for (size_t i = 0; view->fields && i < stage->step_count; i++) {
        if (kind_of(stage->steps[i]) != DEFINE)
            continue;
        const char *name = hslab_defined_name(pool, stage->steps[i].value, err);
        if (!name || HSLAB_FORMAT(pool, view->fields, err, "%s,%s", view->fields, name))
            return HSLAB_FAILED;
    }
    return hslab_view_update(pool, view, stage, err);
}

const char *hslab_view_mesh_option(const struct hslab_view *view, bool rows)
{
    for (size_t i = 0; i < view->step_count; i++)
        if (!rows || kind_of(view->steps[i]) >= FIRST_OF_MESHES)
            return view->steps[i].name;
    return view->block      ? "block"
           : view->domain   ? "domain"
           : view->periodic ? "periodic"
           : view->center   ? "center"

                          : NULL;
}

enum hslab_status hslab_view_rows(struct hslab_table *table, const struct hslab_view *view,
                                  bool regions, struct hslab_error *err)
{
    if (view->box_size && hslab_table_set_period(table, view->box_size, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < view->step_count; i++) {
        const struct hslab_step step = view->steps[i];
        const size_t kind = kind_of(step);
        if ((kind == DEFINE && hslab_table_define(table, step.value, err)) ||
            (kind == WHERE && hslab_table_where(table, step.value, err)) ||
            (regions && (kind == SPHERE || kind == BOX) && hslab_table_within(table, step, err)))
            return HSLAB_FAILED;
    }
    const char *fields = view->fields;
    struct hslab_names names = {0};
    if (view->ghosts && fields &&
        (hslab_names_split(table->pool, &names, fields, ',', err) ||
         (HSLAB_INDEX_OF("ghost", names.items, names.count) == names.count &&
          HSLAB_FORMAT(table->pool, fields, err, "%s,ghost", fields))))
        return HSLAB_FAILED;
    return hslab_table_choose(table, fields, err);
}
