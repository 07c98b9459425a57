#include "spectra/power.h"

#include "mesh/computed.h"
#include "spectra/shells.h"

/* A mean below this fraction of a field's values is taken for 0, which gives it no contrast. */
#define LEAST_RELATIVE_MEAN 1e-7

struct analysis {
    struct hslab_pool *pool; /* for working memory, not for the result */
    struct hslab_mesh *mesh;
    struct hslab_mode_set *sets;
    size_t set_count;
    struct hslab_fourier fourier;
    struct hslab_shells shells;
};

static double cell_count(const struct hslab_mesh *mesh)
{
    const struct hslab_box domain = hslab_mesh_domain(mesh, 0);
    return (double)hslab_box_volume(&domain);
}

/* A field's deposit note, which holds only for the whole grid that it was written on. */
static struct hslab_deposit_note note_of(const struct hslab_mesh *mesh, size_t field)
{
    const struct hslab_deposit_note note = mesh->fields[field].deposit;
    if (note.cells != cell_count(mesh))
        return (struct hslab_deposit_note){.reach = 0, .shot_noise = NAN};
    return note;
}

/* Make the set of a column, together with its shifted partner if it has one that is chosen. */
static enum hslab_status start_set(struct hslab_mode_set *set, struct hslab_mesh *mesh,
                                   const char *name, struct hslab_error *err)
{
    *set = (struct hslab_mode_set){.name = name, .field_count = 1};
    if (hslab_mesh_real_field(mesh, name, &set->fields[0], err))
        return HSLAB_FAILED;
    set->deposit = note_of(mesh, set->fields[0]);
    if (set->deposit.reach == 0)
        return HSLAB_OK;

    const struct hslab_table *table = mesh->table;
    const char *partner; /* a field may keep this name, so it is in the mesh's pool */
    if (HSLAB_FORMAT(mesh->pool, partner, err, "%s" HSLAB_SHIFTED, name))
        return HSLAB_FAILED;
    if (HSLAB_INDEX_OF(partner, table->chosen, table->chosen_count) == table->chosen_count)
        return HSLAB_OK;
    set->field_count = 2;
    return hslab_mesh_real_field(mesh, partner, &set->fields[1], err);
}

/* Remove the sets of the fields that are interlaced into another set. */
static void drop_partners(struct analysis *analysis)
{
    struct hslab_mode_set *sets = analysis->sets;
    for (size_t s = 0; s < analysis->set_count; s++) {
        if (sets[s].field_count != 2)
            continue;
        for (size_t t = 0; t < analysis->set_count; t++) {
            if (sets[t].fields[0] == sets[s].fields[1])
                sets[t].field_count = 0;
        }
    }

    size_t kept = 0;
    for (size_t s = 0; s < analysis->set_count; s++) {
        if (sets[s].field_count > 0)
            sets[kept++] = sets[s];
    }
    analysis->set_count = kept;
}

static enum hslab_status list_sets(struct analysis *analysis, struct hslab_error *err)
{
    struct hslab_mesh *mesh = analysis->mesh;
    if (mesh->level_count > 1 || hslab_mesh_is_narrowed(mesh))
        return hslab_fail(
            err, "%s: a power spectrum needs all of one level; pipe it through hslab save --level",
            mesh->name);

    const struct hslab_table *table = mesh->table;
    analysis->set_count = table->chosen_count;
    if (hslab_mesh_choose(mesh, err) ||
        HSLAB_NEW(analysis->pool, analysis->sets, analysis->set_count, err))
        return HSLAB_FAILED;
    for (size_t s = 0; s < analysis->set_count; s++) {
        if (start_set(&analysis->sets[s], mesh, table->chosen[s].name, err))
            return HSLAB_FAILED;
    }
    drop_partners(analysis);
    return HSLAB_OK;
}

static enum hslab_status start_analysis(struct analysis *analysis, const struct hslab_world *world,
                                        struct hslab_error *err)
{
    if (list_sets(analysis, err) ||
        hslab_fourier_start(analysis->pool, &analysis->fourier, world, analysis->mesh, err))
        return HSLAB_FAILED;
    return hslab_shells_start(analysis->pool, &analysis->shells, &analysis->fourier, analysis->sets,
                              analysis->set_count, err);
}

/* Collective. */
static enum hslab_status begin_transforms(struct analysis *analysis, struct hslab_error *err)
{
    struct hslab_fourier *fourier = &analysis->fourier;
    for (size_t s = 0; s < analysis->set_count; s++) {
        struct hslab_mode_set *set = &analysis->sets[s];
        for (size_t f = 0; f < set->field_count; f++) {
            if (hslab_fourier_begin(fourier, &set->transforms[f], set->fields[f], err))
                return HSLAB_FAILED;
        }
        /* Summing the modes counts as one step more. */
        hslab_report_progress(fourier->world, "transforming", s + 1, analysis->set_count + 1);
    }
    return HSLAB_OK;
}

