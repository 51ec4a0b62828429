"""Generated from schemas/ by scripts/python_types.py. The schemas describe each key."""

# fmt: off
# ruff: noqa: E501, I001
from __future__ import annotations

from typing import Literal, TypedDict

class Report(TypedDict, total=False):
    barriers: Barriers | None
    bound: Bound
    counters: list[CounterSummary]
    coverage: Coverage
    dispatch: Subject
    dispatches: list[DispatchRow]
    findings: list[Finding]
    focus: Focus | None
    hotspots: Hotspots
    irreducible_cycles: list[Site]
    listing: list[InstructionCost] | None
    loops: list[Loop]
    markers: list[Marker]
    matrix: MatrixUse | None
    occupancy: Occupancy
    omitted: Omitted
    omitted_dispatches: int
    run: RunReport | None
    schema_version: int
    selection: ChosenPart | None
    waits: list[WaitSummary]
    wave_time: WaveTime

class Diffs(TypedDict, total=False):
    kernels: list[Diff]
    only_after: list[str]
    only_before: list[str]
    page: str | None
    regression: bool | None
    run: RunDiff | None
    schema_version: int

Address = str

class Barriers(TypedDict):
    at_different_instructions: int
    delays: list[Delay]
    longest_release: int
    meetings: int
    straggler: str
    straggler_share: float
    straggler_share_range: list[float]
    waves_per_workgroup: list[int]

class Bound(TypedDict):
    basis: Standing | None
    disagreement: str | None
    evidence: BoundEvidence
    kind: BoundKind
    runner_up: BoundKind | None
    sources: list[Source]
    summary: str

class BoundEvidence(TypedDict):
    compute_units: int | None
    compute_units_used: int | None
    instructions: int | None
    instructions_run: int | None
    replay: ReplayFigures | None
    share: float | None
    units: list[UnitLoad]

BoundKind = Literal["memory_bandwidth", "memory_latency", "memory", "lds", "matrix", "vector_issue", "scalar_issue", "barrier", "spills", "occupancy", "grid", "instruction_fetch", "unknown"]

class Budget(TypedDict):
    classes: list[BudgetLine]
    matrix_others: float | None
    matrix_own: float | None
    total: float

BudgetLine = TypedDict("BudgetLine", {"class": "Class", "cycles": "float", "hidden": "float | None", "site": "Site | None", "sources": "list[SourceCycles]", "via_barrier": "float | None"})

class CallSummary(TypedDict):
    calls: int
    deviation_ns: float | None
    domain: str
    max_ns: int | None
    mean_ns: float | None
    min_ns: int | None
    name: str
    total_ns: int | None

class ChosenPart(TypedDict):
    description: str
    instructions: int
    waves: int

Class = Literal["work", "vmem-queue", "wait-vmem", "lds-queue", "wait-lds", "wait-smem", "wait-mixed", "alu-stall", "gap", "barrier", "nop", "start", "drain", "unknown", "no-wave", "tail"]

ClassCost = TypedDict("ClassCost", {"blame": "int | None", "class": "Class", "cycles": "int", "exposed": "int | None", "hidden": "int | None"})

class Cost(TypedDict):
    blame: int | None
    cycles: int
    exposed: int | None
    hidden: int | None

class CounterSummary(TypedDict):
    index: int
    max: int
    name: str | None
    samples: int
    total: int
    total_on_traced_units: int

class Coverage(TypedDict):
    chosen_waves: int | None
    complete: bool
    compute_units: int
    context_switches: int
    in_step: bool
    instructions: int
    simds: int
    totals_only: bool
    truncated_waves: int
    unresolved_instructions: int
    warnings: list[Remark]
    waves: int
    workgroups: int | None

Delay = TypedDict("Delay", {"class": "Class", "cycles": "float"})

class DeviceCounter(TypedDict):
    gpu: int | None
    max: float
    name: str
    readings: int
    total: float

class Diagnosis(TypedDict):
    bound: Bound
    findings: list[Finding]
    samples: SampleCheck | None
    source: SourceLine | None
    trace: int | None

