/* hslab: run the tool that the first argument names. This links neither MPI nor HDF5. */
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_FAULT = 1, EXIT_USAGE = 2 };

static const char help[] =
    "Usage: hslab TOOL [OPTION...] [FILE[:/PATH]...]\n"
    "Small programs for big scientific data, alone or under mpiexec, joined by pipes.\n"
    "\n"
    "Tools:\n"
    "  chunk      describe a file lazily, reading none of its data\n"
    "  ghost      give each block copies of its neighbours' cells or points\n"
    "  route      send points to the blocks that hold them, and bring field values back\n"
    "  sort       sort a table stably by key\n"
    "  join       match the rows of two tables by key\n"
    "  xspec      all auto- and cross-spectra of sky maps and harmonic coefficients\n"
    "  alm        turn sky maps into harmonic coefficients, or gather those into one file\n"
    "  map        make a sky map from harmonic coefficients, or resize or smooth one\n"
    "  apodize    taper a mask of the sky towards its zeros\n"
    "  bandpower  decouple the spectra of masked skies into bandpowers\n"
    "  h5layout   convert, verify, compare and measure event files\n"
    "  group      aggregates for each key or bin: profiles and phase diagrams\n"
    "  project    an image of a mesh or of particles, or a mean along an axis\n"
    "  stencil    derivatives and diffusion\n"
    "  advect     carry points along a velocity field\n"
    "  label      number regions, friends of friends, or equal rows\n"
    "  halos      the properties of labelled groups\n"
    "  near       the particles or cells near each of some points\n"
    "  deposit    put particles on a periodic mesh\n"
    "  info       summarise any input\n"
    "  cat        print rows\n"
    "  stats      print counts, exact sums, means, deviations and extremes\n"
    "  plot       draw an image, columns or spectra\n"
    "  save       write a lazy view as a file\n"
    "  exec       put a script or any other program in a pipe\n"
    "  gen        make seeded synthetic data\n"
    "  clean      remove what killed jobs have left behind\n"
    "\n"
    "Example:\n"
    "  hslab gen amr | hslab stats --count --sum cell_mass\n"
    "\n"
    "See 'hslab TOOL --help' and hslab(1).\n";

static int print(const char *text)
{
    if (fputs(text, stdout) >= 0 && !fflush(stdout))
        return 0;
    perror("hslab: standard output");
    return EXIT_FAULT;
}

/*
 * Replace this process by a tool, or return an exit status if that fails. arguments[0] is
 * overwritten. The tool is looked for beside this program, so that two installations never mix, and
 * then on PATH.
 */
static int run_tool(const char *tool, char **arguments)
{
    static char name[NAME_MAX];
    snprintf(name, sizeof name, "hslab-%s", tool);
    arguments[0] = name;

    /*
     * An idle thread of gcc's OpenMP spins for milliseconds, which takes a core from the other
     * stages of a pipe. That can be changed only before a program starts.
     */
    if (!getenv("OMP_WAIT_POLICY"))
        setenv("GOMP_SPINCOUNT", "3000", 0);

    errno = ENOENT;
    if (!strchr(tool, '/')) {
        char self[PATH_MAX] = "";
        if (readlink("/proc/self/exe", self, sizeof self - 1) > 0) {
            char path[PATH_MAX + NAME_MAX];
            snprintf(path, sizeof path, "%s/%s", dirname(self), name);
            execv(path, arguments);
        }
        if (errno == ENOENT)
            execvp(name, arguments);
    }

    if (errno == ENOENT) {
        fprintf(stderr, "hslab: no tool '%s'; see 'hslab --help'\n", tool);
        return EXIT_USAGE;
    }
    fprintf(stderr, "hslab: cannot run %s: %s\n", name, strerror(errno));
    return EXIT_FAULT;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        fputs(help, stderr);
        return EXIT_USAGE;
    }
    const char *word = argv[1];
    if (strcmp(word, "--version") == 0)
        return print("hslab " HSLAB_VERSION "\n");

    const bool wants_help =
        strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0;
    if (!wants_help)
        return run_tool(word, argv + 1);
    if (argc == 2)
        return print(help);
    char *arguments[] = {NULL, "--help", NULL};
    return run_tool(argv[2], arguments);
}
