#include "cli/shared_options.h"

#include "format/operands.h"
#include "format/recognise.h"

#define SHARED(member) offsetof(struct hslab_shared_settings, member)

enum { MOST_TABLES = 2 }; /* under one heading */

static const struct hslab_option field_options[] = {
    {"fields", HSLAB_OPTION_TEXT, "A,B", SHARED(view.fields), "use only these fields or columns",
     'f'},
    {0},
};

static const struct hslab_option selection_options[] = {
    {"where", HSLAB_OPTION_EACH, "EXPR", SHARED(steps), "select where this is true: 'x > 0'"},
    {"define", HSLAB_OPTION_EACH, "NAME=EXPR", SHARED(steps), "add a computed field"},
    {"index", HSLAB_OPTION_EACH, "I,J,K", SHARED(steps),
     "select cells or rows as numpy does: 0:10,::2,-1"},
    {"sel", HSLAB_OPTION_EACH, "AXIS=AT", SHARED(steps),
     "select by coordinate or date: lat=-20:20"},
    {"sphere", HSLAB_OPTION_EACH, "X,Y,Z,R", SHARED(steps), "select within R of a point"},
    {"box", HSLAB_OPTION_EACH, "X0:X1,...", SHARED(steps), "select within a box"},
    {"center", HSLAB_OPTION_TEXT, "X,Y,Z", SHARED(view.center),
     "measure the field radius from here"},
    {0},
};

static const struct hslab_option mesh_options[] = {
    {"slice", HSLAB_OPTION_EACH, "AXIS=AT", SHARED(steps),
     "select the cells in a plane, such as z=0.5"},
    {"point", HSLAB_OPTION_EACH, "X,Y,Z", SHARED(steps), "select the cell at a point"},
    {"ray", HSLAB_OPTION_EACH, "X,Y,Z:X,Y,Z", SHARED(steps), "select the cells along a line"},
    {"max-level", HSLAB_OPTION_EACH, "L", SHARED(steps), "ignore the levels finer than L"},
    {"domain", HSLAB_OPTION_TEXT, "X0:X1,...", SHARED(view.domain),
     "the extent of the mesh in space"},
    {"periodic", HSLAB_OPTION_TEXT, "AXES", SHARED(view.periodic),
     "the axes that wrap: xyz, xy ... or none"},
    {"block", HSLAB_OPTION_TEXT, "SHAPE", SHARED(view.block),
     "cut an array into blocks of this shape"},
    {"chunk", HSLAB_OPTION_EACH, "K|A:B", SHARED(steps),
     "take only chunk K, or those from A to before B"},
    {0},
};

static const struct hslab_option chunking_options[] = {
    {"by", HSLAB_OPTION_EACH, "io|spatial|all", SHARED(steps),
     "a chunk is a file's blocks, one block, or all"},
    {"max-blocks", HSLAB_OPTION_EACH, "N", SHARED(steps), "split chunks of more than N blocks"},
    {0},
};

static const struct hslab_option table_options[] = {
    {"position", HSLAB_OPTION_TEXT, "X,Y,Z", SHARED(view.position), "the columns of positions"},
    {"box-size", HSLAB_OPTION_TEXT, "L", SHARED(view.box_size),
     "positions are periodic, from 0 to L"},
    {0},
};

static const struct hslab_option list_options[] = {
    {"list", HSLAB_OPTION_TEXT, "FILE", SHARED(list),
     "a table of maps, with their names, masks and beams"},
    {0},
};

static const struct hslab_option input_options[] = {
    {"path", HSLAB_OPTION_TEXT, "/PATH", SHARED(path), "the object to read in every file"},
    {"keep", HSLAB_OPTION_FLAG, NULL, SHARED(keep),
     "do not delete a scratch file that is piped in"},
    {0},
};

static const struct hslab_option ghost_options[] = {
    {"ghosts", HSLAB_OPTION_FLAG, NULL, SHARED(view.ghosts),
     "print the ghosts too, marked by the field ghost"},
    {0},
};

static const struct hslab_option output_options[] = {
    {"output", HSLAB_OPTION_TEXT, "FILE", SHARED(output), "keep the result in FILE", 'o'},
    {"force", HSLAB_OPTION_FLAG, NULL, SHARED(force),
     "let -o replace data that hslab did not write"},
    {"sync", HSLAB_OPTION_FLAG, NULL, SHARED(sync), "flush the result to disk before naming it"},
    {0},
};