class DispatchRow(TypedDict):
    agent: int
    bound: BoundKind | None
    cycles_per_iteration: float | None
    cycles_per_wave: float | None
    deviation: float | None
    error: Remark | None
    explained: bool
    first_finding: Rule | None
    folder: str | None
    gfx_target: str | None
    gfxip: int | None
    gpu_index: int | None
    grid: list[int] | None
    host: str | None
    id: int
    kernel: str | None
    label: str | None
    launch: int | None
    matrix_utilization: float | None
    origin: str | None
    outlier: bool
    pid: int | None
    rank: int | None
    sound: bool | None
    waves: int | None
    workgroup: list[int] | None

class Finding(TypedDict):
    advice: str
    classes: list[Class]
    cycles: float
    evidence: str
    found_in: Source
    idle: IdleCause | None
    outlook: Outlook | None
    rule: Rule
    share: float
    site: Site | None
    title: str

class FlatRoof(TypedDict):
    name: str
    operations_per_second: float

class Focus(TypedDict):
    code_bytes: int
    cycles: Spread
    instructions: float
    iterations: int
    lds_port_cycles: float | None
    loop_id: int | None
    matrix_instructions: float
    pipe_budget: Budget | None
    typical: Typical | None
    wave_budget: Budget
    work: list[KindAmount]
    workgroup_means: WorkgroupMeans

class GpuActivity(TypedDict):
    busy_ns: int
    busy_share: float | None
    collective_ns: int | None
    gfx_target: str | None
    gpu: int
    host: str | None
    launches: int
    name: str | None
    other_idle_ns: int | None
    pid: int | None
    recurring_idle_ns: int | None
    span_ns: int

class HardwareCheck(TypedDict):
    counted_cycles: int
    modelled_cycles: int

class Hotspots(TypedDict):
    classes: list[ClassCost]
    instructions: list[InstructionCost]
    lines: list[LineCost]

class IdleCause(TypedDict):
    call: str | None
    kernel: str | None
    range: str | None
    time_ns: int

IdleCycles = TypedDict("IdleCycles", {"class": "Class", "cycles": "int"})

InstructionCost = TypedDict("InstructionCost", {"blame": "int | None", "class": "Class", "code_object": "int", "cycles": "int", "exposed": "int | None", "hidden": "int | None", "hits": "int", "loop_id": "int | None", "pc": "Address", "source": "SourceLine | None", "text": "str"})

class KernelSummary(TypedDict):
    counted_launches: dict[str, int]
    counters: dict[str, float]
    deviation_ns: float | None
    diagnosis: Diagnosis
    launches: int
    max_ns: int | None
    mean_ns: float | None
    metrics: Metrics
    min_ns: int | None
    name: str
    roofline: Roofline | None
    samples: int
    serialised: bool
    share: float | None
    speed_of_light: list[SpeedOfLight]
    spm: dict[str, float]
    total_ns: int | None

class KindAmount(TypedDict):
    amount: float
    kind: str

Limiter = Literal["wave_slots", "vgprs", "sgprs", "lds"]

class LineCost(TypedDict):
    inclusive: Cost
    self: Cost
    source: SourceLine
    text: str | None

class Loop(TypedDict):
    cycles: int
    cycles_per_iteration: Spread | None
    depth: int
    entries: int
    epilogue_cycles: float | None
    full_iteration_cycles: int
    full_iterations: int
    header: Site
    header_pc: Address
    hot: bool
    id: int
    instructions: float | None
    matrix_instructions: float | None
    matrix_utilization: float | None
    parent: int | None
    pipe_budget: Budget | None
    prologue_cycles: float | None
    share: float
    source: SourceLine | None
    total_trips: int
    trips: Spread | None
    trips_at_least: bool
    wave_budget: Budget | None
    waves: int

class Marker(TypedDict):
    count: int
    cycles_to_next: float | None
    name: str | None
    value: int

class MatrixUse(TypedDict):
    busy_cycles: int | None
    follows_barriers: bool
    hardware: HardwareCheck | None
    idle: list[IdleCycles]
    instructions: int
    longest_queueing: int | None
    opcodes: list[str]
    utilization: float | None
    window_cycles: int | None

class MemorySummary(TypedDict):
    bytes: int | None
    count: int
    deviation_ns: float | None
    max_ns: int | None
    mean_ns: float | None
    min_ns: int | None
    name: str
    total_ns: int | None

