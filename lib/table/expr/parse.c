/*
 * A recursive descent, with one call of parse_level() for each level of precedence. A function that
 * returns a pointer returns NULL on failure, with the error set.
 */
#include "table/expr/parse.h"

#include <ctype.h>
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>

#include "table/expr/apply.h"
#include "table/expr/hash.h"
#include "table/expr/terms.h"

#define MOST_DEPTH 200 /* of nesting, so that no text can overflow the stack */

struct parser {
    struct hslab_table *table; /* NULL if only a name is to be parsed */
    struct hslab_pool *pool;
    const char *at; /* the next character */
    size_t depth;
    struct hslab_error *err;
};

/* The levels of precedence, from the loosest to the tightest. */
enum level { OR, AND, NOT, BIT_OR, BIT_AND, COMPARISON, SUM, PRODUCT, UNARY };

struct infix {
    const char *symbol;
    const char *function; /* its name in function.c */
    enum level level;
    bool swapped; /* the function takes the operands the other way round: a > b is b < a */
};

/* The first match is taken, so a symbol comes before any shorter one that it starts with. */
static const struct infix infixes[] = {
    {.symbol = "||", .function = "||", .level = OR},
    {.symbol = "or", .function = "||", .level = OR},
    {.symbol = "&&", .function = "&&", .level = AND},
    {.symbol = "and", .function = "&&", .level = AND},
    {.symbol = "|", .function = "|", .level = BIT_OR},
    {.symbol = "&", .function = "&", .level = BIT_AND},
    {.symbol = "<=", .function = "<=", .level = COMPARISON},
    {.symbol = ">=", .function = "<=", .level = COMPARISON, .swapped = true},
    {.symbol = "<", .function = "<", .level = COMPARISON},
    {.symbol = ">", .function = "<", .level = COMPARISON, .swapped = true},
    {.symbol = "==", .function = "==", .level = COMPARISON},
    {.symbol = "!=", .function = "!=", .level = COMPARISON},
    {.symbol = "+", .function = "+", .level = SUM},
    {.symbol = "-", .function = "-", .level = SUM},
    {.symbol = "*", .function = "*", .level = PRODUCT},
    {.symbol = "//", .function = "//", .level = PRODUCT},
    {.symbol = "/", .function = "/", .level = PRODUCT},
    {.symbol = "%", .function = "%", .level = PRODUCT},
};

static struct hslab_node *parse_level(struct parser *parser, enum level level);

/* Bytes above 127 count, so that a name can be in UTF-8. */
static bool is_name_character(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '.' || (unsigned char)c > 127;
}

static void skip_space(struct parser *parser)
{
    parser->at += strspn(parser->at, " \t\r\n");
}

/*
 * Whether a symbol comes next, after any space. A word does not match the start of a longer name.
 */
static bool is_next(struct parser *parser, const char *symbol)
{
    skip_space(parser);
    if (!hslab_starts_with(parser->at, symbol))
        return false;
    const bool is_word = is_name_character(symbol[0]);
    return !is_word || !is_name_character(parser->at[strlen(symbol)]);
}

/* Move past a symbol if it comes next, and return whether it did. */
static bool accept(struct parser *parser, const char *symbol)
{
    if (!is_next(parser, symbol))
        return false;
    parser->at += strlen(symbol);
    return true;
}

/* Set the error, and return NULL. */
static void *expected(const struct parser *parser, const char *what)
{
    if (*parser->at)
        hslab_error_set(parser->err, HSLAB_USAGE, "expected %s at '%.20s'", what, parser->at);
    else
        hslab_error_set(parser->err, HSLAB_USAGE, "expected %s at the end", what);
    return NULL;
}

/* The text between the quote that comes next and its partner. A doubled quote stands for one. */
static char *parse_quoted(struct parser *parser)
{
    const char quote = *parser->at++;
    char *text;
    if (HSLAB_NEW(parser->pool, text, strlen(parser->at) + 1, parser->err))
        return NULL;

    char *out = text;
    while (*parser->at) {
        if (*parser->at == quote) {
            parser->at++;
            if (*parser->at != quote)
                return text;
        }
        *out++ = *parser->at++;
    }
    return expected(parser, "a closing quote");
}