static const struct hslab_option memory_options[] = {
    {"memory", HSLAB_OPTION_BYTES, "SIZE", SHARED(memory),
     "working memory for each rank, as in 2G"},
    {0},
};

static const struct hslab_option general_options[] = {
    {"threads", HSLAB_OPTION_POSITIVE, "N", SHARED(threads),
     "threads for each rank (its share of the cores)"},
    {"quiet", HSLAB_OPTION_FLAG, NULL, SHARED(quiet), "report no progress", 'q'},
    {"help", HSLAB_OPTION_FLAG, NULL, SHARED(help), "print this help", 'h'},
    {"version", HSLAB_OPTION_FLAG, NULL, SHARED(version), "print the version"},
    {0},
};

/* The options that are steps. On one command line, they take effect in this order. */
static const char *const step_order[] = {
    "index", "sel",   "define", "where", "max-level",  "sphere", "box",
    "slice", "point", "ray",    "by",    "max-blocks", "chunk",
};

/* The shared options of one command, while they are gathered heading by heading. */
struct gatherer {
    struct hslab_pool *pool;
    const struct hslab_command *command;
    struct hslab_option *options; /* those of the current heading */
    size_t count;
};

/* What --help lists under one heading. hslab(1) or hslab-chunk(1) has a subsection of that name. */
struct section {
    const char *heading;
    const struct hslab_option *tables[MOST_TABLES]; /* NULL if one does not suit the command */
    bool has_format_options;
    enum hslab_option_topic topic; /* of those */
};

static enum hslab_status gather(struct gatherer *gatherer, struct hslab_option option,
                                struct hslab_error *err)
{
    if (hslab_is_choice(gatherer->command->lacks, option.name))
        return HSLAB_OK;
    if (HSLAB_INDEX_OF(option.name, gatherer->options, gatherer->count) < gatherer->count)
        return HSLAB_OK; /* two formats have it */
    if (HSLAB_GROW(gatherer->pool, gatherer->options, gatherer->count, err))
        return HSLAB_FAILED;
    gatherer->options[gatherer->count++] = option;
    return HSLAB_OK;
}

