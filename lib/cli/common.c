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
        reads_meshes || !command->reads ? mesh_options : NULL,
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

void hslab_print_help(const struct hslab_command *command)
{
    printf("Usage: hslab %s%s%s [OPTION...]%s\n%s\n\nOptions:\n", command->name,
           command->verbs ? " " : "", command->verbs ? command->verbs : "",
           command->reads ? " [FILE[:/PATH]...]" : "", command->summary);
    hslab_print_options(stdout, hslab_option_tables_of(command));
    if (command->reads)
        puts("\nWith no FILE, the input is the manifest on standard input.");
    printf("\nExample:\n  %s\n\nSee hslab-%s(1).\n", command->example, command->name);
}
