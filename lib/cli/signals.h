/*
 * Ending on a signal: no unfinished file stays, one line is printed however many ranks get the
 * signal, and the process dies of that signal. Handlers belong to the process, and so does the
 * state behind these functions.
 */
#pragma once

#include <stddef.h>
#include <sys/types.h>

/* Hold the signals back while MPI starts, since until then a process does not know its rank. */
void hslab_signals_hold(void);

/* Handle them from now on. The line starts with tool, which has to last. */
void hslab_signals_handle(const char *tool, size_t rank);

/* Send SIGTERM to this child, too, on such a signal. 0 means that there is none. */
void hslab_signals_pass_to(pid_t child);

/* Print no line any more. Once one rank has exited with an error, a launcher signals the others. */
void hslab_signals_silence(void);

/* Die of SIGPIPE without a word, as other filters do when their reader has gone. */
void hslab_signals_broken_pipe(void);
