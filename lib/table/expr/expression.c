/* The syntax of expressions, by recursive descent. A parsing function gives NULL on failure. */
#include "table/expr/expression.h"
#include "table/expr/node.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#define MOST_DEPTH 200

struct parser {
    struct hslab_table *table;
    struct hslab_pool *pool;
    const char *at;
    size_t depth;
    struct hslab_error *err;
};

enum { EITHER, BOTH, NOT, BIT_OR, BIT_AND, COMPARISON, SUM, PRODUCT, UNARY };

/* A symbol comes before any that it starts with. */
static const struct infix {
    const char *symbol, *function;
    int level;
    bool mirrored;
} infixes[] = {
    {"||", "||", EITHER},     {"or", "||", EITHER},
    {"&&", "&&", BOTH},       {"and", "&&", BOTH},
    {"|", "|", BIT_OR},       {"&", "&", BIT_AND},
    {"<=", "<=", COMPARISON}, {">=", "<=", COMPARISON, true},
    {"<", "<", COMPARISON},   {">", "<", COMPARISON, true},
    {"==", "==", COMPARISON}, {"!=", "!=", COMPARISON},
    {"+", "+", SUM},          {"-", "-", SUM},
    {"*", "*", PRODUCT},      {"//", "//", PRODUCT},
    {"/", "/", PRODUCT},      {"%", "%", PRODUCT},
};

static struct hslab_node *parse(struct parser *p, int level);

static bool in_name(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '.' || (unsigned char)c > 127;
}

static bool sees(struct parser *p, const char *symbol)
{
    p->at += strspn(p->at, " \t\r\n");
    return hslab_starts_with(p->at, symbol) &&
           !(in_name(*symbol) && in_name(p->at[strlen(symbol)]));
}

static bool takes(struct parser *p, const char *symbol)
{
    const bool seen = sees(p, symbol);
    p->at += seen ? strlen(symbol) : 0;
    return seen;
}

static void *expected(const struct parser *p, const char *what)
{
    hslab_error_set(p->err, HSLAB_USAGE, "expected %s %s%.20s%s", what,
                    *p->at ? "at '" : "at the end", p->at, *p->at ? "'" : "");
    return NULL;
}

/* Text between quotes, where a doubled quote stands for one. */
static char *parse_quoted(struct parser *p)
{
    const char quote = *p->at++;
    char *text;
    if (HSLAB_NEW(p->pool, text, strlen(p->at) + 1, p->err))
        return NULL;
    for (char *end = text; *p->at; *end++ = *p->at++)
        if (*p->at == quote && *++p->at != quote)
            return text;
    return expected(p, "a closing quote");
}

static const char *parse_name(struct parser *p)
{
    if (sees(p, "`"))
        return parse_quoted(p);
    const char *start = p->at;
    while (in_name(*p->at))
        p->at++;
    return p->at == start ? expected(p, "a name, a number or (")
                          : hslab_format(p->pool, p->err, "%.*s", (int)(p->at - start), start);
}

static struct hslab_node *parse_number(struct parser *p)
{
    const bool hexadecimal = p->at[0] == '0' && tolower((unsigned char)p->at[1]) == 'x';
    char *real_end, *whole_end;
    const double real = strtod(p->at, &real_end);
    errno = 0;
    const uint64_t whole = strtoull(p->at, &whole_end, hexadecimal ? 16 : 10);
    if (real_end == p->at || in_name(*real_end) || isinf(real))
        return expected(p, "a number");
    p->at = real_end;
    return whole_end == real_end && !errno ? hslab_node_integer(p->table, whole, p->err)
                                           : hslab_node_real(p->table, real, p->err);
}

static struct hslab_node *parse_call(struct parser *p, const char *name)
{
    struct hslab_node *in[3] = {0};
    size_t count = 0;
    while (hslab_functions[count].name)
        count++;
    const size_t found = HSLAB_INDEX_OF(name, hslab_functions, count);
    if (found == count) {
        hslab_name_unknown(p->err, NULL, "function", name, hslab_functions, count,
                           sizeof *hslab_functions);
        p->err->cause = HSLAB_USAGE;
        return NULL;
    }
    const size_t arity = hslab_min(hslab_functions[found].arity, 3);
    for (size_t i = 0; i < arity; i++) {
        if (!(in[i] = parse(p, EITHER)))
            return NULL;
        if (!takes(p, i + 1 < arity ? "," : ")"))
            return expected(p, i + 1 < arity ? "another argument" : ")");
    }
    return hslab_node_apply(p->table, name, in[0], in[1], in[2], p->err);
}

