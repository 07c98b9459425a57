/*
 * The reader of tables in text files; see hslab-formats(5). Opening one takes three steps:
 *
 *   1. format/lines/layout.h finds the separator and the header from the first lines.
 *   2. survey.h goes through all the rows, on all ranks, and keeps no values. It does so again
 *      if footer.h then finds that the rows end elsewhere.
 *   3. types.h gives each column its type.
 *
 * window.h then parses the rows and the columns that are asked for.
 */
#include "format/text/text.h"

#include <ctype.h>

#include "format/text/comments.h"
#include "format/text/ecsv.h"
#include "format/text/footer.h"
#include "format/text/options.h"
#include "format/text/window.h"
#include "par/collective.h"
#include "pipe/file_type.h"

#define EXAMINED_BYTES 4096 /* the leading bytes that show whether a file is text */

/* A table while it is being opened. */
struct opening {
    struct hslab_table *table;
    struct hslab_text_options options;
    struct hslab_surveyed_text *text;
    struct hslab_ecsv ecsv;
    struct hslab_type *declared; /* the types of ecsv's columns; NULL if the file is not ECSV */
};

/* Read an ECSV header, and let it stand for the options that were not given. */
static enum hslab_status read_declarations(struct opening *opening, const struct hslab_file *file,
                                           struct hslab_error *err)
{
    struct hslab_ecsv *ecsv = &opening->ecsv;
    if (hslab_ecsv_read(ecsv, opening->table, file, err) ||
        HSLAB_NEW(opening->table->pool, opening->declared, ecsv->count + 1, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < ecsv->count; c++)
        opening->declared[c] = ecsv->columns[c].type;

    struct hslab_text_options *options = &opening->options;
    if (!options->separator)
        options->separator = ecsv->separator;
    if (options->header == HSLAB_HEADER_INFERRED)
        options->header = HSLAB_HEADER_FIRST;
    if (!options->decimal_mark)
        options->decimal_mark = '.';
    if (!options->comment_given)
        options->comment = '#';
    options->comment_given = true;
    options->whole_line_comments = true;
    if (options->footer == HSLAB_FOOTER_INFERRED)
        options->footer = HSLAB_FOOTER_NONE;
    return HSLAB_OK;
}

static enum hslab_status check_declared_names(const struct opening *opening,
                                              struct hslab_error *err)
{
    const struct hslab_text_layout *layout = &opening->text->layout;
    if (layout->width != opening->ecsv.count)
        return hslab_fail(err, "%s: has %zu columns, but its ECSV header declares %zu",
                          layout->name, layout->width, opening->ecsv.count);
    for (size_t c = 0; layout->names && c < layout->width; c++)
        if (strcmp(layout->names[c], opening->ecsv.columns[c].name) != 0)
            return hslab_fail(err, "%s: line %zu has '%s' where its ECSV header declares '%s'",
                              layout->name, layout->header_line, layout->names[c],
                              opening->ecsv.columns[c].name);
    return HSLAB_OK;
}

/* Read all that comes before the rows. */
static enum hslab_status read_top(struct opening *opening, const struct hslab_part_request *request,
                                  struct hslab_error *err)
{
    struct hslab_table *table = opening->table;
    const struct hslab_file *file = request->source->file;
    if (hslab_text_options_parse(&opening->options, request->view, err) ||
        HSLAB_NEW(table->pool, opening->text, 1, err))
        return HSLAB_FAILED;
    if (hslab_file_is_ecsv(file) && read_declarations(opening, file, err))
        return HSLAB_FAILED;

    struct hslab_text_layout *layout = &opening->text->layout;
    if (hslab_text_layout_find(table->pool, layout, file, table->name, &opening->options, err))
        return HSLAB_FAILED;
    if (opening->declared)
        return check_declared_names(opening, err);
    return hslab_read_comment_constants(table, layout, err);
}

/* Spreadsheets end lines with separators for columns that only look used. */
static size_t count_used_columns(const struct hslab_surveyed_text *text)
{
    size_t count = text->layout.width;
    while (count > hslab_max(text->layout.least_width, 1) &&
           text->survey.columns[count - 1].counts[HSLAB_CELL_EMPTY] == text->survey.rows)
        count--;
    return count;
}

static enum hslab_status add_column(const struct opening *opening, size_t c,
                                    struct hslab_error *err)
{
    struct hslab_table *table = opening->table;
    struct hslab_column column = hslab_column(NULL, HSLAB_F64, 1);
    if (opening->declared)
        column = opening->ecsv.columns[c];
    else
        column.name = hslab_text_column_name(table->pool, &opening->text->layout, c, err);
    if (!column.name)
        return HSLAB_FAILED;
    if (hslab_table_has(table, column.name))
        return hslab_fail(err, "%s: the header has '%s' twice", table->name, column.name);

