/* The licences of a job, as Slurm shows them. */
#pragma once

struct policy;

/* Which to leave out, where the policy does not have them. */
enum licenses_left_out {
    LICENSES_GATE,      /* the gate's alone; there need be no policy */
    LICENSES_ELSEWHERE, /* also those of a server, `name@server`, which slurm.conf does not list */
    LICENSES_ALL,
};

/* In mete's spelling, and "" for none. Of a choice, `a|b`, it gives the first. Free with g_free. */
char *slurm_licenses_read(const char *list, const struct policy *policy,
                          enum licenses_left_out left_out);
