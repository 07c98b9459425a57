/* hslab chunk: describe a file lazily, reading none of its data. */
#include "cli/main.h"

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "chunk",
        .summary = "Describe a file lazily, reading none of its data.",
        .example = "hslab chunk cube.bin --dtype f8 --shape 512,512,512 --block 64 | hslab ghost",
        .reads = HSLAB_READS_ROWS,
        .result = HSLAB_PASSES,
    };
    return hslab_main(&command, argc, argv);
}
