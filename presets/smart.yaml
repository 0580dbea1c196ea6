# Jobs that are likely to be short and small go first, until a job is overdue: then it books.
# For fair-share, extend this and add a `fairshare` weight.
extends: easy
priority:
  weights: {urgency: 1000, age: 200}
  overdue_after: {of_longest_wait: 40%, min: 6h, max: 3d}
