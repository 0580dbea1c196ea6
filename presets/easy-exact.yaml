# EASY with perfect knowledge of run times. Replay only.
extends: easy
scheduling: {estimates: exact}
