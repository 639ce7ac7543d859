"""Building a set from a Spark DataFrame, and filtering a DataFrame by one.

Every executor needs this package and PyArrow. No file system has to be shared.
"""

import math
import os
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path as LocalPath
from typing import Unpack

import pyarrow as pa
from pyspark import SparkFiles, StorageLevel, TaskContext
from pyspark.sql import Column, DataFrame, SparkSession, functions, types
from pyspark.sql.pandas.functions import arrow_udf

from . import _native, _pieces, _set
from ._build import Builder, merge
from ._errors import ArgumentError, FullError
from ._keys import call_in_batches
from ._params import (
    ParamChoices,
    Params,
    Path,
    Trait,
    choose_params,
    key_rule_of,
    kinds_with,
    params_to_native,
)
from ._pieces import Assembly, Counts
from ._ranges import RULES_WITH_VALUES

__all__ = ["Counts", "build", "filter", "session"]

# How many files one task merges, on average.
_FAN_IN = 8
# The driver fetches the result in parts of about this size, far below spark.driver.maxResultSize.
_FETCH_SIZE = 64 << 20

_Batches = Iterable[pa.RecordBatch]

# These never change or merge, so one builder must see all of the keys.
_BUILT_WHOLE = (
    kinds_with(Trait.NATIVE).keys()
    - kinds_with(Trait.ADDS).keys()
    - kinds_with(Trait.UNITES).keys()
)


def session() -> SparkSession:
    """The running session, or the one that spark-submit describes, or else a local one."""
    builder = SparkSession.builder.appName("mmbits")
    if not SparkSession.getActiveSession() and "PYSPARK_GATEWAY_PORT" not in os.environ:
        builder = builder.master("local[2]").config("spark.ui.enabled", "false")
        builder = builder.config("spark.driver.bindAddress", "127.0.0.1")
        builder = builder.config("spark.driver.host", "127.0.0.1")
    return builder.getOrCreate()


def _key_column(frame: DataFrame, column: str | Column, params: Params) -> Column:
    """An integer is a key by value where the rule has values, and otherwise by its digits."""
    keys = functions.col(column) if isinstance(column, str) else column
    (field,) = frame.select(keys).schema
    if isinstance(field.dataType, types.IntegralType):
        return keys if key_rule_of(params) in RULES_WITH_VALUES else keys.cast("string")
    # Spark has no unsigned type, and reads Parquet's uint64 as decimal(20,0).
    is_whole_decimal = isinstance(field.dataType, types.DecimalType) and field.dataType.scale == 0
    if is_whole_decimal and params.key_rule == "uint":
        return keys.cast("string")
    if isinstance(field.dataType, types.StringType | types.BinaryType):
        return keys
    raise TypeError(
        f"keys are strings, binary or integers, and {field.name} is {field.dataType.simpleString()}"
    )


def _task_folder() -> tempfile.TemporaryDirectory[str]:
    """On the executor's scratch disk, which Spark clears even if the task is killed."""
    return tempfile.TemporaryDirectory(prefix="mmbits-", dir=SparkFiles.getRootDirectory())


def _task_number() -> int:
    task = TaskContext.get()
    assert task
    return task.partitionId()


@contextmanager
def _only_part_of_the_keys(params: Params) -> Iterator[None]:
    """The library would advise a capacity that holds this task's keys, but not all of them."""
    try:
        yield
    except FullError:
        raise FullError(
            f"full: the keys do not fit a capacity of {params.capacity}; give a larger one, or "
            "none so that the build finds one"
        ) from None


def _sample(params: Params, batches: _Batches) -> Iterator[pa.RecordBatch]:
    estimator = _native.Estimator(params_to_native(params))
    for batch in batches:
        call_in_batches(estimator.add_many, batch.column(0), skip_nulls=True)
    yield pa.record_batch({"sample": [estimator.save()]})


def _absorb(params: Params, samples: Iterable[bytes]) -> _native.Estimator:
    estimator = _native.Estimator(params_to_native(params))
    for sample in samples:
        estimator.absorb(bytes(sample))
    return estimator


