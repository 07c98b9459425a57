#include "events/relations/declared.h"

#define NO_TARGET "none"

static enum hslab_status find_product(struct hslab_events *events, struct hslab_product **product,
                                      const char *name, struct hslab_error *err)
{
    *product = hslab_events_find(events, name);
    if (*product)
        return HSLAB_OK;
    return hslab_fail_unknown(err, "--pointer", "product", name, events->products,
                              events->product_count);
}

static enum hslab_pointer_kind choose_kind(char separator, bool has_first, bool has_second)
{
    if (separator == '+')
        return has_first ? HSLAB_STARTS_AND_COUNTS : HSLAB_COUNTS;
    if (separator != ',')
        return HSLAB_SINGLE_ROWS;
    if (has_first && has_second)
        return HSLAB_STARTS_AND_STOPS;
    return has_first ? HSLAB_STARTS : HSLAB_ENDS;
}

static enum hslab_status set_column(struct hslab_pointer *pointer, size_t which, const char *name,
                                    struct hslab_error *err)
{
    const struct hslab_table *table = &pointer->holder->table;
    const size_t c = hslab_table_index_of(table, name);
    if (c == table->column_count)
        return hslab_fail_unknown(err, table->name, "column", name, table->columns,
                                  table->column_count);

    const struct hslab_column *column = &table->columns[c];
    const bool has_shape =
        column->components == 1 || pointer->kind == HSLAB_SINGLE_ROWS || !pointer->target;
    if (!hslab_is_integer(column->type) || column->meaning.logical != HSLAB_PLAIN || !has_shape)
        return hslab_fail(err, "--pointer: '%s' of %s is not one integer in each row", name,
                          pointer->holder->name);
    pointer->columns[which] = *column;
    return HSLAB_OK;
}

/* Set a pointer's kind and columns from a text such as START+COUNT, which is cut up. */
static enum hslab_status parse_columns(struct hslab_pointer *pointer, char *text,
                                       struct hslab_error *err)
{
    char *end = text + strcspn(text, ",+");
    const char separator = *end;
    const char *second = separator ? end + 1 : end;
    *end = '\0';

    pointer->kind = choose_kind(separator, *text != '\0', *second != '\0');
    if (!*text || !*second)
        return set_column(pointer, 0, *text ? text : second, err);
    return set_column(pointer, 0, text, err) || set_column(pointer, 1, second, err);
}

/* pointer->target stays NULL if the text says that there is none. */
static enum hslab_status parse_pointer(struct hslab_events *events, struct hslab_pointer *pointer,
                                       const char *text, struct hslab_error *err)
{
    char *copy;
    if (HSLAB_FORMAT(events->pool, copy, err, "%s", text))
        return HSLAB_FAILED;
    char *equals = strchr(copy, '=');
    if (equals)
        *equals = '\0';
    char *colon = strrchr(copy, ':');
    if (!equals || !colon)
        return hslab_misuse(err, "--pointer needs TABLE:COLUMN=TARGET, not '%s'", text);
    *colon = '\0';

    if (find_product(events, &pointer->holder, copy, err))
        return HSLAB_FAILED;
    const char *target = equals + 1;
    if (strcmp(target, NO_TARGET) != 0 && find_product(events, &pointer->target, target, err))
        return HSLAB_FAILED;
    return parse_columns(pointer, colon + 1, err);
}

static bool share_a_column(const struct hslab_pointer *a, const struct hslab_pointer *b)
{
    for (size_t i = 0; i < HSLAB_LENGTH(a->columns) && a->columns[i].name; i++)
        if (hslab_pointer_uses(b, a->holder, a->columns[i].name))
            return true;
    return false;
}

/* Drop the guesses about the same columns, but for ranges that the user confirms. */
static void drop_guesses(struct hslab_events *events, const struct hslab_pointer *declared)
{
    size_t kept = 0;
    for (size_t i = 0; i < events->pointer_count; i++) {
        struct hslab_pointer other = events->pointers[i];
        const bool is_affected = !other.declared && share_a_column(declared, &other);
        const bool is_confirmed = declared->kind == HSLAB_SINGLE_ROWS &&
                                  other.kind != HSLAB_SINGLE_ROWS &&
                                  other.target == declared->target;
        if (is_affected && !is_confirmed)
            continue;
        if (is_affected)
            other.confirmed = true;
        events->pointers[kept++] = other;
    }
    events->pointer_count = kept;
}

enum hslab_status hslab_declare_pointers(struct hslab_events *events, struct hslab_error *err)
{
    for (size_t i = 0; i < events->declared_pointers.count; i++) {
        struct hslab_pointer pointer = {.certain = true, .declared = true, .names_target = true};
        if (parse_pointer(events, &pointer, events->declared_pointers.items[i], err))
            return HSLAB_FAILED;
        drop_guesses(events, &pointer);
        if (!pointer.target)
            continue;

        pointer.names_rows = pointer.kind == HSLAB_SINGLE_ROWS && pointer.holder->keys.found == 0;
        if (HSLAB_GROW(events->pool, events->pointers, events->pointer_count, err))
            return HSLAB_FAILED;
        events->pointers[events->pointer_count++] = pointer;
    }
    return HSLAB_OK;
}
