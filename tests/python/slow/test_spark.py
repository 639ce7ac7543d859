"""In one process, and with executors that are processes of their own. All stay on loopback."""

import filecmp
import os
import signal
import sys
import tempfile
from datetime import timedelta
from hashlib import sha1
from pathlib import Path
from random import Random

import mmbits
import mmbits.spark
import numpy as np
import pyspark
import pytest
from pyspark.sql import SparkSession, functions
from test_docs import run_examples

MASTERS = {"local": "local[2,2]", "cluster": "local-cluster[2,1,1024]"}


@pytest.fixture(scope="module", params=MASTERS)
def spark(request):
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory(dir="/dev/shm") as home:
        # A cluster's workers keep their files under SPARK_HOME. Without its python folder they
        # import the installed pyspark, and not a zip of it that each must compile.
        for name in ("bin", "jars"):
            Path(home, name).symlink_to(Path(pyspark.__path__[0], name))
        Path(home, "RELEASE").touch()
        patch.setenv("SPARK_HOME", home)
        patch.setenv("SPARK_SCALA_VERSION", "2.13")
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_LOCAL_DIRS", home)
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.chdir(home)
        settings = {
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.driver.host": "127.0.0.1",
            "spark.executorEnv.PYTHONPATH": os.environ["PYTHONPATH"],
            "spark.driver.maxResultSize": "70m",
        }
        on_interrupt = signal.getsignal(signal.SIGINT)
        session = (
            SparkSession.builder.master(MASTERS[request.param]).config(map=settings).getOrCreate()
        )
        session.sparkContext.setLogLevel("OFF")
        yield session
        session.stop()
        # Spark leaves its own handler behind, which fails once the session has stopped.
        signal.signal(signal.SIGINT, on_interrupt)

        # The next session needs a JVM with its own environment.
        gateway = pyspark.SparkContext._gateway
        gateway.shutdown()
        gateway.proc.stdin.close()
        gateway.proc.wait()
        pyspark.SparkContext._gateway = pyspark.SparkContext._jvm = None


def same(a, b):
    return filecmp.cmp(a, b, shallow=False)


def failing_once(frame, marker):
    """The second partition's first try dies after all its rows have been taken."""

    def relay(batches):
        yield from batches
        task = pyspark.TaskContext.get()
        if task.partitionId() == 1 and task.attemptNumber() == 0:
            marker.touch()
            raise RuntimeError("made to fail")

    return frame.mapInArrow(relay, frame.schema)


def test_a_self_sized_filter_through_a_tree_of_merges_and_a_retry(spark, data, command):
    domains = data / "domains_large.txt"
    command("build", "-o", "command", domains)
    mmbits.build("python", domains.read_text().split())

    nulls = spark.range(5).select(functions.lit(None).cast("string").alias("value"))
    marker = Path("failed").resolve()
    frame = failing_once(spark.read.text(str(domains)).union(nulls).repartition(10), marker)
    counts = mmbits.spark.build(frame, "value", "spark", partials=10)
    assert counts == mmbits.spark.Counts(keys=74_688, nulls=5)
    assert same("spark", "command") and same("spark", "python")
    assert sorted(os.listdir()) == ["command", "failed", "python", "spark"]


def test_a_bitmap_of_addresses_and_a_log_filtered_by_it(spark, data, command):
    blocks = data / "googlebot_ipv4.cidr"
    command("build", "--bitmap", "--keys", "ip", "-o", "command", blocks)
    mmbits.spark.build(spark.read.text(str(blocks)), "value", "spark", kind="bitmap", key_rule="ip")
    assert same("spark", "command")

    log = spark.read.text(str(data / "apache_access.log"))
    client = functions.split("value", " ")[0]
    expected = command("filter", "--field", 1, "command", data / "apache_access.log").splitlines()
    assert len(expected) == 539
    assert [row.value for row in mmbits.spark.filter(log, client, "spark").collect()] == expected


