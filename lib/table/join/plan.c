#include "table/join/plan.h"

#include "table/join/fill.h"
#include "table/points/roles.h"
#include "table/read/extend.h"
#include "table/schema/convert.h"

/* The columns to add, as the right table has them and as the result does. */
struct additions {
    struct hslab_table *right;
    struct hslab_column *stored, *converted;
    size_t count;
    struct hslab_rows rows;
};

static enum hslab_status convert_added(void *context, size_t c, size_t first, size_t n, void *out,
                                       struct hslab_error *err)
{
    struct additions *additions = context;
    const struct hslab_column *from = &additions->stored[c];
    const struct hslab_column *to = &additions->converted[c];
    if (from->untyped) {
        for (size_t i = 0; i < n * to->components; i++)
            hslab_store_missing(&to->meaning, to->type, (char *)out + i * to->type.size);
        return HSLAB_OK;
    }

    if (hslab_table_read(additions->right, from, first, n, &additions->rows, err))
        return HSLAB_FAILED;
    uint64_t lost;
    if (hslab_same_encoding(to, from))
        memcpy(out, additions->rows.values, n * hslab_column_bytes(to));
    else if (!hslab_convert_rows(out, to, additions->rows.values, from, n, &lost))
        return hslab_fail(err,
                          "%s: no type holds both the values of '%s' and that of an unmatched row; "
                          "give it an integer with --fill",
                          additions->right->name, from->name);
    return HSLAB_OK;
}

/* A vector is a key if all its components are. */
static bool is_right_key(const struct hslab_join_keys *keys, const struct hslab_column *column)
{
    size_t components = 0;
    for (size_t k = 0; k < keys->count; k++) {
        const struct hslab_column *key = &keys->pairs[k].columns[HSLAB_RIGHT];
        if (strcmp(key->name, column->name) == 0)
            return true;
        if (key->stored_components > 0 && key->index == column->index)
            components++;
    }
    return components > 1 && components == column->components;
}

/* Choose the columns to add: those of a list, or else those that are chosen and are not keys. */
static enum hslab_status choose_added(struct hslab_pool *pool, struct additions *additions,
                                      const struct hslab_join_plan *plan, const char *list,
                                      struct hslab_error *err)
{
    struct hslab_table *right = plan->right;
    if (list && hslab_table_choose(right, list, err))
        return HSLAB_FAILED;
    if (HSLAB_NEW(pool, additions->stored, right->chosen_count, err) ||
        HSLAB_NEW(pool, additions->converted, right->chosen_count, err))
        return HSLAB_FAILED;

    for (size_t c = 0; c < right->chosen_count; c++) {
        const struct hslab_column *column = &right->chosen[c];
        if (!list && is_right_key(&plan->keys, column))
            continue;
        if (column->conflict)
            return hslab_fail(err, "%s; leave it out with --with-fields", column->conflict);
        if (column->unreadable)
            return hslab_fail(err, "%s: column '%s' %s; leave it out with --with-fields",
                              right->name, column->name, column->unreadable);
        additions->stored[additions->count] = *column;
        additions->converted[additions->count++] = hslab_column_plain(column);
    }
    return HSLAB_OK;
}

/* Set texts[c] to what --fill gives added column c. A name may be typed with its prefix. */
static enum hslab_status split_fills(struct hslab_pool *pool, const char **texts,
                                     const struct additions *additions,
                                     const struct hslab_join_params *params,
                                     struct hslab_error *err)
{
    if (!params->fill || !strchr(params->fill, '=')) {
        for (size_t c = 0; c < additions->count; c++)
            texts[c] = params->fill;
        return HSLAB_OK;
    }

