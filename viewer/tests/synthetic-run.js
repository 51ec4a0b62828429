// A synthetic run in rocprofv3's CSV files, whose every figure is plain to see.

import fs from "node:fs";
import path from "node:path";

export const HOSTILE = `<img src=x onerror="window.hit=1"> and (more)`;
export const GEMM = "void at::native::gemm<float, 4>(float const*, int&&)";
/** Each step takes a millisecond. */
export const STEP = 1_000_000;
const ZERO = 5_000_000_000_000;

/**
 * In each step, the thread opens `step N` and inside it `forward`, in which a call launches the GEMM on the first GPU.
 * A second call, outside `forward`, launches another kernel on the second GPU. A copy ends the step.
 */
export function writeRun(folder, steps) {
  const tables = {
    kernel_trace: [
      "Kind,Agent_Id,Queue_Id,Stream_Id,Thread_Id,Dispatch_Id,Kernel_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp",
    ],
    hip_api_trace: ["Domain,Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp"],
    marker_api_trace: ["Domain,Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp"],
    memory_copy_trace: [
      "Kind,Direction,Stream_Id,Source_Agent_Id,Destination_Agent_Id,Correlation_Id,Start_Timestamp,End_Timestamp",
    ],
  };
  for (let step = 0; step < steps; step++) {
    const id = 10 * step;
    const add = (table, cells, ...microseconds) => {
      const times = microseconds.map((time) => ZERO + step * STEP + 1000 * time);
      tables[table].push(
        [...cells, ...times].map((cell) => `"${String(cell).replaceAll('"', '""')}"`).join(","),
      );
    };
    add("marker_api_trace", ["MARKER_CORE_API", `step ${step}`, 7, 7, id + 1], 0, 1000);
    add("marker_api_trace", ["MARKER_CORE_API", "forward", 7, 7, id + 2], 10, 100);
    add("hip_api_trace", ["HIP_RUNTIME_API", "hipLaunchKernel", 7, 7, id + 3], 20, 60);
    add("hip_api_trace", ["HIP_RUNTIME_API", "hipLaunchKernel", 7, 7, id + 4], 120, 160);
    add("hip_api_trace", ["HIP_RUNTIME_API", "hipMemcpy", 7, 7, id + 5], 700, 900);
    add("kernel_trace", ["KERNEL_DISPATCH", "Agent 2", 1, 3, 7, 2 * step + 1, 1, GEMM, id + 3], 100, 500);
    add("kernel_trace", ["KERNEL_DISPATCH", "Agent 3", 2, 4, 7, 2 * step + 2, 2, HOSTILE, id + 4], 200, 300);
    add(
      "memory_copy_trace",
      ["MEMORY_COPY", "MEMORY_COPY_HOST_TO_DEVICE", 3, "Agent 0", "Agent 2", id + 5],
      750,
      850,
    );
  }
  fs.mkdirSync(folder);
  for (const [name, lines] of Object.entries(tables))
    fs.writeFileSync(path.join(folder, `7_${name}.csv`), `${lines.join("\n")}\n`);
}