/* A bare name, or any text in backquotes. */
static const char *parse_name(struct parser *parser)
{
    if (is_next(parser, "`"))
        return parse_quoted(parser);

    const char *start = parser->at;
    while (is_name_character(*parser->at))
        parser->at++;
    if (parser->at == start)
        return expected(parser, "a name, a number or (");
    return hslab_format(parser->pool, parser->err, "%.*s", (int)(parser->at - start), start);
}

/* Whether a text starts as 2000-06-01 or 2000-06 does, which nobody means as a subtraction. */
static bool starts_with_date(const char *text)
{
    return fnmatch("[0-9][0-9][0-9][0-9]-[01][0-9]-[0-3][0-9]*", text, 0) == 0 ||
           fnmatch("[0-9][0-9][0-9][0-9]-0[1-9]*", text, 0) == 0;
}

static struct hslab_node *parse_number(struct parser *parser)
{
    const char *start = parser->at;
    if (starts_with_date(start))
        return expected(parser, "a number (select dates with --sel, or use year, month and day)");
    char *end;
    const double real = strtod(start, &end);
    if (end == start || is_name_character(*end) || isinf(real))
        return expected(parser, "a number");
    parser->at = end;
    return hslab_term_number(parser->table, start, end, real, parser->err);
}

/* If the next argument is just the name of a vector, pass over it and return that column. */
static const struct hslab_column *accept_vector(struct parser *parser)
{
    struct hslab_error ignored;
    struct parser ahead = *parser;
    ahead.err = &ignored;
    const char *name = parse_name(&ahead);
    if (!name || !(is_next(&ahead, ",") || is_next(&ahead, ")")))
        return NULL;
    const struct hslab_table *table = parser->table;
    const size_t c = hslab_table_index_of(table, name);
    if (c == table->column_count || table->columns[c].components <= 1)
        return NULL;
    parser->at = ahead.at;
    return &table->columns[c];
}

/* Mix the next argument, or each of its components, into a hash. */
static struct hslab_node *parse_hashed(struct parser *parser, struct hslab_node *hash)
{
    struct hslab_table *table = parser->table;
    const struct hslab_column *vector = accept_vector(parser);
    if (!vector)
        return hslab_node_hash(table, parse_level(parser, OR), hash, parser->err);
    if (hslab_table_need_readable(table, vector, parser->err))
        return NULL;

    for (size_t i = 0; i < vector->components; i++) {
        const struct hslab_column component = hslab_column_component(vector, i);
        struct hslab_node *value = hslab_node_column(table, &component, parser->err);
        hash = hslab_node_hash(table, value, hash, parser->err);
        if (!hash)
            return NULL;
    }
    return hash;
}

/* The one or more arguments of hash(), after its opening parenthesis. */
static struct hslab_node *parse_hash(struct parser *parser)
{
    struct hslab_node *hash = NULL;
    do {
        hash = parse_hashed(parser, hash);
        if (!hash)
            return NULL;
    } while (accept(parser, ","));
    if (!accept(parser, ")"))
        return expected(parser, ")");
    return hash;
}

/* The arguments of a function, after its opening parenthesis. */
static struct hslab_node *parse_call(struct parser *parser, const char *name)
{
    if (strcmp(name, "hash") == 0)
        return parse_hash(parser);
    const struct hslab_function *function = hslab_function_find(name, parser->err);
    if (!function)
        return NULL;

    struct hslab_node *arguments[HSLAB_MOST_ARGUMENTS] = {0};
    HSLAB_ASSUME(function->arity <= HSLAB_MOST_ARGUMENTS);
    for (size_t i = 0; i < function->arity; i++) {
        if (i > 0 && !accept(parser, ","))
            return expected(parser, "another argument");
        arguments[i] = parse_level(parser, OR);
        if (!arguments[i])
            return NULL;
    }
    if (!accept(parser, ")"))
        return expected(parser, ")");
    return hslab_node_apply(parser->table, name, arguments[0], arguments[1], arguments[2],
                            parser->err);
}

/* The name that has just been parsed, with the [i] that follows it, if one does. */
static const char *with_subscript(struct parser *parser, const char *name)
{
    const char *at = parser->at;
    const size_t digits = at[0] == '[' ? strspn(at + 1, "0123456789") : 0;
    if (digits == 0 || at[digits + 1] != ']')
        return name;
    const size_t length = digits + strlen("[]");
    parser->at += length;
    return hslab_format(parser->pool, parser->err, "%s%.*s", name, (int)length, at);
}