def _join_samples(params: Params, batches: _Batches) -> Iterator[pa.RecordBatch]:
    samples = (sample.as_py() for batch in batches for sample in batch.column(0))
    yield pa.record_batch({"sample": [_absorb(params, samples).save()]})


def _find_capacity(keys: DataFrame, params: Params) -> int:
    samples = keys.mapInArrow(partial(_sample, params), "sample binary").repartition(_FAN_IN)
    joined = samples.mapInArrow(partial(_join_samples, params), "sample binary")
    return _absorb(params, (row.sample for row in joined.collect())).capacity()


def _feed(builder: Builder, batches: _Batches) -> Counts:
    counts = Counts()
    for batch in batches:
        keys = batch.column(0)
        builder.update(keys, skip_nulls=True)
        counts = counts.plus(len(keys) - keys.null_count, keys.null_count)
    return counts


def _fill(params: Params, memory: int | None, batches: _Batches) -> Iterator[pa.RecordBatch]:
    with _task_folder() as folder, _only_part_of_the_keys(params):
        path = LocalPath(folder, "partial.mmb")
        with Builder(path, like=params, memory=memory, threads=1) as builder:
            counts = _feed(builder, batches)
        yield from _pieces.cut(path, _task_number(), counts)


def _combine(params: Params, memory: int | None, batches: _Batches) -> Iterator[pa.RecordBatch]:
    with _task_folder() as folder, _only_part_of_the_keys(params):
        assembly = Assembly(LocalPath(folder))
        for batch in batches:
            for index in range(batch.num_rows):
                assembly.add(*(column[index].as_py() for column in batch.columns))
        if assembly.paths:
            path = LocalPath(folder, "merged.mmb")
            merge(path, assembly.paths.values(), memory=memory, threads=1)
            yield from _pieces.cut(path, _task_number(), assembly.counts)


def _in_parts_to_fetch(pieces: DataFrame, params: Params) -> DataFrame:
    if params.kind in kinds_with(Trait.HAS_CAPACITY) | kinds_with(Trait.HAS_SPAN):
        size = _native.planned_size(params_to_native(params))
    else:
        # The size follows the keys. Unlike a cache, a checkpoint does not gather rows in memory.
        pieces = pieces.localCheckpoint(eager=False, storageLevel=StorageLevel.DISK_ONLY)
        size = pieces.count() * _pieces.PIECE_SIZE
    return pieces.repartition(max(1, math.ceil(size / _FETCH_SIZE)), "offset")


def _fetch_keys(keys: DataFrame) -> Iterator[pa.RecordBatch]:
    """Spark hands the driver a whole partition at once, and the frame's own may be of any size."""
    packed = keys.mapInArrow(_pieces.pack_keys, "data binary")
    packed = packed.localCheckpoint(eager=False, storageLevel=StorageLevel.DISK_ONLY)
    ((size,),) = packed.select(functions.sum(functions.length("data"))).collect()
    if size:
        # Parts that are dealt by the row differ in size, so they aim well below the limit.
        for row in packed.repartition(math.ceil(2 * size / _FETCH_SIZE)).toLocalIterator():
            yield _pieces.unpack_keys(row.data)