/* Find the column with a name that has just been parsed, or the component that follows it. */
static enum hslab_status find_column(struct parser *p, const char *name,
                                     struct hslab_column *column)
{
    const size_t digits = *p->at == '[' ? strspn(p->at + 1, "0123456789") : 0;
    if (digits && p->at[digits + 1] == ']') {
        if (HSLAB_FORMAT(p->pool, name, p->err, "%s%.*s", name, (int)digits + 2, p->at))
            return HSLAB_FAILED;
        p->at += digits + 2;
    }
    return hslab_table_find(p->table, name, column, p->err);
}

static struct hslab_node *parse_field(struct parser *p, const char *name)
{
    static const struct {
        const char *name;
        double value;
    } constants[] = {{"pi", M_PI}, {"inf", INFINITY}, {"nan", NAN}};
    struct hslab_column column;
    if (!find_column(p, name, &column))
        return hslab_node_column(p->table, &column, p->err);
    const size_t found = HSLAB_INDEX_OF(name, constants, HSLAB_LENGTH(constants));
    if (found < HSLAB_LENGTH(constants))
        return hslab_node_real(p->table, constants[found].value, p->err);
    for (size_t c = 0; c < p->table->column_count; c++) {
        const char *whole = p->table->columns[c].name, *part = strstr(whole, name);
        if (part && part > whole && !in_name(part[-1])) {
            hslab_error_prefix(p->err, "quote a name as in `%s`", whole);
            break;
        }
    }
    return NULL;
}

static struct hslab_node *parse_atom(struct parser *p)
{
    if (takes(p, "(")) {
        struct hslab_node *inner = parse(p, EITHER);
        return !inner || takes(p, ")") ? inner : expected(p, ")");
    }
    if (*p->at == '"' || *p->at == '\'') {
        const char *text = parse_quoted(p);
        return text ? hslab_node_text(p->table, text, p->err) : NULL;
    }
    if (isdigit((unsigned char)*p->at) || *p->at == '.')
        return parse_number(p);
    const char *name = parse_name(p);
    return !name ? NULL : takes(p, "(") ? parse_call(p, name) : parse_field(p, name);
}

/* A power binds more tightly than a sign before it, and groups to the right. */
static struct hslab_node *parse_unary(struct parser *p)
{
    if (takes(p, "+"))
        return parse(p, UNARY);
    if (takes(p, "-"))
        return hslab_node_apply(p->table, "neg", parse(p, UNARY), NULL, NULL, p->err);
    if (takes(p, "!"))
        return hslab_node_apply(p->table, "!", parse(p, UNARY), NULL, NULL, p->err);
    struct hslab_node *base = parse_atom(p);
    if (base && (takes(p, "^") || takes(p, "**")))
        return hslab_node_apply(p->table, "pow", base, parse(p, UNARY), NULL, p->err);
    return base;
}

static const struct infix *next_infix(struct parser *p, int level)
{
    for (const struct infix *infix = infixes; infix < infixes + HSLAB_LENGTH(infixes); infix++)
        if (sees(p, infix->symbol))
            return infix->level == level && takes(p, infix->symbol) ? infix : NULL;
    return NULL;
}

/* Operators of one level, from the left. Comparisons chain, as in 0 < x < 1. */
static struct hslab_node *parse_chain(struct parser *p, int level)
{
    struct hslab_node *result = parse(p, level + 1), *left = result;
    bool chained = false;
    for (const struct infix *infix; result && (infix = next_infix(p, level));) {
        struct hslab_node *right = parse(p, level + 1);
        struct hslab_node *joined =
            hslab_node_apply(p->table, infix->function, infix->mirrored ? right : left,
                             infix->mirrored ? left : right, NULL, p->err);
        result = chained ? hslab_node_apply(p->table, "&&", result, joined, NULL, p->err) : joined;
        chained = level == COMPARISON;
        left = chained ? right : result;
    }
    return result;
}

