//! A synthetic application on an MI300X, whose passes are written as rocprofv3's tables.

use std::path::Path;

use super::{EPOCH, write};

const AGENTS: &str = "Node_Id,Logical_Node_Id,Agent_Type,Name,Product_Name,Cu_Count,Num_Xcc,Max_Engine_Clk_Fcompute\n\
                      2,2,GPU,gfx942,AMD Instinct MI300X,304,8,2100\n";
const LAUNCH_COLUMNS: &str = "Dispatch_Id,Agent_Id,Thread_Id,Kernel_Id,Kernel_Name,Grid_Size,Workgroup_Size,Start_Timestamp,End_Timestamp";

/// Its methods follow each other in time, which is in microseconds.
#[derive(Default)]
pub struct Application {
    now_ns: u64,
    /// The name and the kernel id of each kernel. One name may be compiled several times.
    kernels: Vec<(String, usize)>,
    compilations: usize,
    launches: Vec<String>,
    calls: String,
}

impl Application {
    pub fn launch(&mut self, kernel: &str, time: u64) -> &mut Self {
        self.launch_on(kernel, 1 << 20, time)
    }

    pub fn launch_on(&mut self, kernel: &str, work_items: u64, time: u64) -> &mut Self {
        let identity = (kernel.to_owned(), self.compilations);
        let known = self.kernels.iter().position(|it| *it == identity);
        let (id, kernel_id) = (self.launches.len() + 1, known.unwrap_or(self.kernels.len()) + 1);
        self.kernels.extend(known.is_none().then_some(identity));
        let start = self.now();
        let end = self.pause(time).now();
        self.launches.push(format!("{id},Agent 2,77,{kernel_id},{kernel},{work_items},256,{start},{end}"));
        self
    }

    /// From now on, each kernel is a new one of the same name.
    pub fn compile(&mut self, time: u64) -> &mut Self {
        self.compilations += 1;
        self.pause(time)
    }

    pub fn pause(&mut self, time: u64) -> &mut Self {
        self.now_ns += 1000 * time;
        self
    }

    pub fn call(&mut self, function: &str, time: u64) -> &mut Self {
        let domain = if function.starts_with("nccl") { "RCCL_API" } else { "HIP_RUNTIME_API" };
        self.around(domain, function, |application| _ = application.pause(time))
    }

    pub fn range(&mut self, text: &str, inside: impl FnOnce(&mut Self)) -> &mut Self {
        self.around("MARKER_CORE_RANGE_API", text, inside)
    }

    pub fn around(&mut self, domain: &str, name: &str, inside: impl FnOnce(&mut Self)) -> &mut Self {
        let start = self.now();
        inside(self);
        self.calls += &format!("{domain},{name},77,{},{start},{}\n", self.calls.len() + 1, self.now());
        self
    }

    fn now(&self) -> u64 {
        EPOCH + self.now_ns
    }

    pub fn write_times(&self, folder: &Path) {
        write(folder, "app_agent_info.csv", AGENTS);
        write(folder, "app_kernel_trace.csv", format!("{LAUNCH_COLUMNS}\n{}\n", self.launches.join("\n")));
        if !self.calls.is_empty() {
            let header = "Domain,Function,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp";
            write(folder, "app_hip_api_trace.csv", format!("{header}\n{}", self.calls));
        }
    }

    /// Only the launches with those dispatch ids are counted.
    pub fn write_counters(&self, folder: &Path, dispatch_ids: &[usize], counters: &[(&str, f64)]) {
        let mut text = format!("{LAUNCH_COLUMNS},Counter_Name,Counter_Value\n");
        for id in dispatch_ids {
            counters
                .iter()
                .for_each(|(name, value)| text += &format!("{},{name},{value}\n", self.launches[id - 1]));
        }
        write(folder, "app_agent_info.csv", AGENTS);
        write(folder, "app_counter_collection.csv", text);
    }
}

/// The counters of a launch that reads that many gigabytes, and writes none.
pub fn reading(gigabytes: f64) -> Vec<(&'static str, f64)> {
    let none =
        ["TCC_EA0_RDREQ_32B", "TCC_BUBBLE", "TCC_EA0_WRREQ", "TCC_EA0_WRREQ_64B"].map(|name| (name, 0.0));
    [&none[..], &[("TCC_EA0_RDREQ", gigabytes * 1e9 / 64.0)]].concat()
}