def build(
    frame: DataFrame,
    column: str | Column,
    path: Path,
    *,
    partials: int | None = None,
    memory: int | None = None,
    force: bool = False,
    **params: Unpack[ParamChoices],
) -> Counts:
    """Publishes, on the driver, the filter, bitmap or exact set that `mmbits build` would make.

    At most `partials` tasks, by default one for each core, each fill a file in `memory` bytes. A
    filter with no capacity costs one more pass over the frame. Nulls are skipped, and counted.

    A static filter has no partial files. Its keys stream to the driver, which builds it in `memory`
    bytes.
    """
    chosen = choose_params(**params)
    kinds = [kind for kind in kinds_with(Trait.UNITES) if kind not in kinds_with(Trait.COUNTS)]
    kinds += sorted(_BUILT_WHOLE)
    if chosen.kind not in kinds:
        raise ArgumentError(f"Spark builds the kinds {', '.join(kinds)}, not {chosen.kind}")
    # mapInArrow looks each column up by its name, and fails on one that has a dot.
    keys = frame.select(_key_column(frame, column, chosen).alias("key"))
    if chosen.kind in _BUILT_WHOLE:
        with Builder(path, like=chosen, force=force, memory=memory) as builder:
            return _feed(builder, _fetch_keys(keys))

    files = partials or frame.sparkSession.sparkContext.defaultParallelism
    if chosen.key_rule == "domain":
        # An exception must meet the names above it, and a union of partial files would lose it.
        files = 1
        keys = keys.repartition(1)
    else:
        keys = keys.coalesce(files)

    # Starting a build checks the parameters and the target, before hours are spent on the keys.
    Builder(path, like=chosen, force=force)._builder.cancel()
    if chosen.kind in kinds_with(Trait.HAS_CAPACITY) and chosen.capacity is None:
        chosen = replace(chosen, capacity=_find_capacity(keys, chosen))

    pieces = keys.mapInArrow(partial(_fill, chosen, memory), _pieces.SCHEMA)
    while files > 1:
        files = math.ceil(files / _FAN_IN)
        groups = pieces.repartition(files, "source")
        pieces = groups.mapInArrow(partial(_combine, chosen, memory), _pieces.SCHEMA)

    beside = os.path.dirname(os.path.realpath(os.fsdecode(path)))
    with tempfile.TemporaryDirectory(prefix=".mmbits-", dir=beside) as folder:
        assembly = Assembly(LocalPath(folder))
        for row in _in_parts_to_fetch(pieces, chosen).toLocalIterator():
            assembly.add(*row)
        if assembly.paths:
            merge(path, assembly.paths.values(), force=force, memory=memory)
        else:
            # A frame with no partitions ran no task.
            with Builder(path, like=chosen, force=force):
                pass
    return assembly.counts


@lru_cache(maxsize=16)
def _mapped(name: str) -> _set.Set:
    """Spark reuses its Python workers, and those of one executor share the file's pages."""
    return _set.open(SparkFiles.get(name), bulk=True)


def _may_be_malformed(key_type: types.DataType, params: Params) -> bool:
    if params.key_rule == "int":
        return not isinstance(key_type, types.IntegralType)
    if params.key_rule == "text":
        return isinstance(key_type, types.BinaryType)
    return params.key_rule in ("uint", "ip", "hex", "host", "domain")


def filter(
    frame: DataFrame, column: str | Column, path: Path, *, invert: bool = False
) -> DataFrame:
    """The rows whose key is in the set at `path` on the driver, or with `invert` the others.

    With an exact set or a bitmap that is a semi-join, or an anti-join. A filter's false positives
    are kept, or with `invert` lost. A null is in no set.

    The set is taken as it is now, and sent once to each executor. A window filter's keys go on
    expiring there.
    """
    # Spark never replaces a file that it has sent, so each snapshot needs a name of its own.
    name = f"{uuid.uuid4()}.mmb"
    context = frame.sparkSession.sparkContext
    snapshot = LocalPath(tempfile.mkdtemp(dir=SparkFiles.getRootDirectory()), name)
    merge(snapshot, [path])
    params = _set.info(snapshot).params
    keys = _key_column(frame, column, params)
    context.addFile(str(snapshot))

    def are_members(batch: pa.Array) -> pa.Array:
        return pa.array(_mapped(name).has_many(batch, skip_nulls=True, threads=1), pa.bool_())

    # Its stubs demand a function type, but giving one prints a warning.
    ask = arrow_udf(are_members, "boolean")  # type: ignore[call-overload]
    if _may_be_malformed(frame.select(keys).schema[0].dataType, params):
        # Otherwise Spark may ask before a join, and fail on a row that is not in the frame.
        ask = ask.asNondeterministic()
    if params.kind in kinds_with(Trait.FORGETS):
        # Otherwise Spark may ask about one row twice, and act on two different answers.
        ask = ask.asNondeterministic()
    is_member = ask(keys)
    return frame.filter(~is_member if invert else is_member)
