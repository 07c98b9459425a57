#include "cli/shared_options.h"

#include "format/operands.h"
#include "format/recognise.h"

#define SHARED(member) offsetof(struct hslab_shared_settings, member)

static const struct hslab_option input_options[] = {
    {"path", HSLAB_OPTION_TEXT, "/PATH", SHARED(path), "the object to read in every HDF5 file"},
    {"keep", HSLAB_OPTION_FLAG, NULL, SHARED(keep),
     "do not delete a scratch file that is piped in"},
    {0},
};

static const struct hslab_option field_options[] = {
    {"fields", HSLAB_OPTION_TEXT, "A,B", SHARED(view.fields), "use only these fields or columns",
     'f'},
    {0},
};

static const struct hslab_option table_options[] = {
    {"box-size", HSLAB_OPTION_TEXT, "L", SHARED(view.box_size),
     "positions are periodic, from 0 to L"},
    {"position", HSLAB_OPTION_TEXT, "X,Y,Z", SHARED(view.position), "the columns of positions"},
    {0},
};

static const struct hslab_option sky_options[] = {
    {"list", HSLAB_OPTION_TEXT, "FILE", SHARED(list),
     "a table of maps: map, name, group, fields, mask, mask_pol, beam"},
    {0},
};

/* The next three tables hold the steps. On one command line, steps take effect in this order. */
static const struct hslab_option selection_options[] = {
    {"index", HSLAB_OPTION_EACH, "I,J,K", SHARED(steps),
     "part of an array or a table, as in numpy: 0:10,::2,-1"},
    {"sel", HSLAB_OPTION_EACH, "AXIS=AT", SHARED(steps),
     "part of an array, by coordinate or date: lat=-20:20"},
    {"define", HSLAB_OPTION_EACH, "NAME=EXPR", SHARED(steps), "add a computed field"},
    {"where", HSLAB_OPTION_EACH, "EXPR", SHARED(steps), "select where this is true"},
    {"max-level", HSLAB_OPTION_EACH, "L", SHARED(steps), "ignore the levels above L"},
    {"sphere", HSLAB_OPTION_EACH, "X,Y,Z,R", SHARED(steps), "select within R of a point"},
    {"box", HSLAB_OPTION_EACH, "X0:X1,...", SHARED(steps), "select within a box"},
    {"slice", HSLAB_OPTION_EACH, "AXIS=AT", SHARED(steps),
     "select the cells in a plane, such as z=0.5"},
    {"point", HSLAB_OPTION_EACH, "X,Y,Z", SHARED(steps), "select the cell at a point"},
    {"ray", HSLAB_OPTION_EACH, "X,Y,Z:X,Y,Z", SHARED(steps), "select the cells along a line"},
    {"center", HSLAB_OPTION_TEXT, "X,Y,Z", SHARED(view.center), "the origin of the field radius"},
    {0},
};

static const struct hslab_option chunking_options[] = {
    {"by", HSLAB_OPTION_EACH, "io|spatial|all", SHARED(steps),
     "a chunk is a file's blocks, one block, or all"},
    {"max-blocks", HSLAB_OPTION_EACH, "N", SHARED(steps), "split chunks of more than N blocks"},
    {0},
};

static const struct hslab_option picking_options[] = {
    {"chunk", HSLAB_OPTION_EACH, "K|A:B", SHARED(steps),
     "take only chunk K, or those from A to before B"},
    {0},
};