class Metrics(TypedDict):
    bytes_per_second: float | None
    bytes_read: float | None
    bytes_written: float | None
    l2_hit_rate: float | None
    launch_ns: float | None
    lds_conflict_share: float | None
    lds_conflicts_per_access: float | None
    matrix_operations: dict[str, float]
    matrix_utilization: float | None
    operations_per_byte: float | None
    operations_per_second: float | None
    roofline: Roof | None
    share_of_peak_bandwidth: float | None
    share_of_peak_operations: float | None
    vector_operations: dict[str, float]
    wait_share: float | None
    work_items: float | None

class Occupancy(TypedDict):
    lds_bytes: int | None
    lds_capacity: int | None
    limit: float | None
    limiter: Limiter | None
    observed_peak: int
    sgprs: int | None
    vgprs: int | None
    waves_by_vgprs: int | None
    waves_per_workgroup: int | None

class Omitted(TypedDict):
    instructions: int
    irreducible_cycles: int
    lines: int
    loops: int
    markers: int
    waits: int

Outlook = Literal["worth_trying", "little_gain", "masked"]

class Partner(TypedDict):
    dispatch_id: int
    duration_ns: int | None
    kernel: str
    pid: int
    start_ns: int | None

class Phase(TypedDict):
    at: int
    blocked: int
    cycles: int
    mean: float
    pipe_busy: int | None
    slowest: Site
    summary: str

class ReplayFigures(TypedDict):
    bytes_in_flight: float
    core_cycles: float
    measured_cycles: float

Resource = Literal["memory_bandwidth", "matrix_operations", "vector_operations", "matrix_pipe", "vector_unit", "lds_port"]

Roof = Literal["memory", "compute"]

class Roofline(TypedDict):
    operations_per_byte: float
    operations_per_second: float
    peak_bandwidth: float | None
    peak_operations: float | None
    roofs: list[FlatRoof]
    uncounted: list[str]

Rule = Literal["memory_saturated", "load_used_at_once", "slow_load", "store_drain", "lds_saturated", "barrier_straggler", "nops", "spills", "agpr_copies", "instruction_cache", "missed_work", "small_grid", "matrix_saturated", "vector_work", "scalar_work", "lds_waits", "shuffles", "scalar_loads", "barriers", "outside_loop", "memory_waits", "lds_bank_conflicts", "launch_gaps", "synchronous_copies", "collectives"]

class RunReport(TypedDict):
    allocations: list[MemorySummary]
    calls: list[CallSummary]
    copies: list[MemorySummary]
    device_counters: list[DeviceCounter]
    explained_kernel: str | None
    findings: list[Finding]
    gpus: list[GpuActivity]
    kernels: list[KernelSummary]
    omitted: dict[str, int]
    origin: str | None
    passes: int
    processes: int
    samples: Samples
    traces: list[TracedLaunch]
    undisturbed: bool
    unmatched: list[Unmatched]
    warnings: list[Remark]

class SampleCheck(TypedDict):
    samples: int
    shares: list[SampledShare]
    summary: str
    typical: bool | None

class SampledInstruction(TypedDict):
    code_object: int | None
    issued: int
    kernel: str | None
    pc: Address | None
    source: SourceLine | None
    stall_reasons: dict[str, int]
    text: str | None
    total: int

class SampledLine(TypedDict):
    issued: int
    source: SourceLine
    stall_reasons: dict[str, int]
    total: int

class SampledShare(TypedDict):
    activity: str
    sampled: float
    traced: float

class Samples(TypedDict):
    instructions: list[SampledInstruction]
    invalid: int
    issued: int
    lines: list[SampledLine]
    stall_reasons: dict[str, int]
    total: int

class Site(TypedDict):
    code_object: int
    pc: Address
    source: SourceLine | None
    text: str

Source = Literal["thread_trace", "counters", "timeline"]

class SourceCycles(TypedDict):
    cycles: float
    source: SourceLine

class SourceLine(TypedDict):
    line: int
    path: str

class Span(TypedDict):
    end: int
    start: int

class SpeedOfLight(TypedDict):
    achieved: float | None
    at_least: bool
    lacks: str | None
    peak: float | None
    resource: Resource
    share: float | None

class Spread(TypedDict):
    max: int
    mean: float
    min: int
    p5: int
    p50: int
    p95: int

Standing = Literal["measured", "modelled"]

class Step(TypedDict):
    at: int
    cycles: int
    instruction: Site
    mean: float
    pipe_busy: int | None

