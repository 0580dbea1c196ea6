# EASY backfill: the first waiting job books its start, and later ones may run if they keep it.
scheduling: {backfill: priority, bookings: 1}
