#include "format/join/naming.h"

#include <ctype.h>

/* Options whose text names no variable or axis. */
#define PLAIN_TEXT                                                                                 \
    "output|path|list|index|box|sphere|point|ray|center|block|domain|periodic|dtype|order|prefix|" \
    "title|label|label-x|label-y|colormap|points|points-position|boundary|size|extent|device|"     \
    "with|with-fields|fill"
#define OF_AXES "axis|sel|slice"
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

static bool has_word(const char *text, size_t length, const char *word)
{
    const size_t size = strlen(word);
    for (const char *at = strstr(text, word); at && at + size <= text + length;
         at = strstr(at + 1, word)) {
        const bool starts = at == text || !continues_word(at[-1]);
        const bool ends = !continues_word(at[size]) && at[size] != '(';
        if (starts && ends)
            return true;
    }
    return false;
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

/* The first option that has a name in its text, and is among some options or, if not, is not. */
static const char *find_name(const struct hslab_view *view, const char *name, const char *options,
                             bool among)
{
    if (*name == '\0' || is_defined(view, name))
        return NULL;
    for (size_t i = 0; i < option_count(view); i++) {
        const struct hslab_step option = option_at(view, i);
        if (is_among(option.name, options) != among)
            continue;
        const bool ends_at_sign = is_among(option.name, OF_AXES);
        if (has_word(option.value, strcspn(option.value, ends_at_sign ? "=" : ""), name))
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

const char *hslab_command_totals(const struct hslab_view *view, const char *name)
{
    return find_name(view, name, TOTALS, true);
}

const char *hslab_command_has(const struct hslab_view *view, const char *options)
{
    for (size_t i = 0; i < option_count(view); i++)
        if (is_among(option_at(view, i).name, options))
            return option_at(view, i).name;
    return NULL;
}
