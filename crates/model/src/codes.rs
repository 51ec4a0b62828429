//! Every error, warning and note, defined once: its stable code, its cause and what to do.
//!
//! The tables in `docs/troubleshooting.md` come from this one. After a change, run
//! `UPDATE_DOCS=1 cargo test -p att-model --test codes`.

use std::fmt;

/// Takes sections, each a heading and rows of `Variant = "text", "cause", "hint";`.
macro_rules! codes {
    ($(
        $(#[$about:meta])*
        $section:ident $heading:literal {
            $($variant:ident = $text:literal, $cause:literal, $hint:literal;)+
        }
    )+) => {
        /// What went wrong, for scripts to match. A code's text never changes once released.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Code {
            $($(#[doc = $cause] $variant,)+)+
        }

        /// A group of codes, which is one table of the troubleshooting page.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Section {
            $($(#[$about])* $section,)+
        }

        impl Section {
            /// The title of its table, in Markdown.
            pub const fn heading(self) -> &'static str {
                match self {
                    $(Self::$section => $heading,)+
                }
            }
        }

        impl Code {
            /// Every code, section by section.
            pub const ALL: &'static [Self] = &[$($(Self::$variant,)+)+];

            /// The stable `snake_case` text.
            pub const fn as_str(self) -> &'static str {
                match self {
                    $($(Self::$variant => $text,)+)+
                }
            }

            /// The cause in general, as one line of Markdown. An error's message names the case.
            pub const fn cause(self) -> &'static str {
                match self {
                    $($(Self::$variant => $cause,)+)+
                }
            }

            /// What to do in general, as a terminal shows it. It is empty if there is nothing to do.
            pub const fn hint(self) -> &'static str {
                match self {
                    $($(Self::$variant => $hint,)+)+
                }
            }

            /// Where the troubleshooting page lists it.
            pub const fn section(self) -> Section {
                match self {
                    $($(Self::$variant)|+ => Section::$section,)+
                }
            }
        }
    };
}

impl Code {
    /// The code with this text. A file from a later release may hold one that is unknown here.
    pub fn parse(text: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|code| code.as_str() == text)
    }
}

impl PartialEq<Code> for String {
    fn eq(&self, code: &Code) -> bool {
        self == code.as_str()
    }
}

impl fmt::Display for Code {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.as_str())
    }
}