/* Find the column whose name has just been parsed or, if [i] follows, that component of it. */
static enum hslab_status find_column(struct parser *parser, const char *name,
                                     struct hslab_column *column)
{
    name = with_subscript(parser, name);
    if (!name)
        return HSLAB_FAILED;
    return hslab_table_find(parser->table, name, column, parser->err);
}

/* An unknown name may be the end of one that needed quotes, as "b" is of "a-b". If so, say so. */
static void suggest_quoting(const struct parser *parser, const char *name)
{
    for (size_t c = 0; c < parser->table->column_count; c++) {
        const char *whole = parser->table->columns[c].name;
        const char *part = strstr(whole, name);
        if (part && part > whole && !is_name_character(part[-1])) {
            hslab_error_prefix(parser->err, "quote a name as in `%s`", whole);
            return;
        }
    }
}

/* What a name stands for: a column if there is one, and otherwise a constant such as pi. */
static struct hslab_node *parse_variable(struct parser *parser, const char *name)
{
    struct hslab_column column;
    if (find_column(parser, name, &column) == HSLAB_OK)
        return hslab_node_column(parser->table, &column, parser->err);
    if (hslab_is_builtin(name) && !hslab_table_has(parser->table, name))
        return hslab_term_builtin(parser->table, name, parser->err);
    if (strcmp(name, "row") == 0 && !hslab_table_has(parser->table, name)) {
        column = hslab_table_column_at(parser->table, HSLAB_ROW_INDEX);
        return hslab_node_column(parser->table, &column, parser->err);
    }

    suggest_quoting(parser, name);
    return NULL;
}

/* The field of cgs(FIELD), after the opening parenthesis. */
static struct hslab_node *parse_cgs(struct parser *parser)
{
    const char *name = parse_name(parser);
    if (!name)
        return NULL;
    const char *closing = ") after the one field that cgs() takes";
    if (!is_next(parser, ")") && !is_next(parser, "["))
        return expected(parser, closing);
    struct hslab_column column;
    if (find_column(parser, name, &column))
        return NULL;
    if (!accept(parser, ")"))
        return expected(parser, closing);
    return hslab_term_cgs(parser->table, &column, parser->err);
}

/* An expression in parentheses, a quoted text, a number, a call, a name or @NAME. */
static struct hslab_node *parse_atom(struct parser *parser)
{
    if (accept(parser, "(")) {
        struct hslab_node *inner = parse_level(parser, OR);
        if (inner && !accept(parser, ")"))
            return expected(parser, ")");
        return inner;
    }

    const char next = *parser->at;
    if (next == '"' || next == '\'') {
        const char *text = parse_quoted(parser);
        return text ? hslab_node_text(parser->table, text, parser->err) : NULL;
    }
    if (isdigit((unsigned char)next) || next == '.')
        return parse_number(parser);

    const bool of_file = accept(parser, "@");
    const char *name = parse_name(parser);
    if (!name)
        return NULL;
    if (of_file) {
        name = with_subscript(parser, name);
        return name ? hslab_term_constant(parser->table, name, parser->err) : NULL;
    }
    if (accept(parser, "("))
        return strcmp(name, "cgs") == 0 ? parse_cgs(parser) : parse_call(parser, name);
    return parse_variable(parser, name);
}

/* Apply a function to the operand that follows a prefix operator. */
static struct hslab_node *parse_prefixed(struct parser *parser, const char *function,
                                         enum level level)
{
    struct hslab_node *operand = parse_level(parser, level);
    return hslab_node_apply(parser->table, function, operand, NULL, NULL, parser->err);
}

/* A power binds more tightly than a sign before it, and groups to the right. */
static struct hslab_node *parse_unary(struct parser *parser)
{
    if (accept(parser, "+"))
        return parse_level(parser, UNARY);
    if (accept(parser, "-"))
        return parse_prefixed(parser, "neg", UNARY);
    if (accept(parser, "!"))
        return parse_prefixed(parser, "!", UNARY);

    struct hslab_node *base = parse_atom(parser);
    if (!base)
        return NULL;
    if (!accept(parser, "^") && !accept(parser, "**"))
        return base;
    struct hslab_node *exponent = parse_level(parser, UNARY);
    return hslab_node_apply(parser->table, "pow", base, exponent, NULL, parser->err);
}

