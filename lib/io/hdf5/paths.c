#include "io/hdf5/paths.h"

#include <stdio.h>

#define ESCAPE_LENGTH 3 /* a percent sign and two hexadecimal digits */

/* The character that an escape at the start of text stands for, or 0 if there is no escape. */
static char decode_escape(const char *text)
{
    if (hslab_starts_with(text, "%2F"))
        return '/';
    if (hslab_starts_with(text, "%2E"))
        return '.';
    if (hslab_starts_with(text, "%25"))
        return '%';
    return '\0';
}

const char *hslab_h5_escape(struct hslab_pool *pool, const char *name, struct hslab_error *err)
{
    char *escaped;
    if (HSLAB_NEW(pool, escaped, ESCAPE_LENGTH * strlen(name) + 1, err))
        return NULL;
    const bool is_lone_dot = strcmp(name, ".") == 0;
    char *out = escaped;
    for (const char *in = name; *in; in++) {
        if (*in == '/' || is_lone_dot || decode_escape(in))
            out += snprintf(out, ESCAPE_LENGTH + 1, "%%%02X", (unsigned char)*in);
        else
            *out++ = *in;
    }
    return escaped;
}

const char *hslab_h5_unescape(struct hslab_pool *pool, const char *name, struct hslab_error *err)
{
    char *plain;
    if (HSLAB_NEW(pool, plain, strlen(name) + 1, err))
        return NULL;
    char *out = plain;
    while (*name) {
        const char decoded = decode_escape(name);
        if (decoded) {
            *out++ = decoded;
            name += ESCAPE_LENGTH;
        } else {
            *out++ = *name++;
        }
    }
    return plain;
}

const char *hslab_h5_join(struct hslab_pool *pool, const char *group, const char *name,
                          struct hslab_error *err)
{
    const char *slash = hslab_ends_with(group, "/") ? "" : "/";
    return hslab_format(pool, err, "%s%s%s", group, slash, name);
}

const char *hslab_h5_member_path(struct hslab_pool *pool, const char *group, const char *name,
                                 struct hslab_error *err)
{
    const char *escaped = hslab_h5_escape(pool, name, err);
    if (!escaped)
        return NULL;
    return hslab_h5_join(pool, group, escaped, err);
}
