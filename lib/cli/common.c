#include "cli/common.h"

struct hslab_common hslab_common;

static const struct hslab_option input_options[] = {
    {"path", HSLAB_OPTION_TEXT, "/PATH", &hslab_common.path,
     "the object to read in every HDF5 file"},
    {"keep", HSLAB_OPTION_FLAG, NULL, &hslab_common.keep,
     "do not delete a scratch file that is piped in"},
    {0},
};

static const struct hslab_option field_options[] = {
    {"fields", HSLAB_OPTION_TEXT, "A,B", &hslab_common.view.fields,
     "use only these fields or columns", 'f'},
    {0},
};

static const struct hslab_option table_options[] = {
    {"box-size", HSLAB_OPTION_TEXT, "L", &hslab_common.view.box_size,
     "positions are periodic, from 0 to L"},
    {"only-named", HSLAB_OPTION_SWITCH, NULL, &hslab_common.view.only_named,
     "read just the given files of a snapshot"},
    {"events", HSLAB_OPTION_TEXT, "KEYS", &hslab_common.view.events,
     "rows of RUN[:SUBRUN[:EVENT]], or of a range A-B"},
    {0},
};

static const struct hslab_option sky_options[] = {
    {"list", HSLAB_OPTION_TEXT, "FILE", &hslab_common.list,
     "a table of inputs: map, and name, mask, beam"},
    {0},
};

static const struct hslab_option raw_options[] = {
    {"dtype", HSLAB_OPTION_TEXT, "TYPE", &hslab_common.view.dtype,
     "read raw binary of this type: f8, >i4 ..."},
    {"offset", HSLAB_OPTION_TEXT, "BYTES", &hslab_common.view.offset, "skip its header"},
    {"order", HSLAB_OPTION_TEXT, "C|F", &hslab_common.view.order,
     "its last or its first axis is the fastest (C)"},
    {"columns", HSLAB_OPTION_TEXT, "A,B", &hslab_common.view.columns,
     "read an array of shape (n, k) as a table"},
    {0},
};

/* On one command line, steps take effect in the order of these tables. */
static const struct hslab_option selection_options[] = {
    {"index", HSLAB_OPTION_EACH, "I,J,K", &hslab_common.steps,
     "part of an array, as in numpy: 0:10,::2,-1"},
    {"define", HSLAB_OPTION_EACH, "NAME=EXPR", &hslab_common.steps, "add a computed field"},
    {"where", HSLAB_OPTION_EACH, "EXPR", &hslab_common.steps, "select where this is true"},
    {"max-level", HSLAB_OPTION_EACH, "L", &hslab_common.steps, "ignore the levels above L"},
    {"sphere", HSLAB_OPTION_EACH, "X,Y,Z,R", &hslab_common.steps, "select within R of a point"},
    {"box", HSLAB_OPTION_EACH, "X0:X1,...", &hslab_common.steps, "select within a box"},
    {"slice", HSLAB_OPTION_EACH, "AXIS=AT", &hslab_common.steps,
     "select the cells in a plane, such as z=0.5"},
    {"point", HSLAB_OPTION_EACH, "X,Y,Z", &hslab_common.steps, "select the cell at a point"},
    {"ray", HSLAB_OPTION_EACH, "X,Y,Z:X,Y,Z", &hslab_common.steps, "select the cells along a line"},
    {"center", HSLAB_OPTION_TEXT, "X,Y,Z", &hslab_common.view.center,
     "the origin of the field radius"},
    {0},
};

static const struct hslab_option chunking_options[] = {
    {"by", HSLAB_OPTION_EACH, "io|spatial|all", &hslab_common.steps,
     "a chunk is a file's blocks, one block, or all"},
    {"max-blocks", HSLAB_OPTION_EACH, "N", &hslab_common.steps,
     "split chunks of more than N blocks"},
    {0},
};

static const struct hslab_option picking_options[] = {
    {"chunk", HSLAB_OPTION_EACH, "K|A:B", &hslab_common.steps,
     "take only chunk K, or those from A to before B"},
    {0},
};