    const enum hslab_status status = opening->declared
                                         ? hslab_check_type(&column, opening->text, c, err)
                                         : hslab_infer_type(table, &column, opening->text, c, err);
    return status || hslab_table_add(table, column, err);
}

/* Prose can be cut into cells too. A table has numbers, or some other sign that it is one. */
static bool is_table(const struct opening *opening)
{
    const struct hslab_table *table = opening->table;
    const struct hslab_text_layout *layout = &opening->text->layout;
    if (opening->options.separator || opening->options.header != HSLAB_HEADER_INFERRED)
        return true;
    const enum hslab_file_type type = hslab_file_type_of(table->name);
    if (type == HSLAB_TO_CSV || type == HSLAB_TO_TSV || layout->body.separator == '\t')
        return true;
    if (table->rows == 0)
        return false;
    if (layout->body.separator != ' ' || layout->width == 1)
        return true;
    for (size_t c = 0; c < table->column_count; c++)
        if (table->columns[c].type.kind != HSLAB_STRING || table->columns[c].suspect)
            return true;
    return false;
}

/* Make the table from the survey. */
static enum hslab_status describe(const struct opening *opening, const struct hslab_world *world,
                                  struct hslab_error *err)
{
    struct hslab_table *table = opening->table;
    struct hslab_surveyed_text *text = opening->text;
    const size_t count = count_used_columns(text);
    for (size_t c = 0; c < count; c++)
        if (add_column(opening, c, err))
            return HSLAB_FAILED;
    table->unnamed = !text->layout.names && !opening->declared;
    if (hslab_text_attach_reader(table, text, world, err))
        return HSLAB_FAILED;

    if (!is_table(opening))
        return hslab_fail(err, "%s: not a format that hslab knows: text, but no table of numbers",
                          table->name);
    return hslab_text_note_inferences(table, &text->layout, text->decimal_mark, &opening->options,
                                      err);
}

/* Go through the body, and find its decimal mark. Collective. */
static enum hslab_status survey(const struct opening *opening, const struct hslab_world *world,
                                struct hslab_error *err)
{
    struct hslab_surveyed_text *text = opening->text;
    if (hslab_survey_take(opening->table->pool, &text->survey, world, &text->layout,
                          opening->declared, err))
        return HSLAB_FAILED;
    text->decimal_mark = opening->options.decimal_mark;
    if (!text->decimal_mark)
        text->decimal_mark = hslab_infer_decimal_mark(&text->layout, &text->survey);
    return HSLAB_OK;
}

/* Collective over request->world. */
static enum hslab_status open_text(struct hslab_table *table,
                                   const struct hslab_part_request *request,
                                   struct hslab_error *err)
{
    const struct hslab_world *world = request->world;
    struct opening opening = {.table = table};
    if (hslab_agree(world, read_top(&opening, request, err), err))
        return HSLAB_FAILED;
    if (survey(&opening, world, err))
        return HSLAB_FAILED;
    bool moved;
    if (hslab_agree(world, hslab_settle_footer(opening.text, &opening.options, &moved, err), err))
        return HSLAB_FAILED;
    if (moved && survey(&opening, world, err))
        return HSLAB_FAILED;
    return hslab_agree(world, describe(&opening, world, err), err);
}

enum hslab_status hslab_text_open_file(struct hslab_table *table, struct hslab_file *file,
                                       struct hslab_error *err)
{
    const struct hslab_source source = {.name = file->name, .file = file};
    const struct hslab_part_request request = {
        .source = &source,
        .view = &(struct hslab_view){0},
        .world = &HSLAB_ALONE,
        .part_count = 1,
    };
    return hslab_file_map(file, err) || open_text(table, &request, err);
}

static enum hslab_match recognise(const struct hslab_evidence *evidence)
{
    const struct hslab_file *file = evidence->file;
    const struct hslab_scanner scanner = hslab_scan_file(file);
    for (size_t i = 0; i < hslab_min((size_t)(scanner.end - scanner.at), EXAMINED_BYTES); i++) {
        const unsigned char byte = (unsigned char)scanner.at[i];
        if (byte < ' ' && !isspace(byte))
            return HSLAB_NO_MATCH;
    }
    return file->size > 0 ? HSLAB_MATCH_GENERIC : HSLAB_NO_MATCH;
}

const struct hslab_format hslab_text_format = {
    .name = "text",
    .kind = HSLAB_TABLE,
    .recognise = recognise,
    .options = hslab_text_format_options,
    .open_part = open_text,
    .opens_together = true,
};
