# Every waiting job books its start, afresh in each pass.
scheduling: {backfill: priority, bookings: all}
