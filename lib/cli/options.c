#include "cli/options.h"

#include <unistd.h>

#include "base/number.h"

struct known_option {
    const char *name; /* with its dashes; first, so that HSLAB_INDEX_OF() finds it */
    const struct hslab_option *option;
    void *setting;
    bool given;
};

struct parser {
    struct hslab_pool *pool;
    struct known_option *known;
    size_t known_count;
    char **next; /* the arguments that are still to be read */
    char **end;
    bool only_operands; /* after "--" */
};

bool hslab_parse_choice(const char *choices, const char *word, unsigned *place)
{
    *place = 0;
    for (;;) {
        const size_t length = strcspn(choices, "|");
        if (length == strlen(word) && strncmp(choices, word, length) == 0)
            return true;
        if (choices[length] == '\0')
            return false;
        choices += length + 1;
        *place += 1;
    }
}

bool hslab_is_choice(const char *choices, const char *word)
{
    unsigned place;
    return choices && hslab_parse_choice(choices, word, &place);
}

enum hslab_status hslab_option_groups_add(struct hslab_pool *pool,
                                          struct hslab_option_groups *groups,
                                          struct hslab_option_group group, struct hslab_error *err)
{
    if (HSLAB_GROW(pool, groups->items, groups->count, err))
        return HSLAB_FAILED;
    groups->items[groups->count++] = group;
    return HSLAB_OK;
}

/* Convert a value into its setting. Returns whether the value is good. */
static bool store(const struct hslab_option *option, void *setting, const char *value)
{
    switch (option->type) {
    case HSLAB_OPTION_FLAG:
        *(bool *)setting = true;
        return true;
    case HSLAB_OPTION_COUNT:
        return hslab_parse_count(value, setting);
    case HSLAB_OPTION_POSITIVE:
        return hslab_parse_count(value, setting) && *(size_t *)setting > 0;
    case HSLAB_OPTION_REAL:
        return hslab_parse_real(value, setting);
    case HSLAB_OPTION_BYTES:
        return hslab_parse_bytes(value, setting);
    case HSLAB_OPTION_DURATION:
        return hslab_parse_duration(value, setting);
    case HSLAB_OPTION_CHOICE:
        return hslab_parse_choice(option->value, value, setting);
    default:
        *(const char **)setting = value;
        return value[0] != '\0';
    }
}

/* What a good value of an option is, for messages. */
static const char *expected_value(const struct hslab_option *option)
{
    switch (option->type) {
    case HSLAB_OPTION_COUNT:
        return "a whole number";
    case HSLAB_OPTION_POSITIVE:
        return "a whole number from 1 up";
    case HSLAB_OPTION_REAL:
        return "a number";
    case HSLAB_OPTION_BYTES:
        return "a size, such as 512M or 4G";
    case HSLAB_OPTION_DURATION:
        return "a time with a unit, such as 90s, 30m, 12h or 7d";
    case HSLAB_OPTION_CHOICE:
        return option->value;
    default:
        return "a value";
    }
}

static enum hslab_status add_mention(struct hslab_pool *pool, const struct known_option *known,
                                     const char *value, struct hslab_error *err)
{
    struct hslab_mentions *mentions = known->setting;
    if (HSLAB_GROW(pool, mentions->items, mentions->count, err))
        return HSLAB_FAILED;
    mentions->items[mentions->count++] = (struct hslab_mention){known->option, value};
    return HSLAB_OK;
}

/* attached is the value that came in the same argument as the option's name, or NULL. */
static enum hslab_status apply_option(struct parser *parser, struct known_option *known,
                                      const char *attached, struct hslab_error *err)
{
    const struct hslab_option *option = known->option;
    HSLAB_ASSUME(option && (option->value || option->type != HSLAB_OPTION_CHOICE));
    const char *value = attached;
    if (!option->value) {
        if (attached)
            return hslab_misuse(err, "--%s takes no value", option->name);
        value = "true";
    } else if (!attached) {
        if (parser->next == parser->end)
            return hslab_misuse(err, "--%s needs a value", option->name);
        value = *parser->next++;
    }

    const bool repeated = known->given;
    known->given = true;
    if (option->type == HSLAB_OPTION_EACH)
        return add_mention(parser->pool, known, value, err);
    /* Letting the last one win would silently drop the first of -f a -f b. */
    if (repeated && option->value)
        return hslab_misuse(err, "--%s is given twice", option->name);
    if (!store(option, known->setting, value))
        return hslab_misuse(err, "--%s needs %s, not '%s'", option->name, expected_value(option),
                            value);
    return HSLAB_OK;
}

static bool could_be_value(const char *argument)
{
    const bool names_a_file = strstr(argument, ":/") || access(argument, F_OK) == 0;
    return argument[0] != '-' && !names_a_file;
}

static enum hslab_status refuse_option(struct parser *parser, const char *name,
                                       struct hslab_error *err)
{
    /* Skip its value, which would otherwise pass for an operand. */
    if (parser->next < parser->end && could_be_value(*parser->next))
        parser->next++;

    /* Every tool that writes a file takes -o. */
    if (strcmp(name, "-o") == 0 || strcmp(name, "--output") == 0)
        return hslab_misuse(err, "this only prints, and takes no %s; redirect it with >", name);
    if (strlen(name) == 2)
        return hslab_misuse(err, "no option '%s'", name); /* a letter resembles no long name */
    hslab_name_unknown(err, NULL, "option", name, parser->known, parser->known_count,
                       sizeof *parser->known);
    err->cause = HSLAB_USAGE;
    return HSLAB_FAILED;
}