def test_an_exact_set_of_64_bit_ids_loses_no_new_user_in_an_anti_join(spark):
    users = spark.range(0, 2 * 10**6, 1, 3).select("id", functions.xxhash64("id").alias("user"))
    old = failing_once(users.where("id % 2 = 0"), Path("failed").resolve())
    mmbits.spark.build(old, "user", "spark", kind="exact", key_rule="int", partials=3)
    ids = np.array(users.where("id % 2 = 0").toArrow()["user"])
    mmbits.build("python", ids, kind="exact", key_rule="int")
    assert same("spark", "python")

    new = mmbits.spark.filter(users, "user", "spark", invert=True)
    assert new.groupBy(functions.expr("id % 2")).count().collect() == [(1, 10**6)]


@pytest.mark.parametrize("kind, partitions", [("exact", 2), ("static", 1)])
def test_keys_larger_than_the_driver_takes_at_once(spark, kind, partitions):
    blobs = spark.range(0, 80, 1, partitions).rdd.map(
        lambda row: (Random(row.id).randbytes(2**20),)
    )
    frame = spark.createDataFrame(blobs, "key binary")
    mmbits.spark.build(frame, "key", "spark", kind=kind, key_rule="bytes")
    keys = (Random(n).randbytes(2**20) for n in range(80))
    mmbits.build("python", keys, kind=kind, key_rule="bytes")
    assert same("spark", "python")


def test_text_under_the_rule_bytes_joins_as_spark_does(spark):
    rows = spark.createDataFrame([("a",), (" a",), ("A",), ("",), (None,), ("é",)], "key string")
    right = rows.where("key IN ('a', '', 'é') OR key IS NULL")
    counts = mmbits.spark.build(right, "key", "set", kind="exact", key_rule="bytes")
    assert counts == mmbits.spark.Counts(keys=3, nulls=1)
    for how, invert in ("semi", False), ("anti", True):
        ours = mmbits.spark.filter(rows, "key", "set", invert=invert)
        assert set(ours.collect()) == set(rows.join(right, "key", how).collect())


def test_an_exact_set_of_both_families_of_address(spark, data):
    blocks = data / "china_mixed.cidr"
    frame = spark.read.text(str(blocks)).repartition(2)
    mmbits.spark.build(frame, "value", "spark", kind="exact", key_rule="ip")
    mmbits.build("python", blocks.read_text().split(), kind="exact", key_rule="ip")
    assert same("spark", "python")

    firsts = frame.select(functions.split("value", "/")[0].alias("client"))
    clients = firsts.union(spark.createDataFrame([("::1",), ("10.0.0.1",)], "client string"))
    others = mmbits.spark.filter(clients, "client", "spark", invert=True)
    assert [row.client for row in others.collect()] == ["::1", "10.0.0.1"]


def test_an_exception_frees_a_name_from_a_domain_in_another_partition(spark):
    rules = spark.sparkContext.parallelize([("ads.example",), ("-good.ads.example",)], 2)
    mmbits.spark.build(
        spark.createDataFrame(rules, "name string"), "name", "set", key_rule="domain"
    )
    assert list(mmbits.open("set")) == ["ads.example", "-good.ads.example"]
    hosts = [("X.ads.example",), ("x.good.ads.example",), ("bads.example",)]
    blocked = mmbits.spark.filter(spark.createDataFrame(hosts, "host string"), "host", "set")
    assert [row.host for row in blocked.collect()] == ["X.ads.example"]


@pytest.mark.parametrize("kind", ["exact", "static"])
def test_an_empty_frame_gives_an_empty_set(spark, kind):
    frame = spark.range(3)
    mmbits.spark.build(frame.limit(0), "id", "set", kind=kind, key_rule="uint")
    assert mmbits.spark.filter(frame, "id", "set", invert=True).count() == 3


@pytest.mark.filterwarnings("error::UserWarning")
def test_filtering_sees_a_rebuilt_file_and_passes_nulls_only_when_inverted(spark):
    frame = spark.range(6).selectExpr("nullif(id, 3) AS id")
    mmbits.build("f", ["1", "4"])
    before = mmbits.spark.filter(frame, "id", "f")
    mmbits.build("f", ["0", "5"])
    assert [row.id for row in before.collect()] == [1, 4]
    after = mmbits.spark.filter(frame, "id", "f", invert=True)
    assert [row.id for row in after.collect()] == [1, 2, None, 4]


