/*
 * Ending on a signal: with no unfinished file, one line however many ranks get it, and its status.
 */
#pragma once

#include <stddef.h>

/* Hold the signals back while MPI starts: until then, a rank does not know whether it speaks. */
void hslab_signals_hold(void);

/* Take them from now on. tool has to last. */
void hslab_signals_handle(const char *tool, size_t rank);

/* Say no more: once one rank has exited with an error, a launcher may signal the others. */
void hslab_signals_silence(void);

/* End in silence, as other filters do when their reader goes. */
void hslab_signals_broken_pipe(void);
