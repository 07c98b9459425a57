/* hslab chunk: describe a file lazily, reading none of its data. */
#include "cli/main.h"

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "chunk",
        .summary = "Filter: select rows, cells, columns or a region for the next tool of a pipe.",
        .example = "hslab gen amr | hslab chunk --sphere 0.5,0.5,0.5,0.2 --where 'Density > 50' |\n"
                   "    hslab stats --count --sum cell_mass",
        .reads = HSLAB_READS_ROWS | HSLAB_READS_ARRAYS,
        .traits = HSLAB_ANY_TRAITS,
        .delivery = HSLAB_PASSES,
        .takes = HSLAB_TAKES_CHUNKING,
    };
    return hslab_main(&command, argc, argv);
}
