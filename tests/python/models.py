"""What an exact set must hold, worked out with Python's own sets, and seeded data to try it on."""

import operator
from bisect import bisect_left, bisect_right
from functools import reduce
from pathlib import Path

import mmbits

OPERATIONS = {
    "union": operator.or_,
    "intersect": operator.and_,
    "diff": operator.sub,
    "xor": operator.xor,
}
WINDOW = 2**16


def merged(sets, operation):
    return reduce(OPERATIONS[operation], sets)


def built(path, keys, **choices):
    mmbits.build(path, keys, kind="exact", force=True, **choices)
    return path


def same(a, b):
    return Path(a).read_bytes() == Path(b).read_bytes()


def maximal(ranges):
    joined = []
    for each in sorted(ranges, key=lambda each: each.start):
        if joined and each.start <= joined[-1].stop:
            joined[-1] = range(joined[-1].start, max(joined[-1].stop, each.stop))
        elif each:
            joined.append(each)
    return [each for each in joined if each]


def size(ranges):
    return sum(each.stop - each.start for each in ranges)


def holder(ranges, value):
    """The one of these maximal ranges that holds the value, or None."""
    after = bisect_right(ranges, value, key=lambda each: each.start)
    return ranges[after - 1] if after and value in ranges[after - 1] else None


def edges(ranges):
    """Both ends of every range, its middle, and the values just outside it."""
    return [
        value
        for each in ranges
        for value in (
            each.start - 1,
            each.start,
            (each.start + each.stop) // 2,
            each.stop - 1,
            each.stop,
        )
    ]


def merged_ranges(inputs, operation):
    """Cut at every end, the line is few enough pieces for a set to hold their numbers."""
    cuts = sorted({end for ranges in inputs for each in ranges for end in (each.start, each.stop)})

    def pieces(ranges):
        return {
            piece
            for each in ranges
            for piece in range(bisect_left(cuts, each.start), bisect_left(cuts, each.stop))
        }

    kept = merged(map(pieces, inputs), operation)
    return maximal(range(cuts[piece], cuts[piece + 1]) for piece in kept)


def respelled(chance, ranges):
    """The same members in other ranges: cut up, overlapping, repeated and shuffled."""
    parts = []
    for each in ranges:
        cut = chance.randrange(each.start, each.stop)
        overlap = chance.choice([cut, chance.randrange(each.start, cut + 1)])
        parts += [range(each.start, cut), range(overlap, each.stop)] * chance.choice([1, 1, 2])
    chance.shuffle(parts)
    return [part for part in parts if part]


# Each shape gives the ranges of one part of a set, from about `start` upwards.


def _walk(start, count, length, gap):
    for _ in range(count):
        stop = start + length()
        yield range(start, stop)
        start = stop + gap()


def _count(chance):
    """Often next to a limit of the format: on a cluster, a block, or a level of the index."""
    limit = chance.choice([1, 8, 32, 128, 256, 1024])
    return chance.choice([limit - 1, limit, limit + 1, chance.randint(1, 600)])


def sparse(chance, start):
    bits = chance.choice([4, 12, 24, 40, 55])
    return _walk(start, _count(chance), lambda: 1, lambda: chance.randint(1, 2**bits))


def clustered(chance, start):
    far = 2 ** chance.choice([14, 22, 50])

    def gap():
        return chance.randint(1, far if chance.random() < 0.03 else 40)

    return _walk(start, _count(chance), lambda: chance.choice([1, 1, 1, 2]), gap)


def dense(chance, start):
    gap = chance.choice([1, 3, 12, 30])
    return _walk(
        start, 3 * _count(chance), lambda: chance.randint(1, 3), lambda: chance.randint(1, gap)
    )


def runs(chance, start):
    bits = chance.choice([3, 9, 18, 54])

    def step():
        return chance.randint(1, 2 ** chance.randint(0, bits))

    return _walk(start, _count(chance), step, step)


def runs_among_values(chance, start):
    def length():
        return chance.randint(2, 5000) if chance.random() < 0.03 else 1

    return _walk(start, _count(chance), length, lambda: chance.randint(1, 3000))


def across_windows(chance, start):
    """Runs that end at, start at or pass a window's edge, beside windows that may be bits."""
    for window in range(1, 4):
        edge = (start // WINDOW + window) * WINDOW
        before, after = (chance.choice([0, 0, 1, 63, 64, 65, WINDOW]) for _ in range(2))
        yield range(edge - before, edge + after)
        for side in chance.sample([edge - 700, edge + 70], chance.randint(0, 2)):
            yield from _walk(side, 300, lambda: 1, lambda: 1)


SHAPES = [sparse, clustered, dense, runs, runs_among_values, across_windows]


def some_ranges(chance, line, shapes=SHAPES, landmarks=()):
    """Maximal ranges within the line. Parts start near the same few places, so that sets meet."""
    middle = (line.start + line.stop) // 2
    ranges = []
    for _ in range(chance.choice([1, 1, 2, 4])):
        anywhere = chance.randrange(line.start, line.stop)
        place = chance.choice([line.start, middle, line.stop, anywhere, *landmarks])
        part = list(chance.choice(shapes)(chance, place - chance.choice([0, 1, 900, WINDOW])))
        if place == line.stop:
            part += [range(2 * place - each.stop, 2 * place - each.start) for each in part]
        ranges += part
    return maximal(range(max(each.start, line.start), min(each.stop, line.stop)) for each in ranges)
