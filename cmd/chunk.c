/* hslab chunk: describe a file lazily, reading none of its data. */
#include "cli/main.h"

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "chunk",
        .summary = "Describe a file lazily, reading none of its data.",
        .example = "hslab chunk DD0010 --sphere 0.75,0.75,0.75,0.1 | hslab stats --sum cell_mass",
        .reads = HSLAB_READS_ROWS | HSLAB_READS_ARRAYS,
        .traits = HSLAB_ANY_TRAITS,
        .delivery = HSLAB_PASSES,
        .takes = HSLAB_TAKES_CHUNKING,
    };
    return hslab_main(&command, argc, argv);
}
