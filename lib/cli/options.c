#include "cli/options.h"

#include <unistd.h>

#include "base/number.h"

#define HELP_COLUMN 28

struct parser {
    struct hslab_pool *pool;
    struct known {
        const char *name;
        const struct hslab_option *option;
        bool given;
    } * options;
    size_t count;
    char **next, **end;
};

bool hslab_parse_choice(const char *choices, const char *word, unsigned *place)
{
    for (*place = 0;; ++*place) {
        const size_t length = strcspn(choices, "|");
        if (length == strlen(word) && !strncmp(choices, word, length))
            return true;
        if (!choices[length])
            return false;
        choices += length + 1;
    }
}

/* Returns what the value should have been, or NULL if it is good. */
static const char *store(const struct hslab_option *option, const char *value)
{
    switch (option->type) {
    case HSLAB_OPTION_FLAG:
        *(bool *)option->target = true;
        return NULL;
    case HSLAB_OPTION_SWITCH:
        *(const char **)option->target = "true";
        return NULL;
    case HSLAB_OPTION_COUNT:
        return hslab_parse_count(value, option->target) ? NULL : "a whole number";
    case HSLAB_OPTION_POSITIVE:
        return hslab_parse_count(value, option->target) && *(size_t *)option->target
                   ? NULL
                   : "a whole number from 1 up";
    case HSLAB_OPTION_REAL:
        return hslab_parse_real(value, option->target) ? NULL : "a number";
    case HSLAB_OPTION_BYTES:
        return hslab_parse_bytes(value, option->target) ? NULL : "a size, such as 512M or 4G";
    case HSLAB_OPTION_DURATION:
        return hslab_parse_duration(value, option->target)
                   ? NULL
                   : "a time with a unit, such as 90s, 30m, 12h or 7d";
    case HSLAB_OPTION_CHOICE:
        return hslab_parse_choice(option->value, value, option->target) ? NULL : option->value;
    default:
        *(const char **)option->target = value;
        return *value ? NULL : "a value";
    }
}

/* attached is the value that came in the same argument, or NULL. */
static enum hslab_status apply(struct parser *p, struct known *known, const char *attached,
                               struct hslab_error *err)
{
    const struct hslab_option *option = known->option;
    HSLAB_ASSUME(option && (option->value || option->type != HSLAB_OPTION_CHOICE));
    if (attached && !option->value)
        return hslab_misuse(err, "--%s takes no value", option->name);
    if (option->value && !attached && p->next == p->end)
        return hslab_misuse(err, "--%s needs a value", option->name);
    const char *value = attached ? attached : option->value ? *p->next++ : "";
    const bool repeated = known->given;
    known->given = true;
    if (option->type == HSLAB_OPTION_EACH) {
        struct hslab_mentions *mentions = option->target;
        if (HSLAB_GROW(p->pool, mentions->items, mentions->count, err))
            return HSLAB_FAILED;
        mentions->items[mentions->count++] = (struct hslab_mention){option, value};
        return HSLAB_OK;
    }
    /* Letting the last one win would silently drop the first of -f a -f b. */
    if (repeated && option->value)
        return hslab_misuse(err, "--%s is given twice", option->name);
    const char *wanted = store(option, value);
    return wanted ? hslab_misuse(err, "--%s needs %s, not '%s'", option->name, wanted, value)
                  : HSLAB_OK;
}

static enum hslab_status refuse(struct parser *p, const char *name, struct hslab_error *err)
{
    /* What follows is probably its value, unless it names a file. */
    if (p->next < p->end && **p->next != '-' && !strstr(*p->next, ":/") && access(*p->next, F_OK))
        p->next++;
    hslab_name_unknown(err, NULL, "option", name, p->options, p->count, sizeof *p->options);
    err->cause = HSLAB_USAGE;
    return HSLAB_FAILED;
}

