/*
 * How the library reports failure. It never prints and never exits. A function that can fail takes
 * a struct hslab_error as its last argument, and returns HSLAB_OK (0) or HSLAB_FAILED. The function
 * that finds the problem writes one line for the user into *err. Its callers pass the failure on,
 * and may add context:
 *
 *     enum hslab_status read_header(const char *path, struct hslab_error *err)
 *     {
 *         if (access(path, R_OK) != 0)
 *             return hslab_fail_errno(err, path);         // "a.h5: Permission denied"
 *         if (check_version(path, err))
 *             return hslab_fail_within(err, "%s", path);  // "a.h5: " and the callee's text
 *         return HSLAB_OK;
 *     }
 *
 * Since failure is true, two or three calls can be chained: first(err) || second(err) stops at the
 * first that fails. The types are in hslab.h. For failures on several ranks, see par/collective.h.
 */
#pragma once

#include <errno.h>
#include <string.h>

#include "hslab.h"

/* Have the compiler check a format: the positions of the format and of its first argument. */
#define HSLAB_PRINTF(string, first) __attribute__((format(printf, string, first)))

/* The number of elements of an array. */
#define HSLAB_LENGTH(array) (sizeof(array) / sizeof *(array))

/* An invariant that static analysis cannot see from one file. The sanitized tests check it. */
#define HSLAB_ASSUME(condition) ((condition) ? (void)0 : __builtin_unreachable())

/* Fill in err. Control characters become '?', so the text is one line whatever names it quotes. */
HSLAB_PRINTF(3, 4)
void hslab_error_set(struct hslab_error *err, enum hslab_cause cause, const char *format, ...);

/* Put the formatted context and ": " before the text of err. */
HSLAB_PRINTF(2, 3) void hslab_error_prefix(struct hslab_error *err, const char *format, ...);

/*
 * Each of the next four fills in err and has the value HSLAB_FAILED, so it can follow "return".
 * They are macros so that the compiler and static analysis can see that value.
 */

/* The data is bad, or the system refused. The arguments are those of printf(). */
#define hslab_fail(err, ...) (hslab_error_set(err, HSLAB_FAULT, __VA_ARGS__), HSLAB_FAILED)

/* The user's options, or the caller's arguments, are wrong. */
#define hslab_misuse(err, ...) (hslab_error_set(err, HSLAB_USAGE, __VA_ARGS__), HSLAB_FAILED)

/* A system call on a file has just failed, and errno says why. */
#define hslab_fail_errno(err, path) hslab_fail(err, "%s: %s", path, strerror(errno))

/* A callee has failed and filled in err: say where, and fail too. */
#define hslab_fail_within(err, ...) (hslab_error_prefix(err, __VA_ARGS__), HSLAB_FAILED)

/*
 * The record of faults.
 *
 * Some functions answer a question, such as "does this file have a header?", and return no status.
 * If a read or an allocation fails inside one of them, the answer is "no", and the job could go on
 * to a wrong result. So the process also keeps a record of the first failed read or allocation, as
 * a stdio stream keeps its error flag. While a fault is on record, every hslab_agree() fails and
 * gives that fault as the cause.
 */

/*
 * Forget any recorded fault, and record the next one. The tools call this at start-up and after
 * each job. Until the first call nothing is recorded, so a program that only links the library can
 * recover from a failure.
 */
void hslab_faults_watch(void);

/* Forget any recorded fault, and record no more. For the end of a job in another's program. */
void hslab_faults_ignore(void);

/* Record a failed read or allocation, unless an earlier one is on record. Any thread may call. */
void hslab_fault_note(const struct hslab_error *fault);

/* If a fault is on record, copy it to *err and return true. It stays on record. */
bool hslab_fault_noted(struct hslab_error *err);
