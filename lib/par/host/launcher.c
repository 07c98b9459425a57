#include "par/host/launcher.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/names.h"
#include "base/number.h"

/*
 * Variables that give the number of ranks. A launcher that runs inside another's task leaves the
 * outer one's variables set, so the likelier to be the inner one come first. SLURM_NTASKS is not
 * here, because plain batch scripts see it too.
 */
static const char *const size_variables[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE",
                                             "SLURM_STEP_NUM_TASKS"};

/* For launchers that give no size: PMIx, Cray's PALS and ALPS, and PMI over a port. */
static const char *const rank_variables[] = {"PMIX_RANK", "PALS_RANKID", "ALPS_APP_PE", "PMI_RANK",
                                             "PMI_ID"};

/* Variables that mpiexec sets and Slurm does not: Hydra's, Open MPI's and PALS's. */
static const char *const mpiexec_variables[] = {"MPI_LOCALNRANKS", "OMPI_COMM_WORLD_SIZE",
                                                "PALS_RANKID"};

static bool read_variable(const char *name, size_t *value)
{
    const char *text = getenv(name);
    return text && hslab_parse_count(text, value);
}

/* The first of some variables that holds a number, or NULL. */
static const char *first_variable(const char *const *names, size_t count, size_t *value)
{
    for (size_t i = 0; i < count; i++) {
        if (read_variable(names[i], value))
            return names[i];
    }
    return NULL;
}

/* Read the start of a file in a process's directory of /proc. It is empty on failure. */
static void read_process_file(size_t process, const char *name, char *text, size_t size)
{
    snprintf(text, size, "/proc/%zu/%s", process, name);
    const int descriptor = open(text, O_RDONLY | O_CLOEXEC);
    ssize_t length = 0;
    if (descriptor >= 0) {
        length = read(descriptor, text, size - 1);
        close(descriptor);
    }
    text[length > 0 ? length : 0] = '\0';
}

/*
 * Whether Slurm's task is a batch script. If that was submitted from a step, it has all the step's
 * variables, and only the title of its parent shows what it is: "slurmstepd: [JOB.batch]".
 */
static bool is_batch_script(size_t task)
{
    char text[1024];
    read_process_file(task, "status", text, sizeof text);
    const char *parent = strstr(text, "\nPPid:");
    if (!parent)
        return false;
    read_process_file(strtoul(parent + strlen("\nPPid:"), NULL, 10), "cmdline", text, sizeof text);
    return strstr(text, ".batch]") != NULL;
}

static bool reads_from_terminal(size_t process)
{
    char link[64];
    char target[64] = "";
    snprintf(link, sizeof link, "/proc/%zu/fd/0", process);
    return readlink(link, target, sizeof target - 1) > 0 && hslab_starts_with(target, "/dev/pts/");
}

/*
 * Whether this process has the variables of a Slurm step only by inheritance: it was typed in the
 * shell of srun --pty, or is a line of a batch script. A step that is started from such a shell
 * inherits SLURM_PTY_PORT, but its tasks have no terminal.
 */
static bool is_outside_slurm_step(void)
{
    if (!getenv("SLURM_STEP_NUM_TASKS"))
        return false;
    const bool below_terminal = getenv("SLURM_PTY_PORT") != NULL;
    size_t task;
    if (!read_variable("SLURM_TASK_PID", &task))
        return below_terminal;
    if (below_terminal && task != (size_t)getpid() && reads_from_terminal(task))
        return true;
    return is_batch_script(task);
}

/*
 * A launcher's socket serves one MPI_Init, but every program in a launched script inherits it. The
 * first to come marks it, with a setting that those processes share and that has no effect on a
 * socket without O_ASYNC. Returns false if the socket has been taken, or closed.
 */
static bool claim_socket(int descriptor)
{
    struct stat info;
    if (fstat(descriptor, &info) != 0 || !S_ISSOCK(info.st_mode))
        return false;

    /* The lock keeps two stages of a pipe from both finding no mark. */
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (fcntl(descriptor, F_SETLK, &lock) != 0 && (errno == EAGAIN || errno == EACCES))
        return false;
    if (fcntl(descriptor, F_GETSIG) > 0)
        return false;
    fcntl(descriptor, F_SETSIG, SIGIO);
    return true;
}

static enum hslab_status check_connection(struct hslab_error *err)
{
    size_t descriptor;
    if (getenv("OMPI_COMM_WORLD_SIZE") || !read_variable("PMI_FD", &descriptor))
        return HSLAB_OK;
    if (descriptor <= INT_MAX && claim_socket((int)descriptor))
        return HSLAB_OK;
    return hslab_fail(err,
                      "a launcher serves only one program in each of its tasks: put the launcher "
                      "before each tool and not before the script, or set HSLAB_SERIAL=1 for "
                      "independent copies");
}

enum hslab_status hslab_launch_examine(struct hslab_launch *launch, struct hslab_error *err)
{
    *launch = (struct hslab_launch){0};
    const char *serial = getenv("HSLAB_SERIAL");
    if (serial && strcmp(serial, "1") == 0)
        return HSLAB_OK;

    size_t number = 0;
    const bool under_mpiexec =
        first_variable(mpiexec_variables, HSLAB_LENGTH(mpiexec_variables), &number) != NULL;
    if (!under_mpiexec && is_outside_slurm_step())
        return HSLAB_OK;

    /* Under an mpiexec, Slurm's step is that of the launcher's own daemons, or of a shell. */
    const size_t size_count = HSLAB_LENGTH(size_variables) - (under_mpiexec ? 1 : 0);
    const char *size_name = first_variable(size_variables, size_count, &number);
    if (size_name) {
        launch->needs_mpi = number > 1;
        launch->witness = number > 1 ? size_name : NULL;
    } else {
        const char *rank_name =
            first_variable(rank_variables, HSLAB_LENGTH(rank_variables), &number);
        launch->needs_mpi = under_mpiexec || rank_name || getenv("PMI_FD") || getenv("PMI_PORT");
        launch->witness = rank_name && number > 0 ? rank_name : NULL;
    }
    return launch->needs_mpi ? check_connection(err) : HSLAB_OK;
}

enum hslab_status hslab_launch_check_alone(const struct hslab_launch *launch,
                                           struct hslab_error *err)
{
    if (!launch->witness)
        return HSLAB_OK;
    return hslab_fail(err,
                      "%s is %s, but MPI connected no other rank: use the launcher of hslab's "
                      "MPI, or set HSLAB_SERIAL=1 for independent copies",
                      launch->witness, getenv(launch->witness));
}
