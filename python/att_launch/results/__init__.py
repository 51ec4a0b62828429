"""The types of what the commands return, for type checkers. The values are plain dicts and lists."""

from typing import Any, TypedDict

from ._generated import *  # noqa: F403
from ._generated import Finding, KernelSummary


class View(TypedDict):
    """What `att-launch view` prints. `output` is the page."""

    schema_version: int
    output: str
    bytes: int
    dispatches: list[dict[str, Any]]
    run: dict[str, Any] | None
    warnings: list[dict[str, Any]]


class _AnyExport(TypedDict):
    schema_version: int
    output: str
    format: str
    tables: list[str]
    warnings: list[dict[str, Any]]


class Export(_AnyExport, total=False):
    """What `att-launch export` prints: `dispatches` for waves, and the other three for records."""

    dispatches: list[dict[str, Any]]
    files: list[str]
    other_tables: list[str]
    processes: list[dict[str, Any]]


class _AnyProfile(TypedDict):
    schema_version: int
    att_launch_version: str
    hostname: str
    working_directory: str
    application: list[str]
    command: list[str]
    command_display: str
    root: str
    gpu: str | None
    kernel_regex: str | None
    dispatch: int | str | None
    target_cu: int
    shader_engine_mask: str
    simd_select: str
    activity: int
    options: dict[str, str | None]
    capability: dict[str, Any] | None
    origin: str | None
    sdk: dict[str, Any] | None
    decoder: str | None
    gpus: list[dict[str, Any]]
    processes: list[dict[str, Any]]
    ui_directory: str | None
    dispatches: list[dict[str, Any]]
    warnings: list[dict[str, Any]]
    passes: list[dict[str, Any]]


class Profile(_AnyProfile, total=False):
    """What `att-launch profile` prints: the manifest, and after a real run the verdicts and the page."""

    dry_run: bool
    returncode: int
    validation: dict[str, Any]
    chosen_launches: list[dict[str, Any]]
    findings: list[Finding]
    kernels: list[KernelSummary]
    page: str | None
