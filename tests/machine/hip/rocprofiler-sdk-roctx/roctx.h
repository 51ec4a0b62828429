/* ROCTx control, over the replay runtime. */
#define roctxProfilerPause(thread) att_replay_pause()
#define roctxProfilerResume(thread) att_replay_resume()
#define roctxRangePushA att_replay_range_push
#define roctxRangePop att_replay_range_pop
