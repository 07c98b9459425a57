#include "cli/request.h"

void hslab_request_start(struct hslab_request *request, const struct hslab_command *command)
{
    *request = (struct hslab_request){.command = command};
    snprintf(request->tool, sizeof request->tool, "hslab %s", command->name);
}

/* Make a copy of the tool's default settings, and list the options that the tool takes. */
static enum hslab_status list_options(struct hslab_pool *pool, struct hslab_request *request,
                                      struct hslab_error *err)
{
    const struct hslab_command *command = request->command;
    if (command->options) {
        void *settings = hslab_alloc(pool, 1, command->settings_size, err);
        if (!settings)
            return HSLAB_FAILED;
        memcpy(settings, command->defaults, command->settings_size);
        request->settings = settings;
        const struct hslab_option_group own = {command->options, settings, HSLAB_OWN_OPTIONS};
        if (hslab_option_groups_add(pool, &request->groups, own, err))
            return HSLAB_FAILED;
    }
    return hslab_shared_add_groups(pool, &request->groups, &request->shared, command, err);
}

/* An option is never silently ignored, so refuse any that belongs to another verb. */
static enum hslab_status check_verb_options(const struct hslab_request *request, const char *verb,
                                            struct hslab_error *err)
{
    if (!request->command->options)
        return HSLAB_OK;
    for (const struct hslab_option *option = request->command->options; option->name; option++) {
        if (!option->verbs || hslab_is_choice(option->verbs, verb))
            continue;
        if (hslab_request_given(request, option->name))
            return hslab_misuse(err, "--%s is for %s, not for %s", option->name, option->verbs,
                                verb);
    }
    return HSLAB_OK;
}

/* Take the verb off the front of the operands, if the tool has verbs. */
static enum hslab_status take_verb(struct hslab_request *request, struct hslab_error *err)
{
    const char *verbs = request->command->verbs;
    if (!verbs)
        return HSLAB_OK;
    if (request->operands.count == 0)
        return hslab_misuse(err, "start with %s", verbs);
    const char *verb = request->operands.items[0];
    if (!hslab_parse_choice(verbs, verb, &request->verb))
        return hslab_misuse(err, "start with %s, not '%s'", verbs, verb);
    request->operands.items++;
    request->operands.count--;
    return check_verb_options(request, verb, err);
}

/* Set request->program, if the tool runs one, and return how many arguments come before it. */
static int take_program(struct hslab_request *request, int argc, char **argv)
{
    for (int i = 1; i < argc && request->command->runs_program; i++) {
        if (strcmp(argv[i], "--") != 0)
            continue;
        request->program.items = (const char **)argv + i + 1;
        request->program.count = (size_t)(argc - i - 1);
        return i;
    }
    return argc;
}

enum hslab_status hslab_request_parse(struct hslab_pool *pool, struct hslab_request *request,
                                      int argc, char **argv, struct hslab_error *err)
{
    const struct hslab_command *command = request->command;
    if (list_options(pool, request, err))
        return HSLAB_FAILED;
    const int own = take_program(request, argc, argv);
    const enum hslab_status status = hslab_parse_options(pool, request->groups, own, argv,
                                                         &request->operands, &request->given, err);
    if (request->shared.help || request->shared.version)
        return HSLAB_OK;

    const size_t verb_count = command->verbs ? 1 : 0;
    request->reads_standard_input =
        command->reads && !request->shared.list && request->operands.count == verb_count;
    if (status)
        return HSLAB_FAILED;

    if (command->runs_program && request->program.count == 0)
        return hslab_misuse(err, "give the command after --, as in -- python script.py {in} {out}");
    if (take_verb(request, err))
        return HSLAB_FAILED;
    if (request->operands.count > 0 && !command->reads && !command->operands)
        return hslab_misuse(err, "unexpected operand '%s'", request->operands.items[0]);
    if (hslab_shared_complete_view(pool, &request->shared, err))
        return HSLAB_FAILED;
    request->line = hslab_command_line(pool, request->tool, argc, argv, err);
    return request->line ? HSLAB_OK : HSLAB_FAILED;
}

const char *hslab_request_given(const struct hslab_request *request, const char *names)
{
    for (size_t i = 0; i < request->given.count; i++)
        if (hslab_is_choice(names, request->given.items[i]))
            return request->given.items[i];
    return NULL;
}

enum hslab_delivery hslab_request_delivery(const struct hslab_request *request)
{
    const struct hslab_command *command = request->command;
    if (command->choose_delivery)
        return command->choose_delivery(request);
    return command->delivery;
}
