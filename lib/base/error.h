/* How the library reports failure: a status to check, and one line for the user. */
#pragma once

#include <errno.h>
#include <string.h>

#include "hslab.h"
#define HSLAB_PRINTF(string, first) __attribute__((format(printf, string, first)))
#define HSLAB_LENGTH(array) (sizeof(array) / sizeof *(array))

/* An invariant that static analysis cannot see from one file. The sanitized tests check it. */
#define HSLAB_ASSUME(condition) ((condition) ? (void)0 : __builtin_unreachable())

/* Control characters become '?', so that the text is one line whatever names it quotes. */
HSLAB_PRINTF(3, 4)
void hslab_error_set(struct hslab_error *err, enum hslab_cause cause, const char *format, ...);

/* Put "CONTEXT: " before the text. */
HSLAB_PRINTF(2, 3) void hslab_error_prefix(struct hslab_error *err, const char *format, ...);

/* Each fills in err and has the value HSLAB_FAILED, where static analysis can see it. */
#define hslab_fail(err, ...) (hslab_error_set(err, HSLAB_FAULT, __VA_ARGS__), HSLAB_FAILED)
#define hslab_misuse(err, ...) (hslab_error_set(err, HSLAB_USAGE, __VA_ARGS__), HSLAB_FAILED)
#define hslab_fail_errno(err, path) hslab_fail(err, "%s: %s", path, strerror(errno))
#define hslab_fail_within(err, ...) (hslab_error_prefix(err, __VA_ARGS__), HSLAB_FAILED)

/*
 * A call that only probes takes a failed read or allocation for a "no". So those failures are also
 * noted for the process, as a stream's are. Once a program has asked for that, the first one fails
 * every later hslab_agree(), and is the cause that it gives.
 */
void hslab_faults_watch(void);
void hslab_fault_note(const struct hslab_error *fault);

/* Whether there has been one. If so, it replaces *err. */
bool hslab_fault_noted(struct hslab_error *err);
