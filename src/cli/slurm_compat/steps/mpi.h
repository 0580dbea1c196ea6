/* What lets an MPI library find the other tasks of its step. Both kinds of server are offered, and
 * each library takes the one that it knows: MPICH and its kin PMI, and Open MPI PMIx. A task that
 * found neither would take itself for the only one. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* The servers' threads write this, and then send SIGCHLD to wake srun. */
struct mpi_news {
    gint is_used;
    gint is_aborted;
    gint abort_status;
};

void mpi_news_tell_use(struct mpi_news *news);
void mpi_news_tell_abort(struct mpi_news *news, int status);

/* PMI's wire protocols 1 and 2, on a socket that each task inherits. */
struct pmi;

struct pmi *pmi_new(const char *name, int32_t tasks, struct mpi_news *news);
/* For each rank in turn. Returns the task's end, which the caller closes, or -1. */
int pmi_add_task(struct pmi *pmi, GStrv *environment, GError **error);
/* Once all are added. */
void pmi_serve(struct pmi *pmi);
/* Accepts NULL. */
void pmi_free(struct pmi *pmi);

/* PMIx, by libpmix, which is loaded only here. A process can have one. */
struct pmix_host;

bool pmix_host_is_installed(void);
struct pmix_host *pmix_host_new(const char *name, int32_t tasks, struct mpi_news *news,
                                GError **error);
bool pmix_host_add_task(struct pmix_host *host, int32_t rank, GStrv *environment, GError **error);
/* Accepts NULL. */
void pmix_host_free(struct pmix_host *host);