@pytest.mark.parametrize("window", [None, timedelta(days=1)], ids=["growing", "window"])
def test_a_live_filter_with_stages_filters_a_frame_but_is_not_built(spark, window):
    frame = spark.range(0, 6000, 1, 2)
    with mmbits.create("f", key_rule="int", fpr=1e-9, window=window) as seen:
        seen.update(np.arange(0, 600_000, 2))
        assert len(seen.stages()) > 1
        new = mmbits.spark.filter(frame, "id", "f", invert=True)
        seen.add(1)
        assert [row.id for row in new.collect()] == list(range(1, 6000, 2))
        with pytest.raises(mmbits.ArgumentError, match=f"not {seen.params.kind}"):
            mmbits.spark.build(frame, "id", "other", like=seen.params)


def test_a_static_filter_of_digests_through_a_retry_and_a_frame_filtered_by_it(spark, command):
    rows = spark.range(0, 60_000, 1, 3).selectExpr("id", "sha1(string(nullif(id, 4))) AS digest")
    marker = Path("failed").resolve()
    even = failing_once(rows.where("id % 2 = 0"), marker)
    counts = mmbits.spark.build(even, "digest", "spark", kind="static", key_rule="hex", fpr=1e-9)
    assert counts == mmbits.spark.Counts(keys=29_999, nulls=1)
    members = [n for n in range(0, 60_000, 2) if n != 4]
    lines = "\n".join(sha1(b"%d" % n).hexdigest() for n in members)
    command("build", "--static", "--keys", "hex", "--fpr", 1e-9, "-o", "command", input=lines)
    assert same("spark", "command")
    assert sorted(os.listdir()) == ["command", "failed", "spark"]

    kept = mmbits.spark.filter(rows, functions.upper("digest"), "spark")
    others = mmbits.spark.filter(rows, "digest", "spark", invert=True)
    # The executors have a copy, which even a write in place does not reach.
    os.truncate("spark", 0)
    assert kept.toArrow()["id"].to_pylist() == members
    assert others.toArrow()["id"].to_pylist() == sorted([4, *range(1, 60_000, 2)])


@pytest.mark.parametrize("invert", [False, True])
def test_a_digest_of_another_length_fails_the_job(spark, invert):
    mmbits.build("f", [sha1(b"0").hexdigest()], kind="static", key_rule="hex")
    frame = spark.range(0, 3, 1, 1).selectExpr("if(id = 2, md5('0'), sha1('0')) AS digest")
    with pytest.raises(Exception, match="InvalidKeyError: .* has 32 hex digits.* has 40"):
        mmbits.spark.filter(frame, "digest", "f", invert=invert).collect()


def test_a_static_filter_is_kept_after_a_refusal_and_not_sent_if_damaged(spark):
    frame = spark.range(0, 3, 1, 1).selectExpr("id", "concat(id, ',000') AS text")
    static = mmbits.Params(kind="static", key_rule="int")
    mmbits.spark.build(frame, "id", "f", like=static)
    with pytest.raises(mmbits.ArgumentError, match="no capacity"):
        mmbits.spark.build(frame, "id", "f", like=static, capacity=9)
    with pytest.raises(mmbits.InvalidKeyError, match="thousands separators"):
        mmbits.spark.build(frame, "text", "f", like=static)
    with pytest.raises(Exception, match="made to fail"):
        mmbits.spark.build(
            frame,
            functions.raise_error(functions.lit("made to fail")).cast("long"),
            "f",
            like=static,
        )
    with pytest.raises(mmbits.ExistsError, match="empty"):
        mmbits.spark.build(frame.limit(0), "id", "f", like=static)
    mmbits.build("python", range(3), like=static)
    assert same("f", "python") and sorted(os.listdir()) == ["f", "python"]

    content = bytearray(Path("f").read_bytes())
    content[-1] ^= 1
    Path("f").write_bytes(content)
    with pytest.raises(mmbits.DamagedError, match="^f: damaged"):
        mmbits.spark.filter(frame, "id", "f")


