/* A process's soft resource limits as text: `CORE=0,STACK=8388608,CPU=`, where no number means no
 * limit. The names are those of sbatch's --propagate. */
#pragma once

/* Free with g_free. */
char *ulimits_read(void);
/* As far as the hard limits allow. It accepts NULL and any text, and does not allocate. */
void ulimits_apply(const char *text);
