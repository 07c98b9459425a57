/* hslab bandpower: decouple the spectra of masked skies into bandpowers. */
#include "spectra/bandpower/bandpower.h"
#include "cli/main.h"
#include "format/sky/spectra_open.h"
#include "format/sky/spectra_write.h"
#include "pipe/sources.h"

struct settings {
    struct hslab_bandpower_params params;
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
    {0},
};

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    if (hslab_job_expect(job, HSLAB_RESULT_SPECTRA, err))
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
    if (hslab_bandpower(job->pool, &bandpowers, job->world, input, &settings->params, err))
        return HSLAB_FAILED;
    job->result = hslab_spectra_result(bandpowers);
    return HSLAB_OK;
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "bandpower",
        .summary = "Decouple the spectra of masked skies into bandpowers.",
        .example = "hslab xspec W.fits V.fits --mask mask.fits | hslab bandpower --bin-width 8 "
                   "--pixwin | hslab cat",
        .reads = HSLAB_READS(HSLAB_SPECTRA),
        .delivery = HSLAB_WRITES,
        .options = options,
        HSLAB_DEFAULT_SETTINGS(defaults),
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
