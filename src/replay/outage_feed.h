/* A policy's outages as events. A sudden one of some nodes drains them. Any other is a reservation
 * for nobody, made only when jobs could have known of it and deleted at its end, so that the engine
 * never holds more than a few. */
#pragma once

#include "replay/workload.h"

struct outage_feed;

/* Borrows the policy. */
struct outage_feed *outage_feed_new(const struct policy *policy, const struct workload *workload);
void outage_feed_free(struct outage_feed *feed);

int64_t outage_feed_next_s(const struct outage_feed *feed);
/* False if none is due. The event is borrowed from the feed. */
bool outage_feed_take(struct outage_feed *feed, int64_t now_s, struct event *event);
/* Whether a job that the engine finds to wait for a reservation waits for an outage. */
bool outage_feed_is_to_blame(const struct outage_feed *feed, int64_t now_s);