static struct hslab_node *parse(struct parser *p, int level)
{
    const bool negated = level == NOT && takes(p, "not");
    const size_t deeper = negated || level == UNARY;
    if (p->depth + deeper > MOST_DEPTH)
        return expected(p, "less nesting");
    p->depth += deeper;
    struct hslab_node *node =
        negated          ? hslab_node_apply(p->table, "!", parse(p, NOT), NULL, NULL, p->err)
        : level == UNARY ? parse_unary(p)
                         : parse_chain(p, level);
    p->depth -= deeper;
    return node;
}

static struct hslab_node *parse_all(struct parser *p)
{
    struct hslab_node *node = parse(p, EITHER);
    if (node && *p->at)
        return expected(p, *p->at == '=' ? "== for a comparison" : "an operator");
    return node;
}

static const char *parse_target(struct parser *p)
{
    const char *name = sees(p, "`") || !isdigit((unsigned char)*p->at) ? parse_name(p) : NULL;
    return name && *name && takes(p, "=") && *p->at != '=' ? name : expected(p, "NAME=EXPRESSION");
}

/* A lone name is another name for the column, of whatever type and shape. */
static bool parse_alias(struct parser p, struct hslab_column *column)
{
    const char *name = sees(&p, "`") || !isdigit((unsigned char)*p.at) ? parse_name(&p) : NULL;
    return name && !find_column(&p, name, column) && sees(&p, "") && !*p.at;
}

static enum hslab_status define(struct parser *p)
{
    struct hslab_table *table = p->table;
    struct hslab_column column;
    const char *name = parse_target(p);
    if (!name)
        return HSLAB_FAILED;
    if (HSLAB_INDEX_OF(name, table->columns, table->column_count) < table->column_count)
        return hslab_fail(p->err, "%s: already has a field '%s'", table->name, name);
    if (!parse_alias(*p, &column)) {
        struct hslab_node *node = parse_all(p);
        if (!node || (node->text_bytes && !hslab_node_narrow(table, node, p->err)))
            return HSLAB_FAILED;
        const bool huge = node->low >= 0 && node->high >= 0x1p63;
        column = hslab_column(name, !node->integer ? HSLAB_F64 : huge ? HSLAB_U64 : HSLAB_I64, 1);
        column.expression = node;
        column.origin.masked = node->masked && !node->integer;
        column.index = table->column_count;
    }
    column.name = name;
    column.derived = false;
    if (hslab_table_add(table, column, p->err))
        return HSLAB_FAILED;
    table->columns[table->column_count - 1].index = column.index;
    return HSLAB_OK;
}

enum hslab_status hslab_table_define(struct hslab_table *table, const char *text,
                                     struct hslab_error *err)
{
    return define(&(struct parser){table, table->pool, text, .err = err}) &&
           hslab_fail_within(err, "--define '%.80s'", text);
}

enum hslab_status hslab_table_where(struct hslab_table *table, const char *text,
                                    struct hslab_error *err)
{
    struct hslab_node *node = hslab_node_narrow(
        table, parse_all(&(struct parser){table, table->pool, text, .err = err}), err);
    if (table->filter)
        node = hslab_node_apply(table, "&&", table->filter, node, NULL, err);
    table->filter = node;
    return node ? HSLAB_OK : hslab_fail_within(err, "--where '%.80s'", text);
}

/* Put mark before each of the special characters. */
static char *escape(struct hslab_pool *pool, const char *text, const char *special, char mark,
                    struct hslab_error *err)
{
    char *escaped;
    if (HSLAB_NEW(pool, escaped, 2 * strlen(text) + 1, err))
        return NULL;
    for (char *end = escaped; *text; *end++ = *text++)
        if (strchr(special, *text))
            *end++ = mark;
    return escaped;
}

const char *hslab_defined_name(struct hslab_pool *pool, const char *text, struct hslab_error *err)
{
    const char *name = parse_target(&(struct parser){NULL, pool, text, .err = err});
    if (!name)
        hslab_error_prefix(err, "--define '%.80s'", text);
    return name ? escape(pool, name, ",\\", '\\', err) : NULL;
}

const char *hslab_column_quoted(struct hslab_pool *pool, const struct hslab_column *column,
                                bool of_vector, struct hslab_error *err)
{
    const char *name = escape(pool, column->name, "`", '`', err);
    if (name && of_vector)
        return hslab_format(pool, err, "`%s`[%zu]", name, column->component);
    return name ? hslab_format(pool, err, "`%s`", name) : NULL;
}
