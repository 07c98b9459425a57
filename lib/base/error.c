#include "base/error.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

/* The record of faults. The state is atomic because any thread may note a fault. */
enum { NOT_WATCHING, WATCHING, FAULT_RECORDED };
static atomic_int fault_state = NOT_WATCHING;
static struct hslab_error first_fault;

void hslab_error_set(struct hslab_error *err, enum hslab_cause cause, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(err->text, sizeof err->text, format, args);
    va_end(args);

    for (char *c = err->text; *c; c++) {
        if ((unsigned char)*c < ' ')
            *c = '?';
    }
    err->cause = cause;
}

void hslab_error_prefix(struct hslab_error *err, const char *format, ...)
{
    const struct hslab_error inner = *err; /* a copy, since err->text is about to be overwritten */
    char context[sizeof err->text];
    va_list args;
    va_start(args, format);
    vsnprintf(context, sizeof context, format, args);
    va_end(args);
    hslab_error_set(err, inner.cause, "%s: %s", context, inner.text);
}

void hslab_faults_watch(void)
{
    fault_state = WATCHING;
}

void hslab_faults_ignore(void)
{
    fault_state = NOT_WATCHING;
}

void hslab_fault_note(const struct hslab_error *fault)
{
    int expected = WATCHING;
    if (atomic_compare_exchange_strong(&fault_state, &expected, FAULT_RECORDED))
        first_fault = *fault;
}

bool hslab_fault_noted(struct hslab_error *err)
{
    if (fault_state != FAULT_RECORDED)
        return false;
    *err = first_fault;
    return true;
}
