/* A shepherd's life as a process: it takes runs from the scheduler that started it, one at a time,
 * and exits once it has none and that scheduler has gone. */
#pragma once

#include <stdbool.h>

#define SHEPHERD_PROCESS_NAME "mete-shepherd"
/* The descriptor on which it is handed its runs. */
#define SHEPHERD_CHANNEL 3
/* Its last argument, which it overwrites so that `ps` shows its job. */
#define SHEPHERD_TITLE_ROOM "...................."

bool shepherd_has_channel(void);
void shepherd_main(char *title);