static const struct hslab_option mesh_options[] = {
    {"block", HSLAB_OPTION_TEXT, "SHAPE", SHARED(view.block),
     "cut an array into blocks of this shape"},
    {"domain", HSLAB_OPTION_TEXT, "X0:X1,...", SHARED(view.domain),
     "the extent of a mesh in space"},
    {"periodic", HSLAB_OPTION_TEXT, "AXES", SHARED(view.periodic),
     "the axes that wrap: xyz, xy ... or none"},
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

/* Append the options of a format that a table does not have yet. The table is not ended. */
static enum hslab_status append_options(struct hslab_pool *pool, struct hslab_option **table,
                                        size_t *count, const struct hslab_format *format,
                                        struct hslab_error *err)
{
    if (!format->options)
        return HSLAB_OK;
    for (size_t i = 0; format->options[i]; i++) {
        const struct hslab_format_option *option = format->options[i];
        if (HSLAB_INDEX_OF(option->name, *table, *count) < *count)
            continue;
        if (HSLAB_GROW(pool, *table, *count, err))
            return HSLAB_FAILED;
        (*table)[*count] = (struct hslab_option){
            .name = option->name,
            .type = HSLAB_OPTION_EACH,
            .value = option->value,
            .offset = SHARED(format_options),
            .help = option->help,
        };
        *count += 1;
    }
    return HSLAB_OK;
}

/* Make one table of the options of all the formats that hold some kinds of data. */
static enum hslab_status gather_format_options(struct hslab_pool *pool,
                                               const struct hslab_option **options, unsigned kinds,
                                               struct hslab_error *err)
{
    struct hslab_option *table = NULL;
    size_t count = 0;
    for (size_t f = 0; hslab_formats[f]; f++) {
        if (!(kinds & HSLAB_READS(hslab_formats[f]->kind)))
            continue;
        if (append_options(pool, &table, &count, hslab_formats[f], err))
            return HSLAB_FAILED;
    }

    /* Growing adds a row of zeros, which ends the table. */
    if (HSLAB_GROW(pool, table, count, err))
        return HSLAB_FAILED;
    *options = table;
    return HSLAB_OK;
}

enum hslab_status hslab_shared_add_groups(struct hslab_pool *pool,
                                          struct hslab_option_groups *groups,
                                          struct hslab_shared_settings *shared,
                                          const struct hslab_command *command,
                                          struct hslab_error *err)
{
    shared->groups = groups;
    const struct hslab_option *format_options;
    if (gather_format_options(pool, &format_options, command->reads, err))
        return HSLAB_FAILED;

    const bool reads_meshes = command->reads & HSLAB_READS(HSLAB_MESH);
    const bool reads_tables = command->reads & HSLAB_READS(HSLAB_TABLE);
    const bool reads_sky = command->reads & HSLAB_READS(HSLAB_SKY);
    const struct {
        bool taken;
        struct hslab_option_group group;
    } candidates[] = {
        {command->takes & HSLAB_TAKES_GHOSTS, {ghost_options, shared}},
        {reads_meshes || reads_sky, {field_options, shared}},
        {reads_tables, {table_options, shared}},
        {reads_sky, {sky_options, shared}},
        {true, {format_options, shared}},
        {reads_meshes, {mesh_options, shared}},
        {reads_meshes, {selection_options, shared}},
        {command->takes & HSLAB_TAKES_CHUNKING, {chunking_options, shared}},
        {reads_meshes, {picking_options, shared}},
        {command->reads != 0, {input_options, shared}},
        {command->delivery != HSLAB_PRINTS, {output_options, shared}},
        {command->takes & HSLAB_TAKES_MEMORY, {memory_options, shared}},
        {true, {general_options, shared}},
    };
    for (size_t i = 0; i < HSLAB_LENGTH(candidates); i++) {
        if (!candidates[i].taken)
            continue;
        const struct hslab_option_group group = candidates[i].group;
        if (hslab_option_groups_add(pool, groups, group.options, group.settings, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Add a step for every use of the options in a table, one option after another. */
static enum hslab_status add_steps(struct hslab_pool *pool, struct hslab_shared_settings *shared,
                                   const struct hslab_option *table, struct hslab_error *err)
{
    for (const struct hslab_option *option = table; option->name; option++) {
        for (size_t i = 0; i < shared->steps.count; i++) {
            const struct hslab_mention *mention = &shared->steps.items[i];
            if (mention->option != option)
                continue;
            const struct hslab_step step = {.name = option->name, .value = mention->value};
            if (hslab_view_add_step(pool, &shared->view, step, err))
                return HSLAB_FAILED;
        }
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
    return add_steps(pool, shared, selection_options, err) ||
           add_steps(pool, shared, chunking_options, err) ||
           add_steps(pool, shared, picking_options, err);
}
