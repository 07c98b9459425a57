#include "base/error.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

enum { FORGETTING, WATCHING, NOTED };
static atomic_int state;
static struct hslab_error noted;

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

void hslab_faults_watch(void)
{
    state = WATCHING;
}

void hslab_fault_note(const struct hslab_error *fault)
{
    if (atomic_compare_exchange_strong(&state, &(int){WATCHING}, NOTED))
        noted = *fault;
}

bool hslab_fault_noted(struct hslab_error *err)
{
    if (state == NOTED)
        *err = noted;
    return state == NOTED;
}
