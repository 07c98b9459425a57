#include "format/native/power_write.h"

/* The datasets, in the order in which they are declared. */
enum { FIRST, SECOND, K, MODES, POWER, SHOT_NOISE, NAMES, FIRST_MULTIPOLE };

/* The width of the dataset of names, which is that of the longest. */
static size_t name_width(const struct hslab_power *power)
{
    size_t width = 1;
    for (size_t s = 0; s < power->set_count; s++)
        width = hslab_max(width, strlen(power->names[s]));
    return width;
}

static enum hslab_status declare(struct hslab_output *out, const struct hslab_power *power,
                                 struct hslab_error *err)
{
    const size_t pairs = power->pair_count;
    const size_t bins = power->bin_count;
    const struct {
        const char *path;
        struct hslab_type type;
        size_t rank;
        size_t shape[2];
    } datasets[] = {
        [FIRST] = {"/first", HSLAB_I64, 1, {pairs}},
        [SECOND] = {"/second", HSLAB_I64, 1, {pairs}},
        [K] = {"/k", HSLAB_F64, 1, {bins}},
        [MODES] = {"/modes", HSLAB_I64, 1, {bins}},
        [POWER] = {"/P", HSLAB_F64, 2, {pairs, bins}},
        [SHOT_NOISE] = {"/shot_noise", HSLAB_F64, 1, {pairs}},
        [NAMES] = {"/names", HSLAB_RAW(name_width(power)), 1, {power->set_count}},
    };

    if (hslab_output_begin(out, HSLAB_SPECTRA, "power", err))
        return HSLAB_FAILED;
    for (size_t d = 0; d < HSLAB_LENGTH(datasets); d++) {
        if (hslab_skeleton_dataset(out->skeleton, datasets[d].path, datasets[d].type,
                                   datasets[d].rank, datasets[d].shape, err))
            return HSLAB_FAILED;
    }
    for (size_t m = 0; m < power->order_count; m++) {
        const char *path;
        if (HSLAB_FORMAT(out->pool, path, err, "/P%zu", power->orders[m]) ||
            hslab_skeleton_dataset(out->skeleton, path, HSLAB_F64, 2, datasets[POWER].shape, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status write_names(struct hslab_skeleton *skeleton,
                                     const struct hslab_power *power, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t width = name_width(power);
    char *padded;
    if (HSLAB_NEW(&local, padded, power->set_count * width, err))
        return HSLAB_FAILED;
    for (size_t s = 0; s < power->set_count; s++)
        memcpy(padded + s * width, power->names[s], strlen(power->names[s]));
    return hslab_skeleton_write(skeleton, NAMES, 0, power->set_count, padded, err);
}

static enum hslab_status write_values(struct hslab_skeleton *skeleton,
                                      const struct hslab_power *power, struct hslab_error *err)
{
    const size_t pairs = power->pair_count;
    if (hslab_skeleton_write(skeleton, FIRST, 0, pairs, power->first, err) ||
        hslab_skeleton_write(skeleton, SECOND, 0, pairs, power->second, err))
        return HSLAB_FAILED;
    if (hslab_skeleton_write(skeleton, K, 0, power->bin_count, power->k, err) ||
        hslab_skeleton_write(skeleton, MODES, 0, power->bin_count, power->modes, err))
        return HSLAB_FAILED;
    for (size_t m = 0; m < power->order_count; m++) {
        const double *values = power->multipoles + m * pairs * power->bin_count;
        if (hslab_skeleton_write(skeleton, FIRST_MULTIPOLE + m, 0, pairs, values, err))
            return HSLAB_FAILED;
    }
    return hslab_skeleton_write(skeleton, POWER, 0, pairs, power->power, err) ||
           hslab_skeleton_write(skeleton, SHOT_NOISE, 0, pairs, power->shot_noise, err) ||
           write_names(skeleton, power, err);
}

static enum hslab_status write_power(struct hslab_output *out, void *data, struct hslab_error *err)
{
    const struct hslab_power *power = data;
    enum hslab_status status = declare(out, power, err);
    if (hslab_agree(out->world, status, err))
        return HSLAB_FAILED;
    if (hslab_skeleton_fill(out->skeleton, err))
        return HSLAB_FAILED;

    if (out->world->rank == 0)
        status = write_values(out->skeleton, power, err);
    return hslab_agree(out->world, status, err);
}

struct hslab_result hslab_power_result(struct hslab_power *power)
{
    return (struct hslab_result){
        .write = write_power, .data = power, .content = HSLAB_RESULT_POWER};
}
