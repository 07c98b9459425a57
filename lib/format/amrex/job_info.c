/*
 * The notes are free text. Programs print AMReX's parameter in any of these ways:
 *
 *     geometry.is_periodic = 1 0
 *     geometry.is_periodic: 1 0
 *     geometry.is_periodic(nvals = 2)  :: [1, 0]
 *
 * WarpX has boundary.field_lo = periodic pec. Older notes only list each wall, as "-x: interior".
 */
#include "format/amrex/job_info.h"

#include <strings.h>
#include <unistd.h>

#include "io/transcript.h"
#include "mesh/space/system.h"

#define PUNCTUATION " \t=:[],\""

/* What one kind of line says. */
struct evidence {
    bool found;
    bool periodic[3];
};

/* What follows a key at the start of a line, or NULL if the line has another key. */
static char *after_key(char *line, const char *key)
{
    if (!hslab_starts_with(line, key))
        return NULL;
    char *rest = line + strlen(key);
    if (rest[0] == '(')
        return strstr(rest, "::");
    return strspn(rest, PUNCTUATION) > 0 ? rest : NULL;
}

/* Read a word for each axis from values, unless that is NULL. yes is the word for periodic. */
static void read_words(struct evidence *evidence, char *values, const char *yes)
{
    if (!values)
        return;
    *evidence = (struct evidence){.found = true};
    for (size_t axis = 0; axis < 3; axis++) {
        values += strspn(values, PUNCTUATION);
        const size_t length = strcspn(values, PUNCTUATION);
        evidence->periodic[axis] = length == strlen(yes) && strncasecmp(values, yes, length) == 0;
        values += length;
    }
}

static void read_wall(struct evidence *evidence, char *line)
{
    static const char *const walls[] = {"-x:", "-y:", "-z:"};
    for (size_t axis = 0; axis < 3; axis++) {
        if (!hslab_starts_with(line, walls[axis]))
            continue;
        evidence->found = true;
        evidence->periodic[axis] = strcasecmp(hslab_trim(line + 3), "interior") == 0;
    }
}

/* WarpX lists every wall as interior, whatever it is, so that list is not always to be trusted. */
static struct evidence read_notes(char *text, bool trusts_walls)
{
    struct evidence parameter = {0};
    struct evidence fields = {0};
    struct evidence walls = {0};
    while (text) {
        char *line = hslab_trim(strsep(&text, "\r\n"));
        line += strspn(line, "[*] "); /* marks a parameter that is not at its default */
        read_words(&parameter, after_key(line, "geometry.is_periodic"), "1");
        read_words(&fields, after_key(line, "boundary.field_lo"), "periodic");
        if (trusts_walls)
            read_wall(&walls, line);
    }
    if (parameter.found)
        return parameter;
    return fields.found ? fields : walls;
}

static enum hslab_status read_file(struct hslab_mesh *mesh, const char *path, const char *name,
                                   struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_file *file;
    char *text;
    if (hslab_file_open(&local, &file, path, err) || hslab_file_text(&local, &text, file, err))
        return HSLAB_FAILED;

    const struct evidence evidence = read_notes(text, !hslab_starts_with(name, "warpx"));
    if (!evidence.found)
        return HSLAB_OK;
    for (size_t axis = 0; axis < mesh->dimensions; axis++)
        mesh->periodic[axis] = evidence.periodic[axis] && hslab_axis_can_wrap(mesh, axis);
    const struct hslab_inference inference = {
        .name = "periodic", .value = "as its job_info says", .option = "periodic"};
    return hslab_add_inference(mesh->pool, &mesh->facts, inference, err);
}

enum hslab_status hslab_amrex_read_job_info(struct hslab_mesh *mesh,
                                            struct hslab_names *dependencies, const char *header,
                                            bool replaying, struct hslab_error *err)
{
    static const char *const names[] = {"job_info", "warpx_job_info"};
    HSLAB_SCOPED struct hslab_pool local = {0};
    for (size_t i = 0; i < HSLAB_LENGTH(names); i++) {
        const char *path = hslab_sibling_path(&local, header, names[i], err);
        if (!path)
            return HSLAB_FAILED;
        const bool exists =
            replaying ? hslab_transcript_find(path) != NULL : access(path, F_OK) == 0;
        if (exists)
            return hslab_names_add(mesh->pool, dependencies, path, err) ||
                   read_file(mesh, path, names[i], err);
    }
    return HSLAB_OK;
}
