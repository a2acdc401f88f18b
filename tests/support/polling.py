"""Waiting on another program that gives no event."""

import time


def eventually(condition):
    while not (result := condition()):
        time.sleep(0.05)
    return result