class Subject(TypedDict):
    agent: int
    folder: str | None
    gfx_target: str | None
    gfxip: int | None
    gpu_index: int | None
    grid: list[int] | None
    host: str | None
    id: int
    kernel: str | None
    label: str | None
    launch: int | None
    origin: str | None
    pid: int | None
    rank: int | None
    workgroup: list[int] | None

class TracedLaunch(TypedDict):
    dispatch_id: int
    kernel: str | None
    partner: Partner | None
    pid: int | None

class Typical(TypedDict):
    iteration: int | None
    mean_off_path: float
    path_share: float
    phases: list[Phase]
    span: Span
    steps: list[Step] | None
    wave: str

Unit = Literal["matrix", "vector", "scalar", "lds", "address"]

class UnitLoad(TypedDict):
    cycles: float
    share: float
    unit: Unit

class Unmatched(TypedDict):
    counted: int
    kernel: str
    traced: int

WaitSummary = TypedDict("WaitSummary", {"class": "Class", "cost": "float | None", "culprit": "Site | None", "distance": "int | None", "estimated": "bool", "executions": "int", "in_focus": "bool", "latency": "int | None", "least_latency": "int | None", "loop_carried": "bool", "mean_distance": "float | None", "retired": "float", "stall_cycles": "int", "stalled": "int", "wait": "Site"})

class Remark(TypedDict):
    code: str
    hint: str | None
    message: str

class WaveTime(TypedDict):
    cycles_per_wave: Spread | None
    epilogue: int
    loops: int
    other: int
    prologue: int
    total: int

class WorkgroupMeans(TypedDict):
    count: int
    max: float
    min: float

Basis = Literal["cycles_per_iteration", "cycles_per_matrix_cycle", "cycles_per_wave", "simd_cycles_per_wave"]

class Change(TypedDict):
    after: float
    before: float
    change: float

ClassChange = TypedDict("ClassChange", {"after": "float", "before": "float", "change": "float", "class": "Class", "source": "SourceLine | None"})

class DiagnosisChange(TypedDict):
    bound_moved: bool | None
    gone: list[Rule]
    new: list[Rule]
    stayed: list[Rule]

class Diff(TypedDict):
    after: Side
    basis: Basis
    before: Side
    classes: list[ClassChange]
    diagnosis: DiagnosisChange | None
    groups: list[GroupChange]
    interval: Interval | None
    lines: list[GroupChange]
    loops: list[LoopChange]
    matched_instructions: int
    matrix: Change | None
    moved_to: list[Class]
    omitted: int
    percent: float
    selection: str | None
    total: Change
    verdict: Verdict
    warnings: list[Remark]
    wave_classes: list[ClassChange]

GroupChange = TypedDict("GroupChange", {"after": "float", "before": "float", "change": "float", "class": "Class", "instructions": "list[int]", "mnemonic": "str | None", "source": "SourceLine | None"})

class Interval(TypedDict):
    confidence: float
    high: float
    low: float

class KernelChange(TypedDict):
    bounds: list[BoundKind]
    counters: dict[str, Change]
    interval: Interval | None
    launches: Change
    mean_ns: Change | None
    name: str
    percent: float | None
    regression: bool
    speed_of_light: list[ResourceChange]
    total_ns: Change | None
    verdict: Verdict

class LoopChange(TypedDict):
    cycles_per_iteration: Change
    header_pcs: list[Address]
    ids: list[int]
    similarity: float
    trips: Change

class ResourceChange(TypedDict):
    after: float
    before: float
    change: float
    resource: Resource

class RunDiff(TypedDict):
    findings: list[list[Finding]]
    idle_ns: Change | None
    kernels: list[KernelChange]
    omitted: int
    only_after: list[str]
    only_before: list[str]
    origins: list[str | None]
    total_ns: Change
    warnings: list[Remark]

class Side(TypedDict):
    bound: Bound
    cycles: float
    cycles_per_wave: float
    dispatch: Subject
    dispatch_ids: list[int]
    findings: list[Finding]
    header_pc: Address | None
    instructions: int
    iterations: int
    matrix_cycles: float | None
    matrix_utilization: float | None
    traced_dispatches: int
    waves_per_simd: int
    workgroup_means: WorkgroupMeans

Verdict = Literal["faster", "slower", "unchanged", "within_noise", "too_few_workgroups", "not_comparable"]
