#include "format/sky/set_table.h"

#include "format/sky/alm_dataset.h"

/* The datasets with a row for each set. When a file is written, the masks are numbered after them.
 */
enum { NAMES, COMPONENTS, NSIDE, COORDINATES, MASK, BEAM, COLUMNS };

/* The axes of a column are the first few of: set, part and l. */
static const struct {
    const char *path;
    enum hslab_class kind;
    size_t size; /* of a value; for names, that of the longest */
    size_t rank;
} columns[COLUMNS] = {
    [NAMES] = {.path = "/names", .kind = HSLAB_STRING, .rank = 1},
    [COMPONENTS] = {.path = "/sets/components", .kind = HSLAB_INT, .size = 8, .rank = 1},
    [NSIDE] = {.path = "/sets/nside", .kind = HSLAB_INT, .size = 8, .rank = 1},
    [COORDINATES] = {.path = "/sets/coordinates", .kind = HSLAB_STRING, .size = 1, .rank = 1},
    [MASK] = {.path = "/sets/mask", .kind = HSLAB_INT, .size = 8, .rank = 2},
    [BEAM] = {.path = "/sets/beam", .kind = HSLAB_FLOAT, .size = 8, .rank = 3},
};

static size_t longest_name(const struct hslab_sky *sky)
{
    size_t longest = 1;
    for (size_t s = 0; s < sky->count; s++)
        longest = hslab_max(longest, strlen(sky->sets[s].name));
    return longest;
}

static enum hslab_status declare_mask(struct hslab_skeleton *skeleton, size_t number, size_t lmax,
                                      struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const char *path;
    return HSLAB_FORMAT(&local, path, err, HSLAB_MASK_PATH, number) ||
           hslab_alm_dataset_declare(skeleton, path, 1, lmax, lmax, err) ||
           hslab_skeleton_attribute(skeleton, path, "lmax", HSLAB_I64, 0, &lmax, err);
}

enum hslab_status hslab_set_table_declare(struct hslab_skeleton *skeleton,
                                          const struct hslab_sky *sky, size_t *next,
                                          struct hslab_error *err)
{
    *next = COLUMNS + sky->mask_count;
    if (hslab_skeleton_attribute(skeleton, "/", "lmax", HSLAB_I64, 0, &sky->lmax, err) ||
        hslab_skeleton_attribute(skeleton, "/", "mmax", HSLAB_I64, 0, &sky->mmax, err))
        return HSLAB_FAILED;

    const size_t shape[] = {sky->count, HSLAB_PARTS, sky->lmax + 1};
    for (size_t c = 0; c < COLUMNS; c++) {
        const struct hslab_type type = {
            .kind = columns[c].kind,
            .size = c == NAMES ? longest_name(sky) : columns[c].size,
        };
        if (hslab_skeleton_dataset(skeleton, columns[c].path, type, columns[c].rank, shape, err))
            return HSLAB_FAILED;
    }

