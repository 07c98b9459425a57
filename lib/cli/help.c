#include "cli/help.h"

#define HELP_COLUMN 28 /* where the description of an option starts */
#define LINE_WIDTH 80

/* Print a description from HELP_COLUMN on, and break it at a space wherever it is too long. */
static void print_description(const char *text)
{
    const size_t room = LINE_WIDTH - HELP_COLUMN;
    while (strlen(text) > room) {
        const char *space = memrchr(text, ' ', room + 1);
        if (!space)
            break;
        printf("%.*s\n%*s", (int)(space - text), text, HELP_COLUMN, "");
        text = space + 1;
    }
    puts(text);
}

static void print_option(const struct hslab_option *option)
{
    int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
    width += printf("--%s", option->name);
    if (option->value)
        width += printf(" %s", option->value);
    if (width + 2 > HELP_COLUMN) {
        putchar('\n');
        width = 0;
    }
    printf("%*s", HELP_COLUMN - width, "");
    print_description(option->help);
}

static void print_example(const char *lines)
{
    puts("Example:");
    while (*lines) {
        const size_t length = strcspn(lines, "\n");
        printf("  %.*s\n", (int)length, lines);
        lines += length;
        if (*lines == '\n')
            lines++;
    }
    putchar('\n');
}

/* The verb that the command line has, as in hslab gen sky --help; or NULL. */
static const char *given_verb(const struct hslab_request *request)
{
    if (request->operands.count == 0)
        return NULL;
    const char *word = request->operands.items[0];
    return hslab_is_choice(request->command->verbs, word) ? word : NULL;
}

static void print_usage(const struct hslab_request *request, const char *verb)
{
    const struct hslab_command *command = request->command;
    printf("Usage: %s", request->tool);
    if (command->verbs)
        printf(" %s", verb ? verb : command->verbs);
    printf(" [OPTION...]");
    if (command->reads)
        printf(" [FILE[:/PATH]...]");
    else if (command->operands)
        printf(" [%s...]", command->operands);
    if (command->runs_program)
        printf(" -- COMMAND...");
    putchar('\n');
    if (command->reads)
        puts("With no FILE, it reads the result of the tool before it in a pipe.");
}

/* List the options under their headings. If a verb is given, leave out those of other verbs. */
static void print_options(struct hslab_option_groups groups, const char *verb)
{
    const char *heading = "";
    for (size_t g = 0; g < groups.count; g++) {
        const struct hslab_option_group *group = &groups.items[g];
        for (const struct hslab_option *option = group->options; option->name; option++) {
            if (verb && option->verbs && !hslab_is_choice(option->verbs, verb))
                continue;
            if (strcmp(heading, group->heading) != 0)
                printf("\n%s:\n", group->heading);
            heading = group->heading;
            print_option(option);
        }
    }
}

void hslab_print_help(const struct hslab_request *request)
{
    const struct hslab_command *command = request->command;
    if (command->summary[0])
        printf("%s\n\n", command->summary);
    if (command->example)
        print_example(command->example);

    const char *verb = given_verb(request);
    print_usage(request, verb);
    print_options(request->groups, verb);
    if (command->example) /* a user's stage has neither an example nor a page */
        printf("\nSee hslab-%s(1).\n", command->name);
}