static const struct hslab_option mesh_options[] = {
    {"shape", HSLAB_OPTION_TEXT, "NX,NY,NZ", &hslab_common.view.shape,
     "the shape of a raw or generated array"},
    {"block", HSLAB_OPTION_TEXT, "SHAPE", &hslab_common.view.block,
     "cut an array into blocks of this shape"},
    {"domain", HSLAB_OPTION_TEXT, "X0:X1,...", &hslab_common.view.domain,
     "the extent of a mesh in space"},
    {"periodic", HSLAB_OPTION_TEXT, "AXES", &hslab_common.view.periodic,
     "the axes that wrap: xyz, xy ... or none"},
    {0},
};

static const struct hslab_option output_options[] = {
    {"output", HSLAB_OPTION_TEXT, "FILE", &hslab_common.output, "keep the result in FILE", 'o'},
    {"sync", HSLAB_OPTION_FLAG, NULL, &hslab_common.sync,
     "flush the result to disk before naming it"},
    {0},
};

static const struct hslab_option memory_options[] = {
    {"memory", HSLAB_OPTION_BYTES, "SIZE", &hslab_common.memory,
     "working memory for each rank, as in 2G"},
    {0},
};

static const struct hslab_option general_options[] = {
    {"quiet", HSLAB_OPTION_FLAG, NULL, &hslab_common.quiet, "report no progress", 'q'},
    {"help", HSLAB_OPTION_FLAG, NULL, &hslab_common.help, "print this help", 'h'},
    {"version", HSLAB_OPTION_FLAG, NULL, &hslab_common.version, "print the version"},
    {0},
};

hslab_option_tables hslab_option_tables_of(const struct hslab_command *command)
{
    const bool reads_meshes = command->reads & HSLAB_READS(HSLAB_MESH);
    const struct hslab_option *const wanted[] = {
        command->options,
        command->reads & (HSLAB_READS(HSLAB_MESH) | HSLAB_READS(HSLAB_SKY)) ? field_options : NULL,
        command->reads & HSLAB_READS(HSLAB_TABLE) ? table_options : NULL,
        command->reads & HSLAB_READS(HSLAB_SKY) ? sky_options : NULL,
        reads_meshes ? raw_options : NULL,
        reads_meshes || (!command->reads && !command->operands) ? mesh_options : NULL,
        reads_meshes ? selection_options : NULL,
        command->chunks ? chunking_options : NULL,
        reads_meshes ? picking_options : NULL,
        command->reads ? input_options : NULL,
        command->result != HSLAB_PRINTS ? output_options : NULL,
        command->bounded ? memory_options : NULL,
        general_options,
    };
    static const struct hslab_option *tables[sizeof wanted / sizeof(void *) + 1];
    for (size_t i = 0, count = 0; i < sizeof wanted / sizeof(void *); i++)
        if (wanted[i])
            tables[count++] = wanted[i];
    return tables;
}

enum hslab_status hslab_common_steps(struct hslab_pool *pool, struct hslab_error *err)
{
    const struct hslab_option *const tables[] = {selection_options, chunking_options,
                                                 picking_options};
    const struct hslab_mentions *given = &hslab_common.steps;
    for (size_t t = 0; t < sizeof tables / sizeof(void *); t++)
        for (const struct hslab_option *option = tables[t]; option->name; option++)
            for (size_t i = 0; i < given->count; i++)
                if (given->items[i].option == option &&
                    hslab_view_add_step(pool, &hslab_common.view,
                                        (struct hslab_step){option->name, given->items[i].value},
                                        err))
                    return HSLAB_FAILED;
    return HSLAB_OK;
}

void hslab_print_help(const struct hslab_command *command)
{
    printf("Usage: hslab %s%s%s [OPTION...]", command->name, command->verbs ? " " : "",
           command->verbs ? command->verbs : "");
    if (command->reads || command->operands)
        printf(" [%s...]", command->reads ? "FILE[:/PATH]" : command->operands);
    printf("\n%s\n\nOptions:\n", command->summary);
    hslab_print_options(stdout, hslab_option_tables_of(command));
    if (command->reads)
        puts("\nWith no FILE, the input is the manifest on standard input.");
    printf("\nExample:\n  %s\n\nSee hslab-%s(1).\n", command->example, command->name);
}