    if (hslab_skeleton_group(skeleton, "/masks", err))
        return HSLAB_FAILED;
    for (size_t k = 0; k < sky->mask_count; k++) {
        if (declare_mask(skeleton, k, sky->masks[k].lmax, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Copy a set's beams to out, by part and then l. No beam is recorded as all ones. */
static void copy_beams(double *out, const struct hslab_set *set, size_t length)
{
    for (size_t part = 0; part < HSLAB_PARTS; part++) {
        const double *beam = set->beams[part];
        for (size_t l = 0; l < length; l++)
            out[part * length + l] = beam ? beam[l] : 1;
    }
}

static enum hslab_status write_columns(struct hslab_skeleton *skeleton, const struct hslab_sky *sky,
                                       struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t width = longest_name(sky);
    const size_t length = sky->lmax + 1;
    char *name;
    double *beams;
    if (HSLAB_NEW(&local, name, width + 1, err) ||
        HSLAB_BULK(&local, beams, HSLAB_PARTS * length, err))
        return HSLAB_FAILED;

    for (size_t s = 0; s < sky->count; s++) {
        const struct hslab_set *set = &sky->sets[s];
        strncpy(name, set->name, width); /* pads it with zeros */
        copy_beams(beams, set, length);
        const void *const row[COLUMNS] = {
            [NAMES] = name,        [COMPONENTS] = &set->components,
            [NSIDE] = &set->nside, [COORDINATES] = &set->coordinates,
            [MASK] = set->masks, /* HSLAB_FULL_SKY has the bits of -1 */
            [BEAM] = beams,
        };
        for (size_t c = 0; c < COLUMNS; c++) {
            if (hslab_skeleton_write(skeleton, c, s, 1, row[c], err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}

enum hslab_status hslab_set_table_write(struct hslab_skeleton *skeleton,
                                        const struct hslab_sky *sky, struct hslab_error *err)
{
    for (size_t k = 0; k < sky->mask_count; k++) {
        const struct hslab_mask *mask = &sky->masks[k];
        if (!hslab_gang_holds(&sky->gang, mask->set))
            continue;
        if (hslab_alm_dataset_write(skeleton, COLUMNS + k, &mask->alm, 1, mask->lmax, mask->lmax,
                                    &sky->gang.world, err))
            return HSLAB_FAILED;
    }
    if (sky->gang.all->rank != 0)
        return HSLAB_OK;
    return write_columns(skeleton, sky, err);
}

/* The table of a file that is being read. */
struct stored_table {
    struct hslab_file *file;
    size_t lmax, mmax;
    size_t first_mask; /* the index, among the sky's masks, of the file's mask 0 */
    size_t rows;
    size_t name_width;
    const void *values[COLUMNS];
};

/* Read an attribute that is an lmax or an mmax. */
static enum hslab_status read_limit(struct hslab_file *file, const char *object, const char *name,
                                    size_t most, size_t *limit, struct hslab_error *err)
{
    hid_t id;
    if (hslab_file_hdf5(file, &id, err))
        return HSLAB_FAILED;

    double value;
    const size_t found = hslab_h5_numbers(id, object, name, &value, 1);
    const bool valid = found > 0 && value >= 0 && value <= (double)most;
    if (!valid)
        return hslab_fail(err, "%s:%s: its %s is damaged", file->name, object, name);
    *limit = (size_t)value;
    return HSLAB_OK;
}

/* Append a file's masks, before its sets. The gang of the file's first set will hold them all. */
static enum hslab_status add_masks(struct hslab_sky *sky, struct hslab_file *file,
                                   struct hslab_error *err)
{
    hid_t id;
    struct hslab_names members;
    if (hslab_file_hdf5(file, &id, err) ||
        hslab_h5_members(sky->pool, &members, id, "/masks", file->name, err))
        return HSLAB_FAILED;

    for (size_t k = 0; k < members.count; k++) {
        const char *path;
        size_t lmax;
        struct hslab_dataset *dataset;
        if (HSLAB_FORMAT(sky->pool, path, err, HSLAB_MASK_PATH, k) ||
            read_limit(file, path, "lmax", HSLAB_MAX_L, &lmax, err) ||
            hslab_alm_dataset_open(sky->pool, &dataset, file, path, 1, lmax, lmax, err))
            return HSLAB_FAILED;

        const struct hslab_mask mask = {.lmax = lmax, .set = sky->count, .stored = dataset};
        if (hslab_sky_add_mask(sky, mask, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Load every column. The names say how many rows the others must have. */
static enum hslab_status load_columns(struct hslab_pool *pool, struct stored_table *table,
                                      struct hslab_error *err)
{
    size_t shape[] = {HSLAB_ANY, HSLAB_PARTS, table->lmax + 1};
    for (size_t c = 0; c < COLUMNS; c++) {
        /* Text of any width is accepted. */
        const struct hslab_type type = {.kind = columns[c].kind, .size = columns[c].size};
        struct hslab_dataset *dataset;
        if (hslab_dataset_expect(pool, &dataset, table->file, columns[c].path, type,
                                 columns[c].rank, shape, err) ||
            hslab_dataset_load(pool, &table->values[c], dataset, err))
            return HSLAB_FAILED;
        if (c == NAMES) {
            shape[0] = dataset->shape[0];
            table->rows = dataset->shape[0];
            table->name_width = dataset->type.size;
        }
    }
    if (table->rows == 0)
        return hslab_fail(err, "%s: has no sets", table->file->name);
    return HSLAB_OK;
}

/* Append the set in one row of the table. */
static enum hslab_status add_set(struct hslab_sky *sky, const struct stored_table *table,
                                 size_t row, struct hslab_error *err)
{
    const char *names = table->values[NAMES];
    const size_t *components = table->values[COMPONENTS];
    const size_t *nsides = table->values[NSIDE];
    const char *coordinates = table->values[COORDINATES];
    const size_t *masks = table->values[MASK];
    const double *beams = table->values[BEAM];

    struct hslab_set set = {
        .file = table->file->name,
        .form = HSLAB_COEFFICIENTS,
        .components = components[row],
        .nside = nsides[row],
        .lmax = table->lmax,
        .mmax = table->mmax,
        .coordinates = coordinates[row],
    };
    const size_t width = table->name_width;
    if (HSLAB_FORMAT(sky->pool, set.name, err, "%.*s", (int)width, names + row * width))
        return HSLAB_FAILED;

    const size_t masks_in_file = sky->mask_count - table->first_mask;
    bool damaged = set.components < 1 || set.components > HSLAB_SKY_COMPONENTS;
    for (size_t part = 0; part < HSLAB_PARTS; part++) {
        const size_t place = row * HSLAB_PARTS + part;
        set.beams[part] = beams + place * (table->lmax + 1);
        if (masks[place] == HSLAB_FULL_SKY)
            set.masks[part] = HSLAB_FULL_SKY;
        else if (masks[place] < masks_in_file)
            set.masks[part] = table->first_mask + masks[place];
        else
            damaged = true;
    }
    if (damaged)
        return hslab_fail(err, "%s:/sets is damaged", set.file);
    return hslab_sky_add_set(sky, set, err);
}

enum hslab_status hslab_set_table_read(struct hslab_sky *sky, struct hslab_file *file,
                                       struct hslab_error *err)
{
    struct stored_table table = {.file = file, .first_mask = sky->mask_count};
    if (read_limit(file, "/", "lmax", HSLAB_MAX_L, &table.lmax, err) ||
        read_limit(file, "/", "mmax", table.lmax, &table.mmax, err))
        return HSLAB_FAILED;
    if (add_masks(sky, file, err) || load_columns(sky->pool, &table, err))
        return HSLAB_FAILED;

    for (size_t row = 0; row < table.rows; row++) {
        if (add_set(sky, &table, row, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
