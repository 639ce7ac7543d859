"""Exact sets of addresses, against ipaddress."""

from ipaddress import (
    IPv4Address,
    IPv6Address,
    collapse_addresses,
    ip_address,
    ip_network,
    summarize_address_range,
)
from itertools import chain, combinations, islice
from random import Random

import mmbits
import models
import pytest
from mmbits import AddressRange
from models import OPERATIONS, built, same, size, some_ranges

MAPPED = ip_network("::ffff:0:0/96")

# The model has both families on one line, with a gap between them and none where MAPPED would be.
IPV4 = range(2**32)
IPV6 = range(2**33, 2**33 + 2**128 - 2**32)
AFTER_MAPPED = IPV6.start + int(MAPPED[0])


def address_at(position):
    if position in IPV4:
        return IPv4Address(position)
    return IPv6Address(position - IPV6.start + 2**32 * (position >= AFTER_MAPPED))


def addresses_of(positions):
    return AddressRange(address_at(positions.start), address_at(positions[-1]))


def positions_of(network):
    first, stop = int(network[0]), int(network[-1]) + 1
    if network.version == 4:
        return range(first, stop)
    if network.subnet_of(MAPPED):
        return range(first - int(MAPPED[0]), stop - int(MAPPED[0]))
    return range(*(IPV6.start + end - 2**32 * (end > int(MAPPED[0])) for end in (first, stop)))


def fewest_networks(ranges):
    """An IPv6 block may pass over MAPPED, where that saves blocks, since it holds none of it."""
    ends = map(addresses_of, ranges)
    blocks = [block for each in ends for block in summarize_address_range(each.first, each.last)]
    ipv4 = collapse_addresses(block for block in blocks if block.version == 4)
    ipv6 = collapse_addresses([MAPPED, *(block for block in blocks if block.version == 6)])
    return [*ipv4, *(block for block in ipv6 if block != MAPPED)]


def check(path, ranges):
    landmarks = [IPV4, IPV6, range(AFTER_MAPPED, AFTER_MAPPED + 1)]
    positions = [at for at in models.edges(ranges + landmarks) if at in IPV4 or at in IPV6]
    asked = [str(address_at(at)) for at in positions]
    holders = [models.holder(ranges, at) for at in positions]
    answers = [holder is not None for holder in holders]
    ipv4 = [at for at in positions if at in IPV4]
    ipv4_answers = [answer for at, answer in zip(positions, answers, strict=True) if at in IPV4]
    with mmbits.open(path) as found:
        assert found.has_many(asked) == answers
        assert [address in found for address in asked] == answers
        assert found.has_many(ipv4) == ipv4_answers
        assert found.has_many(f"::ffff:{IPv4Address(at)}" for at in ipv4) == ipv4_answers
        assert found.which_many(asked) == [holder and addresses_of(holder) for holder in holders]
        assert list(found.ranges()) == list(map(addresses_of, ranges))
        assert list(islice(found, 50)) == [str(address_at(at)) for at in islice(chain(*ranges), 50)]
        assert list(found.networks()) == fewest_networks(ranges)
        assert same(path, built("from networks", found.networks(), key_rule="ip"))

        info = found.info()
        assert found.count == info.count == size(ranges)
        assert info.ipv4_count == size(each for each in ranges if each.start in IPV4)
        assert info.ranges == len(ranges)
        assert info.ipv6_ranges == sum(each.start in IPV6 for each in ranges)
        assert found.verify() == "sealed"


def some_networks(chance):
    """Nested and neighbouring, about a few addresses."""
    centres = ["0.0.0.0", "10.0.0.0", "255.255.255.255", "::", "2001:db8::", "::ffff:0:0"]
    centres += ["::ffff:10.0.0.0", "::1:0:0:0", "ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff"]
    for _ in range(chance.choice([1, 3, 20, 100])):
        centre = ip_address(chance.choice(centres))
        bits = chance.randint(0, centre.max_prefixlen - 1)
        value = (int(centre) + chance.randint(-3, 3) * 2**bits) % 2**centre.max_prefixlen
        yield ip_network((type(centre)(value), centre.max_prefixlen - bits), strict=False)


def some_addresses(chance):
    ranges = [positions_of(network) for network in some_networks(chance)][: chance.choice([0, 99])]
    if chance.random() < 0.8:
        ranges += some_ranges(chance, IPV4)[:400]
    if chance.random() < 0.8:
        ranges += some_ranges(chance, IPV6, landmarks=[AFTER_MAPPED, IPV6.start + 2**64])[-150:]
    return models.maximal(ranges)


@pytest.mark.parametrize("seed", range(20))
def test_networks(seed):
    networks = list(some_networks(Random(seed)))
    check(built("set", networks, key_rule="ip"), models.maximal(map(positions_of, networks)))
    texts = [f" {network.exploded.upper()}\n" for network in reversed(networks)]
    assert same("set", built("other", texts, key_rule="ip"))


