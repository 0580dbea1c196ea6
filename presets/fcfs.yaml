# First come, first served: nothing passes a job that waits for resources.
scheduling: {backfill: none}
