/* hslab bandpower: decouple the spectra of masked skies into bandpowers. */
#include <math.h>

#include "cli/main.h"
#include "format/healpix/theory.h"
#include "format/sky/spectra_open.h"
#include "format/sky/spectra_write.h"
#include "pipe/file_type.h"
#include "pipe/sources.h"
#include "spectra/bandpower/bandpower.h"

struct settings {
    struct hslab_bandpower_params params;
    const char *theory;
    bool theory_dl;
};

static const struct settings defaults = {0};

static const struct hslab_option options[] = {
    {"bin-width", HSLAB_OPTION_POSITIVE, "N", HSLAB_SETTING(params.width),
     "bins of N multipoles, from l = 2"},
    {"bins", HSLAB_OPTION_TEXT, "EDGES", HSLAB_SETTING(params.edges),
     "bins between these l, as in 2,10,30,100"},
    {"beam", HSLAB_OPTION_TEXT, "A,B", HSLAB_SETTING(params.beams),
     "FWHM in arcmin or a b_l file: one, or one each"},
    {"pixwin", HSLAB_OPTION_FLAG, NULL, HSLAB_SETTING(params.pixel_window),
     "undo the pixel window too"},
    {"dl", HSLAB_OPTION_FLAG, NULL, HSLAB_SETTING(params.dl), "give l (l + 1) C_l / 2 pi"},
    {"errors", HSLAB_OPTION_FLAG, NULL, HSLAB_SETTING(params.errors),
     "add Gaussian errors, as sigma_TT and so on"},
    {"covariance", HSLAB_OPTION_FLAG, NULL, HSLAB_SETTING(params.covariance),
     "also store the covariance of all pairs"},
    {"windows", HSLAB_OPTION_FLAG, NULL, HSLAB_SETTING(params.windows),
     "store the window functions"},
    {"theory", HSLAB_OPTION_TEXT, "FILE", HSLAB_SETTING(theory),
     "bin these spectra through the windows"},
    {"theory-dl", HSLAB_OPTION_FLAG, NULL, HSLAB_SETTING(theory_dl),
     "the theory holds l (l + 1) C_l / 2 pi"},
    {"theory-scale", HSLAB_OPTION_REAL, "FACTOR", HSLAB_SETTING(params.theory_scale),
     "multiply the theory by this, whatever the units"},
    {"average", HSLAB_OPTION_CHOICE, "none|cross", HSLAB_SETTING(params.average),
     "average the cross-spectra of each pair of groups (none)"},
    {0},
};

static enum hslab_status check_options(const struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    const char *of_theory = hslab_job_given(job, "theory-dl|theory-scale");
    if (of_theory && !settings->theory)
        return hslab_misuse(err, "--%s needs --theory", of_theory);
    const double scale = settings->params.theory_scale;
    if (hslab_job_given(job, "theory-scale") && !(scale > 0 && isfinite(scale)))
        return hslab_misuse(err, "--theory-scale needs a number above 0");
    if (hslab_job_expect(job, HSLAB_RESULT_SPECTRA, err))
        return HSLAB_FAILED;

    const char *output = job->request->shared.output;
    const char *matrix = hslab_job_given(job, "covariance|windows");
    if (matrix && hslab_file_type_of(output) != HSLAB_TO_HDF5)
        return hslab_fail(err, "%s: only HDF5 can hold --%s; end the name in .h5", output, matrix);
    return HSLAB_OK;
}

/* Give params the theory that the user named, if any. Collective. */
static enum hslab_status read_theory(struct hslab_job *job, struct hslab_bandpower_params *params,
                                     struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    if (!settings->theory)
        return HSLAB_OK;
    if (hslab_job_watch(job, &settings->theory, 1, err))
        return HSLAB_FAILED;
    struct hslab_theory *theory;
    const enum hslab_status status =
        HSLAB_NEW(job->pool, theory, 1, err) ||
        hslab_read_theory(job->pool, theory, settings->theory, settings->theory_dl, err);
    params->theory = theory;
    return hslab_agree(job->world, status, err);
}

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    struct hslab_bandpower_params params = settings->params;
    if (check_options(job, err) || read_theory(job, &params, err))
        return HSLAB_FAILED;

    struct hslab_file *file = job->input.manifest.sources[0].file;
    struct hslab_spectra *input = NULL;
    struct hslab_names beams = {0}; /* any of which may name a file */
    enum hslab_status status =
        hslab_sources_single(&job->input.manifest, err) ||
        hslab_pseudo_spectra_open(job->pool, &input, file, job->input.table, err);
    if (status == HSLAB_OK && settings->params.beams)
        status = hslab_names_split(job->pool, &beams, settings->params.beams, ',', err);
    if (hslab_agree(job->world, status, err))
        return HSLAB_FAILED;
    if (hslab_job_watch(job, beams.items, beams.count, err))
        return HSLAB_FAILED;

    struct hslab_spectra *bandpowers;
    if (hslab_bandpower(job->pool, &bandpowers, job->world, input, &params, job->memory, err))
        return HSLAB_FAILED;
    job->result = hslab_spectra_result(bandpowers);
    return HSLAB_OK;
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "bandpower",
        .summary = "Bin the sky's spectra, correct them for masks and beams, and add their errors.",
        .example = "hslab gen sky | hslab xspec --lmax 128 |\n"
                   "    hslab bandpower --bin-width 32 --errors | hslab cat -f ell,TT,sigma_TT",
        .reads = HSLAB_READS(HSLAB_SPECTRA),
        .delivery = HSLAB_WRITES,
        .lacks = "path",
        .takes = HSLAB_TAKES_MEMORY,
        .options = options,
        HSLAB_DEFAULT_SETTINGS(defaults),
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
