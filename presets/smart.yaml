# Jobs that are likely to be short and small go first, until a job is overdue: then it books.
# Shares only tip the balance here. To let them govern, extend this and raise `fairshare` to 10000.
extends: easy
priority:
  weights: {urgency: 1000, age: 300, fairshare: 10}
  overdue_after: {of_longest_wait: 45%, min: 6h, max: 3d}
  scout_from: 8
scheduling:
  catch_up_bookings: 2
  slack: {of_limit: 100%, of_spare_wait: 25%, min: 30m, max: 12h, brief: 10m}
