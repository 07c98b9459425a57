#include "table/text_width.h"

#include <ctype.h>

static bool is_in_words(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

/* Whether a name is in a text, which may be NULL, and not just as a part of a longer word. */
static bool has_word(const char *text, const char *name)
{
    if (!text)
        return false;
    for (const char *found = strstr(text, name); found; found = strstr(found + 1, name)) {
        const char *word = found;
        while (word > text && is_in_words(word[-1]))
            word--;
        const bool follows_option = word > text && word[-1] == '-'; /* as in -kname */
        if ((word == found || follows_option) && !is_in_words(found[strlen(name)]))
            return true;
    }
    return false;
}

static bool may_be_used(const char *name, const struct hslab_view *view)
{
    if (!view || !view->naming_line)
        return true;
    /* Some names are typed with escapes, and so would not be found. */
    if (name[0] == '\0' || strpbrk(name, "\\,:`'\"\t\n"))
        return true;
    for (size_t i = 0; i < view->step_count; i++)
        if (has_word(view->steps[i].value, name))
            return true;
    return has_word(view->naming_line, name) || has_word(view->fields, name);
}

enum hslab_status hslab_table_measure_text(struct hslab_table *table, const struct hslab_view *view,
                                           struct hslab_error *err)
{
    for (size_t c = 0; c < table->column_count; c++) {
        struct hslab_column *column = &table->columns[c];
        struct hslab_dataset *dataset = column->unmeasured;
        if (!dataset)
            continue;
        column->unmeasured = NULL;
        if (!may_be_used(column->name, view)) {
            column->unreadable = "holds text of variable length";
            continue;
        }
        if (hslab_dataset_measure(dataset, err))
            return HSLAB_FAILED;
        column->type = dataset->type;
    }
    return HSLAB_OK;
}

void hslab_table_copy_text_widths(struct hslab_table *table, const struct hslab_table *measured)
{
    for (size_t c = 0; c < hslab_min(table->column_count, measured->column_count); c++) {
        struct hslab_column *column = &table->columns[c];
        struct hslab_dataset *dataset = column->unmeasured;
        if (!dataset || measured->columns[c].unreadable)
            continue;
        dataset->type.size = measured->columns[c].type.size;
        dataset->unmeasured = false;
        column->type = dataset->type;
        column->unmeasured = NULL;
    }
}
