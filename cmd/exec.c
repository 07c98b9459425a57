/* hslab exec: put another program in a pipe. */
#include "cli/exec/exec.h"
#include "cli/main.h"

/* A program that writes no file ends the pipe, and what it prints is the result. */
static enum hslab_delivery choose_delivery(const struct hslab_request *request)
{
    return hslab_exec_mentions(request, HSLAB_OUT) ? HSLAB_WRITES : HSLAB_PRINTS;
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "exec",
        .summary = "Put a program in a pipe: it reads the file {in}, and writes the file {out}.",
        .example = "hslab gen table --rows 5 | hslab exec -- cp {in} {out} | hslab cat",
        .reads = HSLAB_READS_ROWS | HSLAB_READS_ARRAYS | HSLAB_READS(HSLAB_EVENTS),
        .traits = HSLAB_ANY_TRAITS,
        .runs_program = true,
        .delivery = HSLAB_WRITES,
        .choose_delivery = choose_delivery,
        .takes = HSLAB_TAKES_MEMORY,
        .run = hslab_exec,
    };
    return hslab_main(&command, argc, argv);
}
