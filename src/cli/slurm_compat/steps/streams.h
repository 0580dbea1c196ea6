/* Carrying bytes between srun and its tasks or its job, and the signals that srun takes meanwhile.
 */
#pragma once

#include "base/error.h"

#include <sys/signalfd.h>

/* Pipes that are copied to files. */
typedef struct relay Relay;

struct relay *relay_new(void);
void relay_free(struct relay *relay);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Relay, relay_free)

/* Returns the end to write to, which the caller closes, or -1. With a label, which may be empty,
 * whole lines are copied and each begins with it. `target` is borrowed. */
int relay_add(struct relay *relay, int target, const char *label, GError **error);
/* Copies until one of the two descriptors (-1 for none) can be read, and returns that one. */
int relay_until(struct relay *relay, int first, int second);
/* Copies what is left, without waiting for more. */
void relay_drain(struct relay *relay);

/* A thread copies `source` to each of `targets`, an array of descriptors that it takes over and
 * closes at the end of the input. */
void broadcast_start(int source, GArray *targets);

/* Blocks the signals that would end this process, and gives a descriptor to read them from. */
int signals_divert(void);
