#include "format/join/naming.h"

#include <ctype.h>

#include "table/expr/expression.h"

/* Options whose text names no variable or axis. */
#define PLAIN_TEXT                                                                                 \
    "output|path|list|index|box|sphere|point|ray|center|block|domain|periodic|dtype|order|prefix|" \
    "title|label|label-x|label-y|colormap|points|points-position|boundary|size|extent|device|"     \
    "with|with-fields|fill"
#define OF_AXES "axis|sel|slice"
#define EXPRESSIONS "define|where"
#define PICKS_CELLS "where|by|weight"
#define TOTALS "sum|std|quantile"
#define REPORTS "fields|mean|min|max|median|" TOTALS

static bool is_among(const char *word, const char *list)
{
    const size_t length = strlen(word);
    for (const char *at = strstr(list, word); at; at = strstr(at + 1, word))
        if ((at == list || at[-1] == '|') && (at[length] == '\0' || at[length] == '|'))
            return true;
    return false;
}

/* The marks of files and constants count too, so that u.h5 and @u do not name u. */
static bool continues_word(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '.' || c == '@' || (c & 0x80);
}

/* Whether a name in a list goes on with these two characters, as u-wind and air temperature do. */
static bool continues_name(char next, char after)
{
    return continues_word(next) || ((next == '-' || next == ' ') && continues_word(after));
}

/* Whether the first length bytes of a list, or of other text that is no expression, have a name. */
static bool has_word(const char *text, size_t length, const char *word)
{
    const size_t size = strlen(word);
    for (const char *at = strstr(text, word); at && at + size <= text + length;
         at = strstr(at + 1, word)) {
        const char *end = at + size;
        bool starts = at == text || !continues_word(at[-1]);
        if (at - text >= 2 && continues_name(at[-1], at[-2]))
            starts = false;
        const bool ends = *end == '\0' || !continues_name(end[0], end[1]);
        if (starts && ends)
            return true;
    }
    return false;
}

static bool spells(const char *text, size_t length, const char *name)
{
    return length == strlen(name) && strncmp(text, name, length) == 0;
}

/* Whether an expression has a name, in backquotes or as a word that is not that of a function. */
static bool reads_name(const char *text, const char *name)
{
    while (*text != '\0') {
        if (strchr("`'\"", *text)) {
            const char *end = strchr(text + 1, *text);
            if (!end)
                return false;
            if (*text == '`' && spells(text + 1, (size_t)(end - text) - 1, name))
                return true;
            text = end + 1;
            continue;
        }
        size_t length = 0;
        while (continues_word(text[length]))
            length++;
        if (text[length] != '(' && spells(text, length, name))
            return true;
        text += length > 0 ? length : 1;
    }
    return false;
}

static bool option_names(struct hslab_step option, const char *name)
{
    if (is_among(option.name, EXPRESSIONS))
        return reads_name(option.value, name);
    const bool ends_at_sign = is_among(option.name, OF_AXES);
    return has_word(option.value, strcspn(option.value, ends_at_sign ? "=" : ""), name);
}

/* The options are those of the command line, then the steps of the view, then its fields. */
static size_t option_count(const struct hslab_view *view)
{
    return view->given_count + view->step_count + (view->fields ? 1 : 0);
}

static struct hslab_step option_at(const struct hslab_view *view, size_t i)
{
    if (i < view->given_count)
        return view->given[i];
    if (i < view->given_count + view->step_count)
        return view->steps[i - view->given_count];
    return (struct hslab_step){.name = "fields", .value = view->fields};
}

static bool is_defined(const struct hslab_view *view, const char *name)
{
    for (size_t i = 0; i < view->step_count; i++) {
        const char *text = view->steps[i].value;
        if (strcmp(view->steps[i].name, "define") == 0 && has_word(text, strcspn(text, "="), name))
            return true;
    }
    return false;
}

/*
 * The first option that has a name in its text, or NULL. If among is true, only the listed options
 * are searched, and otherwise all but those.
 */
static const char *find_name(const struct hslab_view *view, const char *name, const char *options,
                             bool among)
{
    if (*name == '\0' || is_defined(view, name))
        return NULL;
    for (size_t i = 0; i < option_count(view); i++) {
        const struct hslab_step option = option_at(view, i);
        if (is_among(option.name, options) == among && option_names(option, name))
            return option.name;
    }
    return NULL;
}

bool hslab_command_names(const struct hslab_view *view, const char *name)
{
    return find_name(view, name, PLAIN_TEXT, false) != NULL;
}

bool hslab_command_uses(const struct hslab_view *view, const char *name)
{
    return find_name(view, name, PLAIN_TEXT "|" OF_AXES, false) != NULL;
}

bool hslab_command_reports(const struct hslab_view *view, const char *name)
{
    return find_name(view, name, REPORTS, true) != NULL;
}

static bool names_any(struct hslab_step option, const struct hslab_names *names)
{
    for (size_t i = 0; i < names->count; i++)
        if (option_names(option, names->items[i]))
            return true;
    return false;
}

/* Add to some names those of the definitions that are computed from them. */
static enum hslab_status add_dependants(struct hslab_pool *pool, struct hslab_names *names,
                                        const struct hslab_view *view, struct hslab_error *err)
{
    for (size_t i = 0; i < view->step_count; i++) {
        const struct hslab_step step = view->steps[i];
        if (strcmp(step.name, "define") != 0 || !names_any(step, names))
            continue;
        const char *name = hslab_defined_name(pool, step.value, err);
        if (!name || hslab_names_add(pool, names, name, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_command_overcounts(struct hslab_pool *pool, const struct hslab_view *view,
                                           const char *name, struct hslab_names *larger,
                                           bool *overcounts, struct hslab_error *err)
{
    struct hslab_names repeated = {0};
    if (hslab_names_add(pool, &repeated, name, err) || add_dependants(pool, &repeated, view, err) ||
        add_dependants(pool, larger, view, err))
        return HSLAB_FAILED;

    size_t kept = 0;
    for (size_t i = 0; i < repeated.count; i++)
        if (HSLAB_INDEX_OF(repeated.items[i], larger->items, larger->count) == larger->count)
            repeated.items[kept++] = repeated.items[i];
    repeated.count = kept;

    bool totals = false;
    bool picks_cells = false;
    for (size_t i = 0; i < option_count(view); i++) {
        const struct hslab_step option = option_at(view, i);
        totals |= is_among(option.name, TOTALS) && names_any(option, &repeated);
        picks_cells |= is_among(option.name, PICKS_CELLS) && names_any(option, larger);
    }
    *overcounts = totals && !picks_cells;
    return HSLAB_OK;
}

const char *hslab_command_has(const struct hslab_view *view, const char *options)
{
    for (size_t i = 0; i < option_count(view); i++)
        if (is_among(option_at(view, i).name, options))
            return option_at(view, i).name;
    return NULL;
}