    struct hslab_names items = {0};
    if (hslab_names_split(pool, &items, params->fill, ',', err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < items.count; i++) {
        const char *name = items.items[i];
        char *equals = strchr(name, '=');
        if (!equals)
            return hslab_misuse(err, "--fill needs VALUE or NAME=VALUE,..., not '%s'", name);
        *equals = '\0';
        size_t c = HSLAB_INDEX_OF(name, additions->stored, additions->count);
        if (c == additions->count && params->prefix && hslab_starts_with(name, params->prefix))
            c = HSLAB_INDEX_OF(name + strlen(params->prefix), additions->stored, additions->count);
        if (c == additions->count)
            return hslab_fail_unknown(err, "--fill", "added column", name, additions->stored,
                                      additions->count);
        texts[c] = equals + 1;
    }
    return HSLAB_OK;
}

static enum hslab_status make_fills(struct hslab_pool *pool, struct hslab_join_plan *plan,
                                    struct additions *additions,
                                    const struct hslab_join_params *params, struct hslab_error *err)
{
    const char **texts;
    if (HSLAB_NEW(pool, plan->fills, additions->count, err) ||
        HSLAB_NEW(pool, texts, additions->count, err) ||
        split_fills(pool, texts, additions, params, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < additions->count; c++)
        if (hslab_fill_value(pool, &additions->converted[c], texts[c], &plan->fills[c], err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

/* Make plan->added. Only a left join can need its values converted. */
static enum hslab_status make_added(struct hslab_pool *pool, struct hslab_join_plan *plan,
                                    const struct hslab_join_params *params, struct hslab_error *err)
{
    struct additions *additions;
    if (HSLAB_NEW(pool, additions, 1, err))
        return HSLAB_FAILED;
    *additions = (struct additions){.right = plan->right, .rows.pool = pool};
    if (hslab_join_adds_columns(plan->kind) &&
        choose_added(pool, additions, plan, params->fields, err))
        return HSLAB_FAILED;

    struct hslab_extension extension = {.shown = additions->stored,
                                        .shown_count = additions->count};
    if (plan->kind == HSLAB_LEFT_JOIN) {
        if (make_fills(pool, plan, additions, params, err))
            return HSLAB_FAILED;
        extension = (struct hslab_extension){
            .added = additions->converted,
            .added_count = additions->count,
            .compute = convert_added,
            .context = additions,
        };
    }
    return hslab_table_extend(pool, &plan->added, plan->right, &extension, err);
}

/* Append the added columns to the result. The left's columns keep the roles that they have. */
static enum hslab_status append_added(struct hslab_join_plan *plan, const char *prefix,
                                      struct hslab_error *err)
{
    struct hslab_table *result = plan->result;
    bool taken[HSLAB_ID + 1] = {false};
    for (enum hslab_role role = HSLAB_POSITION; role <= HSLAB_ID; role++)
        taken[role] = hslab_role_names(result, role).count > 0;

    for (size_t c = 0; c < plan->added->column_count; c++) {
        struct hslab_column column = plan->added->columns[c];
        if (prefix && HSLAB_FORMAT(result->pool, column.name, err, "%s%s", prefix, column.name))
            return HSLAB_FAILED;
        if (hslab_table_has(result, column.name))
            return hslab_fail(err,
                              "%s: already has a column '%s'; give a --prefix for the new ones, or "
                              "name others with --with-fields",
                              result->name, column.name);
        if (taken[column.meaning.role])
            column.meaning.role = HSLAB_NO_ROLE;
        if (hslab_table_add(result, column, err))
            return HSLAB_FAILED;
    }

    /* Positions that come from the right table bring its box. */
    if (!taken[HSLAB_POSITION] && hslab_role_names(result, HSLAB_POSITION).count > 0) {
        memcpy(result->box_low, plan->right->box_low, sizeof result->box_low);
        memcpy(result->period, plan->right->period, sizeof result->period);
        result->box_conflict = plan->right->box_conflict;
    }
    return hslab_table_choose(result, NULL, err);
}

static enum hslab_status check_params(const struct hslab_join_params *params,
                                      struct hslab_error *err)
{
    if (params->fill && params->kind != HSLAB_LEFT_JOIN)
        return hslab_misuse(err, "--fill needs --how left");
    if ((params->fields || params->prefix) && !hslab_join_adds_columns(params->kind))
        return hslab_misuse(err, "--%s is not for a semi or anti join, which adds no column",
                            params->fields ? "with-fields" : "prefix");
    return HSLAB_OK;
}

enum hslab_status hslab_join_plan(struct hslab_pool *pool, struct hslab_join_plan **planned,
                                  struct hslab_table *left, struct hslab_table *right,
                                  const struct hslab_join_params *params, struct hslab_error *err)
{
    struct hslab_join_plan *plan;
    if (check_params(params, err) || HSLAB_NEW(pool, plan, 1, err))
        return HSLAB_FAILED;
    *plan = (struct hslab_join_plan){.kind = params->kind, .left = left, .right = right};
    *planned = plan;

    for (size_t c = 0; c < left->chosen_count; c++)
        if (hslab_table_need_readable(left, &left->chosen[c], err))
            return HSLAB_FAILED;
    if (hslab_join_keys_find(pool, &plan->keys, left, right, params->keys, err) ||
        make_added(pool, plan, params, err))
        return HSLAB_FAILED;

    if (hslab_table_new(pool, &plan->result, left->name, 0, left->chosen, left->chosen_count, err))
        return HSLAB_FAILED;
    hslab_table_inherit_facts(plan->result, left);
    return append_added(plan, params->prefix, err);
}
