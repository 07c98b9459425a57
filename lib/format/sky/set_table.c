#include "format/sky/set_table.h"

#include "sky/healpix.h"

enum { NAMES, COMPONENTS, NSIDE, COORDINATES, MASK, BEAM, FIRST_MASK };

static size_t longest_name(const struct hslab_sky *sky)
{
    size_t longest = 1;
    for (size_t s = 0; s < sky->count; s++)
        longest = hslab_max(longest, strlen(sky->sets[s].name));
    return longest;
}

enum hslab_status hslab_set_table_declare(struct hslab_skeleton *s, const struct hslab_sky *sky,
                                          size_t *next, struct hslab_error *err)
{
    const size_t shape[] = {sky->count, HSLAB_PARTS, sky->lmax + 1};
    *next = FIRST_MASK + sky->mask_count;
    if (hslab_skeleton_attribute(s, "/", "lmax", HSLAB_I64, 0, &sky->lmax, err) ||
        hslab_skeleton_attribute(s, "/", "mmax", HSLAB_I64, 0, &sky->mmax, err) ||
        hslab_skeleton_dataset(s, "/names", (struct hslab_type){HSLAB_STRING, longest_name(sky)}, 1,
                               shape, err) ||
        hslab_skeleton_dataset(s, "/sets/components", HSLAB_I64, 1, shape, err) ||
        hslab_skeleton_dataset(s, "/sets/nside", HSLAB_I64, 1, shape, err) ||
        hslab_skeleton_dataset(s, "/sets/coordinates", (struct hslab_type){HSLAB_STRING, 1}, 1,
                               shape, err) ||
        hslab_skeleton_dataset(s, "/sets/mask", HSLAB_I64, 2, shape, err) ||
        hslab_skeleton_dataset(s, "/sets/beam", HSLAB_F64, 3, shape, err) ||
        hslab_skeleton_group(s, "/masks", err))
        return HSLAB_FAILED;
    for (size_t k = 0; k < sky->mask_count; k++) {
        HSLAB_SCOPED struct hslab_pool local = {0};
        const size_t lmax = sky->masks[k].lmax;
        const char *path;
        if (HSLAB_FORMAT(&local, path, err, "/masks/%zu", k) ||
            hslab_skeleton_dataset(s, path, HSLAB_F64, 3,
                                   (size_t[]){1, hslab_alm_count(lmax, lmax), 2}, err) ||
            hslab_skeleton_attribute(s, path, "lmax", HSLAB_I64, 0, &lmax, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_write_rows(struct hslab_skeleton *skeleton, size_t dataset, size_t first,
                                   const struct hslab_complex *values, const size_t *rows,
                                   size_t lmax, size_t mmax, const struct hslab_world *gang,
                                   struct hslab_error *err)
{
    for (size_t l = gang->rank; l <= lmax; l += gang->size) {
        const size_t from = rows[l], place = l ? hslab_alm_count(l - 1, hslab_min(l - 1, mmax)) : 0;
        size_t n = hslab_min(l, mmax) + 1;
        /* Rows that follow one another both here and in the file go in one write. */
        while (gang->size == 1 && l < lmax && rows[l + 1] == from + n)
            n += hslab_min(++l, mmax) + 1;
        if (hslab_skeleton_write_flat(skeleton, dataset, 2 * (first + place), 2 * n, values + from,
                                      err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status write_table(struct hslab_skeleton *s, const struct hslab_sky *sky,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t width = longest_name(sky), n = sky->lmax + 1;
    double *beams;
    char *name;
    if (HSLAB_NEW(&local, name, width + 1, err) || HSLAB_BULK(&local, beams, HSLAB_PARTS * n, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < sky->count; i++) {
        const struct hslab_set *set = &sky->sets[i];
        strncpy(name, set->name, width);
        for (size_t k = 0; k < HSLAB_PARTS * n; k++)
            beams[k] = set->beams[k / n] ? set->beams[k / n][k % n] : 1;
        if (hslab_skeleton_write(s, NAMES, i, 1, name, err) ||
            hslab_skeleton_write(s, COMPONENTS, i, 1, &set->components, err) ||
            hslab_skeleton_write(s, NSIDE, i, 1, &set->nside, err) ||
            hslab_skeleton_write(s, COORDINATES, i, 1, &set->coordinates, err) ||
            hslab_skeleton_write(s, MASK, i, 1, set->masks, err) ||
            hslab_skeleton_write(s, BEAM, i, 1, beams, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_set_table_write(struct hslab_skeleton *skeleton,
                                        const struct hslab_sky *sky, const struct hslab_world *gang,
                                        struct hslab_range sets, bool first_rank,
                                        struct hslab_error *err)
{
    for (size_t k = 0; k < sky->mask_count; k++) {
        const struct hslab_mask *mask = &sky->masks[k];
        if (mask->set >= sets.begin && mask->set < sets.end &&
            hslab_write_rows(skeleton, FIRST_MASK + k, 0, mask->alm.components[0], mask->alm.rows,
                             mask->lmax, mask->lmax, gang, err))
            return HSLAB_FAILED;
    }
    return first_rank && write_table(skeleton, sky, err);
}

enum hslab_status hslab_load_rows(struct hslab_pool *pool, struct hslab_coefficients *alm,
                                  struct hslab_dataset *dataset, size_t lmax, size_t mmax,
                                  struct hslab_error *err)
{
    struct hslab_alm_layout whole;
    const void *values;
    if (hslab_layout_by_l(pool, &whole, &HSLAB_ALONE, lmax, mmax, err) ||
        hslab_dataset_load(pool, &values, dataset, err))
        return HSLAB_FAILED;
    alm->rows = whole.rows;
    for (size_t c = 0; c < dataset->shape[0]; c++)
        alm->components[c] = (const struct hslab_complex *)values + c * whole.count;
    return HSLAB_OK;
}

static enum hslab_status read_degree(struct hslab_file *file, const char *object, const char *name,
                                     size_t most, size_t *degree, struct hslab_error *err)
{
    double value;
    hid_t id;
    if (hslab_file_hdf5(file, &id, err))
        return HSLAB_FAILED;
    if (!hslab_h5_numbers(id, object, name, &value, 1) || !(value >= 0 && value <= (double)most))
        return hslab_fail(err, "%s:%s: its %s is damaged", file->name, object, name);
    *degree = (size_t)value;
    return HSLAB_OK;
}

/* The file's masks become those of the set that will be its first. */
static enum hslab_status read_masks(struct hslab_sky *sky, struct hslab_file *file,
                                    struct hslab_error *err)
{
    struct hslab_names members;
    hid_t id;
    if (hslab_file_hdf5(file, &id, err) ||
        hslab_h5_members(sky->pool, &members, id, "/masks", file->name, err))
        return HSLAB_FAILED;
    for (size_t k = 0; k < members.count; k++) {
        struct hslab_mask mask = {.set = sky->count};
        const char *path;
        if (HSLAB_FORMAT(sky->pool, path, err, "/masks/%zu", k) ||
            read_degree(file, path, "lmax", HSLAB_MAX_L, &mask.lmax, err) ||
            hslab_dataset_expect(sky->pool, &mask.stored, file, path, HSLAB_F64, 3,
                                 (size_t[]){1, hslab_alm_count(mask.lmax, mask.lmax), 2}, err) ||
            HSLAB_GROW(sky->pool, sky->masks, sky->mask_count, err))
            return HSLAB_FAILED;
        sky->masks[sky->mask_count++] = mask;
    }
    return HSLAB_OK;
}

static enum hslab_status add_set(struct hslab_sky *sky, struct hslab_set set, size_t first_mask,
                                 struct hslab_error *err)
{
    bool valid = set.components >= 1 && set.components <= 3;
    for (size_t part = 0; part < HSLAB_PARTS; part++)
        if (set.masks[part] != HSLAB_FULL_SKY) {
            valid &= set.masks[part] < sky->mask_count - first_mask;
            set.masks[part] += first_mask;
        }
    if (!valid)
        return hslab_fail(err, "%s:/sets is damaged", set.file);
    if (HSLAB_GROW(sky->pool, sky->sets, sky->count, err))
        return HSLAB_FAILED;
    sky->sets[sky->count++] = set;
    return HSLAB_OK;
}

enum hslab_status hslab_set_table_read(struct hslab_sky *sky, struct hslab_file *file,
                                       struct hslab_error *err)
{
    static const struct {
        const char *path;
        enum hslab_class kind;
        size_t rank;
    } columns[FIRST_MASK] = {{"/names", HSLAB_STRING, 1},   {"/sets/components", HSLAB_INT, 1},
                             {"/sets/nside", HSLAB_INT, 1}, {"/sets/coordinates", HSLAB_STRING, 1},
                             {"/sets/mask", HSLAB_INT, 2},  {"/sets/beam", HSLAB_FLOAT, 3}};
    const size_t first_mask = sky->mask_count;
    struct hslab_dataset *datasets[FIRST_MASK];
    const void *values[FIRST_MASK];
    size_t lmax, mmax;
    if (read_degree(file, "/", "lmax", HSLAB_MAX_L, &lmax, err) ||
        read_degree(file, "/", "mmax", lmax, &mmax, err) || read_masks(sky, file, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < FIRST_MASK; c++)
        if (hslab_dataset_expect(
                sky->pool, &datasets[c], file, columns[c].path,
                (struct hslab_type){columns[c].kind, 8}, columns[c].rank,
                (size_t[]){c ? datasets[0]->shape[0] : HSLAB_ANY, HSLAB_PARTS, lmax + 1}, err) ||
            hslab_dataset_load(sky->pool, &values[c], datasets[c], err))
            return HSLAB_FAILED;
    if (!datasets[0]->shape[0])
        return hslab_fail(err, "%s: has no sets", file->name);
    for (size_t i = 0, width = datasets[NAMES]->type.size; i < datasets[0]->shape[0]; i++) {
        const double *beams = (const double *)values[BEAM] + i * HSLAB_PARTS * (lmax + 1);
        const size_t *masks = (const size_t *)values[MASK] + i * HSLAB_PARTS;
        struct hslab_set set = {.file = file->name,
                                .form = HSLAB_HDF5_ALM,
                                .components = ((const size_t *)values[COMPONENTS])[i],
                                .nside = ((const size_t *)values[NSIDE])[i],
                                .lmax = lmax,
                                .mmax = mmax,
                                .coordinates = ((const char *)values[COORDINATES])[i],
                                .masks = {masks[0], masks[1]},
                                .beams = {beams, beams + lmax + 1}};
        if (HSLAB_FORMAT(sky->pool, set.name, err, "%.*s", (int)width,
                         (const char *)values[NAMES] + i * width) ||
            add_set(sky, set, first_mask, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
