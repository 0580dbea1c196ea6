# EASY that tries the shortest jobs first when it backfills.
extends: easy
scheduling: {backfill: shortest_first}