@pytest.mark.parametrize("seed", range(12))
def test_ranges_however_they_are_spelled(seed):
    chance = Random(seed)
    ranges = some_addresses(chance)
    check(built("set", map(addresses_of, ranges), key_rule="ip"), ranges)

    def spell(part):
        ends = addresses_of(part)
        spellings = [ends, f"{ends.first.exploded} - {ends.last}"]
        if part.start in IPV4:
            spellings += [part, f"::ffff:{ends.first}-::ffff:{ends.last}"]
        if ends.first == ends.last:
            spellings += [ends.first, ip_network(ends.first)]
        return chance.choice(spellings)

    assert same("set", built("other", map(spell, models.respelled(chance, ranges)), key_rule="ip"))


def test_pairs_of_blocks_at_every_edge():
    blocks = ["::/0", "::/80", "::", "::fffe:ffff:ffff", "::1:0:0:0", "::fffe:0:0/95", "8000::/1"]
    blocks += ["ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff", "::ffff:0:0/96", "255.255.255.255"]
    ranges = {block: [positions_of(ip_network(block))] for block in blocks}
    paths = {block: built(str(n), [block], key_rule="ip") for n, block in enumerate(blocks)}
    for block in blocks:
        check(paths[block], ranges[block])
    for a, b in combinations(blocks, 2):
        for operation in OPERATIONS:
            mmbits.merge("merged", [paths[a], paths[b]], operation)
            check("merged", models.merged_ranges([ranges[a], ranges[b]], operation))


def test_a_range_holds_ipv4_only_if_it_is_all_mapped():
    built("set", ["::fffe:ffff:fffe-::ffff:1.2.3.4", "::ffff:9.9.9.9-::1:0:0:1"], key_rule="ip")
    check("set", [range(AFTER_MAPPED - 2, AFTER_MAPPED + 2)])
    match = mmbits.open("set").which("::1:0:0:0")
    assert match.first in match and match.last in match
    assert MAPPED[5] not in match and IPv4Address(5) not in match and match.last + 1 not in match


@pytest.mark.parametrize("input_count", range(1, 6))
def test_merges_give_the_file_that_a_build_would(input_count):
    for seed in range(4):
        chance = Random(f"{input_count} {seed}")
        bitmaps = chance.sample(range(input_count), chance.randrange(input_count))
        paths = [f"input-{n}" for n in range(input_count)]
        inputs = []
        for n, path in enumerate(paths):
            if n in bitmaps:
                start = chance.choice([0, 2**31 - 2**19, 2**32 - 2**20])
                span = range(start, start + 2**20)
                ranges = some_ranges(chance, span)
                mmbits.build(path, ranges, kind="bitmap", key_rule="ip", span=span, force=True)
            else:
                ranges = some_addresses(chance)
                built(path, map(addresses_of, ranges), key_rule="ip")
            inputs.append(ranges)
        for operation in OPERATIONS:
            ranges = models.merged_ranges(inputs, operation)
            expected = list(map(addresses_of, ranges))
            mmbits.merge("merged", paths, operation, force=True)
            assert list(mmbits.open("merged").ranges()) == expected, (seed, operation)
            assert same("merged", built("expected", expected, key_rule="ip")), (seed, operation)
            assert mmbits.merge_counts(paths, operation) == (list(map(size, inputs)), size(ranges))


def test_spills_change_no_byte():
    chance = Random(1)
    prefixes = [chance.getrandbits(19) for _ in range(400_000)]
    blocks = [
        f"2001:db8:{n >> 15:x}:{n % 2**15 * 2:x}::/{chance.choice([63, 64])}" for n in prefixes
    ]
    blocks += ["2001:db8:3::/48", "10.0.0.0/8"]
    built("set", sorted(blocks), key_rule="ip")
    assert same("set", built("spilled", blocks, key_rule="ip", memory=16 << 20))


def test_real_lists_of_both_families(data):
    def networks(name):
        return list(
            mmbits.open(built(name, (data / name).read_text().split(), key_rule="ip")).networks()
        )

    mixed = set(map(ip_network, (data / "china_mixed.cidr").read_text().split()))
    assert networks("china_mixed.cidr") == sorted(mixed, key=lambda block: (block.version, block))
    assert mmbits.open("china_mixed.cidr").count == 2_012_766_387_090_905_951_852_496_716_052_845
    assert len(networks("microsoft_ipv6.cidr")) == 62
    assert len(networks("clouds_ipv6.cidr")) == 12_872
    assert len(networks("amazon_ipv4.cidr")) == 1752
    assert mmbits.merge_counts(["microsoft_ipv6.cidr", "clouds_ipv6.cidr"], "diff").result == 0
