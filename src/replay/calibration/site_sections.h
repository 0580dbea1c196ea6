/* The sections of a policy that tell what is known of a site, as YAML with comments. Each function
 * appends one, or nothing. */
#pragma once

#include "replay/calibration/site.h"

void write_found_nodes(GString *out, const struct site *site);
/* One node, or some for each of the site's parts. Returns each part's host list. */
GPtrArray *write_pool_nodes(GString *out, const struct site *site, int64_t cpus);
/* Only the entries, and only those that `stated` lacks, if that is not NULL. `part_nodes` has a
 * host list for each part, or is NULL if all partitions have all nodes. */
void write_found_partitions(GString *out, const struct site *site, const GPtrArray *part_nodes,
                            const struct policy *stated);
void write_found_qos(GString *out, const struct site *site);

/* These three begin with the source's own section. `policy` is the source, with its nodes. */
void write_found_limits(GString *out, const struct site *site, const struct policy_source *source,
                        const struct policy *policy);
void write_found_outages(GString *out, const struct site *site, const struct policy_source *source,
                         const struct policy *policy);
void write_found_reservations(GString *out, const struct site *site,
                              const struct policy_source *source, const struct policy *policy);

/* The host list of one partition, or NULL if it is in no part. Free with g_free. */
char *found_partition_nodes(const struct site *site, const GPtrArray *part_nodes, const char *name);