def test_another_tools_filter_is_refused(spark):
    Path("f").write_bytes(bytes.fromhex("0103000000010104000010000080"))
    with pytest.raises(mmbits.FormatError, match="not an mmbits file"):
        mmbits.spark.filter(spark.range(3), "id", "f")


def test_filtering_never_asks_about_a_row_that_a_join_dropped(spark):
    mmbits.build("f", ["1.2.3.4"], key_rule="ip")
    log = spark.createDataFrame([("1.2.3.4", 1), ("-", 2)], "client string, page int")
    visits = log.join(spark.createDataFrame([(1,)], "page int"), "page")
    assert [row.client for row in mmbits.spark.filter(visits, "client", "f").collect()] == [
        "1.2.3.4"
    ]


def test_a_column_of_packed_numbers_is_refused_or_else_told_apart(spark):
    frame = spark.createDataFrame([(b"\t\0",), (b"\n\0",)], "id binary")
    with pytest.raises(Exception, match='key_rule="bytes"'):
        mmbits.spark.build(frame, "id", "f", capacity=9, partials=1)
    mmbits.build("f", [b"\n\0"], key_rule="bytes")
    assert [row.id for row in mmbits.spark.filter(frame, "id", "f").collect()] == [b"\n\0"]


def test_unsigned_keys_come_as_longs_or_whole_decimals(spark):
    wide = spark.createDataFrame([("7",), (str(2**64 - 1),)], "id string")
    wide = wide.select(functions.col("id").cast("decimal(20,0)"))
    mmbits.spark.build(wide, "id", "ids", key_rule="uint")
    mmbits.build("expected", [7, 2**64 - 1], key_rule="uint")
    assert same("ids", "expected")
    assert mmbits.spark.filter(wide, "id", "ids").count() == 2
    assert [row.id for row in mmbits.spark.filter(spark.range(9), "id", "ids").collect()] == [7]
    with pytest.raises(Exception, match="from 0 to"):
        mmbits.spark.filter(spark.range(-1, 0), "id", "ids").collect()


def test_a_column_whose_name_has_a_dot(spark):
    frame = spark.range(2).select(functions.concat("id", functions.lit(".example")))
    mmbits.spark.build(frame, f"`{frame.columns[0]}`", "spark", capacity=9, partials=1)
    mmbits.build("python", ["0.example", "1.example"], capacity=9)
    assert same("spark", "python")
    assert os.stat("spark").st_mode == os.stat("python").st_mode


def test_a_file_above_2_gb(spark, command):
    values = range(0, 2**35, 2**29 + 1)
    command(
        "build",
        "--bitmap",
        "--span",
        f"0:{2**35 - 1}",
        "-o",
        "command",
        input="\n".join(map(str, values)),
    )
    frame = spark.range(values.start, values.stop, values.step, 2)
    mmbits.spark.build(frame, "id", "spark", kind="bitmap", span=range(2**35))
    assert os.path.getsize("spark") > 2**31
    assert same("spark", "command")


def test_refusals_leave_the_old_file(spark):
    mmbits.build("f", [7], key_rule="int")
    frame = spark.range(3).selectExpr("id", "concat(id, ',000') AS text", "id / 2 AS half")
    with pytest.raises(TypeError, match="half is double"):
        mmbits.spark.build(frame, "half", "f", key_rule="int")
    with pytest.raises(mmbits.ExistsError, match="int keys"):
        mmbits.spark.build(frame, "text", "f")
    with pytest.raises(Exception, match="thousands separators"):
        mmbits.spark.build(frame, "text", "f", key_rule="int", capacity=9)
    with pytest.raises(Exception, match="FullError: full: the keys do not fit a capacity of 9;"):
        mmbits.spark.build(spark.range(10**5), "id", "f", key_rule="int", capacity=9)
    with pytest.raises(mmbits.ExistsError, match="empty"):
        mmbits.spark.build(frame.limit(0), "id", "f", key_rule="int", capacity=9)
    assert os.listdir() == ["f"] and 7 in mmbits.open("f")


def test_the_spark_page(monkeypatch):
    monkeypatch.delenv("SPARK_HOME", raising=False)
    monkeypatch.delenv("SPARK_LOCAL_DIRS", raising=False)
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    run_examples("spark.md")
