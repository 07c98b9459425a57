/* hslab clean: remove what killed jobs have left behind. */
#include "cli/main.h"
#include "par/collective.h"
#include "pipe/leftovers.h"
#include "pipe/scratch.h"

struct settings {
    double age; /* in seconds */
    bool dry_run;
};

static const struct settings defaults = {.age = 24 * 60 * 60};

static const struct hslab_option options[] = {
    {"older-than", HSLAB_OPTION_DURATION, "AGE", HSLAB_SETTING(age),
     "keep what is newer: 90s, 30m, 12h, 7d (1d)"},
    {"dry-run", HSLAB_OPTION_FLAG, NULL, HSLAB_SETTING(dry_run),
     "list the leftovers, and remove nothing"},
    {0},
};

static enum hslab_status clean(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    struct hslab_names directories = job->operands;
    if (directories.count == 0 &&
        hslab_names_add(job->pool, &directories, hslab_scratch_directory(), err))
        return HSLAB_FAILED;

    struct hslab_names paths = {0};
    for (size_t i = 0; i < directories.count; i++)
        if (hslab_find_leftovers(job->pool, &paths, directories.items[i], settings->age, err))
            return HSLAB_FAILED;

    for (size_t i = 0; i < paths.count; i++) {
        /* A directory stays if someone has put a file of their own there. */
        if (settings->dry_run || hslab_remove(paths.items[i]))
            puts(paths.items[i]);
        else if (errno != ENOTEMPTY && errno != ENOENT)
            return hslab_fail_errno(err, paths.items[i]);
    }
    return HSLAB_OK;
}

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    enum hslab_status status = HSLAB_OK;
    if (job->world->rank == 0)
        status = clean(job, err);
    return hslab_agree(job->world, status, err);
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "clean",
        .summary = "Remove the scratch files and unfinished outputs that killed jobs have left.",
        .example = "hslab clean --older-than 12h --dry-run .",
        .operands = "DIRECTORY",
        .lacks = "threads",
        .options = options,
        HSLAB_DEFAULT_SETTINGS(defaults),
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