/* --NAME or --NAME=VALUE. */
static enum hslab_status parse_long(struct parser *parser, const char *argument,
                                    struct hslab_error *err)
{
    const size_t length = strcspn(argument, "=");
    const char *attached = argument[length] == '=' ? argument + length + 1 : NULL;
    const char *name;
    if (HSLAB_FORMAT(parser->pool, name, err, "%.*s", (int)length, argument))
        return HSLAB_FAILED;
    const size_t i = HSLAB_INDEX_OF(name, parser->known, parser->known_count);
    if (i >= parser->known_count)
        return refuse_option(parser, name, err);
    return apply_option(parser, &parser->known[i], attached, err);
}

static struct known_option *find_letter(const struct parser *parser, char letter)
{
    for (size_t i = 0; i < parser->known_count; i++)
        if (parser->known[i].option->letter == letter)
            return &parser->known[i];
    return NULL;
}

/* Letters after one dash. The first that takes a value has the rest of the argument as that. */
static enum hslab_status parse_short(struct parser *parser, const char *argument,
                                     struct hslab_error *err)
{
    for (const char *letter = argument + 1; *letter; letter++) {
        struct known_option *known = find_letter(parser, *letter);
        if (!known)
            return refuse_option(parser, argument, err);
        if (known->option->value)
            return apply_option(parser, known, letter[1] ? letter + 1 : NULL, err);
        if (apply_option(parser, known, NULL, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status parse_next(struct parser *parser, struct hslab_names *operands,
                                    struct hslab_error *err)
{
    const char *argument = *parser->next++;
    if (parser->only_operands || argument[0] != '-' || argument[1] == '\0')
        return hslab_names_add(parser->pool, operands, argument, err);
    if (strcmp(argument, "--") == 0) {
        parser->only_operands = true;
        return HSLAB_OK;
    }
    if (argument[1] == '-')
        return parse_long(parser, argument, err);
    return parse_short(parser, argument, err);
}

static enum hslab_status learn_group(struct parser *parser, struct hslab_option_group group,
                                     struct hslab_error *err)
{
    for (const struct hslab_option *option = group.options; option->name; option++) {
        if (HSLAB_GROW(parser->pool, parser->known, parser->known_count, err))
            return HSLAB_FAILED;
        struct known_option *known = &parser->known[parser->known_count++];
        known->option = option;
        known->setting = (char *)group.settings + option->offset;
        if (HSLAB_FORMAT(parser->pool, known->name, err, "--%s", option->name))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* List the options that were given, and fail if one that is required was not. */
static enum hslab_status list_given(const struct parser *parser, struct hslab_names *given,
                                    struct hslab_error *err)
{
    for (size_t i = 0; i < parser->known_count; i++) {
        const struct known_option *known = &parser->known[i];
        if (known->given) {
            if (hslab_names_add(parser->pool, given, known->option->name, err))
                return HSLAB_FAILED;
        } else if (known->option->required) {
            return hslab_misuse(err, "%s %s is required", known->name, known->option->value);
        }
    }
    return HSLAB_OK;
}

enum hslab_status hslab_parse_options(struct hslab_pool *pool, struct hslab_option_groups groups,
                                      int argc, char **argv, struct hslab_names *operands,
                                      struct hslab_names *given, struct hslab_error *err)
{
    struct parser parser = {.pool = pool, .next = argv + 1, .end = argv + argc};
    for (size_t g = 0; g < groups.count; g++)
        if (learn_group(&parser, groups.items[g], err))
            return HSLAB_FAILED;

    bool failed = false;
    while (parser.next < parser.end) {
        struct hslab_error mistake;
        if (parse_next(&parser, operands, &mistake) == HSLAB_OK)
            continue;
        if (!failed)
            *err = mistake;
        failed = true;
        if (mistake.cause != HSLAB_USAGE)
            break;
    }
    if (failed)
        return HSLAB_FAILED;
    return list_given(&parser, given, err);
}

/* Append an argument as a shell has to be given it, and return the new end of the line. */
static char *append_quoted(char *end, const char *argument)
{
    static const char plain[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+=.,:/@%";
    const size_t length = strlen(argument);
    if (length > 0 && strspn(argument, plain) == length)
        return stpcpy(end, argument);

    *end++ = '\'';
    for (const char *c = argument; *c; c++) {
        if (*c == '\'')
            end = stpcpy(end, "'\\''");
        else
            *end++ = *c;
    }
    return stpcpy(end, "'");
}

const char *hslab_command_line(struct hslab_pool *pool, const char *prefix, int argc, char **argv,
                               struct hslab_error *err)
{
    /* At worst every character becomes four, after a space and between two quotes. */
    size_t room = strlen(prefix) + 1;
    for (int i = 1; i < argc; i++)
        room += 4 * strlen(argv[i]) + 3;
    char *line;
    if (HSLAB_NEW(pool, line, room, err))
        return NULL;

    char *end = stpcpy(line, prefix);
    for (int i = 1; i < argc; i++) {
        *end++ = ' ';
        end = append_quoted(end, argv[i]);
    }
    return line;
}