static enum hslab_status check_means(const struct analysis *analysis, struct hslab_error *err)
{
    for (size_t s = 0; s < analysis->set_count; s++) {
        const struct hslab_mode_set *set = &analysis->sets[s];
        const double mean = hslab_shells_total(&analysis->shells, s) / cell_count(analysis->mesh);
        const double least = LEAST_RELATIVE_MEAN * set->transforms[0].magnitude;
        if (!(isfinite(mean) && fabs(mean) > least))
            return hslab_fail(err,
                              "%s: the mean of %s is %g, so it has no contrast; if it is one "
                              "already, --define 1 plus it",
                              analysis->mesh->name, set->name, mean);
    }
    return HSLAB_OK;
}

/* Make a bin of each shell that has modes. shell_of gets each bin's shell. */
static enum hslab_status list_bins(struct hslab_pool *pool, struct hslab_power *power,
                                   const struct hslab_shells *shells, size_t *shell_of,
                                   struct hslab_error *err)
{
    for (size_t shell = 0; shell < shells->count; shell++) {
        if (hslab_shell_sum(shells, HSLAB_SHELL_MODES, shell) > 0)
            shell_of[power->bin_count++] = shell;
    }
    if (HSLAB_NEW(pool, power->k, power->bin_count, err) ||
        HSLAB_NEW(pool, power->modes, power->bin_count, err))
        return HSLAB_FAILED;

    const double fundamental = 2 * M_PI / shells->longest_side;
    for (size_t bin = 0; bin < power->bin_count; bin++) {
        const double modes = hslab_shell_sum(shells, HSLAB_SHELL_MODES, shell_of[bin]);
        const double wavenumbers = hslab_shell_sum(shells, HSLAB_SHELL_WAVENUMBERS, shell_of[bin]);
        power->modes[bin] = (int64_t)modes;
        power->k[bin] = wavenumbers / modes * fundamental;
    }
    return HSLAB_OK;
}

/* Append the spectrum of the sets s and t. Dividing by their totals makes the modes a contrast's.
 */
static void add_pair(struct hslab_power *power, const struct hslab_shells *shells,
                     const size_t *shell_of, size_t s, size_t t)
{
    const size_t pair = power->pair_count++;
    power->first[pair] = (int64_t)s;
    power->second[pair] = (int64_t)t;
    power->shot_noise[pair] = s == t ? shells->sets[s].deposit.shot_noise : 0;

    const double first_total = hslab_shells_total(shells, s);
    const double second_total = hslab_shells_total(shells, t);
    double *spectrum = power->power + pair * power->bin_count;
    for (size_t bin = 0; bin < power->bin_count; bin++) {
        const double sum = hslab_shell_sum(shells, HSLAB_SHELL_FIRST_PAIR + pair, shell_of[bin]);
        const double mean = sum / (double)power->modes[bin];
        spectrum[bin] = mean / first_total / second_total * shells->volume;
    }
}

static enum hslab_status make_result(struct hslab_pool *pool, struct hslab_power **result,
                                     const struct analysis *analysis, struct hslab_error *err)
{
    const struct hslab_shells *shells = &analysis->shells;
    const size_t pairs = shells->pair_count;
    struct hslab_power *power;
    size_t *shell_of;
    if (HSLAB_NEW(pool, power, 1, err) || HSLAB_NEW(analysis->pool, shell_of, shells->count, err) ||
        list_bins(pool, power, shells, shell_of, err))
        return HSLAB_FAILED;
    if (HSLAB_NEW(pool, power->names, analysis->set_count, err) ||
        HSLAB_NEW(pool, power->first, pairs, err) || HSLAB_NEW(pool, power->second, pairs, err))
        return HSLAB_FAILED;
    if (HSLAB_NEW(pool, power->shot_noise, pairs, err) ||
        HSLAB_NEW(pool, power->power, pairs * power->bin_count, err))
        return HSLAB_FAILED;

    power->set_count = analysis->set_count;
    for (size_t s = 0; s < power->set_count; s++) {
        power->names[s] = analysis->sets[s].name;
        for (size_t t = s; t < power->set_count; t++)
            add_pair(power, shells, shell_of, s, t);
    }
    *result = power;
    return HSLAB_OK;
}

enum hslab_status hslab_measure_power(struct hslab_pool *pool, struct hslab_power **result,
                                      const struct hslab_world *world, struct hslab_mesh *mesh,
                                      size_t memory, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct analysis analysis = {.pool = &local, .mesh = mesh};
    enum hslab_status status = start_analysis(&analysis, world, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    /* A plane crosses many blocks of a file, but slabs that have owners are each needed once. */
    if (!mesh->owners)
        hslab_mesh_allow_cache(mesh, memory / 4);
    if (begin_transforms(&analysis, err))
        return HSLAB_FAILED;
    hslab_shells_add_modes(&analysis.shells);

    status = check_means(&analysis, err) || make_result(pool, result, &analysis, err);
    return hslab_agree(world, status, err);
}