codes! {
    /// A flag, a variable or an input file is wrong.
    Usage "Flags and options" {
        Usage = "usage", "A flag, an argument or a variable is wrong.", "see the command's --help";
        InvalidOption = "invalid_option",
            "A value is outside its limit, or not of its kind.",
            "give a value within the limit that the message names";
        UnknownOption = "unknown_option",
            "A key or a `ROCP_ATT_*` variable names no option.", "correct the name, or unset it";
        UnsupportedOption = "unsupported_option",
            "An option of rocprofv3 has no counterpart.",
            "leave it out; for an input file, --skip-unsupported makes this a warning";
        OptionDropped = "option_dropped",
            "Warning: an option or a key that rocprofv3 accepts has no effect here, or none on this GPU.",
            "leave it out";
        ConflictingOptions = "conflicting_options",
            "Options exclude or need each other.", "drop one of them, or add the one that is needed";
        GpuLimit = "gpu_limit",
            "This GPU cannot work with a value, so it is not traced.", "give a value within the GPU's limit";
        UnknownCounter = "unknown_counter",
            "The GPU has no counter of that name for this service. A warning if another GPU has.",
            "take a name from att-launch list";
        CountersDoNotFit = "counters_do_not_fit",
            "A hardware block has too few counters for the set, and no launcher can run the application again.",
            "collect the sets that the message names in separate runs";
        ExtraCountersInvalid = "extra_counters_invalid",
            "The file after `-E` is broken, or a formula in it names no counter.", "correct the file";
        InputFileInvalid = "input_file_invalid",
            "The file after `-i` is broken, or has more than 1 MiB or 256 jobs.", "correct the file";
    }

    /// What the driver, the GPUs and ROCm lack.
    Machine "The machine" {
        DeviceMissing = "device_missing",
            "`/dev/kfd` or a render node is absent.",
            "load the amdgpu driver; give a container /dev/kfd and /dev/dri";
        DevicePermissionDenied = "device_permission_denied",
            "`/dev/kfd` or a render node cannot be opened.", "join the device's group, and log in again";
        DriverTooOld = "driver_too_old",
            "SDK 1.4 or later meets a KFD interface below 1.20. The launcher and the Python package mend \
             that, unless the variable is 0.",
            "set ROCPROFILER_SQTT_FORCE_HSA=1";
        SdkNotFound = "sdk_not_found",
            "There is no rocprofiler-sdk of ROCm 7.0 or later; without it, ROCm's register library aborts \
             the application.",
            "install the package rocprofiler-sdk of the application's ROCm";
        SdkTooOld = "sdk_too_old", "The SDK has no thread trace.", "use ROCm 7.0 or later";
        SdkUnusable = "sdk_unusable",
            "The SDK lacks a function that the tool needs.", "use ROCm 7.0 or later";
        SdkRefused = "sdk_refused",
            "The SDK refused a call.", "run again with ROCPROFILER_LOG_LEVEL=info for its reason";
        NoCounterList = "no_counter_list",
            "Counters were asked for, and the SDK has no list of them.",
            "set ROCPROFILER_METRICS_PATH to a matching ROCm's share/rocprofiler-sdk folder";
        ServiceUnavailable = "service_unavailable",
            "The SDK, the driver or the GPU lacks counters, SPM or that method of PC sampling.",
            "see what att-launch list offers";
        UnknownCallbackAbi = "unknown_callback_abi",
            "The SDK delivered data in a form that this release does not know.",
            "update att-launch, or report the SDK's version";
        DuplicateRocm = "duplicate_rocm",
            "Warning: two copies of HIP, HSA or the SDK are mapped, often the system's and a wheel's. Only \
             the first SDK to call is served.",
            "take the system's copy off LD_LIBRARY_PATH and LD_PRELOAD";
        QueueOverflow = "queue_overflow",
            "Warning: SDK 1.3.2 to 1.4.1 runs on the ROCr of 7.2, 7.11 or 7.12, where both queue paths have \
             a fault.",
            "run without graphs, or use ROCm 7.13 or later";
        RoctxNotFound = "roctx_not_found",
            "Warning: `--roctx-range` has no `librocprofiler-sdk-roctx` to preload from the application's \
             ROCm.",
            "put that release's library in LD_PRELOAD";
        NoGpu = "no_gpu", "`--gpu idle` found no GPU.", "see what `att-launch probe` finds";
        NoIdleGpu = "no_idle_gpu", "`--gpu idle` found every GPU in use.", "wait, or name one with --gpu N";
        NoSuchGpu = "no_such_gpu", "`--gpu` names no visible GPU.", "take a number from `att-launch probe`";
        GpuAmbiguous = "gpu_ambiguous",
            "`--gpu` has an id that several partitions share.", "give the partition's number instead";
        GpuRepeated = "gpu_repeated", "`--gpu` names one GPU twice.", "name each GPU once";
        GpuBusy = "gpu_busy", "Warning: something else uses the chosen GPU.", "use --gpu idle";
        HipccNotFound = "hipcc_not_found", "The self-test has no compiler.", "name one with --hipcc";
        NoCacheFolder = "no_cache_folder",
            "The tool library or the replay runtime cannot be unpacked anywhere.",
            "set XDG_CACHE_HOME to a folder that you can write to and run programs from";
        ToolPathUnusable = "tool_path_unusable",
            "The tool library's path holds a colon.", "set ATT_LAUNCH_TOOL_LIBRARY to a path without one";
    }

    /// How the traced program started and ended.
    Application "The application" {
        ApplicationNotStarted = "application_not_started",
            "The program was not found, or is not executable.", "check the command after --";
        AttachImpossible = "attach_impossible",
            "The process of `--attach` is not yours or was not started ready for it, or ROCm's attach program is missing.",
            "start the process with ROCP_TOOL_ATTACH=1";
        ApplicationFailed = "application_failed",
            "The application failed. What arrived is decoded.",
            "see its own output, and whether it also fails untraced";
        Interrupted = "interrupted",
            "The application, or the launcher, was signalled.",
            "if nothing was decoded, run `att-launch decode` on the root";
        Timeout = "timeout",
            "`--timeout` ran out, or a wait of the API ended before the data arrived.",
            "raise the timeout; kernels that wait for each other can hang when traced";
        DiedInSetup = "died_in_setup",
            "The application died while the SDK set the trace up.",
            "the SDK gives its reason on the application's stderr, and more with ROCPROFILER_LOG_LEVEL=info";
        RetryInJob = "retry_in_job",
            "`profile` and `--retry` cannot run one rank of `mpirun` or `srun` again. For `--retry` it is a warning.",
            "put att-launch before them";
        PassLeftOut = "pass_left_out",
            "Warning: `profile` left out a run, for `--passes` or because collectives could deadlock in it.",
            "raise --passes, or see --serialize-collectives";
        LaunchNotRepeated = "launch_not_repeated",
            "Warning: a launch that `profile` chose did not come again in a later run, so it lacks that run's figures.",
            "make the application deterministic, or choose an early launch with --launch";
        NoThread = "no_thread",
            "The journal's thread could not start, so launches are written only with each trace and at \
             exit.",
            "raise the limit on processes or memory";
    }

    /// The application ran, and no trace arrived.
    NothingTraced "Nothing was traced" {
        ToolNotLoaded = "tool_not_loaded",
            "No process loaded the tool: registration is switched off, HIP was built without it, there is \
             no driver, no process started HIP or HSA, or the variables were dropped.",
            "run att-launch inside any sudo, ssh or container, and leave registration on";
        UnderRocprofv3 = "under_rocprofv3",
            "`rocprofv3 --att` traces the same process, so this tool does not.", "use one of the two";
        NoGpuSelected = "no_gpu_selected",
            "The options fit no GPU.", "check --gpu-index and --gpu-name against `att-launch probe`";
        NoKernelLaunched = "no_kernel_launched",
            "The runtime started, but ran no kernel.", "check that the application reaches its GPU work";
        NothingRecorded = "nothing_recorded",
            "Warning: the tool ran, but a service that was asked for has no record.",
            "check the filters, and that the application does what the service records";
        NoKernelMatched = "no_kernel_matched",
            "The regexes let no kernel through. The five closest names are shown.",
            "list the names with `att-launch kernels`";
        KernelOnOtherGpu = "kernel_on_other_gpu",
            "The kernels ran on an untraced GPU.", "name that GPU with --gpu-index";
        NoLaunchCounted = "no_launch_counted",
            "All launches fell in the warm-up, outside the ROCTx range, or in a pause.",
            "lower --after, or check --roctx-range";
        TooFewLaunches = "too_few_launches",
            "The kernel had fewer launches than the number asked for. A warning if part of the list was \
             reached.",
            "choose a lower launch number";
        DispatchIdNotFound = "dispatch_id_not_found",
            "No chosen launch had the dispatch id. The kernel's ids are shown.",
            "give one of those to --dispatch-id";
        NoRegion = "no_region",
            "With `--selected-regions`, no region came.", "call roctxProfilerResume(0) before the launches";
        NeverTriggered = "never_triggered",
            "With `--on-trigger`, no trigger came.", "run `att-launch trigger` while the application runs";
        TraceNotDelivered = "trace_not_delivered",
            "A trace began, and its data never came: the application ended or detached first, or had shut \
             HSA down under SDK 1.3.2.",
            "let the application synchronise before it ends";
    }

    /// A trace arrived, and shows less than was wanted.
    Quality "The trace is empty or misleading" {
        NoWavesOnCu = "no_waves_on_cu",
            "The grid missed the traced CU. A warning while another dispatch has waves.",
            "move --target-cu or widen --shader-engine-mask to where the waves ran";
        NoWaves = "no_waves",
            "No wave ran on the traced CU, or none with a PC. A warning while another engine or dispatch \
             has waves.",
            "try another --target-cu, more shader engines, or a larger grid";
        TraceEmpty = "trace_empty", "An engine delivered no data, which is normal if it ran nothing.", "";
        TraceAllZeros = "trace_all_zeros",
            "An engine delivered only zeros. A warning while another has waves.",
            "take it out of --shader-engine-mask";
        BufferFull = "buffer_full",
            "An engine came within 8 KiB of its share of the buffer, or the SDK said that it was full.",
            "raise --buffer-size, or trace fewer shader engines";
        DataLost = "data_lost",
            "Tokens came faster than the hardware could write them, and it dropped packets.",
            "raise --counter-period, or trace fewer shader engines or SIMDs";
        PowerLevel = "power_level",
            "Warning: an RDNA 3 or 4 GPU gave only empty traces, at a power level such as `auto`.",
            "try the level profile_standard";
        CountersSuspect = "counters_suspect",
            "Warning: counters are zero or wrong for a known reason, which the message gives.",
            "remove that reason, and collect them again";
        SpmDataLost = "spm_data_lost",
            "Warning: SPM made data faster than it was read, so its intervals have gaps.",
            "raise --spm-sample-interval, or stream fewer counters";
        SamplesInvalid = "samples_invalid",
            "Warning: the hardware marked more than half of the PC samples invalid.",
            "raise --pc-sampling-interval";
        AtypicalLaunch = "atypical_launch",
            "Warning: the traced launch's time is far off that of the kernel's other launches.",
            "trace the launch that the message names, or use --after";
        NoLineInfo = "no_line_info",
            "Warning: no instruction that ran has a source line.",
            "build HIP with -gline-tables-only or -g; run Triton with TRITON_DISABLE_LINE_INFO=0 \
             TRITON_ALWAYS_COMPILE=1";
        MaxTracesReached = "max_traces_reached",
            "Warning: a chosen launch ran untraced.", "narrow the filters, or raise --max-traces";
    }

    /// Calls from a harness, and the commands that serve one.
    Api "The APIs, `trigger` and `replay`" {
        TooLate = "too_late",
            "The SDK has started, so the tool cannot start or take options any more.",
            "configure before the first HIP call, or use the launcher";
        NotConfigured = "not_configured", "The tool has not started.", "configure it first";
        Ended = "ended",
            "The SDK has ended or detached the tool.", "ask for traces before the runtime shuts down";
        AlreadyTraced = "already_traced",
            "Another copy of the library traces the process.",
            "use that copy's API, or run without injection";
        RankNotSelected = "rank_not_selected",
            "The option `ranks` leaves this process out.", "add its rank, or trace nothing in it";
        InvalidArgument = "invalid_argument", "An argument is null or unknown.", "check the call";
        LauncherFailed = "launcher_failed",
            "The child process that decodes gave no result.", "run `att-launch decode` on the root";
        NotFinished = "not_finished",
            "Python: results were asked for inside the block.", "read them after the block";
        StatsInvalid = "stats_invalid",
            "Python: the file is no table of statistics.", "name a stats CSV of a bundle";
        NotUtf8 = "not_utf8",
            "`env --json` cannot hold a path that is not UTF-8.", "leave out --json, or rename the path";
        NotListening = "not_listening",
            "No process of the root listens for triggers.", "start the application with --on-trigger";
        TriggerTimeout = "trigger_timeout",
            "No launch matched the trigger in time.", "check --kernel-regex, or raise --timeout";
        TriggerIncomplete = "trigger_incomplete",
            "Warning: fewer launches than `--count` matched in time.", "raise --timeout, or lower --count";
        NothingToReplay = "nothing_to_replay",
            "The path holds no raw trace, or does not say which chip made it.",
            "give a raw capture with its code objects";
        ReplayFailed = "replay_failed",
            "The replay runtime cannot be loaded, no GPU is visible, or an attach or a child failed.",
            "see the lines before it on stderr";
        KernelUnknown = "kernel_unknown",
            "Warning: the capture does not say which kernel ran, so it is replayed without a name.",
            "keep its .out file beside it, and give --load-address ID=ADDRESS";
    }

    /// What a path holds, and what the selectors leave of it.
    Finding "Finding and choosing traces" {
        NotACapture = "not_a_capture",
            "The path is no capture, bundle or archive.", "give the folder that holds the traces";
        NoTrace = "no_trace",
            "There is no trace at all. In Python, no launch of the block matched.",
            "check the path, or the capture's filters";
        NoRawTraces = "no_raw_traces",
            "There is no `.att` file to decode.", "give the folder that holds the .att and .out files";
        PcSamples = "pc_samples",
            "The bundle holds PC samples, not a thread trace.", "take a thread trace of the kernel";
        RecordsInvalid = "records_invalid",
            "A CSV or JSON file of records cannot be read. Among other files, it is left out with a warning.",
            "give the file as the profiler wrote it";
        RecordsIncomplete = "records_incomplete",
            "Warning: some records are damaged or were lost, or a spreadsheet has rounded their times away.",
            "give the files as they were written, or capture again";
        CounterSuspect = "counter_suspect",
            "Warning: a counter's value is no finite number or may be wrong on this chip, or a metric needs to know the chip.",
            "follow the message; --chip names the chip";
        LaunchUnmatched = "launch_unmatched",
            "Warning: a counted or traced launch has no partner in the timed pass, so nothing is joined to it.",
            "make the application launch the same kernels in every run, as with a fixed seed and no autotuning";
        TooDeep = "too_deep",
            "Warning: folders more than eight levels down were not searched.", "name a folder nearer to them";
        StrayFile = "stray_file",
            "Note: a file such as `x (1).att` is a copy or has no usable name, and was passed over.",
            "if it is wanted, give it its original name in a folder of its own";
        DuplicateDispatch = "duplicate_dispatch",
            "Note: the same dispatch lies in two places, and counts once.", "";
        TotalsOnly = "totals_only",
            "Warning: only each instruction's totals are there, so there are hotspots but no loops, waits \
             or timeline.",
            "for those, give the whole bundle or the raw trace";
        NoSuchDispatch = "no_such_dispatch",
            "No trace has that dispatch id. Those that exist are listed.", "choose one of them";
        DispatchAmbiguous = "dispatch_ambiguous",
            "The command takes one dispatch, and there are several.", "choose one with --dispatch-id";
        NothingSelected = "nothing_selected",
            "The selectors leave no dispatch, wave or full iteration.", "widen or drop a selector";
    }

    /// Raw traces, their code, and the libraries that read them.
    Decoding "Decoding" {
        TraceTruncated = "trace_truncated",
            "A trace ends before its waves do, inside a 32-byte block, or short of the size in the journal; \
             or the journal names it, and it is absent.",
            "copy the file again, or capture with a larger --buffer-size";
        TraceInvalid = "trace_invalid",
            "The file is no thread trace, or is damaged. What came before the damage is kept.",
            "copy the file again";
        OutOfStep = "out_of_step",
            "Some instructions have no PC, or lines were skipped, so some PCs may be wrong.",
            "check that the code objects are those that ran";
        FileUnreadable = "file_unreadable",
            "A trace or its code cannot be read here: no permission, or too little address space.",
            "check the permissions and ulimit -v";
        CodeObjectMissing = "code_object_missing",
            "A `.out` file is absent, or a code object could not be read as it loaded.",
            "put the run's .out files beside its traces";
        CodeObjectWrong = "code_object_wrong",
            "A `.out` file is no ELF file, or is not the code that ran.",
            "put the run's own .out files beside its traces";
        LoadAddressUnknown = "load_address_unknown",
            "Code ran at an address that nothing explains.", "give --load-address ID=ADDRESS";
        ResultsInvalid = "results_invalid",
            "The load addresses in rocprofv3's `results.json` cannot be read.",
            "if the trace has no markers, give them with --load-address ID=ADDRESS";
        JournalInvalid = "journal_invalid",
            "The journal has no `process` line. The traces beside it still decode.", "copy the journal again";
        JournalVersion = "journal_version", "A later release wrote the journal.", "update att-launch";
        DecoderNotFound = "decoder_not_found",
            "No usable decoder library of AMD's lies where it was sought.",
            "name its folder with --decoder-dir, or use --decoder builtin";
        DecoderCrashed = "decoder_crashed",
            "AMD's library ended its process, which costs the rest of that file.", "use --decoder builtin";
        DecoderOld = "decoder_old",
            "Warning: a bundle may come from a decoder before 0.2.0, or such a library was passed over.",
            "give the raw trace; to run an old library all the same, add --decoder library";
        NoDisassembler = "no_disassembler",
            "The capture's `disassembly.json.gz` is missing or lacks an instruction, and no comgr or LLVM here \
             knows the chip.",
            "copy that file with the capture, install ROCm or a newer LLVM, or name a library in \
             ATT_LAUNCH_DISASSEMBLER";
        BundleExists = "bundle_exists",
            "Every bundle is there already.", "replace them with --force, or write elsewhere with --output";
        BundleHasMore = "bundle_has_more",
            "The bundle that is there holds more than the new one would, so it stays.",
            "write elsewhere with --output";
        FileKept = "file_kept",
            "Warning: a changed file of the old bundle stays, or became `NAME.replaced`.",
            "remove it if you do not need it";
    }

    /// What `validate` finds in a bundle and its root.
    Validation "Validation" {
        BundleFileMissing = "bundle_file_missing",
            "A bundle lacks `code.json`, `filenames.json`, `occupancy.json`, a file that the index names, a \
             state's `wstates*` or its stats CSV; or a CSV lacks its folder. A warning for a source copy.",
            "copy the whole root again, or decode it with --force";
        BundleInvalid = "bundle_invalid",
            "A file of the bundle does not parse, or has the wrong shape.",
            "copy the file again, or decode with --force";
        BundleInconsistent = "bundle_inconsistent",
            "A row id is not in `code.json`, a wave differs from its index entry or has none, or the sums \
             differ between wave files, `code.json` and the CSV.",
            "decode again with --force";
        BundlePrerelease = "bundle_prerelease",
            "The bundle has the pre-release 3.0.0 format, whose code rows the viewer drops. `report`, \
             `view`, `export` and `window` read it.",
            "use `att-launch view`, or decode its raw traces again";
        BundleLegacy = "bundle_legacy",
            "The bundle has the format of rocprofv2, which no command reads.", "capture again";
        BundlePartial = "bundle_partial",
            "Warning: the bundle was made with `--stats-only` or `--waves`.",
            "for all waves, decode with --force and without those flags";
        NotDecoded = "not_decoded",
            "There are only raw traces. A warning if some dispatches have a bundle. In Python, the trace \
             was not decoded.",
            "run `att-launch decode`";
        TooFewPcs = "too_few_pcs",
            "Under half of an engine's instructions have a PC.",
            "decode again with the code objects that ran";
        RowIdsShared = "row_ids_shared",
            "Warning: rocprofv3 gave several instructions one id. The one nearest to the previous \
             instruction is taken.",
            "decode its raw traces again with --force";
        RawMissing = "raw_missing",
            "A root with some raw files lacks a bundle's `.att` or every `.out`. A note if it holds only \
             bundles.",
            "keep the raw files with the bundles";
        RawChanged = "raw_changed", "An `.att` has changed size since it was decoded.", "copy the file again";
        SidecarInvalid = "sidecar_invalid",
            "An `att_info_*.json` does not parse.", "decode again with --force";
        DatabaseInvalid = "database_invalid",
            "A results database cannot be read, or fails SQLite's integrity check.", "copy the file again";
        DatabaseMissing = "database_missing",
            "Note: there is no results database; the viewer needs none.", "";
        CountersUnnamed = "counters_unnamed",
            "Note: counter samples have no names, so the viewer plots none.", "decode with --counter-names";
        PcsUnchecked = "pcs_unchecked",
            "Note: raw traces were checked with neither their `disassembly.json.gz` nor a disassembler.",
            "copy that file with the capture, or validate where comgr or LLVM is installed";
        UnfinishedWork = "unfinished_work",
            "Warning: an interrupted run left a `.att-partial-*`.", "run `att-launch decode`, or remove it";
    }

    /// What keeps a trace from being explained or shown whole.
    Analysis "`report`, `window`, `view` and `export`" {
        NoLoop = "no_loop",
            "The loop that was named did not run, or there is no loop at all.",
            "list the loops with `report --show loops`";
        SeveralKernels = "several_kernels",
            "Warning: the waves of one trace began at different addresses, so the figures mix kernels.",
            "capture one launch, with --serialize-all if other queues are busy";
        UnknownMatrixOpcode = "unknown_matrix_opcode",
            "Warning: a matrix opcode has no model, so there is no pipe budget.",
            "read the wave budget, which stands";
        MatrixModelContradicted = "matrix_model_contradicted",
            "Warning: on gfx9, a matrix instruction issued while the modelled pipe was busy.",
            "distrust the matrix pipe's figures";
        OccupancyContradicted = "occupancy_contradicted",
            "Warning: more waves ran than the kernel's resources allow.",
            "distrust the limiter, and check --chip";
        MarkerNotFound = "marker_not_found",
            "The marker of `window` matches no instruction that ran.",
            "find one with `report --show listing`";
        MarkerAmbiguous = "marker_ambiguous",
            "The marker matches several instructions. Up to 20 are listed.",
            "choose one with --loop-pc or --code-id";
        WaveNotFound = "wave_not_found",
            "There is no such wave.", "leave out --wave, or name a wave file of the bundle";
        IntervalInvalid = "interval_invalid",
            "The iterations are out of order, or do not all exist.", "check --first and --last";
        ContextSwitch = "context_switch",
            "Warning: the wave was switched out in the window.", "choose other iterations, or another wave";
        PageLimit = "page_limit",
            "Warning: waves, events or tracks did not fit in the page.",
            "narrow the selectors, or raise --max-instructions or --max-events";
        ExportCut = "export_cut",
            "Warning: the limit on records ended a dispatch early.",
            "export the rest with --cycles, or raise --max-records";
        RecordsLeftOut = "records_left_out",
            "Warning: the chosen formats have no place for some of the records.",
            "write csv or json too, which hold every kind";
    }

    /// Why two sides are hard to compare.
    Diff "`diff`" {
        NoCommonKernel = "no_common_kernel",
            "The sides have no kernel in common.",
            "choose one on each side with --before-dispatch and --after-dispatch";
        NotComparable = "not_comparable",
            "`--fail-above` has nothing that it can judge.", "see the warnings, capture both sides alike, and trace several launches";
        GpusDiffer = "gpus_differ",
            "Warning: the sides ran on different chips.", "capture both on one kind of GPU";
        DecodersDiffer = "decoders_differ",
            "Warning: the sides differ, and only one comes from a decoder before 0.2.0.",
            "give diff the raw traces";
        CodeDiffers = "code_differs",
            "Warning: under 40% of the instructions are of the same kinds.",
            "check that these are the kernels that you meant";
        WorkDiffers = "work_differs",
            "Warning: an iteration does other work, as after unrolling or with another tile.",
            "capture both with one problem size";
        MatrixOpcodesDiffer = "matrix_opcodes_differ",
            "Warning: the sides use different matrix instructions.", "time both without the profiler";
        OccupancyDiffers = "occupancy_differs",
            "Warning: a SIMD holds more or fewer waves.", "capture both with one grid";
        TripsDiffer = "trips_differ",
            "Warning: the loop's trips differ, as with another problem size or unrolling.",
            "capture both with one problem size";
        KernelsDiffer = "kernels_differ",
            "Warning: the kernels have different names.", "check that these are the kernels that you meant";
        LaunchesDiffer = "launches_differ",
            "Warning: the grid or the workgroup differs.", "capture launches of one shape";
        OriginsDiffer = "origins_differ",
            "Warning: the traces differ in origin, such as synthetic against real.", "capture both on a GPU";
        SettingsDiffer = "settings_differ",
            "Warning: different SIMDs were traced.", "capture both with one --simd-select";
    }

    /// Packing and unpacking.
    Archives "Archives" {
        ArchiveExists = "archive_exists",
            "The archive or its checksum file is there already.", "remove it, or name another with --archive";
        ArchiveInsideRoot = "archive_inside_root",
            "The archive would lie in the root that it packs.", "name a place outside with --archive";
        ArchiveInvalid = "archive_invalid",
            "The archive is cut short or damaged, or is of a kind that is not read.",
            "copy it again, or unpack it yourself";
        ArchiveUnsafe = "archive_unsafe",
            "A member has an absolute path or `..`, is a link that leads out, a device or a pipe, or lies \
             more than 64 folders deep.",
            "ask its sender for an archive from `att-launch package`";
        ArchiveTooLarge = "archive_too_large",
            "The contents pass the limit on size, or on members.",
            "if you trust it, raise ATT_LAUNCH_UNPACK_LIMIT_MIB or unpack it yourself";
        ChecksumMismatch = "checksum_mismatch",
            "An archive differs from the `.sha256` beside it.", "copy both again";
        JsonInvalid = "json_invalid",
            "A manifest, a journal or a `results.json` does not parse, so its arguments cannot be removed \
             and it is left out. Or a `disassembly.json.gz` does not, so reading takes a disassembler.",
            "copy the file again";
        LeftOut = "left_out",
            "Warning: files of the folder were not packed.", "send them separately if they are needed";
        BundleKept = "bundle_kept",
            "Warning: `--raw` kept a bundle that the raw files alone cannot give again.", "";
    }

    /// What any command can meet.
    System "Files, and faults of att-launch" {
        NotFound = "not_found", "A file or a folder does not exist.", "check the path";
        PermissionDenied = "permission_denied",
            "A file cannot be read or written.", "check the permissions; to write elsewhere, use --output";
        DiskFull = "disk_full",
            "The disk or the quota is full.", "free some space, or choose another place with --output";
        Io = "io",
            "Another file operation failed, or a file is past `ulimit -f`. The message has the system's reason.",
            "";
        OutputNotEmpty = "output_not_empty",
            "The root holds something, or belongs to another job.",
            "name a new or empty folder with --output";
        OutputExists = "output_exists",
            "The file to write is there already.", "remove it, or name another with --output";
        OutputRemoved = "output_removed",
            "The root was deleted while the application ran.", "leave it in place until the run has ended";
        Internal = "internal", "att-launch has a bug.", "please report it, with the message";
    }
}