static enum hslab_status parse_long(struct parser *p, const char *argument, struct hslab_error *err)
{
    const size_t length = strcspn(argument, "=");
    const char *name;
    if (HSLAB_FORMAT(p->pool, name, err, "%.*s", (int)length, argument))
        return HSLAB_FAILED;
    const size_t found = HSLAB_INDEX_OF(name, p->options, p->count);
    if (found >= p->count)
        return refuse(p, name, err);
    return apply(p, &p->options[found], argument[length] ? argument + length + 1 : NULL, err);
}

static enum hslab_status parse_short(struct parser *p, const char *argument,
                                     struct hslab_error *err)
{
    for (const char *letter = argument + 1; *letter; letter++) {
        struct known *known = p->options;
        while (known < p->options + p->count && known->option->letter != *letter)
            known++;
        if (known == p->options + p->count)
            return refuse(p, argument, err);
        if (known->option->value)
            return apply(p, known, letter[1] ? letter + 1 : NULL, err);
        if (apply(p, known, NULL, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_parse_options(struct hslab_pool *pool, hslab_option_tables tables, int argc,
                                      char **argv, struct hslab_names *operands,
                                      struct hslab_names *given, struct hslab_error *err)
{
    struct parser p = {.pool = pool, .next = argv + 1, .end = argv + argc};
    struct hslab_error later = {.cause = HSLAB_USAGE};
    bool failed = false;
    for (; *tables; tables++)
        for (const struct hslab_option *option = *tables; option->name; option++) {
            if (HSLAB_GROW(pool, p.options, p.count, err))
                return HSLAB_FAILED;
            p.options[p.count].option = option;
            if (HSLAB_FORMAT(pool, p.options[p.count++].name, err, "--%s", option->name))
                return HSLAB_FAILED;
        }
    for (bool only_operands = false; p.next < p.end;) {
        const char *argument = *p.next++;
        struct hslab_error *e = failed ? &later : err;
        if (only_operands || argument[0] != '-' || !argument[1])
            failed |= hslab_names_add(pool, operands, argument, e);
        else if (!strcmp(argument, "--"))
            only_operands = true;
        else
            failed |=
                argument[1] == '-' ? parse_long(&p, argument, e) : parse_short(&p, argument, e);
        if (failed && e->cause != HSLAB_USAGE)
            return HSLAB_FAILED;
    }
    for (size_t i = 0; !failed && i < p.count; i++)
        if (p.options[i].given)
            failed = hslab_names_add(pool, given, p.options[i].option->name, err);
        else if (p.options[i].option->required)
            return hslab_misuse(err, "%s %s is required", p.options[i].name,
                                p.options[i].option->value);
    return failed;
}

void hslab_print_options(FILE *stream, hslab_option_tables tables)
{
    for (; *tables; tables++)
        for (const struct hslab_option *o = *tables; o->name; o++) {
            int width =
                o->letter ? fprintf(stream, "  -%c, ", o->letter) : fprintf(stream, "      ");
            width +=
                fprintf(stream, "--%s%s%s", o->name, o->value ? " " : "", o->value ? o->value : "");
            if (width + 2 > HELP_COLUMN) {
                fputc('\n', stream);
                width = 0;
            }
            fprintf(stream, "%*s%s\n", HELP_COLUMN - width, "", o->help);
        }
}

const char *hslab_command_line(struct hslab_pool *pool, const char *prefix, int argc, char **argv,
                               struct hslab_error *err)
{
    static const char plain[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+=.,:/@%";
    size_t room = strlen(prefix) + 1;
    char *line;
    for (int i = 1; i < argc; i++)
        room += 4 * strlen(argv[i]) + 3;
    if (HSLAB_NEW(pool, line, room, err))
        return NULL;
    char *end = stpcpy(line, prefix);
    for (int i = 1; i < argc; i++) {
        const bool quoted = !*argv[i] || argv[i][strspn(argv[i], plain)];
        end = stpcpy(end, quoted ? " '" : " ");
        for (const char *c = argv[i]; *c; c++)
            end = stpcpy(end, *c == '\'' ? "'\\''" : (char[]){*c, 0});
        end = stpcpy(end, quoted ? "'" : "");
    }
    return line;
}
