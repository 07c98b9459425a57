#include "pipe/view.h"

const struct hslab_text_member hslab_view_settings[] = {
    {.name = "fields", .offset = offsetof(struct hslab_view, fields)},
    {.name = "center", .offset = offsetof(struct hslab_view, center)},
    {.name = "block", .offset = offsetof(struct hslab_view, block)},
    {.name = "domain", .offset = offsetof(struct hslab_view, domain)},
    {.name = "periodic", .offset = offsetof(struct hslab_view, periodic)},
    {.name = "box-size", .offset = offsetof(struct hslab_view, box_size)},
    {.name = "position", .offset = offsetof(struct hslab_view, position)},
    {0},
};

const char *hslab_member_text(const void *structure, const struct hslab_text_member *member)
{
    return *(const char *const *)((const char *)structure + member->offset);
}

void hslab_member_set_text(void *structure, const struct hslab_text_member *member,
                           const char *text)
{
    *(const char **)((char *)structure + member->offset) = text;
}

enum hslab_status hslab_view_add_step(struct hslab_pool *pool, struct hslab_view *view,
                                      struct hslab_step step, struct hslab_error *err)
{
    if (HSLAB_GROW(pool, view->steps, view->step_count, err))
        return HSLAB_FAILED;
    view->steps[view->step_count++] = step;
    return HSLAB_OK;
}

enum hslab_status hslab_view_set_option(struct hslab_pool *pool, struct hslab_view *view,
                                        const char *name, const char *value,
                                        struct hslab_error *err)
{
    const size_t i = HSLAB_INDEX_OF(name, view->options, view->option_count);
    if (i == view->option_count) {
        if (HSLAB_GROW(pool, view->options, view->option_count, err))
            return HSLAB_FAILED;
        view->option_count++;
    }
    view->options[i] = (struct hslab_step){.name = name, .value = value};
    return HSLAB_OK;
}

const char *hslab_view_option(const struct hslab_view *view, const char *name)
{
    const size_t i = HSLAB_INDEX_OF(name, view->options, view->option_count);
    return i < view->option_count ? view->options[i].value : NULL;
}

bool hslab_view_has(const struct hslab_view *view, const char *name)
{
    return HSLAB_INDEX_OF(name, view->steps, view->step_count) < view->step_count;
}

bool hslab_view_is_empty(const struct hslab_view *view)
{
    for (const struct hslab_text_member *setting = hslab_view_settings; setting->name; setting++)
        if (hslab_member_text(view, setting))
            return false;
    return view->option_count == 0 && view->step_count == 0;
}

enum hslab_status hslab_view_update(struct hslab_pool *pool, struct hslab_view *view,
                                    const struct hslab_view *changes, struct hslab_error *err)
{
    for (const struct hslab_text_member *setting = hslab_view_settings; setting->name; setting++) {
        const char *text = hslab_member_text(changes, setting);
        if (text)
            hslab_member_set_text(view, setting, text);
    }
    view->ghosts = changes->ghosts;
    view->given = changes->given;
    view->given_count = changes->given_count;

    for (size_t i = 0; i < changes->option_count; i++) {
        const struct hslab_step *option = &changes->options[i];
        if (hslab_view_set_option(pool, view, option->name, option->value, err))
            return HSLAB_FAILED;
    }
    for (size_t i = 0; i < changes->step_count; i++)
        if (hslab_view_add_step(pool, view, changes->steps[i], err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}
