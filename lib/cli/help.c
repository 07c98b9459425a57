#include "cli/help.h"

#define HELP_COLUMN 28 /* where the description of an option starts */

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
    printf("%*s%s\n", HELP_COLUMN - width, "", option->help);
}

void hslab_print_help(const struct hslab_request *request)
{
    const struct hslab_command *command = request->command;
    printf("Usage: %s", request->tool);
    if (command->verbs)
        printf(" %s", command->verbs);
    printf(" [OPTION...]");
    if (command->reads)
        printf(" [FILE[:/PATH]...]");
    else if (command->operands)
        printf(" [%s...]", command->operands);
    if (command->runs_program)
        printf(" -- COMMAND...");

    printf("\n%s\n\nOptions:\n", command->summary);
    for (size_t g = 0; g < request->groups.count; g++) {
        const struct hslab_option *table = request->groups.items[g].options;
        for (const struct hslab_option *option = table; option->name; option++)
            print_option(option);
    }

    if (command->reads)
        puts("\nWith no FILE, the input is the manifest on standard input.");
    if (command->example)
        printf("\nExample:\n  %s\n\nSee hslab-%s(1).\n", command->example, command->name);
}
