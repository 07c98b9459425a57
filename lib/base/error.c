#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void hslab_error_set(struct hslab_error *err, enum hslab_cause cause, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(err->text, sizeof err->text, format, args);
    va_end(args);
    for (char *c = err->text; *c; c++)
        if ((unsigned char)*c < ' ')
            *c = '?';
    err->cause = cause;
}

void hslab_error_prefix(struct hslab_error *err, const char *format, ...)
{
    const struct hslab_error inner = *err;
    char context[sizeof err->text];
    va_list args;
    va_start(args, format);
    vsnprintf(context, sizeof context, format, args);
    va_end(args);
    hslab_error_set(err, inner.cause, "%s: %s", context, inner.text);
}