static enum hslab_status gather_from_format(struct gatherer *gatherer,
                                            const struct hslab_format *format,
                                            enum hslab_option_topic topic, struct hslab_error *err)
{
    if (!format->options || !(gatherer->command->reads & HSLAB_READS(format->kind)))
        return HSLAB_OK;
    for (size_t i = 0; format->options[i]; i++) {
        const struct hslab_format_option *option = format->options[i];
        if (option->topic != topic)
            continue;
        const struct hslab_option row = {
            .name = option->name,
            .type = HSLAB_OPTION_EACH,
            .value = option->value,
            .offset = SHARED(format_options),
            .help = option->help,
        };
        if (gather(gatherer, row, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Make one table of the options in a section that work in the command. */
static enum hslab_status gather_section(struct gatherer *gatherer, const struct section *section,
                                        struct hslab_error *err)
{
    for (size_t t = 0; t < MOST_TABLES; t++) {
        const struct hslab_option *table = section->tables[t];
        for (size_t i = 0; table && table[i].name; i++)
            if (gather(gatherer, table[i], err))
                return HSLAB_FAILED;
    }
    for (size_t f = 0; section->has_format_options && hslab_formats[f]; f++)
        if (gather_from_format(gatherer, hslab_formats[f], section->topic, err))
            return HSLAB_FAILED;

    /* Growing adds a row of zeros, which ends the table. */
    return HSLAB_GROW(gatherer->pool, gatherer->options, gatherer->count, err);
}

static const struct hslab_option *only_if(bool suits, const struct hslab_option *table)
{
    return suits ? table : NULL;
}

enum hslab_status hslab_shared_add_groups(struct hslab_pool *pool,
                                          struct hslab_option_groups *groups,
                                          struct hslab_shared_settings *shared,
                                          const struct hslab_command *command,
                                          struct hslab_error *err)
{
    const bool meshes = command->reads & HSLAB_READS(HSLAB_MESH);
    const bool tables = command->reads & HSLAB_READS(HSLAB_TABLE);
    const bool sky = command->reads & HSLAB_READS(HSLAB_SKY);
    const bool ghosts = command->takes & HSLAB_TAKES_GHOSTS;
    const bool chunking = command->takes & HSLAB_TAKES_CHUNKING;
    const bool memory = command->takes & HSLAB_TAKES_MEMORY;
    const struct section sections[] = {
        {HSLAB_OWN_OPTIONS, {only_if(ghosts, ghost_options)}},
        {"Selection", {only_if(meshes || sky, field_options), only_if(meshes, selection_options)}},
        {"Meshes", {only_if(meshes, mesh_options), only_if(chunking, chunking_options)}},
        {"Tables", {only_if(tables, table_options)}, true, HSLAB_ABOUT_TABLES},
        {"Text", {NULL}, true, HSLAB_ABOUT_TEXT},
        {"Raw binary", {NULL}, true, HSLAB_ABOUT_RAW},
        {"Input", {only_if(sky, list_options), only_if(command->reads != 0, input_options)}},
        {"Output", {only_if(command->delivery != HSLAB_PRINTS, output_options)}},
        {"Running", {only_if(memory, memory_options), general_options}},
    };

    shared->groups = groups;
    for (size_t i = 0; i < HSLAB_LENGTH(sections); i++) {
        struct gatherer gatherer = {.pool = pool, .command = command};
        if (gather_section(&gatherer, &sections[i], err))
            return HSLAB_FAILED;
        const struct hslab_option_group group = {gatherer.options, shared, sections[i].heading};
        if (hslab_option_groups_add(pool, groups, group, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Add a step for every use of one option. */
static enum hslab_status add_steps(struct hslab_pool *pool, struct hslab_shared_settings *shared,
                                   const char *name, struct hslab_error *err)
{
    for (size_t i = 0; i < shared->steps.count; i++) {
        const struct hslab_mention *mention = &shared->steps.items[i];
        if (strcmp(mention->option->name, name) != 0)
            continue;
        const struct hslab_step step = {.name = name, .value = mention->value};
        if (hslab_view_add_step(pool, &shared->view, step, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Only an option that narrows can be repeated. For others, the last use would hide the first. */
static enum hslab_status add_format_option(struct hslab_pool *pool, struct hslab_view *view,
                                           const struct hslab_mention *use, struct hslab_error *err)
{
    const char *name = use->option->name;
    const bool repeated = use->option->value && hslab_view_option(view, name);
    if (repeated && !hslab_option_of_any_format(name)->narrows)
        return hslab_misuse(err, "--%s is given twice", name);
    return hslab_add_format_option(pool, view, name, use->option->value ? use->value : "true", err);
}

static enum hslab_status add_given(struct hslab_pool *pool, struct hslab_view *view,
                                   const char *name, const char *value, struct hslab_error *err)
{
    if (HSLAB_GROW(pool, view->given, view->given_count, err))
        return HSLAB_FAILED;
    view->given[view->given_count++] =
        (struct hslab_step){.name = name, .value = value ? value : ""};
    return HSLAB_OK;
}

/* Add each use of an option to view->given, if it has text or is a flag. */
static enum hslab_status list_uses(struct hslab_pool *pool, struct hslab_view *view,
                                   const struct hslab_option *option, const void *setting,
                                   struct hslab_error *err)
{
    if (option->type == HSLAB_OPTION_FLAG && *(const bool *)setting)
        return add_given(pool, view, option->name, NULL, err);
    if (option->type == HSLAB_OPTION_TEXT && *(const char *const *)setting)
        return add_given(pool, view, option->name, *(const char *const *)setting, err);
    if (option->type != HSLAB_OPTION_EACH)
        return HSLAB_OK;

    const struct hslab_mentions *uses = setting;
    for (size_t i = 0; i < uses->count; i++) {
        if (uses->items[i].option != option)
            continue;
        if (add_given(pool, view, option->name, uses->items[i].value, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status list_given(struct hslab_pool *pool, struct hslab_shared_settings *shared,
                                    struct hslab_error *err)
{
    for (size_t g = 0; g < shared->groups->count; g++) {
        const struct hslab_option_group group = shared->groups->items[g];
        for (const struct hslab_option *option = group.options; option->name; option++) {
            const char *setting = (const char *)group.settings + option->offset;
            if (list_uses(pool, &shared->view, option, setting, err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}

enum hslab_status hslab_shared_complete_view(struct hslab_pool *pool,
                                             struct hslab_shared_settings *shared,
                                             struct hslab_error *err)
{
    if (list_given(pool, shared, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < shared->format_options.count; i++)
        if (add_format_option(pool, &shared->view, &shared->format_options.items[i], err))
            return HSLAB_FAILED;
    for (size_t i = 0; i < HSLAB_LENGTH(step_order); i++)
        if (add_steps(pool, shared, step_order[i], err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}
