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
    "Small programs for big scientific data, alone or under mpiexec, joined by pipes.\n"
    "\n"
    "Example:\n"
    "  hslab gen amr | hslab chunk --where 'Density > 1' |\n"
    "      hslab stats --count --sum cell_mass\n"
    "\n"
    "Usage: hslab TOOL [OPTION...] [FILE[:/PATH]...]\n"
    "\n"
    "Tools for any data:\n"
    "  info       show what a file holds\n"
    "  chunk      the filter: select rows, cells, columns or a region\n"
    "  cat        print rows as text\n"
    "  stats      print counts, sums, means, deviations, quantiles and extremes\n"
    "  plot       draw an image, a sky map, columns or spectra\n"
    "  save       write a selection to a file, or convert it to another format\n"
    "  exec       put your own script or program in a pipe\n"
    "  gen        make synthetic data to try things on\n"
    "  clean      remove what killed jobs have left behind\n"
    "\n"
    "Tools for tables:\n"
    "  sort       sort rows by key\n"
    "  group      aggregate by key or bin: histograms, profiles and phase diagrams\n"
    "  join       match the rows of two tables by key\n"
    "\n"
    "Tools for meshes and arrays:\n"
    "  project    make an image of a mesh or of particles, or reduce along an axis\n"
    "  route      sample a mesh at points\n"
    "  stencil    take derivatives, or diffuse an array\n"
    "  advect     carry points along a velocity field\n"
    "  ghost      give each block copies of its neighbours' cells or points\n"
    "\n"
    "Tools for particles:\n"
    "  label      find friends-of-friends groups, connected regions or equal rows\n"
    "  halos      measure labelled groups, or spherical overdensities\n"
    "  near       list the particles or cells near each of some points\n"
    "  deposit    put particles on a periodic mesh\n"
    "\n"
    "Tools for sky maps and power spectra:\n"
    "  xspec      compute the spectra of sky maps, or P(k) of grids and particles\n"
    "  bandpower  bin spectra, correct them for masks and beams, and add errors\n"
    "  alm        turn sky maps into harmonic coefficients\n"
    "  map        make a sky map from coefficients, or resize or smooth a map\n"
    "  apodize    taper the edges of a mask\n"
    "\n"
    "Tools for detector events:\n"
    "  h5layout   convert is the merge; it also skims, verifies and compares files\n"
    "\n"
    "See 'hslab TOOL --help' and hslab(1). hslab-tutorial(7) is for newcomers, and\n"
    "hslab-recipes(7) has whole jobs for each field.\n";

static int print(const char *text)
{
    if (fputs(text, stdout) >= 0 && !fflush(stdout))
        return 0;
    perror("hslab: standard output");
    return EXIT_FAULT;
}

/* Whether the environment has any sign of mpiexec, srun or their like. */
static bool may_be_launched(void)
{
    static const char *const prefixes[] = {"PMI", "OMPI_COMM_", "SLURM_STEP", "PALS_", "ALPS_"};
    for (char **variable = environ; *variable; variable++) {
        for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++) {
            if (strncmp(*variable, prefixes[i], strlen(prefixes[i])) == 0)
                return true;
        }
    }
    return false;
}

/* Set what libraries read as they are loaded, unless the user has set it. */
static void tune_libraries(const char *tool)
{
    /*
     * An idle thread of gcc's OpenMP spins for milliseconds, which takes a core from the other
     * stages of a pipe.
     */
    if (!getenv("OMP_WAIT_POLICY"))
        setenv("GOMP_SPINCOUNT", "3000", 0);

    /*
     * UCX, which most MPIs load, takes 0.4 s in version 1.22 to hook the calls that map memory.
     * Only ranks that talk to each other need that, and exec's command may start some.
     */
    if (!may_be_launched() && strcmp(tool, "exec") != 0)
        setenv("UCX_MEM_EVENTS", "no", 0);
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

    tune_libraries(tool);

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
