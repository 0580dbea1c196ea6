# The default: those who have used least go first, waiting helps a little, and gaps are backfilled.
extends: easy
priority:
  weights: {fairshare: 50000, age: 4000}