/* If an operator of this level comes next, move past it and return it. Otherwise NULL. */
static const struct infix *accept_infix(struct parser *parser, enum level level)
{
    for (size_t i = 0; i < HSLAB_LENGTH(infixes); i++) {
        const struct infix *infix = &infixes[i];
        if (!is_next(parser, infix->symbol))
            continue;
        if (infix->level != level)
            return NULL;
        parser->at += strlen(infix->symbol);
        return infix;
    }
    return NULL;
}

static struct hslab_node *apply_infix(struct parser *parser, const struct infix *infix,
                                      struct hslab_node *left, struct hslab_node *right)
{
    struct hslab_node *first = infix->swapped ? right : left;
    struct hslab_node *second = infix->swapped ? left : right;
    return hslab_node_apply(parser->table, infix->function, first, second, NULL, parser->err);
}

/* Operands with operators of one level between them, grouped from the left. */
static struct hslab_node *parse_operators(struct parser *parser, enum level level)
{
    struct hslab_node *result = parse_level(parser, level + 1);
    while (result) {
        const struct infix *infix = accept_infix(parser, level);
        if (!infix)
            break;
        struct hslab_node *right = parse_level(parser, level + 1);
        result = apply_infix(parser, infix, result, right);
    }
    return result;
}

/* Comparisons chain: 0 < x < 1 means 0 < x && x < 1. */
static struct hslab_node *parse_comparisons(struct parser *parser)
{
    struct hslab_node *left = parse_level(parser, SUM);
    struct hslab_node *result = left;
    for (size_t count = 0; result; count++) {
        const struct infix *infix = accept_infix(parser, COMPARISON);
        if (!infix)
            break;
        struct hslab_node *right = parse_level(parser, SUM);
        struct hslab_node *comparison = apply_infix(parser, infix, left, right);
        if (count == 0)
            result = comparison;
        else
            result = hslab_node_apply(parser->table, "&&", result, comparison, NULL, parser->err);
        left = right;
    }
    return result;
}

/* An expression whose operators, outside parentheses, bind at least as tightly as level. */
static struct hslab_node *parse_level(struct parser *parser, enum level level)
{
    if (level == COMPARISON)
        return parse_comparisons(parser);
    const bool negated = level == NOT && accept(parser, "not");
    if (level != UNARY && !negated)
        return parse_operators(parser, level);

    /* All recursion passes through here, so this is where depth is counted. */
    if (parser->depth == MOST_DEPTH)
        return expected(parser, "less nesting");
    parser->depth++;
    struct hslab_node *node = negated ? parse_prefixed(parser, "!", NOT) : parse_unary(parser);
    parser->depth--;
    return node;
}

struct hslab_node *hslab_parse_expression(struct hslab_table *table, const char *text,
                                          struct hslab_error *err)
{
    struct parser parser = {.table = table, .pool = table->pool, .at = text, .err = err};
    struct hslab_node *node = parse_level(&parser, OR);
    if (node && *parser.at)
        return expected(&parser, *parser.at == '=' ? "== for a comparison" : "an operator");
    return node;
}

/* A name that is not a number. NULL if there is none, in which case the error may be unset. */
static const char *try_name(struct parser *parser)
{
    skip_space(parser);
    if (isdigit((unsigned char)*parser->at))
        return NULL;
    return parse_name(parser);
}

const char *hslab_parse_definition(struct hslab_pool *pool, const char *text,
                                   const char **expression, struct hslab_error *err)
{
    struct parser parser = {.pool = pool, .at = text, .err = err};
    const char *name = try_name(&parser);
    if (!name || !*name)
        return expected(&parser, "NAME=EXPRESSION");

    const bool has_equals = accept(&parser, "=");
    if (!has_equals || *parser.at == '=')
        return expected(&parser, "NAME=EXPRESSION");
    *expression = parser.at;
    return name;
}

bool hslab_parse_lone_column(struct hslab_table *table, const char *text,
                             struct hslab_column *column)
{
    struct hslab_error ignored;
    struct parser parser = {.table = table, .pool = table->pool, .at = text, .err = &ignored};
    const char *name = try_name(&parser);
    if (!name)
        return false;
    if (find_column(&parser, name, column))
        return false;

    skip_space(&parser);
    return *parser.at == '\0';
}
