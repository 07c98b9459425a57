#include "format/text/options.h"

#include <ctype.h>

#include "base/number.h"

#define NOT_TEXT "is not text; --header, --separator, --skip, --comment and --decimal are for text"

static const struct hslab_format_option header_option = {
    .name = "header",
    .value = "yes|no|LINE",
    .help = "whether there is a line of names, or its number",
    .topic = HSLAB_ABOUT_TEXT,
    .refusal = NOT_TEXT,
};

static const struct hslab_format_option footer_option = {
    .name = "footer",
    .value = "yes|no",
    .help = "whether to drop a closing total or empty rows",
    .topic = HSLAB_ABOUT_TEXT,
    .refusal = "is not text; --footer is for text",
};

static const struct hslab_format_option separator_option = {
    .name = "separator",
    .value = "CHAR",
    .help = "what separates cells: a character, tab or space",
    .topic = HSLAB_ABOUT_TEXT,
    .refusal = NOT_TEXT,
};

static const struct hslab_format_option skip_option = {
    .name = "skip",
    .value = "N",
    .help = "the first N lines are not rows",
    .topic = HSLAB_ABOUT_TEXT,
    .refusal = NOT_TEXT,
};

static const struct hslab_format_option comment_option = {
    .name = "comment",
    .value = "CHAR|none",
    .help = "what starts a comment (#)",
    .topic = HSLAB_ABOUT_TEXT,
    .refusal = NOT_TEXT,
};

static const struct hslab_format_option decimal_option = {
    .name = "decimal",
    .value = "point|comma",
    .help = "the decimal mark",
    .topic = HSLAB_ABOUT_TEXT,
    .refusal = NOT_TEXT,
};

const struct hslab_format_option *const hslab_text_format_options[] = {&header_option,
                                                                       &footer_option,
                                                                       &separator_option,
                                                                       &skip_option,
                                                                       &comment_option,
                                                                       &decimal_option,
                                                                       NULL};

static const struct character_name {
    const char *name;
    char character;
} character_names[] = {
    {"tab", '\t'}, {"\\t", '\t'},      {"space", ' '}, {"comma", ','},
    {"bar", '|'},  {"semicolon", ';'}, {"point", '.'},
};

/* The character that a text is or names, or NUL. */
static char character_of(const char *text)
{
    const size_t i = HSLAB_INDEX_OF(text, character_names, HSLAB_LENGTH(character_names));
    if (i < HSLAB_LENGTH(character_names))
        return character_names[i].character;
    if (strlen(text) != 1 || strchr("\"\r\n", *text) || isdigit((unsigned char)*text))
        return '\0';
    return *text;
}

static bool parse_header(const char *text, size_t *header)
{
    if (strcmp(text, "yes") == 0)
        *header = HSLAB_HEADER_FIRST;
    else if (strcmp(text, "no") == 0 || strcmp(text, "none") == 0)
        *header = HSLAB_HEADER_NONE;
    else
        return hslab_parse_count(text, header) && *header > 0 && *header < HSLAB_HEADER_EXPECTED;
    return true;
}

static bool parse_footer(const char *text, enum hslab_footer *footer)
{
    if (strcmp(text, "yes") == 0)
        *footer = HSLAB_FOOTER_DROPPED;
    else if (strcmp(text, "no") == 0 || strcmp(text, "none") == 0)
        *footer = HSLAB_FOOTER_NONE;
    else
        return false;
    return true;
}

static enum hslab_status parse_characters(struct hslab_text_options *options,
                                          const struct hslab_view *view, struct hslab_error *err)
{
    const char *separator = hslab_view_option(view, separator_option.name);
    if (separator) {
        options->separator = character_of(separator);
        if (!options->separator)
            return hslab_misuse(err, "--separator needs one character, tab or space, not '%s'",
                                separator);
    }

    const char *comment = hslab_view_option(view, comment_option.name);
    options->comment_given = comment != NULL;
    if (comment && strcmp(comment, "none") != 0) {
        options->comment = character_of(comment);
        if (!options->comment || hslab_is_blank(options->comment))
            return hslab_misuse(err, "--comment needs one character or none, not '%s'", comment);
    }

    const char *decimal = hslab_view_option(view, decimal_option.name);
    if (decimal) {
        options->decimal_mark = character_of(decimal);
        if (options->decimal_mark != '.' && options->decimal_mark != ',')
            return hslab_misuse(err, "--decimal needs point or comma, not '%s'", decimal);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_text_options_parse(struct hslab_text_options *options,
                                           const struct hslab_view *view, struct hslab_error *err)
{
    *options = (struct hslab_text_options){0};
    const char *header = hslab_view_option(view, header_option.name);
    if (header && !parse_header(header, &options->header))
        return hslab_misuse(err, "--header needs yes, no or a line's number from 1, not '%s'",
                            header);
    const char *footer = hslab_view_option(view, footer_option.name);
    if (footer && !parse_footer(footer, &options->footer))
        return hslab_misuse(err, "--footer needs yes or no, not '%s'", footer);
    const char *skip = hslab_view_option(view, skip_option.name);
    if (skip && !hslab_parse_count(skip, &options->skip))
        return hslab_misuse(err, "--skip needs a number of lines, not '%s'", skip);
    return parse_characters(options, view, err);
}

/* value is NULL after a failure to make it. */
static enum hslab_status note(struct hslab_table *table, const char *name, const char *value,
                              const struct hslab_format_option *option, struct hslab_error *err)
{
    if (!value)
        return HSLAB_FAILED;
    const struct hslab_inference inference = {.name = name, .value = value, .option = option->name};
    return hslab_add_inference(table->pool, &table->facts, inference, err);
}

/* NULL on failure. */
static const char *name_of(struct hslab_pool *pool, char character, struct hslab_error *err)
{
    for (size_t i = 0; i < HSLAB_LENGTH(character_names); i++)
        if (character_names[i].character == character)
            return character_names[i].name;
    return hslab_format(pool, err, "%c", character);
}

static enum hslab_status note_header(struct hslab_table *table,
                                     const struct hslab_text_layout *layout,
                                     struct hslab_error *err)
{
    if (!layout->names)
        return note(table, "header", "none", &header_option, err);
    const char *place = hslab_format(table->pool, err, "line %zu%s", layout->header_line,
                                     layout->header_in_comment ? ", a comment" : "");
    if (note(table, "header", place, &header_option, err))
        return HSLAB_FAILED;
    if (layout->title_lines == 0)
        return HSLAB_OK;
    const char *titles = hslab_format(table->pool, err, "up to line %zu", layout->title_lines);
    return note(table, "titles", titles, &skip_option, err);
}

enum hslab_status hslab_text_note_inferences(struct hslab_table *table,
                                             const struct hslab_text_layout *layout,
                                             char decimal_mark,
                                             const struct hslab_text_options *options,
                                             struct hslab_error *err)
{
    if (!options->separator) {
        const char *separator = name_of(table->pool, layout->body.separator, err);
        if (note(table, "separator", separator, &separator_option, err))
            return HSLAB_FAILED;
    }
    if (options->header == HSLAB_HEADER_INFERRED && note_header(table, layout, err))
        return HSLAB_FAILED;
    if (!options->decimal_mark && decimal_mark == ',')
        return note(table, "decimal mark", "comma", &decimal_option, err);
    return HSLAB_OK;
}
